"""Finds the times at which a visit fits. Offers and bookings both use it, so they cannot disagree."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import date, datetime, timedelta
from functools import cache, partial
from itertools import chain

from sqlalchemy import except_, select
from sqlalchemy.orm import Session

from business.businesses import Business, Kind, catalog
from business.calendar.intervals import Interval, contains, from_minute, intersect, subtract, to_minute, union
from business.calendar.occupancy import working_hours
from business.calendar.refusals import Refused
from business.calendar.tables import ACTIVE, Appointment, Block, Occupancy
from business.calendar.unassigned import reserved_times
from business.calendar.visits import Placement, Visit, Wanted, rooms_for
from business.hours import MINUTES_A_DAY, Days, Span
from business.settings.schema import Service, Staff
from business.text import fold


class Availability:
    """The free times for one visit over a run of days."""

    def __init__(self, session: Session, business: Business, visit: Visit, days: Days, now: datetime) -> None:
        self._settings = business.settings
        self._visit = visit
        self._days = days
        self._now = now
        self._entries = catalog(session, business)
        self._ids = {key: entry.id for key, entry in self._entries.items()}
        self._rooms = partial(rooms_for, self._settings)
        self._on = cache(self._interval_on)
        # A visit may run past midnight, where the next day's hours begin at 00:00.
        overrun = timedelta(days=1 + visit.minutes // MINUTES_A_DAY)
        self._covered = list(Days(days.first, days.last + overrun).each())
        self._open = self._intervals((day, self._settings.hours_on(day)) for day in self._covered)
        self._yours = self._own_appointments(session)
        self._busy = self._load_busy(session, business)
        visit.check_access()
        limit = self._settings.booking.max_open
        if not visit.by_staff and not visit.replaces and len(self._yours) >= limit:
            raise Refused("too_many", count=len(self._yours))

    def suppose_busy(self, kind: Kind, key: str, interval: Interval) -> None:
        """Count as taken what is only planned, so that several changes can be tried without a write."""
        resource_id = self._ids[kind, key]
        self._busy[resource_id] = union([*self._busy[resource_id], interval])

    def suppose_booked(self, placements: list[Placement], customer_id: int, for_name: str) -> None:
        for placed in placements:
            for kind, key in placed.resources:
                self.suppose_busy(kind, key, placed.occupied)
        if customer_id == self._visit.customer_id:
            self._yours.append((for_name, (to_minute(placements[0].start), to_minute(placements[-1].end))))

    def free_starts(self) -> list[datetime]:
        """Every start on the booking step, in the business's zone."""
        fits = subtract([self._bookable()], _clashing(self._attending(), self._visit.minutes))
        for part, offset in self._offsets():
            starts = union(span for person in part.people for span in self._starts_for(person, part.service))
            if rooms := self._rooms(part.service):
                in_a_room = union(span for room in rooms for span in self._starts_in(room, part.service))
                starts = intersect(starts, in_a_room)
            fits = intersect(fits, [(start - offset, end - offset) for start, end in starts])
        zone = self._settings.zone
        return [from_minute(step).astimezone(zone) for step in self._steps() if contains(fits, step)]

    def arrange(self, start: datetime, prefer: str = "") -> list[Placement]:
        """Give each part a person and a room, or say why not."""
        minute = to_minute(start)
        self._check_time(minute)
        placements: list[Placement] = []
        for part, offset in self._offsets():
            at, service = minute + offset, part.service
            people = [one for one in part.people if contains(self._starts_for(one, service), at)]
            rooms = [room for room in self._rooms(service) if contains(self._starts_in(room, service), at)]
            if not people or (service.rooms and not rooms):
                working = any(
                    contains(_fitting(self._working(one), service.minutes), at) for one in part.people
                )
                raise Refused("taken" if working else "not_working")
            # Stay with the same person and room through a visit, and otherwise spread the work.
            last = placements[-1] if placements else None
            usual = last.person.key if last else prefer
            person = min(people, key=lambda one: (one.key != usual, -self._skills(one), self._load(one, at)))
            room = last.room if last and last.room in rooms else next(iter(rooms), None)
            placements.append(
                Placement(service, person, room, from_minute(at), from_minute(at + service.minutes))
            )
        return placements

    def _check_time(self, minute: int) -> None:
        rules, (earliest, latest) = self._settings.booking, self._bookable()
        if self._visit.by_staff:  # a walk-in is written down once they are in the chair
            earliest = self._whole_day(self._settings.day_of(self._now))[0]
        if minute < min(earliest, to_minute(self._now)):
            raise Refused("past")
        if contains(union(_clashing(self._attending(), self._visit.minutes)), minute):
            raise Refused("already_yours")
        if minute >= latest:
            raise Refused("too_far", days=rules.horizon_days)
        if not contains(_fitting(self._open, self._visit.minutes), minute):
            raise Refused("closed")
        if minute < earliest:
            raise Refused("too_soon", minutes=rules.notice_minutes)
        if not self._visit.by_staff and minute not in self._steps():
            raise Refused("off_step", minutes=rules.step_minutes)

    def _bookable(self) -> Interval:
        rules, now = self._settings.booking, to_minute(self._now)
        if self._visit.by_staff:
            return now, self._whole_day(self._days.last)[1]
        last_day = self._settings.bookable_days(self._now).last
        return now + rules.notice_minutes, self._whole_day(last_day)[1]

    def _steps(self) -> Iterator[int]:
        for day in self._days.each():
            for span in self._settings.hours_on(day):
                yield from range(*self._on(day, span), self._settings.booking.step_minutes)

    def _offsets(self) -> Iterator[tuple[Wanted, int]]:
        offset = 0
        for part in self._visit.parts:
            yield part, offset
            offset += part.service.minutes

    def _working(self, person: Staff) -> list[Interval]:
        return self._intervals((day, working_hours(self._settings, person, day)) for day in self._covered)

    def _starts_for(self, person: Staff, service: Service) -> list[Interval]:
        return self._starts(self._working(person), self._ids["person", person.key], service)

    def _starts_in(self, room: str, service: Service) -> list[Interval]:
        return self._starts(self._open, self._ids["room", room], service)

    def _starts(self, working: list[Interval], resource_id: int, service: Service) -> list[Interval]:
        """Buffers keep clear of other bookings, but may fall outside working hours."""
        busy = [*self._busy[resource_id], *self._busy[None]]
        padded = [(start - service.buffer_after, end + service.buffer_before) for start, end in busy]
        return subtract(_fitting(working, service.minutes), _clashing(padded, service.minutes))

    def _skills(self, person: Staff) -> int:
        return sum(person in part.people for part in self._visit.parts)

    def _load(self, person: Staff, minute: int) -> int:
        day = [self._whole_day(self._settings.day_of(from_minute(minute)))]
        busy = intersect(day, union(self._busy[self._ids["person", person.key]]))
        return sum(end - start for start, end in busy)

    def _attending(self) -> list[Interval]:
        """The times at which the person who is coming already has an appointment."""
        who = fold(self._visit.for_name)
        return [interval for for_name, interval in self._yours if fold(for_name) == who]

    def _own_appointments(self, session: Session) -> list[tuple[str, Interval]]:
        if self._visit.customer_id is None:
            return []
        rows = session.execute(
            select(Appointment.for_name, Appointment.starts_at, Appointment.ends_at).where(
                Appointment.customer_id == self._visit.customer_id,
                Appointment.status.in_(ACTIVE),
                Appointment.ends_at > self._now,
                Appointment.id != self._visit.replaces,
            )
        )
        return [(for_name, (to_minute(start), to_minute(end))) for for_name, start, end in rows]

    def _load_busy(self, session: Session, business: Business) -> dict[int | None, list[Interval]]:
        parts = self._visit.parts
        resources = {self._ids["person", person.key] for part in parts for person in part.people}
        resources |= {self._ids["room", room] for part in parts for room in self._rooms(part.service)}
        margin = max(part.service.buffer_before + part.service.buffer_after for part in parts)
        start = self._whole_day(self._days.first)[0] - margin
        end = self._whole_day(self._days.last)[1] + self._visit.minutes + margin
        # Read from the index alone, less the few rows that do not count, so that the table is not visited.
        occupied = select(Occupancy.resource_id, Occupancy.start_minute, Occupancy.end_minute)
        in_window = (
            Occupancy.resource_id.in_(resources),
            Occupancy.end_minute > start,
            Occupancy.start_minute < end,
        )
        ignored = [Occupancy.held_until <= self._now]
        if self._visit.customer_id:
            ignored.append(Occupancy.held_for_id == self._visit.customer_id)
        if self._visit.replaces:
            ignored.append(Occupancy.appointment_id == self._visit.replaces)
        session.flush()
        rows = session.connection().execute(
            except_(occupied.where(*in_window), *map(occupied.where, ignored))
        )
        blocked = select(Block.resource_id, Block.starts_at, Block.ends_at).where(
            Block.business_id == business.id,
            Block.ends_at > from_minute(start),
            Block.starts_at < from_minute(end),
        )
        busy: dict[int | None, list[Interval]] = defaultdict(list)
        # A few rows at a time: thousands kept alive would set off a full garbage collection.
        for resource_id, start_minute, end_minute in chain.from_iterable(rows.partitions(200)):
            busy[resource_id].append((start_minute, end_minute))
        for blocked_id, starts_at, ends_at in session.execute(blocked):
            busy[blocked_id].append((to_minute(starts_at), to_minute(ends_at)))
        for resource_id, interval, _ in reserved_times(
            session, self._settings, self._entries, (start, end), self._now, ignoring=self._visit.replaces
        ):
            busy[resource_id].append(interval)
        return defaultdict(list, {resource_id: union(taken) for resource_id, taken in busy.items()})

    def _intervals(self, days: Iterable[tuple[date, Sequence[Interval]]]) -> list[Interval]:
        return union(self._on(day, Span(*span)) for day, spans in days for span in spans)

    def _whole_day(self, day: date) -> Interval:
        return self._on(day, Span(0, MINUTES_A_DAY))

    def _interval_on(self, day: date, span: Span) -> Interval:
        start, end = span.on(day, self._settings.zone)
        return to_minute(start), to_minute(end)


def _fitting(intervals: list[Interval], minutes: int) -> list[Interval]:
    """The starts from which this many minutes lie wholly inside an interval."""
    return [(start, end - minutes + 1) for start, end in intervals if end - start >= minutes]


def _clashing(intervals: list[Interval], minutes: int) -> list[Interval]:
    """The starts from which this many minutes touch an interval."""
    return [(start - minutes + 1, end) for start, end in intervals]
