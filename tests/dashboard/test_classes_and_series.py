"""Classes, series, variants, gaps, nights and dependants on the calendar's pages."""

import pytest
from lxml import html
from playwright.sync_api import expect

from business.calendar.tables import Appointment, WaitlistEntry
from business.dependants import Dependant
from tests.bot.appointments.front import Front
from tests.dashboard.chats import waiting_chat
from tests.dashboard.owner.support import entry_path
from tests.dashboard.support import PHONE, post, text_of
from tests.studio import STUDIO

DATE = "?key=reformer&day=2027-03-03&time=17:00"
SESSION = f"/calendar/classes/date{DATE}"
TYPED = "<b>Rex</b> \"the 'dog'\""
COLOUR = {"name": "Colour", "minutes": 90, "gap_after": 30, "gap_minutes": 30}
WEEKLY = {"service": "massage", "person": "ana", "day": "2027-03-02", "time": "10:00", "every": 1, "dates": 3}


@pytest.fixture
def front(app, business):
    return Front(app, **STUDIO | {"services": [*STUDIO["services"], COLOUR]})


def tree(client, path, **query):
    return html.fromstring(client.get(path, query_string=query or None).text)


def previewed(client, path, **query):
    return tree(client, path, **query).xpath("//input[@name = 'previewed']/@value")[0]


def starts(front, **filters):
    zone = front.business.settings.zone
    return [f"{one.starts_at.astimezone(zone):%m-%d %H:%M}" for one in front.rows(Appointment, **filters)]


def places(page, kind="event"):
    return [one.get("data-place").split()[:2] for one in page.find_class(kind)]


def test_a_session_is_one_event_with_its_places(front, staff):
    post(
        staff,
        "/appointments/new",
        service="reformer",
        day="2027-03-03",
        time="17:00",
        name="Rita",
        also_for=TYPED,
    )
    for view in ("", "week"):
        [event] = tree(staff, "/calendar", day="2027-03-03", view=view).find_class("event")
        assert "Reformer 2/3" in event.text_content()
    page = text_of(staff.get(event.get("href")))
    assert "2 of 3 places" in page and f"Rita (for {TYPED})" in page
    assert "2 of 3 places" in text_of(staff.get("/calendar/classes"))


def test_staff_mark_that_someone_came_to_any_appointment(front, staff, clock):
    page = f"/appointments/{front.book('03-02 10:00', 'Massage').id}"
    assert "Came" not in text_of(staff.get(page))
    clock.now = front.at("03-02 09:55")
    [arrive] = tree(staff, page).xpath("//form[contains(., 'Came')]/@action")
    assert "Undo: Came" in post(staff, arrive, next=page)
    assert front.rows(Appointment)[0].arrived_at


def test_staff_mark_who_came(front, staff, clock):
    place = front.book("03-03 17:00", "Reformer")
    assert "Came" not in text_of(staff.get(SESSION))
    clock.now = front.at("03-03 16:55")
    assert "Came Undo" in post(staff, f"/appointments/{place.id}/arrive", next=SESSION)
    post(staff, f"/appointments/{place.id}/arrive", undo="on")
    assert front.rows(Appointment)[0].arrived_at is None


def test_a_date_is_changed_called_off_and_put_back(front, staff):
    maria = front.writer()
    for customer in (maria, front.customer("Nino")):
        front.book("03-03 17:00", "Reformer", customer=customer)
    change = {"new_time": "16:00", "person": "bruno", "places": 4, "tell": "on"}
    path = f"/calendar/classes/date/change{DATE}"
    assert "2 places are booked already" in post(staff, path, **change | {"places": 1})
    assert "someone has just changed" in post(staff, path, **change, seen="ana 9 False")
    page = post(staff, path, **change, seen="ana 3 False", message="Sorry!")
    assert all(words in page for words in ("being told: 1", "ring them: Nino", "2 of 4 places", "Bruno"))
    assert (starts(front), "Sorry!" in front.sent(maria)[-1].text) == (["03-03 16:00"] * 2, True)
    assert "not on the timetable at that time" in text_of(staff.get(SESSION, follow_redirects=True))

    moved = DATE.replace("17:00", "16:00")
    assert "Put this date back" in post(staff, f"/calendar/classes/date/call-off{moved}", tell="on")
    assert (starts(front, status="booked"), len(front.sent(maria))) == ([], 2)
    assert "Add a person" in post(staff, f"/calendar/classes/date/change{moved}", **change)


