import io
import re

import pytest
from lxml import html
from playwright.sync_api import expect

from bot.admin.importer.problems import REASONS
from bot.dashboard.languages import catalog
from business.calendar.tables import Appointment, Block, Subscription, WaitlistEntry
from business.customers import Address, Customer
from business.text.languages import LANGUAGES
from tests.bot.appointments.front import Front
from tests.dashboard.support import PHONE, post, text_of
from tests.support import CLINIC


@pytest.fixture
def front(app, business):
    return Front(app, staff=CLINIC["staff"])


def columns(response):
    """The events under each heading."""
    return {
        " ".join(column.find("h2").itertext()).split()[-1]: [
            " ".join(event.text_content().split()) for event in column.find_class("event")
        ]
        for column in html.fromstring(response.text).find_class("column")
    }


@pytest.mark.on_both_databases
def test_the_day_shows_who_has_confirmed_and_whose_reminder_failed(front, staff, clock):
    coming = front.book("03-03 10:00", customer=front.writer("Maria"), person="Ana")
    front.book("03-03 11:00", customer=front.customer("Tom"), person="Bruno")
    front.cancel(front.book("03-03 14:00", person="Bruno"))
    front.sweep("03-02 12:00")
    front.update(coming, confirmed_at=clock())
    assert columns(staff.get("/calendar?day=2027-03-03")) == {
        "Ana": ["Maria 10:00 AM · Cleaning Confirmed"],
        "Bruno": ["Tom 11:00 AM · Cleaning The reminder failed"],
    }
    week = columns(staff.get("/calendar?view=week&person=ana"))
    assert {day: len(events) for day, events in week.items()} == {
        "1": 0,
        "2": 0,
        "3": 1,
        "4": 0,
        "5": 0,
        "6": 0,
    }
    assert "Appointments: 2 Confirmed: 1 Reminder failed: 1 Cancelled: 1" in text_of(
        staff.get("/calendar?view=week")
    )


def test_the_appointments_of_someone_who_has_left_stay_in_view(front, staff):
    front.book("03-01 10:00", person="Bruno")
    front.configure(staff=[{"name": "Ana"}])
    assert columns(staff.get("/calendar"))["left"] == ["Maria 10:00 AM · Cleaning"]


def test_staff_book_someone_who_rang_and_learn_that_they_could_not_be_told(front, staff):
    form = {"service": "cleaning", "person": "ana", "day": "2027-03-02", "name": "Rita", "tell": "on"}
    page = post(staff, "/appointments/new", **form, time="10:00", phone="212 555 0101")
    assert "The customer could not be told. Their channel is not set up." in page
    again = staff.post(
        "/appointments/new", data=form | {"name": "Tom", "time": "10:00"}, headers={"Accept-Language": "pt"}
    )
    assert "Esse horário está ocupado." in again.text
    assert 'value="Tom"' in again.text
    assert "is not a phone number" in post(staff, "/appointments/new", **form, time="11:00", phone="12")
    assert "Choose a time." in post(staff, "/appointments/new", **form)
    assert [customer.name for customer in front.rows(Customer)] == ["Rita"]


def test_staff_move_approve_cancel_and_mark_a_no_show(front, staff, clock):
    front.configure(services=[{"name": "Cleaning", "minutes": 30, "access": "request"}])
    maria = front.writer()
    first, second = (
        f"/appointments/{front.book(when, customer=maria).id}" for when in ("03-02 10:00", "03-03 10:00")
    )
    assert text_of(staff.get("/calendar/waiting")).count("Maria Tue Mar 2") == 1
    staff.post(f"{first}/approve", data={"tell": "on"})
    assert "being told" in post(staff, f"{first}/move", day="2027-03-02", other_time="10:05", tell="on")
    staff.post(f"{second}/cancel")
    assert "not started" in post(staff, f"{first}/no-show")
    clock.now = front.at("03-02 10:20")
    staff.post(f"{first}/no-show")
    assert [one.status for one in front.rows(Appointment)] == ["no_show", "declined"]
    assert len(front.sent(maria)) == 2


