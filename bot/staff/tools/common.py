"""The type of a staff tool, and the arguments that several of them take."""

from dataclasses import dataclass
from typing import Annotated

from pydantic import Field

from bot.staff.callers import StaffContext
from bot.staff.execution import StaffPlan
from business.users import Role
from tools.host import Observation, Tool

StaffResult = Observation | StaffPlan


@dataclass(frozen=True)
class StaffTool(Tool[StaffContext, StaffResult]):
    role: Role = "staff"
    """The least that a caller needs."""


Id = Annotated[int, Field(gt=0, lt=2**31)]
AppointmentId = Annotated[Id, Field(description="From get_schedule or get_customer.")]
CustomerId = Annotated[Id, Field(description="From find_customer, get_schedule or get_queue.")]
ConversationId = Annotated[Id, Field(description="From get_queue or get_customer.")]
Skip = Annotated[int, Field(ge=0, lt=2**31, description="Only to see more of a list, as its last line says.")]
Tell = Annotated[bool, Field(description="Whether the customer gets a message about it.")]
