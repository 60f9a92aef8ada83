"""A notice that closes the business."""

import pytest
from playwright.sync_api import expect

from tests.bot.appointments.front import Front
from tests.business.calendar.salon import refused
from tests.chatting import Customer
from tests.dashboard.owner.support import save, stored
from tests.dashboard.support import PHONE, text_of

NOTICE = "Closed because of a burst pipe."


@pytest.fixture
def front(app, business):
    return Front(app)


def close(front, client, until="2027-03-01T23:59", **form):
    form = {"notice": NOTICE, "until": until, "closed": "yes"} | form
    page = text_of(client.post("/notice", data=form, follow_redirects=True))
    front.business = stored(front.app, front.business)
    return page


def test_staff_must_say_whether_it_closes_and_then_see_the_days_appointments(front, staff, open_page):
    rita = front.writer("Rita")
    front.book("03-01 15:00", customer=rita)
    front.book("03-02 15:00", customer=front.customer("Tom"))
    page = open_page(staff, "/calendar", PHONE)
    page.evaluate("document.getElementById('switches').showModal()")
    page.get_by_label("Notice to customers").fill(NOTICE)
    page.get_by_role("button", name="Post notice").click()
    assert stored(front.app, front.business).notice == ""
    page.get_by_label("Closed until the notice ends").check()
    page.get_by_role("button", name="Post notice").click()
    expect(page.locator("main li.row")).to_have_count(1)
    page.wait_for_load_state()
    page.get_by_role("button", name="Cancel appointment").first.click()
    page.get_by_role("dialog").get_by_role("button", name="Cancel appointment").click()
    expect(page.get_by_text("No appointment needs checking")).to_be_visible()
    assert NOTICE in front.sent(rita)[-1].text


@pytest.mark.parametrize(
    "question", ["Are you open today?", "Are you open now?", "What are your opening hours?"]
)
def test_no_answer_says_that_it_is_open(front, staff, worker, clock, question):
    clock.now = front.at("03-01 10:30")
    close(front, staff)
    reply = Customer(worker, front.business).say(question)
    assert "We're closed" in reply
    assert "we're open" not in reply.lower()


@pytest.mark.on_both_databases
def test_bookings_stop_for_just_that_time_and_start_again_with_the_notice_gone(front, staff):
    close(front, staff, "2027-03-02T14:00", closed_from="2027-03-01T16:00")
    assert (front.free("03-01")[-1], front.free("03-02")[0]) == ("15:30", "14:00")
    with refused("closed"):
        front.book("03-02 10:00", by_staff=True)
    staff.post("/notice/remove")
    assert front.book("03-02 10:00")


def test_a_notice_that_does_not_close_leaves_the_calendar_open(front, staff):
    close(front, staff, closed="no")
    assert front.book("03-01 15:00")


def test_a_refused_notice_keeps_its_words_and_closes_nothing(front, staff):
    page = close(front, staff, closed_from="2027-03-05T09:00")
    assert ("before the notice ends" in page, NOTICE in page, front.business.notice) == (True, True, "")
    assert front.book("03-01 15:00")


def test_a_closure_is_not_written_into_the_settings(front, owner):
    close(front, owner)
    save(owner, "/settings/hours", {"hours.sat": []})
    assert stored(front.app, front.business).settings.hours_on(front.at("03-01").date()) == []
    owner.post("/notice/remove")
    assert front.book("03-01 15:00")


def test_nobody_is_reminded_to_come_or_held_to_the_cutoff(front, staff):
    front.configure(booking={"cancel_cutoff_hours": 48})
    rita, tom = front.writer("Rita"), front.writer("Tom")
    closed = front.book("03-02 10:00", customer=rita)
    front.book("03-02 14:00", customer=tom)
    close(front, staff, "2027-03-02T12:00")
    front.sweep("03-01 15:00")
    assert (len(front.sent(rita)), len(front.sent(tom))) == (0, 1)
    assert front.cancel(closed).status == "cancelled"
