"""A tool whose schema the provider rejects is left out, and the model goes on with the rest."""

import pytest

from tests.bot.agent.support import WORDED, offered, owners_page
from tests.chatting import PARKING, Customer
from tests.standins.anthropic import AnthropicStandin
from tests.standins.model import call, fail, say
from tests.standins.stock import serving_stock

TOOLS = [
    {"name": f"tool_{n}", "description": "-", "risk": "read", "url": "http://127.0.0.1/"} for n in range(10)
]


@pytest.fixture(autouse=True)
def local_tools(environment):
    environment["FRONTDESK_ALLOW_PRIVATE_URLS"] = "1"


def test_a_tool_that_the_provider_names_is_left_out_and_the_owner_is_told(
    customer_of, worker, environment, frontdesk, clock
):
    with serving_stock() as stock, AnthropicStandin() as claude:
        environment.update(claude.environment)
        tools = {"find_tagged": "read", "find_part": "read"}
        customer = customer_of(mcp_servers=[{"name": "stock", "url": stock.url, "tools": tools}])
        claude.script(call("search_knowledge", query="car park")).respond_with(lambda _: say(WORDED))
        for each in (customer, Customer(worker, customer.business)):
            assert WORDED in each.say("do you have parking?")
        assert len(claude.refused) == 1
        assert all(offered(request) & tools.keys() == {"find_part"} for request in claude.requests)
        assert "rejects one of your own tools" in owners_page(worker.app, customer.business)

        clock.advance(days=1)
        assert WORDED in customer.say("do you have parking?") and len(claude.refused) == 2
        report = frontdesk("doctor")
    assert report.code == 1 and "rejects the schema of the tool find_tagged" in report.out
    assert "claude-haiku-5-5 answers, and verifies" in report.out
    assert offered(claude.requests[-2]) == offered(claude.requests[0])


def test_tools_that_the_provider_does_not_name_are_found_and_no_other_is_blamed(
    customer_of, model, frontdesk
):
    culprits = {"tool_0", "tool_6"}
    unnamed = fail(500, message="JSON schema conversion failed")
    model.respond_with(lambda request: unnamed if offered(request) & culprits else say(WORDED))
    customer = customer_of(tools=TOOLS)
    for _ in range(3):
        customer = Customer(customer.worker, customer.business)
        assert WORDED in customer.say("do you have parking?")
    (step, _verifying) = customer.steps("model")
    names = {tool["name"] for tool in TOOLS}
    assert names - {tool["name"] for tool in step.detail["request"]["tools"]} == culprits
    report = frontdesk("doctor").out
    assert {name for name in names if f"schema of the tool {name}" in report} == culprits


@pytest.mark.parametrize("message", ["prompt is too long", "this model does not support tools"])
def test_no_tool_is_blamed_for_a_request_that_is_rejected_anyway(customer_of, model, message):
    model.respond_with(lambda _: fail(400, message=message))
    customer = customer_of(tools=TOOLS[:2])
    assert PARKING in customer.say("do you have parking?")
    model.respond_with(lambda _: say(WORDED))
    assert WORDED in customer.say("do you have parking?")
    assert {"tool_0", "tool_1"} <= offered(model.requests[-1])
    assert "rejects one" not in owners_page(customer.app, customer.business)


def test_doctor_tries_the_second_model_too(customer_of, model, frontdesk):
    model.script(say("Yes"))
    customer_of(assistant={"second_model": "openai:gpt-6-astra"})
    report = frontdesk("doctor").out
    assert "claude-sonnet-5-6 answers" in report and "gpt-6-astra needs OPENAI_API_KEY" in report
