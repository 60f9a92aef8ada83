import json
import ssl
from contextlib import closing
from urllib.parse import unquote

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from business.settings.integrations import HttpTool
from knowledge import fetching
from tests.standins.certificates import self_signed
from tests.standins.server import HttpResponse, json_response
from tests.standins.shop import SECRET, Shop
from tests.waiting import PATIENCE, time_out_after_arrival
from tools.host import Host, IntegrationTool, Observation
from tools.integrations.access import Access, NoAnswer, NotSent, TurnedDown, Unreachable
from tools.integrations.over_http import call_http
from tools.integrations.schemas import declared_schema, faults_in
from tools.sources import Source

LOGIN = {"Authorization": "Bearer {env.FRONTDESK_TOOL_KEY}"}


@pytest.fixture
def shop():
    with Shop() as shop:
        yield shop


def call(shop, path="/", arguments=None, *, timeout=PATIENCE, access=None, **tool):
    tool = HttpTool(**{"name": "t", "description": "d", "risk": "write", "url": shop.url + path} | tool)
    usual = {
        "secret": lambda _: SECRET,
        "customer": {"customer.phone": "+15550001111"},
        "allow_private": True,
    }
    return call_http(tool, arguments or {}, Access(**usual | (access or {})), timeout)


def test_over_tls_a_secret_goes_only_to_a_server_with_a_good_certificate(tmp_path, monkeypatch):
    pem = tmp_path / "shop.pem"
    with closing(Shop().start(self_signed("localhost", pem))) as shop:
        by_number, shop.url = shop.url, shop.url.replace("127.0.0.1", "localhost")
        with pytest.raises(Unreachable, match="certificate"):
            call(shop, headers=LOGIN)
        monkeypatch.setattr(fetching, "_tls", lambda: ssl.create_default_context(cafile=pem))
        with pytest.raises(Unreachable, match="certificate"):
            call(shop, url=by_number, headers=LOGIN)
        assert "ready" in call(shop, "/notes", {"note": "hi"}, headers=LOGIN, parameters={"note": ""})
    [request] = shop.received
    assert (request.headers["Authorization"], request.json()) == (f"Bearer {SECRET}", {"note": "hi"})


ODD = ['"}', "\r\nX-Admin: 1", "&admin=1", "{env.FRONTDESK_TOOL_KEY}", "{customer.phone}", "#", "é👍", "\\"]


@settings(max_examples=40)
@given(st.lists(st.sampled_from(ODD) | st.text(max_size=5), min_size=1, max_size=4).map("".join).filter(bool))
def test_an_argument_stays_one_value_in_a_query_a_header_and_a_body(shop, text):
    body = {"note": "{note}", "in": ["said: {note}"]}
    call(
        shop, "/n?q={note}", {"note": text}, headers={"X-Note": "{note}"}, body=body, parameters={"note": ""}
    )
    request = shop.received[-1]
    assert (request.path, request.query) == ("/n", {"q": text})
    assert unquote(request.headers["X-Note"]) == text and "X-Admin" not in request.headers
    assert request.json() == {"note": text, "in": [f"said: {text}"]}


@pytest.mark.parametrize("ticket", ["..", ".", "../admin", "a\\b", "1?all=1", "1#", "%2e%2e", "..;", "1\n"])
def test_an_argument_cannot_change_the_path(shop, ticket):
    with pytest.raises(NotSent, match="ticket cannot"):
        call(shop, "/repairs/{ticket}/notes", {"ticket": ticket}, parameters={"ticket": ""})
    assert shop.received == []


def test_values_keep_their_types_and_what_was_left_out_is_dropped(shop):
    optional = {"required": False}
    parameters = {"id": "", "count": {"type": "integer"}, "colour": optional, "page": optional}
    body = {"count": "{count}", "colour": "{colour}", "phone": "{customer.phone}", "fixed": True}
    arguments, path = {"id": "nº 1", "count": 2}, "/parts/{id}?page={page}&v=2"
    call(shop, path, arguments, body=body, parameters=parameters, access={"key": "k-1"})
    [request] = shop.received
    assert (request.method, unquote(request.path), request.query) == ("POST", "/parts/nº 1", {"v": "2"})
    assert request.json() == {"count": 2, "phone": "+15550001111", "fixed": True}
    assert request.headers["Idempotency-Key"] == "k-1"


