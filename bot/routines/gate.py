"""When a routine's messages to customers must wait, and when an unsent one is withdrawn."""

from collections.abc import Sequence
from datetime import datetime, timedelta

from sqlalchemy import select
from sqlalchemy.orm import Session, selectinload

from bot.appointments.reach import must_wait
from bot.channels.delivery.failures import give_up
from bot.conversations.messages import Message
from bot.core.app import Transaction
from bot.routines.customers import OUTREACH, interruption
from bot.routines.permissions import halt_now, halt_of
from bot.routines.tables import FOR_CUSTOMERS, Reason, Routine, RoutineContact
from business.businesses import Business
from business.calendar.tables import Appointment

STALE_AFTER = timedelta(days=3)


def waits(routine: Routine, business: Business, now: datetime) -> bool:
    return routine.kind in FOR_CUSTOMERS and must_wait(business, now)


def still_permitted(session: Session, notices: Sequence[Message], now: datetime) -> list[Message]:
    theirs = select(RoutineContact).where(RoutineContact.message_id.in_([one.id for one in notices]))
    contacts = session.scalars(theirs.options(selectinload(RoutineContact.run))).all()
    return [one.message for one in contacts if one.message and not _reason_to_withdraw(session, one, now)]


def withdraw_outreach(tx: Transaction, notice: Message) -> None:
    if contact := tx.session.scalar(select(RoutineContact).filter_by(message_id=notice.id)):
        contact.outcome, contact.reason = "withdrawn", _reason_to_withdraw(tx.session, contact, tx.now)
    give_up(notice, "routine_withdrawn", "The routine may no longer send this. Its history says why.")


def _reason_to_withdraw(session: Session, contact: RoutineContact, now: datetime) -> Reason | None:
    if contact.outcome == "withdrawn":  # for good, as a later run may have written in its place
        return contact.reason or "stale"
    if not (run := contact.run):
        return "revoked"
    stale: Reason | None = "stale" if now - contact.at > STALE_AFTER else None
    if contact.message and contact.message.status == "held":
        # Hundreds may be held all night, so the facts about those are checked only as they leave.
        return halt_of(run.routine, run.permission, now) or stale
    visit = session.get_one(Appointment, contact.appointment_id)
    return (
        halt_now(session, run, now)
        or stale
        or OUTREACH[contact.kind].objection(session, visit, now)
        or interruption(session, contact.customer_id, now)
    )
