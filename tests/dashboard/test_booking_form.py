"""Booking and the waitlist keep the name, the number and the details that staff gave."""

import pytest
from playwright.sync_api import expect

from business.calendar.tables import Appointment, WaitlistEntry
from business.customers import Address, Customer
from tests.bot.appointments.front import Front
from tests.dashboard.support import PHONE, post, submit
from tests.support import CLINIC

TUESDAY = {"day": "2027-03-02", "time": "10:00"}
FORM = "/appointments/new?day=2027-03-02&time=10:00"
COLOUR = {"name": "Colour", "minutes": 30, "questions": ["Any allergies?"]}


@pytest.fixture
def front(app, business):
    return Front(app, staff=[{"name": "Ana"}, {"name": "Bruno"}], services=[*CLINIC["services"], COLOUR])


def booked(front):
    names = {customer.id: customer.name for customer in front.rows(Customer)}
    return [(names[one.customer_id], one.for_name) for one in front.rows(Appointment)]


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        ("Someone that Rita Lopes books for", ("Rita Lopes", "Mia Lopes")),
        ("The same person", ("Rita Lopes", "")),
        ("A separate customer", ("Mia Lopes", "")),
    ],
)
def test_a_new_name_with_a_number_on_file_is_asked_about(front, staff, open_page, answer, expected):
    front.customer("Rita Lopes", "212 555 0101")
    page = open_page(staff, FORM, PHONE)
    page.get_by_label("Name").fill("Mia Lopes")
    page.get_by_label("Phone").fill("212 555 0101")
    page.get_by_label("A new customer", exact=True).check()
    page.get_by_role("button", name="Book appointment").click()
    expect(page.locator("#relation")).to_be_in_viewport()
    assert booked(front) == []
    page.get_by_label(answer).check()
    page.get_by_role("button", name="Book appointment").click()
    expect(page.get_by_text("The appointment is booked.")).to_be_visible()
    assert booked(front) == [expected]


def test_a_number_typed_beside_a_chosen_customer_is_added_to_them(front, staff, open_page):
    rita = front.customer("Rita Lopes")
    page = open_page(staff, FORM)
    page.get_by_label("Name").fill("lop")
    page.get_by_role("radio", name="Rita Lopes").check()
    with page.expect_response("**/matching*"):
        page.get_by_label("Phone").fill("212 555")
    page.get_by_label("Phone").press("Enter")
    expect(page.get_by_text("is not a phone number")).to_be_visible()
    expect(page.get_by_role("radio", name="Rita Lopes")).to_be_checked()
    page.wait_for_load_state()
    with page.expect_response("**/matching*"):
        page.get_by_label("Phone").press("End")
        page.get_by_label("Phone").press_sequentially(" 0101")
    page.get_by_role("button", name="Book appointment").click()
    expect(page.get_by_text("+1 212-555-0101 was added to the record of Rita Lopes.")).to_be_visible()
    assert [(one.customer_id, one.phone) for one in front.rows(Address)] == [(rita, "+12125550101")]
    assert booked(front) == [("Rita Lopes", "")]


def test_what_was_typed_to_find_a_customer_changes_nothing(front, staff):
    rita = front.customer("Rita Lopes", "212 555 0101")
    assert "is booked" in post(staff, "/appointments/new", **TUESDAY, customer=rita, name="rit", phone="0101")
    assert (booked(front), len(front.rows(Address))) == ([("Rita Lopes", "")], 1)


def test_a_refused_booking_changes_no_customer(front, staff):
    rita, _ = front.customer("Rita"), front.customer("Tom", "212 555 0102")
    form = TUESDAY | {"customer": rita, "name": "Rita"}
    assert "That number belongs to Tom" in post(staff, "/appointments/new", **form, phone="212 555 0102")
    assert "who Mia is" in post(staff, "/appointments/new", **form | {"name": "Mia"})
    assert "too long" in post(staff, "/appointments/new", **form, note="x" * 2001)
    assert "closed then" in post(staff, "/appointments/new", **form, phone="212 555 0101", other_time="06:00")
    assert (booked(front), len(front.rows(Address))) == ([], 1)


