"""The two things that staff are asked about an outside call: may it go, and did it happen."""

from bot.conversations.chats import Chat
from bot.conversations.handoffs import hand_off, open_handoffs, settle
from bot.conversations.outbox import send, translator_for
from bot.core.app import Transaction
from bot.core.jobs.job import Job
from bot.integrations.tables import IntegrationCall, Status, mark
from bot.integrations.wording import details, standing, title
from bot.language.translator import Translator


def ask_staff(tx: Transaction, chat: Chat, call: IntegrationCall) -> None:
    """Open a handoff for a call that is waiting or unknown, unless it has one."""
    if any(one.evidence.get("call") == call.id for one in open_handoffs(tx.session, chat.id)):
        return
    settings = chat.business.settings
    translator, is_waiting = Translator(settings, settings.languages[0]), call.status == "waiting"
    summary = translator.say(
        "summary.approval" if is_waiting else "outside.ask_staff", text=title(translator, call)
    )
    evidence = {"call": call.id, "detail": f"{details(translator, call)}\n{call.result}".strip()}
    hand_off(
        tx,
        chat,
        "approval" if is_waiting else "assistant_error",
        summary=summary,
        evidence=evidence,
        quiet=False,
    )


def queue(tx: Transaction, chat: Chat, call: IntegrationCall) -> None:
    mark(tx, chat, call, "queued")
    tx.enqueue(Job("send_outside_call", call.id))


def tell_customer(tx: Transaction, chat: Chat, call: IntegrationCall) -> None:
    send(tx, chat, standing(translator_for(chat), call))


def decide(tx: Transaction, chat: Chat, call: IntegrationCall, *, approved: bool) -> None:
    assert call.status == "waiting"
    settle(tx, chat, "approval", {"call": call.id})
    if approved:
        queue(tx, chat, call)
        send(tx, chat, translator_for(chat).say("outside.approved", title=title(translator_for(chat), call)))
    else:
        mark(tx, chat, call, "rejected")
        tell_customer(tx, chat, call)


def clear_up(tx: Transaction, chat: Chat, call: IntegrationCall, *, happened: bool) -> None:
    """Staff have looked in the other system. Nothing is sent to it, either way."""
    assert call.status == "unknown"
    status: Status = "done" if happened else "failed"
    settle(tx, chat, "assistant_error", {"call": call.id})
    mark(tx, chat, call, status)
    call.result = "" if happened else "staff found that it did not happen."
    tell_customer(tx, chat, call)
