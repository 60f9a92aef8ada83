"""The job behind "try a question": a turn for a made-up customer, of which only the result is stored."""

import logging

from bot.agent.handoff import handoff_notice
from bot.agent.model.caller import models_of
from bot.agent.moves import Escalate, Say, cite
from bot.agent.reply import compose
from bot.agent.run import respond_without_model
from bot.agent.triage import triage
from bot.agent.turn import Turn
from bot.agent.worker_context import WorkerContext
from bot.conversations.chats import TEST_CHANNEL, Chat
from bot.conversations.messages import Message
from bot.documents.trials import Trial, TrialResult
from business.businesses import Business
from business.customers import Address, Customer

log = logging.getLogger(__name__)


def try_question(worker: WorkerContext, trial_id: int) -> None:
    with worker.app.read() as session:
        trial = session.get(Trial, trial_id)
    if not trial or trial.result:
        return
    try:
        result = _result(_turn(worker, trial))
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
            address=Address(channel=TEST_CHANNEL, address="", customer=Customer(id=0, name="")),
            state="assistant",
            language=business.settings.languages[0],
            introduced=True,
            memory={},
        )
        message = Message(id=0, direction="in", kind="text", text=trial.question, details={})
        message.at = trial.created_at
        return Turn(worker, session, chat, [message])


def _result(turn: Turn) -> TrialResult:
    settled = triage(turn)
    moves = respond_without_model(turn) if settled is None else settled
    with turn.view() as view:  # cards and actions are left out, as they need a real customer
        said = [
            handoff_notice(move, view) if isinstance(move, Escalate) else move
            for move in moves
            if isinstance(move, Say | Escalate)
        ]
        reply = compose(view, turn.chat, said) if said else Say("")
    return {
        "outcome": reply.outcome if reply.outcome in ("handoff", "clarifying", "answered") else "other",
        "reason": next((move.reason for move in moves if isinstance(move, Escalate)), ""),
        "reply": reply.text,
        "choices": [choice.label for choice in reply.choices],
        "sources": [source["name"] for source in reply.sources],
        "passages": [cite(hit.passage, hit.score) for hit in turn.search(turn.text).hits],
        "model_would_word_it": bool(models_of(turn.app, turn.business)) and settled is None,
    }
