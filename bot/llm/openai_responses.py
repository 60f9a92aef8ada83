"""OpenAI's Responses API, for the models that take tools nowhere else."""

import json
import re
from collections.abc import Callable
from functools import partial
from typing import Any

from pydantic import BaseModel

from bot.llm.history import AnyMessage, call_ids, fresh_id, sendable, tidy_without_pause
from bot.llm.http import Tokens, fetch
from bot.llm.loose_output import json_object
from bot.llm.messages import AssistantMessage, ModelError, Request, Response, Stop, ToolCall, UserMessage
from bot.llm.openai import CacheUsage, OpenAIModel, estimated_usage
from bot.llm.schemas import standard_schema
from bot.llm.streaming import ResponsesStream

WITHOUT_LOW_EFFORT = re.compile(r".*-(chat|pro)\b")
STREAMED: dict[str, Any] = {"stream": True}

Item = dict[str, Any]


class _Usage(BaseModel):
    input_tokens: Tokens = 0
    output_tokens: Tokens = 0
    input_tokens_details: CacheUsage | None = None


class _Incomplete(BaseModel):
    reason: str | None = None


class _Body(BaseModel):
    output: list[Item]
    status: str | None = None
    incomplete_details: _Incomplete | None = None
    usage: _Usage | None = None


class ResponsesModel(OpenAIModel):
    def warm_up(self) -> None:
        _ = self._client.responses.with_streaming_response

    def complete(
        self, request: Request, timeout: float, on_text: Callable[[str], None] | None = None
    ) -> Response:
        arguments = self._arguments(request) | (STREAMED if on_text else {})
        create = partial(self._client.responses.with_streaming_response.create, **arguments)
        answer = self._send(create, timeout, ResponsesStream(self.name) if on_text else None)
        body = fetch(answer, _Body, self.name, request, timeout, on_text)
        if body.status == "failed":
            raise ModelError(f"{self.name} failed in the middle of its answer.", temporary=True)
        message = self._message(body.output, call_ids(request.messages))
        if body.usage and body.usage.input_tokens:
            cache = body.usage.input_tokens_details or CacheUsage()
            usage = cache.within(body.usage.input_tokens, body.usage.output_tokens)
        else:
            usage = estimated_usage(arguments, json.dumps(body.output))
        return Response(message, _stop(body, message), usage)

    def _arguments(self, request: Request) -> dict[str, Any]:
        arguments = {
            "model": self._id,
            "input": [item for turn in tidy_without_pause(request.messages) for item in self._items(turn)],
            "max_output_tokens": request.max_tokens,
            "store": False,  # or the provider would keep customers' words for later requests
            "include": ["reasoning.encrypted_content"],
        }
        if request.system.strip():
            arguments["instructions"] = sendable(request.system)
        if request.tools:
            arguments["tools"] = [
                {
                    "type": "function",
                    "name": tool.name,
                    "description": tool.description,
                    "parameters": standard_schema(tool.parameters),
                    "strict": False,  # strict mode would make every optional argument required
                }
                for tool in request.tools
            ]
        if not WITHOUT_LOW_EFFORT.match(self._id):
            arguments["reasoning"] = {"effort": "low"}  # a customer is waiting
        return arguments

    def _items(self, turn: AnyMessage) -> list[Item]:
        if isinstance(turn, UserMessage):
            images = [{"type": "input_image", "image_url": image.url} for image in turn.images]
            content = [*images, {"type": "input_text", "text": turn.text}] if images else turn.text
            return [
                {
                    "type": "function_call_output",
                    "call_id": each.call_id,
                    "output": "Error: " * each.is_error + each.content,
                }
                for each in turn.results
            ] + ([{"role": "user", "content": content}] if turn.text else [])
        # After a fallback, `raw` is another model's, whose reasoning this one cannot read.
        if own := next((block for block in turn.raw if block.get("model") == self._id), None):
            return list(own["output"])
        text = [{"role": "assistant", "content": turn.text}] if turn.text else []
        return text + [{"type": "function_call"} | _wire(call) for call in turn.calls]

    def _message(self, output: list[Item], used_ids: set[str]) -> AssistantMessage:
        items, calls = [], []
        for item in output:
            if item.get("type") == "function_call":
                call_id = fresh_id(item.get("call_id"), used_ids)
                calls.append(
                    ToolCall(call_id, str(item.get("name") or "?"), json_object(item.get("arguments")))
                )
                items.append(item | _wire(calls[-1]))
            elif item.get("type") in ("message", "reasoning"):
                items.append(item)
        while items and items[-1]["type"] == "reasoning":  # refused unless what it led to follows
            items.pop()
        answers = [item for item in items if item.get("phase") == "final_answer"] or items
        text = "\n\n".join(filter(None, (_joined(item, "text") for item in answers)))
        return AssistantMessage(text, tuple(calls), ({"model": self._id, "output": items},))


def _wire(call: ToolCall) -> Item:
    return {"call_id": call.id, "name": call.name, "arguments": json.dumps(call.arguments or {})}


def _joined(item: Item, field: str) -> str:
    """The "text" or the "refusal" of a message's parts."""
    parts = item.get("content") if item.get("type") == "message" else None
    values = (part.get(field) for part in parts if isinstance(part, dict)) if isinstance(parts, list) else ()
    return "".join(value for value in values if isinstance(value, str)).strip()


def _stop(body: _Body, message: AssistantMessage) -> Stop:
    reason = body.incomplete_details and body.incomplete_details.reason
    if reason == "content_filter" or any(_joined(item, "refusal") for item in body.output):
        return "refused"
    if body.status == "incomplete":
        return "cut_off"
    if body.status not in ("completed", None):
        return "invalid"
    return "tool_calls" if message.calls else "finished"
