"""Every change to the calendar. Each checks the rules in the transaction that writes, whoever calls.

A refusal is raised before anything is written, so the caller's transaction can go on.
"""

from collections import defaultdict
from datetime import datetime, timedelta

from sqlalchemy import delete, or_, select, update
from sqlalchemy.orm import Session

from business.businesses import Business, Catalog, catalog, lock_business
from business.calendar.availability import Availability
from business.calendar.away import is_stranded
from business.calendar.intervals import Interval, intersect, subtract, to_minute, union
from business.calendar.occupancy import occupied_by, occupy, taken_times
from business.calendar.refusals import Refused
from business.calendar.tables import (
    ACTIVE,
    Appointment,
    AppointmentPart,
    Block,
    Occupancy,
    WaitlistEntry,
    ending_after,
)
from business.calendar.trials import TEST_LIFETIME, is_test_customer
from business.calendar.visits import Placement, Visit, person_called
from business.db import add_row, find_owned
from business.hours import Days
from business.text import fold

_FURTHEST = timedelta(days=3650)


def upcoming(session: Session, customer_id: int, now: datetime) -> list[Appointment]:
    coming = select(Appointment).where(
        Appointment.customer_id == customer_id, Appointment.status.in_(ACTIVE), Appointment.ends_at > now
    )
    return list(session.scalars(coming.order_by(Appointment.starts_at)))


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
    """Choose a person and a room for each part of the visit, without writing anything."""
    if abs(start - now) > _FURTHEST:  # keeps absurd years out of the arithmetic
        raise Refused("past" if start < now else "too_far", days=business.settings.booking.horizon_days)
    prefer = visit.prefer
    if visit.replaces:
        old = get_appointment(session, business, visit.replaces, customer_id=visit.customer_id)
        check_changeable(business, old, now, by_staff=visit.by_staff)
        prefer = old.parts[0].person.key
    day = business.settings.day_of(start)
    return Availability(session, business, visit, Days(day, day), now).arrange(start, prefer)


def hold(
    session: Session, business: Business, visit: Visit, start: datetime, now: datetime, *, minutes: int
) -> list[Placement]:
    """Keep a time for a customer while they decide. It takes the place of any other hold of theirs."""
    placements = _claim(session, business, visit, start, now)
    until = now + timedelta(minutes=minutes)
    _reserve(session, business, placements, visit.replaces, held_for_id=visit.customer_id, held_until=until)
    return placements


def hold_for_move(
    session: Session, business: Business, visit: Visit, start: datetime, now: datetime, *, until: datetime
) -> None:
    """Keep a time for the appointment that the visit replaces, whatever else its customer does meanwhile."""
    assert visit.replaces
    placements = _claim(session, business, visit, start, now)
    release_move(session, session.get_one(Appointment, visit.replaces))
    _reserve(session, business, placements, visit.replaces, appointment_id=visit.replaces, held_until=until)


def release_move(session: Session, appointment: Appointment) -> None:
    held = delete(Occupancy).filter_by(appointment_id=appointment.id).where(Occupancy.held_until.is_not(None))
    if session.scalars(held.returning(Occupancy.id)).all():
        wake_waitlist(session, appointment.business_id)


def release_hold(session: Session, customer_id: int) -> None:
    releasing = delete(Occupancy).filter_by(held_for_id=customer_id).returning(Occupancy.business_id)
    for business_id in set(session.scalars(releasing)):
        wake_waitlist(session, business_id)


def wake_waitlist(session: Session, business_id: int) -> None:
    """Have the waitlist checked again, because time has come free. The calendar must be locked."""
    session.execute(update(WaitlistEntry).filter_by(business_id=business_id).values(checked_at=None))


def book(session: Session, business: Business, visit: Visit, start: datetime, now: datetime) -> Appointment:
    """Make an appointment or, where the visit replaces one, move it."""
    check_answers(visit)
    placements = _claim(session, business, visit, start, now)
    if visit.replaces:
        appointment = session.get_one(Appointment, visit.replaces)
        _vacate(session, appointment)
    else:
        appointment = Appointment(
            business_id=business.id,
            customer_id=visit.customer_id,
            for_name=visit.for_name,
            answers=visit.answers,
            source="staff" if visit.by_staff else "customer",
            created_at=now,
        )
        if session.scalar(select(is_test_customer(appointment.customer_id))):
            appointment.lapses_at = now + TEST_LIFETIME
    appointment.status = "requested" if visit.needs_approval else "booked"
    appointment.placed_at, appointment.confirmed_at = now, None
    set_times(appointment, catalog(session, business), placements)
    _reserve(session, business, placements, None, appointment_id=add_row(session, appointment).id)
    _stop_waiting(session, appointment, moved=bool(visit.replaces))
    return appointment


def check_answers(visit: Visit) -> None:
    if not visit.by_staff and not visit.replaces:
        for question in visit.questions:
            if not visit.answers.get(question, "").strip():
                raise Refused("unanswered", question=question)


def set_times(appointment: Appointment, entries: Catalog, placements: list[Placement]) -> None:
    """Give an appointment its parts and times. A service that it had keeps the price that was agreed."""
    prices = {part.service.key: part.price for part in appointment.parts}
    appointment.starts_at, appointment.ends_at = placements[0].start, placements[-1].end
    appointment.parts = [
        AppointmentPart(
            business_id=appointment.business_id,
            service=entries["service", placed.service.key],
            person=entries["person", placed.person.key],
            room=entries["room", placed.room] if placed.room else None,
            starts_at=placed.start,
            ends_at=placed.end,
            price=prices.get(placed.service.key, placed.service.price),
        )
        for placed in placements
    ]


