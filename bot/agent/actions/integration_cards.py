"""The card for an outside call, and its yes or no. These run inside the commit, so they only queue it."""

from datetime import timedelta

from bot.agent.moves import Commit, Say
from bot.conversations.messages import Choice
from bot.integrations.approvals import ask_staff, queue
from bot.integrations.call import declared_tools
from bot.integrations.tables import IntegrationCall, calls_in, mark, record_call
from bot.integrations.wording import standing
from tools.host import Postponed

CARD_LASTS = timedelta(hours=24)


def postpone(request: Postponed, message_id: int, commit: Commit) -> Say:
    tx, chat, translator = commit.tx, commit.chat, commit.translator
    under_way = calls_in(tx.session, chat.id, "waiting", "queued", "sending", tool=request.tool)
    if same := next((call for call in under_way if call.arguments == request.arguments), None):
        return report(same.id, commit)
    withdraw_cards(commit)
    call = record_call(tx, chat, message_id, request.tool, request.arguments, "proposed")
    tool = declared_tools(translator.settings)[request.tool]
    if tool.risk != "confirm":
        return confirm(call.id, commit)
    if (booking := commit.memory.booking) and booking.asking == "card":
        booking.asking = ""  # a typed answer now belongs to this card
    text = standing(translator, call) + (f" {translator.say('card.needs_approval')}" if tool.approval else "")
    choices = [
        Choice(translator.say("button.confirm"), "confirm", {"call": call.id}, means="yes"),
        Choice(translator.say("outside.decline"), "decline", {"call": call.id}, means="no"),
    ]
    return Say(text, choices, outcome="proposal")


def confirm(call_id: int, commit: Commit) -> Say:
    tx, chat, call = commit.tx, commit.chat, _own(call_id, commit)
    if call.status != "proposed":
        return report(call_id, commit)
    tool = declared_tools(chat.business.settings).get(call.tool)
    only_reads = chat.business.settings.assistant.mode == "answers"
    if not tool or only_reads or tx.now - call.created_at > CARD_LASTS:
        mark(tx, chat, call, "withdrawn")
    elif doubtful := calls_in(tx.session, chat.id, "unknown", tool=call.tool):
        return report(doubtful[0].id, commit)
    elif tool.approval:
        mark(tx, chat, call, "waiting")
        ask_staff(tx, chat, call)
    else:
        queue(tx, chat, call)
    return report(call_id, commit)


def decline(call_id: int, commit: Commit) -> Say:
    call = _own(call_id, commit)
    if call.status not in ("proposed", "withdrawn"):
        return report(call_id, commit)
    mark(commit.tx, commit.chat, call, "withdrawn")
    return Say(commit.translator.say("booking.unchanged"), outcome="declined")


def withdraw_cards(commit: Commit) -> None:
    for call in calls_in(commit.tx.session, commit.chat.id, "proposed"):
        mark(commit.tx, commit.chat, call, "withdrawn")


def report(call_id: int, commit: Commit) -> Say:
    call = _own(call_id, commit)
    outcomes = {"unknown": "handoff", "waiting": "handoff", "withdrawn": "stale"}
    return Say(standing(commit.translator, call), outcome=outcomes.get(call.status, "replied"))


def _own(call_id: int, commit: Commit) -> IntegrationCall:
    call = commit.tx.session.get_one(IntegrationCall, call_id)
    assert call.chat_id == commit.chat.id
    return call
