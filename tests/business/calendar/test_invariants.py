"""Random sequences of changes. Overlaps are worked out from the appointments, not the occupancies."""

from collections import Counter
from contextlib import suppress
from datetime import date, timedelta
from itertools import combinations, count

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from business.calendar import booking, classes, series
from business.calendar.refusals import Refused
from business.calendar.tables import ACTIVE, Appointment, Place
from business.calendar.timetable import sessions
from business.calendar.visits import moved_visit
from tests.business.calendar.salon import Salon, refused

# Short days, so that they fill. The clocks go forward at 02:00 on the 14th.
DAYS = ("03-13", "03-14")
SERIES_DAYS = [date(2027, 3, day) for day in (13, 14, 20, 21)]
SETTINGS = {
    "hours": {"fri": "23:00-00:45", "sat": "01:00-04:00", "sun": "01:00-05:00"},
    "rooms": [{"name": "Basin"}],
    "services": [
        {
            "name": "Cut",
            "minutes": 30,
            "buffer_after": 10,
            "exceptions": [{"staff": "Bruno", "minutes": 15}, {"staff": "Ana", "days": "sun", "minutes": 45}],
        },
        {
            "name": "Colour",
            "minutes": 50,
            "buffer_before": 15,
            "rooms": "Basin",
            "gap_after": 15,
            "gap_minutes": 20,
        },
        {"name": "Wash", "minutes": 15, "rooms": "Basin", "access": "request"},
    ],
    "classes": [
        {
            "name": "Yoga",
            "minutes": 30,
            "places": 2,
            "staff": "Bruno",
            "room": "Basin",
            "times": {"sat-sun": "03:30"},
        },
    ],
    "staff": [{"name": "Ana", "breaks": "03:00-03:15"}, {"name": "Bruno", "services": ["Cut", "Wash"]}],
    # The horizon leaves room for a whole series to move a week on.
    "booking": {"max_open": 99, "notice_minutes": 20, "horizon_days": 16},
}

days = st.sampled_from(DAYS)
times = st.builds("{} 0{}:{:02}".format, days, st.integers(1, 4), st.sampled_from([0, 15, 20, 30, 45]))
services = st.lists(st.sampled_from(["Cut", "Colour", "Wash"]), min_size=1, max_size=2) | st.just(["Yoga"])
index = st.integers(0, 50)


def pick(items, at):
    return items[at % len(items)]


