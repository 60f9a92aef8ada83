"""A second model, resting a model that fails, budgets, and the bounded context."""

import json
from decimal import Decimal

import pytest
from sqlalchemy import insert

from bot.agent.model.budgets import Spending
from bot.agent.trace import TurnRecord
from bot.conversations.messages import Message
from bot.conversations.ownership import hand_back, staff_reply
from tests.bot.agent.support import WORDED, another, owners_page, shorten_hangs
from tests.chatting import PARKING
from tests.standins.model import KEY, call, fail, hang, say
from tests.standins.openai import OpenAIStandin

TWO_MODELS = {"second_model": "openai:gpt-5.4-mini", "burst_seconds": 0}


@pytest.fixture
def second(environment):
    with OpenAIStandin() as standin:
        environment.update(standin.environment)
        yield standin.respond_with(lambda _: say(WORDED))
    assert not standin.refused


@pytest.mark.parametrize("failure", [fail(401), fail(529), hang(200)])
def test_the_second_model_takes_over_even_in_the_middle_of_a_tool_loop(
    customer_of, model, second, failure, monkeypatch
):
    shorten_hangs(monkeypatch, lambda _: failure.wait and model.requests)
    customer = customer_of(assistant=TWO_MODELS)
    model.script(call("search_knowledge", query="car park")).respond_with(lambda _: failure)
    assert WORDED in customer.say("do you have parking?")
    assert [message["role"] for message in second.requests[0]["messages"]][-2:] == ["assistant", "tool"]


def test_a_model_that_keeps_failing_is_rested_and_then_tried_again(customer, worker, model, clock):
    def ask():
        return another(customer).say("do you have parking?")

    model.respond_with(lambda _: fail(401))
    assert all(PARKING in ask() for _ in range(5))
    assert len(model.requests) == 3
    assert "failed several times in a row, as its provider refuses the API key" in owners_page(
        worker.app, customer.business
    )
    model.respond_with(lambda _: say(WORDED))
    clock.advance(seconds=61)
    assert WORDED in ask() and WORDED in ask()


@pytest.mark.on_both_databases
@pytest.mark.parametrize(
    ("limit", "others_get_the_model", "warning"),
    [
        ("dollars_per_customer_per_day", True, "A customer has used up"),
        ("dollars_per_day", False, "Today's budget"),
    ],
)
def test_a_spent_budget_means_the_guided_responder_and_a_warning_until_tomorrow(
    customer_of, worker, model, clock, limit, others_get_the_model, warning
):
    # Output alone is priced: a call may cost $4.10, and does cost a few cents.
    prices = [{"model": "anthropic:claude-sonnet-5-6", "input": 0, "output": 1000}]
    budget = {"dollars_per_customer_per_day": 100, "dollars_per_day": 100, limit: "4.10"}
    customer = customer_of(budget=budget, model_prices=prices)
    model.respond_with(lambda _: say(WORDED))
    assert WORDED in customer.say("do you have parking?")
    assert customer.say("where can I park?") == PARKING
    assert (WORDED in another(customer).say("do you have parking?")) == others_get_the_model
    assert warning in owners_page(worker.app, customer.business)
    spent = sum(row.micro_dollars for row in customer.rows(Spending))
    assert Decimal(spent) / 10**6 == sum(turn.cost or 0 for turn in customer.rows(TurnRecord))
    clock.advance(days=1)
    assert WORDED in customer.say("is parking free?")


@pytest.mark.parametrize(("budget", "calls"), [({"calls_per_turn": 2}, 2), ({"tokens_per_turn": 1000}, 0)])
def test_a_turns_budget_is_checked_before_the_call(customer_of, model, budget, calls):
    model.respond_with(lambda _: call("search_knowledge", query=f"parking {len(model.requests)}"))
    assert PARKING in customer_of(budget=budget).say("do you have parking?")
    assert len(model.requests) == calls


def test_a_chat_of_2000_messages_costs_what_one_of_50_does_and_keeps_what_matters(customer, app, model):
    def chatter(count):
        sent = insert(Message).values(direction="out", author="assistant", kind="reply", status="sent")
        with app.transaction() as tx:
            tx.session.execute(
                sent.values(business_id=customer.business.id, chat_id=customer.chat_id, at=tx.now),
                [{"text": f"Earlier words, number {number:04}."} for number in range(count)],
            )

    def sent_for(question):
        customer.say(question)
        return json.dumps(model.requests[-1]["messages"])

    model.respond_with(lambda _: say("How can I help?"))
    customer.say("hi")
    customer.staff(staff_reply, "Your next cleaning is on us.")
    customer.staff(hand_back)
    model.script(call("book_appointment", services=["Cleaning"], when="friday at 3pm"))
    customer.say("my name is Joana, a cleaning on friday at 3pm please")
    chatter(50)
    short = sent_for("is there parking?")
    chatter(1950)
    long = sent_for("where do I park?")
    assert "number 1949" in long and len(long) < len(short) * 1.1
    for what_matters in ("Joana", "Your next cleaning is on us.", "A card is open"):
        assert what_matters in long


@pytest.mark.parametrize(
    ("name", "key", "prices", "is_cautious"),
    [
        ("gpt-9-nova", KEY, [], True),
        ("gpt-5.9", None, [], True),
        ("llama", None, [], False),
        ("gpt-9-nova", KEY, [{"model": "openai:gpt-9-nova", "input": 0, "output": 0}], False),
    ],
)
def test_a_billed_model_with_no_price_is_counted_cautiously_and_that_is_said(
    customer_of, environment, frontdesk, name, key, prices, is_cautious
):
    with OpenAIStandin(key).respond_with(lambda _: say(WORDED)) as server:
        environment.update(server.environment)
        settings = {"assistant": {"model": f"openai:{name}", "burst_seconds": 0}, "model_prices": prices}
        customer = customer_of(**settings)
        assert WORDED in customer.say("do you have parking?")
        steps = customer.steps("model")
        assert steps[0].detail.get("price_assumed", False) == is_cautious
        at_the_dearest_price = sum(10 * step.input_tokens + 50 * step.output_tokens for step in steps)
        spent = sum(row.micro_dollars for row in customer.rows(Spending))
        assert spent == (at_the_dearest_price if is_cautious else 0)
        on_a_small_budget = customer_of(**settings, budget={"dollars_per_day": "0.05"})
        assert (PARKING if is_cautious else WORDED) in on_a_small_budget.say("do you have parking?")
        said = f"The price of openai:{name} is unknown"
        assert (said in frontdesk("doctor").out) == is_cautious
    assert (said in owners_page(customer.app, customer.business, "/reports?tests=1")) == is_cautious


def test_owners_are_told_at_once_that_the_balance_is_empty(customer, model, frontdesk):
    model.has_credit = False
    assert PARKING in customer.say("do you have parking?")
    assert "The balance of your account" in owners_page(customer.app, customer.business)
    assert "balance is used up" in frontdesk("doctor").out
