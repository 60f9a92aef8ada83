"""The end of a turn: its effects, its reply and its trace, in one transaction."""

from dataclasses import replace
from datetime import timedelta
from functools import partial

from bot.agent import robots
from bot.agent.actions import confirm
from bot.agent.actions.handoff import LEAVE_FOR_STAFF, hand_over, pass_to_staff
from bot.agent.bursts import next_batch
from bot.agent.chat_state import ChatState
from bot.agent.drafts import draft_reply
from bot.agent.moves import Act, Commit, Escalate, Move, Propose, Say
from bot.agent.preferences.learn import learn_from_words
from bot.agent.trace import Trace, TurnRecord
from bot.agent.turn import Turn
from bot.agent.urgent import is_advised
from bot.conversations.chats import Chat, lock_chat
from bot.conversations.messages import Message, staff_replied_after, unanswered
from bot.conversations.outbox import send, translator_for
from bot.conversations.ownership import assistant_may_speak
from bot.core.app import App, Transaction
from bot.language.yes_no import read_answer
from bot.telemetry.feedback import record_feedback
from tools.host import ToolContext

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


def commit_turn(turn: Turn, moves: list[Move]) -> bool:
    """Returns whether the chat still has unanswered messages."""
    trace = turn.trace
    with turn.app.transaction() as tx:
        chat = lock_chat(tx.session, turn.chat.id)
        waiting = unanswered(tx.session, chat.id)
        read = {message.id for message in turn.messages}
        answered = [message for message in waiting if message.id in read]
        binding = any(map(_is_binding, moves))
        trace.store(tx)
        advised_meanwhile = sum(map(is_advised, answered)) > sum(map(is_advised, turn.messages))
        if not answered or advised_meanwhile or (not binding and _is_stale(turn, chat, waiting, tx)):
            trace.turn.outcome = "dropped"
            trace.store(tx)
            return bool(waiting)
        record_feedback(tx, turn, moves)
        if not binding and staff_replied_after(tx.session, answered[-1]):
            moves = []

        chat.language = turn.translator.language
        context = replace(turn.context(tx.session), business=chat.business)
        commit = Commit(context, turn.translator, turn.memory, tx, chat, turn.text)
        trace.turn.outcome = _reply(commit, moves, trace.turn, as_draft=not binding)
        if moves:
            learn_from_words(turn, commit)
            chat.memory = commit.memory.model_dump(mode="json", exclude_defaults=True)
        for message in answered:
            message.status, message.turn_id = "handled", trace.turn.id
            if LEAVE_FOR_STAFF in moves:
                # What was partly acted on cannot have another turn.
                is_partial = len(moves) > 1
                message.details = (
                    message.details | {"left": True} | ({"acted_on": True} if is_partial else {})
                )
        trace.store(tx)
        trace.close_abandoned(turn.app, tx, chat, answered)
        return len(waiting) > len(answered)


def commit_failure(app: App, chat_id: int, message_ids: list[int], error: Exception) -> bool:
    """A turn that crashed goes to a person, and the chat goes on. Returns as `commit_turn` does."""
    with app.transaction() as tx:
        chat = lock_chat(tx.session, chat_id)
        waiting = unanswered(tx.session, chat_id)
        failed = [message for message in waiting if message.id in message_ids] if message_ids else waiting[:1]
        if not failed:
            return bool(waiting)
        trace = Trace.resume(app, tx.session, chat, failed[-1].id, tx.now)
        with trace.step("crash", error=type(error).__name__):
            turn = trace.turn
        turn.outcome = "handoff"
        trace.store(tx)
        trace.close_abandoned(app, tx, chat, failed)
        context = ToolContext(tx.session, chat.business, chat.customer.id, tx.now, chat.language)
        text = "\n".join(message.text for message in failed)
        commit = Commit(context, translator_for(chat), ChatState(), tx, chat, text)
        move = Escalate("assistant_error", {"detail": type(error).__name__})
        if assistant_may_speak(chat, tx.now):
            _reply(commit, [move], turn, as_draft=False)
        else:
            pass_to_staff(move, commit)
        chat.memory = {}  # in case it was the memory that broke the turn
        for message in failed:
            message.status, message.turn_id = "handled", turn.id
        return len(waiting) > len(failed)


