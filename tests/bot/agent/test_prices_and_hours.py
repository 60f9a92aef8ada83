"""Customers, staff and the model get the settings' prices and hours, and each service's own price."""

import json

import pytest

from bot.agent.suggest import suggest_reply
from bot.conversations.chats import lock_chat
from bot.conversations.drafts import find_draft, save_draft
from tests.bot.agent.support import another
from tests.chatting import Customer, open_clinic
from tests.standins.model import call, say
from tests.support import add_business

SALON = {
    "services": [
        {"name": "Women's haircut", "minutes": 45, "price": "80"},
        {"name": "Men's haircut", "minutes": 30, "price": "40"},
        {"name": "Colour", "minutes": 90, "price": "95"},
    ],
    "staff": [],
}
FAQ = """id,question,answer
kids,How much is a kids haircut?,It's $25 for under 12s.
gel,How much is a gel manicure?,$35 including removal.
both,How much is a cut and colour?,$140 together.
wash,Does a ladies cut include a wash?,"Yes, a ladies cut is $65, and we wash first."
list,What are your prices for cuts?,"Ladies cut $65, gents cut $33."
evening,Can I come after work?,We're open until 9pm on Thursdays.
cancel,Can I cancel on the day?,"Yes, until two hours before."
move,Can I move my appointment to another stylist?,Just ask at the desk.
stylist,Can I speak to the stylist before my appointment?,Chats are free.
"""


@pytest.fixture
def salon(app):
    return open_clinic(app, FAQ, **SALON)


@pytest.fixture
def client(worker, salon):
    return Customer(worker, salon)


def test_the_settings_win_whatever_the_wording(client):
    cases = [
        ("How much is a ladies cut?", "$80.00"),
        ("How much is a men's haircut at the moment?", "$40.00"),
        ("a women's haircut for my mum?", "$80.00"),
        ("¿Cuánto cuesta un corte de hombre?", "40"),
        ("Does a ladies cut include a wash?", "a ladies cut is $80.00"),
        ("What are your prices for cuts?", "Ladies cut $80.00, gents cut $40.00."),
        ("Can I come after work?", "6:00 PM"),
        ("how much for cut and colour?", "$140"),
        ("what do you charge for children's cuts", "$25"),
    ]
    for question, right in cases:
        reply = another(client).say("How much is a kids haircut?", question)
        assert right in reply, question
        assert not any(old in reply for old in ("65", "33", "9pm")), question


def test_a_new_price_holds_from_the_next_message(app, client):
    assert "$80.00" in client.say("Does a ladies cut include a wash?")
    add_business(app, **SALON | {"services": [{"name": "Women's haircut", "minutes": 45, "price": "85"}]})
    assert "$85.00" in client.say("Does a ladies cut include a wash?")


def test_the_model_reads_no_old_price_or_hours(model, client):
    model.script(call("search_knowledge", query="open after work"), say("A ladies cut is $80.00."))
    client.say("Does a ladies cut include a wash?")
    told = json.dumps(model.requests)
    assert "a ladies cut is $80.00" in told
    assert "Our opening hours" in told
    assert not any(old in told for old in ("$65", "$33", "9pm"))


def test_no_service_gets_the_price_of_another(app, worker):
    business = open_clinic(app, "\n".join(FAQ.splitlines()[:3]), services=[], staff=[])
    for question in (
        "a women's haircut for my mum?",
        "How much is a haircut?",
        "How much is a haircut for my husband?",
        "How much is a kids colour?",
        "how much is an acrylic manicure?",
        "how much is a gel pedicure?",
        "how much is a manicure?",
    ):
        client = Customer(worker, business)
        assert "$" not in client.say(question), question
        with app.transaction() as tx:
            save_draft(tx, lock_chat(tx.session, client.chat_id), None)
        suggest_reply(worker, client.chat_id)
        with app.read() as session:
            assert "$" not in find_draft(session, client.chat_id).text, question


@pytest.mark.parametrize(
    ("question", "answer"),
    [
        ("Can I cancel on the day?", "until two hours before"),
        ("Hi, can i cancel on the day? Thanks", "until two hours before"),
        ("Can I cancel on the day? And how much is colour?", "until two hours before"),
        ("Can I move my appointment to another stylist?", "ask at the desk"),
        ("Can I speak to the stylist before my appointment?", "Chats are free"),
    ],
)
def test_a_taught_question_asked_word_for_word_gets_its_answer(client, question, answer):
    client.say("book a colour tomorrow at 10am", "yes")
    assert answer in client.say(question)
    assert [status for *_, status in client.appointments] == ["booked"]
