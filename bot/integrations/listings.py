"""A database cache of each MCP server's tools, so that every worker sends the same prompt and none waits."""

import hashlib
import logging
from datetime import datetime, timedelta
from typing import Any

from sqlalchemy import UniqueConstraint, select
from sqlalchemy.orm import Mapped

from bot.core.app import App
from bot.core.jobs.job import Job
from bot.integrations.call import access_for
from business.businesses import Business, lock_business
from business.db import Owned
from business.settings.integrations import McpServer
from tools.integrations.access import Access, Failure
from tools.integrations.schemas import is_usable

log = logging.getLogger(__name__)

REFRESH_AFTER = timedelta(hours=1)
RETRY_AFTER = timedelta(minutes=2)
LISTING_SECONDS = 15


class Listing(Owned):
    __tablename__ = "mcp_listings"
    __table_args__ = (UniqueConstraint("business_id", "server"),)

    server: Mapped[str]
    fingerprint: Mapped[str]
    """A hash of the settings that it was read under."""
    tools: Mapped[dict[str, Any]]
    due_at: Mapped[datetime]


def served_tools(app: App, business: Business, server: McpServer, timeout: float) -> dict[str, Any]:
    """The server's usable tools. It is asked now only if it never has been under these settings."""
    listing = _current(app, business, server)
    return listing.tools if listing else _read(app, business, server, timeout)


def watch_servers(app: App, business: Business) -> None:
    """The sweep: queue a refresh if any server's list is due for one."""
    if _due_servers(app, business):
        app.enqueue(Job("list_mcp_tools", business.id))


def refresh_listings(app: App, business_id: int) -> None:
    with app.read() as session:
        if not (business := session.get(Business, business_id)):
            return
    for server in _due_servers(app, business):
        _read(app, business, server, LISTING_SECONDS)


def _due_servers(app: App, business: Business) -> list[McpServer]:
    listings = [(server, _current(app, business, server)) for server in business.settings.mcp_servers]
    return [server for server, listing in listings if not listing or listing.due_at <= app.clock()]


def _fingerprint(server: McpServer) -> str:
    allowed = sorted(tool.calls or name for name, tool in server.tools.items())
    return hashlib.sha256(ascii((server.url, server.command, allowed)).encode()).hexdigest()


def _current(app: App, business: Business, server: McpServer) -> Listing | None:
    mine = select(Listing).filter_by(business_id=business.id, server=server.name)
    with app.read() as session:
        return session.scalar(mine.filter_by(fingerprint=_fingerprint(server)))


def usable_tools(server: McpServer, access: Access, timeout: float) -> tuple[dict[str, Any], list[str]]:
    """Ask for the server's usable tools. Also name those in the settings that it lacks. Raises Failure."""
    from tools.integrations.over_mcp import list_tools

    listed = list_tools(server, access, timeout)
    usable = {name: tool for name, tool in listed.items() if is_usable(tool["schema"])}
    return usable, sorted({tool.calls or name for name, tool in server.tools.items()} - usable.keys())


def _read(app: App, business: Business, server: McpServer, timeout: float) -> dict[str, Any]:
    where, tools = f"The MCP server {server.name} of {business.slug}", None
    try:
        tools, lacking = usable_tools(server, access_for(app, business), timeout)
        if lacking:
            log.warning("%s has no usable tool called %s", where, " or ".join(lacking))
    except Failure as failure:
        log.warning("%s gave no list of tools: %s", where, failure)
    with app.transaction() as tx:
        lock_business(tx.session, business.id)  # two workers may both be the first
        mine = {"business_id": business.id, "server": server.name}
        listing = tx.session.scalar(select(Listing).filter_by(**mine)) or Listing(**mine)
        if tools is not None or listing.fingerprint != _fingerprint(server):  # an outage keeps the last list
            listing.tools, listing.fingerprint = tools or {}, _fingerprint(server)
        listing.due_at = tx.now + (RETRY_AFTER if tools is None else REFRESH_AFTER)
        tx.session.add(listing)
    return listing.tools
