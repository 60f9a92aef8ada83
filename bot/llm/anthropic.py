"""Claude, through the Messages API."""

import json
import re
from collections import defaultdict
from collections.abc import Callable, Generator
from functools import cached_property
from typing import Any

import anthropic
from pydantic import BaseModel

from bot.llm.history import AnyMessage, call_ids, fresh_id, sendable, tidy, tidy_without_pause
from bot.llm.http import Progress, Tokens, download, fetch
from bot.llm.loose_output import json_object
from bot.llm.messages import (
    JPEG,
    AssistantMessage,
    ModelError,
    Request,
    Response,
    Stop,
    ToolCall,
    Usage,
    UserMessage,
)
from bot.llm.schemas import standard_schema

OFFICIAL_URL = "https://api.anthropic.com"
WITHOUT_EFFORT = re.compile(r"claude-(3|haiku-4|sonnet-4-5|(sonnet|opus)-4(-[01]|-\d{8}|$))")
CACHED = {"cache_control": {"type": "ephemeral"}}
STOPS: dict[str | None, Stop] = {
    "end_turn": "finished",
    "stop_sequence": "finished",
    "tool_use": "finished",  # "tool_calls" only where there are some
    "pause_turn": "paused",
    "max_tokens": "cut_off",
    "model_context_window_exceeded": "cut_off",
    "refusal": "refused",
    "schema_enforcement_failed": "invalid",
}

Block = dict[str, Any]


class _Usage(BaseModel):
    input_tokens: Tokens = 0
    output_tokens: Tokens = 0
    cache_read_input_tokens: Tokens = 0
    cache_creation_input_tokens: Tokens = 0


class _Body(BaseModel):
    content: list[Block]
    stop_reason: str | None = None
    usage: _Usage | None = None


class AnthropicModel:
    def __init__(self, model_id: str, key: str, base_url: str = "") -> None:
        self.name = f"anthropic:{model_id}"
        self._id, self._key, self._url = model_id, key, base_url or OFFICIAL_URL

    @cached_property
    def _client(self) -> anthropic.Anthropic:
        return anthropic.Anthropic(
            api_key=self._key,
            base_url=self._url,
            default_headers={"Authorization": f"Bearer {self._key}"},  # outranks ANTHROPIC_CUSTOM_HEADERS
            max_retries=0,  # the SDK would obey any retry-after, however long
            open_telemetry=False,  # the turn's trace already counts the call
        )

    def warm_up(self) -> None:
        _ = self._client.messages.with_streaming_response

    def complete(
        self, request: Request, timeout: float, on_text: Callable[[str], None] | None = None
    ) -> Response:
        send = self._stream if on_text else self._send
        answer = send(self._arguments(request) | {"timeout": timeout})
        return _read(fetch(answer, _Body, self.name, request, timeout, on_text), call_ids(request.messages))

    def _send(self, arguments: dict[str, Any]) -> Generator[Progress, None, None]:
        with self._client.messages.with_streaming_response.create(**arguments) as answer:
            yield from download(answer, self.name)

    def _stream(self, arguments: dict[str, Any]) -> Generator[Progress, None, None]:
        with self._client.messages.stream(**arguments) as stream:
            text, inputs = "", defaultdict[int, str](str)
            try:
                for event in stream:
                    if event.type == "text":
                        yield (text := text + event.text)
                    elif event.type == "content_block_delta" and event.delta.type == "input_json_delta":
                        inputs[event.index] += event.delta.partial_json
                        yield text
                    elif event.type == "message_stop":
                        body: dict[str, Any] = event.message.to_dict(mode="json", warnings=False)
                        # The SDK would complete a call that is cut short.
                        for index, written in inputs.items():
                            body["content"][index]["input"] = json_object(written or "{}")
                        yield json.dumps(body).encode()
                    else:
                        yield text
            except (anthropic.APIStatusError, ValueError, LookupError, AttributeError, RuntimeError):
                pass  # an error event, or something that is not an event
        raise ModelError(f"{self.name} stopped halfway, or sent what is not a reply.", temporary=True)

    def _arguments(self, request: Request) -> dict[str, Any]:
        arguments = {"model": self._id, "max_tokens": request.max_tokens, "messages": _messages(request)}
        if request.system.strip():
            arguments["system"] = [_text(sendable(request.system)) | CACHED]  # covers the tools too
        if request.tools:
            arguments["tools"] = [
                {
                    "name": tool.name,
                    "description": tool.description,
                    "input_schema": standard_schema(tool.parameters),
                }
                for tool in request.tools
            ]
        if self._id.startswith("claude-") and not WITHOUT_EFFORT.match(self._id):
            arguments["output_config"] = {"effort": "low"}  # a customer is waiting
        return arguments


