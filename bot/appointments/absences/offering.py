"""Carrying out an approved plan, taking a customer's yes, and tidying up afterwards."""

from datetime import datetime, timedelta

from sqlalchemy import ColumnElement, Select, delete, func, or_, select
from sqlalchemy.orm import Session

from bot.appointments import cards
from bot.appointments.absences.fitting import Fitting, Slot
from bot.appointments.absences.planning import (
    AbsencePlan,
    Unfit,
    person_called,
    start_from_now,
    untold_appointments,
)
from bot.appointments.absences.records import STILL_NEEDED, Rebooking
from bot.appointments.absences.wording import names_of, offer_choices, offer_text
from bot.appointments.reach import chat_to_tell, lock_chats
from bot.appointments.reminders import withdraw_outdated
from bot.conversations.messages import NOT_SEEN, Message
from bot.conversations.outbox import notify, voice_for
from bot.conversations.parts import give_up
from bot.desk import Change, Desk
from business.audit import record
from business.businesses import Business, catalog
from business.calendar import booking
from business.calendar.away import is_stranded
from business.calendar.records import ACTIVE, Absence, Appointment
from business.calendar.refusals import Refused
from business.calendar.visits import Visit, moved_visit
from business.settings import Staff
from business.users import User

LONGEST_HOLD = timedelta(hours=24)
"""After it, a yes still takes the time if nobody else has."""
ASKED_FOR = timedelta(days=7)
"""After its times have passed, an unanswered offer is put to the customer for so long, and not for ever."""
_UNSENT = ("queued", "held")


def carry_out_absence(
    desk: Desk, change: Change, business: Business, plan: AbsencePlan, user: User | None
) -> Absence:
    """Block the person, hold each time on offer, and queue the messages. No appointment is moved.

    Call it before anything else in the transaction locks the calendar. It raises a Mistake before it writes
    anything, as when an approved time has been taken since. An appointment that has moved, gone or been
    written about since is skipped, so doing a plan twice messages nobody twice. `standings` tells the result.
    """
    session, now = change.session, change.now
    planned = Appointment.id.in_([offer.appointment_id for offer in plan.offers])
    customers = select(Appointment.customer_id).where(planned, Appointment.business_id == business.id)
    lock_chats(change, *session.scalars(customers))
    booking.lock_calendar(session, business)
    session.expire_all()  # what was read before the locks may have changed
    away, start = person_called(business, plan.person), start_from_now(plan.start, plan.end, now)
    untold = {one.id: one for one in untold_appointments(session, business, away, start, plan.end)}
    offers = [
        (offer, appointment)
        for offer in plan.offers
        if (appointment := untold.pop(offer.appointment_id, None))
        and appointment.starts_at == offer.was_start
    ]
    # In the order in which they were planned, which decides who gets which room.
    slots = sorted(
        ((appointment, offer.slot) for offer, appointment in offers if offer.slot and not offer.left_out),
        key=lambda pair: pair[1].start != pair[0].starts_at,
    )
    fitting = Fitting(session, business, away.key, start, plan.end, now)
    for appointment, slot in slots:
        try:
            fitting.give(appointment, slot.start, slot.people)
        except Refused as refusal:
            raise Unfit(appointment, refusal) from None

    absence = _absence(change, business, away, start, plan.end, user)
    for appointment, slot in slots:
        visit, until = _visit(business, appointment, slot), min(slot.start, now + LONGEST_HOLD)
        booking.hold_for_move(session, business, visit, slot.start, now, until=until)
    for offer, appointment in offers:
        session.execute(delete(Rebooking).filter_by(appointment_id=appointment.id, left_out=True))
        rebooking = Rebooking(
            business_id=business.id,
            absence_id=absence.id,
            appointment_id=appointment.id,
            was_start=appointment.starts_at,
            left_out=offer.left_out,
            created_at=now,
        )
        if offer.slot and not offer.left_out:
            rebooking.start, rebooking.people = offer.slot.start, list(offer.slot.people)
        session.add(rebooking)
        session.flush()
        if not offer.left_out:
            _write(desk, change, business, rebooking)
    if told := sum(not offer.left_out for offer, _ in offers):
        record(session, business.id, user, now, "Offered new times", absence=absence.id, appointments=told)
    withdraw_outdated(change, business.id)
    return absence


