"""Variants, classes, series and questions with a scripted model."""

import json

import pytest

from bot.appointments.staff import StaffActions
from business.calendar.tables import Appointment, WaitlistEntry
from business.customers import add_customer
from tests.standins.model import call, fact, question, reply, say, show, text_in
from tests.studio import BITTEN, STUDIO, march

WEEKLY = call("book_appointment", services=["Massage"], when="Tuesday at 10am", staff="Ana", repeat_dates=3)
ASK = reply(show(BITTEN))


@pytest.fixture
def customer(model, customer_of):
    return customer_of(**STUDIO)


def taken(customer, service, start, **more):
    with customer.app.transaction() as tx:
        other = add_customer(tx.session, customer.business, "Leo", "", tx.now).id
    StaffActions(customer.app, customer.business, None).create(other, [service], start, person="Ana", **more)


def own(customer):
    return customer.rows(Appointment, customer_id=customer.chat.customer.id)


def trim(answer, verdict):
    return call(
        "book_appointment",
        services=["Nail trim"],
        when="tomorrow at 3pm",
        answers=[answer],
        verdicts=[verdict],
    )


def test_a_true_variant_price_passes_the_check_and_an_invented_one_does_not(customer, model):
    true = "A large dog is $75.00, or $95.00 with Bruno."
    model.script(reply(fact("A large dog is $85.00.", "Groom:")), reply(fact(true, "Groom:")))
    answer = customer.say("how much to groom my labrador?")
    assert true in answer and "$85" not in answer
    prompt = text_in(model.requests[0])
    assert (
        "Large dog with Bruno: 90 minutes, $95.00" in prompt and "on Thursday: 60 minutes, $70.00" in prompt
    )
    assert "Wednesday 17:00 with Ana, 3 places in all" in prompt


def test_a_pet_is_booked_at_its_variants_price_and_is_known_next_time(customer, model):
    groom = {"services": ["Groom"], "staff": "Bruno"}
    model.script(
        call(
            "book_appointment",
            **groom,
            when="tomorrow 3pm",
            variants=["Large dog"],
            for_name="Milo",
            for_kind="dog",
        ),
        call("book_appointment", **groom, when="Friday 3pm", variants=["Large dog"], for_name="dog"),
        call("book_appointment", **groom, when="Friday 4pm", for_name="Milo"),
    )
    card = customer.say("groom for my big dog Milo tomorrow 3pm with Bruno")
    assert "Groom (Large dog)" in card and "For: Milo\nPrice: $95.00" in card
    customer.say("yes")
    assert "For: Milo" in customer.say("and my dog again on Friday at 3pm")
    assert "booked for Milo (dog), last as: Large dog" in text_in(model.requests[1])
    assert "Groom (Large dog)" in customer.say("make it 4pm")


def test_arguments_that_a_business_has_no_use_for_are_not_offered(model, customer_of):
    model.script(say("Hello!"))
    customer_of().say("do you have parking?")
    offered = json.dumps(model.requests[0]["tools"])
    assert "repeat_dates" in offered and "variants" not in offered and "also_for" not in offered


def test_a_class_shows_its_places_left_and_takes_several_at_once(customer, model):
    taken(customer, "Reformer", march(3, 17))
    model.script(
        call("find_free_times", services=["Reformer"], when="this week"),
        reply(show("can be booked")),
        call("book_appointment", services=["Reformer"], when="Wednesday 5pm", also_for=["Tom"]),
    )
    assert "Wednesday, March 3 at 5:00 PM (places left: 2)" in customer.say("what classes are on this week?")
    assert "For: you and Tom\nEach place: $20.00\nIn all: $40.00" in customer.say(
        "book me and Tom on Wednesday"
    )
    assert "For: you and Tom" in customer.say("yes")
    model.script(call("cancel_appointment", appointment_id=own(customer)[0].id))
    receipt = customer.say("please cancel my own place", "yes")
    assert "For: Tom" in receipt.partition("This has not been cancelled")[2]


def test_a_full_class_is_said_to_be_full_and_can_be_waited_for(customer, model):
    taken(customer, "Reformer", march(3, 17), also_for=["A", "B"])
    model.script(
        call("find_free_times", services=["Reformer"], when="Wednesday"),
        call("join_waitlist", services=["Reformer"], when="Wednesday 5pm", also_for=["Tom"]),
        reply(),
    )
    assert "on the waitlist" in customer.say("me and Tom want reformer on Wednesday, we'll wait if need be")
    assert "17:00 with Ana: full" in text_in(model.requests[1]) and "2027-03-10" in text_in(model.requests[1])
    assert customer.rows(WaitlistEntry)[0].also_for == ["Tom"]


