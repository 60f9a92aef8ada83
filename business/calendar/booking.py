"""Every change to an appointment. Each checks the rules in the transaction that writes, whoever calls.

A refusal is raised before anything is written, so the caller's transaction can go on.
"""

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from decimal import Decimal

from sqlalchemy import bindparam, select, update
from sqlalchemy.orm import Session

from business.businesses import Business, Catalog, catalog, lock_business
from business.calendar.attendees import remember
from business.calendar.away import is_stranded
from business.calendar.intake import check_answers, check_verdicts
from business.calendar.limits import check_apart, check_length, check_near
from business.calendar.refusals import Refused
from business.calendar.reservations import release, reserve, reserve_again
from business.calendar.search import availability_of
from business.calendar.tables import ACTIVE, Appointment, AppointmentPart, WaitlistEntry
from business.calendar.trials import TEST_LIFETIME, is_test_customer
from business.calendar.visits import Placement, Visit, is_place, moved_visit
from business.db import add_row, find_owned
from business.hours import Days
from business.settings.schema import Settings
from business.text import fold

Dates = Sequence[tuple[Visit, datetime]]
"""Visits of one customer, each with its start."""


_UPCOMING = (
    select(Appointment)
    .filter_by(customer_id=bindparam("customer_id"))
    .where(Appointment.status.in_(ACTIVE), Appointment.ends_at > bindparam("now"))
    .order_by(Appointment.starts_at)
)


def upcoming(session: Session, customer_id: int, now: datetime) -> list[Appointment]:
    return list(session.scalars(_UPCOMING, {"customer_id": customer_id, "now": now}))


def get_appointment(
    session: Session, business: Business, appointment_id: int, *, customer_id: int | None
) -> Appointment:
    """Load an appointment. With a `customer_id`, another customer's is refused as if it were missing."""
    found = find_owned(session, Appointment, business.id, appointment_id, reload=True)
    if not found or customer_id not in (None, found.customer_id):
        raise Refused("not_found")
    return found


def check_changeable(business: Business, appointment: Appointment, now: datetime, *, by_staff: bool) -> None:
    if appointment.status not in ACTIVE:
        raise Refused("not_active")
    closure = business.settings.closure
    is_closed = closure and closure.overlaps(appointment.starts_at, appointment.ends_at)
    if by_staff or is_closed or is_stranded(appointment):  # if the business failed them, it is never too late
        return
    if appointment.ends_at <= now:
        raise Refused("not_active")
    hours = business.settings.booking.cancel_cutoff_hours
    if hours and appointment.status == "booked" and appointment.starts_at - now < timedelta(hours=hours):
        raise Refused("cutoff", hours=f"{hours:g}")


def arrange(
    session: Session, business: Business, visit: Visit, start: datetime, now: datetime
) -> list[Placement]:
    """Choose a person, a room and the price for each part of the visit, without writing anything."""
    check_near(business, start, now)
    prefer = visit.prefer
    if visit.replaces:
        old = get_appointment(session, business, visit.replaces, customer_id=visit.customer_id)
        check_changeable(business, old, now, by_staff=visit.by_staff)
        _check_deposit(business.settings, visit, old)
        prefer = old.parts[0].person.key
    day = business.settings.day_of(start)
    return availability_of(session, business, visit, Days(day, day), now).arrange(start, prefer)


def _check_deposit(settings: Settings, visit: Visit, old: Appointment) -> None:
    """A change takes no payment, so a customer cannot change to services that need a larger deposit."""
    covered = max(_deposit_of(settings, old), old.deposit or Decimal(0))
    if not visit.by_staff and sum(part.deposit for part in visit.parts) > covered:
        raise Refused("needs_deposit")


def _deposit_of(settings: Settings, appointment: Appointment) -> Decimal:
    """What today's settings ask for its services."""
    had = [(settings.service(part.service.key), part.variant) for part in appointment.parts]
    return sum((one.deposit_of(one.variant(variant)) for one, variant in had if one), Decimal(0))