def test_blocking_a_day_shows_the_appointments_under_it(front, staff):
    front.book("03-02 10:00", customer=front.customer("Rita"), person="Ana")
    page = post(staff, "/calendar/blocks/new", day="2027-03-02", person="ana", note="Ill")
    assert "These appointments still stand" in page
    assert "Rita" in page
    assert "Next free: Wed Mar 3" in text_of(staff.get("/appointments/new?day=2027-03-02&person=ana"))
    staff.post(f"/calendar/blocks/{front.rows(Block)[0].id}/remove")
    assert front.free("03-02", person="Ana")
    assert "must come after" in post(
        staff, "/calendar/blocks/new", day="2027-03-02", start="18:00", end="17:00"
    )


def test_an_absurd_day_is_explained(staff):
    for path in ("/calendar?day=9999-12-31", "/calendar?day=x", "/appointments/new?day=0001-01-01"):
        assert "not a date" in text_of(staff.get(path)), path


def test_without_services_the_calendar_says_how_to_begin(front, staff):
    front.configure(services=[], staff=[])
    assert "Booking is off" in text_of(staff.get("/calendar"))
    assert "takes no bookings" in text_of(staff.get("/appointments/new"))


def test_staff_see_the_waitlist_and_remove_from_it(front, staff):
    entry = front.wait(front.writer("Rita"), "03-03", person="Bruno")
    assert "Rita Cleaning (Bruno) Wed Mar 3" in text_of(staff.get("/calendar/waiting"))
    staff.post(f"/calendar/waitlist/{entry.id}/remove")
    assert front.rows(WaitlistEntry) == []


def test_a_feed_holds_one_persons_appointments_until_it_is_revoked(front, flask_app, owner, staff):
    rita = front.customer("Rita; Lopes", "212 555 0101")
    ana = front.book("03-02 10:00", customer=rita, person="Ana").parts[0].person.id
    front.book("03-02 10:00", person="Bruno")
    owner.post(f"/calendar/feeds/{ana}/publish")
    address = re.search(r"/calendar/feeds/[\w-]{40,}\.ics", owner.get("/calendar/feeds").text)[0]
    assert address not in staff.get("/calendar/feeds").text
    feed = flask_app.test_client().get(address)
    assert (feed.mimetype, feed.text.count("BEGIN:VEVENT")) == ("text/calendar", 1)
    assert "SUMMARY:Cleaning: Rita\\; Lopes" in feed.text
    assert "0101" not in feed.text
    owner.post(f"/calendar/feeds/{ana}/revoke")
    assert flask_app.test_client().get(address).status_code == 404


def test_staff_are_warned_of_a_calendar_that_cannot_be_read(front, staff):
    front.configure(staff=[{"name": "Ana", "calendars": "not-an-address-secret"}])
    front.sweep()
    assert "The calendar of Ana cannot be read" in text_of(staff.get("/calendar"))
    page = text_of(staff.get("/calendar/feeds"))
    assert front.rows(Subscription)[0].problem in page
    assert "address-secret" not in page


def test_customers_are_added_found_edited_and_joined(front, staff, clock):
    twin = front.writer("Rita L")
    assert "+1 212-555-0101" in post(staff, "/customers", name="Rita Lopes", phone="(212) 555-0101")
    clock.advance(minutes=1)
    assert "belongs to this customer" in post(staff, "/customers", name="R", phone="2125550101")
    rita = front.rows(Customer, name="Rita Lopes")[0].id
    assert "Rita Lopes" in text_of(staff.get("/customers?q=0101"))
    assert "Another customer has that number" in post(staff, f"/customers/{twin}", phone="212 555 0101")
    assert "Rita L" in text_of(staff.get(f"/customers/{rita}/join"))
    post(staff, f"/customers/{rita}/join", other=twin)
    chatting, phone = front.rows(Address, customer_id=rita)
    for address in (chatting, phone):
        staff.post(f"/customers/{rita}/addresses/{address.id}/remove")
    assert [(one.id, one.customer_id == rita) for one in front.rows(Address)] == [(chatting.id, False)]


