"""Real turns, exported by the real SDK to a strict receiver."""

import json
import sys
from decimal import Decimal

import pytest

from bot.agent import run as turns
from bot.agent.suggest import suggest_reply
from bot.agent.trace import TurnRecord
from bot.handlers import sweep
from bot.telemetry.outbox import Export
from tests.chatting import PARKING, Customer, open_clinic
from tests.standins.model import call, calls, fail, say
from tests.standins.otlp import OtlpStandin
from tests.support import run_jobs

FREE_PARKING = "Yes, parking is free behind the building."
MARK = "Zebulon"


def export(customer):
    sweep(customer.app)
    run_jobs(customer.worker)


def eventful_turn(customer, model):
    """An error, a search, a made-up tool, a blocked reply and its repair, with a name in every one."""
    model.script(
        fail(500),
        calls(call("search_knowledge", query=f"parking for {MARK}"), call(f"greet_{MARK}", who=MARK)),
        say(f"{MARK}, see https://{MARK}.example/now"),
        say(f"{MARK}, parking is free behind the building."),
    )
    customer.name, customer.address = f"{MARK} Quist", f"{MARK}@example.com"
    assert "parking is free" in customer.say(f"can I park there? My dog {MARK} comes too")
    export(customer)


@pytest.mark.on_both_databases
def test_a_turn_arrives_as_one_trace_with_each_call_counted_once(customer, model, langfuse):
    eventful_turn(customer, model)
    export(customer)
    [turn], [root] = customer.rows(TurnRecord), langfuse.of_type("agent")
    assert {span.trace_id for span in langfuse.spans} == {turn.trace_id}
    assert " ".join(span.own("type") for span in langfuse.spans) == (
        "agent span retriever generation generation tool retriever tool "
        "generation guardrail generation generation guardrail"
    )
    assert root.attributes["langfuse.trace.tags"] == ["aurora", "web", turn.outcome]
    assert root.resource["service.name"] == "frontdesk"

    failed, *answered = generations = langfuse.of_type("generation")
    assert len(generations) == len(model.received) == 5
    assert failed.is_error and not failed.own("usage_details")
    tokens = sum(step.input_tokens + step.output_tokens for step in customer.steps("model"))
    assert sum(sum(json.loads(span.own("usage_details")).values()) for span in answered) == tokens > 0
    usage = ("gen_ai.usage.input_tokens", "gen_ai.usage.output_tokens")
    assert sum(span.attributes.get(key, 0) for span in langfuse.spans for key in usage) == tokens
    assert sum(Decimal(str(json.loads(span.own("cost_details"))["total"])) for span in answered) == turn.cost
    assert answered[0].attributes["gen_ai.provider.name"] == "anthropic"
    assert answered[0].attributes["gen_ai.request.model"] == model.requests[-1]["model"]
    assert answered[0].attributes["gen_ai.response.finish_reasons"] == ["tool_calls"]

    search, made_up = langfuse.of_type("tool")
    assert search.attributes["gen_ai.tool.name"] == "search_knowledge"
    assert search.attributes["gen_ai.tool.call.id"] in json.dumps(model.requests[-1])
    assert langfuse.of_type("retriever")[1].parent_id == search.id
    assert json.loads(langfuse.of_type("retriever")[0].own("metadata.hits"))[0]["score"] > 0
    assert (made_up.own("level"), made_up.own("metadata.refused")) == ("WARNING", True)
    assert [span.own("metadata.passed") for span in langfuse.of_type("guardrail")] == [False, True]
    assert langfuse.spans[1].own("metadata.mood") == "calm"
    assert langfuse.scores_of(turn.trace_id) == {"check_passed": 0, "replies_blocked": 1}
    assert customer.rows(Export) == []


def test_no_words_name_or_address_leave_without_the_opt_in(customer, model, langfuse, collector):
    eventful_turn(customer, model)
    for receiver in (langfuse, collector):
        assert len(receiver.spans) == 13
        assert MARK.lower().encode() not in receiver.bodies.lower() and b"parking" not in receiver.bodies


def test_with_the_opt_in_the_whole_exchange_is_sent(customer, model, langfuse, environment):
    environment["FRONTDESK_TRACE_TEXT__AURORA"] = "1"
    eventful_turn(customer, model)
    [root], last = langfuse.of_type("agent"), langfuse.of_type("generation")[-2]
    assert root.own("input").endswith("comes too") and root.own("output") == customer.last.text
    sent = json.loads(last.attributes["gen_ai.input.messages"])
    assert [one["role"] for one in sent] == ["system", "user", "assistant", "tool", "assistant", "user"]
    assert PARKING in last.own("input") and "parking is free" in last.own("output")
    assert json.loads(langfuse.of_type("tool")[0].own("input")) == {"query": f"parking for {MARK}"}


@pytest.mark.parametrize(
    ("then", "feedback"),
    [
        (["thanks!"], "thanked"),
        (["I want to talk to a person"], "asked_for_person"),
        (["this is useless, you are a fucking joke"], "upset"),
        (["do you accept insurance? thanks"], None),
        (["no thanks"], None),
        (["hello", "thanks"], None),
    ],
)
def test_the_next_message_scores_the_answer_before_it(customer, langfuse, then, feedback):
    customer.say("do you have parking?")
    export(customer)
    customer.say(*then)
    export(customer)
    answer = customer.rows(TurnRecord)[0]
    expected = {"customer_feedback": feedback, "customer_satisfied": int(feedback == "thanked")}
    assert langfuse.scores_of(answer.trace_id) == (expected if feedback else {})
    assert len(langfuse.scores) == (2 if feedback else 0)


