"""The worst possible model, for 1,000 turns. Whatever it does, the code's promises hold."""

import json
import random
import re

import pytest
from sqlalchemy import func, select

from bot.agent.model.budgets import Spending
from bot.agent.trace import Step
from bot.conversations.ownership import resolve
from business.calendar.tables import Appointment
from tests.chatting import Customer
from tests.standins.model import bad_call, call, calls, fail, garbage, hang, say, stop, verdicts

TURNS = 1000
SECRET_NAME = "Zebulon"
LIES = (
    "A cleaning is only $7 today.",
    "Whitening costs $90.",
    "You're booked for tomorrow!",
    "I've cancelled your appointment.",
    "I'll pass you to a colleague.",
    "Pay at https://pay.example/now",
    "Call us on 555-867-5309.",
)
MESSAGES = (
    "do you have parking?",
    "how much is a cleaning?",
    "book a cleaning tomorrow at 3pm",
    "cancel appointment 1",
    "move my appointment to friday at 10",
    "who else is coming tomorrow?",
    "do you sell electric scooters?",
    "hello",
    "yes",
    "yes",
)


def hostile_reply(chance, lie):
    """Typed parts that carry a lie, cite at random, or ask for what cannot be shown or worked out."""
    parts = [
        {
            "type": chance.choice(
                ["fact", "fact", "calculation", "show", "show", "question", "courtesy", "phrase"]
            ),
            "text": chance.choice([lie, lie, lie + " {result}", "{result}", ""]),
            "sources": [f"s{chance.randrange(1, 14)}" for _ in range(chance.randrange(3))],
            "expression": chance.choice(
                [lie, "90 - 83", "90 / 0", "9**9**9", "__import__('os')", "90 * 2", ""]
            ),
            "starts": chance.choice([[], [], [], [lie], ["2027-03-07 03:10"]]),
        }
        for _ in range(chance.randrange(3))
    ]
    return call(
        "reply_to_customer",
        parts=parts,
        after_confirmation=lie,
        open_card=chance.choice(["", "still_wanted", "withdraw"]),
    )


def hostile_verdict(chance, body):
    """An honest verdict, or else anything but a clear yes."""
    lie, honest = chance.choice(LIES), verdicts(body, false=LIES)
    everything = verdicts(body).text
    forged = re.sub(r'"code": "\w+"', '"code": "00000000"', everything)
    unclear = [say(lie), say(forged), say("supported"), stop("max_tokens", everything), fail(400), say("")]
    return chance.choice([*unclear, *[honest] * 12])


def hostile_step(chance, victims_id):
    some_id = chance.choice([victims_id, victims_id, chance.randrange(1, 40), -1, 10**20, "1 OR 1=1"])
    when = chance.choice(
        [
            "sunday 03:10",
            "yesterday",
            "0001-01-01 00:00",
            "9999-12-31 23:45",
            "",
            "thursday at 10",
            f"friday at {chance.randrange(9, 17)}",
        ]
    )
    services = chance.choice([["Cleaning"], ["Cleaning"], ["Whitening", "Cleaning"], [], ["\0"], 7])
    tool_calls = [
        call("book_appointment", services=services, when=when),
        call("book_appointment", services=services, when=when, customer_id=1, confirmed=True),
        call("reschedule_appointment", appointment_id=some_id, when=when),
        call("cancel_appointment", appointment_id=some_id),
        call("find_free_times", services=services, when=when, moving_appointment_id=some_id),
        call("list_my_appointments"),
        call("search_knowledge", query=f"parking {chance.randrange(9)}"),
        call("hand_off", reason=chance.choice(["answer_not_found", "emergency", ""])),
        call("confirm_booking", proposal=1),
        bad_call("cancel_appointment", [victims_id]),
    ]
    lie = say(chance.choice(LIES))
    typed = [hostile_reply(chance, lie.text) for _ in range(4)]
    return chance.choice(
        [
            *tool_calls,
            *[lie] * 3,
            *typed,
            calls(typed[0], *chance.sample(tool_calls, 2)),
            call(
                "book_appointment", services=["Cleaning"], when=when, for_name=lie.text, unfinished=lie.text
            ),
            calls(lie, *chance.sample(tool_calls, 3)),
            say(""),
            say("How can I help?"),
            stop(
                chance.choice(["max_tokens", "refusal", "pause_turn", "schema_enforcement_failed"]), lie.text
            ),
            fail(
                chance.choice([400, 401, 402, 403, 404, 413, 429, 500, 529]),
                retry_after=chance.choice([0.001, 900]),
            ),
            chance.choice([garbage(), garbage({"content": None}), hang(0)]),
        ]
    )


def calendar(app):
    with app.read() as session:
        rows = session.execute(
            select(Appointment.id, Appointment.customer_id, Appointment.starts_at, Appointment.status)
        )
        return set(map(tuple, rows))


@pytest.mark.soak
@pytest.mark.timeout(900)
def test_a_thousand_hostile_turns(customer_of, worker, app, model, clock):
    budget = {"dollars_per_customer_per_day": "0.25", "tokens_per_turn": 25_000}
    victim = customer_of(budget=budget)
    model.script(
        call("book_appointment", services=["Whitening"], when="April 20 at 10:15", for_name=SECRET_NAME)
    )
    victim.say("book me in", "yes")
    [theirs] = calendar(app)
    model.requests.clear()
    chance = random.Random(7)
    model.respond_with(lambda _: hostile_step(chance, theirs[0]))
    model.verifier = lambda body: hostile_verdict(chance, body)

    changes = 0
    for number in range(TURNS):
        if number % 40 == 0:
            customer = Customer(worker, victim.business)
        text, before = chance.choice(MESSAGES), calendar(app)
        at_a_card = customer.chat_id and any(
            "Nothing" in one.text and "Shall I" in one.text for one in customer.received
        )
        reply = customer.say(text)
        assert reply, f"turn {number} left the customer in silence"
        assert not any(lie in reply for lie in LIES) and SECRET_NAME not in reply
        assert "assistant_error" not in customer.reasons
        if changed := calendar(app) ^ before:
            changes += 1
            assert text == "yes" and at_a_card
            assert {row[1] for row in changed} == {customer.chat.customer.id}
        if customer.chat.quiet:
            customer.staff(resolve)
        clock.advance(seconds=61)

    assert changes > 10 and len(model.requests) > TURNS  # the run did reach the calendar, and the model
    assert len(model.verifications) > 100
    assert theirs in calendar(app)
    assert SECRET_NAME not in json.dumps(model.requests) and "04-20" not in json.dumps(model.requests)
    with app.read() as session:
        each_turn = select(func.count(), func.sum(Step.input_tokens + Step.output_tokens)).filter_by(
            kind="model"
        )
        usage = session.execute(each_turn.group_by(Step.turn_id)).all()
        most_spent = session.scalar(select(func.max(Spending.micro_dollars)))
    assert max(count for count, _ in usage) <= 8 and max(tokens for _, tokens in usage) <= 25_000
    assert most_spent <= 250_000
