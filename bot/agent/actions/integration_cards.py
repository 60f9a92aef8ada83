"""The card for an outside call, and its yes or no. These run inside the commit, so they only queue it."""

from datetime import timedelta

from bot.agent.moves import Say, Scene
from bot.conversations.messages import Choice
from bot.integrations.approvals import ask_staff, queue
from bot.integrations.call import declared_tools
from bot.integrations.tables import OutsideCall, calls_in, mark, record_call
from bot.integrations.wording import standing
from tools.host import Postponed

CARD_LASTS = timedelta(hours=24)


def postpone(request: Postponed, message_id: int, scene: Scene) -> Say:
    change, chat, voice = scene.change, scene.chat, scene.voice
    under_way = calls_in(change.session, chat.id, "waiting", "queued", "sending", tool=request.tool)
    if same := next((call for call in under_way if call.arguments == request.arguments), None):
        return report(same.id, scene)
    withdraw_cards(scene)
    call = record_call(change, chat, message_id, request.tool, request.arguments, "proposed")
    tool = declared_tools(voice.settings)[request.tool]
    if tool.risk != "confirm":
        return confirm(call.id, scene)
    if (booking := scene.memory.booking) and booking.asking == "card":
        booking.asking = ""  # a typed answer now belongs to this card
    text = standing(voice, call) + (f" {voice.say('card.needs_approval')}" if tool.approval else "")
    choices = [
        Choice(voice.say("button.confirm"), "confirm", {"call": call.id}, means="yes"),
        Choice(voice.say("outside.decline"), "decline", {"call": call.id}, means="no"),
    ]
    return Say(text, choices, outcome="proposal")


def confirm(call_id: int, scene: Scene) -> Say:
    change, chat, call = scene.change, scene.chat, _own(call_id, scene)
    if call.status != "proposed":
        return report(call_id, scene)
    tool = declared_tools(chat.business.settings).get(call.tool)
    only_reads = chat.business.settings.assistant.mode == "answers"
    if not tool or only_reads or change.now - call.created_at > CARD_LASTS:
        mark(change, chat, call, "withdrawn")
    elif doubtful := calls_in(change.session, chat.id, "unknown", tool=call.tool):
        return report(doubtful[0].id, scene)
    elif tool.approval:
        mark(change, chat, call, "waiting")
        ask_staff(change, chat, call)
    else:
        queue(change, chat, call)
    return report(call_id, scene)


def decline(call_id: int, scene: Scene) -> Say:
    call = _own(call_id, scene)
    if call.status not in ("proposed", "withdrawn"):
        return report(call_id, scene)
    mark(scene.change, scene.chat, call, "withdrawn")
    return Say(scene.voice.say("booking.unchanged"), outcome="declined")


def withdraw_cards(scene: Scene) -> None:
    for call in calls_in(scene.change.session, scene.chat.id, "proposed"):
        mark(scene.change, scene.chat, call, "withdrawn")


def report(call_id: int, scene: Scene) -> Say:
    call = _own(call_id, scene)
    outcomes = {"unknown": "handoff", "waiting": "handoff", "withdrawn": "stale"}
    return Say(standing(scene.voice, call), outcome=outcomes.get(call.status, "replied"))


def _own(call_id: int, scene: Scene) -> OutsideCall:
    call = scene.change.session.get_one(OutsideCall, call_id)
    assert call.chat_id == scene.chat.id
    return call
