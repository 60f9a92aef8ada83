import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import date, time
from decimal import Decimal

import pytest
from sqlalchemy import update
from sqlalchemy.exc import IntegrityError

from bot.admin.setup.edit_settings import store_settings, values_of
from bot.core.app import App
from bot.core.config import Config
from bot.core.database import connect
from bot.core.jobs.memory import MemoryQueue
from business.businesses import get_business
from business.calendar import booking, classes, waitlist
from business.calendar.conflicts import affected_by
from business.calendar.refusals import Refused
from business.calendar.tables import Appointment, Place, StoredSession, WaitlistEntry
from business.calendar.timetable import sessions
from business.calendar.visits import Visit, wanted_parts
from business.hours import Days
from business.settings.schema import Settings
from tests.business.calendar.salon import Salon, refused
from tests.forks import FORKS, finish, fork
from tools.plans import BookPlan, propose

pytestmark = pytest.mark.on_both_databases

REFORMER = {
    "name": "Reformer",
    "minutes": 50,
    "price": "20.00",
    "places": 2,
    "staff": "Ana",
    "room": "Studio",
    "times": {"wed": ["10:00", {"at": "16:00", "staff": "Bruno", "places": 3}]},
}
SERVICES = [{"name": "Cleaning", "minutes": 30}, {"name": "Private", "minutes": 60, "rooms": "Studio"}]


@pytest.fixture
def studio(app):
    staff = [{"name": "Ana"}, {"name": "Bruno"}]
    return Salon(app, classes=[REFORMER], services=SERVICES, rooms=[{"name": "Studio"}], staff=staff)


def wednesday(studio):
    day = date(2027, 3, 3)
    found = studio.do(sessions, Days(day, day), studio.app.clock())
    return [(f"{one.start:%H:%M}", one.person, one.left, one.state) for one in found]


def change(studio, when="03-03 10:00", **changes):
    return studio.do(classes.change, "reformer", studio.at(when), studio.app.clock(), **changes)


def test_places_are_appointments_and_run_out(studio):
    assert studio.free("03-03", "Reformer") == ["10:00", "16:00"]
    first = studio.book("03-03 10:00", "Reformer")
    assert (first.title, first.people, first.parts[0].price) == ("Reformer", ["Ana"], Decimal(20))
    studio.book("03-03 10:00", "Reformer")
    assert wednesday(studio) == [("10:00", "ana", 0, "open"), ("16:00", "bruno", 3, "open")]
    assert studio.free("03-03", "Reformer") == ["16:00"]
    for by_staff in (False, True):
        with refused("full"):
            studio.book("03-03 10:00", "Reformer", by_staff=by_staff)
    with refused("no_session"):
        studio.book("03-03 11:00", "Reformer")
    with refused("class_alone"):
        studio.book("03-03 16:00", "Reformer", "Cleaning")
    assert studio.move(first, "03-03 16:00").people == ["Bruno"]
    studio.cancel(studio.book("03-03 10:00", "Reformer"))
    assert [left for *_, left, _ in wednesday(studio)] == [1, 2]


def test_an_empty_class_keeps_its_teacher_and_room_busy(studio):
    assert "10:30" not in studio.free("03-03", person="Ana")
    assert "10:30" in studio.free("03-03", person="Bruno")
    with refused("taken"):
        studio.book("03-03 10:00", "Private", person="Bruno")


def test_several_places_are_held_and_booked_all_or_none(studio):
    maria = studio.customer()
    party = studio.visit("Reformer", customer=maria, also_for=("Mia", "Leo"))
    assert [f"{start:%H:%M}" for start in studio.starts("03-03", party)] == ["16:00"]
    with refused("few_places"):
        studio.do(booking.book, party, studio.at("03-03 10:00"), studio.app.clock())
    assert not studio.rows(Appointment)
    studio.as_customer(
        maria, propose, studio.as_customer(maria, BookPlan.arranged, party, studio.at("03-03 16:00"))
    )
    with refused("full"):
        studio.book("03-03 16:00", "Reformer")
    assert [one.for_name for one in studio.confirm(maria)] == ["", "Mia", "Leo"]
    assert len(studio.rows(Place)) == 3
    with refused("already_yours"):
        studio.book("03-10 16:00", "Reformer", customer=maria, also_for=("",))
    with refused("too_many_places"):
        studio.book("03-10 16:00", "Reformer", customer=maria, also_for=("Mia", "Leo"))


