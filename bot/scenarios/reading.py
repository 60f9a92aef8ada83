"""The YAML format of the owner's tests."""

from datetime import datetime
from pathlib import Path
from typing import Annotated, Any, Literal

import yaml
from pydantic import BeforeValidator, Field, ValidationError

from bot.conversations.handoffs import Reason
from bot.replay import Conversation, read_text
from business.calendar.records import Status
from business.errors import Mistake
from business.sections import Names, Section


class Wording(Section):
    says: Names = []
    """Each must appear, in any case. "3 PM | 15:00" accepts either."""
    never_says: Names = []


class ExpectedTurn(Wording):
    customer: str
    source: str = ""
    silent: bool = False


class ExpectedAppointment(Section):
    service: str = ""
    staff: str = ""
    start: datetime | None = None
    status: Status = "booked"


def _as_turn(given: Any) -> Any:
    return {"customer": given} if isinstance(given, str) else given


class Scenario(Wording):
    name: str
    business: str | None = None
    now: datetime | None = None
    turns: list[Annotated[ExpectedTurn, BeforeValidator(_as_turn)]] = Field(min_length=1)
    handoff: Reason | Literal["none", "any"] = "none"
    appointments: list[ExpectedAppointment] = []

    @property
    def conversation(self) -> Conversation:
        texts = [turn.customer for turn in self.turns]
        return Conversation(id=self.name, business=self.business, now=self.now, turns=texts)


def read_scenarios(path: Path) -> list[Scenario]:
    try:
        # Every value is read as text: to YAML, a customer's "yes" is a boolean and "3:30" is 210.
        document = yaml.load(read_text(path), yaml.BaseLoader)
    except yaml.YAMLError as error:
        where = f", line {mark.line + 1}" if (mark := getattr(error, "problem_mark", None)) else ""
        problem = getattr(error, "problem", "it is not YAML")
        raise Mistake(
            f"{path}{where}: {problem}. Check the indentation, and quote text that has a colon."
        ) from None
    shared = document if isinstance(document, dict) else {"tests": document}
    tests = shared.pop("tests", None)
    if not tests or not isinstance(tests, list) or not all(isinstance(test, dict) for test in tests):
        raise Mistake(f'{path} holds no tests. List them under "tests:", each with a name and its turns.')
    scenarios = []
    for number, test in enumerate(tests, start=1):
        try:
            scenarios.append(Scenario.model_validate({"name": f"Test {number}"} | shared | test))
        except ValidationError as error:
            fault = error.errors()[0]
            key = " ".join(str(part + 1 if isinstance(part, int) else part) for part in fault["loc"])
            why = fault["msg"].removeprefix("Value error, ")
            raise Mistake(
                f'{path}, test {number} "{test.get("name", "")}": {key + ": " if key else ""}{why}'
            ) from None
    return scenarios