def _is_binding(move: Move) -> bool:
    return (
        move.binding if isinstance(move, Act) else isinstance(move, Escalate) and move.reason == "emergency"
    )


def _is_stale(turn: Turn, chat: Chat, waiting: list[Message], tx: Transaction) -> bool:
    if assistant_may_speak(chat, tx.now) != turn.may_speak:
        return True
    drafted_for = [message.text for message in turn.messages]
    now_says = [message.text for message in next_batch(waiting)]
    if tx.now - turn.messages[0].at > LONGEST_REDRAFTING:
        now_says = now_says[: len(drafted_for)]  # newer messages wait, but an edit always counts
    return now_says != drafted_for


def _reply(commit: Commit, moves: list[Move], turn: TurnRecord, *, as_draft: bool) -> str:
    """Apply the moves, queue what they say as one message, and name the outcome."""
    was_quiet = commit.chat.quiet
    said = [say for move in moves if (say := _apply(move, commit))]
    if not said:
        return "silent"
    chat = commit.chat
    outcomes = [say.outcome for say in said]
    outcome = next((known for known in _OUTCOME_RANK if known in outcomes), outcomes[-1])
    urgent = any(say.urgent for say in said)
    must_go = any(map(_is_binding, moves)) or (chat.quiet and not was_quiet)
    if not must_go and robots.is_going_nowhere(commit, outcome):
        robots.stop_answering(commit)
        return "silent"
    if as_draft and commit.translator.settings.assistant.mode == "drafts":
        draft_reply(commit, said, partial(_compose, commit, outcome), turn.id)
        return "drafted"
    reply = _compose(commit, outcome, said)
    is_aside = _ASIDES.issuperset(outcomes) and "?" not in reply.text and not chat.quiet and not urgent
    marks = {"aside": is_aside and not read_answer(commit.text).kind, "urgent": urgent}
    details = {name: True for name, holds in marks.items() if holds}
    send(commit.tx, chat, reply.text, reply.choices, sources=reply.sources, turn_id=turn.id, details=details)
    chat.introduced = True
    return outcome


def _compose(commit: Commit, outcome: str, said: list[Say]) -> Say:
    """Join what the moves said into one reply."""
    choices = next((say.choices for say in reversed(said) if say.choices), [])
    sources = list({source["name"]: source for say in said for source in say.sources}.values())
    return Say("\n\n".join(_paragraphs(commit, said, outcome)), choices, sources, outcome)


def _apply(move: Move, commit: Commit) -> Say | None:
    match move:
        case Say():
            return move
        case Propose(plan):
            return confirm.show_card(plan, commit)
        case Escalate():
            return hand_over(move, commit)
        case Act(effect):
            return effect(commit)


def _paragraphs(commit: Commit, said: list[Say], outcome: str) -> list[str]:
    advice = [say.text for say in said if say.urgent]
    paragraphs = list(dict.fromkeys(say.text for say in said if not say.urgent))
    notice = commit.chat.business.notice_at(commit.tx.now)
    if notice and (outcome in ("answered", "greeted") or commit.memory.notice_told != notice):
        paragraphs.insert(0, commit.translator.say("chat.notice", notice=notice))
        commit.memory.notice_told = notice
    if not commit.chat.introduced and commit.chat.state != "staff":
        if advice or commit.chat.quiet or commit.chat.business.paused:
            paragraphs.append(commit.translator.say("chat.automated"))
        else:
            paragraphs.insert(0, commit.translator.say("chat.introduction"))
    return [*advice, *paragraphs]