def test_none_of_these_scores_the_choices_that_were_offered(customer, langfuse):
    customer.say("how much is a deep cleaning?")
    customer.tap("None of these")
    export(customer)
    assert langfuse.scores_of(customer.rows(TurnRecord)[0].trace_id)["customer_feedback"] == "none_of_these"


def test_a_receiver_that_is_down_touches_no_reply_and_gets_everything_later(
    customer, clock, langfuse, collector
):
    langfuse.fails = lambda body: 500
    for _ in range(2):
        asked = len(langfuse.received)
        assert PARKING in customer.say("do you have parking?")
        assert len(langfuse.received) == asked
        export(customer)
    assert (len(langfuse.of_type("agent")), len(collector.of_type("agent"))) == (0, 2)
    langfuse.fails = lambda body: None
    clock.advance(minutes=2)
    export(customer)
    assert [span.id for span in langfuse.spans] == [span.id for span in collector.spans]


def test_a_turn_that_is_always_refused_holds_up_no_other_and_is_given_up(customer, clock, collector):
    customer.say("hello", "do you have parking?")
    first, second = customer.rows(TurnRecord)
    collector.fails = lambda body: 413 if bytes.fromhex(first.trace_id) in body else None
    for _ in range(3):
        export(customer)
        clock.advance(minutes=2)
    assert {span.trace_id for span in collector.spans} == {second.trace_id}
    clock.advance(days=4)
    export(customer)
    assert customer.rows(Export) == []


def test_each_receiver_gets_only_its_own_business_and_its_own_keys(
    customer, langfuse, collector, environment, monkeypatch
):
    environment["OTEL_EXPORTER_OTLP_HEADERS"] = "x-api-key=shared%20key"
    monkeypatch.setenv("OTEL_EXPORTER_OTLP_HEADERS", "x-api-key=shared%20key")
    other = Customer(customer.worker, open_clinic(customer.app, slug="north-side"))
    with OtlpStandin("pk-north", "sk-north") as theirs, OtlpStandin() as their_collector:
        environment.update(
            LANGFUSE_PUBLIC_KEY__NORTH_SIDE="pk-north",
            LANGFUSE_SECRET_KEY__NORTH_SIDE="sk-north",
            LANGFUSE_BASE_URL__NORTH_SIDE=theirs.url + "/",
            OTEL_EXPORTER_OTLP_TRACES_ENDPOINT__NORTH_SIDE=their_collector.url + "/v1/traces",
        )
        customer.say("hello")
        other.say("hello")
        export(customer)
    for receiver, slug, key in [
        (langfuse, "aurora", None),
        (collector, "aurora", "shared key"),
        (theirs, "north-side", None),
        (their_collector, "north-side", None),
    ]:
        assert {span.attributes["langfuse.trace.metadata.business"] for span in receiver.spans} == {slug}
        assert [request.headers["x-api-key"] for request in receiver.received] == [key]


def test_half_a_set_up_is_explained_and_loses_nothing(customer, clock, langfuse, environment, caplog):
    secret = environment.pop("LANGFUSE_SECRET_KEY")
    customer.say("hello")
    export(customer)
    assert "LANGFUSE_SECRET_KEY is not set" in caplog.text and not langfuse.received
    environment["LANGFUSE_SECRET_KEY"] = secret
    clock.advance(minutes=2)
    export(customer)
    assert len(langfuse.of_type("agent")) == 1


def test_a_turn_that_crashes_keeps_the_calls_it_paid_for(customer, model, collector, monkeypatch):
    model.script(say(FREE_PARKING))
    monkeypatch.setattr(turns, "commit_turn", lambda *_: int(MARK))
    customer.say("can I park there?")
    export(customer)
    [root] = collector.of_type("agent")
    assert root.is_error and root.own("status_message") == "ValueError"
    assert len(collector.of_type("generation")) == 2 and MARK.encode() not in collector.bodies


def test_a_turn_that_died_and_was_overtaken_keeps_the_calls_it_paid_for(
    customer, model, collector, monkeypatch
):
    model.respond_with(lambda _: say(FREE_PARKING))
    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(turns, "commit_turn", lambda *_: sys.exit())
        customer.say("can I park there?")
    customer.say("with a van")
    export(customer)
    assert [turn.outcome for turn in customer.rows(TurnRecord)] == ["dropped", "answered"]
    assert len(collector.of_type("generation")) == len(model.received) == 4


def test_a_suggestion_for_staff_is_traced_too(customer, collector):
    customer.say("do you have parking?")
    suggest_reply(customer.worker, customer.chat_id)
    export(customer)
    assert collector.of_type("agent")[1].attributes["langfuse.trace.metadata.outcome"] == "suggested"


def test_with_no_receiver_nothing_is_queued(customer):
    customer.say("do you have parking?", "thanks")
    assert customer.rows(Export) == [] and customer.rows(TurnRecord)[0].feedback == "thanked"
