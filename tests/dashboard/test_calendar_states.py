"""The calendar shows what holds a time, and staff can take back a mark."""

import pytest
from lxml import html

from bot.handlers import sweep
from business.calendar.tables import Appointment, WaitlistEntry
from tests.bot.appointments.front import Front
from tests.business.calendar.salon import refused
from tests.dashboard.support import PHONE, post, signed_in_client, text_of
from tests.support import run_jobs


@pytest.fixture
def front(app, business):
    return Front(app)


def slots(client, day):
    return [slot.text for slot in html.fromstring(client.get(f"/calendar?day={day}").text).find_class("slot")]


def test_a_held_time_does_not_look_free_until_the_hold_lapses(front, staff, clock):
    front.configure(staff=[{"name": "Ana"}, {"name": "Bruno", "hours": {}}])
    front.hold("03-02 10:00", customer=front.customer("Tom"))
    front.wait(front.writer("Rita"), "03-02")
    front.sweep()
    for view in ("day", "week"):
        page = text_of(staff.get(f"/calendar?day=2027-03-02&view={view}"))
        assert all(text in page for text in ("Held for Tom", "Held for Rita", "Waitlist, until 9:30 AM"))
    assert slots(staff, "2027-03-02")[:2] == ["+ 9:30 AM", "+ 10:30 AM"]
    clock.advance(minutes=31)
    assert slots(staff, "2027-03-02")[:3] == ["+ 9:00 AM", "+ 9:30 AM", "+ 10:00 AM"]


def test_staff_can_book_a_held_time_for_the_customer_that_it_is_held_for(front, staff):
    tom = front.customer("Tom")
    front.hold("03-02 10:00", customer=tom)
    offered = [
        'value="10:00"' in staff.get(f"/appointments/new?day=2027-03-02{who}").text
        for who in ("", f"&customer={tom}")
    ]
    assert offered == [False, True]


def test_a_buffer_does_not_look_free(front, staff):
    front.configure(services=[{"name": "Cleaning", "minutes": 30, "buffer_after": 30}])
    front.book("03-02 09:00")
    assert slots(staff, "2027-03-02")[0] == "+ 10:00 AM"


@pytest.mark.on_both_databases
def test_a_no_show_is_undone_unless_its_time_has_gone_to_someone_else(front, staff, clock):
    path = f"/appointments/{front.book('03-02 10:00', 'Whitening').id}"
    clock.now = front.at("03-02 10:15")
    staff.post(f"{path}/no-show")
    assert "Undo no-show" in text_of(staff.get(path))
    assert "no longer marked" in post(staff, f"{path}/no-show/undo")
    with refused("taken"):
        front.book("03-02 10:30", by_staff=True)
    assert "not marked as a no-show" in post(staff, f"{path}/no-show/undo")

    staff.post(f"{path}/no-show")
    front.book("03-02 10:30", by_staff=True)
    assert "That time is taken." in post(staff, f"{path}/no-show/undo")
    clock.now = front.at("03-02 11:00")
    staff.post(f"{path}/no-show/undo")
    assert [one.status for one in front.rows(Appointment)] == ["booked", "booked"]


def test_next_years_dates_keep_their_weekday(front, staff):
    later = front.book(front.at("03-02 10:00").replace(year=2028), by_staff=True)
    assert "Thu Mar 2 2028, 10:00 AM" in text_of(staff.get(f"/customers/{later.customer_id}"))


def test_on_a_phone_the_day_shows_whole_names(front, staff, open_page):
    front.configure(staff=[{"name": name} for name in ("Ana", "Bruno", "Carla", "Dora")])
    for name in ("Margaret Thompson", "Maria Aparecida dos Santos"):
        front.update(front.book("03-02 10:00", customer=front.customer(name)), confirmed_at=front.app.clock())
    page = open_page(staff, "/calendar?day=2027-03-02", PHONE)
    fits = """names => names.map(name => name.scrollWidth <= name.clientWidth
        && name.getBoundingClientRect().bottom <= name.parentElement.getBoundingClientRect().bottom + 1)"""
    for width in (320, 390):
        page.set_viewport_size({"width": width, "height": 700})
        page.reload()
        assert page.locator(".event strong").evaluate_all(fits) == [True, True], width


def test_try_it_keeps_its_customer_in_a_new_session(flask_app, staff, owner):
    staff.post("/try/say", data={"text": "First customer here"})
    staff.post("/try/new")
    staff.post("/try/say", data={"text": "Second customer here"})

    def phone(client):
        return html.fromstring(client.get("/try").text).find_class("screen")[0].text_content()

    again = phone(signed_in_client(flask_app, staff.user))
    assert ("Second customer here" in again, "First customer here" in again) == (True, False)
    assert "customer here" not in phone(owner)


def test_bookings_from_try_it_are_tests_that_lapse_unless_kept(front, staff, worker, clock):
    for day in ("Thursday", "Friday"):
        for text in (f"Book a cleaning on {day} at 10am", "yes"):
            staff.post("/try/say", data={"text": text})
            run_jobs(worker)
    lapsing, kept = front.rows(Appointment)
    front.wait(kept.customer_id, "03-07", "Whitening")
    real = front.writer("Rita")
    front.book("03-04 11:00", customer=real)
    front.wait(real, "03-07", "Whitening")
    assert "Test Test Customer 1" in text_of(staff.get("/calendar?day=2027-03-04"))
    assert "This is a test booking" in text_of(staff.get(f"/appointments/{lapsing.id}"))
    staff.post(f"/appointments/{kept.id}/keep")

    clock.advance(hours=23)
    sweep(front.app)
    assert [one.status for one in front.rows(Appointment)] == ["booked"] * 3
    clock.advance(hours=1)
    sweep(front.app)
    assert [one.status for one in front.rows(Appointment)] == ["cancelled", "booked", "booked"]
    assert [entry.customer_id for entry in front.rows(WaitlistEntry)] == [real]
    assert "10:00" in front.free("03-04")


def test_a_digest_that_reaches_nobody_says_so(owner, worker):
    terms = {"at": "08:00", "days": "mon", "most_messages": 5, "last_day": "2027-12-31"}
    routine = owner.post("/routines/new?kind=digest", data=terms).location
    assert "Nobody can receive this report" in text_of(owner.get(routine))
    run = owner.post(f"{routine}/run").location
    run_jobs(worker)
    for path in (run, routine, "/routines"):
        page = text_of(owner.get(path))
        assert ("Reached nobody" in page, "Finished" in page) == (True, False)
