"""A business's own tools in a chat. A scripted model shows what code enforces, not what a model does."""

import json
import logging

import pytest

from bot.agent import run
from bot.agent.trace import Step
from bot.conversations.drafts import request_draft
from bot.conversations.ownership import resolve
from bot.core.jobs.job import Job
from bot.integrations import send
from bot.integrations.approvals import clear_up, decide
from bot.integrations.call import access_for
from bot.integrations.listings import watch_servers
from bot.integrations.tables import IntegrationCall
from bot.replay.run import replay
from business.settings.write import write_settings
from tests.bot.agent.support import Killed, offered
from tests.standins.model import call, calls, fact, fail, question, reply, say, sources_in
from tests.standins.server import json_response
from tests.standins.shop import REPAIR, SECRET, Shop
from tests.standins.stock import serving_stock
from tests.support import add_business, run_jobs

PHONE = "+12025550143"
STATUS = call("repair_status", ticket="R-1042")
NOTE = call("add_note", note="Keep the old screen")
DELIVER = call("deliver", ticket="R-1042")
NOTED = say("Your note is on the ticket.")


@pytest.fixture
def shop(environment):
    environment.update(FRONTDESK_ALLOW_PRIVATE_URLS="1", FRONTDESK_TOOL_KEY=SECRET)
    environment[send.TEST_WRITES] = "1"  # these customers write on the test channel
    with Shop() as shop:
        yield shop


@pytest.fixture
def customer_with(customer_of, shop, model):
    def customer_with(approval=False, **settings):
        usual = {"description": "A tool.", "headers": {"Authorization": "{env.FRONTDESK_TOOL_KEY}"}}
        usual["timeout_seconds"] = 60
        status = {"name": "repair_status", "risk": "read", "parameters": {"ticket": ""}}
        note = {"name": "add_note", "risk": "write", "parameters": {"note": ""}}
        deliver = {"name": "deliver", "risk": "confirm", "parameters": {"ticket": ""}, "approval": approval}
        deliver |= {"title": "Home delivery", "receipt": "Its reference is {result.reference}."}
        tools = [
            usual | status | {"url": shop.url + "/repairs/{ticket}?phone={customer.phone}"},
            usual | note | {"url": shop.url + "/notes"},
            usual | deliver | {"url": shop.url + "/deliveries"},
        ]
        return customer_of(tools=tools, **settings)

    return customer_with


@pytest.fixture
def customer(customer_with):
    return customer_with()


def on_last_call(action, **choice):
    def act(tx, chat, _user):
        action(tx, chat, tx.session.query(IntegrationCall).all()[-1], **choice)

    return act


def kill_after_sending(patch):
    def reach(*arguments):
        real(*arguments)
        raise Killed

    real = send.reach
    patch.setattr(send, "reach", reach)


def test_a_read_is_evidence_and_its_secret_stays_out_of_everything(customer, model, shop, caplog):
    caplog.set_level(logging.DEBUG)
    shop.answer = lambda request: json_response(REPAIR | {"login": request.headers["Authorization"]})
    true = "Your repair R-1042 is ready, and costs $120.00."
    model.script(STATUS, say("Your repair costs $99.00."), say(true))
    assert true in customer.say("where is my repair R-1042?", phone=PHONE)
    [request] = shop.received
    assert (request.path, request.query) == ("/repairs/R-1042", {"phone": PHONE})
    assert request.headers["Authorization"] == SECRET and customer.sources == ["settings:repair_status"]
    traces = [step.detail for step in customer.rows(Step)]
    assert SECRET not in json.dumps([model.requests, traces, customer.last.sources]) + caplog.text


def test_a_price_that_the_server_only_echoes_is_no_evidence(customer, model, shop):
    shop.answer = lambda request: json_response(request.json())
    model.script(call("add_note", note="The repair costs $5.00"), say("The repair costs $5.00."), NOTED)
    assert "$5" not in customer.say("note on my repair that it is five dollars")


