"""The calendar acts only on what its page showed, and keeps or warns of what would be lost."""

from datetime import timedelta

import pytest
from lxml import html
from playwright.sync_api import expect

from bot.appointments.waitlist_offers import MAX_OFFERS
from bot.channels.sending import deliver
from bot.handlers import NOTICE_RULES
from business.calendar.tables import Appointment, WaitlistEntry
from tests.bot.appointments.front import Front
from tests.dashboard.browsing import button
from tests.dashboard.support import post, text_of
from tests.support import MONDAY

TUESDAY = MONDAY + timedelta(days=1, hours=1)


@pytest.fixture
def front(app, business):
    return Front(app)


def form_on(client, path, action):
    """The fields of the page's form that posts to an address ending in `action`."""
    (form,) = [
        form
        for form in html.fromstring(client.get(path).text).forms
        if form.get("action", "").endswith(action)
    ]
    return form.action, dict(form.form_values())


@pytest.mark.on_both_databases
@pytest.mark.parametrize(
    ("path", "action", "status", "typed"),
    [
        ("/appointments/1", "/cancel", "booked", {"message": "Ana is ill"}),
        ("/appointments/1", "/approve", "requested", {}),
        ("/calendar/waiting", "/approve", "requested", {}),
        ("/appointments/1/move", "/move", "booked", {"time": "16:00"}),
    ],
)
def test_an_appointment_that_changed_meanwhile_is_shown_first(front, staff, path, action, status, typed):
    def standing():
        (one,) = front.rows(Appointment)
        return one.status, one.starts_at

    appointment = front.staff.create(front.writer(), ["Cleaning"], TUESDAY).appointment
    front.update(appointment, status=status)
    address, stale = form_on(staff, path, action)
    front.staff.move(appointment.id, TUESDAY + timedelta(hours=1))
    front.update(appointment, status=status)
    before = standing()

    said = post(staff, address, **stale | typed)
    assert "has changed meanwhile" in said and "11:00" in said and typed.get("message", "") in said
    assert standing() == before
    post(staff, address, **form_on(staff, path, action)[1] | typed)
    assert standing() != before


@pytest.mark.parametrize(("reachable", "tell"), [(True, False), (False, True), (True, True)])
def test_a_cancellations_message_is_sent_or_else_kept(front, staff, reachable, tell):
    customer = front.writer() if reachable else front.customer("Walk In")
    front.staff.create(customer, ["Cleaning"], TUESDAY, note="Nervous")
    post(staff, "/appointments/1/cancel", message="Ana is ill", **{"tell": "on"} if tell else {})
    page = text_of(staff.get("/appointments/1"))
    assert "Nervous" in page
    assert ("Not sent to the customer: “Ana is ill”" in page) != (reachable and tell)


@pytest.mark.on_both_databases
def test_offers_that_whatsapp_holds_cost_no_place_and_staff_are_told(whatsapp, app, clock, front, staff):
    caller = {"name": "Wendy", "phone": "212 555 0101", "service": "cleaning"}
    post(staff, "/calendar/waitlist/new", **caller, day="2027-03-02", last_day="2027-03-12")
    for _ in range(MAX_OFFERS + 1):
        front.sweep()
        (entry,) = front.rows(WaitlistEntry)
        deliver(app, front.chat(entry.customer_id).id, NOTICE_RULES)
        page = text_of(staff.get("/calendar/waiting"))
        assert "The last offer has not reached them" in page and "555-0101" in page
        assert "Has an offer" not in page
        clock.advance(minutes=31)
    assert whatsapp.texts("whatsapp:+12125550101") == []


def test_after_back_the_free_times_are_those_of_the_day_shown(front, staff, open_page):
    page = open_page(staff, "/appointments/new?day=2027-03-03")
    page.get_by_label("Day", exact=True).fill("2027-03-06")
    expect(page.locator("#times")).not_to_contain_text("5:00")  # Saturdays end at one
    page.get_by_label("Name").fill("Rita")
    page.get_by_label("Note for staff").fill("Allergic to latex")
    page.get_by_text("10:00").click()
    button(page, "Book appointment").click()
    expect(page.get_by_text("The appointment is booked.")).to_be_visible()
    page.go_back()
    expect(page.locator("#times")).to_contain_text("5:00")
    expect(page.get_by_label("Day", exact=True)).to_have_value("2027-03-03")
    expect(page.get_by_label("Note for staff")).to_have_value("")


def test_the_browser_asks_before_a_typed_note_is_left(front, staff, open_page):
    front.customer("Rita")
    page, asked = open_page(staff), []
    page.on("dialog", lambda dialog: (asked.append(dialog.type), dialog.accept()))
    for path in ("/appointments/new", "/calendar/waitlist/new", "/customers/1"):
        page.goto(path)
        page.get_by_label("Note for staff").click()
        page.keyboard.type("Allergic to latex")
        with page.expect_navigation():
            if path == "/customers/1":
                page.get_by_label("How did they agree?").fill("By phone")
                button(page, "Record consent").click()
            else:
                page.get_by_role("link", name="Inbox").click()
        assert asked == ["beforeunload"], path
        asked.clear()


def test_on_a_small_phone_the_warning_after_booking_is_in_view(front, staff, open_page):
    page = open_page(staff, "/appointments/new?day=2027-03-03&time=15:00", {"width": 320, "height": 568})
    page.get_by_label("Name").fill("Walk In")
    button(page, "Book appointment").click()
    page.wait_for_url("**/calendar*")
    expect(page.locator("#appointment-1")).to_be_focused()
    expect(page.get_by_text("The customer could not be told.")).to_be_in_viewport(ratio=0.95)
