"""Listing and calling an MCP server's tools, on a new connection each time. Slow to import, so do so late."""

import json
import os
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import asynccontextmanager
from pathlib import Path
from threading import Event
from typing import Any, TypeVar

import anyio
import httpx2
from mcp import Client, MCPError, StdioServerParameters
from mcp.client.stdio import stdio_client
from mcp.client.streamable_http import streamable_http_client
from mcp.types import INVALID_PARAMS, METHOD_NOT_FOUND, CallToolResult, RequestParamsMeta, TextContent

from business.settings.integrations import McpServer
from knowledge.fetching import FetchError, checked_addresses
from tools.integrations.access import (
    LONGEST_REFUSAL,
    MAX_ANSWER_BYTES,
    Access,
    Failure,
    NoAnswer,
    NotSent,
    TurnedDown,
    Unreachable,
)

T = TypeVar("T")

KEY_FIELD = "frontdesk/idempotency-key"
MOST_PAGES = 20


def list_tools(server: McpServer, access: Access, timeout: float) -> dict[str, Any]:
    """The description and schema of each allowed tool, by the server's name for it. Raises a `Failure`."""
    allowed = {tool.calls or name for name, tool in server.tools.items()}

    async def ask(client: Client) -> dict[str, Any]:
        found, cursor = {}, None
        for _ in range(MOST_PAGES):
            page = await client.list_tools(cursor=cursor)
            for tool in page.tools:
                if tool.name in allowed:
                    found[tool.name] = {"description": tool.description or "", "schema": tool.input_schema}
            if not (cursor := page.next_cursor):
                break
        return found

    return _with_client(server, access, timeout, ask)


def call_mcp(
    server: McpServer, name: str, arguments: Mapping[str, Any], access: Access, timeout: float
) -> str:
    """Call the tool and return its answer as text. Raises a `Failure`."""
    tool = server.tools[name]
    given = {**arguments, **{key: access.fill(template, {}) for key, template in tool.arguments.items()}}
    meta: RequestParamsMeta = {}
    if access.key:
        meta[KEY_FIELD] = access.key  # type: ignore[literal-required]

    async def ask(client: Client) -> CallToolResult:
        return await client.call_tool(tool.calls or name, given, meta=meta or None)

    result = _with_client(server, access, timeout, ask)
    texts = [block.text for block in result.content if isinstance(block, TextContent)]
    if not texts and result.structured_content is not None:
        texts = [json.dumps(result.structured_content)]
    text = "\n".join(map(access.readable, texts))
    if result.is_error:
        raise TurnedDown(text[:LONGEST_REFUSAL] or "it gave no reason.")
    return text


def _with_client(
    server: McpServer, access: Access, timeout: float, ask: Callable[[Client], Awaitable[T]]
) -> T:
    deadline, asked = time.monotonic() + timeout, Event()
    answers: list[T] = []

    async def run() -> None:
        with anyio.fail_after(deadline - time.monotonic()):
            async with Client(transport, validate_tool_results=False, cache=None) as client:
                asked.set()
                answers.append(await ask(client))

    transport = _by_command(server, access) if server.command else _by_url(server, access, deadline)
    try:
        anyio.run(run)
    except Exception as error:  # the SDK passes on whatever its parts raise, in groups
        if not answers:  # an answer stands, however the connection then closed
            raise _failure(error, access, timeout, asked.is_set()) from None
    return answers[0]


def _failure(error: BaseException, access: Access, timeout: float, asked: bool) -> Failure:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    if isinstance(error, NotSent) and not asked:
        return error
    if isinstance(error, TimeoutError):
        why = f"it took more than {timeout:.2g} seconds."
    elif isinstance(error, MCPError | Failure):
        why = access.readable(str(error))[:LONGEST_REFUSAL]
    else:
        why = f"the connection to it failed ({type(error).__name__})."
    if asked and isinstance(error, MCPError) and error.code in (INVALID_PARAMS, METHOD_NOT_FOUND):
        return TurnedDown(why)
    return NoAnswer(why) if asked else Unreachable(why)


