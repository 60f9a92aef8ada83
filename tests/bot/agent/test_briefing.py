"""What a model is sent, read off the wire, and that a faithful reply to it gets through."""

import json

import pytest

from business.calendar.tables import Appointment
from tests.chatting import FAQ, INSURANCE, open_clinic
from tests.standins.model import call, say, sources_in


@pytest.fixture
def too_many(monkeypatch):
    """So many passages make a knowledge base too large for the prefix, and fill a search's results."""
    monkeypatch.setattr("bot.documents.cache.SMALL_PASSAGES", 12)
    return 13


def context(request):
    return request["messages"][-1]["content"][-1]["text"]


def result(request):
    return request["messages"][-1]["content"][0]["content"]


def test_the_prefix_gives_the_languages_other_names_and_working_days(customer_of, model):
    staff = [{"name": "Ana"}, {"name": "Bruno", "aliases": ["BB"], "hours": {"sat": ["09:00-13:00"]}}]
    model.script(say("Bruno works only on Saturdays."))
    customer_of(staff=staff, languages=["es", "en"], assistant={"other_languages": False}).say(
        "when is BB in?"
    )
    [request] = model.requests
    system = request["system"][0]["text"]
    for told in ("if it is Spanish or English", "Bruno works only on Saturday.", "Bruno (BB)", "limpeza"):
        assert told in system
    assert "Ana works" not in system and '"title"' not in json.dumps(request["tools"])


def test_a_follow_up_gets_the_last_answers_passage_as_it_reads_now(customer_of, model, app, too_many):
    others = "".join(f"q{n},Sorry what was that {n}?,Sorry about that.\n" for n in range(too_many))
    customer = customer_of(faq=FAQ + others)
    model.script(say("A missed appointment costs $35."), say("It's $35."), say("It's $38."))
    customer.say("what is your cancellation policy?")
    open_clinic(app, faq=FAQ.replace("$35", "$38") + others)
    assert customer.say("sorry, I did not catch the number that you wrote there") == "It's $38."
    assert "policy? (in faq.csv)\nA missed appointment costs $38." in context(model.requests[1])
    model.script(say("A missed appointment costs $38."))
    customer.say("what is your cancellation policy?")
    model.script(say("A missed appointment costs $38."))
    customer.say("sorry, my screen is cracked, would you write it out once more")
    assert customer.sources == ["late-fee"]


def test_a_list_of_free_times_says_where_it_was_cut(customer, model):
    for when in ("next week", "tomorrow"):
        model.script(call("find_free_times", services=["Cleaning"], when=when), say("Which suits you?"))
        customer.say(f"anything for a cleaning {when}?")
    assert ["Later days" in result(request) for request in model.requests[1::2]] == [True, False]


def test_a_time_that_only_lacks_an_answer_may_be_called_free(customer_of, model):
    customer = customer_of(services=[{"name": "Cleaning", "minutes": 30, "questions": ["Any allergies?"]}])
    reply = "Tomorrow at 3pm is free. Any allergies?"
    model.script(call("book_appointment", services=["Cleaning"], when="tomorrow at 3pm"), say(reply))
    assert reply in customer.say("a cleaning tomorrow at 3pm")


def test_joining_the_waitlist_may_be_reported(customer, model):
    reply = "I've added you to the waitlist for Sunday."
    model.script(call("join_waitlist", services=["Cleaning"], when="Sunday"), say(reply))
    assert reply in customer.say("put me on the waitlist for a cleaning on sunday")


def test_once_staff_have_been_asked_the_model_may_say_so(customer, model):
    reply = "Our team will get back to you here."
    model.script(call("hand_off", reason="answer_not_found"), say(reply))
    assert customer.say("do you do implants?", "so what happens now?") == reply


def test_the_model_and_the_verifier_are_told_what_the_last_card_did(customer, model):
    model.script(call("book_appointment", services=["Cleaning"], when="tomorrow at 3pm"))
    customer.say("a cleaning tomorrow at 3pm", "yes")
    own = customer.rows(Appointment)[0].id
    moved, cancelled = "Yes, it's been moved to tomorrow at 4pm.", "Yes, it's cancelled."
    model.script(call("reschedule_appointment", appointment_id=own, when="4pm"), say(moved))
    assert customer.say("make it 4", "yes", "did that go through?") == moved
    model.script(call("cancel_appointment", appointment_id=own), say(cancelled))
    assert customer.say("cancel it", "yes", "so that's all sorted then?") == cancelled
    for body, did in zip(model.verifications, ("it was moved to this time", "it was cancelled"), strict=True):
        assert any(kind == "appointment" and did in text for kind, text in sources_in(body).values())


def test_a_small_knowledge_base_is_whole_in_the_prefix(customer, model):
    model.script(say("Hello."))
    customer.say("hello")
    assert all(row.split(",")[2] in model.requests[0]["system"][0]["text"] for row in FAQ.splitlines()[1:])


def test_in_a_large_knowledge_base_each_question_is_searched(customer_of, model, too_many):
    others = "".join(
        f"q{n},Is parking bay {n} wide enough for a van?,Bay {n} takes a van.\n" for n in range(too_many)
    )
    model.script(say("Hello."))
    customer_of(faq=FAQ + others).say(
        "Is there a parking bay that is wide enough for a big van? Which insurers do you take?"
    )
    [request] = model.requests
    assert INSURANCE in context(request) and "takes a van" in context(request)
    assert INSURANCE not in request["system"][0]["text"]


def test_an_address_that_the_customer_gave_earlier_may_be_repeated(customer, model):
    model.script(say("Thanks."), say("You said 22 Mill Lane."))
    assert customer.say("I live at 22 Mill Lane", "which address did I give?") == "You said 22 Mill Lane."
