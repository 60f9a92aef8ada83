"""Answers to staff are traced, exported, counted and erased as customers' turns are."""

import json
from decimal import Decimal

import pytest

from bot.admin.privacy import erase_customer
from bot.admin.retention import apply_retention
from bot.agent.trace import Recorder, Step, TurnRecord
from bot.handlers import GIVE_UPS, sweep
from bot.staff.assistant.run import answer_question, run_instruction
from bot.staff.questions import StaffQuestion
from bot.staff.registry import staff_host
from bot.telemetry.outbox import Export
from bot.telemetry.totals import totals_of
from bot.web import create_app
from tests.bot.staff.office import Office, at
from tests.bot.staff.test_assistant import ONE, TOMORROW, Panel
from tests.dashboard.support import add_login, signed_in_client
from tests.standins.model import call, fail, say
from tests.support import run_jobs


@pytest.fixture
def office(app):
    office = Office(app)
    office.book(at(2, 10))
    return office


@pytest.fixture
def panel(model, worker, office):
    return Panel(worker, office)


def export(worker):
    sweep(worker.app)
    run_jobs(worker)


def exported_cost(receiver):
    costs = filter(None, (span.own("cost_details") for span in receiver.spans))
    return sum(Decimal(str(json.loads(cost)["total"])) for cost in costs)


@pytest.mark.on_both_databases
def test_an_answer_arrives_once_as_a_trace_with_no_words(panel, model, office, worker, langfuse, collector):
    model.script(fail(500), TOMORROW, call("greet_Maria"), say(ONE))
    panel.ask("Is Maria coming?\0")
    [question] = office.rows(StaffQuestion)
    answer_question(worker, question.id)
    export(worker)
    for receiver in (langfuse, collector):
        spans = [span for span in receiver.spans if span.own("type") != "guardrail"]
        assert " ".join(span.own("type") for span in spans) == (
            "agent generation generation tool generation tool generation generation"
        )
        assert {span.trace_id for span in spans} == {question.trace_id}
        assert spans[0].attributes["langfuse.trace.tags"] == [office.business.slug, "panel", "answered"]
        assert spans[3].attributes["gen_ai.tool.name"] == "get_schedule"
        assert exported_cost(receiver) == question.cost
        assert b"maria" not in receiver.bodies.lower()
    assert office.rows(Export) == []


def test_with_the_opt_in_a_routines_words_are_sent(model, office, worker, app, langfuse, environment):
    environment["FRONTDESK_TRACE_TEXT"] = "1"
    model.script(TOMORROW, say(ONE))
    host = staff_host(app, office.business, office.owner)
    run_instruction(worker, office.owner, "Who is coming?", host, "routine:1", make_card=None)
    export(worker)
    [root], [tool] = langfuse.of_type("agent"), langfuse.of_type("tool")
    assert (root.own("input"), root.own("output")) == ("Who is coming?", ONE)
    assert "routine" in root.attributes["langfuse.trace.tags"] and "Maria" in tool.own("output")


@pytest.mark.parametrize("by", ["starting afresh", "erasure"])
def test_what_was_deleted_before_its_export_sends_only_its_cost(
    panel, model, office, worker, app, langfuse, environment, by
):
    environment["FRONTDESK_TRACE_TEXT"] = "1"
    model.script(fail(500), TOMORROW, say(ONE))
    panel.ask("Is Maria coming?")
    if by == "erasure":
        erase_customer(app, office.business, office.maria)
    else:
        panel.client.post("/assistant/new")
    export(worker)
    assert exported_cost(langfuse) == office.rows(StaffQuestion)[0].cost > 0
    assert [span.is_error for span in langfuse.of_type("generation")] == [True, False, False, False]
    assert b"Maria" not in langfuse.bodies


def test_a_call_that_ends_after_a_stop_is_in_the_trace(panel, model, office, worker, langfuse):
    def stop_meanwhile(_body):
        panel.client.post("/assistant/stop")
        export(worker)
        return say("Hello.")

    model.script(stop_meanwhile)
    panel.ask("Hello")
    export(worker)
    assert exported_cost(langfuse) == office.rows(StaffQuestion)[0].cost > 0


def test_a_question_that_was_given_up_is_exported_as_an_error(panel, worker, app, langfuse):
    GIVE_UPS["answer_staff"](app, panel.send("Hello").json["id"], app.clock())
    export(worker)
    assert [span.is_error for span in langfuse.spans] == [True]


def test_model_calls_outlast_a_day_only_for_a_receiver_that_is_down(
    panel, model, office, worker, app, clock, langfuse
):
    model.script(TOMORROW, say(ONE))
    panel.ask("Who is coming?")
    clock.advance(days=2)
    apply_retention(app, office.business)
    export(worker)
    assert exported_cost(langfuse) == office.rows(StaffQuestion)[0].cost
    apply_retention(app, office.business)
    assert [step.kind for step in office.rows(Step)] == ["tool"]


def test_erasure_reaches_a_request_that_quotes_an_expired_answer(model, worker, app, clock):
    office = Office(app, retention={"messages_days": 1})
    panel = Panel(worker, office)
    model.respond_with(lambda _: say("I see."))
    for text in ("Is Maria nice?", "Thanks"):
        panel.ask(text)
        clock.advance(hours=13)
    apply_retention(app, office.business)
    assert "Maria" in str([step.detail for step in office.rows(Step)])
    erase_customer(app, office.business, office.maria)
    assert "Maria" not in str([step.detail for step in office.rows(Step)])


def test_a_verifiers_call_is_told_apart_in_spans_metrics_and_the_page(customer, worker, app, collector):
    customer.say("hello")
    [turn] = customer.rows(TurnRecord)
    request = {"system": "", "messages": [], "tools": [], "max_tokens": 9}
    with app.transaction() as tx:
        trace = Recorder(tx.session.get(TurnRecord, turn.id), tx.now)
        for detail in ({}, {"purpose": "verify"}):
            with trace.step("model", model="anthropic:any", request=request, **detail) as step:
                step.cost = Decimal("0.25")
        trace.store(tx)
    export(worker)
    assert [span.own("metadata.purpose") for span in collector.of_type("generation")] == ["reply", "verify"]
    totals = totals_of(app, customer.business.id)
    assert (totals["model_calls", "anthropic:any"], totals["model_purpose_calls", "verify"]) == (2, 1)
    assert totals["model_purpose_cost_dollars", "verify"] * 2 == totals["model_cost_dollars", "anthropic:any"]
    client = signed_in_client(create_app(app), add_login(app, customer.business, "owner@example.com"))
    assert client.get(f"/turns/{turn.id}").text.count("To verify the reply") == 1
