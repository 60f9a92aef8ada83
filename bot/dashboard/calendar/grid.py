"""Laying appointments out in columns, in wall-clock minutes after each column's midnight."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import date, datetime, timedelta
from typing import Literal

from sqlalchemy import select
from sqlalchemy.orm import Session

from bot.appointments.reminders import reminders_of
from business.businesses import Business, CatalogEntry, catalog
from business.calendar.away import STRANDED
from business.calendar.conflicts import Checker
from business.calendar.intervals import Interval, from_minute, intersect, subtract, to_minute, union
from business.calendar.occupancy import working_hours
from business.calendar.tables import (
    Absence,
    Appointment,
    AppointmentPart,
    Block,
    Occupancy,
    WaitlistEntry,
    ending_after,
    with_customers,
)
from business.calendar.unassigned import reserved_times
from business.customers import Customer
from business.hours import MINUTES_A_DAY, Days, Span, wall_minute
from business.settings.schema import Settings
from tools.plans import Proposal

SLOT = 30
HoldKind = Literal["card", "waitlist", "move", "kept"]
"""An open card, a waitlist offer, an absence's offer, or time kept for an appointment with no person."""


@dataclass
class Event:
    start: int
    end: int
    appointment: Appointment
    part: AppointmentPart
    reminder_failed: bool
    lane: int = 0
    lanes: int = 1


@dataclass
class Hold:
    """Time with no appointment in it that cannot be booked."""

    span: Interval
    kind: HoldKind
    customer: Customer
    appointment_id: int | None = None
    until: datetime | None = None


@dataclass
class CalendarColumn:
    """One person's day."""

    person: CatalogEntry
    day: date
    working: list[Interval]
    events: list[Event] = field(default_factory=list)
    blocks: list[tuple[Interval, Block]] = field(default_factory=list)
    holds: list[Hold] = field(default_factory=list)
    occupied: list[Interval] = field(default_factory=list)
    """By appointments, with their buffers."""

    @property
    def buffers(self) -> list[Interval]:
        return subtract(union(self.occupied), ((event.start, event.end) for event in self.events))


