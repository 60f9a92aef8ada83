"""A fictional repair shop's stock, as an MCP server on the official SDK. Run as a module, it uses stdio."""

import os
import socket
import threading
from contextlib import contextmanager
from typing import Annotated

import anyio
import uvicorn
from mcp.server import MCPServer
from mcp.server.mcpserver import Context
from mcp.server.mcpserver.exceptions import ToolError
from pydantic import Field


def stock_server(reserved):
    server = MCPServer("stock", log_level="CRITICAL")

    @server.tool()
    def find_part(model: str) -> str:
        """Whether a part is in stock."""
        if model == "unknown":
            raise ToolError("There is no such model.")
        return "x" * 2**21 if model == "everything" else f"A screen for the {model} costs $85.00."

    @server.tool()
    async def reserve_part(model: str, phone: str, context: Context) -> str:
        """Set a part aside."""
        reserved.append((model, phone, context.request_context.meta["frontdesk/idempotency-key"]))
        await anyio.sleep(3600 if model == "slow" else 0)
        return '{"reference": "P-7"}'

    @server.tool()
    def find_tagged(tags: Annotated[list[str], Field(alias="tags[]")]) -> str:
        """Its schema is valid, and Anthropic rejects it."""
        return ", ".join(tags)

    @server.tool()
    def list_variables() -> str:
        return " ".join(f"{name}={value}" for name, value in os.environ.items())

    return server


class Stock:
    def __init__(self):
        self.reserved, self.logins = [], []
        self.is_down = False
        self.refuses_calls = None  # a gateway's status for each tools/call


@contextmanager
def serving_stock(pem=None):
    """With a certificate's file, over TLS as localhost."""
    stock = Stock()
    inner = stock_server(stock.reserved).streamable_http_app()

    async def asgi_app(scope, receive, send):
        if scope["type"] == "http":
            headers = dict(scope["headers"])
            stock.logins.append(headers.get(b"authorization", b"").decode())
            refusal = stock.refuses_calls if headers.get(b"mcp-method") == b"tools/call" else None
            if status := 503 if stock.is_down else refusal:
                await send({"type": "http.response.start", "status": status})
                return await send({"type": "http.response.body"})
        return await inner(scope, receive, send)

    with socket.create_server(("127.0.0.1", 0)) as listener:
        stock.url = f"{'https://localhost' if pem else 'http://127.0.0.1'}:{listener.getsockname()[1]}/mcp"
        server = uvicorn.Server(
            uvicorn.Config(asgi_app, ssl_certfile=pem, log_config=None, timeout_graceful_shutdown=1)
        )
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        try:
            yield stock
        finally:
            server.should_exit = True
            thread.join()


if __name__ == "__main__":
    stock_server([]).run()
