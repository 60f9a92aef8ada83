"""What the agent loop may expect of any model, through the real SDKs."""

import json
import traceback
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import TypeAdapter

from bot.core.config import Config
from bot.llm.choose import Environment, choose_model
from bot.llm.messages import (
    AssistantMessage,
    ModelError,
    Request,
    Response,
    ToolCall,
    ToolResult,
    ToolSpec,
    UserMessage,
)
from tests.bot.llm.support import ASK, FIND, PROVIDERS, answered
from tests.standins.model import bad_call, call, calls, fail, garbage, hang, say, stop
from tests.waiting import PATIENCE


@pytest.fixture(params=PROVIDERS)
def setting(request):
    return request.param


@pytest.fixture
def server(setting):
    with PROVIDERS[setting]() as server:
        yield server


@pytest.fixture
def model(server, setting):
    return choose_model(Environment(Config(server.environment), "aurora"), setting)


def recorded(value):
    adapter = TypeAdapter(type(value))
    return adapter.validate_json(adapter.dump_json(value))


def failure(model, request=ASK, timeout=PATIENCE):
    with pytest.raises(ModelError) as caught:
        model.complete(request, timeout)
    return caught.value


def test_a_plain_answer(server, model, setting):
    server.script(say("Olá! Temos às 15h 🙂"))
    response = model.complete(ASK, PATIENCE)
    assert (response.message.text, response.stop, model.name) == ("Olá! Temos às 15h 🙂", "finished", setting)
    assert response.usage.input_tokens > 0 and response.usage.output_tokens > 0
    assert all(part in json.dumps(server.requests) for part in ("front desk", "Zelda", "Finds free times"))


def test_a_tool_loop_with_parallel_calls_survives_being_recorded(server, model):
    server.script(calls(say("Let me see."), call("find", day="tue"), call("find", day="wed")))
    server.script(call("find"), say("At 3."))
    request, responses = ASK, []
    for _ in range(3):
        response = model.complete(request, PATIENCE)
        assert recorded(request) == request and recorded(response) == response
        responses.append(response)
        request = recorded(answered(request, recorded(response)))
    assert [each.stop for each in responses] == ["tool_calls", "tool_calls", "finished"]
    assert [each.arguments for each in responses[0].message.calls] == [{"day": "tue"}, {"day": "wed"}]
    assert "result {'day': 'wed'}" in json.dumps(server.requests[-1])
    assert server.connections == 1


def test_stop_reasons(server, model):
    cases = [
        (stop("stop_sequence", "Hello"), "finished"),
        (stop("end_turn", "", call("find")), "tool_calls"),
        (stop("tool_use", "Hello"), "finished"),
        (stop("max_tokens", "It costs $9", call("find")), "cut_off"),
        (stop("model_context_window_exceeded", "It"), "cut_off"),
        (stop("refusal"), "refused"),
        (stop("schema_enforcement_failed", "", call("find")), "invalid"),
    ]
    for step, expected in cases:
        server.script(step)
        assert model.complete(ASK, PATIENCE).stop == expected, step


@pytest.mark.parametrize("text", ["", " \n"])
def test_an_empty_response_can_be_sent_back(server, model, text):
    server.script(call("find"), say(text), say("Sorry."))
    request = answered(ASK, model.complete(ASK, PATIENCE))
    empty = model.complete(request, PATIENCE)
    assert (empty.message.text, empty.stop) == ("", "finished")
    again = replace(request, messages=(*request.messages, empty.message, UserMessage("Say something.")))
    assert model.complete(again, PATIENCE).message.text == "Sorry."


@pytest.mark.parametrize("arguments", ['{"day": ', "[1]", "tuesday", '{"day": NaN}'])
def test_bad_arguments_are_none_and_the_loop_goes_on(server, model, arguments):
    server.script(bad_call("find", arguments), say("Sorry."))
    response = model.complete(ASK, PATIENCE)
    assert [(each.name, each.arguments) for each in response.message.calls] == [("find", None)]
    assert model.complete(answered(ASK, response), PATIENCE).stop == "finished"


def test_any_history_is_accepted_and_no_text_is_lost(server, model):
    server.respond_with(lambda body: say("Hello"))
    texts = st.sampled_from(["", " \n", "first", "second", "half \ud83d"])
    turns = st.lists(st.tuples(st.booleans(), texts, st.integers(0, 2)), max_size=6)

    @settings(max_examples=60)
    @given(texts, turns)
    def check(system, turns):
        messages = tuple(
            UserMessage(text, tuple(ToolResult(f"fn.{at - 1}:{n}", text, n == 1) for n in range(count)))
            if is_user
            else AssistantMessage(text, tuple(ToolCall(f"fn.{at}:{n}", "find", None) for n in range(count)))
            for at, (is_user, text, count) in enumerate(turns)
        )
        assert model.complete(Request(system, messages, (FIND,)), PATIENCE).stop == "finished"
        sent = server.requests[-1].get("messages") or server.requests[-1]["input"]
        roles = [each.get("role") for each in sent if each.get("role") != "system"]
        assert roles[0] == "user" and roles[-1] != "assistant"
        assert all(text in json.dumps(sent) for _, text, _ in turns if text.isalpha())

    check()


