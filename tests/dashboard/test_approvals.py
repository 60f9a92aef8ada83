import pytest

from bot.conversations.chats import lock_chat
from bot.conversations.handoffs import open_handoffs
from bot.conversations.messages import history
from bot.integrations.approvals import ask_staff
from bot.integrations.tables import IntegrationCall, record_call
from tests.dashboard.chats import customer_says, stored_chat
from tests.dashboard.support import text_of


def put_to_staff(app, business, status, ticket="R-1042"):
    chat_id = customer_says(app, business, "Test Customer", "Please deliver my phone")
    with app.transaction() as tx:
        chat, [message] = lock_chat(tx.session, chat_id), history(tx.session, chat_id, 1)
        call = record_call(tx, chat, message.id, "home_delivery", {"ticket": ticket}, status)
        ask_staff(tx, chat, call)
    return call


@pytest.mark.parametrize(
    ("status", "button", "action", "after", "told"),
    [
        ("waiting", "Approve", "approve", "queued", "has approved"),
        ("waiting", "Reject", "reject", "rejected", "can't approve"),
        ("unknown", "It went through", "happened", "done", "That's done"),
        ("unknown", "It did not", "did-not-happen", "failed", "didn't go through"),
    ],
)
def test_staff_settle_a_call_once_and_the_customer_is_told(
    app, business, staff, status, button, action, after, told
):
    call = put_to_staff(app, business, status)
    page = staff.get(f"/chats/{call.chat_id}")
    assert button in text_of(page) and f"/calls/{call.id}/{action}" in page.text
    for each in (action, action, "approve"):
        staff.post(f"/calls/{call.id}/{each}")
    with app.read() as session:
        assert session.get_one(IntegrationCall, call.id).status == after
        [reply] = [one for one in history(session, call.chat_id, 9) if one.direction == "out"]
    assert told in reply.text and stored_chat(app, call.chat_id).state == "assistant"
    assert [job.name for job in app.queue.jobs].count("send_outside_call") == (after == "queued")
    assert f"/calls/{call.id}/" not in staff.get(f"/chats/{call.chat_id}").text


def test_each_approval_is_a_matter_of_its_own(app, business, staff):
    first, second = (put_to_staff(app, business, "waiting", ticket) for ticket in ("R-1", "R-2"))
    staff.post(f"/calls/{first.id}/approve")
    with app.read() as session:
        assert [one.evidence["call"] for one in open_handoffs(session, first.chat_id)] == [second.id]
