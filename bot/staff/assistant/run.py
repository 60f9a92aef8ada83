"""Answering staff in a worker: a question from the panel, or an instruction that a routine gives."""

import logging
from collections.abc import Callable
from functools import partial

from sqlalchemy import select
from sqlalchemy.orm import selectinload

from bot.agent.trace import Recorder
from bot.agent.worker_context import WorkerContext
from bot.core.app import App
from bot.core.database.outages import DATABASE_AWAY
from bot.staff import approvals
from bot.staff.assistant.history import Screen, close, end_trace, open_question
from bot.staff.assistant.task import Ending, StaffTask
from bot.staff.execution import Acting, StaffPlan
from bot.staff.questions import Outcome, StaffQuestion, add_event
from bot.staff.registry import StaffHost, staff_host
from bot.staff.tables import Approval
from business.businesses import Business
from business.errors import UserError
from business.users import User

log = logging.getLogger(__name__)

MakeCard = Callable[[Acting, StaffPlan], Approval | None]
"""Makes a plan's card in the transaction that ends the answer. None in a dry run. May raise UserError."""


def answer_question(worker: WorkerContext, question_id: int) -> None:
    """The job that answers a question from the panel."""
    business, user, question = _load(worker.app, question_id)
    host = staff_host(worker.app, business, user, library=worker.library)
    _answer(worker, business, user, question, host, partial(approvals.add_approval, origin="panel"))


def run_instruction(
    worker: WorkerContext, user: User, text: str, host: StaffHost, key: str, make_card: MakeCard
) -> Outcome:
    """Carry out one instruction in a login's name, with no history. Call it outside any transaction.

    With the same `key` again, it resumes after a crash, and neither pays nor proposes twice.
    """
    app = worker.app
    with app.transaction() as tx:
        found = tx.session.scalar(select(StaffQuestion).filter_by(business_id=user.business_id, key=key))
        question_id = (found or open_question(tx, user, text, Screen(), key)).id
    _answer(worker, *_load(app, question_id), host, make_card)
    with app.read() as session:
        return session.get_one(StaffQuestion, question_id).outcome or "failed"


def _load(app: App, question_id: int) -> tuple[Business, User, StaffQuestion]:
    with app.read() as session:
        whole = [selectinload(StaffQuestion.events), selectinload(StaffQuestion.steps)]
        question = session.get_one(StaffQuestion, question_id, options=whole)
        user = session.get_one(User, question.user_id)
        return session.get_one(Business, question.business_id), user, question


def _answer(
    worker: WorkerContext,
    business: Business,
    user: User,
    question: StaffQuestion,
    host: StaffHost,
    make_card: MakeCard,
) -> None:
    app = worker.app
    trace: Recorder | None = None

    def finish(ending: Ending) -> None:
        """Store the answer and its cards in one transaction, so that a crash leaves both or neither."""
        with app.transaction() as tx:
            acting = approvals.lock_for(app, tx, business, user, ending.plans)
            if trace:
                trace.store(tx)
            if close(tx.session, question.id, ending.outcome):
                _store(acting, question, ending, make_card)
            end_trace(app, tx, question.id, trace.now() if trace else tx.now, worker.plugins.on_trace_end)

    if question.ended_at:
        return
    try:
        if outcome := question.outcome_at(app.clock()):
            finish(Ending(outcome))
        elif user.removed_at:
            finish(Ending("not_allowed"))
        else:
            task = StaffTask(worker, business, user, question, host)
            trace = task.caller.trace
            finish(task.run())
    except DATABASE_AWAY:
        raise  # the question stays open, and the job is tried again
    except Exception:
        log.exception("The answer to staff question %s failed", question.id)
        finish(Ending("failed"))


def _store(acting: Acting, question: StaffQuestion, ending: Ending, make_card: MakeCard) -> None:
    made, refusals = [], []
    for plan in ending.plans:
        try:
            made.append(make_card(acting, plan))
        except UserError as refusal:  # the calendar has changed since the tool looked
            refusals.append(str(refusal))
    for card_id in dict.fromkeys(card.id for card in made if card):
        add_event(acting.session, question, "card", id=card_id)
    add_event(
        acting.session,
        question,
        "answer",
        text="" if refusals else ending.text,
        doubts=list(ending.doubts),
        refusals=refusals,
        is_partial=ending.is_partial,
    )