def test_another_provider_can_take_over_in_the_middle_of_a_loop(server, model):
    for name, standin in PROVIDERS.items():
        with standin() as first:
            first.script(calls(say("Looking."), call("find", day="tue")))
            response = choose_model(Environment(Config(first.environment)), name).complete(ASK, PATIENCE)
        server.script(say("At 3."))
        assert model.complete(answered(ASK, response), PATIENCE).message.text == "At 3."


def test_schema_keywords_that_are_not_standard_are_left_out(server, model):
    schema = {"type": "object", "x-ui": 1, "properties": {"nullable": {"type": "string", "example": "odd"}}}
    server.script(say("Hello"))
    model.complete(replace(ASK, tools=(ToolSpec("find", "Finds.", schema),)), PATIENCE)
    assert '{"type": "object", "properties": {"nullable": {"type": "string"}}}' in json.dumps(server.requests)


def test_an_error_is_never_retried_and_says_whether_it_will_pass(server, model):
    for status in (400, 401, 402, 403, 404, 408, 409, 413, 429, 500, 503, 529):
        server.received.clear()
        server.script(fail(status, retry_after=3600))
        error = failure(model)
        assert error.temporary == (status in (408, 409, 429, 500, 503, 529)), status
        assert error.retry_after == 3600 and str(status) in str(error) and len(server.received) == 1, status


def test_an_empty_balance_is_named_and_will_not_pass(server, model):
    server.has_credit = False
    error = failure(model)
    assert (error.cause, error.temporary) == ("credit", False) and "balance" in str(error)


def test_an_array_that_does_not_describe_its_items_is_accepted(server, model):
    tags = {"anyOf": [{"type": "array"}, {"type": "null"}]}
    server.script(say("Hello"))
    tool = ToolSpec(
        "find", "Finds.", {"type": "object", "properties": {"tags": tags, "ids": {"type": "array"}}}
    )
    assert model.complete(replace(ASK, tools=(tool,)), PATIENCE).stop == "finished"


def test_the_provider_may_overrule_whether_an_error_will_pass(server, model):
    server.script(
        fail(500, "soon", {"x-should-retry": "false"}), fail(400, headers={"x-should-retry": "true"})
    )
    first, second = failure(model), failure(model)
    assert (first.temporary, first.retry_after, second.temporary) == (False, None, True)


def test_a_200_with_garbage_is_a_temporary_error(server, model):
    for body in (b"<html>Zelda</html>", b"", b"\xff", None, [], {}, {"content": 5, "choices": []}):
        server.script(garbage(body))
        error = failure(model)
        assert error.temporary and "Zelda" not in "".join(traceback.format_exception(error)), body


def test_an_endless_body_is_not_kept(server, model):
    server.script(garbage(b" " * 5_000_000))
    assert "bytes" in str(failure(model))


def test_a_silent_server_is_given_up_on(server, model):
    server.script(hang(600))
    error = failure(model, timeout=0.3)
    assert error.temporary and "0.3 seconds" in str(error)


def test_a_dropped_connection_is_a_temporary_error(server, model):
    server.script(hang(0))
    assert failure(model).temporary and len(server.received) == 1


def test_no_call_is_made_when_no_time_is_left(server, model):
    assert failure(model, timeout=0).temporary and not server.received


@pytest.mark.parametrize("setting", list(PROVIDERS)[:3])
@pytest.mark.parametrize("key", ["sk-secret", "sk-secret\u200b", "sk-secret\nmore"])
def test_a_bad_key_is_named_but_never_shown(server, setting, key):
    variable = f"{setting.partition(':')[0].upper()}_API_KEY"
    error = failure(choose_model(Environment(Config(server.environment | {variable: key})), setting))
    assert not error.temporary and variable in str(error)
    assert "sk-secret" not in "".join(traceback.format_exception(error))


def test_a_base_url_without_its_scheme_is_named(server, setting):
    variable = f"{setting.partition(':')[0].upper()}_BASE_URL"
    environment = server.environment | {variable: server.url.removeprefix("http://")}
    error = failure(choose_model(Environment(Config(environment)), setting))
    assert not error.temporary and variable in str(error)


def test_a_response_is_recorded_as_its_own_type():
    response = Response(AssistantMessage("Hello"), "finished")
    request = Request("", (response.message, UserMessage("Hello"), AssistantMessage(), UserMessage()))
    assert recorded(response) == response and recorded(request) == request
