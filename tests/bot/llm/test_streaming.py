"""A streamed answer is the same answer, seen sooner."""

import json
import threading
from dataclasses import replace

import anthropic
import openai
import pytest

from bot.core.config import Config
from bot.llm.choose import Environment, choose_model
from bot.llm.messages import ModelError, UserMessage
from tests.bot.llm.support import ASK, PROVIDERS, answered
from tests.standins.anthropic import AnthropicStandin
from tests.standins.model import KEY, bad_call, call, calls, framed, garbage, halfway, say, stop
from tests.standins.openai import OpenAIStandin
from tests.waiting import PATIENCE

LONG = "Olá! Amanhã vêm três pessoas 🙂, e a primeira chega às nove da manhã."
LOOKING = calls(say("Let me see."), call("find", day="tue"), call("find"))


@pytest.fixture(params=PROVIDERS)
def provider(request):
    with PROVIDERS[request.param]() as server:
        yield server, choose_model(Environment(Config(server.environment), "aurora"), request.param)


def test_text_arrives_before_the_answer_ends(provider):
    server, model = provider
    heard, seen = threading.Event(), []
    server.script(halfway(say(LONG), heard))
    response = model.complete(ASK, PATIENCE, lambda text: (seen.append(text), heard.set()))
    assert seen[0] != LONG and all(map(LONG.startswith, seen))
    assert seen[-1] == response.message.text == LONG


@pytest.mark.parametrize("step", [say(LONG), LOOKING, bad_call("find"), stop("max_tokens", "It costs")])
def test_streaming_changes_nothing_in_the_response_and_it_can_be_sent_back(provider, step):
    server, model = provider
    server.script(step, step, say("At 3."))
    streamed, plain = model.complete(ASK, PATIENCE, [].append), model.complete(ASK, PATIENCE)
    first, second = (
        (one.stop, one.message.text, [(each.name, each.arguments) for each in one.message.calls])
        for one in (streamed, plain)
    )
    assert first == second
    assert streamed.usage.output_tokens == plain.usage.output_tokens and streamed.usage.input_tokens
    again = answered(ASK, streamed)
    again = replace(again, messages=(*again.messages, UserMessage("And then?")))
    assert model.complete(again, PATIENCE, [].append).message.text == "At 3."


@pytest.mark.parametrize("then", ["cut", "error", threading.Event()])
def test_half_an_answer_is_an_error_that_may_pass(provider, then):
    server, model = provider
    server.script(halfway(say(LONG), then))
    with pytest.raises(ModelError) as caught:
        model.complete(ASK, PATIENCE if isinstance(then, str) else 0.3, [].append)
    assert caught.value.temporary


def test_what_is_no_stream_is_an_error(provider):
    server, model = provider
    for body in (b"data: {\n\n", b"data: [1]\n\n", b"<html>", b""):
        server.script(garbage(body))
        with pytest.raises(ModelError) as caught:
            model.complete(ASK, PATIENCE, [].append)
        assert "not a reply" in str(caught.value), body


def test_a_local_server_may_think_aloud_number_no_call_or_not_stream_at_all():
    made = [{"id": day, "function": {"name": "find", "arguments": {"day": day}}} for day in ("tue", "wed")]
    chunks = [{"choices": [{"delta": {"tool_calls": [each]}}]} for each in made]
    with OpenAIStandin(key=None) as server:
        model, seen = choose_model(Environment(Config(server.environment)), "openai:llama"), []
        server.script(
            say('<think>Hm.</think>One moment. <tool_call>{"name": "find", "arguments": {}}</tool_call>'),
            garbage(
                "".join(f"data: {each}\r\n\r\n" for each in [*map(json.dumps, chunks), "[DONE]"]).encode()
            ),
            garbage({"choices": [{"message": {"content": "Hello"}}]}),
        )
        written, unnumbered, whole = (model.complete(ASK, PATIENCE, seen.append) for _ in range(3))
    assert (written.stop, seen[-1]) == ("tool_calls", "One moment.")
    assert [each.arguments for each in unnumbered.message.calls] == [{"day": "tue"}, {"day": "wed"}]
    assert whole.message.text == "Hello"


def test_the_sdks_own_readers_accept_what_the_stand_ins_stream():
    ask = {"messages": [{"role": "user", "content": "Hi"}]}
    with AnthropicStandin().script(LOOKING) as server:
        client = anthropic.Anthropic(api_key=KEY, base_url=server.url)
        with client.messages.stream(model="claude-sonnet-5-6", max_tokens=99, **ask) as stream:
            thinking, text, first, second = stream.get_final_message().content
    assert thinking.signature and (text.text, first.input, second.input) == (
        "Let me see.",
        {"day": "tue"},
        {},
    )
    with OpenAIStandin().script(LOOKING) as server:
        client = openai.OpenAI(api_key=KEY, base_url=f"{server.url}/v1")
        with client.chat.completions.stream(model="gpt-5-mini", **ask) as stream:
            message = stream.get_final_completion().choices[0].message
    assert [message.content, *(each.function.arguments for each in message.tool_calls)] == [
        "Let me see.",
        '{"day": "tue"}',
        "{}",
    ]
    with OpenAIStandin().script(LOOKING) as server:
        client = openai.OpenAI(api_key=KEY, base_url=f"{server.url}/v1")
        with client.responses.stream(model="gpt-6-astra", input=ask["messages"]) as stream:
            response = stream.get_final_response()
    assert (response.output_text, response.output[2].arguments) == ("Let me see.", '{"day": "tue"}')


@pytest.mark.parametrize(
    "markup", ['<function_calls><invoke name="find">', "<|channel|>commentary", '{"a": 1}']
)
def test_a_call_written_as_text_is_never_shown_on_its_way(provider, markup):
    server, model = provider
    seen = []
    server.script(say(f"Let me see. {markup}"))
    model.complete(ASK, PATIENCE, seen.append)
    assert seen[-1] == "Let me see." and all(map("Let me see.".startswith, seen))


def events(*sent):
    return garbage(b"".join(map(framed, sent)))


def test_text_in_parts_and_the_older_kind_of_call_are_read_from_a_stream_too():
    deltas = [
        {"content": [{"type": "thinking", "thinking": []}, {"type": "text", "text": "Let me "}]},
        {"content": "see."},
        {"function_call": {"name": "find", "arguments": '{"day": '}},
        {"function_call": {"arguments": '"tue"}'}},
    ]
    end = {"choices": [{"finish_reason": "function_call"}]}
    with OpenAIStandin(key=None) as server:
        server.script(events(*({"choices": [{"delta": each}]} for each in deltas), end))
        model = choose_model(Environment(Config(server.environment)), "openai:llama")
        message = model.complete(ASK, PATIENCE, [].append).message
    assert (message.text, [each.arguments for each in message.calls]) == ("Let me see.", [{"day": "tue"}])


def test_a_thinking_block_keeps_only_its_last_signature_as_in_the_sdk():
    block = {"type": "thinking", "thinking": "", "signature": "first"}
    step = events(
        {"type": "message_start", "message": {"role": "assistant", "content": [], "usage": {}}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {
            "type": "content_block_delta",
            "index": 0,
            "delta": {"type": "signature_delta", "signature": "last"},
        },
        {"type": "message_stop"},
    )
    with AnthropicStandin().script(step) as server:
        model = choose_model(Environment(Config(server.environment)), "")
        assert model.complete(ASK, PATIENCE, [].append).message.raw == (block | {"signature": "last"},)