def test_an_import_asks_then_previews_then_adds(front, owner):
    def send(**form):
        file = io.BytesIO(b"Name,Date,Time,Service\nRita,3/4/2027,9:00,Cleaning\nTom,3/4/2027,9:00,Massage")
        return post(owner, "/customers/import", file=(file, "old.csv"), **form)

    assert "can be read in two ways" in send()
    preview = send(first="month")
    assert "Thu Mar 4, 9:00 AM · Cleaning" in preview
    assert '3 There is no service "Massage"' in preview
    assert front.rows(Appointment) == []
    assert "The import is done." in send(first="month", **{"import": "yes"})
    assert len(front.rows(Appointment)) == 1


@pytest.mark.parametrize("language", LANGUAGES[1:])
def test_every_problem_with_an_import_is_translated_with_its_values(language):
    known = catalog(language)
    for reason in REASONS.values():
        assert re.findall(r"{\w+}", known[reason].string) == re.findall(r"{\w+}", reason)


def test_on_a_phone_a_tap_on_a_free_time_leads_to_a_booking_that_the_keyboard_can_reach(
    front, staff, open_page
):
    rita = front.customer("Rita Lopes")
    front.book("03-02 09:00", person="Bruno")
    page = open_page(staff, "/calendar?day=2027-03-02", PHONE)
    page.locator(".slot", has_text="10:00 AM").first.click()
    page.wait_for_load_state()
    page.get_by_label("Service", exact=False).first.select_option("whitening")
    expect(page.locator("[name=time][value='11:30']")).to_have_count(0)
    page.get_by_label("Name").fill("lop")
    page.get_by_role("radio", name="Rita Lopes").check()
    book = page.get_by_role("button", name="Book appointment")
    expect(book).to_be_in_viewport()
    sent = []
    page.on("request", lambda request: request.method == "POST" and sent.append(request))
    page.route("**/appointments/new", lambda route: route.fulfill(status=204), times=1)  # no new page yet
    with page.expect_response("**/appointments/new"):
        book.click()
    book.click()
    assert len(sent) == 1
    book.evaluate("button => button.form.submit()")

    booked = page.locator(".event", has_text="Rita Lopes")
    expect(booked).to_be_focused()
    assert (
        abs(booked.bounding_box()["y"] - page.locator(".ruler span", has_text="10:00").bounding_box()["y"])
        < 2
    )
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
    page.keyboard.press("ArrowRight")
    expect(page.locator(".event", has_text="Maria")).to_be_focused()
    assert front.rows(Appointment, customer_id=rita)[0].title == "Whitening"


def test_a_walk_in_can_start_now_while_someone_is_free(front, staff, clock):
    def times(day=""):
        page = html.fromstring(staff.get(f"/appointments/new?person=ana&day={day}").text)
        return {
            label.text_content(): label[0].get("value") for label in page.xpath("//*[@class='times']/label")
        }

    front.sweep("03-02 10:07")
    assert times()["Now"] == "10:07" and "Now" not in times("2027-03-03")
    assert "is booked" in post(staff, "/appointments/new", person="ana", time="10:07", name="Wendy")
    assert "Now" not in times()


def test_a_mistyped_number_loses_nothing_and_the_note_is_shown_beside_the_chat(front, staff):
    customer_id, form = front.writer("Maria"), {"name": "Maria S", "note": "Afraid of needles"}
    page = html.fromstring(staff.post(f"/customers/{customer_id}", data=form | {"phone": "12"}).text)
    assert "not a phone number" in page.text_content()
    assert dict(page.xpath("//form[.//@name='note']")[0].form_values()).items() >= form.items()
    staff.post(f"/customers/{customer_id}", data=form)
    chat = page.xpath("//a[starts-with(@href, '/chats/')]/@href")[0]
    assert "Afraid of needles" in text_of(staff.get(chat))
