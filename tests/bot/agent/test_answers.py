"""Questions, with no model. It is Monday 1 March 2027, 09:00 in New York."""

from datetime import timedelta

import pytest

from business.businesses import Business
from tests.bot.agent.support import another
from tests.chatting import INSURANCE, PARKING


def test_answers_in_the_sources_own_words_and_records_the_source(customer):
    assert PARKING in customer.say("is there somewhere to park?")
    assert customer.sources == ["parking"]
    assert customer.reasons == []


def test_only_the_first_reply_says_that_it_is_automated_and_how_to_reach_a_person(customer):
    first = customer.say("do you have parking?")
    assert "automated" in first and '"person"' in first
    assert len(customer.received) == 1
    assert customer.say("do you accept insurance?") == INSURANCE


@pytest.mark.parametrize(
    ("greeting", "word"), [("hello", "person"), ("bom dia", "atendente"), ("hola", "agente")]
)
def test_the_word_that_the_introduction_names_reaches_a_person(customer, greeting, word):
    assert f'"{word}"' in customer.say(greeting)
    customer.say(word)
    assert customer.reasons == ["customer_request"]


def test_two_questions_get_two_answers_in_one_message(customer):
    reply = customer.say("do you have parking and do you accept insurance?")
    assert PARKING in reply and INSURANCE in reply
    assert customer.sources == ["parking", "insurance"]


def test_the_half_that_has_no_answer_goes_to_staff_by_name(customer):
    reply = customer.say("Do you have parking? Do you sell electric scooters?")
    assert PARKING in reply and 'As for "Do you sell electric scooters?"' in reply
    assert [handoff.evidence["message"] for handoff in customer.handoffs] == [
        "Do you sell electric scooters?"
    ]


def test_greetings_thanks_and_noise_get_a_reply_and_no_handoff(customer):
    for text in ("hi", "thanks!", "ok", "👍", "???", "asdfghjkl", "obrigado", "buenas tardes", "no thanks"):
        customer = another(customer)
        assert customer.say(text) and customer.reasons == [], text


def test_the_price_of_something_unlisted_is_not_given(customer):
    assert "$" not in customer.say("how much is a dental implant?")
    [handoff] = customer.handoffs
    assert handoff.reason == "answer_not_found"
    assert handoff.evidence["message"] == "how much is a dental implant?"


def test_a_price_that_may_be_for_something_else_is_offered_not_stated(customer):
    assert "$" not in customer.say("how much is a deep cleaning?")
    assert customer.choices[0] == "Price of Cleaning" and customer.choices[-1] == "None of these"
    assert "Cleaning: $90.00" in customer.say("1")


def test_none_of_these_hands_off_the_original_question(customer):
    customer.say("how much is a deep cleaning?", "none of these")
    assert [handoff.evidence["message"] for handoff in customer.handoffs] == ["how much is a deep cleaning?"]


def test_prices_come_from_the_settings_even_when_a_document_is_stale(customer_of):
    customer = customer_of(faq="question,answer\nHow much is a cleaning?,A cleaning costs $60.\n")
    reply = customer.say("how much is a cleaning?")
    assert "$90.00" in reply and "$60" not in reply


def test_a_service_is_known_by_its_name_in_another_language(customer):
    assert "250" in customer.say("cuánto cuesta el blanqueamiento?")


def test_a_service_with_no_listed_synonym_is_known_by_its_meaning(customer_of):
    services = [{"name": name, "minutes": 30, "price": "70.00"} for name in ("Swimming", "Tennis")]
    customer = customer_of(services=services, staff=[])
    assert "Swimming: " in customer.say("¿cuánto cuesta la natación?")


def test_follow_ups_keep_their_subject(customer):
    assert "9:00 AM to 12:00 PM" in customer.say("what time do you open?")
    assert customer.say("and on Saturday?") == "On Saturday, March 6 we're open 9:00 AM to 1:00 PM."
    customer.say("do you do whitening?")
    assert "$250.00" in customer.say("how much is it?")


def test_a_closed_day_outranks_the_weekly_hours(customer_of):
    assert "closed on Tuesday, March 2" in customer_of(closed_days=["2027-03-02"]).say(
        "are you open tomorrow?"
    )


def test_replies_follow_the_customers_language(customer):
    assert "horário de funcionamento" in customer.say("qual é o horário de funcionamento de vocês?")
    assert "horario de atención" in customer.say("¿cuál es su horario de atención?")
    assert "aquí" in customer.say("ok").lower()


def test_a_notice_comes_before_the_answer_until_it_expires(customer, app, clock):
    with app.transaction() as tx:
        business = tx.session.get(Business, customer.business.id)
        business.notice, business.notice_until = "The lot is flooded.", tx.now + timedelta(hours=2)
    reply = customer.say("do you have parking?")
    assert reply.index("The lot is flooded.") < reply.index(PARKING)
    clock.advance(hours=3)
    assert customer.say("where can I park?") == PARKING


def test_it_admits_to_being_a_bot_without_handing_off(customer):
    assert "not a person" in customer.say("are you a bot?")
    assert customer.reasons == []


def test_what_it_cannot_read_gets_a_helpful_reply(customer):
    assert "can't see photos" in customer.say("", kind="media", details={"unreadable": "photo"})
    assert customer.choices == ["Talk to a person"]
    assert customer.say("", kind="reaction") == ""
