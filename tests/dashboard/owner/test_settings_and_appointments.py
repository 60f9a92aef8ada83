"""A change of settings shows the appointments that it affects before it is saved."""

from decimal import Decimal

import pytest
from lxml import html
from playwright.sync_api import expect

from bot.appointments.reminders import Reminder
from business.calendar.tables import Appointment, Block
from business.settings.schema import Settings
from business.settings.write import write_settings
from tests.bot.appointments.front import Front
from tests.business.calendar.salon import refused
from tests.dashboard.owner.support import OpenForm, entry_path, save, stored
from tests.dashboard.support import PHONE, text_of
from tests.support import CLINIC, add_business


@pytest.fixture
def front(app, business):
    front = Front(app)
    front.book("03-02 10:00", customer=front.writer("Rita"))
    return front


def send(client, path, changes):
    """Returns the page that came back, and the fields that its "Save anyway" would send."""
    values = OpenForm(client, path).values
    for name, value in changes.items():
        values.setlist(name, value if isinstance(value, list) else [value])
    response = client.post(path, data=values)
    again = OpenForm(client, path, response).values
    again["reviewed"] = html.fromstring(response.text).xpath("//button[@name='reviewed']/@value")[0]
    return text_of(response), again


@pytest.mark.parametrize(
    ("page", "changes", "reason"),
    [
        ("/settings/hours", {"hours.tue": ["10:15", "18:00"]}, "The business is closed then."),
        ("/settings/hours", {"closed_days": ["2027-03-02", ""]}, "The business is closed then."),
        (("person", "ana"), {"breaks": ["10:15", "10:45"]}, "It falls in a break"),
        (("person", "ana"), {"time_off": ["2027-03-01", "2027-03-05"]}, "in time off"),
        (("person", "ana"), {"offering": "some", "services": ["whitening"]}, "no longer does this service"),
        (("service", "cleaning"), {"rooms": ["chair"]}, "not booked in a room"),
    ],
)
def test_nothing_is_saved_until_the_owner_has_seen_who_is_affected(app, front, owner, page, changes, reason):
    front.configure(rooms=[{"name": "Chair"}])
    front.book("03-09 15:00", "Whitening", customer=front.customer("Tom"))
    path = page if isinstance(page, str) else entry_path(app, front.business, *page)
    shown, confirmation = send(owner, path, changes)
    assert "affects 1 upcoming appointment " in shown
    assert ("Tue Mar 2, 10:00 AM · Rita" in shown, reason in shown, "Tom" in shown) == (True, True, False)
    assert stored(app, front.business).settings == front.business.settings

    after = text_of(owner.post(path, data=confirmation, follow_redirects=True))
    assert stored(app, front.business).settings != front.business.settings
    assert all(text in after for text in ("Saved.", "Appointments to check", "Rita", reason))
    assert "Needs checking" in text_of(owner.get("/calendar?day=2027-03-02"))


def test_a_new_length_is_pointed_out_and_a_harmless_change_is_not(app, front, owner):
    path = entry_path(app, front.business, "service", "cleaning")
    save(owner, path, name="Hygiene", price="95")
    save(owner, entry_path(app, front.business, "person", "ana"), breaks=["10:30", "11:00"])
    owner.post("/notice", data={"notice": "Closed", "until": "2027-03-02T23:59", "closed": "yes"})
    shown, confirmation = send(owner, path, {"minutes": "45"})
    assert "It keeps its old length." in shown
    assert owner.post(path, data=confirmation).location == "/settings/services"


def test_an_appointment_booked_during_the_review_is_shown_too(app, front, owner):
    _, confirmation = send(owner, "/settings/hours", {"closed_days": ["2027-03-02", ""]})
    front.book("03-02 11:00", customer=front.customer("Tom"))
    assert "Tom" in text_of(owner.post("/settings/hours", data=confirmation))
    assert stored(app, front.business).settings.closed_days == []