def _messages(request: Request) -> list[dict[str, Any]]:
    turns = tidy(request.messages)
    if isinstance(turns[-1], AssistantMessage) and not _is_ours(turns[-1]):
        turns = tidy_without_pause(request.messages)  # only Claude's own pause can go on
    contents = [_blocks(turn) for turn in turns]
    # One marker where finished turns end, for the next turn to find, and one for this loop's next call.
    finished = [at for at, turn in enumerate(turns) if isinstance(turn, AssistantMessage) and not turn.raw]
    users = [at for at, turn in enumerate(turns) if isinstance(turn, UserMessage)]
    for at in finished[-1:] + users[-1:]:
        contents[at][-1] = contents[at][-1] | CACHED
    return [
        {"role": "user" if isinstance(turn, UserMessage) else "assistant", "content": content}
        for turn, content in zip(turns, contents, strict=True)
    ]


def _blocks(turn: AnyMessage) -> list[Block]:
    text = [_text(turn.text)] if turn.text else []
    if isinstance(turn, UserMessage):
        results = [
            {"type": "tool_result", "tool_use_id": _id(result.call_id), "content": result.content}
            | ({"is_error": True} if result.is_error else {})
            for result in turn.results
        ]
        images = [
            {"type": "image", "source": {"type": "base64", "media_type": JPEG, "data": image.base64}}
            for image in turn.images
        ]
        return [*results, *images, *text]
    if _is_ours(turn):
        return [block for block in turn.raw if block["type"] != "text" or _text_of(block).strip()]
    return text + [
        {"type": "tool_use", "id": _id(call.id), "name": call.name, "input": call.arguments or {}}
        for call in turn.calls
    ]


def _is_ours(message: AssistantMessage) -> bool:
    """After a fallback, `raw` may be another provider's."""
    return bool(message.raw) and all("type" in block for block in message.raw)


def _text(text: str) -> Block:
    return {"type": "text", "text": text}


def _text_of(block: Block) -> str:
    text = block.get("text")
    return text if block.get("type") == "text" and isinstance(text, str) else ""


def _id(call_id: str) -> str:
    """Other providers' ids can hold characters that this one refuses."""
    return re.sub(r"[^A-Za-z0-9_-]", "_", call_id)


def _read(body: _Body, used_ids: set[str]) -> Response:
    blocks, calls = [], []
    for block in body.content:
        if block.get("type") == "tool_use":
            arguments = block["input"] if isinstance(block.get("input"), dict) else None
            call = ToolCall(
                _id(fresh_id(block.get("id"), used_ids)), str(block.get("name") or "?"), arguments
            )
            calls.append(call)
            blocks.append(block | {"id": call.id, "name": call.name, "input": arguments or {}})
        elif "type" in block:
            blocks.append(block)
    stop = STOPS.get(body.stop_reason, "invalid")
    usage = body.usage or _Usage()
    return Response(
        AssistantMessage("".join(map(_text_of, blocks)).strip(), tuple(calls), tuple(blocks)),
        "tool_calls" if calls and stop in ("finished", "paused") else stop,
        Usage(
            usage.input_tokens,
            usage.output_tokens,
            usage.cache_read_input_tokens,
            usage.cache_creation_input_tokens,
        ),
    )