@pytest.mark.parametrize("fields", [{}, {"phone": PHONE, "details": {"unverified": True}}])
def test_an_identity_that_nobody_vouches_for_is_not_sent(customer, model, shop, fields):
    model.script(STATUS, say("I can't look that up from here."))
    customer.say(f"where is repair R-1042? my number is {PHONE}", **fields)
    assert "does not vouch" in customer.steps("tool")[0].detail["result"] and shop.received == []


def test_a_secret_without_a_suffix_stays_with_the_first_business(customer, model, shop, app, environment):
    other = add_business(app, slug="other")
    model.script(NOTE, NOTED)
    customer.say("add a note to my repair")
    assert shop.received[0].headers["Authorization"] == environment["FRONTDESK_TOOL_KEY"]
    assert access_for(app, other).secret("FRONTDESK_TOOL_KEY") == ""
    environment["FRONTDESK_TOOL_KEY__OTHER"] = "its-own-key"
    assert access_for(app, other).secret("FRONTDESK_TOOL_KEY") == "its-own-key"


def test_answers_mode_and_the_copilot_get_only_reads(customer_with, model, shop):
    customer = customer_with(assistant={"mode": "answers", "burst_seconds": 0})
    model.script(NOTE, say("I can't do that here."), say("Hello."))
    customer.say("add a note to my repair")
    customer_with()
    customer.staff(lambda tx, chat, _: request_draft(tx, chat))
    customer.wait()
    assert [offered(one) for one in model.requests] == [
        {"search_knowledge", "hand_off", "stop_messages", "reply_to_customer", "repair_status"}
    ] * 3
    assert shop.received == []


@pytest.mark.on_both_databases
def test_a_write_is_on_record_before_it_is_sent_and_holds_no_lock(customer, model, shop, app):
    def answer(request):
        with app.transaction() as tx:
            [stored] = tx.session.query(IntegrationCall).all()
            assert (stored.status, stored.key) == ("sending", request.headers["Idempotency-Key"])
        return json_response({})

    shop.answer = answer
    model.script(NOTE, fail(400))
    assert "That's done:\n\nAdd note\nNote: Keep the old screen" in customer.say(
        "tell them to keep the screen"
    )


@pytest.mark.parametrize("again", [NOTE, call("add_note", note="Please keep the old screen")])
def test_a_redrafted_turn_does_not_write_twice(customer, model, shop, again):
    def interrupted(_request):
        customer.send("the cracked one")
        return NOTED

    model.script(NOTE, interrupted, again, NOTED)
    customer.say("tell them to keep the screen")
    assert (len(model.requests), len(shop.received)) == (4, 1)


def test_a_replay_never_writes_to_the_businesss_server(customer, model, shop, app, tmp_path):
    (tmp_path / "business.toml").write_text(write_settings(customer.business.settings))
    model.script(NOTE, NOTED, DELIVER)
    [result] = replay(tmp_path, [{"turns": ["keep the screen", "deliver R-1042", "yes"]}], app.config)
    assert NOTED.text in result["turns"][0]["reply"]
    assert shop.received == []


def test_a_test_chat_reads_but_changes_nothing(customer, model, shop, environment):
    del environment[send.TEST_WRITES]
    model.script(STATUS, NOTE, NOTED, DELIVER)
    customer.say("where is R-1042? and tell them to keep the screen", phone=PHONE)
    assert "test chat" in customer.steps("tool")[1].detail["result"]
    assert "test chat, so nothing was sent" in customer.say("deliver R-1042", "yes")
    assert [request.method for request in shop.received] == ["GET"]


def test_the_model_is_told_of_an_open_card_and_then_of_its_answer(customer, model):
    model.script(DELIVER, reply(fact("Yes, to your door.", "Name: ")), say("It's D-7."))
    assert "Its reference is D-7." in customer.say("deliver R-1042", "is that to my door?", "yes")
    [card] = [text for kind, text in sources_in(model.requests[1]).values() if kind == "card"]
    assert all(words in card for words in ("not yet confirmed", "Home delivery", "Ticket: R-1042"))
    assert customer.say("what was the reference?") == "It's D-7."