class CalendarGrid:
    def __init__(
        self, session: Session, business: Business, days: Days, now: datetime, person_key: str = ""
    ) -> None:
        self._settings = settings = business.settings
        start = Span(0, MINUTES_A_DAY).on(days.first, settings.zone)[0]
        end = Span(0, MINUTES_A_DAY).on(days.last, settings.zone)[1]
        within = ending_after(business.id, start).where(Appointment.starts_at < end)
        appointments = session.scalars(with_customers(within)).all()
        shown = [one for one in appointments if one.status not in ("cancelled", "declined")]
        # A week leaves out the days on which the business is closed and nobody is booked.
        booked = {part.starts_at.astimezone(settings.zone).date() for one in shown for part in one.parts}
        in_use = [day for day in days.each() if settings.hours_on(day) or day in booked]
        self.days = in_use or list(days.each())
        entries = catalog(session, business)
        # Someone who has left keeps a column for as long as they have appointments.
        left = {part.person.key: part.person for one in shown for part in one.parts if part.person.archived}
        self.everyone = [*(entries["person", person.key] for person in settings.people), *left.values()]
        self.people = [person for person in self.everyone if person.key == person_key] or self.everyone
        self._columns = {
            (person.id, day): CalendarColumn(person, day, _working(settings, person, day))
            for person in self.people
            for day in self.days
        }
        self.cancelled = [
            one
            for one in appointments
            if one not in shown and any(part.person in self.people for part in one.parts)
        ]
        self._add_events(session, shown)
        self._add_holds(session, business, (to_minute(start), to_minute(end)), now)
        self.conflicting = {one.appointment.id for one in Checker(session, business).conflicts(shown, now)}
        away = select(Absence.block_id).where(
            Absence.business_id == business.id, Absence.ends_at > start, Absence.starts_at < end
        )
        self.absences = set(session.scalars(away))
        """The ids of their blocks."""
        stranded = select(Appointment.id).where(Appointment.id.in_([one.id for one in shown]), STRANDED)
        self.stranded = set(session.scalars(stranded)) if self.absences else set()
        blocks = select(Block).where(
            Block.business_id == business.id, Block.ends_at > start, Block.starts_at < end
        )
        for block in session.scalars(blocks.order_by(Block.starts_at)):
            for column in self.columns:
                if block.resource_id in (None, column.person.id) and (
                    span := self._span(block.starts_at, block.ends_at, column.day)
                ):
                    column.blocks.append((span, block))

    @property
    def columns(self) -> list[CalendarColumn]:
        return list(self._columns.values())

    @property
    def appointments(self) -> list[Event]:
        """One event for each appointment."""
        by_id = {event.appointment.id: event for column in self.columns for event in column.events}
        return list(by_id.values())

    @property
    def hours(self) -> range:
        """The hours of the day that the grid must show."""
        spans: list[Interval] = [span for day in self.days for span in self._settings.hours_on(day)]
        spans += [(event.start, event.end) for column in self.columns for event in column.events]
        spans = spans or [(9 * 60, 18 * 60)]
        return range(min(start for start, _ in spans) // 60, -(-max(end for _, end in spans) // 60))

    def time_off(self, column: CalendarColumn) -> list[Interval]:
        hours = self.hours
        return subtract([(hours.start * 60, hours.stop * 60)], column.working)

    def open_slots(self, column: CalendarColumn, now: datetime) -> list[int]:
        """The half hours in which a click starts a booking."""
        if column.day < now.astimezone(self._settings.zone).date():
            return []
        busy = [*((event.start, event.end) for event in column.events), *(span for span, _ in column.blocks)]
        busy += [*column.occupied, *(hold.span for hold in column.holds)]
        return [
            max(start, slot)
            for start, end in subtract(column.working, busy)
            for slot in range(start - start % SLOT, end, SLOT)
        ]

    def _add_events(self, session: Session, appointments: list[Appointment]) -> None:
        reminders = reminders_of(session, [one.id for one in appointments])
        for appointment in appointments:
            reminder = reminders.get(appointment.id)
            failed = bool(reminder and reminder.failed and not appointment.confirmed_at)
            for part in appointment.parts:
                interval = to_minute(part.starts_at), to_minute(part.ends_at)
                for column, span in self._spans(part.person_id, interval):
                    column.events.append(Event(*span, appointment, part, failed))
        for column in self.columns:
            _share_width(column.events)

    def _add_holds(self, session: Session, business: Business, window: Interval, now: datetime) -> None:
        people = [person.id for person in self.people]
        occupied = select(Occupancy).where(
            Occupancy.resource_id.in_(people),
            Occupancy.end_minute > window[0],
            Occupancy.start_minute < window[1],
        )
        offers = select(WaitlistEntry.customer_id).filter_by(business_id=business.id)
        offers = offers.join(Proposal, Proposal.id == WaitlistEntry.proposal_id)
        offered = set(session.scalars(offers.where(Proposal.status == "pending")))
        for row in session.scalars(occupied).all():
            for column, span in self._spans(row.resource_id, (row.start_minute, row.end_minute)):
                if not row.held_until:
                    column.occupied.append(span)
                elif row.held_until > now and row.held_for_id:
                    customer = session.get_one(Customer, row.held_for_id)
                    kind: HoldKind = "waitlist" if customer.id in offered else "card"
                    column.holds.append(Hold(span, kind, customer, until=row.held_until))
                elif row.held_until > now:
                    customer = session.get_one(Appointment, row.appointment_id).customer
                    column.holds.append(Hold(span, "move", customer, row.appointment_id, row.held_until))
        reserved = reserved_times(session, self._settings, catalog(session, business), window, now)
        for resource_id, interval, appointment_id in reserved:
            for column, span in self._spans(resource_id, interval):
                customer = session.get_one(Appointment, appointment_id).customer
                taken = [*column.occupied, *(hold.span for hold in column.holds)]
                column.holds += (
                    Hold(free, "kept", customer, appointment_id) for free in subtract([span], taken)
                )

    def _spans(self, person_id: int, interval: Interval) -> Iterator[tuple[CalendarColumn, Interval]]:
        for day in self.days:
            column = self._columns.get((person_id, day))
            if column and (span := self._span(from_minute(interval[0]), from_minute(interval[1]), day)):
                yield column, span

    def _span(self, starts_at: datetime, ends_at: datetime, day: date) -> Interval | None:
        start, end = (wall_minute(moment, day, self._settings.zone) for moment in (starts_at, ends_at))
        if end <= start:  # the clocks went back in between
            end = start + (ends_at - starts_at) // timedelta(minutes=1)
        return next(iter(intersect([(start, end)], [(0, MINUTES_A_DAY)])), None)


def _working(settings: Settings, entry: CatalogEntry, day: date) -> list[Interval]:
    person = next((one for one in settings.people if one.key == entry.key), None)
    return working_hours(settings, person, day) if person and not entry.archived else []


def _share_width(events: list[Event]) -> None:
    """Put overlapping events in lanes side by side, such as a no-show and whoever took its place."""
    events.sort(key=lambda event: event.start)
    cluster: list[Event] = []
    for event in events:
        if all(earlier.end <= event.start for earlier in cluster):
            cluster = []
        used = {earlier.lane for earlier in cluster if earlier.end > event.start}
        event.lane = min(set(range(len(used) + 1)) - used)
        cluster.append(event)
        for member in cluster:
            member.lanes = max(one.lane for one in cluster) + 1
