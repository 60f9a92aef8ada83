"""The command that serves the staff tools to an MCP client."""

import re
import signal
import sys
from typing import Annotated

import typer

from bot.cli.common import businesses_in, start, tell
from business.errors import UserError

commands = typer.Typer()

HTTP_PORT = 8001


@commands.command()
def mcp(
    http: Annotated[
        bool, typer.Option("--http", help="Serve streamable HTTP at /mcp/SLUG, for any token, instead.")
    ] = False,
    host: Annotated[str | None, typer.Option(help="With --http. Left out, 127.0.0.1.")] = None,
    port: Annotated[
        int | None, typer.Option(min=0, max=65535, help=f"With --http. Left out, {HTTP_PORT}.")
    ] = None,
    allow_host: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="With --http: a name by which clients reach it. May be repeated."),
    ] = None,
) -> None:
    """Serve the staff tools over MCP: on stdio, as the holder of FRONTDESK_TOKEN."""
    if http:
        _over_http(host or "127.0.0.1", HTTP_PORT if port is None else port, allow_host or [])
    elif host or port is not None or allow_host:
        raise UserError("--host, --port and --allow-host need --http.")
    else:
        _over_stdio()


def _over_stdio() -> None:
    import anyio

    from bot.staff.mcp.holders import holder_of

    app = start()
    if not (secret := app.config.get("FRONTDESK_TOKEN")):
        raise UserError("FRONTDESK_TOKEN is not set. Make a token with `frontdesk token add SLUG EMAIL`.")
    holder_of(app, secret)  # a bad one is an error now, where a person will see it
    from bot.staff.mcp.server import serve_stdio

    anyio.run(serve_stdio, app, secret)


def _over_http(host: str, port: int, allowed: list[str]) -> None:
    from urllib.parse import urlsplit

    from bot.cli import server

    for name in allowed:
        if not re.fullmatch(r"([\w.-]+|\[[\da-fA-F:]+\])(:\d+)?", name):
            raise UserError(f'--allow-host "{name}" is not a host name. Write it like desk.example.com.')
    app = start()
    listener = server.listen(host, port)
    address = server.address_of(listener)
    slugs = [business.slug for business in businesses_in(app)]
    sites = [address, *(app.config.public_url(slug) for slug in ("", *slugs))]
    names = [*allowed, *(urlsplit(site).netloc for site in sites if site)]

    from bot.staff.mcp.over_http import serve_http

    # Uvicorn finishes its requests and then raises the signal again.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    for slug in slugs or ["SLUG"]:
        typer.echo(f"The MCP server is at {address}/mcp/{slug}")
    if host not in ("127.0.0.1", "localhost", "::1"):
        tell(
            "Tokens cross the network unencrypted unless a proxy adds TLS. Name the proxy with --allow-host."
        )
    serve_http(app, listener, names)
