"""Carrying out an approved plan: the block, the holds and the messages."""

from datetime import datetime, timedelta

from sqlalchemy import delete, select

from bot.appointments.absences.plan import AbsencePlan, Unfit, start_from_now, untold_appointments
from bot.appointments.absences.slots import DraftCalendar
from bot.appointments.absences.tables import Rebooking
from bot.appointments.absences.wording import offer_choices, offer_text
from bot.appointments.cards import names_of
from bot.appointments.reach import chat_to_tell, lock_bookings
from bot.conversations.outbox import notify, translator_for
from bot.core.app import App, Transaction
from business.audit import record
from business.businesses import Business, catalog
from business.calendar import blocks, booking
from business.calendar.refusals import Refused
from business.calendar.tables import Absence, Appointment
from business.calendar.visits import person_called
from business.db import add_row
from business.settings.schema import Staff
from business.users import User

LONGEST_HOLD = timedelta(hours=24)
"""After it, a yes still takes the time if nobody else has."""


def carry_out_absence(
    app: App, tx: Transaction, business: Business, plan: AbsencePlan, user: User | None
) -> Absence:
    """Block the person, hold each time on offer, and queue the messages. No appointment is moved.

    Call it before anything else in the transaction locks the calendar. It raises a UserError before it writes
    anything, as when an approved time has been taken since. An appointment that has moved, gone or been
    written about since is skipped, so doing a plan twice messages nobody twice. `standings` tells the result.
    """
    session, now = tx.session, tx.now
    planned = Appointment.id.in_([offer.appointment_id for offer in plan.offers])
    customers = select(Appointment.customer_id).where(planned, Appointment.business_id == business.id)
    lock_bookings(tx, business, *session.scalars(customers))
    away, start = person_called(business.settings, plan.person), start_from_now(plan.start, plan.end, now)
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
    draft = DraftCalendar(session, business, away.key, start, plan.end, now)
    for appointment, slot in slots:
        try:
            draft.give(appointment, slot.start, slot.people)
        except Refused as refusal:
            raise Unfit(appointment, refusal) from None

    absence = _absence(tx, business, away, start, plan.end, user)
    for appointment, slot in slots:
        visit, until = slot.visit(business.settings, appointment), min(slot.start, now + LONGEST_HOLD)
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
        add_row(session, rebooking)
        if not offer.left_out:
            _write(app, tx, business, rebooking)
    if told := sum(not offer.left_out for offer, _ in offers):
        record(session, business.id, user, now, "Offered new times", absence=absence.id, appointments=told)
    return absence


def _absence(
    tx: Transaction, business: Business, away: Staff, start: datetime, end: datetime, user: User | None
) -> Absence:
    """Return the absence that covers this time already, or create one."""
    session, person = tx.session, catalog(tx.session, business)["person", away.key]
    covering = select(Absence).where(
        Absence.person_id == person.id,
        Absence.block_id.is_not(None),
        Absence.starts_at <= start,
        Absence.ends_at >= end,
    )
    if known := session.scalar(covering.order_by(Absence.ends_at, Absence.id).limit(1)):
        return known
    block = blocks.block_time(session, business, start, end, person=away.key)
    absence = Absence(business_id=business.id, person=person, block_id=block.id, starts_at=start, ends_at=end)
    add_row(session, absence)
    span = {"start": start.isoformat(), "end": end.isoformat()}
    record(session, business.id, user, tx.now, "Recorded an absence", person=away.key, **span)
    return absence


def _write(app: App, tx: Transaction, business: Business, rebooking: Rebooking) -> None:
    appointment, start = rebooking.appointment, rebooking.start
    chat = chat_to_tell(app, tx, business, appointment.customer_id)
    if isinstance(chat, str):
        rebooking.unreachable = chat
        return
    translator = translator_for(chat)
    variables = {"service": appointment.title, "when": translator.moment(appointment.starts_at)}
    if start:
        variables["offer"] = translator.moment(start)
        if translator.settings.staff:
            people = translator.join(names_of(translator, rebooking.people))
            variables["offer"] += " " + translator.say("card.with_inline", people=people)
    text = offer_text(translator, appointment, rebooking.absence.person.name, start, rebooking.people)
    choices = offer_choices(translator, rebooking)
    template = "rebooking_offer" if start else "rebooking_needed"
    rebooking.message = notify(tx, chat, text, choices, template=template, **variables)