@pytest.mark.on_both_databases
@pytest.mark.parametrize(("keep", "time"), [("clock", "10:00"), ("moments", "09:00")])
def test_in_a_new_time_zone_the_owner_chooses_what_stays(app, front, owner, keep, time):
    front.book("03-02 11:00")
    front.block("03-03 10:00", "03-03 11:00")
    front.sweep("03-01 10:30")
    shown, confirmation = send(owner, "/settings", {"timezone": "America/Chicago"})
    assert "In the new zone, that moment is Tue Mar 2, 9:00 AM." in shown
    confirmation["keep"] = keep
    assert owner.post("/settings", data=confirmation).status_code == 303

    front.business = stored(app, front.business)
    first = front.rows(Appointment)[0]
    starts = [first.starts_at, first.parts[0].starts_at, front.rows(Reminder)[0].starts_at]
    assert starts == [front.at(f"03-02 {time}")] * 3
    assert front.rows(Block)[0].starts_at == front.at(f"03-03 {time}")
    with refused("taken"):
        front.book(f"03-02 {time}")
    assert ("09:00" in front.free("03-02")) == (keep == "clock")


def test_removing_the_only_member_of_staff_keeps_their_times(app, front, owner):
    path = entry_path(app, front.business, "person", "ana") + "/remove"
    assert "Rita" in text_of(owner.get(path))
    assert "no longer on the staff" in text_of(owner.post(path, follow_redirects=True))
    assert "Kept for Rita" in text_of(owner.get("/calendar?day=2027-03-02"))
    form = {"day": "2027-03-02", "time": "10:00", "name": "Tom"}
    assert "That time is taken." in text_of(owner.post("/appointments/new", data=form))


def test_on_a_phone_the_review_comes_first_and_saves_what_was_typed(app, front, owner, open_page):
    page = open_page(owner, "/settings", PHONE)
    page.get_by_label("Phone").fill("212 555 0100")
    page.get_by_label("Time zone").select_option("America/Chicago")
    page.get_by_role("button", name="Save", exact=True).click()
    expect(page.get_by_text("Not saved yet")).to_be_in_viewport()
    page.get_by_role("button", name="Save anyway").click()
    expect(page.get_by_text("Saved.", exact=True)).to_be_visible()
    front.business = stored(app, front.business)
    assert (front.business.settings.phone, front.business.settings.timezone) == (
        "212 555 0100",
        "America/Chicago",
    )
    assert front.rows(Appointment)[0].starts_at == front.at("03-02 10:00")


def test_load_names_the_appointments_that_it_affects(app, clock, frontdesk, tmp_path):
    clock.now = clock.now.replace(year=2094)  # the command runs by the real clock
    front = Front(app)
    start = clock.now.replace(day=2, hour=10)
    front.book(start, customer=front.customer("Rita"))
    changed = Settings.model_validate(CLINIC | {"staff": [], "timezone": "America/Chicago"})
    (tmp_path / "business.toml").write_text(write_settings(changed))
    loaded = frontdesk("load", tmp_path)
    assert loaded.code == 0
    assert "They keep the clock times" in loaded.err
    assert "2094-03-02 10:00, Rita, Cleaning: The person who was to do it is no longer" in loaded.err
    assert front.rows(Appointment)[0].starts_at == start.replace(tzinfo=changed.zone)
    assert "Rita" not in frontdesk("load", tmp_path).err


def test_a_starting_price_is_never_saved_as_a_fixed_one(app, business, owner):
    path = entry_path(app, business, "service", "cleaning")
    for typed in ("from 15", "15-20", "a partir de 15"):
        assert "tick “This is a starting price”" in OpenForm(owner, path).send(price=typed).faults["price"]
    save(owner, path, price="15+")
    assert "from $15.00" in text_of(owner.get("/settings/services"))


def test_prices_are_shown_and_read_back_in_the_users_language(app, business, owner):
    add_business(
        app, currency="BRL", country="BR", services=[{"name": "Cleaning", "minutes": 30, "price": 1250.5}]
    )
    owner.environ_base["HTTP_ACCEPT_LANGUAGE"] = "pt"
    form = OpenForm(owner, entry_path(app, business, "service", "cleaning"))
    assert form.values["price"] == "1250,50"
    assert form.send(price="1.300,75") is None
    assert stored(app, business).settings.services[0].price == Decimal("1300.75")
    assert "R$ 1.300,75" in text_of(owner.get("/settings/services"))
    assert OpenForm(owner, "/settings/assistant").values["assistant.burst_seconds"] == "0"
    assert OpenForm(owner, "/settings/assistant").values["budget.dollars_per_day"] == "25,00"
