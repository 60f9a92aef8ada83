from collections import Counter

import pytest
from prometheus_client.parser import text_string_to_metric_families
from sqlalchemy import delete, update

from bot.agent.trace import TurnRecord
from bot.conversations.messages import Message
from bot.core.leases import WORKER_PREFIX, hold_lease
from bot.web import create_app
from business.customers import Customer as Person
from tests.chatting import Customer
from tests.standins.model import fail, say

TOKEN = "a-token-for-prometheus"


@pytest.fixture
def scrape(app, environment):
    """Each time through a web app of its own, as if another process took it."""
    environment["FRONTDESK_METRICS_TOKEN"] = TOKEN

    def scrape():
        response = create_app(app).test_client().get("/metrics", headers={"Authorization": f"Bearer {TOKEN}"})
        assert response.content_type.startswith("text/plain; version=0.0.4")
        totals = Counter()  # over the business and the models
        for family in text_string_to_metric_families(response.text):
            for sample in family.samples:
                labels = [value for name, value in sample.labels.items() if name not in ("business", "model")]
                totals[" ".join([sample.name.removeprefix("frontdesk_"), *labels])] += sample.value
        return dict(totals)

    return scrape


def test_metrics_are_absent_without_a_token_and_refused_with_a_wrong_one(app, environment):
    client = create_app(app).test_client()
    assert client.get("/metrics", headers={"Authorization": "Bearer "}).status_code == 404
    environment["FRONTDESK_METRICS_TOKEN"] = TOKEN
    for header in ("", "Bearer", "Bearer wrong", "Bearer é", f"Basic {TOKEN}"):
        response = client.get("/metrics", headers={"Authorization": header})
        assert response.status_code == 401 and "frontdesk_" not in response.text
    assert "frontdesk_workers 0" in client.get("/metrics", headers={"Authorization": f"bearer {TOKEN}"}).text


@pytest.mark.on_both_databases
def test_metrics_agree_with_what_happened(customer, model, scrape, app, clock):
    model.script(fail(500), say("Parking costs $12."), say("Parking is free behind the building."))
    customer.say("can I park there?")
    steps = customer.steps("model")
    customer.say("/human")
    with app.transaction() as tx:
        tx.session.execute(update(Message).filter_by(id=customer.last.id).values(status="failed"))
    Customer(customer.worker, customer.business).send("hello")
    clock.advance(seconds=30)
    hold_lease(app, WORKER_PREFIX + "alive", "alive", 15)
    hold_lease(app, WORKER_PREFIX + "dead", "dead", 0)

    seen, turns = scrape(), customer.rows(TurnRecord)
    expected = {
        "turns_total answered": 1,
        "turns_total handoff": 1,
        "turn_seconds_count": 2,
        "turn_seconds_bucket +Inf": 2,
        "turn_seconds_sum": sum((turn.ended_at - turn.started_at).total_seconds() for turn in turns),
        "model_calls_total": 4,
        "model_errors_total": 1,
        "model_tokens_total input": sum(step.input_tokens for step in steps),
        "model_tokens_total output": sum(step.output_tokens for step in steps),
        "model_cost_dollars_total": float(turns[0].cost),
        "checks_total failed": 1,
        "handoffs_total customer_request": 1,
        "handoffs_total emergency": 0,
        "waiting_chats": 1,
        "unanswered_messages": 1,
        "oldest_unanswered_seconds": 30,
        "undelivered_messages failed": 1,
        "workers": 1,
    }
    assert {key: seen[key] for key in expected} == pytest.approx(expected)


@pytest.mark.on_both_databases
def test_counters_count_each_turn_once_and_survive_erasure(customer, scrape, app, clock):
    for count, minutes in enumerate((0, 1, 3, 10, 0), 1):
        customer.say("/help")
        clock.advance(minutes=minutes)
        assert scrape()["turn_seconds_count"] == count
    with app.transaction() as tx:
        tx.session.execute(delete(Person))
    clock.advance(days=3)
    assert customer.rows(TurnRecord) == [] and scrape()["turn_seconds_count"] == 5
