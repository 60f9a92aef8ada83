"""What is remembered about a customer, how it shortens a booking, and how it is deleted."""

import json
from datetime import timedelta

import pytest

from bot.admin.privacy import erase_customer, export_customer
from bot.admin.retention import apply_retention
from bot.appointments.merge_customers import join_customers
from bot.appointments.staff import StaffActions
from business.preferences import Forgetting, Learner, Preference
from tests.chatting import PARKING, Customer
from tests.standins.model import call, say
from tests.support import MONDAY, add_business


def remembered(customer):
    return {one.kind: one.value for one in customer.rows(Preference)}


def knows(customer, **values):
    customer.say("/help")
    with customer.app.transaction() as tx:
        whose = customer.business.id, customer.business.settings, customer.chat.customer.id
        return [Learner(tx.session, *whose, tx.now).learn(*pair, "said") for pair in values.items()]


@pytest.mark.on_both_databases
def test_a_person_who_was_asked_for_is_suggested_next_time_with_no_extra_turn(customer):
    customer.say("cleaning tomorrow at 3pm with Bruno")
    assert remembered(customer) == {}
    customer.say("yes")
    assert customer.say("book a cleaning on Thursday").startswith("With Bruno again?")
    customer.say("3pm", "yes")
    assert customer.appointments[-1] == ("Cleaning", "Bruno", "Thu 15:00", "booked")
    assert remembered(customer) == {"language": "en", "person": "bruno", "time_of_day": "afternoon"}
    customer.say("book a cleaning on Friday")
    assert customer.choices == ["1:00 PM", "3:00 PM", "9:00 AM", "Anyone"]


@pytest.mark.parametrize(
    "words",
    [
        ["cleaning tomorrow at 10 with Ana"],
        ["cleaning tomorrow at 10", "with someone else"],
        ["book a cleaning tomorrow", "no", "10am"],
        ["whitening tomorrow at 10"],
        ["cleaning for my son tomorrow at 10"],
    ],
)
def test_what_they_say_now_wins_and_one_booking_overturns_no_habit(customer, words):
    knows(customer, person="bruno", time_of_day="afternoon")
    customer.say(*words, "yes")
    assert customer.appointments[0][1:3] == ("Ana", "Tue 10:00")
    assert remembered(customer) == {"language": "en", "person": "bruno", "time_of_day": "afternoon"}


def test_two_bookings_in_a_row_change_a_habit(customer):
    knows(customer, person="bruno", time_of_day="afternoon")
    customer.say("cleaning tomorrow at 10 with Ana", "yes", "book a cleaning Friday at 9am with Ana", "yes")
    assert remembered(customer) == {"language": "en", "person": "ana", "time_of_day": "morning"}


def test_memory_yields_to_the_calendar_and_the_settings(customer):
    knows(customer, person="bruno", language="pt")
    staff = StaffActions(customer.app, customer.business, None)
    staff.block(MONDAY, MONDAY + timedelta(days=2), person="Bruno")
    card = customer.say("cleaning tomorrow at 10")
    assert "Bruno isn't free then" in card and "With Ana" in card
    assert "Bruno" not in customer.say("never mind", "book a cleaning tomorrow")
    add_business(customer.app, staff=[{"name": "Ana"}, {"name": "Carla"}], languages=["en"])
    assert "Bruno" not in customer.say("never mind", "book a cleaning on Friday")
    assert "Usual person: Bruno" in customer.say("/memory")


def test_the_name_and_language_carry_over_to_another_address(customer, worker):
    customer.say("olá, meu nome é Maria Silva")
    second = Customer(worker, customer.business)
    second.send("hi")
    with customer.app.transaction() as tx:
        join_customers(tx, customer.business, customer.chat.customer.id, second.chat.customer.id)
    assert "Olá, Maria!" in second.wait()


@pytest.mark.parametrize(
    ("habit", "asking", "forgetting", "shown"),
    [
        (
            "I always see Bruno",
            "what do you remember about me?",
            "please forget me",
            "person: Bruno (you told",
        ),
        ("prefiro as manhãs", "o que você sabe sobre mim?", "esqueça de mim", "Período: de manhã"),
        ("siempre voy con Ana", "¿qué recuerdas de mí?", "olvídame", "Persona habitual: Ana"),
        ("I prefer afternoons", "/memory", "/forget", "kept until February 29, 2028"),
    ],
)
def test_they_see_and_delete_it_in_the_chat_with_no_model_call(
    customer, model, habit, asking, forgetting, shown
):
    assert shown in customer.say(habit, asking)
    customer.say(forgetting, asking)
    assert (remembered(customer), model.requests, customer.reasons) == ({}, [], [])


