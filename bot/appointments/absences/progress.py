"""Who has answered what, who has not, and who must be rung."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from sqlalchemy import select
from sqlalchemy.orm import Session

from bot.appointments.absences.tables import Rebooking
from business.calendar.away import UNDER_ABSENCE
from business.calendar.tables import Absence, Appointment

State = Literal[
    "untold",  # staff have not decided yet
    "left_out",
    "unreachable",  # no address, opted out, or the message failed or is held
    "waiting",
    "replied",  # they wrote back, and nothing is settled
    "other_times",
    "accepted",
    "moved",  # to something other than the offer, by the customer or by staff
    "cancelled",
    "stands",  # the person is back after all
]
TO_RING: tuple[State, ...] = ("unreachable", "left_out")
SETTLED: tuple[State, ...] = ("accepted", "moved", "cancelled", "stands")


@dataclass(frozen=True)
class Standing:
    appointment: Appointment
    state: State
    rebooking: Rebooking | None

    @property
    def was_start(self) -> datetime:
        return self.rebooking.was_start if self.rebooking else self.appointment.starts_at


def standings(session: Session, absence: Absence) -> list[Standing]:
    """Each appointment that the absence touches or touched, in the order of their first times."""
    under = select(Appointment).join(Absence, UNDER_ABSENCE).where(Absence.id == absence.id)
    stranded = set(session.scalars(under.where(Appointment.business_id == absence.business_id)))
    # An absence that was lengthened overlaps the first, whose customers have been told.
    also = Rebooking.appointment_id.in_([one.id for one in stranded]) & Rebooking.closed_at.is_(None)
    decided = select(Rebooking).where((Rebooking.absence_id == absence.id) | also).order_by(Rebooking.id)
    latest = {rebooking.appointment: rebooking for rebooking in session.scalars(decided)}
    found = [Standing(appointment, "untold", None) for appointment in stranded - latest.keys()]
    for appointment, rebooking in latest.items():
        state = _unsettled(rebooking) if appointment in stranded else _settled(rebooking)
        found.append(Standing(appointment, state, rebooking))
    return sorted(found, key=lambda standing: (standing.was_start, standing.appointment.id))


def _unsettled(rebooking: Rebooking) -> State:
    message = rebooking.message
    if rebooking.left_out:
        return "left_out"
    if rebooking.answer == "other_times":
        return "other_times"
    if rebooking.unreachable or (message and message.status in ("failed", "held")):
        return "unreachable"
    wrote = message.chat.last_inbound_at if message else None
    return "replied" if wrote and wrote > rebooking.created_at else "waiting"


def _settled(rebooking: Rebooking) -> State:
    appointment, absence = rebooking.appointment, rebooking.absence
    if appointment.status in ("cancelled", "declined"):
        return "cancelled"
    people = [part.person.key for part in appointment.parts]
    if appointment.starts_at == rebooking.start and people == rebooking.people:
        return "accepted"
    unchanged = appointment.starts_at == rebooking.was_start and absence.person.key in people
    return "stands" if unchanged and absence.block_id is None else "moved"
