"""Running a turn: read the chat, triage, respond if triage did not settle it, then commit and send."""

import logging
from datetime import datetime, timedelta

from sqlalchemy import func, select

from bot.agent import guided
from bot.agent.bursts import next_batch, seconds_to_wait
from bot.agent.commit import commit_failure, commit_turn
from bot.agent.escalation import handoff_asked_for
from bot.agent.model import responder
from bot.agent.model.salvage import salvaging
from bot.agent.moves import Move, Say
from bot.agent.trace import OnEnd
from bot.agent.triage import heed_opt_out, triage, unreadable
from bot.agent.turn import Turn
from bot.agent.worker_context import WorkerContext
from bot.channels.first_try import FirstTry, leave_to_delivery, was_cut_off
from bot.channels.media.attachments import is_unprepared, prepare_inbound
from bot.conversations.chats import Chat
from bot.conversations.messages import Message, unanswered
from bot.core.app import App
from bot.core.database.outages import DATABASE_AWAY
from bot.core.jobs.job import Job
from business.businesses import Business

log = logging.getLogger(__name__)

OVERLOOKED_AFTER = timedelta(seconds=60)


class WorkerCrashed(Exception):
    """Never raised: its name is what staff are shown as the cause."""


def run_turns(worker: WorkerContext, chat_id: int, *, patient: bool = True) -> None:
    """The job that answers whatever is unanswered in a chat. Only one runs at a time for each chat."""
    while _run_turn(worker, chat_id, patient):
        pass


def _run_turn(worker: WorkerContext, chat_id: int, patient: bool) -> bool:
    """Answer the next batch of messages. Returns whether more may be waiting."""
    app = worker.app
    batch: list[Message] = []
    try:
        with app.read() as session:
            if was_cut_off(session, chat_id):
                leave_to_delivery(app, chat_id)
            if not (waiting := unanswered(session, chat_id)):
                return False
            has_files = any(map(is_unprepared, waiting))
            batch = next_batch(waiting)
            chat = session.get_one(Chat, chat_id)
            quiet = chat.business.settings.assistant.burst_seconds if patient else 0
            wait = seconds_to_wait(waiting, quiet, app.clock())
            turn = None if has_files or wait else Turn(worker, session, chat, batch)
        if has_files:
            prepare_inbound(app, chat_id)
            return True
        if turn is None:
            app.enqueue(Job("turn", chat_id, wait))
            return False
        with salvaging(turn.trace):
            moves = triage(turn)
            moves = respond(turn) if moves is None else moves
            first_try = FirstTry(app, chat)
            has_more = commit_turn(turn, moves, first_try)
    except DATABASE_AWAY:
        raise  # the database is away: the message stays unanswered, and the job is tried again
    except Exception as error:
        log.exception("The turn failed in chat %s", chat_id)
        ids = [message.id for message in batch]
        return commit_failure(app, chat_id, ids, error, worker.plugins.on_trace_end)
    first_try.send()
    return has_more


def respond(turn: Turn) -> list[Move]:
    """Ask the model, and answer without it if there is none or it gives nothing usable."""
    moves = responder.respond(turn)
    return respond_without_model(turn) if moves is None else moves


def respond_without_model(turn: Turn) -> list[Move]:
    if turn.is_resumed:  # its yes has been carried out, so only the questions beside it are left
        rest = turn.reading.answer.rest if turn.messages[0].kind != "tap" else ""
        answers = guided.after_yes(turn, rest)
        if turn.memory.after_confirmation or not answers:
            answers.append(Say(turn.translator.say("card.rest_undone")))
        turn.memory.after_confirmation = ""
        return answers
    if turn.has_model:  # triage left photos and the doubtful cases for the model to judge
        with turn.trace.step("triage", language=turn.translator.language):
            if moves := (heed_opt_out(turn) or handoff_asked_for(turn)) if turn.text else unreadable(turn):
                return moves
    with turn.trace.step("guided"):
        return guided.respond(turn)


def give_up_turn(app: App, chat_id: int, first_crash: datetime, on_end: OnEnd) -> None:
    """Hand staff the messages whose turn keeps killing its worker. Those written since still get a turn."""
    with app.read() as session:
        # A later message may have inherited an answered one's crashes. If it kills, it is counted afresh.
        waiting = [message for message in unanswered(session, chat_id) if message.at <= first_crash]
        # Files are read first, so if one is still unread, the turn never got further.
        culprits = [message for message in waiting if is_unprepared(message)][:1]
    if waiting:
        ids = [message.id for message in culprits or next_batch(waiting)]
        commit_failure(app, chat_id, ids, WorkerCrashed(), on_end)


def find_overlooked(app: App, business: Business) -> None:
    """The sweep that enqueues a turn for messages whose job was lost, as in a long database outage."""
    with app.read() as session:
        chat_ids = session.scalars(
            select(Message.chat_id)
            .filter_by(status="received", business_id=business.id)
            .group_by(Message.chat_id)
            .having(func.min(Message.at) < app.clock() - OVERLOOKED_AFTER)
        ).all()
    for chat_id in chat_ids:
        app.enqueue(Job("turn", chat_id))