def test_words_beside_forget_me_do_not_narrow_it_and_a_question_among_them_is_answered(customer):
    knows(customer, name="Maria", person="ana", time_of_day="morning")
    assert PARKING in customer.say("Forget my name. Do you have parking?")
    assert remembered(customer).keys() == {"person", "time_of_day"}
    assert "anything else done" in customer.say("Forget me, this was my last time")
    assert (remembered(customer), customer.reasons) == ({}, [])


def test_a_request_beside_forget_me_is_acted_on_and_uses_nothing_that_was_forgotten(customer):
    knows(customer, name="Maria", language="en", person="bruno")
    customer.say("forget my name and my language")
    assert (remembered(customer), customer.reasons) == ({"person": "bruno"}, [])
    reply = customer.say("Forget me. Book a cleaning tomorrow")
    assert "I've forgotten" in reply and "Bruno" not in reply
    customer.say("3pm", "yes")
    for words in (
        "forget me and cancel my appointment",
        "/forget cancel it",
        "cancele minha consulta e esqueça de mim",
    ):
        knows(customer, person="bruno")
        customer.say(words)
        assert (remembered(customer), customer.last.choices[0].action) == ({}, "confirm"), words
    customer.say("sim", "forget me, I want to talk to a person")
    assert (customer.appointments[0][-1], customer.reasons) == ("cancelled", ["customer_request"])


def test_what_was_deleted_is_not_learned_again_from_old_bookings(customer):
    customer.say("cleaning tomorrow at 3pm", "yes", "book a cleaning Wednesday at 3pm", "yes", "/memory")
    customer.tap("Forget time of day")
    assert remembered(customer) == {"language": "en", "person": "ana"}
    customer.say("forget me", "book a cleaning Thursday at 3pm", "yes")
    assert remembered(customer) == {"language": "en"}


def test_a_customer_can_decline_memory_and_allow_it_again(customer):
    customer.say("don't remember anything about me", "cleaning tomorrow at 3pm with Bruno", "yes")
    assert "won't remember" in customer.say("I prefer mornings")
    assert remembered(customer) == {}
    customer.say("remember me", "I prefer mornings")
    assert remembered(customer) == {"time_of_day": "morning"}


def test_nothing_outside_the_closed_set_is_kept(customer):
    customer.say(
        "Hi, I'm Diabetic", "remember that I pay by card", "whitening tomorrow at 10 with Ana", "yes"
    )
    assert remembered(customer) == {"language": "en"}
    hostile = {"allergy": "nuts", "person": "whitening", "time_of_day": "after chemo", "name": "4111 1111"}
    assert knows(customer, **hostile) == [False] * 4


def test_switching_it_off_deletes_it_and_stops_learning(customer):
    knows(customer, person="bruno")
    add_business(customer.app, memory={"enabled": False})
    assert remembered(customer) == {}
    customer.say("my name is Maria", "cleaning tomorrow at 3pm with Bruno", "yes")
    assert remembered(customer) == {}
    assert "don't remember customers' preferences" in customer.say("/memory")


def test_it_expires_and_is_exported_and_erased(customer):
    customer.say("/forget")
    knows(customer, person="bruno")
    customer.app.clock.advance(days=366)
    assert "don't remember any" in customer.say("/memory")
    knows(customer, name="Maria")
    apply_retention(customer.app, customer.business)
    with customer.app.read() as session:
        exported = json.loads(export_customer(session, customer.chat.customer.id))
    assert [(one["value"], one["source"]) for one in exported["preferences"]] == [("Maria", "said")]
    erase_customer(customer.app, customer.business, customer.chat.customer.id)
    assert customer.rows(Preference) == customer.rows(Forgetting) == []


def test_a_model_is_told_and_its_tools_apply_the_habits(customer, model):
    knows(customer, name="Maria", person="bruno", time_of_day="afternoon")
    model.script(
        call("find_free_times", services=["Cleaning"], when="tomorrow"),
        say("With Bruno again? Tomorrow there is 1:00 PM or 3:00 PM."),
        call("book_appointment", services=["Cleaning"], when="tomorrow at 3pm"),
    )
    assert "With Bruno again?" in customer.say("anything for a cleaning tomorrow?")
    briefing, times = (json.dumps(request["messages"][-1]) for request in model.requests)
    assert "name: Maria" in briefing and "usually sees Bruno; prefers the afternoon" in briefing
    assert "with Bruno and at their time of day:\\nTuesday 2027-03-02: 13:00" in times
    customer.say("3pm", "yes")
    assert (customer.appointments, len(model.requests)) == ([("Cleaning", "Bruno", "Tue 15:00", "booked")], 3)


def test_a_person_asked_for_through_a_model_is_learned(customer, model):
    model.script(call("book_appointment", services=["Cleaning"], when="tomorrow at 3pm", staff="Bruno"))
    customer.say("cleaning tomorrow at 3pm with Bruno", "yes")
    assert remembered(customer)["person"] == "bruno"