@pytest.mark.on_both_databases
def test_a_series_is_one_card_and_its_rest_moves_and_is_cancelled_together(customer, model):
    taken(customer, "Massage", march(9, 10))
    every = {
        "when": "every Tuesday and Thursday at 10am",
        "repeat_on": ["tue", "thu"],
        "repeat_until": "March 16",
    }
    model.script(call("book_appointment", services=["Massage"], staff="Ana", **every))
    card = customer.say("massage with Ana Tuesdays and Thursdays at 10 until the 16th")
    assert "- Thursday, March 11 at 10:00 AM: $70.00" in card and "In all: $300.00" in card
    assert "left out:\n- Tuesday, March 9 at 10:00 AM: taken" in card
    assert "March 16 at 10:00 AM" in customer.say("yes")
    ids = [one.id for one in own(customer)]
    model.script(
        call("reschedule_appointment", appointment_id=ids[2], when="2pm", with_later_dates=True),
        call("cancel_appointment", appointment_id=ids[1], with_later_dates=True),
    )
    assert "have been moved" in customer.say("move them to 2pm from the 11th on", "yes")
    assert [one.starts_at for one in own(customer)] == [
        march(2, 10),
        march(4, 10),
        march(11, 14),
        march(16, 14),
    ]
    assert "cancel them all?" in customer.say("please cancel all but the first")
    customer.say("yes")
    assert [one.status for one in own(customer)] == ["booked", "cancelled", "cancelled", "cancelled"]


def test_a_yes_after_a_date_has_gone_books_nothing_and_offers_the_others(customer, model, clock):
    model.script(WEEKLY)
    customer.say("three weekly massages with Ana from Tuesday at 10")
    clock.advance(minutes=11)
    taken(customer, "Massage", march(9, 10))
    again = customer.say("yes")
    assert "nothing was changed" in again and "March 9 at 10:00 AM: taken" in again and own(customer) == []
    customer.say("yes")
    assert [one.starts_at for one in own(customer)] == [march(2, 10), march(16, 10)]


def test_words_that_ask_for_a_series_are_not_booked_as_one_date(customer, model):
    model.script(
        call("book_appointment", services=["Massage"], when="every Tuesday at 10am"),
        reply(question("For how many weeks?")),
    )
    assert "For how many weeks?" in customer.say("a massage every Tuesday at 10")
    assert "repeat_dates or repeat_until" in text_in(model.requests[1])


@pytest.mark.parametrize(("said", "answer", "verdict"), [("yes, he has", "no", "no"), ("no", "no", "yes")])
def test_a_forbidding_verdict_from_code_or_from_the_model_wins(customer, model, said, answer, verdict):
    model.script(ASK, trim(answer, verdict))
    assert "No biters." in customer.say("nail trim tomorrow at 3pm", said)
    assert "Confirm" not in customer.choices


def test_a_model_cannot_answer_a_question_that_was_never_put(customer, model):
    model.script(
        trim("no", "no"), reply(question("Has he ever bitten?") | {"sources": [BITTEN]}), trim("no", "no")
    )
    assert "Has he ever bitten?" in customer.say("nail trim tomorrow at 3pm")
    assert "bitten anyone: No, never" in customer.say("No, never")
    assert "You're booked" in customer.say("yes")


def test_an_unclear_answer_is_asked_again_and_then_goes_to_staff(customer, model):
    model.script(ASK, trim("no", "no"), ASK, trim("no", "no"))
    assert BITTEN in customer.say("nail trim tomorrow at 3pm", "he is a rescue, who knows")
    assert "our team needs to decide" in customer.say("hard to say")
    [handoff] = customer.handoffs
    assert "hard to say" in handoff.summary and own(customer) == []


@pytest.mark.parametrize(
    ("language", "asked"), [("de", "Geht eine Massage am Freitag?"), ("pt", "Tem massagem na sexta?")]
)
def test_a_models_english_dates_are_read_in_a_chat_in_another_language(model, customer_of, language, asked):
    customer = customer_of(**STUDIO | {"languages": [language]})
    model.script(
        call("book_appointment", services=["Massage"], when="Friday at 10am", repeat_until="March 12")
    )
    customer.say(asked, "1")
    assert [one.starts_at for one in own(customer)] == [march(5, 10), march(12, 10)]