def _lower_deposit(settings: Settings, visit: Visit, held: Appointment, now: datetime) -> None:
    """An unpaid hold that changes to services with a smaller deposit owes only that."""
    needed = sum((part.deposit for part in visit.parts), Decimal(0))
    if held.payment and held.deposit and needed < min(held.deposit, _deposit_of(settings, held)):
        held.deposit, held.payment.check_at = needed, now  # a worker asks for the new amount
        if not needed:
            held.status, held.deposit, held.payment = "booked", None, None


def hold_all(
    session: Session, business: Business, dates: Dates, now: datetime, *, minutes: int
) -> list[list[Placement]]:
    """Keep times for a customer while they decide: all of them, or none. It replaces their last hold."""
    claimed = _claim(session, business, dates, now, check_verdicts)
    until = now + timedelta(minutes=minutes)
    for visit, placements in claimed:
        for _ in visit.attendees:
            reserve(
                session, business, placements, visit.vacated, held_for_id=visit.customer_id, held_until=until
            )
    return [placements for _, placements in claimed]


def hold_for_move(
    session: Session, business: Business, visit: Visit, start: datetime, now: datetime, *, until: datetime
) -> None:
    """Keep a time for the appointment that the visit replaces, whatever else its customer does meanwhile."""
    assert visit.replaces
    [(_, placements)] = _claim(session, business, [(visit, start)], now, check_verdicts)
    release_move(session, session.get_one(Appointment, visit.replaces))
    reserve(session, business, placements, visit.vacated, appointment_id=visit.replaces, held_until=until)


def hold_again(session: Session, business: Business, appointment: Appointment, now: datetime) -> None:
    """Give a lapsed appointment its time and people back, to await its payment. Raises Refused."""
    if appointment.starts_at <= now:
        raise Refused("past")
    visit = replace(moved_visit(business.settings, appointment, by_staff=True), replaces=None)
    visit = visit.with_people([part.person.key for part in appointment.parts])
    [(_, placements)] = _claim(session, business, [(visit, appointment.starts_at)], now, check_answers)
    appointment.status = "awaiting_payment"
    set_times(appointment, catalog(session, business), placements)
    session.flush()
    reserve(session, business, placements, (), appointment_id=appointment.id)


def release_move(session: Session, appointment: Appointment) -> None:
    if release(session, lambda row: (row.appointment_id == appointment.id) & row.held_until.is_not(None)):
        wake_waitlist(session, appointment.business_id)


def release_hold(session: Session, customer_id: int) -> None:
    for business_id in release(session, lambda row: row.held_for_id == customer_id):
        wake_waitlist(session, business_id)


def wake_waitlist(session: Session, business_id: int) -> None:
    """Have the waitlist checked again, because time has come free. The calendar must be locked."""
    session.execute(update(WaitlistEntry).filter_by(business_id=business_id).values(checked_at=None))


def book(session: Session, business: Business, visit: Visit, start: datetime, now: datetime) -> Appointment:
    """Make an appointment or, where the visit replaces one, move it. Of several places, return the first."""
    return book_all(session, business, [(visit, start)], now)[0]


def book_all(session: Session, business: Business, dates: Dates, now: datetime) -> list[Appointment]:
    """Book or move one customer's visits: all of them, or none. Several new dates make a series.

    Return an appointment for each attendee of each date, in that order. Each attendee has their own series.
    """
    claimed = _claim(session, business, dates, now, check_answers)
    for visit, _ in claimed:
        if visit.replaces:
            _vacate(session, session.get_one(Appointment, visit.replaces))
    booked = []
    for visit, placements in claimed:
        for for_name in visit.attendees:
            booked.append((visit, placements, _write(session, business, visit, for_name, placements, now)))
    firsts: dict[str, int] = {}
    for visit, placements, appointment in booked:
        if len(dates) > 1 and not visit.replaces:
            appointment.series_id = firsts.setdefault(appointment.for_name, appointment.id)
        reserve(session, business, placements, (), appointment_id=appointment.id)
        _stop_waiting(session, business, appointment, moved=bool(visit.replaces))
    remember(session, business, claimed[-1][0], now)
    return [appointment for *_, appointment in booked]


