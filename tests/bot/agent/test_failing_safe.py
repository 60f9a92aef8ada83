"""Emergencies, opt-outs, long messages and robots, through whole turns."""

from datetime import timedelta
from itertools import pairwise

import pytest
from flask import Flask
from sqlalchemy import select

from bot.agent.bursts import LONGEST_TEXT
from bot.agent.trace import TurnRecord
from bot.appointments.merge_customers import join_customers
from bot.channels.whatsapp.twilio.webhooks import twilio_webhooks
from bot.conversations.chats import Chat
from bot.conversations.handoffs import Handoff
from bot.conversations.messages import Message
from bot.conversations.ownership import staff_reply
from tests.bot.channels.office import PUBLIC_URL
from tests.chatting import INSURANCE, PARKING, open_clinic
from tests.support import run_jobs

ADVICE = "emergency number"
ON_CALL = "Call our on-call dentist on +1 202 555 0199."
STORY = "We moved house in the spring and the garden took up most of our time. "
AWAY = "Thank you for contacting us. We are away at the moment and will reply as soon as we can."


@pytest.fixture
def whatsapp(whatsapp, app, environment):
    whatsapp.public_url = environment["PUBLIC_URL"] = PUBLIC_URL
    flask_app = Flask(__name__)
    flask_app.register_blueprint(twilio_webhooks(app, join_customers))
    return whatsapp.point_at(flask_app)


@pytest.fixture
def phone(worker, whatsapp):
    """Write on WhatsApp, let the worker run, and get all that the phone has received."""
    open_clinic(worker.app)

    def say(*texts, lanes=("turns", "sends", "requests")):
        for text in texts:
            whatsapp.say(text)
        run_jobs(worker, lanes)
        return whatsapp.texts()

    return say


@pytest.fixture
def flood(worker, whatsapp, monkeypatch):
    """`flood()` writes until the chat is paused, which here takes three messages and not thirty."""
    monkeypatch.setattr("bot.conversations.rate_limit.FLOODS", ((3, timedelta(minutes=1), 60),))

    def flood():
        for number in range(5):
            whatsapp.say(str(number))
        assert rows(worker.app, Message, status="slowed")

    return flood


def rows(app, table, **where):
    with app.read() as session:
        return session.scalars(select(table).filter_by(**where).order_by(table.id)).all()


def run_due_jobs(worker):
    """As a worker would now: a flood's pause goes on."""
    jobs = worker.app.queue.jobs
    paused = [job for job in jobs if job.name == "end_pause"]
    for job in paused:
        jobs.remove(job)
    run_jobs(worker)
    jobs += paused


@pytest.mark.parametrize(
    "filler", [STORY * 60, "x" * 4050, "and so on " * 420], ids=["prose", "word", "run-on"]
)
def test_an_emergency_is_found_at_the_end_of_a_long_message(customer, filler):
    assert ADVICE in customer.say(f"{filler} I can't breathe")
    assert customer.reasons == ["emergency"]


def test_a_request_is_found_at_the_end_of_a_long_burst(customer):
    for _ in range(3):
        customer.send(STORY * 30)
    assert PARKING in customer.say("Do you have parking?")


def test_a_message_past_the_limit_is_kept_whole_and_goes_to_staff(customer):
    text = f"{STORY}{'x' * (LONGEST_TEXT // 10)}. " * 10  # few words, which are quick to read
    assert "too long for me" in customer.say(text)
    assert customer.rows(Message, direction="in")[0].text == text
    assert customer.reasons == ["answer_not_found"]


def test_every_question_of_a_message_is_answered_or_goes_to_staff(customer):
    reply = customer.say(
        "Do you have parking? Do you accept insurance? How much is whitening? "
        "What is your cancellation policy? Do you sell kayaks?"
    )
    assert all(answer in reply for answer in (PARKING, INSURANCE, "$250", "$35"))
    assert "kayaks" in customer.handoffs[0].evidence["message"]


def test_the_assistant_goes_on_helping_after_the_advice(customer):
    reply = customer.say("My dad is having a heart attack. Do you have parking?")
    assert reply.startswith("If this is an emergency") and PARKING in reply
    assert INSURANCE in customer.say("Do you accept insurance?")
    assert customer.chat.reason == "emergency" and customer.chat.waiting_since


def test_the_advice_is_not_followed_by_guesses(customer):
    reply = customer.say("my son is choking, what do I do?")
    assert ADVICE in reply and "don't have the answer" not in reply
    assert (customer.reasons, customer.choices) == (["emergency"], [])


def test_an_ok_to_the_advice_confirms_no_card(customer):
    customer.say("Book a cleaning tomorrow at 3pm", "my wife just collapsed", "ok")
    assert customer.appointments == []


def test_a_second_emergency_gets_the_advice_again_in_other_words(customer):
    first, second = customer.say("I can't breathe"), customer.say("he's not breathing")
    assert ADVICE in second and second not in first


def test_a_thank_you_after_an_answered_emergency_is_not_urgent(customer):
    customer.say("I can't breathe")
    customer.staff(staff_reply, "An ambulance is on its way.")
    customer.say("Thank you so much")
    assert customer.chat.waiting_since and customer.chat.reason is None
    customer.say("now my son is choking")
    assert customer.chat.reason == "emergency"


def test_anger_while_waiting_for_staff_adds_its_reason(customer):
    customer.say("Can I talk to a person?")
    assert customer.say("this is ridiculous, you are useless") == ""
    assert customer.reasons == ["customer_request", "negative_sentiment"]
    assert customer.chat.reason == "negative_sentiment"