def test_a_caller_waits_for_a_full_class(front, staff):
    for _ in range(3):
        front.book("03-03 17:00", "Reformer")
    [link] = tree(staff, SESSION).xpath("//a[contains(@href, 'waitlist/new')]/@href")
    assert tree(staff, link).xpath("//input[@name = 'at']/@value") == ["17:00"]
    post(staff, "/calendar/waitlist/new", service="reformer", day="2027-03-03", at="17:00", name="Rita")
    assert "Waitlist : Rita" in text_of(staff.get(SESSION))


def test_a_class_that_cannot_go_ahead_is_listed(front, staff):
    front.block("03-10 09:00", "03-10 18:00", "Ana")
    for path in ("/calendar/conflicts", "/calendar?day=2027-03-10"):
        assert text_of(staff.get(path)).count("The teacher is away") == 1


def test_the_price_that_was_shown_is_the_one_charged(front, staff):
    form = {"service": "groom", "person": "bruno", "day": "2027-03-02", "time": "10:00", "name": "Rita"}
    assert "needs one of these" in post(staff, "/appointments/new", **form)
    form["variant:groom"] = "large-dog"
    assert "Groom (Large dog) · Bruno · 90 min · $95.00" in text_of(
        staff.get("/appointments/new", query_string=form)
    )
    with_ana = previewed(staff, "/appointments/new", **form | {"person": "ana"})
    assert "Nothing is saved yet" in post(staff, "/appointments/new", **form, previewed=with_ana)
    post(staff, "/appointments/new", **form, previewed=previewed(staff, "/appointments/new", **form))
    [booked] = front.rows(Appointment)
    assert booked.parts[0].price == 95

    move, path = form | {"variant:groom": "small-dog"}, f"/appointments/{booked.id}/move"
    assert "$50.00" in text_of(staff.get(path, query_string=move))
    post(staff, path, **move)
    assert "Groom (Small dog) · Bruno · $50.00" in text_of(staff.get(f"/appointments/{booked.id}"))


def test_a_waitlist_entry_keeps_its_variant(front, staff):
    post(staff, "/calendar/waitlist/new", service="groom", name="Rita", **{"variant:groom": "large-dog"})
    assert "Groom (Large dog)" in text_of(staff.get("/calendar/waiting"))
    link = staff.get(f"/calendar/waitlist/{front.rows(WaitlistEntry)[0].id}/book").location
    assert tree(staff, link).xpath("//select[@name = 'variant:groom']")[0].value == "large-dog"


def test_a_series_books_exactly_the_dates_that_were_shown(front, staff):
    form = WEEKLY | {"weekday": ["tue", "thu"], "dates": 5, "name": "Rita"}
    assert "Free dates: 5 of 5" in post(staff, "/appointments/new", **form)
    shown = previewed(staff, "/appointments/new", **form)
    front.block("03-09 09:00", "03-09 12:00", "Ana")
    page = post(staff, "/appointments/new", **form, previewed=shown)
    assert ("Free dates: 4 of 5" in page, "$70.00" in page, starts(front)) == (True, True, [])
    page = post(staff, "/appointments/new", **form, previewed=previewed(staff, "/appointments/new", **form))
    assert "Appointments booked: 4" in page and "not free: Tue Mar 9" in page
    assert starts(front) == ["03-02 10:00", "03-04 10:00", "03-11 10:00", "03-16 10:00"]


def test_a_senseless_count_of_dates_is_refused(front, staff):
    for dates in ("", "1", "201", "9" * 30, "many"):
        page = post(staff, "/appointments/new", **WEEKLY | {"dates": dates}, name="Rita")
        assert "from 2 to 200 dates" in page and starts(front) == [], dates


def test_one_date_or_the_rest_are_moved_and_cancelled(front, staff):
    form = WEEKLY | {"dates": 4}
    post(
        staff,
        "/appointments/new",
        **form,
        name="Rita",
        previewed=previewed(staff, "/appointments/new", **form),
    )
    first, second, third, _ = (f"/appointments/{one.id}" for one in front.rows(Appointment))
    post(staff, f"{first}/move", day="2027-03-02", time="09:00")
    front.block("03-24 09:00", "03-24 18:00")
    rest = {"day": "2027-03-10", "time": "14:00", "person": "ana", "rest": "on"}
    assert "Stays as it is" in text_of(staff.get(f"{second}/move", query_string=rest))
    post(staff, f"{second}/move", **rest, previewed=previewed(staff, f"{second}/move", **rest))
    assert starts(front) == ["03-02 09:00", "03-10 14:00", "03-17 14:00", "03-23 10:00"]
    post(staff, f"{first}/cancel")
    assert "Appointments cancelled: 2" in post(staff, f"{third}/cancel", rest="on")
    assert starts(front, status="booked") == ["03-10 14:00"]