def set_times(appointment: Appointment, entries: Catalog, placements: list[Placement]) -> None:
    """Give an appointment its parts and times. A service that it had keeps the price that was agreed."""
    prices = {part.service.key: part.price for part in appointment.parts}
    appointment.starts_at, appointment.ends_at = placements[0].start, placements[-1].end
    appointment.parts = [
        AppointmentPart(
            business_id=appointment.business_id,
            service=entries["service", placed.service.key],
            variant=placed.variant,
            person=entries["person", placed.person.key],
            room=entries["room", placed.room] if placed.room else None,
            starts_at=placed.start,
            ends_at=placed.end,
            price=prices.get(placed.service.key, placed.service.price),
        )
        for placed in placements
    ]


def cancel_all(
    session: Session, business: Business, ids: Sequence[int], now: datetime, *, customer_id: int | None
) -> list[Appointment]:
    """Cancel all of these, or none. With no `customer_id`, staff are cancelling, which declines a request."""
    lock_business(session, business.id)
    found = [get_appointment(session, business, one, customer_id=customer_id) for one in dict.fromkeys(ids)]
    for appointment in found:
        check_changeable(business, appointment, now, by_staff=customer_id is None)
    for appointment in found:
        is_declined = customer_id is None and appointment.status == "requested"
        appointment.status = "declined" if is_declined else "cancelled"
        _vacate(session, appointment)
        if payment := appointment.payment:  # a worker closes its link, or asks staff about a refund
            session.refresh(payment)
            payment.check_at = now
            if payment.unused:
                payment.for_staff = "unused"
    return found


def approve(session: Session, business: Business, appointment_id: int, now: datetime) -> Appointment:
    lock_business(session, business.id)
    appointment = get_appointment(session, business, appointment_id, customer_id=None)
    if appointment.status != "requested" or appointment.ends_at <= now:
        raise Refused("not_active")
    appointment.status, appointment.placed_at = "booked", now
    return appointment


def mark_no_show(session: Session, business: Business, appointment_id: int, now: datetime) -> Appointment:
    lock_business(session, business.id)
    appointment = get_appointment(session, business, appointment_id, customer_id=None)
    if appointment.status != "booked":
        raise Refused("not_active")
    if appointment.starts_at > now:
        raise Refused("not_started")
    appointment.status, appointment.arrived_at = "no_show", None
    _vacate(session, appointment)
    return appointment


def is_due(settings: Settings, start: datetime, now: datetime) -> bool:
    """Whether the day of a visit has come, so that it can be marked who came."""
    return settings.opening_day(start) <= settings.day_of(now)


def mark_arrived(
    session: Session, business: Business, appointment_id: int, now: datetime, *, arrived: bool = True
) -> Appointment:
    """Mark that someone came, on the day or later, which undoes a no-show. Or take that mark away."""
    lock_business(session, business.id)
    appointment = get_appointment(session, business, appointment_id, customer_id=None)
    if arrived and appointment.status == "no_show":
        undo_no_show(session, business, appointment_id, now)
    if appointment.status != "booked":
        raise Refused("not_active")
    if not is_due(business.settings, appointment.starts_at, now):
        raise Refused("not_started")
    appointment.arrived_at = (appointment.arrived_at or now) if arrived else None
    return appointment