def test_a_held_place_comes_free_when_the_hold_lapses(studio, clock):
    studio.book("03-03 10:00", "Reformer")
    studio.hold("03-03 10:00", "Reformer", customer=studio.customer("Rui"))
    assert studio.free("03-03", "Reformer") == ["16:00"]
    clock.advance(minutes=10)
    studio.book("03-03 10:00", "Reformer")


def test_the_database_refuses_a_place_too_many_when_the_code_is_bypassed(studio, app):
    for _ in range(2):
        studio.book("03-03 10:00", "Reformer")
    [row] = studio.rows(StoredSession)
    for number, places in [(3, 2), (2, 2), (0, 2), (3, 3)]:
        with pytest.raises(IntegrityError), app.transaction() as tx:
            tx.session.add(
                Place(business_id=row.business_id, session_id=row.id, number=number, places=places)
            )
    with pytest.raises(IntegrityError, match="no_place_too_many"), app.transaction() as tx:
        tx.session.execute(update(StoredSession).values(places=1))


def test_waiting_for_a_full_session_outlasts_booking_another(studio):
    first, _ = (studio.book("03-03 10:00", "Reformer") for _ in range(2))
    rui = studio.customer("Rui")
    studio.wait(rui, "03-03", "Reformer", times={"at": time(10)}, also_for=("Mia",))
    studio.book("03-10 10:00", "Reformer", customer=rui)
    [entry] = studio.rows(WaitlistEntry)
    assert studio.do(waitlist.wanted_visit, entry).attendees == ("", "Mia")
    studio.cancel(first)
    studio.book("03-03 10:00", "Reformer", customer=rui)
    assert not studio.rows(WaitlistEntry)


def test_staff_see_the_list_and_mark_who_came(studio, clock):
    came, missed = (studio.book("03-03 10:00", "Reformer") for _ in range(2))
    with refused("not_started"):
        studio.do(booking.mark_arrived, came.id, clock())
    clock.now = studio.at("03-03 10:05")
    studio.do(booking.mark_arrived, came.id, clock())
    studio.do(booking.mark_no_show, missed.id, clock())
    one = studio.do(classes.get_session, "reformer", came.starts_at, clock())
    listed = [(each.status, bool(each.arrived_at)) for each in studio.do(classes.roster, one)]
    assert listed == [("booked", True), ("no_show", False)]
    walk_in = studio.book("03-03 10:00", "Reformer", by_staff=True)
    with refused("full"):
        studio.do(booking.mark_arrived, missed.id, clock())
    studio.cancel(walk_in, by_staff=True)
    assert studio.do(booking.mark_arrived, missed.id, clock()).status == "booked"


def test_one_date_changes_with_its_people(studio):
    booked = [studio.book("03-03 10:00", "Reformer") for _ in range(2)]
    studio.book("03-03 14:00", person="Bruno")
    with refused("places_taken"):
        change(studio, count=1)
    with refused("taken"):
        change(studio, new_start=studio.at("03-03 14:00"), person="Bruno")
    with refused("taken"):
        change(studio, new_start=studio.at("03-03 15:30"))
    with refused("closed"):
        change(studio, new_start=studio.at("03-03 12:00"))
    assert change(studio, count=4) == []
    moved = change(studio, new_start=studio.at("03-04 09:00"), person="Bruno")
    assert [(one.id, one.starts_at, one.people) for one in moved] == [
        (one.id, studio.at("03-04 09:00"), ["Bruno"]) for one in booked
    ]
    assert (studio.free("03-03", "Reformer"), studio.free("03-04", "Reformer")) == (["16:00"], ["09:00"])
    assert "10:00" in studio.free("03-03", person="Ana")
    assert "09:00" not in studio.free("03-04", person="Bruno")
    assert studio.free("03-10", "Reformer") == ["10:00", "16:00"]
    assert studio.conflicts() == []


def test_calling_off_cancels_everyone_and_can_be_undone(studio, clock):
    booked = studio.book("03-03 10:00", "Reformer")
    gone = studio.do(classes.call_off, "reformer", booked.starts_at, clock())
    assert [(one.id, one.status) for one in gone] == [(booked.id, "cancelled")]
    with refused("called_off"):
        studio.book("03-03 10:00", "Reformer")
    private = studio.book("03-03 10:00", "Private", person="Ana")
    with refused("taken"):
        change(studio)
    studio.cancel(private)
    change(studio)
    assert wednesday(studio)[0] == ("10:00", "ana", 2, "open")