def test_without_a_body_the_parameters_with_no_other_place_are_it(shop):
    call(shop, "/{id}", {"id": "7", "note": "hi"}, parameters={"id": "", "note": ""})
    assert shop.received[0].json() == {"note": "hi"}


def test_a_secret_is_sent_and_never_comes_back(shop):
    def echo(request):
        body = json.dumps({"got": request.headers["Authorization"]}).replace("/", "\\/")
        return HttpResponse(401, body.encode())

    shop.answer = echo
    with pytest.raises(TurnedDown, match=r"401.*Bearer \[secret\]"):
        call(shop, headers=LOGIN)
    assert shop.received[0].headers["Authorization"] == f"Bearer {SECRET}"


@pytest.mark.parametrize(
    ("access", "why"),
    [
        ({"allow_private": False}, "private address"),
        ({"secret": lambda _: ""}, "FRONTDESK_TOOL_KEY is not set"),
        ({"secret": lambda _: "two\nlines"}, "one line"),
        ({"customer": {}}, "customer's phone"),
    ],
)
def test_nothing_is_sent_without_all_that_it_needs(shop, access, why):
    with pytest.raises(NotSent, match=why):
        call(shop, "/?phone={customer.phone}", headers=LOGIN, access=access)
    assert shop.connections == 0


@pytest.mark.parametrize(
    "response",
    [None, json_response({}, 500), json_response({}, 307, {"Location": "/next"}), json_response("x" * 2**20)],
    ids=["dropped", "error", "redirect", "too large"],
)
def test_an_unclear_answer_is_neither_followed_nor_tried_again(shop, response):
    shop.answer = lambda _: response
    with pytest.raises(NoAnswer):
        call(shop, headers=LOGIN)
    assert len(shop.received) == 1


def test_a_slow_server_is_told_from_one_that_was_never_reached():
    with Shop() as shop:
        shop.answer = shop.hang
        error = time_out_after_arrival(lambda seconds: call(shop, timeout=seconds), lambda: shop.received)
        assert isinstance(error, NoAnswer) and "took more than" in str(error)
        shop.url = shop.url.replace("http", "https")
        with pytest.raises(Unreachable):
            call(shop, timeout=2)


@pytest.mark.parametrize(
    ("arguments", "fault"),
    [
        ({}, "'ticket' is a required"),
        ({"ticket": "R-1 or 1=1"}, "does not match"),
        ({"ticket": ["R-1"]}, "not of type"),
        ({"ticket": "R-1", "customer.phone": "+1"}, "not allowed"),
        ({"ticket": "R-1", "day": "2027-02-30"}, "not a 'date'"),
        ({"ticket": "R-1", "size": float("nan")}, "finite"),
        ({"ticket": "\ud83d"}, "whole characters"),
    ],
)
def test_the_host_checks_arguments_and_cuts_long_results(arguments, fault):
    parameters = {"ticket": {"pattern": r"R-\d+"}}
    parameters |= {
        name: {"type": kind, "required": False} for name, kind in [("day", "date"), ("size", "number")]
    }
    tool = HttpTool(
        name="t", description="d", risk="write", url="https://shop.example", parameters=parameters
    )
    long = Observation("x" * 9000, sources=[Source("tool", "x" * 9000)])
    host = Host(
        [IntegrationTool("t", "d", declared_schema(tool.parameters), lambda _: long)], open_context=None
    )
    assert fault in host.call("t", arguments).text
    result = host.call("t", {"ticket": " R-1 ", "day": None})
    assert len(result.sources[0].text) == len(result.text) == 6000


def test_a_schemas_reference_is_never_fetched(shop):
    assert "broken" in faults_in({"a": 1}, {"properties": {"a": {"$ref": shop.url}}})[0]
    assert shop.connections == 0
