"""The last look at a routine's message, in the transaction that would let it leave."""

from datetime import datetime, timedelta

from sqlalchemy import select
from sqlalchemy.orm import Session, selectinload

from bot.appointments.reach import quiet_around
from bot.channels.delivery.failures import give_up
from bot.channels.delivery.parts import parts_of
from bot.conversations.chats import Chat, lock_chat
from bot.conversations.messages import Message
from bot.core.app import App, Transaction
from bot.core.jobs.job import Job
from bot.routines.customers import OUTREACH, interruption
from bot.routines.permissions import halt_now, halt_of
from bot.routines.tables import FOR_CUSTOMERS, Reason, Routine, RoutineContact
from business.businesses import Business
from business.calendar.tables import Appointment

SHELF_LIFE = timedelta(days=3)
POSTPONED = "routine_postponed"
_WITHDRAWN = ("routine_withdrawn", "The routine may no longer send this. Its history says why.")


def keeps_back(tx: Transaction, chat: Chat, message: Message) -> bool:
    """Withdraw or hold a locked chat's message, if it is a routine's and may not go now."""
    if message.details.get("template") not in FOR_CUSTOMERS or _may_have_left(tx.session, message):
        return False
    if _withdraw_if_barred(tx, message):
        return True
    if must_wait(chat.business, tx.now):
        # Held rather than delayed, as a delayed message keeps the chat's replies waiting behind it.
        message.status, message.due_at, message.failure_code = "held", None, POSTPONED
        message.failure_reason = "It waits for the quiet hours, or the assistant's pause, to end."
        return True
    return False


def must_wait(business: Business, now: datetime) -> bool:
    return business.paused or bool(quiet_around(business.settings, now))


def waits(routine: Routine, business: Business, now: datetime) -> bool:
    return routine.kind in FOR_CUSTOMERS and must_wait(business, now)


def review_unsent(app: App, business: Business) -> None:
    """The sweep: withdraw what may no longer go, and let go what was only waiting."""
    now = app.clock()
    held_up = (Message.status == "held") | Message.due_at.is_not(None)
    unsent = (
        select(RoutineContact, Message)
        .join(Message, Message.id == RoutineContact.message_id)
        .where(Message.status.in_(("queued", "held")), Message.business_id == business.id, held_up)
    )
    with app.read() as session:
        due = [
            (message.chat_id, message.id)
            for contact, message in session.execute(unsent.options(selectinload(RoutineContact.run))).all()
            if (_is_free_to_go(business, message, now) or _has_lapsed(session, contact, message, now))
            and not _may_have_left(session, message)
        ]
    for chat_id, message_id in due:
        with app.transaction() as tx:
            chat = lock_chat(tx.session, chat_id)
            message = tx.session.get_one(Message, message_id)
            if message.status not in ("queued", "held") or _may_have_left(tx.session, message):
                continue
            if not _withdraw_if_barred(tx, message) and _is_free_to_go(business, message, tx.now):
                message.status, message.failure_code, message.failure_reason = "queued", None, None
            chat.updated_at = tx.now
            tx.enqueue(Job("deliver", chat_id))


def _is_free_to_go(business: Business, message: Message, now: datetime) -> bool:
    return message.failure_code == POSTPONED and not must_wait(business, now)


def _has_lapsed(session: Session, contact: RoutineContact, message: Message, now: datetime) -> bool:
    """Hundreds may be held all night, so the facts about those are checked only as they leave."""
    if message.status != "held" or not (run := contact.run):
        return bool(_bar(session, contact, now))  # a delayed one keeps the chat's replies waiting
    return bool(halt_of(run.routine, run.permission, now)) or now - contact.at > SHELF_LIFE


def _may_have_left(session: Session, message: Message) -> bool:
    """It is one piece, so delivery then only settles it or asks after it, and comes back before it sends."""
    if message.doubt or message.status == "sending":
        return True
    return any(part.status != "failed" for part in parts_of(session, message))


def _withdraw_if_barred(tx: Transaction, message: Message) -> bool:
    session = tx.session
    contact = session.scalar(select(RoutineContact).filter_by(message_id=message.id))
    reason = _bar(session, contact, tx.now) if contact else "revoked"
    if reason:
        give_up(message, *_WITHDRAWN)
    if reason and contact:
        contact.outcome, contact.reason = "withdrawn", reason
    return bool(reason)


def _bar(session: Session, contact: RoutineContact, now: datetime) -> Reason | None:
    if contact.outcome == "withdrawn":  # for good, as a later run may have written in its place
        return contact.reason
    if not contact.run:
        return "revoked"
    visit = session.get_one(Appointment, contact.appointment_id)
    return (
        halt_now(session, contact.run, now)
        or ("stale" if now - contact.at > SHELF_LIFE else None)
        or OUTREACH[contact.kind].objection(session, visit, now)
        or interruption(session, contact.customer_id, now)
    )