def test_no_place_is_given_when_the_teacher_is_away_or_the_business_closed(studio):
    studio.book("03-03 10:00", "Reformer")
    studio.block("03-03 16:30", "03-03 17:00", "Bruno")
    studio.configure(
        staff=[{"name": "Ana", "time_off": "2027-03-03"}, {"name": "Bruno"}], closed_days="2027-03-10"
    )
    assert [state for *_, state in wednesday(studio)] == ["teacher_away", "teacher_away"]
    assert studio.free("03-03", "Reformer") == studio.free("03-10", "Reformer") == []
    assert studio.conflicts() == [["not_working"]]
    change(studio, person="Bruno")
    assert studio.conflicts() == []


@pytest.mark.parametrize(
    ("changes", "reasons"),
    [
        ({"times": {"wed": "11:00"}}, [["no_session"]] * 2),
        ({"staff": "Bruno"}, [["class_changed"]] * 2),
        ({"places": 1}, [["overfull"]] * 2),
        ({"times": {"wed": ["10:00", "14:00"]}}, [["class_in_the_way"]]),
    ],
)
def test_a_change_of_timetable_leaves_what_is_booked_as_conflicts(studio, clock, changes, reasons):
    for _ in range(2):
        studio.book("03-03 10:00", "Reformer")
    studio.book("03-03 14:00", person="Ana")
    new = Settings.model_validate(values_of(studio.business.settings) | {"classes": [REFORMER | changes]})
    assert [one.reasons for one in studio.do(affected_by, new, clock())] == reasons
    studio.configure(classes=new.classes)
    assert studio.conflicts() == reasons
    assert not {"10:00", "14:00"} & set(studio.free("03-03", "Reformer"))
    assert "10:00" not in studio.free("03-03", "Private")


def test_a_service_that_becomes_a_class_counts_its_appointments(app):
    studio = Salon(app, services=[{"name": "Reformer", "minutes": 50}], staff=[{"name": "Ana"}])
    studio.book("03-03 10:00", "Reformer")
    studio.configure(services=[], classes=[REFORMER | {"room": "", "times": {"wed": "10:00"}}])
    studio.book("03-03 10:00", "Reformer")
    with refused("full"):
        studio.book("03-03 10:00", "Reformer")
    assert len(studio.rows(Place)) == 2


def test_sessions_keep_their_clock_times_in_a_new_zone(studio, app):
    studio.book("03-03 10:00", "Reformer")
    with app.transaction() as tx:
        business = get_business(tx.session, studio.business.slug)
        store_settings(tx, business, values_of(business.settings) | {"timezone": "America/Chicago"})
    studio.business = business
    assert wednesday(studio) == [("10:00", "ana", 1, "open"), ("16:00", "bruno", 3, "open")]


def race(environment, now, slug, start, customers, all_ready):
    config = Config(environment)
    app = App(config, connect(config.database_url), MemoryQueue(), lambda: now)
    with app.read() as session:
        business = get_business(session, slug)
    together = threading.Barrier(len(customers), action=all_ready.wait)

    def book(customer):
        visit = Visit(wanted_parts(business.settings, ["Reformer"]), customer)
        together.wait()
        with suppress(Refused), app.transaction() as tx:
            booking.book(tx.session, business, visit, start, now)

    with ThreadPoolExecutor(len(customers)) as pool:
        list(pool.map(book, customers))


def test_fifty_customers_in_five_processes_get_six_places(studio, environment, clock):
    studio.configure(classes=[REFORMER | {"places": 6}])
    customers = [studio.customer(f"Customer {number}") for number in range(50)]
    all_ready = FORKS.Barrier(5)
    common = (environment, clock(), studio.business.slug, studio.at("03-03 10:00"))
    finish(*(fork(race, *common, customers[first::5], all_ready) for first in range(5)))
    assert len({one.customer_id for one in studio.rows(Appointment)}) == len(studio.rows(Appointment)) == 6
    assert sorted(place.number for place in studio.rows(Place)) == [1, 2, 3, 4, 5, 6]
