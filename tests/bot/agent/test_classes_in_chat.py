"""Classes, series and night hours, with no model. Today is Monday, 1 March."""

import pytest

from business.calendar.tables import Appointment, WaitlistEntry
from tests.bot.agent.support import another
from tests.chatting import Customer
from tests.support import NEW_YORK

STUDIO = {
    "hours": {day: ["07:00-21:00"] for day in ("mon", "tue", "wed", "thu", "fri")},
    "services": [{"name": "Massage", "minutes": 60, "price": "80"}],
    "classes": [
        {
            "name": "Yoga",
            "minutes": 60,
            "price": "15",
            "places": 3,
            "staff": "Ana",
            "times": {"tue": ["18:00"], "wed": ["09:00"], "thu": ["18:00"]},
        },
        {"name": "Pilates", "minutes": 60, "places": 6, "staff": "Bruno", "times": {"wed": ["19:00"]}},
    ],
    "staff": [{"name": "Ana"}, {"name": "Bruno", "services": []}],
    "languages": ["en", "es"],
}


@pytest.fixture
def customer(customer_of):
    return customer_of(**STUDIO)


def standing(customer):
    booked = customer.rows(Appointment, customer_id=customer.chat.customer.id, status="booked")
    return [f"{one.starts_at.astimezone(NEW_YORK):%d %H:%M} {one.for_name}".strip() for one in booked]


def test_the_timetable_answers(customer):
    cases = [
        ("what's on?", ["Yoga", "Pilates", "7:00 PM with Bruno (places left: 6)"], "Massage"),
        ("what's on tomorrow?", ["6:00 PM with Ana"], "Pilates"),
        ("what times is yoga?", ["Tuesday", "9:00 AM", "Thursday"], "Pilates"),
        ("who teaches the 7pm?", ["Bruno"], "Ana"),
        ("how many places are left in yoga on Wednesday?", ["places left: 3"], "Thursday"),
        ("¿a qué hora es yoga el jueves?", ["18:00 con Ana"], "martes"),
    ]
    for question, said, not_said in cases:
        customer = another(customer)
        reply = customer.say(question)
        assert all(words in reply for words in said) and not_said not in reply, question
        assert customer.sources == ["settings:classes"], question


def test_the_timetable_is_followed_up_and_booked_from(customer):
    assert "Pilates" in customer.say("what classes are there tomorrow?", "and Wednesday?")
    customer.say("book the 7pm", "yes")
    assert standing(customer) == ["03 19:00"]


def test_two_classes_are_booked_one_at_a_time(customer):
    assert "by itself" in customer.say("book yoga and pilates on Wednesday")
    assert customer.choices == ["Yoga", "Pilates"]


def test_the_session_that_was_asked_about_is_the_one_booked(customer):
    customer.say("who teaches the 7pm?", "book me in", "yes")
    assert standing(customer) == ["03 19:00"]
    assert "places left: 5" in customer.say("how many places are left?")


@pytest.mark.parametrize(
    ("messages", "others"),
    [
        (["book yoga tomorrow at 6pm for me and my sister"], ["sister"]),
        (["book yoga tomorrow at 6pm with my sister Eva"], ["Eva"]),
        (["book yoga tomorrow at 6pm for me, Jo and Sam"], ["Jo", "Sam"]),
        (["somos 3 amigas, queremos yoga mañana a las 6 pm", "Mariana y Fernanda"], ["Mariana", "Fernanda"]),
        (["book 3 places in yoga tomorrow at 6pm", "mia", "sam"], ["Mia", "Sam"]),
        (["book 2 places in yoga tomorrow at 6pm", "I don't know yet"], ["Guest 1"]),
    ],
)
def test_several_places_share_one_card(customer, messages, others):
    customer.say(*messages, "yes")
    assert standing(customer) == ["02 18:00", *(f"02 18:00 {name}" for name in others)]
    assert "Confirm" not in customer.choices


def test_one_place_or_all_are_cancelled(customer):
    customer.say("book yoga tomorrow at 6pm for me, Jo and Sam", "yes", "cancel Jo's place", "yes")
    assert standing(customer) == ["02 18:00", "02 18:00 Sam"]
    customer.say("cancel both", "yes")
    assert not standing(customer)