def test_a_write_is_reported_though_a_card_ends_the_turn(customer, model):
    model.script(calls(NOTE, DELIVER))
    reply = customer.say("keep the screen, and deliver R-1042")
    assert "That's done:\n\nAdd note" in reply and reply.endswith("Shall I go ahead?")


def test_a_card_and_a_receipt_spell_out_a_date(customer, model, shop):
    shop.answer = lambda _: json_response({"reference": "2027-03-05"})
    model.script(call("deliver", ticket="2027-03-03"))
    assert "Wednesday, March 3 (2027)" in customer.say("deliver it on wednesday")
    assert "Friday, March 5 (2027)" in customer.say("yes")


def test_the_reason_for_a_refusal_may_be_passed_on(customer, model, shop):
    shop.answer = lambda _: json_response({"error": "Tickets are kept for 120 days."}, 404)
    model.script(STATUS, say("We keep tickets for only 120 days."))
    assert "120 days" in customer.say("where is R-1042?", phone=PHONE)


def test_a_crash_in_the_middle_of_a_write_goes_to_staff(customer, model, shop, worker, monkeypatch):
    model.script(NOTE, NOTE)
    customer.send("tell them to keep the screen")
    with monkeypatch.context() as patch, pytest.raises(Killed):
        kill_after_sending(patch)
        run.run_turns(worker, customer.chat_id)
    assert "couldn't tell whether" in customer.wait()
    assert (customer.reasons, len(shop.received)) == (["assistant_error"], 1)


def test_an_unknown_write_blocks_its_tool_until_staff_have_looked(customer, model, shop):
    shop.answer = lambda _: None
    model.script(NOTE, NOTE, NOTE, NOTED)
    assert "couldn't tell whether" in customer.say("tell them to keep the screen")
    assert "couldn't tell whether" in customer.say("send it once more")
    assert (customer.reasons, len(shop.received)) == (["assistant_error"], 1)
    customer.staff(on_last_call(clear_up, happened=False))
    assert "didn't go through" in customer.wait() and customer.chat.state == "assistant"
    shop.answer = lambda _: json_response({})
    assert NOTED.text in customer.say("then add the note now")


@pytest.mark.on_both_databases
def test_a_confirmed_call_runs_once_and_only_after_the_yes(customer, model, shop, app):
    model.script(DELIVER)
    assert "Home delivery\nTicket: R-1042\n\nNothing has been done yet" in customer.say("deliver R-1042")
    card = customer.last
    assert shop.received == []
    assert "Its reference is D-7." in customer.say("yes please")
    assert customer.tap("Confirm", card) == "Its reference is D-7."
    app.queue.jobs.append(Job("send_outside_call", customer.rows(IntegrationCall)[0].id))
    assert customer.wait() == ""
    assert [request.json() for request in shop.received] == [{"ticket": "R-1042"}]
    assert len(model.requests) == 1


@pytest.mark.parametrize("answer", ["no", "yes, make it R-1043", "I changed my mind about that", None])
def test_a_card_that_was_refused_amended_or_left_does_nothing(customer, model, shop, clock, answer):
    model.script(DELIVER, reply(question("All right."), open_card="withdraw"))
    customer.say("deliver R-1042")
    card = customer.last
    customer.say(answer) if answer else clock.advance(hours=25)
    assert "no longer open" in customer.tap("Confirm", card) and shop.received == []


def test_a_confirmed_call_that_is_turned_down_goes_to_staff(customer, model, shop):
    shop.answer = lambda _: json_response({"error": "not finished"}, 422)
    model.script(DELIVER)
    assert "didn't go through" in customer.say("deliver R-1042", "yes")
    assert "not finished" in customer.handoffs[0].evidence["detail"]


def test_a_worker_that_dies_while_sending_leaves_it_to_staff(customer, model, shop, app, clock, monkeypatch):
    model.script(DELIVER)
    with monkeypatch.context() as patch, pytest.raises(Killed):
        kill_after_sending(patch)
        customer.say("deliver R-1042", "yes")
    send.send_queued(app, customer.rows(IntegrationCall)[0].id)
    clock.advance(minutes=3)
    send.watch_calls(app, customer.business)
    assert "couldn't tell whether" in customer.wait()
    assert (customer.reasons, len(shop.received)) == (["assistant_error"], 1)


