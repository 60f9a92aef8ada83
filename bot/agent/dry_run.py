"""The worker's half of trying a question: a turn for a customer who is never stored."""

import logging
from typing import Any

from bot.agent import guided
from bot.agent.actions.handoff import handoff_notice
from bot.agent.model.caller import models_of
from bot.agent.moves import Escalate, Move, Say, cite
from bot.agent.triage import triage
from bot.agent.turn import Turn
from bot.agent.worker_context import WorkerContext
from bot.conversations.chats import Chat
from bot.conversations.messages import Message
from bot.documents.trials import Trial
from business.businesses import Business
from business.customers import Address, Customer

log = logging.getLogger(__name__)


def try_question(worker: WorkerContext, trial_id: int) -> None:
    with worker.app.read() as session:
        trial = session.get(Trial, trial_id)
    if not trial or trial.result:
        return
    try:
        result = _rehearse(_turn(worker, trial))
    except Exception:  # the page is waiting, and must hear of it
        log.exception("Trial %s failed", trial_id)
        result = {"outcome": "failed"}
    with worker.app.transaction() as tx:
        if trial := tx.session.get(Trial, trial_id):
            trial.result = result


def _turn(worker: WorkerContext, trial: Trial) -> Turn:
    with worker.app.read() as session:
        business = session.get_one(Business, trial.business_id)
        session.expunge(business)
        business.paused = False  # an owner who has paused the assistant is likely to be mending it
        chat = Chat(
            id=0,
            business_id=business.id,
            business=business,
            address=Address(channel="web", address="", customer=Customer(id=0, name="")),
            state="assistant",
            language=business.settings.languages[0],
            introduced=True,
            memory={},
        )
        message = Message(id=0, direction="in", kind="text", text=trial.question, details={})
        message.at = trial.created_at
        return Turn(worker, session, chat, [message])


def _rehearse(turn: Turn) -> dict[str, Any]:
    settled = triage(turn)
    moves = guided.respond(turn) if settled is None else settled
    said = [move for move in moves if isinstance(move, Say)]
    reason = next((move.reason for move in moves if isinstance(move, Escalate)), "")
    outcomes = ["handoff"] if reason else [say.outcome for say in said]
    paragraphs = [_words(turn, move) for move in moves]
    if notice := turn.business.notice_at(turn.now):
        paragraphs.insert(0, turn.translator.say("chat.notice", notice=notice))
    return {
        "outcome": next(
            (each for each in ("handoff", "clarifying", "answered") if each in outcomes), "other"
        ),
        "reason": reason,
        "reply": "\n\n".join(filter(None, paragraphs)),
        "choices": [choice.label for say in said for choice in say.choices],
        "sources": [source["name"] for say in said for source in say.sources],
        "passages": [cite(hit.passage, hit.score) for hit in turn.search(turn.text).hits],
        "model_would_word_it": bool(models_of(turn.app, turn.business)) and settled is None,
    }


def _words(turn: Turn, move: Move) -> str:
    """Nothing for a card or an action, which only a real customer can be given."""
    if not isinstance(move, Escalate):
        return move.text if isinstance(move, Say) else ""
    with turn.view() as view:
        return handoff_notice(move, view).text
