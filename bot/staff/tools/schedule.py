"""Reading the calendar."""

from typing import Annotated

from pydantic import Field
from sqlalchemy import select
from sqlalchemy.orm import selectinload

from bot.reports.period import Period as Span
from bot.staff.callers import StaffContext
from bot.staff.tools.common import (
    Period,
    StaffTool,
    appointment_line,
    days_in,
    person_called,
    spell_days,
    told,
)
from business.businesses import catalog
from business.calendar.records import ACTIVE, Appointment, Part
from tools.host import Arguments, Observation


class GetSchedule(Arguments):
    """List the appointments of a day or a run of days, in order, with their ids and their totals."""

    days: Period = "today"
    staff: Annotated[str, Field(description="Only this person's. Empty means everyone's.")] = ""


def get_schedule(context: StaffContext, given: GetSchedule) -> Observation:
    days = days_in(context, given.days)
    wanted = select(Appointment).filter_by(business_id=context.business.id)
    wanted = wanted.where(
        Span(days, context.settings.zone).holds(Appointment.starts_at), Appointment.status.in_(ACTIVE)
    )
    if given.staff:
        person = catalog(context.session, context.business)["person", person_called(context, given.staff).key]
        wanted = wanted.where(Appointment.parts.any(Part.person_id == person.id))
    found = context.session.scalars(
        wanted.options(selectinload(Appointment.customer)).order_by(Appointment.starts_at)
    ).all()
    return told(
        f"{spell_days(days)}. Appointments: {len(found)}.", *(appointment_line(context, one) for one in found)
    )


TOOLS = (StaffTool("get_schedule", "read", GetSchedule, get_schedule),)
