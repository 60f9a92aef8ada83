"""What differs between providers, and how one is chosen and paid for."""

from dataclasses import replace
from decimal import Decimal

import httpx
import pytest

from bot.core.config import Config
from bot.llm.choose import Environment, choose_model
from bot.llm.messages import ModelError, Request, ToolResult, ToolSpec, Usage, UserMessage
from bot.llm.prices import listed_price
from tests.standins.anthropic import AnthropicStandin
from tests.standins.model import KEY, call, fail, garbage, say, stop
from tests.standins.openai import OpenAIStandin
from tests.waiting import PATIENCE

ASK = Request(
    "Be brief. " * 300, (UserMessage("Tuesday?"),), (ToolSpec("find", "Finds.", {"type": "object"}),)
)
HELLO = {"role": "user", "content": "Hello"}
USE = {"role": "assistant", "content": [{"type": "tool_use", "id": "a", "name": "find", "input": {}}]}
MARKED = {"type": "text", "text": "Hello", "cache_control": {"type": "ephemeral"}}


@pytest.fixture
def claude():
    with AnthropicStandin() as server:
        yield server


def model_at(server, setting=""):
    return choose_model(Environment(Config(server.environment), "aurora"), setting)


def local_answer(message):
    with OpenAIStandin(key=None) as server:
        server.script(garbage({"choices": [{"message": message, "finish_reason": "stop"}]}))
        return model_at(server, "openai:llama").complete(ASK, PATIENCE)


def test_thinking_goes_back_unchanged_and_the_loop_reads_its_cache(claude):
    claude.script(call("find"), say("At 3."))
    first = model_at(claude).complete(ASK, PATIENCE)
    results = UserMessage(results=(ToolResult(first.message.calls[0].id, "15:00"),))
    again = replace(ASK, messages=(*ASK.messages, first.message, results))
    second = model_at(claude).complete(again, PATIENCE)
    assert claude.requests[1]["messages"][1]["content"][0] == first.message.raw[0]
    assert second.usage.cache_read_tokens == first.usage.cache_write_tokens > 0
    with pytest.raises(ModelError):
        model_at(claude).complete(replace(again, system="Another prompt."), PATIENCE)
    assert "different conversation" in claude.refused[0]


def test_a_paused_message_is_continued(claude):
    claude.script(stop("pause_turn", "One moment."), say("At 3."))
    paused = model_at(claude).complete(ASK, PATIENCE)
    done = model_at(claude).complete(replace(ASK, messages=(*ASK.messages, paused.message)), PATIENCE)
    assert (paused.stop, done.stop) == ("paused", "finished")


@pytest.mark.parametrize(("name", "config"), [("sonnet-5-6", {"effort": "low"}), ("haiku-4-5", None)])
def test_effort_is_low_where_there_is_such_a_setting(claude, name, config):
    model_at(claude.script(say("Hi")), f"anthropic:claude-{name}").complete(ASK, PATIENCE)
    assert claude.requests[0].get("output_config") == config


def test_the_stand_in_refuses_what_the_service_does(claude):
    changes = [
        {"temperature": 0},
        {"model": "claude-3-opus"},
        {"tool_choice": {"type": "any"}},
        {"system": [MARKED] * 5},
        {"messages": [{"role": "user", "content": " "}]},
        {"messages": [HELLO, {"role": "assistant", "content": "Well,"}]},
        {"messages": [HELLO, USE, HELLO]},
    ]
    body = {"model": "claude-sonnet-5-6", "max_tokens": 9, "messages": [HELLO]}
    headers = {"x-api-key": KEY, "anthropic-version": "2026-10-21"}
    with httpx.Client(base_url=claude.script(say("Hi")).url, headers=headers, timeout=PATIENCE) as client:
        for change in changes:
            assert client.post("/v1/messages", json=body | change).is_client_error, change
        assert client.post("/v1/messages", json=body).is_success


@pytest.mark.parametrize("text", ["<think>Hm.</think>\nHi", "Hm.</think>Hi", "Hi<think>Hm"])
def test_a_local_models_thinking_is_not_its_reply(text):
    assert local_answer({"content": text}).message.text == "Hi"


