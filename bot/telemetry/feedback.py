"""What a customer's next message says of an answer. Nobody is asked to rate anything."""

from datetime import timedelta

from bot.agent.moves import HandOff, Move
from bot.agent.trace import Turn
from bot.agent.turn import Situation
from bot.conversations.messages import NOT_SEEN
from bot.core.app import Change
from bot.language.intents import Intent, without_courtesies
from bot.language.yes_no import read_answer
from bot.telemetry.outbox import queue_export

STILL_ABOUT_IT = timedelta(hours=24)
_HELPFUL = ("answered", "listed", "booked", "moved", "cancelled", "requested")
_BY_HANDOFF = {"customer_request": "asked_for_person", "negative_sentiment": "upset"}


def record_feedback(change: Change, situation: Situation, moves: list[Move]) -> None:
    """On the turn whose reply came just before this turn's messages."""
    first = situation.messages[0]
    before = next((one for one in reversed(situation.earlier) if one.id < first.id), None)
    if not before or before.author != "assistant" or not before.turn_id or before.status in NOT_SEEN:
        return
    if first.at - before.at > STILL_ABOUT_IT or not (reaction := _reaction(situation, moves)):
        return
    judged = _HELPFUL if reaction == "thanked" else (*_HELPFUL, "clarifying")
    if (turn := change.session.get(Turn, before.turn_id)) and turn.outcome in judged and not turn.feedback:
        turn.feedback = reaction
        queue_export(change, situation.desk.config, situation.business, turn.id, "feedback")


def _reaction(situation: Situation, moves: list[Move]) -> str | None:
    triage = next((step.detail for step in reversed(situation.trace.steps) if step.kind == "triage"), {})
    if triage.get("picked") == "none_of_these":
        return "none_of_these"
    for move in moves:
        if isinstance(move, HandOff) and move.reason in _BY_HANDOFF:
            return _BY_HANDOFF[move.reason]
    # Beside a question, "thanks" only signs it off.
    if Intent.THANKS not in situation.intents or without_courtesies(situation.text):
        return None
    is_meant = triage.get("mood", "calm") == "calm" and read_answer(situation.text).kind != "no"
    return "thanked" if is_meant else None