def test_a_gap_is_drawn_free(front, staff):
    front.book("03-02 10:00", "Colour", person="Ana")
    page = tree(staff, "/calendar", day="2027-03-02", person="ana")
    assert places(page) == [["600", "630"], ["660", "690"]]
    assert ["630", "660"] in places(page, "slot")


def test_a_night_is_drawn_in_the_column_of_its_evening(front, staff, clock):
    front.configure(hours={"fri": ["20:00-02:00"], "sat": ["20:00-02:00"]}, classes=[])
    front.book("03-05 23:30", "Massage", person="Ana")
    form = {"service": "massage", "person": "ana", "day": "2027-03-06", "time": "01:00", "name": "Rita"}
    assert "day=2027-03-05" in staff.post("/appointments/new", data=form).location
    page = tree(staff, "/calendar", day="2027-03-05", person="ana")
    assert places(page) == [["1410", "1470"], ["1500", "1560"]]
    assert "day=2027-03-06&person=ana&time=00:30" in page.find_class("slot")[-1].get("href")
    assert places(tree(staff, "/calendar", day="2027-03-06")) == []
    clock.now = front.at("03-06 00:45")
    assert places(tree(staff, "/calendar", person="ana"), "now") == [["1485", "1486"]]


def test_dependants_are_listed_booked_for_and_forgotten(front, staff):
    rita = front.customer("Rita")
    form = {"service": "groom", "variant:groom": "large-dog", "day": "2027-03-02", "time": "10:00"}
    post(staff, "/appointments/new", **form, customer=rita, for_name=TYPED, for_kind="dog")
    assert f"{TYPED} dog · Large dog" in text_of(staff.get(f"/customers/{rita}"))
    [link] = tree(staff, f"/customers/{rita}").xpath("//*[@id = 'dependants']//a/@href")
    fields = tree(staff, link).get_element_by_id("booking").fields
    assert (fields["for_name"], fields["variant:groom"]) == (TYPED, "large-dog")
    post(staff, f"/customers/{rita}/dependants/forget", name=TYPED)
    assert front.rows(Dependant) == []


def test_a_series_for_a_pet_is_booked_on_a_phone(front, staff, open_page):
    rita = front.customer("Rita")
    front.book("03-01 16:00", "Groom", customer=rita, variants=["Large dog"], for_name=TYPED, for_kind="dog")
    page = open_page(staff, f"/appointments/new?customer={rita}&day=2027-03-02&person=ana", PHONE)
    expect(page.get_by_label("Variant of Groom")).to_be_hidden()
    page.locator("[name=service]").first.select_option("groom")
    page.get_by_role("button", name=TYPED).click()
    page.locator(".times label").first.click()
    expect(page.locator("#preview")).to_contain_text("$75.00")
    page.get_by_text("Make it a series").click()
    page.get_by_label("Comes back").select_option("4")
    expect(page.locator("#preview")).to_contain_text("Free dates: 6 of 6")
    assert page.evaluate("main.scrollWidth <= main.clientWidth")
    page.get_by_role("button", name="Book appointment").click()
    expect(page.get_by_text("Appointments booked: 6.")).to_be_visible()
    assert starts(front, for_name=TYPED)[1:3] == ["03-02 09:00", "03-30 09:00"]


@pytest.mark.parametrize("language", ["de", "fr"])
def test_long_labels_fit_the_narrowest_phone(front, app, owner, open_page, language):
    page = open_page(owner, SESSION, {"width": 320, "height": 640}, locale=language)
    chat, groom = (
        waiting_chat(app, front.business, "Rita"),
        entry_path(app, front.business, "service", "groom"),
    )
    for path in (SESSION, "/calendar/classes", "/knowledge", f"/chats/{chat}", groom):
        page.goto(path)
        boxes = page.locator("main, .tabs, .heading")
        assert boxes.evaluate_all("all => all.every((one) => one.scrollWidth <= one.clientWidth)"), path