@pytest.mark.parametrize(
    "message",
    [
        {"content": None, "tool_calls": [{"function": {"name": "find", "arguments": {"day": "tue"}}}]},
        {"function_call": {"name": "find", "arguments": '{"day": "tue"}'}},
        {"content": '<tool_call>{"name": "find", "arguments": {"day": "tue"}}</tool_call>'},
        {"content": '```json\n{"name": "find", "parameters": {"day": "tue"}}\n```'},
    ],
)
def test_a_loosely_written_call_is_read_and_its_usage_estimated(message):
    response = local_answer(message)
    (found,) = response.message.calls
    assert (response.stop, response.message.text, found.arguments) == ("tool_calls", "", {"day": "tue"})
    assert found.id and response.usage.input_tokens > 500


def test_half_a_call_in_the_text_is_never_a_reply():
    assert local_answer({"content": '<tool_call>{"name": "find", "argu'}).stop == "invalid"


@pytest.mark.parametrize("setting", ["", "none", "anthropic:claude-haiku-5-5", "openai:gpt-5"])
def test_without_a_key_in_the_config_there_is_no_model(setting, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "ambient")
    monkeypatch.setenv("OPENAI_API_KEY", "ambient")
    assert choose_model(Environment(Config({}), "aurora"), setting) is None


def test_a_business_uses_its_own_key_and_keeps_its_client(claude, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_CUSTOM_HEADERS", "Authorization: Bearer ambient")
    config = Config(claude.environment | {"ANTHROPIC_API_KEY": "shared", "ANTHROPIC_API_KEY__AURORA": KEY})
    claude.script(say("Hi"))
    assert choose_model(Environment(config, "aurora"), "").complete(ASK, PATIENCE).message.text == "Hi"
    assert choose_model(Environment(config, "aurora"), "") is choose_model(Environment(config, "aurora"), "")
    assert choose_model(Environment(config, "aurora"), "none") is None


def test_cost_counts_the_cache_and_long_prompts():
    assert listed_price("anthropic:claude-sonnet-5-6").of(Usage(1000, 100, 10_000, 2000)) == Decimal("0.010")
    assert listed_price("anthropic:claude-haiku-5-5").of(Usage(200_000)) == Decimal("0.1")
    assert listed_price("anthropic:claude-haiku-4-5-20251001").of(Usage(1_000_000)) == 1
    assert listed_price("openai:llama") is None


@pytest.mark.parametrize(
    ("name", "path"),
    [
        *((name, "responses") for name in ("gpt-6-astra", "gpt-6.3-astra", "gpt-6.1-sol", "gpt-6.2-sol")),
        *((name, "responses") for name in ("gpt-7", "gpt-5.5-pro", "gpt-5.3-codex")),
        *((name, "chat/completions") for name in ("gpt-6-luna", "gpt-6-sol", "gpt-5.6-sol", "gpt-4o")),
    ],
)
def test_each_openai_model_is_called_where_it_takes_tools(name, path):
    with OpenAIStandin().script(call("find")) as server:
        assert model_at(server, f"openai:{name}").complete(ASK, PATIENCE).stop == "tool_calls"
    assert [request.path for request in server.received] == [f"/v1/{path}"]


def test_reasoning_goes_back_to_its_own_model_only_and_nothing_is_stored():
    with OpenAIStandin().script(call("find"), say("At 3."), say("At 3.")) as server:
        first = model_at(server, "openai:gpt-6-astra").complete(ASK, PATIENCE)
        results = UserMessage(results=(ToolResult(first.message.calls[0].id, "15:00"),))
        for name in ("openai:gpt-6-astra", "openai:gpt-6.1-sol"):
            model_at(server, name).complete(
                replace(ASK, messages=(*ASK.messages, first.message, results)), PATIENCE
            )
    kinds = [[item.get("type") for item in request["input"]] for request in server.requests]
    assert ["reasoning" in each for each in kinds] == [False, True, False]
    assert {request["store"] for request in server.requests} == {False}


@pytest.mark.parametrize(
    ("status", "message", "cause"),
    [
        (400, "You have reached your specified workspace API usage limits. You will regain access", "credit"),
        (402, "Payment required", "credit"),
        (400, "API key not valid. Please pass a valid API key.", "key"),
        (429, "This request would exceed your organization's rate limit.", None),
        (400, "prompt is too long", None),
    ],
)
def test_the_cause_of_a_refusal_is_read_from_its_message(claude, status, message, cause):
    with pytest.raises(ModelError) as caught:
        model_at(claude.script(fail(status, message=message))).complete(ASK, PATIENCE)
    assert caught.value.cause == cause and message not in str(caught.value)
