"""Sending a recorded call at most once, and looking after those that a crash left behind."""

import logging
from datetime import timedelta

from sqlalchemy import select

from bot.conversations.chats import Chat, lock_chat
from bot.conversations.handoffs import hand_off, open_handoffs
from bot.core.app import Change, Desk
from bot.integrations.approvals import ask_staff, queue, tell_customer
from bot.integrations.call import access_for, declared_tools, reach
from bot.integrations.tables import ONLY_A_TEST, WITH_STAFF, OutsideCall, Status, mark
from bot.integrations.wording import details, title
from bot.language.translator import Voice
from business.businesses import Business
from business.settings.integrations import LONGEST_TIMEOUT
from tools.integrations.access import Failure, NoAnswer

log = logging.getLogger(__name__)

ABANDONED_AFTER = timedelta(seconds=2 * LONGEST_TIMEOUT)
LONGEST_RESULT = 20_000
TEST_WRITES = "FRONTDESK_ALLOW_TEST_WRITES"


def transmit(desk: Desk, chat: Chat, call: OutsideCall, timeout: float) -> tuple[Status, str]:
    """Only for whoever committed the call as "sending"."""
    settings = chat.business.settings
    tool = declared_tools(settings).get(call.tool)
    changes = bool(tool and tool.risk != "read")
    if changes and chat.address.channel == "web" and not desk.config.flag(TEST_WRITES, chat.business.slug):
        return "done", ONLY_A_TEST
    try:
        access = access_for(desk, chat.business, chat, call.key)
        return "done", reach(settings, call.tool, call.arguments, access, timeout)[:LONGEST_RESULT]
    except Failure as failure:
        log.warning("The tool %s of %s failed: %s", call.tool, chat.business.slug, type(failure).__name__)
        return "unknown" if changes and isinstance(failure, NoAnswer) else "failed", str(failure)


def finish(change: Change, chat: Chat, call: OutsideCall, status: Status, result: str) -> None:
    mark(change, chat, call, status)
    call.result = result
    if status == "unknown":
        ask_staff(change, chat, call)


def give_up(change: Change, chat: Chat, call: OutsideCall) -> None:
    finish(change, chat, call, "unknown", "Frontdesk stopped while it was being sent.")


def send_queued(desk: Desk, call_id: int) -> None:
    """The job that follows a yes or an approval. Run again, it sends nothing."""
    with desk.change() as change:
        if not (found := _locked(change, call_id, "queued")):
            return
        chat, call = found
        mark(change, chat, call, "sending")
    status, result = transmit(desk, chat, call, LONGEST_TIMEOUT)
    with desk.change() as change:
        if not (found := _locked(change, call_id, "sending")):
            return
        chat, call = found
        finish(change, chat, call, status, result)
        if status == "failed":  # no model is there to find another way
            voice = Voice(chat.business.settings, chat.business.settings.languages[0])
            summary = voice.say("outside.tell_staff", text=title(voice, call))
            evidence = {"detail": f"{details(voice, call)}\n{result}"}
            hand_off(change, chat, "assistant_error", summary=summary, evidence=evidence, quiet=False)
        tell_customer(change, chat, call)


def watch_calls(desk: Desk, business: Business) -> None:
    open_calls = select(OutsideCall).where(
        OutsideCall.business_id == business.id,
        OutsideCall.status.in_(("queued", "sending", *WITH_STAFF)),
        OutsideCall.changed_at <= desk.clock() - ABANDONED_AFTER,
    )
    with desk.read() as session:
        forgotten = [
            call
            for call in session.scalars(open_calls).all()
            if not any(one.evidence.get("call") == call.id for one in open_handoffs(session, call.chat_id))
        ]
    for seen in forgotten:
        with desk.change() as change:
            if not (found := _locked(change, seen.id, seen.status)):
                continue
            chat, call = found
            if call.status == "queued":
                queue(change, chat, call)
            elif call.status == "sending":
                give_up(change, chat, call)
                tell_customer(change, chat, call)
            else:  # the chat was closed over it, and the customer is still owed an answer
                ask_staff(change, chat, call)


def _locked(change: Change, call_id: int, status: Status) -> tuple[Chat, OutsideCall] | None:
    if not (chat_id := change.session.scalar(select(OutsideCall.chat_id).filter_by(id=call_id))):
        return None
    chat = lock_chat(change.session, chat_id)
    call = change.session.get_one(OutsideCall, call_id)
    return (chat, call) if call.status == status else None