def accept_offer(change: Change, business: Business, rebooking: Rebooking) -> Appointment:
    """Move the appointment to exactly what was offered. The calendar must be locked. Raises Refused."""
    if not rebooking.start or not is_open(change.session, rebooking):
        raise Refused("not_active")
    if rebooking.start <= change.now:
        raise Refused("past")
    old = booking.get_appointment(change.session, business, rebooking.appointment_id, customer_id=None)
    status, slot = old.status, Slot(start=rebooking.start, people=tuple(rebooking.people))
    moved = booking.book(change.session, business, _visit(business, old, slot), slot.start, change.now)
    moved.status = status  # a request still waits for its approval
    rebooking.answer = "accepted"
    _close(change, rebooking)
    return moved


def accept_for_customer(desk: Desk, business: Business, rebooking_id: int, user: User | None) -> Appointment:
    """They said yes to staff, as on the phone. Raises Refused."""
    with desk.change() as change:
        rebooking = change.session.scalar(
            select(Rebooking).filter_by(id=rebooking_id, business_id=business.id)
        )
        if not rebooking:
            raise Refused("not_found")
        lock_chats(change, rebooking.appointment.customer_id)
        booking.lock_calendar(change.session, business)
        change.session.expire_all()
        moved = accept_offer(change, business, rebooking)
        record(change.session, business.id, user, change.now, "Moved an appointment", appointment=moved.id)
        return moved


def call_off(desk: Desk, business: Business, absence_id: int, user: User | None) -> None:
    """The person can come after all. What has been moved or cancelled stays so."""
    with desk.change() as change:
        blocked = select(Absence.block_id).filter_by(id=absence_id, business_id=business.id)
        if block_id := change.session.scalar(blocked):
            booking.unblock_time(change.session, business, block_id)
            record(change.session, business.id, user, change.now, "Called off an absence", absence=absence_id)
    watch_absences(desk, business)


def drop_offer(change: Change, rebooking: Rebooking) -> None:
    """The time can no longer be had. The appointment still needs another."""
    rebooking.start, rebooking.people = None, []
    booking.release_move(change.session, rebooking.appointment)


def is_open(session: Session, rebooking: Rebooking) -> bool:
    asking = select(Rebooking.id).filter_by(id=rebooking.id, closed_at=None).where(STILL_NEEDED)
    return session.scalar(asking) is not None


def watch_absences(desk: Desk, business: Business) -> None:
    """The sweep: close what was settled some other way, and stop messages that would come too late."""
    with desk.read() as session:
        found = session.execute(_in_need_of_tidying(business, desk.clock())).all()
    for rebooking_id, customer_id in found:
        with desk.change() as change:
            lock_chats(change, customer_id)
            booking.lock_calendar(change.session, business)
            if change.session.scalar(
                _in_need_of_tidying(business, change.now).where(Rebooking.id == rebooking_id)
            ):
                _tidy(desk, change, business, change.session.get_one(Rebooking, rebooking_id))


def _in_need_of_tidying(business: Business, now: datetime) -> Select[int, int]:
    too_late = Message.status.in_(_UNSENT) & (func.coalesce(Rebooking.start, Appointment.ends_at) <= now)
    return (
        select(Rebooking.id, Appointment.customer_id)
        .join(Rebooking.appointment)
        .outerjoin(Rebooking.message)
        .where(Rebooking.business_id == business.id, Rebooking.closed_at.is_(None))
        .where(or_(~STILL_NEEDED, too_late, _lapsed(now)))
    )


def _lapsed(now: datetime) -> ColumnElement[bool]:
    long_ago = now - ASKED_FOR
    return (Rebooking.was_start < long_ago) & (func.coalesce(Rebooking.start, Rebooking.was_start) < long_ago)


