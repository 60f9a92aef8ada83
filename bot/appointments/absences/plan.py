"""Working out what an absence would mean for each appointment. Nothing here writes."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import islice
from typing import Literal

from pydantic import AwareDatetime, BaseModel
from sqlalchemy import select
from sqlalchemy.orm import Session

from bot.appointments.absences.slots import DraftCalendar, Slot
from bot.appointments.absences.tables import Rebooking
from bot.appointments.absences.wording import offer_text
from bot.appointments.reach import Unreachable, best_address
from bot.conversations.chats import Chat
from bot.core.app import App
from bot.language.translator import Translator
from business.businesses import Business, catalog
from business.calendar.blocks import appointments_under
from business.calendar.refusals import Refused
from business.calendar.tables import Absence, Appointment, Block
from business.calendar.visits import person_called
from business.errors import UserError
from business.settings.schema import Staff

LONGEST_ABSENCE = timedelta(days=92)
ALTERNATIVES = 9


@dataclass(frozen=True)
class Wish:
    """What staff want offered for one appointment."""

    start: datetime
    person: str = ""
    """A name or id. Empty means whoever is free."""


Decision = Wish | Slot | Literal["ask", "leave_out"]
"""With "ask", the customer is offered no time, and chooses one. With "leave_out", nothing is sent."""


class Offer(BaseModel):
    """What a plan proposes for one appointment."""

    appointment_id: int
    was_start: AwareDatetime
    customer: str
    """What staff know them by."""
    service: str
    slot: Slot | None
    """None where nothing is free or staff chose so. The customer is then asked to pick a time."""
    left_out: bool = False
    message: str
    """Exactly what they would be sent, in their language. Empty if they are left out."""
    unreachable: Unreachable | None
    """Why they must be rung instead."""
    alternatives: list[Slot] = []
    """Others that would fit beside the rest of the plan, if they were asked for."""


class AbsencePlan(BaseModel):
    """The offers for one absence. Store it with `model_dump(mode="json")`. It holds customers' names."""

    person: str
    """Their key."""
    person_name: str
    start: AwareDatetime
    end: AwareDatetime
    offers: list[Offer]


class Unfit(UserError):
    """A time that staff chose or approved cannot be offered."""

    def __init__(self, appointment: Appointment, refusal: Refused) -> None:
        self.appointment_id, self.refusal = appointment.id, refusal
        super().__init__(f"The time for appointment {appointment.id} cannot be offered. {refusal}")


def plan_absence(
    app: App,
    session: Session,
    business: Business,
    person: str,
    start: datetime,
    end: datetime,
    *,
    decisions: Mapping[int, Decision] | None = None,
    with_alternatives: bool = False,
) -> AbsencePlan:
    """Propose something for each appointment that `person` (a name or id) has from `start` to `end`.

    It changes nothing, so a read session will do. Each gets a colleague at the same time, or else the
    nearest free time. `decisions` overrule that, by appointment id. Time that has passed is left out, and
    so are customers who have been written to already. Raises a UserError that says what is wrong.
    """
    now, decisions = app.clock(), decisions or {}
    away = person_called(business.settings, person)
    start = start_from_now(start, end, now)
    appointments = untold_appointments(session, business, away, start, end)
    draft = DraftCalendar(session, business, away.key, start, end, now)
    slots = _fit(draft, appointments, decisions)
    offers = []
    for appointment in appointments:
        address = best_address(app, session, business, appointment.customer_id)
        chat = None if isinstance(address, str) else session.scalar(select(Chat).filter_by(address=address))
        translator = Translator(business.settings, chat.language if chat else business.settings.languages[0])
        slot, left_out = slots.get(appointment.id), decisions.get(appointment.id) == "leave_out"
        text = offer_text(
            translator, appointment, away.name, slot.start if slot else None, slot.people if slot else ()
        )
        offers.append(
            Offer(
                appointment_id=appointment.id,
                was_start=appointment.starts_at,
                customer=appointment.customer.label,
                service=appointment.title,
                slot=slot,
                left_out=left_out,
                message="" if left_out else text,
                unreachable=address if isinstance(address, str) else None,
                alternatives=_alternatives(draft, appointment, slot) if with_alternatives else [],
            )
        )
    return AbsencePlan(person=away.key, person_name=away.name, start=start, end=end, offers=offers)


def start_from_now(start: datetime, end: datetime, now: datetime) -> datetime:
    """Check an absence's span, and return its start without the time that has already passed."""
    if end <= start:
        raise Refused("backwards")
    if end <= now:
        raise Refused("past")
    start = max(start, now.replace(second=0, microsecond=0))
    if end - start > LONGEST_ABSENCE:
        raise UserError("An absence can last three months at most. For longer, give the person time off.")
    return start


def untold_appointments(
    session: Session, business: Business, away: Staff, start: datetime, end: datetime
) -> list[Appointment]:
    """The person's appointments in this span whose customers have not been written to about it."""
    person_id = catalog(session, business)["person", away.key].id
    theirs = select(Rebooking.appointment_id).filter_by(closed_at=None, left_out=False).join(Absence)
    known = set(session.scalars(theirs.filter_by(person_id=person_id).where(Absence.block_id.is_not(None))))
    span = Block(business_id=business.id, resource_id=person_id, starts_at=start, ends_at=end)
    return [appointment for appointment in appointments_under(session, span) if appointment.id not in known]


def _fit(
    draft: DraftCalendar, appointments: list[Appointment], decisions: Mapping[int, Decision]
) -> dict[int, Slot]:
    """Give out slots: staff's choices, then all who can keep their time, and only then other times."""
    slots = {}
    chosen = [(one, wish) for one in appointments if isinstance(wish := decisions.get(one.id), Wish | Slot)]
    for appointment, wish in sorted(chosen, key=lambda pair: pair[1].start != pair[0].starts_at):
        try:
            people = wish.person if isinstance(wish, Wish) else wish.people
            slots[appointment.id] = draft.give(appointment, wish.start, people)
        except Refused as refusal:
            raise Unfit(appointment, refusal) from None
    for search in (draft.same_time, draft.other_times):
        for appointment in appointments:
            undecided = appointment.id not in decisions and appointment.id not in slots
            if undecided and (slot := next(search(appointment), None)):
                slots[appointment.id] = draft.give(appointment, slot.start, slot.people)
    return slots


def _alternatives(draft: DraftCalendar, appointment: Appointment, chosen: Slot | None) -> list[Slot]:
    others = islice(draft.other_times(appointment, each_day=3), ALTERNATIVES)
    found = [*draft.same_time(appointment), *sorted(others, key=lambda slot: slot.start)]
    return [slot for slot in found if slot != chosen]
