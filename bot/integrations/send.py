"""Sending a recorded integration call at most once, and recovering those that a crash interrupted."""

import logging
from datetime import timedelta

from sqlalchemy import select

from bot.conversations.chats import Chat, lock_chat
from bot.core.app import App, Transaction
from bot.integrations.approvals import ask_staff, queue, staff_were_asked, tell_customer
from bot.integrations.call import access_for, declared_tools, reach
from bot.integrations.tables import ONLY_A_TEST, WITH_STAFF, IntegrationCall, Status, mark
from business.businesses import Business
from business.settings.integrations import LONGEST_TIMEOUT
from tools.integrations.access import Failure, NoAnswer

log = logging.getLogger(__name__)

ABANDONED_AFTER = timedelta(seconds=2 * LONGEST_TIMEOUT)
LONGEST_RESULT = 20_000
TEST_WRITES = "FRONTDESK_ALLOW_TEST_WRITES"


def transmit(app: App, chat: Chat, call: IntegrationCall, timeout: float) -> tuple[Status, str]:
    """Send the call, and return its new status and result. The caller must have committed it as "sending"."""
    settings = chat.business.settings
    tool = declared_tools(settings).get(call.tool)
    changes = bool(tool and tool.risk != "read")
    if changes and chat.is_test and not app.config.flag(TEST_WRITES, chat.business.slug):
        return "done", ONLY_A_TEST
    try:
        access = access_for(app, chat.business, chat, call.key)
        return "done", reach(settings, call.tool, call.arguments, access, timeout)[:LONGEST_RESULT]
    except Failure as failure:
        log.warning("The tool %s of %s failed: %s", call.tool, chat.business.slug, type(failure).__name__)
        return "unknown" if changes and isinstance(failure, NoAnswer) else "failed", str(failure)


def finish(tx: Transaction, chat: Chat, call: IntegrationCall, status: Status, result: str) -> None:
    mark(tx, chat, call, status)
    call.result = result
    if status == "unknown":
        ask_staff(tx, chat, call)


def give_up(tx: Transaction, chat: Chat, call: IntegrationCall) -> None:
    """Mark a call that a crash interrupted as unknown, for staff to check."""
    finish(tx, chat, call, "unknown", "Frontdesk stopped while it was being sent.")


def send_queued(app: App, call_id: int) -> None:
    """The job that sends a call after a yes or an approval. Run again, it sends nothing."""
    with app.transaction() as tx:
        if not (found := _locked(tx, call_id, "queued")):
            return
        chat, call = found
        mark(tx, chat, call, "sending")
    status, result = transmit(app, chat, call, LONGEST_TIMEOUT)
    with app.transaction() as tx:
        if not (found := _locked(tx, call_id, "sending")):
            return
        chat, call = found
        finish(tx, chat, call, status, result)
        if status == "failed":  # no model is there to find another way
            ask_staff(tx, chat, call)
        tell_customer(tx, chat, call)


def watch_calls(app: App, business: Business) -> None:
    """The sweep: requeue, give up or hand off again each unfinished call that nothing is attending to."""
    open_calls = select(IntegrationCall).where(
        IntegrationCall.business_id == business.id,
        IntegrationCall.status.in_(("queued", "sending", *WITH_STAFF)),
        IntegrationCall.changed_at <= app.clock() - ABANDONED_AFTER,
    )
    with app.read() as session:
        unfinished = session.scalars(open_calls).all()
        forgotten = [call for call in unfinished if not staff_were_asked(session, call)]
    for seen in forgotten:
        with app.transaction() as tx:
            if not (found := _locked(tx, seen.id, seen.status)):
                continue
            chat, call = found
            if call.status == "queued":
                queue(tx, chat, call)
            elif call.status == "sending":
                give_up(tx, chat, call)
                tell_customer(tx, chat, call)
            else:  # the chat was closed over it, and the customer is still owed an answer
                ask_staff(tx, chat, call)


def _locked(tx: Transaction, call_id: int, status: Status) -> tuple[Chat, IntegrationCall] | None:
    if not (chat_id := tx.session.scalar(select(IntegrationCall.chat_id).filter_by(id=call_id))):
        return None
    chat = lock_chat(tx.session, chat_id)
    call = tx.session.get_one(IntegrationCall, call_id)
    return (chat, call) if call.status == status else None
