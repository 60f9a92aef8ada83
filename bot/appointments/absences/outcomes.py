"""How an offer ends: with a yes, with the person back, or by lapsing."""

from collections.abc import Sequence
from datetime import datetime, timedelta

from sqlalchemy import Select, func, or_, select
from sqlalchemy.orm import Session

from bot.appointments import cards
from bot.appointments.absences.slots import Slot
from bot.appointments.absences.tables import STILL_NEEDED, Rebooking
from bot.appointments.notices import BOOKED, NOT_YET_BOOKED, notify_about
from bot.appointments.reach import chat_to_tell, lock_bookings
from bot.conversations.messages import NOT_SEEN, Message
from bot.conversations.outbox import translator_for
from bot.core.app import App, Transaction
from business.audit import record
from business.businesses import Business
from business.calendar import blocks, booking
from business.calendar.away import is_stranded
from business.calendar.refusals import Refused
from business.calendar.tables import ACTIVE, Absence, Appointment
from business.users import User

ASKED_FOR = timedelta(days=7)
"""After its times have passed, an unanswered offer is put to the customer for so long, and not for ever."""


def accept_offer(tx: Transaction, business: Business, rebooking: Rebooking) -> Appointment:
    """Move the appointment to exactly what was offered. The calendar must be locked. Raises Refused."""
    if not rebooking.start or not _is_open(tx.session, rebooking):
        raise Refused("not_active")
    if rebooking.start <= tx.now:
        raise Refused("past")
    old = booking.get_appointment(tx.session, business, rebooking.appointment_id, customer_id=None)
    status, slot = old.status, Slot(start=rebooking.start, people=tuple(rebooking.people))
    moved = booking.book(tx.session, business, slot.visit(business.settings, old), slot.start, tx.now)
    moved.status = status  # a request still waits for its approval
    rebooking.answer, rebooking.closed_at = "accepted", tx.now
    return moved


def accept_for_customer(app: App, business: Business, rebooking_id: int, user: User | None) -> Appointment:
    """Accept an offer for a customer who said yes to staff, as on the phone. Raises Refused."""
    with app.transaction() as tx:
        rebooking = tx.session.scalar(select(Rebooking).filter_by(id=rebooking_id, business_id=business.id))
        if not rebooking:
            raise Refused("not_found")
        lock_bookings(tx, business, rebooking.appointment.customer_id)
        moved = accept_offer(tx, business, rebooking)
        record(tx.session, business.id, user, tx.now, "Moved an appointment", appointment=moved.id)
        return moved


def call_off(app: App, business: Business, absence_id: int, user: User | None) -> None:
    """End an absence, as the person can come after all. What has been moved or cancelled stays so."""
    with app.transaction() as tx:
        blocked = select(Absence.block_id).filter_by(id=absence_id, business_id=business.id)
        if block_id := tx.session.scalar(blocked):
            blocks.unblock_time(tx.session, business, block_id)
            record(tx.session, business.id, user, tx.now, "Called off an absence", absence=absence_id)
    watch_absences(app, business)


def drop_offer(tx: Transaction, rebooking: Rebooking) -> None:
    """Take back a time that can no longer be had. The appointment still needs another."""
    rebooking.start, rebooking.people = None, []
    booking.release_move(tx.session, rebooking.appointment)


def _is_open(session: Session, rebooking: Rebooking) -> bool:
    asking = select(Rebooking.id).filter_by(id=rebooking.id, closed_at=None).where(STILL_NEEDED)
    return session.scalar(asking) is not None


def still_unsettled(session: Session, notices: Sequence[Message], now: datetime) -> list[Message]:
    """Leave out the offers that have been settled, or whose time has passed."""
    is_late = func.coalesce(Rebooking.start, Appointment.ends_at) <= now
    over = select(Rebooking.message_id).join(Rebooking.appointment)
    over = over.where(or_(Rebooking.closed_at.is_not(None), ~STILL_NEEDED, is_late))
    stale = set(session.scalars(over.where(Rebooking.message_id.in_([one.id for one in notices]))))
    return [notice for notice in notices if notice.id not in stale]


def watch_absences(app: App, business: Business) -> None:
    """Close the offers that were settled some other way, or that have lapsed."""
    with app.read() as session:
        found = session.execute(_to_close(business, app.clock())).all()
    for rebooking_id, customer_id in found:
        with app.transaction() as tx:
            lock_bookings(tx, business, customer_id)
            if tx.session.scalar(_to_close(business, tx.now).where(Rebooking.id == rebooking_id)):
                _close(app, tx, business, tx.session.get_one(Rebooking, rebooking_id))


def _to_close(business: Business, now: datetime) -> Select[int, int]:
    long_ago = now - ASKED_FOR
    offered = func.coalesce(Rebooking.start, Rebooking.was_start)
    lapsed = (Rebooking.was_start < long_ago) & (offered < long_ago)
    ours = select(Rebooking.id, Appointment.customer_id).where(Rebooking.business_id == business.id)
    return ours.join(Rebooking.appointment).where(Rebooking.closed_at.is_(None), ~STILL_NEEDED | lapsed)


def _close(app: App, tx: Transaction, business: Business, rebooking: Rebooking) -> None:
    appointment, message = rebooking.appointment, rebooking.message
    rebooking.closed_at = tx.now
    if rebooking.start:
        booking.release_move(tx.session, appointment)
    may_know = message and (message.status not in NOT_SEEN or message.doubt)
    untouched = appointment.status in ACTIVE and appointment.placed_at <= rebooking.created_at
    is_back = rebooking.absence.block_id is None and not is_stranded(appointment)
    if not (may_know and untouched and is_back and appointment.starts_at > tx.now):
        return
    chat = chat_to_tell(app, tx, business, appointment.customer_id)
    if isinstance(chat, str):
        return
    translator, is_booked = translator_for(chat), appointment.status == "booked"
    describe = cards.appointment_details if is_booked else cards.appointment_line  # which says what it awaits
    paragraphs = [
        translator.say("absence.stands"),
        describe(translator, appointment),
        translator.say("staff_change.if_unsuitable"),
    ]
    notify_about(tx, chat, appointment, paragraphs, template=BOOKED if is_booked else NOT_YET_BOOKED)
