"""The end of a turn: its effects, its reply and its trace, in one transaction."""

from dataclasses import replace
from datetime import timedelta
from functools import partial

from bot.agent import robots
from bot.agent.actions import confirm
from bot.agent.actions.handoff import LEAVE_FOR_STAFF, hand_over, pass_to_staff
from bot.agent.bursts import next_batch
from bot.agent.chat_state import Memory
from bot.agent.drafts import draft_reply
from bot.agent.moves import Act, HandOff, Move, Propose, Say, Scene
from bot.agent.preferences.learn import learn_from_words
from bot.agent.trace import Trace, Turn
from bot.agent.turn import Situation
from bot.agent.urgent import is_advised
from bot.conversations.chats import Chat, lock_chat
from bot.conversations.messages import Message, staff_replied_after, unanswered
from bot.conversations.outbox import send, voice_for
from bot.conversations.ownership import assistant_may_speak
from bot.core.app import Change, Desk
from bot.language.yes_no import read_answer
from bot.telemetry.feedback import record_feedback
from tools.host import Context

# A customer who never stops typing still gets an answer to what they have said so far.
LONGEST_REDRAFTING = timedelta(seconds=40)

_OUTCOME_RANK = (
    "opted_out",
    "handoff",
    "booked",
    "moved",
    "cancelled",
    "requested",
    "clarifying",
    "answered",
)
# These leave an earlier card open to a typed yes, unless they ask something themselves.
_ASIDES = {"answered", "thanked", "handoff"}


def commit(situation: Situation, moves: list[Move]) -> bool:
    """Returns whether the chat still has unanswered messages."""
    trace = situation.trace
    with situation.desk.change() as change:
        chat = lock_chat(change.session, situation.chat.id)
        waiting = unanswered(change.session, chat.id)
        read = {message.id for message in situation.messages}
        answered = [message for message in waiting if message.id in read]
        binding = any(map(_is_binding, moves))
        trace.store(change)
        advised_meanwhile = sum(map(is_advised, answered)) > sum(map(is_advised, situation.messages))
        if not answered or advised_meanwhile or (not binding and _is_stale(situation, chat, waiting, change)):
            trace.turn.outcome = "dropped"
            trace.store(change)
            return bool(waiting)
        record_feedback(change, situation, moves)
        if not binding and staff_replied_after(change.session, answered[-1]):
            moves = []

        chat.language = situation.voice.language
        context = replace(situation.context(change.session), business=chat.business)
        scene = Scene(context, situation.voice, situation.memory, change, chat, situation.text)
        trace.turn.outcome = _reply(scene, moves, trace.turn, as_draft=not binding)
        if moves:
            learn_from_words(situation, scene)
            chat.memory = scene.memory.model_dump(mode="json", exclude_defaults=True)
        for message in answered:
            message.status, message.turn_id = "handled", trace.turn.id
            if LEAVE_FOR_STAFF in moves:
                # What was partly acted on cannot have another turn.
                is_partial = len(moves) > 1
                message.details = (
                    message.details | {"left": True} | ({"acted_on": True} if is_partial else {})
                )
        trace.store(change)
        trace.close_abandoned(situation.desk, change, chat, answered)
        return len(waiting) > len(answered)


def commit_failure(desk: Desk, chat_id: int, message_ids: list[int], error: Exception) -> bool:
    """A turn that crashed goes to a person, and the chat goes on. Returns as `commit` does."""
    with desk.change() as change:
        chat = lock_chat(change.session, chat_id)
        waiting = unanswered(change.session, chat_id)
        failed = [message for message in waiting if message.id in message_ids] if message_ids else waiting[:1]
        if not failed:
            return bool(waiting)
        trace = Trace.resume(desk, change.session, chat, failed[-1].id, change.now)
        with trace.step("crash", error=type(error).__name__):
            turn = trace.turn
        turn.outcome = "handoff"
        trace.store(change)
        trace.close_abandoned(desk, change, chat, failed)
        context = Context(change.session, chat.business, chat.customer.id, change.now, chat.language)
        text = "\n".join(message.text for message in failed)
        scene = Scene(context, voice_for(chat), Memory(), change, chat, text)
        move = HandOff("assistant_error", {"detail": type(error).__name__})
        if assistant_may_speak(chat, change.now):
            _reply(scene, [move], turn, as_draft=False)
        else:
            pass_to_staff(move, scene)
        chat.memory = {}  # in case it was the memory that broke the turn
        for message in failed:
            message.status, message.turn_id = "handled", turn.id
        return len(waiting) > len(failed)


