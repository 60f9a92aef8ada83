"""Streamable HTTP: an address for each business, and a bearer token with every request."""

import socket
from collections.abc import Sequence
from dataclasses import dataclass

import uvicorn
from anyio import to_thread
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from mcp.server.transport_security import TransportSecurityMiddleware, TransportSecuritySettings
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route
from starlette.types import Receive, Scope, Send

from bot.core.app import App
from bot.staff.mcp.holders import BadToken, OtherBusiness, holder_of
from bot.staff.mcp.server import build_server

LOOPBACK = ("127.0.0.1", "localhost", "[::1]")
LARGEST_REQUEST = 64 * 1024


def create_app(app: App, hosts: Sequence[str] = ()) -> Starlette:
    """Build the ASGI app. `hosts` are the names by which clients may reach it, besides loopback."""
    names = [f"{host}{port}" for host in (*LOOPBACK, *hosts) for port in ("", ":*")]
    origins = [f"{scheme}://{name}" for scheme in ("http", "https") for name in names]
    # Stateless, so that no session outlives its token and any process can take any request.
    manager = StreamableHTTPSessionManager(
        build_server(app, lambda asked: _bearer(asked.request) if asked.request else ""),
        json_response=True,
        stateless=True,
        max_request_body_size=LARGEST_REQUEST,
    )
    rebinding = TransportSecurityMiddleware(
        TransportSecuritySettings(allowed_hosts=names, allowed_origins=origins)
    )
    return Starlette(
        routes=[Route("/mcp/{slug}", _Endpoint(app, manager, rebinding), methods=["POST"])],
        exception_handlers={404: _wrong_address},
        lifespan=lambda _app: manager.run(),
    )


def serve_http(app: App, listener: socket.socket, hosts: Sequence[str]) -> None:
    config = uvicorn.Config(
        create_app(app, hosts), log_config=None, access_log=False, timeout_graceful_shutdown=10
    )
    uvicorn.Server(config).run([listener])


@dataclass(frozen=True)
class _Endpoint:
    app: App
    manager: StreamableHTTPSessionManager
    rebinding: TransportSecurityMiddleware

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope)
        # The Host and Origin come first, so that a foreign page learns nothing about any token.
        refusal = await self.rebinding.validate_request(request, is_post=True)
        refusal = refusal or await self._check_token(request)
        await (refusal or self.manager.handle_request)(scope, receive, send)

    async def _check_token(self, request: Request) -> Response | None:
        if not (secret := _bearer(request)):
            return _refusal(
                401, 'Send a token in the header "Authorization: Bearer TOKEN".', 'realm="frontdesk"'
            )
        try:
            await to_thread.run_sync(holder_of, self.app, secret, request.path_params["slug"])
        except BadToken as error:
            return _refusal(401, str(error), 'error="invalid_token"')
        except OtherBusiness as error:
            return _refusal(403, str(error), 'error="invalid_token"')
        return None


def _bearer(request: Request) -> str:
    scheme, _, secret = request.headers.get("Authorization", "").partition(" ")
    return secret if scheme.lower() == "bearer" else ""


def _wrong_address(_request: Request, _error: Exception) -> Response:
    return _refusal(404, "The address must end in /mcp/SLUG, with the slug of your business.")


def _refusal(status: int, reason: str, challenge: str = "") -> Response:
    """An HTTP refusal with a JSON-RPC error in it, which a client shows to its user."""
    body = {"jsonrpc": "2.0", "id": None, "error": {"code": -32600, "message": reason}}
    return JSONResponse(body, status, {"WWW-Authenticate": f"Bearer {challenge}"} if challenge else None)
