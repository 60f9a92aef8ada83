"""Staff's decisions on an integration call: whether it may be sent, and whether it took effect."""

from sqlalchemy.orm import Session

from bot.conversations.chats import Chat
from bot.conversations.details import HandoffEvidence
from bot.conversations.handoffs import Reason, hand_off, open_handoffs, settle
from bot.conversations.outbox import send, translator_for
from bot.core.app import Transaction
from bot.core.jobs.job import Job
from bot.integrations.tables import WITH_STAFF, IntegrationCall, mark
from bot.integrations.wording import details, status_text, title
from bot.language.translator import Translator


def staff_were_asked(session: Session, call: IntegrationCall) -> bool:
    return any(one.evidence.get("call") == call.id for one in open_handoffs(session, call.chat_id))


def ask_staff(tx: Transaction, chat: Chat, call: IntegrationCall) -> None:
    """Open a handoff for a call that is waiting, unknown or failed, unless it has one."""
    if staff_were_asked(tx.session, call):
        return
    settings = chat.business.settings
    translator = Translator(settings, settings.languages[0])
    keys = {"waiting": "summary.approval", "failed": "outside.tell_staff"}
    summary = translator.say(keys.get(call.status, "outside.ask_staff"), text=title(translator, call))
    evidence: HandoffEvidence = {"detail": f"{details(translator, call)}\n{call.result}".strip()}
    if call.status in WITH_STAFF:  # a failed call leaves them nothing to decide
        evidence["call"] = call.id
    reason: Reason = "approval" if call.status == "waiting" else "assistant_error"
    hand_off(tx, chat, reason, summary=summary, evidence=evidence, quiet=False)


def queue(tx: Transaction, chat: Chat, call: IntegrationCall) -> None:
    mark(tx, chat, call, "queued")
    tx.enqueue(Job("send_outside_call", call.id))


def tell_customer(tx: Transaction, chat: Chat, call: IntegrationCall) -> None:
    send(tx, chat, status_text(translator_for(chat), call))


def decide(tx: Transaction, chat: Chat, call: IntegrationCall, *, approved: bool) -> None:
    """Apply staff's approval or rejection, and tell the customer."""
    assert call.status == "waiting"
    settle(tx, chat, "approval", {"call": call.id})
    if approved:
        queue(tx, chat, call)
        send(tx, chat, translator_for(chat).say("outside.approved", title=title(translator_for(chat), call)))
    else:
        mark(tx, chat, call, "rejected")
        tell_customer(tx, chat, call)


def clear_up(tx: Transaction, chat: Chat, call: IntegrationCall, *, happened: bool) -> None:
    """Record whether an unknown call took effect, as staff found in the other system. Nothing is resent."""
    assert call.status == "unknown"
    settle(tx, chat, "assistant_error", {"call": call.id})
    mark(tx, chat, call, "done" if happened else "failed")
    call.result = "" if happened else "staff found that it did not happen."
    tell_customer(tx, chat, call)