def _is_binding(move: Move) -> bool:
    return move.binding if isinstance(move, Act) else isinstance(move, HandOff) and move.reason == "emergency"


def _is_stale(situation: Situation, chat: Chat, waiting: list[Message], change: Change) -> bool:
    if assistant_may_speak(chat, change.now) != situation.may_speak:
        return True
    drafted_for = [message.text for message in situation.messages]
    now_says = [message.text for message in next_batch(waiting)]
    if change.now - situation.messages[0].at > LONGEST_REDRAFTING:
        now_says = now_says[: len(drafted_for)]  # newer messages wait, but an edit always counts
    return now_says != drafted_for


def _reply(scene: Scene, moves: list[Move], turn: Turn, *, as_draft: bool) -> str:
    """Apply the moves, queue what they say as one message, and name the outcome."""
    was_quiet = scene.chat.quiet
    said = [say for move in moves if (say := _apply(move, scene))]
    if not said:
        return "silent"
    chat = scene.chat
    outcomes = [say.outcome for say in said]
    outcome = next((known for known in _OUTCOME_RANK if known in outcomes), outcomes[-1])
    urgent = any(say.urgent for say in said)
    must_go = any(map(_is_binding, moves)) or (chat.quiet and not was_quiet)
    if not must_go and robots.is_going_nowhere(scene, outcome):
        robots.stop_answering(scene)
        return "silent"
    if as_draft and scene.voice.settings.assistant.mode == "drafts":
        draft_reply(scene, said, partial(_compose, scene, outcome), turn.id)
        return "drafted"
    reply = _compose(scene, outcome, said)
    is_aside = _ASIDES.issuperset(outcomes) and "?" not in reply.text and not chat.quiet and not urgent
    marks = {"aside": is_aside and not read_answer(scene.text).kind, "urgent": urgent}
    details = {name: True for name, holds in marks.items() if holds}
    send(
        scene.change, chat, reply.text, reply.choices, sources=reply.sources, turn_id=turn.id, details=details
    )
    chat.introduced = True
    return outcome


def _compose(scene: Scene, outcome: str, said: list[Say]) -> Say:
    """Join what the moves said into one reply."""
    choices = next((say.choices for say in reversed(said) if say.choices), [])
    sources = list({source["name"]: source for say in said for source in say.sources}.values())
    return Say("\n\n".join(_paragraphs(scene, said, outcome)), choices, sources, outcome)


def _apply(move: Move, scene: Scene) -> Say | None:
    match move:
        case Say():
            return move
        case Propose(plan):
            return confirm.show_card(plan, scene)
        case HandOff():
            return hand_over(move, scene)
        case Act(effect):
            return effect(scene)


def _paragraphs(scene: Scene, said: list[Say], outcome: str) -> list[str]:
    advice = [say.text for say in said if say.urgent]
    paragraphs = list(dict.fromkeys(say.text for say in said if not say.urgent))
    notice = scene.chat.business.notice_at(scene.change.now)
    if notice and (outcome in ("answered", "greeted") or scene.memory.notice_told != notice):
        paragraphs.insert(0, scene.voice.say("chat.notice", notice=notice))
        scene.memory.notice_told = notice
    if not scene.chat.introduced and scene.chat.state != "staff":
        if advice or scene.chat.quiet or scene.chat.business.paused:
            paragraphs.append(scene.voice.say("chat.automated"))
        else:
            paragraphs.insert(0, scene.voice.say("chat.introduction"))
    return [*advice, *paragraphs]