def test_a_full_class_offers_the_waitlist(customer, worker):
    customer.say("book yoga tomorrow at 6pm for me, Jo and Sam", "yes")
    late = Customer(worker, customer.business)
    assert "full" in late.say("book yoga tomorrow at 6pm")
    late.tap("Join the waitlist")
    assert len(late.rows(WaitlistEntry)) == 1
    late.say("book yoga on Friday")
    assert "Join the waitlist" not in late.choices


@pytest.mark.parametrize(
    ("messages", "dates"),
    [
        (["book yoga every Wednesday in March at 9am"], [f"{day:02} 09:00" for day in (3, 10, 17, 24, 31)]),
        (["quiero yoga martes y jueves a las 6"], ["02 18:00", "04 18:00"]),
        (
            ["book yoga Tuesdays and Thursdays at 6pm for two weeks"],
            [f"{day:02} 18:00" for day in (2, 4, 9, 11)],
        ),
        (["book a massage every other Friday at 10 until April"], ["05 10:00", "19 10:00"]),
        (["book a massage every Friday at 10", "3"], ["05 10:00", "12 10:00", "19 10:00"]),
        (["book a massage every Friday", "until March 12", "11am"], ["05 11:00", "12 11:00"]),
        (["book a massage Tuesday at 10 and Friday at 3pm"], ["02 10:00", "05 15:00"]),
        (["book a massage every Friday at 10 for 2 weeks", "yes but Thursday"], ["04 10:00", "11 10:00"]),
        (["book a massage every Friday at 10", "just once"], ["05 10:00"]),
    ],
)
def test_a_series_is_booked_on_one_card(customer, messages, dates):
    customer.say(*messages)
    assert not standing(customer)
    customer.say("yes")
    assert standing(customer) == dates


def test_a_tapped_time_keeps_the_series_and_a_taken_date_is_left_out(customer, worker):
    Customer(worker, customer.business).say("book a massage on March 12 at 7am", "yes")
    customer.say("book a massage every Friday for 3 weeks")
    assert "left out:\n- Friday, March 12" in customer.tap("7:00 AM")
    customer.say("yes")
    assert standing(customer) == ["05 07:00", "19 07:00"]


def test_a_series_that_is_too_long_is_asked_about_again(customer):
    assert "up to 26 dates" in customer.say("book a massage every Friday at 10 for 40 weeks")
    customer.say("2 weeks", "yes")
    assert standing(customer) == ["05 10:00", "12 10:00"]


@pytest.fixture
def regular(customer):
    customer.say("book a massage every Friday at 10 for 3 weeks", "yes")
    assert len(standing(customer)) == 3
    return customer


@pytest.mark.parametrize(
    ("messages", "dates"),
    [
        (["cancel my massage on March 12"], ["05 10:00", "19 10:00"]),
        (["cancel all my massages"], []),
        (["cancel the rest from March 12"], ["05 10:00"]),
        (["move my massage on March 12 to 3pm"], ["05 10:00", "12 15:00", "19 10:00"]),
        (["move all my massages to Thursdays at 11"], ["04 11:00", "11 11:00", "18 11:00"]),
        (["cancel my Friday massage", "just this one"], ["12 10:00", "19 10:00"]),
        (["actually, make it 11", "all of them"], ["05 11:00", "12 11:00", "19 11:00"]),
    ],
)
def test_one_date_or_the_rest_is_changed(regular, messages, dates):
    regular.say(*messages, "yes")
    assert standing(regular) == dates


def test_whoever_does_not_say_how_much_of_a_series_is_asked(regular):
    regular.say("I need to cancel my appointment")
    regular.tap("Fri Mar 12, 10:00 AM")
    assert regular.choices == ["Only this date", "This and the rest"]
    regular.tap("This and the rest")
    regular.say("yes")
    assert standing(regular) == ["05 10:00"]


@pytest.mark.parametrize("asked", ["Friday night at 1", "Saturday at 1am"])
def test_the_small_hours_belong_to_the_night_before(customer_of, asked):
    customer = customer_of(hours={day: ["20:00-02:00"] for day in ("thu", "fri")})
    customer.say(f"book a cleaning {asked}", "yes")
    assert standing(customer) == ["06 01:00"]