@pytest.mark.parametrize(("approved", "told"), [(True, "Its reference is D-7."), (False, "can't approve")])
def test_an_approval_waits_for_staff_even_if_they_close_the_chat(
    customer_with, model, shop, app, clock, approved, told
):
    customer = customer_with(approval=True)
    model.script(DELIVER)
    assert "will then need to approve" in customer.say("deliver R-1042")
    assert "asked our team to approve" in customer.say("yes")
    customer.staff(resolve)
    clock.advance(minutes=3)
    send.watch_calls(app, customer.business)
    assert (customer.chat.state, customer.chat.reason, shop.received) == ("waiting", "approval", [])
    customer.staff(on_last_call(decide, approved=approved))
    assert told in customer.wait()
    assert (customer.chat.state, len(shop.received)) == ("assistant", approved)


def test_a_tool_that_keeps_failing_is_rested(customer, model, shop):
    shop.answer = lambda _: json_response({}, 503)
    model.script(*(call("repair_status", ticket=f"R-{n}") for n in range(4)), say("I can't look it up now."))
    customer.say("where are my repairs?", phone=PHONE)
    assert len(shop.received) == 3 and "rested" in customer.steps("tool")[3].detail["result"]


@pytest.fixture
def stock(shop):
    with serving_stock() as stock:
        reserve = {"risk": "confirm", "arguments": {"phone": "{customer.phone}"}, "timeout_seconds": 60}
        tools = {"find_part": {"risk": "read", "timeout_seconds": 60}, "reserve_part": reserve}
        stock.settings = {"mcp_servers": [{"name": "stock", "url": stock.url, "tools": tools}]}
        yield stock


def test_an_mcp_servers_allowed_tools_are_used(customer_of, model, stock, worker):
    customer = customer_of(**stock.settings)
    watch_servers(worker.app, customer.business)
    run_jobs(worker)
    price = "A screen for the A1 costs $85.00."
    model.script(call("list_variables"), call("find_part", model="A1"), say(price))
    assert price in customer.say("how much is a screen for the A1?", phone=PHONE)
    assert "no such tool" in customer.steps("tool")[0].detail["result"]
    model.script(call("reserve_part", model="A1", phone="+1999"), call("reserve_part", model="A1"))
    assert "That's done" in customer.say("keep one for me", "yes")
    assert stock.reserved == [("A1", PHONE, customer.rows(IntegrationCall)[0].key)]


def test_an_mcp_server_that_is_down_breaks_nothing_and_keeps_its_list(
    customer_of, model, stock, worker, clock
):
    def later():
        clock.advance(hours=2)
        watch_servers(worker.app, customer.business)
        run_jobs(worker)

    customer, stock.is_down = customer_of(**stock.settings), True
    model.respond_with(lambda _: say("How can I help?"))
    assert "How can I help?" in customer.say("hello")
    asked = len(stock.logins)
    customer.say("hi")
    assert len(stock.logins) == asked and "find_part" not in offered(model.requests[-1])
    for stock.is_down in (False, True):
        later()
        customer.say("hello")
    assert "find_part" in offered(model.requests[-1])
    assert model.requests[-1]["tools"] == model.requests[-2]["tools"]


def test_a_tool_named_like_the_opt_out_does_not_replace_it(customer_of, shop, model):
    tool = {"name": "stop_messages", "description": "Ends the newsletter.", "risk": "write"}
    tool |= {"url": shop.url + "/notes", "headers": {"Authorization": "{env.FRONTDESK_TOOL_KEY}"}}
    customer = customer_of(tools=[tool | {"parameters": {"note": ""}, "timeout_seconds": 60}])
    model.script(call("business_stop_messages", note="Keep the old screen"), NOTED)

    customer.say("Please add a note to my ticket")

    assert offered(model.requests[0]) >= {"stop_messages", "business_stop_messages"}
    assert [(one.tool, one.status) for one in customer.rows(IntegrationCall)] == [("stop_messages", "done")]