def cancel(
    session: Session, business: Business, appointment_id: int, now: datetime, *, customer_id: int | None
) -> Appointment:
    """Cancel an appointment. With no `customer_id`, staff are cancelling, which declines a request."""
    lock_business(session, business.id)
    appointment = get_appointment(session, business, appointment_id, customer_id=customer_id)
    check_changeable(business, appointment, now, by_staff=customer_id is None)
    is_declined = customer_id is None and appointment.status == "requested"
    appointment.status = "declined" if is_declined else "cancelled"
    _vacate(session, appointment)
    return appointment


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
    appointment.status = "no_show"
    _vacate(session, appointment)
    return appointment


def undo_no_show(session: Session, business: Business, appointment_id: int, now: datetime) -> Appointment:
    """Mark a no-show as booked again. What is left of its time must still be free."""
    business = lock_business(session, business.id)
    appointment = get_appointment(session, business, appointment_id, customer_id=None)
    if appointment.status != "no_show":
        raise Refused("not_no_show")
    session.execute(delete(Occupancy).filter_by(business_id=business.id).where(Occupancy.held_until <= now))
    needed: dict[int, list[Interval]] = defaultdict(list)
    for part in appointment.parts:
        for resource_id in filter(None, (part.person_id, part.room_id)):
            start, end = occupied_by(business.settings, part)
            taken = taken_times(session, [resource_id], (start, end), now)[resource_id]
            if intersect(taken, union([(to_minute(max(part.starts_at, now)), to_minute(part.ends_at))])):
                raise Refused("taken")
            needed[resource_id] += subtract([(start, end)], taken)
    occupy(session, business.id, needed, appointment_id=appointment.id)
    appointment.status = "booked"
    return appointment


def block_time(
    session: Session, business: Business, start: datetime, end: datetime, *, person: str = "", note: str = ""
) -> Block:
    """Stop new bookings for one person, or for everyone. Appointments already there stay."""
    if end <= start:
        raise Refused("backwards")
    block = Block(business_id=business.id, starts_at=start, ends_at=end, note=note)
    if person:
        key = person_called(business.settings, person).key
        block.resource_id = catalog(session, business)["person", key].id
    lock_business(session, business.id)
    return add_row(session, block)


def unblock_time(session: Session, business: Business, block_id: int) -> None:
    """Remove a block. A busy time from a person's own calendar can only be removed there."""
    lock_business(session, business.id)
    session.execute(delete(Block).filter_by(id=block_id, business_id=business.id, subscription_id=None))
    wake_waitlist(session, business.id)


def appointments_under(session: Session, block: Block) -> list[Appointment]:
    """The active appointments that a block overlaps, which staff may want to move or cancel."""
    covered = (AppointmentPart.starts_at < block.ends_at) & (AppointmentPart.ends_at > block.starts_at)
    if block.resource_id:
        covered &= AppointmentPart.person_id == block.resource_id
    under = ending_after(block.business_id, block.starts_at).where(Appointment.starts_at <= block.ends_at)
    under = under.where(Appointment.status.in_(ACTIVE), Appointment.parts.any(covered))
    return list(session.scalars(under.order_by(Appointment.starts_at)))


def _stop_waiting(session: Session, appointment: Appointment, *, moved: bool) -> None:
    """Delete the waitlist entries that this appointment fulfils."""
    booked = {part.service_id for part in appointment.parts}
    own = select(WaitlistEntry).filter_by(customer_id=appointment.customer_id)
    for entry in session.scalars(own.filter_by(replaces_id=appointment.id if moved else None)).all():
        wanted = {part["service"] for part in entry.parts}
        if wanted <= booked and fold(entry.for_name) == fold(appointment.for_name):
            session.delete(entry)


def _claim(
    session: Session, business: Business, visit: Visit, start: datetime, now: datetime
) -> list[Placement]:
    assert visit.customer_id is not None
    # The settings may have changed since the caller read them.
    business = lock_business(session, business.id)
    placements = arrange(session, business, visit.under(business.settings), start, now)
    stale = or_(Occupancy.held_until <= now, Occupancy.held_for_id == visit.customer_id)
    clearing = delete(Occupancy).where(Occupancy.business_id == business.id, stale)
    session.execute(clearing.execution_options(synchronize_session=False))
    return placements


def _reserve(
    session: Session, business: Business, placements: list[Placement], beside: int | None, **owner: object
) -> None:
    """Mark the placements as taken. `beside` is an appointment being moved, whose own time needs no hold."""
    entries = catalog(session, business)
    needed: dict[int, list[Interval]] = defaultdict(list)
    for placed in placements:
        for resource in placed.resources:
            needed[entries[resource].id].append(placed.occupied)
    kept = session.scalars(select(Occupancy).filter_by(appointment_id=beside)).all() if beside else []
    for resource_id, intervals in needed.items():
        covered = [(one.start_minute, one.end_minute) for one in kept if one.resource_id == resource_id]
        needed[resource_id] = subtract(union(intervals), covered)
    occupy(session, business.id, needed, **owner)
    session.flush()


def _vacate(session: Session, appointment: Appointment) -> None:
    session.execute(delete(Occupancy).filter_by(appointment_id=appointment.id))
    wake_waitlist(session, appointment.business_id)
