"""The official client against `frontdesk mcp` in a process of its own."""

import re
from contextlib import asynccontextmanager
from datetime import UTC, datetime

import anyio
import httpx2
import pytest
from mcp import Client, MCPError, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client

from bot.core.jobs.queue import migrate_engine
from bot.staff.mcp.over_http import create_app
from bot.staff.registry import TOOLS
from bot.staff.tables import Approval
from business.hours import WEEKDAYS
from business.tokens import Token
from tests.bot.staff.office import Office
from tests.dashboard.support import add_login
from tests.end_to_end.cluster import Cluster
from tests.end_to_end.install import FRONTDESK, clean_environment
from tests.forks import GENEROUS_LIMITS
from tests.support import add_business
from tests.waiting import PATIENCE, wait_until


@pytest.fixture
def office(app, clock):
    clock.now = datetime.now(UTC)  # the server has the real clock
    migrate_engine(app.config.database_url)
    return Office(app, hours={day: ["09:00-18:00"] for day in WEEKDAYS})


@pytest.fixture
def variables(environment):
    return clean_environment() | environment | {"PUBLIC_URL": "https://desk.example.com"}


@pytest.fixture
def site(office, variables, tmp_path):
    with Cluster(tmp_path, variables, GENEROUS_LIMITS) as cluster:
        server = cluster.start("mcp", "--http", "--port", 0)
        wait_until(lambda: "/aurora\n" in server.output or server.exit_code is not None)
        assert server.exit_code is None, server.output
        yield re.search(r"(http://\S+/)aurora", server.output)[1]
        server.terminate()
        assert server.wait() == 0


@asynccontextmanager
async def over_http(url, secret, **options):
    async with (
        httpx2.AsyncClient(
            headers={"Authorization": f"Bearer {secret}"}, trust_env=False, timeout=PATIENCE
        ) as http,
        Client(streamable_http_client(url, http_client=http), cache=None, **options) as client,
    ):
        yield client


async def said(client, name, **arguments):
    result = await client.call_tool(name, arguments)
    return result.is_error, result.content[0].text


async def works_as_staff(client, office):
    """Lists, reads and proposes. The booking happens only once a person approves it."""
    tools = {tool.name: tool for tool in (await client.list_tools()).tools}
    assert tools.keys() == {name for name, tool in TOOLS.items() if tool.role == "staff"}
    assert [tools[name].annotations.read_only_hint for name in ("get_queue", "block_time")] == [True, False]
    assert "Maria Silva" in (await said(client, "find_customer", query="maria"))[1]
    assert await said(client, "get_figures") == (True, "Only an owner can do this.")
    assert (await said(client, "approve_card", card_id=1))[0]

    wish = {"customer_id": office.maria, "services": ["Cleaning"], "when": "in 3 days at 10am"}
    made = (await client.call_tool("book_appointment", wish)).structured_content
    assert f"https://desk.example.com/cards/{made['card_id']}" in made["text"]
    assert (made["status"], office.appointments(), office.sent()) == ("pending", [], [])
    [card] = office.rows(Approval)
    assert (card.origin, card.via) == ("mcp", "Laptop")
    office.approve(card, office.owner)
    assert "done. Olivia approved it" in (await said(client, "get_card", card_id=card.id))[1]
    assert len(office.appointments()) == 1 and office.sent()[0] in made["text"]


def test_over_stdio_until_the_token_is_revoked(office, variables, tmp_path):
    variables["FRONTDESK_TOKEN"] = office.token(office.staff, name="Laptop")
    process = StdioServerParameters(command=str(FRONTDESK), args=["mcp"], env=variables, cwd=tmp_path)
    strays = []

    async def note(message):  # a line on standard output that is no message arrives as an exception
        strays.extend([message] if isinstance(message, Exception) else [])

    async def talk():
        async with Client(process, cache=None, message_handler=note) as client:
            await works_as_staff(client, office)
            assert office.rows(Token)[0].used_at
            wish = {"new_customer_phone": "212 555 0188", "services": "Cleaning", "when": "in 4 days at 10am"}
            assert "started without its variables" in (await said(client, "book_appointment", **wish))[1]
            office.revoke_tokens(office.staff)
            refused, reason = await said(client, "get_queue")
            assert refused and "has been revoked" in reason
            with pytest.raises(MCPError, match="has been revoked"):
                await client.list_tools()

    anyio.run(talk)
    assert strays == []


def test_over_http_for_each_token_as_far_as_it_goes(office, app, site):
    full, reading = office.token(office.staff, name="Laptop"), office.token(office.owner, read_only=True)
    other = add_business(app, slug="other")
    outsiders = office.token(add_login(app, other, "outsider@example.com", "owner"))

    async def talk():
        async with over_http(f"{site}aurora", full) as client:
            await works_as_staff(client, office)
            office.revoke_tokens(office.staff)
            with pytest.raises(MCPError, match="has been revoked"):
                await client.call_tool("get_queue", {})

        async with over_http(f"{site}aurora", reading, mode="legacy") as client:
            assert {tool.annotations.read_only_hint for tool in (await client.list_tools()).tools} == {True}
            assert not (await said(client, "get_figures"))[0]
            refusal = "This token is read-only, so it cannot use block_time."
            assert await said(client, "block_time", days="tomorrow") == (True, refusal)
            assert len(office.rows(Approval)) == 1

        async with over_http(f"{site}other", outsiders) as client:
            assert await said(client, "find_customer", query="maria") == (False, "Matches: 0.")
        with pytest.RaisesGroup(pytest.RaisesExc(MCPError, match="another business"), flatten_subgroups=True):
            async with over_http(f"{site}aurora", outsiders) as client:
                await client.list_tools()

    anyio.run(talk)

    def status(secret=reading, padding="", **headers):
        headers |= {"Accept": "application/json, text/event-stream"}
        headers |= {"Authorization": f"Bearer {secret}"} if secret else {}
        ping = {"jsonrpc": "2.0", "id": 1, "method": "ping", "params": {"padding": padding}}
        answer = httpx2.post(f"{site}aurora", json=ping, headers=headers, trust_env=False, timeout=PATIENCE)
        return answer.status_code

    assert (status(), status(Host="desk.example.com")) == (200, 200)
    assert (status(""), status(full), status(outsiders)) == (401, 401, 403)
    assert (status(Host="rebound.example"), status(Origin="http://rebound.example")) == (421, 403)
    assert status(padding="x" * 70_000) == 413


def test_an_address_without_the_slug_is_told_what_it_lacks(app):
    async def post():
        async with httpx2.AsyncClient(transport=httpx2.ASGITransport(create_app(app))) as http:
            return await http.post("http://localhost/mcp", json={})

    answer = anyio.run(post)
    assert answer.status_code == 404 and "/mcp/SLUG" in answer.json()["error"]["message"]
