"""The two things that staff are asked about an outside call: may it go, and did it happen."""

from bot.conversations.chats import Chat
from bot.conversations.handoffs import hand_off, open_handoffs, settle
from bot.conversations.outbox import send, voice_for
from bot.core.app import Change, Job
from bot.integrations.tables import OutsideCall, Status, mark
from bot.integrations.wording import details, standing, title
from bot.language.translator import Voice


def ask_staff(change: Change, chat: Chat, call: OutsideCall) -> None:
    """Open a handoff for a call that is waiting or unknown, unless it has one."""
    if any(one.evidence.get("call") == call.id for one in open_handoffs(change.session, chat.id)):
        return
    settings = chat.business.settings
    voice, is_waiting = Voice(settings, settings.languages[0]), call.status == "waiting"
    summary = voice.say("summary.approval" if is_waiting else "outside.ask_staff", text=title(voice, call))
    evidence = {"call": call.id, "detail": f"{details(voice, call)}\n{call.result}".strip()}
    hand_off(
        change,
        chat,
        "approval" if is_waiting else "assistant_error",
        summary=summary,
        evidence=evidence,
        quiet=False,
    )


def queue(change: Change, chat: Chat, call: OutsideCall) -> None:
    mark(change, chat, call, "queued")
    change.enqueue(Job("send_outside_call", call.id, "requests"))


def tell_customer(change: Change, chat: Chat, call: OutsideCall) -> None:
    send(change, chat, standing(voice_for(chat), call))


def decide(change: Change, chat: Chat, call: OutsideCall, *, approved: bool) -> None:
    assert call.status == "waiting"
    settle(change, chat, "approval", {"call": call.id})
    if approved:
        queue(change, chat, call)
        send(change, chat, voice_for(chat).say("outside.approved", title=title(voice_for(chat), call)))
    else:
        mark(change, chat, call, "rejected")
        tell_customer(change, chat, call)


def clear_up(change: Change, chat: Chat, call: OutsideCall, *, happened: bool) -> None:
    """Staff have looked in the other system. Nothing is sent to it, either way."""
    assert call.status == "unknown"
    status: Status = "done" if happened else "failed"
    settle(change, chat, "assistant_error", {"call": call.id})
    mark(change, chat, call, status)
    call.result = "" if happened else "staff found that it did not happen."
    tell_customer(change, chat, call)