@pytest.mark.parametrize(
    "emergency",
    [{"urgent_line": ON_CALL}, {"reply": f"{ON_CALL} I've alerted our team."}],
    ids=["own", "reply"],
)
def test_the_urgent_care_line_is_told_when_asked_and_after_hours(customer_of, clock, emergency):
    customer = customer_of(emergency=emergency)
    reply = customer.say("Is there a number I can ring for emergencies at night?")
    assert reply.endswith(ON_CALL) and customer.reasons == []
    assert ON_CALL not in customer.say("Do you sell kayaks?")
    clock.advance(hours=12)
    assert ON_CALL in customer.say("Can I talk to a person?")


def test_an_emergency_does_not_wait_for_the_answer_to_an_earlier_message(phone):
    (advice,) = phone("Do you have parking?", "my dad isn't breathing", lanes=("requests", "sends"))
    assert ADVICE in advice
    assert [ADVICE in text for text in phone()] == [True, False] and PARKING in phone()[1]


def test_an_emergency_does_not_wait_out_a_flood(phone, worker, whatsapp):
    for text in [*map(str, range(32)), "I cant breathe", "he is choking", "I cant breathe"]:
        whatsapp.say(text)
    run_due_jobs(worker)
    assert sum(ADVICE in text for text in whatsapp.texts()) == 1
    assert rows(worker.app, Handoff, reason="emergency")


@pytest.mark.parametrize(
    ("texts", "ends_opted_out"),
    [
        (["START", "STOP"], True),
        (["START", "don't text this number again"], True),
        (["STOP", "START", "STOP"], True),
        (["STOP", "START"], False),
    ],
)
def test_the_last_word_on_messages_counts_in_a_flood(phone, worker, whatsapp, flood, texts, ends_opted_out):
    flood()
    for text in texts:
        whatsapp.say(text)
        run_due_jobs(worker)
    assert opted_out(worker.app)
    phone()
    assert opted_out(worker.app) == ends_opted_out


def opted_out(app):
    (chat,) = rows(app, Chat)
    return bool(chat.address.opted_out_at)


@pytest.mark.parametrize(
    "text", ["don't text this number again", "STOP STOP STOP", "Unsubscribe\nSent from my phone"]
)
def test_an_opt_out_in_ordinary_words_is_honoured(customer, text):
    assert "we won't send you reminders" in customer.say(text)
    assert customer.chat.address.opted_out_at and customer.reasons == []


def test_a_request_beside_an_opt_out_is_met(customer):
    customer.say("Book a cleaning tomorrow at 3pm", "yes")
    reply = customer.say("Please cancel my appointment, and stop sending me messages")
    assert customer.chat.address.opted_out_at and "Cleaning" in reply
    customer.say("yes")
    assert customer.appointments[0][-1] == "cancelled"


@pytest.mark.parametrize(
    "away",
    [
        lambda _: AWAY,
        lambda number: f"{AWAY} Your ticket number is {number * 7919}.",
        lambda number: [AWAY, "Our office is closed, please try again on another day."][number % 2],
        lambda _: "Thanks!",
        lambda _: f"{AWAY} If you can't breathe, call an ambulance. Reply STOP to unsubscribe.",
    ],
    ids=["same", "ticket", "rotating", "short", "alarming"],
)
@pytest.mark.parametrize("hours", [0, 12], ids=["open", "closed"])
def test_an_away_message_gets_only_a_few_replies(phone, worker, clock, away, hours):
    clock.advance(hours=hours)
    for number in range(12):
        replies = phone(away(number))
    assert len(replies) <= 6
    assert len(rows(worker.app, Handoff, reason="assistant_error")) <= 1 <= len(rows(worker.app, Handoff))


def test_a_robot_that_never_repeats_itself_is_stopped_and_a_person_is_then_answered(phone, worker):
    for thing in ("kayaks", "violins", "tents", "pianos", "ladders", "kites", "canoes", "drums", "skis"):
        replies = phone(f"Do you sell {thing}?")
    assert len(replies) == 6
    assert all(one != other for one, other in pairwise(replies))
    (handoff,) = rows(worker.app, Handoff, reason="assistant_error")
    assert "automatic sender" in handoff.summary
    assert phone("Do you have parking?")[-1] == PARKING


def test_the_ok_of_an_opt_out_confirms_no_card(customer):
    customer.say("Book a cleaning tomorrow at 3pm", "Ok, stop messaging me")
    assert customer.chat.address.opted_out_at and customer.appointments == []


def test_a_request_for_a_person_beside_an_opt_out_is_met(customer):
    customer.say("Stop texting me. I want to speak to the manager.")
    assert customer.chat.address.opted_out_at and customer.reasons == ["customer_request"]
    assert customer.rows(TurnRecord)[-1].outcome == "opted_out"


def test_an_old_alarm_does_not_hold_back_the_advice_for_a_new_one(phone, worker, whatsapp, flood, clock):
    phone("I can't breathe")
    clock.advance(days=3)
    flood()
    whatsapp.say("my son is choking")
    run_due_jobs(worker)
    assert sum(ADVICE in text for text in whatsapp.texts()) == 2


def test_a_request_for_a_person_is_answered_after_any_number_of_dead_ends(phone):
    for text in ("hi", "thanks", "hello", "Do you sell kayaks?", "Do you sell violins?", "ok thanks"):
        phone(text)
    assert "passed this chat" in phone("Can I talk to a person?")[-1]


@pytest.mark.parametrize(
    "parts",
    [
        ["Ticket {} opened. Opening hours: 9am to 5pm."],
        ["Thanks for your message!", "If you cannot breathe, call an ambulance."],
    ],
    ids=["short ticket", "two parts"],
)
def test_other_kinds_of_away_message_are_stopped_too(phone, parts):
    for number in range(8):
        replies = phone(*(part.format(number * 7919) for part in parts))
    assert len(replies) <= 4
