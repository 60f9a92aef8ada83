"""One calendar, with one set of rules, behind all four ways of booking."""

import json

import anyio
import pytest
from mcp import Client

from bot.staff.mcp.server import build_server
from bot.staff.tables import Approval
from business.calendar.refusals import REASONS
from tests.bot.staff.office import at
from tests.bot.staff.test_assistant import Panel
from tests.chatting import Customer
from tests.dashboard.support import text_of
from tests.standins.model import call, say


def refusal_heard_by(model):
    [result] = [
        block for block in model.requests[-1]["messages"][-1]["content"] if block["type"] == "tool_result"
    ]
    assert result["is_error"]
    return json.dumps(result["content"])


@pytest.mark.parametrize(("time", "code"), [("10:00", "taken"), ("12:15", "closed")])
def test_chat_dashboard_panel_and_mcp_refuse_a_booking_for_the_same_reason(
    model, worker, office, app, time, code
):
    office.book(at(2, 10), office.customer("Rui")[1])
    app.queue.jobs.clear()
    wish = {"services": ["Cleaning"], "when": f"2027-03-02 {time}", "staff": "Ana"}
    for_maria = wish | {"customer_id": office.maria}
    heard = {}

    model.script(call("book_appointment", **wish), say("That will not work. When else could you come?"))
    Customer(worker, office.business).say(f"A cleaning with Ana tomorrow at {time}, please")
    heard["chat"] = refusal_heard_by(model)

    panel = Panel(worker, office)
    model.script(call("book_appointment", **for_maria), say("That cannot be booked."))
    panel.ask(f"Book Maria a cleaning with Ana tomorrow at {time}")
    heard["panel"] = refusal_heard_by(model)

    form = {
        "customer": office.maria,
        "service": "cleaning",
        "person": "ana",
        "day": "2027-03-02",
        "time": time,
    }
    heard["dashboard"] = text_of(panel.client.post("/appointments/new", data=form))

    async def over_mcp(secret):
        async with Client(build_server(app, lambda _request: secret)) as client:
            result = await client.call_tool("book_appointment", for_maria)
        assert result.is_error
        return result.content[0].text

    heard["mcp"] = anyio.run(over_mcp, office.token(office.staff))

    reasons = {way: [one for one, words in REASONS.items() if words in text] for way, text in heard.items()}
    assert reasons == {"chat": [code], "panel": [code], "dashboard": [code], "mcp": [code]}
    assert (len(office.appointments()), office.rows(Approval)) == (1, [])
