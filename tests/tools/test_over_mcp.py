import sys

import pytest

from business.settings.integrations import McpServer
from tests.standins import stock as stock_module
from tests.standins.certificates import self_signed
from tests.standins.server import json_response
from tests.standins.shop import SECRET, Shop
from tests.standins.stock import serving_stock
from tests.waiting import PATIENCE, time_out_after_arrival
from tools.integrations.access import Access, NoAnswer, NotSent, TurnedDown, Unreachable
from tools.integrations.over_mcp import call_mcp, list_tools

TOOLS = {
    "find": {"risk": "read", "calls": "find_part"},
    "reserve_part": {"risk": "write", "arguments": {"phone": "{customer.phone}"}},
}


@pytest.fixture(scope="module")
def stock():
    with serving_stock() as stock:
        yield stock


def at(url):
    return McpServer(name="s", url=url, headers={"Authorization": "{env.FRONTDESK_TOOL_KEY}"}, tools=TOOLS)


def access(**changes):
    return Access(lambda _: SECRET, {"customer.phone": "+1555"}, **{"allow_private": True} | changes)


def test_only_allowed_tools_are_listed(stock):
    listed = list_tools(at(stock.url), access(), PATIENCE)
    assert listed.keys() == {"find_part", "reserve_part"}
    assert listed["find_part"]["schema"]["required"] == ["model"]
    assert set(stock.logins) == {SECRET}


def test_over_tls_the_certificate_is_checked_by_name_though_the_address_is_pinned(tmp_path, monkeypatch):
    self_signed("localhost", pem := tmp_path / "stock.pem")
    with serving_stock(pem) as stock:
        with pytest.raises(Unreachable):
            list_tools(at(stock.url), access(), PATIENCE)
        monkeypatch.setenv("SSL_CERT_FILE", str(pem))
        with pytest.raises(Unreachable):
            list_tools(at(stock.url.replace("localhost", "127.0.0.1")), access(), PATIENCE)
        assert stock.logins == []
        assert "find_part" in list_tools(at(stock.url), access(), PATIENCE)


def test_a_write_carries_its_key_and_the_chats_own_phone(stock):
    call_mcp(at(stock.url), "reserve_part", {"model": "A1", "phone": "+1999"}, access(key="k-1"), PATIENCE)
    assert stock.reserved[-1] == ("A1", "+1555", "k-1")


def test_an_answer_a_refusal_and_no_answer_are_told_apart(stock):
    server = at(stock.url)
    assert (
        call_mcp(server, "find", {"model": "A1"}, access(), PATIENCE) == "A screen for the A1 costs $85.00."
    )
    with pytest.raises(TurnedDown, match="no such model"):
        call_mcp(server, "find", {"model": "unknown"}, access(), PATIENCE)
    with pytest.raises(NoAnswer, match="over the limit"):
        call_mcp(server, "find", {"model": "everything"}, access(), PATIENCE)

    def reserve(seconds):
        keys.append(f"within {seconds}")
        call_mcp(server, "reserve_part", {"model": "slow"}, access(key=keys[-1]), seconds)

    keys = []
    error = time_out_after_arrival(reserve, lambda: ("slow", "+1555", keys[-1]) in stock.reserved)
    assert isinstance(error, NoAnswer) and "took more than" in str(error)
    assert stock.reserved.count(("slow", "+1555", keys[-1])) == 1


def test_a_private_address_needs_the_operators_leave():
    with Shop() as shop, pytest.raises(NotSent, match="private address"):
        list_tools(at(shop.url), access(allow_private=False), PATIENCE)
    assert shop.connections == 0


def test_a_redirect_is_not_followed_and_the_call_is_not_made():
    with Shop() as shop:
        shop.answer = lambda _: json_response({}, 307, {"Location": "/elsewhere"})
        with pytest.raises(Unreachable, match="redirect"):
            call_mcp(at(f"{shop.url}/mcp"), "reserve_part", {"model": "A1"}, access(), PATIENCE)
    assert {request.path for request in shop.received} == {"/mcp"}


def test_a_command_needs_the_operators_leave_and_sees_none_of_the_installs_keys(monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "the-installs-own")
    server = McpServer(
        name="s",
        command=[sys.executable, "-P", stock_module.__file__],
        environment={"STOCK_KEY": "{env.FRONTDESK_TOOL_KEY}"},
        tools={"list_variables": "read"},
    )
    with pytest.raises(NotSent, match="FRONTDESK_ALLOW_MCP_COMMANDS"):
        call_mcp(server, "list_variables", {}, access(), PATIENCE)
    seen = call_mcp(server, "list_variables", {}, access(allow_commands=True), PATIENCE)
    assert "STOCK_KEY=[secret]" in seen and "the-installs-own" not in seen


@pytest.mark.parametrize(("status", "failure"), [(403, TurnedDown), (429, TurnedDown), (502, NoAnswer)])
def test_a_write_that_a_gateway_refuses_is_known_not_to_be_done(stock, monkeypatch, status, failure):
    monkeypatch.setattr(stock, "refuses_calls", status)
    with pytest.raises(failure):
        call_mcp(at(stock.url), "reserve_part", {"model": "A1"}, access(key="k-3"), PATIENCE)


def test_a_refused_login_is_named():
    with Shop() as shop, pytest.raises(Unreachable, match="it answered 401"):
        shop.answer = lambda _: json_response({"error": "invalid_token"}, 401)
        list_tools(at(f"{shop.url}/mcp"), access(), PATIENCE)