def _tidy(desk: Desk, change: Change, business: Business, rebooking: Rebooking) -> None:
    has_lapsed = change.session.scalar(
        select(Rebooking.id).filter_by(id=rebooking.id).where(_lapsed(change.now))
    )
    if is_open(change.session, rebooking) and not has_lapsed:
        _unsend(rebooking)
        return
    appointment, message = rebooking.appointment, rebooking.message
    was_told = message is not None and message.status not in NOT_SEEN
    _close(change, rebooking)
    if rebooking.start:
        booking.release_move(change.session, appointment)
    untouched = appointment.status in ACTIVE and appointment.placed_at <= rebooking.created_at
    is_back = rebooking.absence.block_id is None and not is_stranded(appointment)
    if was_told and untouched and is_back and appointment.starts_at > change.now:
        _say_that_it_stands(desk, change, business, appointment)


def _close(change: Change, rebooking: Rebooking) -> None:
    rebooking.closed_at = change.now
    _unsend(rebooking)


def _unsend(rebooking: Rebooking) -> None:
    if rebooking.message and rebooking.message.status in _UNSENT:
        give_up(rebooking.message, "expired", "It was out of date by the time that it could be sent.")


def _absence(
    change: Change, business: Business, away: Staff, start: datetime, end: datetime, user: User | None
) -> Absence:
    """The one that covers this time already, or a new one."""
    session, person = change.session, catalog(change.session, business)["person", away.key]
    covering = select(Absence).where(
        Absence.person_id == person.id,
        Absence.block_id.is_not(None),
        Absence.starts_at <= start,
        Absence.ends_at >= end,
    )
    if known := session.scalar(covering.order_by(Absence.ends_at, Absence.id).limit(1)):
        return known
    block = booking.block_time(session, business, start, end, person=away.key)
    absence = Absence(business_id=business.id, person=person, block_id=block.id, starts_at=start, ends_at=end)
    session.add(absence)
    session.flush()
    span = {"start": start.isoformat(), "end": end.isoformat()}
    record(session, business.id, user, change.now, "Recorded an absence", person=away.key, **span)
    return absence


def _visit(business: Business, appointment: Appointment, slot: Slot) -> Visit:
    """By staff, as it is they who offer it: no notice or cut-off stands in the way of the yes."""
    return moved_visit(business.settings, appointment, by_staff=True).with_people(slot.people)


def _write(desk: Desk, change: Change, business: Business, rebooking: Rebooking) -> None:
    appointment, start = rebooking.appointment, rebooking.start
    chat = chat_to_tell(desk, change, business, appointment.customer_id)
    if isinstance(chat, str):
        rebooking.unreachable = chat
        return
    voice = voice_for(chat)
    variables = {"service": appointment.title, "when": voice.moment(appointment.starts_at)}
    if start:
        people = voice.say("card.with_inline", people=voice.join(names_of(voice, rebooking.people)))
        variables["offer"] = (
            f"{voice.moment(start)} {people}" if voice.settings.staff else voice.moment(start)
        )
    rebooking.message = notify(
        change,
        chat,
        offer_text(voice, appointment, rebooking.absence.person.name, start, rebooking.people),
        offer_choices(voice, rebooking),
        template="rebooking_offer" if start else "rebooking_needed",
        **variables,
    )


def _say_that_it_stands(desk: Desk, change: Change, business: Business, appointment: Appointment) -> None:
    chat = chat_to_tell(desk, change, business, appointment.customer_id)
    if isinstance(chat, str):
        return
    voice = voice_for(chat)
    paragraphs = [
        voice.say("absence.stands"),
        cards.appointment_details(voice, appointment),
        voice.say("staff_change.if_unsuitable"),
    ]
    when = voice.moment(appointment.starts_at)
    notify(
        change,
        chat,
        "\n\n".join(paragraphs),
        template="appointment_booked",
        service=appointment.title,
        when=when,
    )
