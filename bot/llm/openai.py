"""Any server that speaks OpenAI's Chat Completions: OpenAI itself, Ollama, llama.cpp and others."""

import json
import re
import time
from collections.abc import Callable, Generator
from functools import cached_property, partial
from typing import Any

import httpx2
import openai
from pydantic import BaseModel, Field

from bot.llm import context
from bot.llm.guarded import guarded_client
from bot.llm.history import AnyMessage, call_ids, fresh_id, sendable, tidy_without_pause
from bot.llm.http import Progress, Tokens, download, fetch
from bot.llm.loose_output import calls_in_text, json_object, plain_content, without_thinking
from bot.llm.messages import (
    IMAGE_TOKENS,
    OPENAI_URL,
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
from bot.llm.streaming import OpenAIStream, Stream

REASONING_MODELS = re.compile(r"gpt-[5-9]|o\d")
EFFORTS = (
    (re.compile(r".*-(chat|pro)\b|o1-(mini|preview)"), None),
    (re.compile(r"gpt-5\.[2-9]|gpt-6"), "none"),  # on this endpoint they refuse tools at any other effort
    (re.compile(r"gpt-5|o\d|(.*/)?gpt-oss"), "low"),
)
STOPS: dict[str | None, Stop] = {"length": "cut_off", "content_filter": "refused", "error": "invalid"}
STREAMED: dict[str, Any] = {"stream": True, "stream_options": {"include_usage": True}}
REASONING_FIELDS = ("reasoning_content", "reasoning_details")


class _Function(BaseModel):
    name: str | None = None
    arguments: Any = None


class _Call(BaseModel):
    id: Any = None
    function: _Function = _Function()
    extra_content: Any = None


class _Message(BaseModel):
    content: str | list[dict[str, Any]] | None = None
    refusal: str | None = None
    tool_calls: list[_Call] | None = None
    function_call: _Function | None = None
    reasoning_content: Any = None
    reasoning_details: Any = None


class _Choice(BaseModel):
    message: _Message
    finish_reason: str | None = None


class CacheUsage(BaseModel):
    cached_tokens: Tokens = 0
    cache_write_tokens: Tokens = 0

    def within(self, input_tokens: int, output_tokens: int) -> Usage:
        """OpenAI counts cached tokens among the input."""
        uncached = max(0, input_tokens - self.cached_tokens - self.cache_write_tokens)
        return Usage(uncached, output_tokens, self.cached_tokens, self.cache_write_tokens)


class _Usage(BaseModel):
    prompt_tokens: Tokens = 0
    completion_tokens: Tokens = 0
    prompt_tokens_details: CacheUsage | None = None


class _Body(BaseModel):
    choices: list[_Choice] = Field(min_length=1)
    usage: _Usage | None = None
    system_fingerprint: Any = None


class OpenAIModel:
    def __init__(self, model_id: str, key: str, base_url: str = "", *, is_guarded: bool = False) -> None:
        self._is_guarded = is_guarded
        self.name = f"openai:{model_id}"
        self._id, self._url = model_id, base_url or OPENAI_URL
        self._key = key or "none"  # the SDK insists on one, and local servers ignore it

    @cached_property
    def _client(self) -> openai.OpenAI:
        # Each of these would otherwise come from the process's environment, which all businesses share.
        client = openai.OpenAI(
            api_key=self._key,
            admin_api_key="",
            base_url=self._url,
            default_headers={"Authorization": f"Bearer {self._key}"},
            max_retries=0,
            http_client=guarded_client() if self._is_guarded else None,
        )
        client.organization = client.project = None
        return client

    @cached_property
    def _http(self) -> httpx2.Client:
        """For what the server offers beside OpenAI's API."""
        return guarded_client() if self._is_guarded else httpx2.Client()

    def warm_up(self) -> None:
        _ = self._client.chat.completions.with_streaming_response

    def complete(
        self, request: Request, timeout: float, on_text: Callable[[str], None] | None = None
    ) -> Response:
        deadline = time.monotonic() + timeout
        arguments = self._arguments(request) | (STREAMED if on_text else {})
        create = partial(self._client.chat.completions.with_streaming_response.create, **arguments)
        answer = self._send(create, timeout, OpenAIStream(self.name) if on_text else None)
        body = fetch(answer, _Body, self.name, request, timeout, on_text)
        usage, prompt = _usage(body, arguments), _as_text(arguments)
        if body.system_fingerprint == context.OLLAMA and (size := self._ollama_context(request, deadline)):
            is_cut = not context.surely_fits(size, prompt, usage.output_tokens)
        else:
            is_cut = context.count_shows_a_cut(prompt, body.usage.prompt_tokens if body.usage else 0)
        if is_cut:
            raise ModelError(context.TOO_SMALL, temporary=False, cause="context")
        return Response(*_read(body.choices[0], request), usage)

    def _ollama_context(self, request: Request, deadline: float) -> int:
        """The context that the model has just run with, in tokens. 0 if a proxy keeps us from asking."""
        url, timeout = f"{self._url.removesuffix('/v1')}/api/ps", deadline - time.monotonic()
        ask = partial(self._http.stream, "GET", url, headers={"Authorization": f"Bearer {self._key}"})
        try:
            loaded = fetch(self._send(ask, timeout, None), context.LoadedModels, self.name, request, timeout)
        except ModelError:
            return 0
        return loaded.context_of(self._id)

    def _send(
        self, create: Callable[..., Any], timeout: float, stream: Stream | None
    ) -> Generator[Progress, None, None]:
        with create(timeout=timeout) as answer:
            yield from download(answer, self.name, stream)

    def _arguments(self, request: Request) -> dict[str, Any]:
        # Local servers ignore the newer name, and OpenAI's reasoning models refuse the older one.
        is_newer = self._url == OPENAI_URL or REASONING_MODELS.match(self._id)
        arguments = {
            "model": self._id,
            "messages": _messages(request),
            "max_completion_tokens" if is_newer else "max_tokens": request.max_tokens,
        }
        if request.tools:
            arguments["tools"] = [
                {
                    "type": "function",
                    "function": {
                        "name": tool.name,
                        "description": tool.description,
                        "parameters": standard_schema(tool.parameters),
                    },
                }
                for tool in request.tools
            ]
        if effort := next((effort for names, effort in EFFORTS if names.match(self._id)), None):
            arguments["reasoning_effort"] = effort
        return arguments


def _messages(request: Request) -> list[dict[str, Any]]:
    messages = [{"role": "system", "content": sendable(request.system)}] if request.system.strip() else []
    for turn in tidy_without_pause(request.messages):
        wire = _wire(turn)
        if messages and messages[-1]["role"] == wire[0]["role"] == "assistant":
            # Many local chat templates insist that roles alternate.
            wire[0]["content"] = f"{messages.pop()['content']}\n\n{wire[0]['content']}".strip()
        messages += wire
    return messages


def _wire(turn: AnyMessage) -> list[dict[str, Any]]:
    if isinstance(turn, UserMessage):
        images = [{"type": "image_url", "image_url": {"url": image.url}} for image in turn.images]
        content = [*images, {"type": "text", "text": turn.text}] if images else turn.text
        return [
            {
                "role": "tool",
                "tool_call_id": each.call_id,
                "content": "Error: " * each.is_error + each.content,
            }
            for each in turn.results
        ] + ([{"role": "user", "content": content}] if turn.text else [])
    kept = next((block for block in turn.raw if "type" not in block), {})
    message = {"role": "assistant", "content": turn.text} | kept.get("message", {})
    if turn.calls:
        message["tool_calls"] = [
            {
                "id": call.id,
                "type": "function",
                # Never the model's own broken JSON: llama.cpp answers that with a 500.
                "function": {"name": call.name, "arguments": json.dumps(call.arguments or {})},
            }
            | kept.get("calls", {}).get(call.id, {})
            for call in turn.calls
        ]
    return [message]


def _read(choice: _Choice, request: Request) -> tuple[AssistantMessage, Stop]:
    given = choice.message
    content = without_thinking(plain_content(given.content))
    text, written = calls_in_text(content, {tool.name for tool in request.tools})
    proposed = (
        given.tool_calls
        or ([_Call(function=given.function_call)] if given.function_call else [])
        or [_Call(function=_Function(name=name, arguments=arguments)) for name, arguments in written or ()]
    )
    used_ids = call_ids(request.messages)
    calls = tuple(
        ToolCall(fresh_id(each.id, used_ids), each.function.name or "?", json_object(each.function.arguments))
        for each in proposed
    )
    # Some servers want their reasoning and its signatures back within a tool loop.
    kept = {
        "message": given.model_dump(include=set(REASONING_FIELDS), exclude_none=True),
        "calls": {
            call.id: {"extra_content": each.extra_content}
            for call, each in zip(calls, proposed, strict=True)
            if each.extra_content
        },
    }
    usual: Stop = "tool_calls" if calls else "invalid" if written is None else "finished"
    stop = "refused" if given.refusal else STOPS.get(choice.finish_reason, usual)
    return AssistantMessage(text, calls, (kept,) if any(kept.values()) else ()), stop


def _usage(body: _Body, arguments: dict[str, Any]) -> Usage:
    if not body.usage or not body.usage.prompt_tokens:
        return estimated_usage(arguments, body.choices[0].message.model_dump_json(exclude_none=True))
    cache = body.usage.prompt_tokens_details or CacheUsage()
    return cache.within(body.usage.prompt_tokens, body.usage.completion_tokens)


def estimated_usage(arguments: dict[str, Any], answer: str) -> Usage:
    """Where a server counts no tokens, this keeps the budgets in force."""
    return Usage(len(_as_text(arguments)) // 4, len(answer) // 4)


def _as_text(arguments: dict[str, Any]) -> str:
    """A request as JSON, with filler that counts as much as each image does."""
    return re.sub(r"base64,[\w+/=]+", "." * 4 * IMAGE_TOKENS, json.dumps(arguments, ensure_ascii=False))
