"""Reassembling an answer that an OpenAI-compatible server sends as server-sent events.

The SDK's own reader is not used, because local servers stray from the format that it insists on.
"""

import json
from abc import ABC, abstractmethod
from typing import Any

from bot.llm.loose_output import plain_content, without_thinking
from bot.llm.messages import ModelError


class Stream(ABC):
    def __init__(self, model: str) -> None:
        self._model = model
        self._read_to = 0
        self._began = self._ended = False

    def follow(self, body: bytes | bytearray) -> str:
        """Take in the lines that are new in the body so far, and return the answer's text so far."""
        end = body.rfind(b"\n") + 1
        lines, self._read_to = bytes(body[self._read_to : end]).splitlines(), end
        for data in (line[5:].strip() for line in lines if line.startswith(b"data:")):
            self._began = True
            if data == b"[DONE]":
                self._ended = True
            elif data:
                self._take(data)
        return self._text()

    def whole(self, body: bytes) -> bytes:
        """The body that the same answer has when it is not streamed."""
        self.follow(body + b"\n")
        if not self._began:
            return body  # some servers ignore the request to stream
        if not self._ended:
            raise ModelError(f"{self._model} stopped in the middle of its answer.", temporary=True)
        return json.dumps(self._body()).encode()

    def _take(self, data: bytes) -> None:
        try:
            event = json.loads(data)
            if event.get("error"):
                raise ModelError(f"{self._model} failed in the middle of its answer.", temporary=True)
            self._add(event)
        except (ValueError, LookupError, TypeError, AttributeError):
            raise ModelError(f"{self._model} sent something that is not a reply.", temporary=True) from None

    @abstractmethod
    def _add(self, event: dict[str, Any]) -> None: ...

    @abstractmethod
    def _text(self) -> str: ...

    @abstractmethod
    def _body(self) -> dict[str, Any]: ...


class OpenAIStream(Stream):
    def __init__(self, model: str) -> None:
        super().__init__(model)
        self._message: dict[str, Any] = {}
        self._calls: list[dict[str, Any]] = []
        self._about: dict[str, Any] = {}
        self._finish_reason: str | None = None

    def _add(self, event: dict[str, Any]) -> None:
        self._about |= {name: event[name] for name in ("usage", "system_fingerprint") if event.get(name)}
        for choice in (event.get("choices") or [])[:1]:
            delta = choice.get("delta") or {}
            delta["content"] = plain_content(delta.get("content"))
            _append(self._message, delta, "content", "refusal", "reasoning_content")
            if older_call := delta.get("function_call"):
                self._add_to_call({"function": older_call})
            if details := delta.get("reasoning_details"):
                self._message.setdefault("reasoning_details", []).extend(details)
            for piece in delta.get("tool_calls") or ():
                self._add_to_call(piece)
            if choice.get("finish_reason"):
                self._finish_reason, self._ended = choice["finish_reason"], True

    def _add_to_call(self, piece: dict[str, Any]) -> None:
        # Some servers give every call the same index, or none, so a new id also begins a new call.
        earlier = [call for call in self._calls if call["index"] == piece.get("index")]
        if earlier and piece.get("id") in (None, "", earlier[-1].get("id")):
            call = earlier[-1]
        else:
            call = {"index": piece.get("index"), "function": {}}
            self._calls.append(call)
        call |= {name: piece[name] for name in ("id", "extra_content") if piece.get(name)}
        function = piece.get("function") or {}
        if function.get("name"):
            call["function"]["name"] = function["name"]
        if isinstance(function.get("arguments"), dict):
            call["function"]["arguments"] = function["arguments"]
        _append(call["function"], function, "arguments")

    def _text(self) -> str:
        return without_thinking(self._message.get("content", ""))

    def _body(self) -> dict[str, Any]:
        message = self._message | {"tool_calls": self._calls}
        return {"choices": [{"message": message, "finish_reason": self._finish_reason}]} | self._about


class ResponsesStream(Stream):
    def __init__(self, model: str) -> None:
        super().__init__(model)
        self._written = ""
        self._response: dict[str, Any] = {}

    def _add(self, event: dict[str, Any]) -> None:
        match event.get("type"):
            case "response.output_item.added" if event["item"]["type"] == "message":
                self._written = ""  # an answer replaces the commentary before it
            case "response.output_text.delta":
                self._written += event["delta"]
            case "response.completed" | "response.incomplete" | "response.failed":
                self._response, self._ended = event["response"], True

    def _text(self) -> str:
        return self._written

    def _body(self) -> dict[str, Any]:
        return self._response


def _append(whole: dict[str, Any], piece: dict[str, Any], *names: str) -> None:
    for name in names:
        if isinstance(piece.get(name), str):
            whole[name] = (whole.get(name) or "") + piece[name]