def undo_no_show(session: Session, business: Business, appointment_id: int, now: datetime) -> Appointment:
    """Mark a no-show as booked again. What is left of its time must still be free."""
    business = lock_business(session, business.id)
    appointment = get_appointment(session, business, appointment_id, customer_id=None)
    if appointment.status != "no_show":
        raise Refused("not_no_show")
    release(session, lambda row: (row.business_id == business.id) & (row.held_until <= now))
    reserve_again(session, business, appointment, now)
    appointment.status = "booked"
    return appointment


def _stop_waiting(session: Session, business: Business, appointment: Appointment, *, moved: bool) -> None:
    """Delete the waitlist entries that this appointment fulfils. Another date of a class fulfils none."""
    booked, settings = {part.service_id for part in appointment.parts}, business.settings
    start = appointment.starts_at.astimezone(settings.zone)
    is_class = is_place(settings, appointment)
    own = select(WaitlistEntry).filter_by(customer_id=appointment.customer_id)
    for entry in session.scalars(own.filter_by(replaces_id=appointment.id if moved else None)).all():
        is_then = entry.first_day <= start.date() <= entry.last_day and entry.at in (None, start.time())
        is_it = {part["service"] for part in entry.parts} <= booked and (is_then or moved or not is_class)
        if is_it and fold(entry.for_name) == fold(appointment.for_name):
            session.delete(entry)


def _claim(
    session: Session,
    business: Business,
    dates: Dates,
    now: datetime,
    check: Callable[[Visit, Collection[str]], None],
) -> list[tuple[Visit, list[Placement]]]:
    """Lock the calendar, `check` the answers, arrange each date, and clear the holds that are in the way."""
    if not dates:
        raise Refused("no_dates")
    customer_id = dates[0][0].customer_id
    assert customer_id is not None and all(visit.customer_id == customer_id for visit, _ in dates)
    # The settings may have changed since the caller read them.
    business = lock_business(session, business.id)
    check_length(business, dates[0][0], len(dates))
    leaving = tuple(visit.replaces for visit, _ in dates if visit.replaces)
    assert len(set(leaving)) in (0, len(dates))
    claimed = []
    for given, start in dates:
        visit = replace(given.under(business.settings), moving_too=leaving)
        old = (
            get_appointment(session, business, visit.replaces, customer_id=customer_id)
            if visit.replaces
            else None
        )
        check(visit, {part.service.key for part in old.parts} if old else ())
        claimed.append((visit, arrange(session, business, visit, start, now)))
    check_apart([placements for _, placements in claimed])
    release(
        session,
        lambda row: (
            (row.business_id == business.id) & ((row.held_until <= now) | (row.held_for_id == customer_id))
        ),
    )
    return claimed


def _write(
    session: Session,
    business: Business,
    visit: Visit,
    for_name: str,
    placements: list[Placement],
    now: datetime,
) -> Appointment:
    if visit.replaces:
        appointment = session.get_one(Appointment, visit.replaces)
        appointment.answers = appointment.answers | visit.answers
        if appointment.status == "awaiting_payment":
            _lower_deposit(business.settings, visit, appointment, now)
    else:
        appointment = Appointment(
            business_id=business.id,
            customer_id=visit.customer_id,
            for_name=for_name,
            answers=visit.answers,
            source="staff" if visit.by_staff else "customer",
            created_at=now,
        )
        if session.scalar(select(is_test_customer(appointment.customer_id))):
            appointment.lapses_at = now + TEST_LIFETIME
    if appointment.status != "awaiting_payment":  # a move pays no deposit
        appointment.status = "requested" if visit.needs_approval else "booked"
    appointment.placed_at, appointment.confirmed_at, appointment.arrived_at = now, None, None
    set_times(appointment, catalog(session, business), placements)
    for part, placed in zip(appointment.parts, placements, strict=True):
        part.price = placed.service.price  # `arrange` has weighed the agreed price against the exceptions
    return add_row(session, appointment)


def _vacate(session: Session, appointment: Appointment) -> None:
    release(session, lambda row: row.appointment_id == appointment.id)
    wake_waitlist(session, appointment.business_id)
