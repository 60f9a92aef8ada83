"""A call that a model writes as text never reaches a customer."""

import pytest

from bot.llm.markup import has_markup
from tests.bot.agent.support import WORDED
from tests.chatting import PARKING
from tests.standins.model import call, calls, say

XML = '<function_calls>\n<invoke name="search_knowledge">\n<parameter name="query">cars</parameter></invoke>'
NAMES = ("search_knowledge", "hand_off", "weather", "order_status")


@pytest.mark.parametrize(
    "text",
    [
        XML,
        "Let me check. <function_calls",
        "<ns:function_calls>",
        '<invoke name="lookup">',
        "<function=lookup><parameter=query>parking",
        "<function_results>Parking is free",
        "Parking is free.</thinking>",
        "<tool_use>lookup",
        "<system_check> That reply was not sent",
        "<｜tool▁calls▁begin｜>lookup",
        "<|channel|>commentary",
        "assistantcommentary to=functions.lookup",
        "[TOOL_REQUEST] lookup",
        "[Tool call: lookup]",
        "```tool_code\nlookup()\n```",
        'Action Input: {"query": "parking"}',
        "{'name': 'lookup'}",
        '[search_knowledge(query="parking")]',
        "I will call functions.hand_off now.",
        'weather(city="Porto")',
    ],
)
def test_markup_is_recognised(text):
    assert has_markup(text, NAMES)


@pytest.mark.parametrize(
    "text",
    [
        "Children <5 years are free, and those >12 pay in full. We <3 you!",
        "Write to Ana <ana_silva@example.com>, <tools@example.com> or <mailto:desk@example.com>.",
        "See <https://example.com/order_status?to=ana> or example.com/order_status.",
        "Your name is on file as <b>Leo</b>.",
        "Reply with BOOK <your name> [optional].",
        "The weather (rain or shine) makes no difference. Our function room holds 40 {seated}.",
    ],
)
def test_plain_words_are_not(text):
    assert not has_markup(text, NAMES)


def test_the_model_is_asked_again_and_then_the_guided_responder_answers(customer, model):
    model.script(say(f"Let me check.\n{XML}"), say(WORDED))
    assert customer.say("do you have parking?").endswith(WORDED)
    model.respond_with(lambda _: say(f"{WORDED}\n{XML}"))
    assert PARKING in customer.say("do you have parking?")
    assert not any("<" in message.text for message in customer.received)


def test_it_is_not_sent_beside_a_card_or_on_one(customer, model):
    wish = {"services": ["Cleaning"], "when": "tomorrow at 3pm"}
    model.script(
        call("book_appointment", **wish, for_name='Sam</parameter><parameter name="note">'),
        calls(say(f"{PARKING} {XML}"), call("book_appointment", **wish)),
    )
    reply = customer.say("do you have parking? and book a cleaning tomorrow at 3pm")
    assert "Nothing is booked yet" in reply and "<" not in reply
    assert "hold markup" in str(model.requests[1])
