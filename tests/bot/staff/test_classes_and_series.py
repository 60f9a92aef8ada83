"""Variants, classes and series through the staff's tools."""

import pytest

from bot.staff.previews import in_plain_text
from business.calendar.tables import Appointment
from tests.bot.staff.office import Office, at
from tests.studio import STUDIO


@pytest.fixture
def office(app):
    return Office(app, **STUDIO)


def do(office, tool, **arguments):
    """Approve the tool's card, and return what it showed."""
    card = office.card(tool, **arguments)
    assert office.approve(card).status == "done"
    return in_plain_text(office.business.settings, card.preview)


def test_a_variant_is_needed_and_a_move_shows_its_new_price(office):
    wish = {"services": ["Groom"], "when": "tomorrow at 3pm", "customer_id": office.maria, "staff": "Ana"}
    assert "Small dog, Large dog" in office.refusal("book_appointment", **wish)
    assert "Price: 75.00" in do(office, "book_appointment", **wish, variants=["Large dog"])
    assert "10:30\n" in office.read(
        "find_free_times", services=["Groom"], variants=["Large dog"], when="mornings"
    )
    booked = office.rows(Appointment)[0].id
    assert "Price: 95.00" in do(office, "move_appointment", appointment_id=booked, staff="Bruno")
    assert "Price: 50.00" in do(office, "move_appointment", appointment_id=booked, variants=["Small dog"])


@pytest.mark.on_both_databases
def test_a_series_is_booked_moved_and_cancelled_on_one_card_each(office):
    office.book(at(9, 10), office.customer("Leo")[1], "Massage")
    wish = {"services": ["Massage"], "when": "tomorrow at 10", "customer_id": office.maria, "staff": "Ana"}
    shown = do(office, "book_appointment", **wish, repeat_until="March 31")
    assert shown.count("Book an appointment") == 4 and "left out. When: Tuesday 2027-03-09" in shown
    second = office.rows(Appointment, customer_id=office.maria)[1].id
    do(office, "move_appointment", appointment_id=second, when="3pm", with_later_dates=True)
    assert [one[0] for one in office.appointments()[1:]] == [at(2, 10), at(16, 15), at(23, 15), at(30, 15)]
    do(office, "cancel_appointment", appointment_id=second, with_later_dates=True)
    assert [one[2] for one in office.appointments()[1:]] == ["booked", "cancelled", "cancelled", "cancelled"]
    assert len(office.sent()) == 3


@pytest.mark.on_both_databases
def test_a_class_is_listed_changed_marked_and_counted(office, clock):
    date = {"name": "Reformer", "when": "Wednesday at 5pm"}
    do(
        office,
        "book_appointment",
        services=["Reformer"],
        when=date["when"],
        customer_id=office.maria,
        also_for=["Tom"],
    )
    assert "2 places are booked already" in office.refusal("change_class", **date, places=1)
    assert "stands already" in office.refusal("change_class", **date)
    shown = do(office, "change_class", **date, staff="Bruno", new_when="4pm")
    assert shown.count("Move an appointment") == 2 and shown.count("Send a message") == 1
    clock.now = at(3, 16)
    do(office, "mark_arrived", appointment_ids=[office.rows(Appointment)[1].id])
    listed = office.read("get_classes")
    assert (
        "16:00: Reformer with Bruno, 2 of 3 places booked" in listed and "Tom</customer_text>, came" in listed
    )
    figures = office.read("get_figures", office.owner, days="today")
    assert (
        "places in Reformer: 2. Dates with any: 1. Marked as come: 1." in figures and "Bruno 40.00" in figures
    )


def test_a_date_is_called_off_and_put_back(office):
    date = {"name": "Reformer", "when": "Wednesday at 5pm"}
    office.book(at(3, 17), service="Reformer")
    assert "has called off this class" in do(office, "call_off_class", **date)
    assert "called off" in office.read("get_classes", days="Wednesday")
    do(office, "change_class", **date)
    assert "called off" not in office.read("get_classes", days="Wednesday")
    assert "The classes are: Reformer" in office.refusal("get_classes", name="Massage")


def test_a_teachers_absence_offers_each_place_another_date(office):
    office.book(at(3, 17), service="Reformer")
    do(office, "report_absence", staff="Ana", days="Wednesday")
    [offer] = office.sent()
    assert "Reformer\nWednesday, March 10 at 5:00 PM" in offer
    assert "its teacher is away" in office.read("get_classes", days="Wednesday")
    do(office, "change_class", name="Reformer", when="Wednesday at 5pm", staff="Bruno")
    assert "0 of 3 places booked\n" in office.read("get_classes", days="March 10") + "\n"
    assert "is away" not in office.read("get_schedule", days="Wednesday")


def test_a_pet_is_remembered_as_in_the_chat(office):
    wish = {"services": ["Groom"], "customer_id": office.maria, "staff": "Ana"}
    do(
        office,
        "book_appointment",
        **wish,
        when="tomorrow at 3pm",
        variants=["Large dog"],
        for_name="Milo",
        for_kind="dog",
    )
    shown = do(office, "book_appointment", **wish, when="Friday at 3pm", for_name="dog")
    assert "For: Milo; Service: Groom (Large dog)" in shown


def test_every_other_week_has_the_dates_that_the_chat_and_the_form_give(office):
    wish = {"services": ["Massage"], "when": "Thursday at 10", "customer_id": office.maria}
    do(office, "book_appointment", **wish, repeat_on=["mon", "thu"], repeat_every_weeks=2, repeat_dates=4)
    assert [one[0] for one in office.appointments()] == [at(day, 10) for day in (4, 8, 18, 22)]