class Calendar(RuleBasedStateMachine):
    def __init__(self, app, slug):
        super().__init__()
        self.clock = app.clock
        self.salon = Salon(app, slug=slug, **SETTINGS)
        self.clock.now = self.salon.at("03-13 00:00")
        self.customers = [self.salon.customer(name) for name in "ABC"]
        self.holds = {}
        self.active = []
        self.sessions = []

    def offered(self, day, visit, at):
        starts = self.salon.starts(day, visit)
        return pick(starts, at) if starts else None

    def book(self, visit, start):
        booked = self.salon.do(booking.book, visit, start, self.clock())
        self.holds.pop(visit.customer_id, None)
        return booked

    @rule(day=days, services=services, who=index, at=index, by_staff=st.booleans())
    def an_offered_time_can_be_booked(self, day, services, who, at, by_staff):
        visit = self.salon.visit(*services, customer=pick(self.customers, who), by_staff=by_staff)
        if start := self.offered(day, visit, at):
            assert self.book(visit, start).starts_at.timestamp() == start.timestamp()

    @initialize(bookings=st.lists(st.tuples(days, services, index, index), min_size=4, max_size=4))
    def start_busy(self, bookings):
        for chosen in bookings:
            self.an_offered_time_can_be_booked(*chosen, by_staff=False)

    @rule(day=days, services=services, who=index)
    def every_offered_time_would_be_accepted(self, day, services, who):
        visit = self.salon.visit(*services, customer=pick(self.customers, who))
        with self.salon.app.read() as session:
            for start in self.salon.starts(day, visit):
                booking.arrange(session, self.salon.business, visit, start, self.clock())

    @rule(when=times, services=services, who=index)
    def a_time_is_booked_only_if_it_would_be_offered(self, when, services, who):
        visit = self.salon.visit(*services, customer=pick(self.customers, who))
        start = self.salon.at(when)
        offered = start.timestamp() in [one.timestamp() for one in self.salon.starts(when, visit)]
        try:
            self.book(visit, start)
        except Refused:
            assert not offered
        else:
            assert offered

    @precondition(lambda self: self.active)
    @rule(day=days, which=index, at=index, by_staff=st.booleans())
    def move_to_an_offered_time(self, day, which, at, by_staff):
        old = pick(self.active, which)
        visit = moved_visit(self.salon.business.settings, old, by_staff=by_staff)
        if start := self.offered(day, visit, at):
            self.salon.do(booking.hold_all, [(visit, start)], self.clock(), minutes=10)
            self.book(visit, start)

    @precondition(lambda self: self.active)
    @rule(when=times, which=index)
    def a_refused_move_changes_nothing(self, when, which):
        old = pick(self.active, which)
        try:
            self.book(moved_visit(self.salon.business.settings, old, by_staff=True), self.salon.at(when))
        except Refused:
            assert self.salon.rows(Appointment, id=old.id)[0].starts_at == old.starts_at

    @precondition(lambda self: self.active)
    @rule(which=index)
    def cancel(self, which):
        gone = self.salon.cancel(pick(self.active, which))
        with refused("not_active"):
            self.salon.cancel(gone)

    @rule(day=days, services=services, who=index, at=index)
    def hold(self, day, services, who, at):
        visit = self.salon.visit(*services, customer=pick(self.customers, who))
        if start := self.offered(day, visit, at):
            [placements] = self.salon.do(booking.hold_all, [(visit, start)], self.clock(), minutes=10)
            self.holds[visit.customer_id] = (self.clock() + timedelta(minutes=10), placements)

    @rule(services=services, who=index, at=index, with_friend=st.booleans(), held=st.booleans())
    def a_series_books_exactly_its_free_dates(self, services, who, at, with_friend, held):
        also_for = ("Friend",) if with_friend and services == ["Yoga"] else ()
        visit = self.salon.visit(*services, customer=pick(self.customers, who), also_for=also_for)
        if not (start := self.offered(DAYS[at % 2], visit, at)):
            return
        previewed = self.salon.do(series.preview, visit, SERIES_DAYS, start.time(), self.clock())
        dates = series.free_dates(previewed)
        assert start.timestamp() in [begin.timestamp() for _, begin in dates]
        if held:
            self.salon.do(booking.hold_all, dates, self.clock(), minutes=10)
        booked = self.salon.do(booking.book_all, dates, self.clock())
        self.holds.pop(visit.customer_id, None)
        expected = [begin.timestamp() for _, begin in dates for _ in visit.attendees]
        assert [one.starts_at.timestamp() for one in booked] == expected

    @precondition(lambda self: self.active)
    @rule(which=index, when=times, later=st.sampled_from([0, 1, 7]))
    def the_rest_moves_as_previewed(self, which, when, later):
        settings, first = self.salon.business.settings, pick(self.active, which)
        with self.salon.app.read() as session:
            rest = series.rest_of(session, first, self.clock())
        days = [settings.day_of(one.starts_at) + timedelta(later) for one in rest]
        visit, at = moved_visit(settings, first, by_staff=False), self.salon.at(when).time()
        previewed = self.salon.do(series.preview, visit, days, at, self.clock(), moving=rest)
        if dates := series.free_dates(previewed):
            self.salon.do(booking.hold_all, dates, self.clock(), minutes=10)
            moved = self.salon.do(booking.book_all, dates, self.clock())
            self.holds.pop(visit.customer_id, None)
            assert [one.id for one in moved] == [one.replaces for one, _ in dates]

    @rule(
        which=index,
        when=times | st.none(),
        person=st.sampled_from(["Ana", "Bruno", ""]),
        count=st.integers(1, 3),
    )
    def change_a_class(self, which, when, person, count):
        old = pick(self.sessions, which)
        changes = {"new_start": when and self.salon.at(when), "person": person, "count": count}
        with suppress(Refused):
            self.salon.do(classes.change, "yoga", old.start, self.clock(), **changes)
            self.forget_class_holds()

    @rule(which=index)
    def call_off_a_class(self, which):
        with suppress(Refused):
            self.salon.do(classes.call_off, "yoga", pick(self.sessions, which).start, self.clock())
            self.forget_class_holds()

    def forget_class_holds(self):
        self.holds = {who: held for who, held in self.holds.items() if held[1][0].service.key != "yoga"}

    @rule(minutes=st.sampled_from([1, 9, 10, 25]))
    def let_holds_expire(self, minutes):
        self.clock.advance(minutes=minutes)

    @rule(when=times, minutes=st.integers(1, 60), person=st.sampled_from(["Ana", "Bruno", ""]))
    def block_time(self, when, minutes, person):
        start = self.salon.at(when)
        with suppress(Refused):
            self.salon.block(start, start + timedelta(minutes=minutes), person)

    @rule(away=st.lists(days, max_size=1))
    def take_time_off(self, away):
        ana, bruno = SETTINGS["staff"]
        self.salon.configure(staff=[ana, bruno | {"time_off": [f"2027-{day}" for day in away]}])

    @invariant()
    def the_calendar_is_sound(self):
        business = self.salon.business
        standing = [
            one for one in self.salon.rows(Appointment, business_id=business.id) if one.status in ACTIVE
        ]
        self.active = [one for one in standing if one.ends_at > self.clock()]
        self.sessions = self.salon.do(sessions, business.settings.bookable_days(self.clock()), self.clock())
        running = [one for one in self.sessions if one.state != "called_off"]
        self.check_that_every_place_is_in_a_session_with_room(standing, running)
        self.check_that_nothing_overlaps(standing, running)

    def check_that_every_place_is_in_a_session_with_room(self, standing, running):
        booked = [one for one in standing if one.title == "Yoga"]
        taken = Counter((one.starts_at.timestamp(), one.parts[0].person.key) for one in booked)
        taken.update(
            (placed.start.timestamp(), placed.person.key)
            for until, [placed, *_] in self.holds.values()
            if until > self.clock() and placed.service.key == "yoga"
        )
        places = {(one.start.timestamp(), one.person): one.places for one in running}
        assert all(count <= places[which] for which, count in taken.items())
        seated = self.salon.rows(Place, held_until=None, business_id=self.salon.business.id)
        assert sorted(place.appointment_id for place in seated) == [one.id for one in booked]

    def check_that_nothing_overlaps(self, standing, running):
        uses = [
            (
                one.id,
                part.service.key,
                {part.person.key, part.room and part.room.key},
                part.starts_at,
                part.ends_at,
            )
            for one in standing
            for part in one.parts
        ] + [
            (-customer, placed.service.key, {placed.person.key, placed.room}, placed.start, placed.end)
            for customer, (until, placements) in self.holds.items()
            for placed in placements
            if until > self.clock()
        ]
        padded = []
        for owner, key, resources, start, end in uses:
            if key == "yoga":
                continue
            service = self.salon.business.settings.service(key)
            before, after = timedelta(minutes=service.buffer_before), timedelta(minutes=service.buffer_after)
            people, pause = resources - {None, "basin"}, start + timedelta(minutes=service.gap_after)
            padded.append((owner, resources & {"basin"}, start - before, end + after))
            padded.append((owner, people, start - before, pause))
            padded.append((owner, people, pause + timedelta(minutes=service.gap_minutes), end + after))
        padded = [use for use in padded if use[2] < use[3]] + [
            (one, {one.person, one.room}, one.start, one.end) for one in running
        ]
        for (one, ours, start, end), (other, theirs, other_start, other_end) in combinations(padded, 2):
            assert one == other or not ours & theirs or end <= other_start or other_end <= start


@pytest.mark.on_both_databases
def test_no_sequence_of_changes_makes_an_overlap_or_offers_a_time_that_cannot_be_booked(app):
    numbers = count()
    run_state_machine_as_test(
        lambda: Calendar(app, f"salon-{next(numbers)}"),
        settings=settings(max_examples=10, stateful_step_count=30),
    )
