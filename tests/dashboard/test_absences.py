"""The sick day, and a customer's data, as staff see them."""

import pytest
from lxml import html
from playwright.sync_api import expect

from bot.appointments.absences.tables import Rebooking
from bot.conversations.messages import Message
from bot.staff.approvals import propose
from bot.staff.plans.absences import AbsenceReportPlan
from business.audit import AuditEntry
from business.calendar.tables import Appointment, Block
from business.customers import Customer
from business.preferences import Learner, Preference
from tests.bot.appointments.front import Front
from tests.dashboard.owner.support import OpenForm
from tests.dashboard.support import PHONE, text_of
from tests.support import CLINIC


@pytest.fixture
def front(app, business):
    return Front(app, staff=CLINIC["staff"])


@pytest.fixture
def booked(front):
    customers = front.writer("Maria", "pt"), front.writer("Tom"), front.customer("Rita", "+12125550123")
    return [
        front.book(f"03-02 {hour}:00", person="Ana", customer=customer)
        for hour, customer in zip((10, 11, 14), customers, strict=True)
    ]


def test_a_sick_day_from_the_calendar_on_a_phone(front, booked, staff, open_page):
    page = open_page(staff, "/calendar?day=2027-03-02", PHONE)
    page.get_by_role("link", name="Absences").click()
    page.get_by_label("Person").select_option("Ana")
    page.get_by_role("button", name="Block and find new times").click()
    page.wait_for_load_state()
    maria, tom, rita = (page.locator("#offers section").nth(number) for number in range(3))
    expect(maria).to_contain_text("o mesmo horário com outra pessoa")
    expect(rita).to_contain_text("listed for you to ring")
    assert len(front.rows(Block)) == 1 and not front.rows(Message)

    tom.get_by_label("What to offer").select_option("leave_out")
    expect(tom).to_contain_text("no message and no reminder")
    maria.get_by_text("A time that is not listed").click()
    maria.get_by_label("Starting at").fill("14:00")
    maria.get_by_role("button", name="Use this time").click()
    expect(page.get_by_role("alert").filter(has_text="That time is taken")).to_be_visible()
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
    preview = maria.locator("blockquote").text_content()
    page.get_by_role("button", name="Approve and send").click()

    expect(page.get_by_role("heading", name="To ring · 2")).to_be_visible()
    assert [message.text for message in front.rows(Message)] == [preview]
    page.on("dialog", lambda dialog: dialog.accept())
    page.locator("li", has_text="Rita").get_by_role("button", name="They said yes").click()
    expect(page.locator("li", has_text="Rita")).to_contain_text("Accepted the offer")
    assert [one.parts[0].person.name for one in front.rows(Appointment)] == ["Ana", "Ana", "Bruno"]


def offers_form(staff, **span):
    response = staff.post("/calendar/absences", data={"person": "ana", "day": "2027-03-02"} | span)
    form = html.fromstring(staff.get(response.location).text).get_element_by_id("offers")
    return response.location, dict(form.form_values()) | {"send": ""}


def test_staff_are_warned_before_they_send_in_quiet_hours(front, booked, staff, app, clock):
    path, _ = offers_form(staff)
    assert "quiet hours" not in text_of(staff.get(path))
    clock.now = front.at("03-01 21:30")
    plan = AbsenceReportPlan(
        person="ana", start=front.at("03-02 00:00"), end=front.at("03-03 00:00"), decisions={}
    )
    propose(app, front.business, staff.user, plan, "mcp")
    for page in (path, "/cards"):
        assert "quiet hours" in text_of(staff.get(page))


def test_nothing_is_sent_if_a_time_has_gone_and_nobody_unseen_is_written_to(front, booked, staff):
    path, form = offers_form(staff, end="12:00")
    front.book("03-02 10:00", person="Bruno")
    assert "Nothing was sent" in text_of(staff.post(path, data=form))
    assert not front.rows(Message)
    del form[f"offer-{booked[0].id}"]
    for _ in range(2):
        staff.post(path, data=form)
    assert [one.appointment_id for one in front.rows(Rebooking)] == [booked[1].id]
    assert "Not told yet · 1" in text_of(staff.get(path.removesuffix("/offers")))


def test_the_calendar_marks_what_needs_a_time_until_the_absence_is_called_off(front, booked, staff):
    path, form = offers_form(staff)
    staff.post(path, data=form)
    day = text_of(staff.get("/calendar?day=2027-03-02"))
    assert "Needs a new time: 3" in day and "Offered to Maria" in day
    assert "Needs a new time" in text_of(staff.get(f"/customers/{booked[0].customer_id}"))
    assert "Ana is away" in text_of(staff.get(f"/appointments/{booked[0].id}"))
    staff.post(path.replace("offers", "call-off"))
    day = text_of(staff.get("/calendar?day=2027-03-02"))
    assert "Needs a new time" not in day and "Offered to" not in day
    assert not front.rows(Block)


def test_a_bad_absence_is_refused_with_its_reason(front, staff):
    for form, says in (
        ({"person": ""}, "Choose who is away"),
        ({"person": "zoe"}, "nobody called"),
        ({"day": "2027-02-01"}, "has passed"),
        ({"start": "15:00", "end": "14:00"}, "end must come after"),
        ({"last_day": "2028-03-02"}, "three months at most"),
    ):
        refused = staff.post("/calendar/absences", data={"person": "ana", "day": "2027-03-02"} | form)
        assert says in html.fromstring(refused.text).get_element_by_id("flashes").text_content(), form
        assert not front.rows(Block), form


@pytest.fixture
def known(front):
    customer = front.writer("Maria")
    with front.app.transaction() as tx:
        learner = Learner(tx.session, front.business.id, front.business.settings, customer, tx.now)
        learner.learn("person", "bruno", "booked")
        learner.learn("name", "Mia", "said")
    front.update(front.chat(customer), memory={"name": "Mia"})
    return customer


def test_staff_see_and_delete_what_is_remembered(front, known, staff):
    page = text_of(staff.get(f"/customers/{known}"))
    assert "Usual person: Bruno From their bookings" in page and "Erase" not in page
    staff.post(f"/customers/{known}/forget", data={"kind": "name"})
    assert ([one.kind for one in front.rows(Preference)], front.chat(known).memory) == (["person"], {})


def test_an_owner_switches_memory_off(front, known, owner):
    OpenForm(owner, "/settings/privacy").send({"memory.enabled": []})
    assert not front.rows(Preference)
    assert "Remembered" not in text_of(owner.get(f"/customers/{known}"))


def test_an_owner_downloads_a_customer_and_erases_them_after_confirming(front, known, owner):
    front.book("03-02 10:00", customer=known)
    download = owner.post(f"/customers/{known}/download")
    assert {"customers", "appointments", "preferences"} <= download.json.keys()
    assert "attachment" in download.headers["Content-Disposition"]
    assert "still to come" in text_of(owner.post(f"/customers/{known}/erase"))
    assert front.rows(Customer)
    owner.post(f"/customers/{known}/erase", data={"sure": "on"})
    assert front.rows(Customer) == front.rows(Appointment) == []
    assert [one.action for one in front.rows(AuditEntry)] == [
        "Downloaded a customer's data",
        "Erased a customer",
    ]