def test_a_caller_goes_on_the_waitlist_and_is_booked_from_it_with_every_detail(front, staff, open_page):
    block = front.block("03-02 00:00", "03-03 00:00")
    page = open_page(
        staff, "/appointments/new?day=2027-03-02&person=bruno&service=colour&service=cleaning", PHONE
    )
    page.get_by_label("Name").fill("Rita Lopes")
    page.get_by_label("Phone").fill("212 555 0101")
    page.get_by_label("For someone else").fill("Mia")
    page.get_by_role("button", name="Add to the waitlist").click()
    page.get_by_label("Not before").fill("14:00")
    page.get_by_label("Note for staff").fill("Ring twice")
    page.get_by_role("button", name="Add to the waitlist").click()
    expect(page.get_by_text('needs an answer to "Any allergies?"')).to_be_visible()
    page.get_by_label("Any allergies?").fill("Latex")
    page.get_by_role("button", name="Add to the waitlist").click()
    expect(page.get_by_text("No offer is sent to them")).to_be_visible()

    front.staff.unblock(block.id)
    page.reload()
    expect(page.get_by_text("Free now: Tue Mar 2, 2:00 PM")).to_be_visible()
    page.get_by_role("link", name="Book", exact=True).click()
    page.get_by_role("button", name="Book appointment").click()
    expect(page.get_by_text("The appointment is booked.")).to_be_visible()
    (one,) = front.rows(Appointment)
    assert (one.title, one.people, one.starts_at) == ("Colour + Cleaning", ["Bruno"], front.at("03-02 14:00"))
    assert (one.for_name, one.answers, one.note) == ("Mia", {"Any allergies?": "Latex"}, "Ring twice")
    assert front.rows(WaitlistEntry) == []


def test_an_entry_made_by_staff_is_offered_a_time_like_any_other(front, staff):
    rita = front.writer("Rita")
    post(
        staff, "/calendar/waitlist/new", customer=rita, day="2027-03-02", last_day="2027-03-04", after="15:00"
    )
    front.sweep()
    assert "Tuesday, March 2 at 3:00 PM" in front.sent(rita, "waitlist_offer")[0].text


def test_a_sixth_entry_does_not_push_out_the_first_unseen(front, staff):
    rita = front.writer("Rita")
    pages = [post(staff, "/calendar/waitlist/new", customer=rita, day=f"2027-03-1{day}") for day in range(6)]
    assert ["Remove one entry first" in page for page in pages] == [False] * 5 + [True]


def test_book_on_an_entry_to_move_an_appointment_moves_it(front, staff):
    rita = front.writer("Rita")
    late = front.book("03-09 10:00", customer=rita)
    entry = front.wait(rita, "03-02", replaces=late.id)
    assert staff.get(f"/calendar/waitlist/{entry.id}/book").location.startswith(
        f"/appointments/{late.id}/move?"
    )
    post(staff, f"/appointments/{late.id}/move", **TUESDAY, entry=entry.id)
    assert [one.starts_at for one in front.rows(Appointment)] == [front.at("03-02 10:00")]
    assert front.rows(WaitlistEntry) == []


def test_the_tapped_time_outlasts_choosing_a_service_and_its_variant(front, staff, open_page):
    tattoo = {"name": "Tattoo", "minutes": 30, "variants": [{"name": "Small"}, {"name": "Large"}]}
    front.configure(services=[*CLINIC["services"], tattoo])
    page = open_page(staff, FORM, PHONE)
    page.locator("[name=service]").first.select_option("tattoo")
    expect(page.locator("[name=time]")).to_have_count(0)
    page.locator("[name='variant:tattoo']").select_option("small")
    expect(page.locator("[name=time][value='10:00']")).to_be_checked()


def test_staff_edit_the_answers_and_the_note_without_overwriting_a_colleague(front, staff):
    appointment = front.book("03-02 10:00")
    front.update(appointment, answers={"Any allergies?": "None"})
    path = f"/appointments/{appointment.id}"
    stale = staff.get(path)
    submit(staff, path, f"{path}/edit", **{"answer-0": "Latex"})
    assert "someone else has changed" in submit(staff, stale, f"{path}/edit", **{"answer-0": "Nuts"}).text
    assert "too long" in submit(staff, path, f"{path}/edit", note="x" * 9000).text
    submit(staff, path, f"{path}/edit", note="Ring first")
    [stored] = front.rows(Appointment)
    assert (stored.answers, stored.note) == ({"Any allergies?": "Latex"}, "Ring first")


def test_on_a_phone_a_long_question_leaves_room_for_its_answer(front, staff, open_page):
    appointment = front.book("03-02 10:00")
    front.update(appointment, answers={"Which make and model is it, and what is wrong with it?": "A Fiesta"})
    page = open_page(staff, f"/appointments/{appointment.id}", PHONE)
    assert page.locator("dd", has_text="A Fiesta").bounding_box()["width"] > PHONE["width"] / 3