@asynccontextmanager
async def _by_command(server: McpServer, access: Access) -> AsyncIterator[Any]:
    if not access.allow_commands:
        raise NotSent(
            "it is a command, which needs FRONTDESK_ALLOW_MCP_COMMANDS=1 from whoever runs Frontdesk."
        )
    # The SDK adds only PATH, HOME and the like, so the install's own keys stay here.
    variables = {name: access.fill(template, {}) for name, template in server.environment.items()}
    process = StdioServerParameters(command=server.command[0], args=server.command[1:], env=variables)
    with Path(os.devnull).open("w") as nowhere:  # what it prints may hold its secrets
        async with stdio_client(process, errlog=nowhere) as streams:
            yield streams


@asynccontextmanager
async def _by_url(server: McpServer, access: Access, deadline: float) -> AsyncIterator[Any]:
    headers = {name: access.fill(template, {}) for name, template in server.headers.items()}
    try:
        addresses = checked_addresses(
            server.url, timeout=deadline - time.monotonic(), allow_private=access.allow_private
        )
    except FetchError as error:
        raise Unreachable(error.reason) from None
    http = httpx2.AsyncClient(transport=_Pinned(addresses), headers=headers, timeout=None, trust_env=False)
    # Closing the session can outlast the deadline, and a server forgets an idle session by itself.
    async with (
        http,
        streamable_http_client(server.url, http_client=http, terminate_on_close=False) as streams,
    ):
        yield streams


class _Pinned(httpx2.AsyncHTTPTransport):
    """Connects only to addresses that were checked, follows no redirect, and bounds each answer."""

    def __init__(self, addresses: list[str]) -> None:
        super().__init__()
        self._addresses = list(addresses)

    async def handle_async_request(self, request: httpx2.Request) -> httpx2.Response:
        response = await self._send(request)
        if response.is_client_error and response.status_code not in (400, 404):  # those are MCP's own
            await response.aclose()
            return _as_refusal(response.status_code)
        if 300 <= response.status_code < 400:
            why = f"it answered {response.status_code}, a redirect, which is never followed."
        elif response.headers.get("Content-Encoding", "identity") != "identity":
            why = "its answer is compressed in a way that was not asked for."
        else:
            assert isinstance(response.stream, httpx2.AsyncByteStream)
            response.stream = _Bounded(response.stream)
            return response
        await response.aclose()
        raise NoAnswer(why)

    async def _send(self, request: httpx2.Request) -> httpx2.Response:
        request.headers["Accept-Encoding"] = "identity"
        while True:
            pinned = httpx2.Request(
                request.method,
                request.url.copy_with(host=self._addresses[0]),
                headers=request.headers,
                stream=request.stream,
                extensions={**request.extensions, "sni_hostname": request.url.raw_host.decode()},
            )
            try:
                return await super().handle_async_request(pinned)
            except httpx2.ConnectError:
                if len(self._addresses) == 1:
                    raise
                del self._addresses[0]


def _as_refusal(status: int) -> httpx2.Response:
    """Turn a 4xx into a JSON-RPC error. The SDK would report it like a 500, as if the tool may have run."""
    error = {"code": INVALID_PARAMS, "message": f"it answered {status}."}
    return httpx2.Response(status, json={"jsonrpc": "2.0", "id": None, "error": error})


class _Bounded(httpx2.AsyncByteStream):
    def __init__(self, stream: httpx2.AsyncByteStream) -> None:
        self._stream = stream

    async def __aiter__(self) -> AsyncIterator[bytes]:
        size = 0
        async for chunk in self._stream:
            if (size := size + len(chunk)) > MAX_ANSWER_BYTES:
                raise NoAnswer("its answer is over the limit of 1 MB.")
            yield chunk

    async def aclose(self) -> None:
        await self._stream.aclose()
