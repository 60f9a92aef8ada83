"""Undoing a resolve puts back what it took away."""

from datetime import timedelta

import pytest

from bot.conversations.chats import lock_chat
from bot.conversations.drafts import find_draft, save_draft
from bot.conversations.handoffs import open_handoffs
from bot.conversations.messages import history, left_for_staff
from bot.integrations.approvals import ask_staff
from bot.integrations.tables import record_call
from business.calendar.tables import Appointment
from tests.dashboard.chats import customer_says, pass_on, sent_to, stored_chat, waiting_chat
from tests.dashboard.support import text_of


def standing(app, chat_id):
    chat = stored_chat(app, chat_id)
    with app.read() as session:
        handoffs, draft = open_handoffs(session, chat_id), find_draft(session, chat_id)
        left = [message.id for message in left_for_staff(session, chat_id)]
    columns = ("state", "owner_id", "reason", "quiet", "waiting_since", "alerted_at", "memory")
    return (
        {name: getattr(chat, name) for name in columns},
        [(one.id, one.claimed_at) for one in handoffs],
        draft and (draft.text, draft.created_at),
        left,
    )


@pytest.mark.on_both_databases
@pytest.mark.parametrize("taken", [True, False])
def test_everything_comes_back_and_the_customer_hears_nothing(app, business, owner, staff, clock, taken):
    chat_id = pass_on(app, waiting_chat(app, business, "Ada"), "emergency")
    with app.transaction() as tx:
        chat = lock_chat(tx.session, chat_id)
        chat.memory = {"topic": "parking"}
        history(tx.session, chat_id, 1)[0].details = {"left": True}
        save_draft(tx, chat, "On our way.")
    if taken:
        owner.post(f"/chats/{chat_id}/claim")
    before = standing(app, chat_id)
    for _ in range(2):
        clock.advance(minutes=5)
        staff.post(f"/chats/{chat_id}/resolve", data={"seen_owner": owner.user.id})
        assert standing(app, chat_id)[1:] == ([], None, [])
        staff.post(f"/chats/{chat_id}/resolve/undo")
        assert standing(app, chat_id) == before
    assert sent_to(app, chat_id) == []


def test_the_chat_of_someone_who_has_left_goes_to_the_queue(app, business, owner, staff):
    chat_id = waiting_chat(app, business, "Ada")
    for action in ("claim", "resolve"):
        staff.post(f"/chats/{chat_id}/{action}")
    owner.post(f"/team/{staff.user.id}/remove")
    owner.post(f"/chats/{chat_id}/resolve/undo")
    chat = stored_chat(app, chat_id)
    assert (chat.state, chat.owner_id, chat.reason) == ("waiting", None, "customer_request")


def test_what_was_decided_meanwhile_stays_decided(app, business, staff, clock):
    chat_id = waiting_chat(app, business, "Ada")
    with app.transaction() as tx:
        chat = lock_chat(tx.session, chat_id)
        call = record_call(tx, chat, 1, "home_delivery", {}, "waiting")
        ask_staff(tx, chat, call)
        times = dict.fromkeys(("starts_at", "ends_at", "created_at", "placed_at"), clock() + timedelta(1))
        approved = Appointment(
            business_id=business.id, customer_id=chat.customer.id, status="booked", source="customer", **times
        )
        tx.session.add(approved)
    pass_on(app, chat_id, "approval", appointment=approved.id)
    for path in (f"/chats/{chat_id}/resolve", f"/calls/{call.id}/reject", f"/chats/{chat_id}/resolve/undo"):
        staff.post(path)
    with app.read() as session:
        assert [one.reason for one in open_handoffs(session, chat_id)] == ["customer_request"]


def test_it_is_too_late_once_the_customer_has_written_again(app, business, staff):
    chat_id = waiting_chat(app, business, "Ada")
    staff.post(f"/chats/{chat_id}/resolve")
    customer_says(app, business, "Ada", "Are you open?")
    assert "cannot be undone" in text_of(staff.post(f"/chats/{chat_id}/resolve/undo", follow_redirects=True))
    assert stored_chat(app, chat_id).state == "assistant"
