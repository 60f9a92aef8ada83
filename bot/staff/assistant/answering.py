"""Answering staff in a worker: a question from the panel, or an instruction that a routine gives."""

import logging
import uuid
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from sqlalchemy import select
from sqlalchemy.exc import OperationalError, TimeoutError
from sqlalchemy.orm import Session, selectinload

from bot.desk import Change, Desk
from bot.staff import cards
from bot.staff.acting import StaffPlan
from bot.staff.assistant.history import Screen, cards_of, close, open_question
from bot.staff.assistant.records import Outcome, StaffQuestion, add_event
from bot.staff.assistant.task import Ending, StaffTask
from bot.staff.records import StaffCard
from bot.staff.registry import StaffHost, staff_host
from bot.workbench import Workbench
from business.businesses import Business
from business.errors import Mistake
from business.users import User

log = logging.getLogger(__name__)

MakeCard = Callable[[Change, StaffPlan], StaffCard | None]


@dataclass(frozen=True)
class Answer:
    outcome: Outcome
    """Only "answered", "proposed" and "unbacked" come with text or cards."""
    text: str
    doubts: Sequence[str]
    """The figures in the text that no tool gave."""
    steps: Sequence[dict[str, Any]]
    """Each has a tool's "name", "arguments" and "result", and whether it was "refused"."""
    cards: Sequence[StaffCard]
    refusals: Sequence[str]
    """Why a plan got no card."""


def answer_question(bench: Workbench, question_id: int) -> None:
    """The job behind the panel."""
    with bench.desk.read() as session:
        question = _load(session, question_id)
        business, user = (
            session.get_one(Business, question.business_id),
            session.get_one(User, question.user_id),
        )
    host = staff_host(bench.desk, business, user, library=bench.library)
    _answer(
        bench,
        business,
        user,
        question,
        host,
        lambda change, plan: cards.propose(bench.desk, business, user, plan, "panel", within=change),
    )


def run_instruction(
    bench: Workbench,
    business: Business,
    user: User,
    text: str,
    host: StaffHost,
    *,
    key: str = "",
    via: str = "",
    make_card: MakeCard | None = None,
) -> Answer:
    """Carry out one instruction in a login's name, with no history. Call it outside any `desk.change()`.

    With the same `key` again, it resumes after a crash or gives the same answer, and neither pays nor
    proposes twice. Plans become cards from the routine named `via`. `make_card` replaces that, inside
    the transaction that ends the answer: it may return None, as in a dry run, or raise a Mistake.
    """
    desk, key = bench.desk, key or uuid.uuid4().hex
    with desk.change() as change:
        found = change.session.scalar(select(StaffQuestion).filter_by(business_id=business.id, key=key))
        question_id = (found or open_question(change, user, text, Screen(), key)).id
    with desk.read() as session:
        question, user = _load(session, question_id), session.get_one(User, user.id)

    def propose(change: Change, plan: StaffPlan) -> StaffCard:
        return cards.propose(desk, business, user, plan, "routine", via=via, within=change)

    _answer(bench, business, user, question, host, make_card or propose)
    with desk.read() as session:
        question = _load(session, question_id)
        said = question.detail("answer")
        return Answer(
            question.outcome or "failed",
            said.get("text", ""),
            said.get("doubts", []),
            question.details("tool"),
            cards_of(session, question),
            said.get("refusals", []),
        )


def _load(session: Session, question_id: int) -> StaffQuestion:
    return session.get_one(StaffQuestion, question_id, options=[selectinload(StaffQuestion.events)])


def _answer(
    bench: Workbench,
    business: Business,
    user: User,
    question: StaffQuestion,
    host: StaffHost,
    make_card: MakeCard,
) -> None:
    desk = bench.desk
    if question.outcome:
        return
    try:
        if question.outcome_at(desk.clock()):
            ending = Ending("overdue")
        elif user.removed_at:
            ending = Ending("not_allowed")
        else:
            ending = StaffTask(bench, business, user, question, host).run()
        _finish(desk, question, ending, make_card)
    except (OperationalError, TimeoutError):
        raise  # the database is away: the question stays open, and the job is tried again
    except Exception:
        log.exception("The answer to staff question %s failed", question.id)
        _finish(desk, question, Ending("failed"), make_card)


def _finish(desk: Desk, question: StaffQuestion, ending: Ending, make_card: MakeCard) -> None:
    """The cards and the end are one transaction, so a crash leaves both or neither."""
    with desk.change() as change:
        session, made, refusals = change.session, [], []
        undo = session.begin_nested()
        for plan in ending.plans:
            try:
                made.append(make_card(change, plan))
            except Mistake as refusal:  # the calendar has changed since the tool looked
                refusals.append(str(refusal))
        if not close(session, question.id, ending.outcome):
            undo.rollback()
            change.jobs.clear()
            return
        undo.commit()
        ending = replace(ending, text="") if refusals else ending
        for card_id in dict.fromkeys(card.id for card in made if card):
            add_event(session, question, "card", id=card_id)
        add_event(
            session,
            question,
            "answer",
            text=ending.text,
            doubts=list(ending.doubts),
            refusals=refusals,
            is_partial=ending.is_partial,
        )
