"""The vocabulary that the agent loop shares with every model adapter."""

from base64 import b64encode
from collections.abc import Callable
from dataclasses import dataclass, field
from hashlib import sha256
from typing import Annotated, Any, Literal, Protocol

from pydantic import PlainSerializer

OPENAI_URL = "https://api.openai.com/v1"
JPEG = "image/jpeg"
IMAGE_SIDE = 1024
"""Pixels. A larger photo is scaled down before it is sent."""
IMAGE_TOKENS = 2000
"""More than any provider counts for an image of that size."""


@dataclass(frozen=True)
class ToolSpec:
    name: str
    description: str
    parameters: dict[str, Any]
    """A JSON schema of type object."""


@dataclass(frozen=True)
class ToolCall:
    id: str
    name: str
    arguments: dict[str, Any] | None
    """None where the model wrote something that is not a JSON object."""


@dataclass(frozen=True)
class ToolResult:
    call_id: str
    content: str
    is_error: bool = False


@dataclass(frozen=True)
class Image:
    jpeg: Annotated[bytes, PlainSerializer(lambda data: sha256(data).hexdigest())] = field(repr=False)
    """A trace keeps only its hash."""

    @property
    def base64(self) -> str:
        return b64encode(self.jpeg).decode()

    @property
    def url(self) -> str:
        return f"data:{JPEG};base64,{self.base64}"


@dataclass(frozen=True)
class UserMessage:
    text: str = ""
    results: tuple[ToolResult, ...] = ()
    images: tuple[Image, ...] = ()


@dataclass(frozen=True)
class AssistantMessage:
    text: str = ""
    calls: tuple[ToolCall, ...] = ()
    raw: tuple[dict[str, Any], ...] = ()
    """The vendor's own blocks, thinking included, to be sent back unchanged within one tool loop."""


@dataclass(frozen=True)
class Request:
    system: str
    messages: tuple[UserMessage | AssistantMessage, ...]
    tools: tuple[ToolSpec, ...] = ()
    max_tokens: int = 4096


@dataclass(frozen=True)
class Usage:
    input_tokens: int = 0
    """Without the cached ones."""
    output_tokens: int = 0
    cache_read_tokens: int = 0
    cache_write_tokens: int = 0


Stop = Literal[
    "finished",
    "tool_calls",
    "paused",  # send the message back to continue
    "cut_off",  # out of tokens or context: neither the text nor the calls can be trusted
    "refused",
    "invalid",  # discard it and run no tools
]


@dataclass(frozen=True)
class Response:
    message: AssistantMessage
    stop: Stop
    usage: Usage = field(default_factory=Usage)


Cause = Literal[
    "credit",  # the account's balance is used up, or its spending limit is reached
    "key",
    "context",  # the prompt does not fit in the model's context
    "tools",  # the request was rejected over the tools in it
]


class ModelError(Exception):
    """A call that gave no response. The message holds no key and none of the customer's text."""

    def __init__(
        self,
        message: str,
        *,
        temporary: bool,
        retry_after: float | None = None,
        cause: Cause | None = None,
        tool: str = "",
    ) -> None:
        super().__init__(message)
        self.reason = message
        self.temporary = temporary
        self.retry_after = retry_after
        self.cause = cause
        self.tool = tool
        """The rejected tool, if the provider named one."""


class Model(Protocol):
    name: str
    """As written in the settings, such as "anthropic:claude-sonnet-5-6"."""

    def warm_up(self) -> None:
        """Make the SDK's client, and have it import its parts. Nothing is sent."""

    def complete(
        self, request: Request, timeout: float, on_text: Callable[[str], None] | None = None
    ) -> Response:
        """One call, never retried and never longer than `timeout` seconds. Raises ModelError.

        With `on_text` the answer is streamed: it is given all the text so far, on the caller's own thread.
        """
