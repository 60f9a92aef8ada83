"""A login's conversation with the assistant: adding to it, reading it and deleting it."""

from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import ColumnElement, delete, select, update
from sqlalchemy.orm import Session

from bot.agent.trace import OnEnd, Step
from bot.core.app import App, Transaction
from bot.core.jobs.job import Job
from bot.staff.callers import StaffRefusal
from bot.staff.questions import (
    Outcome,
    StaffEvent,
    StaffQuestion,
    add_event,
    for_display,
    lock_question,
)
from bot.staff.tables import Approval
from business.businesses import Business
from business.users import User

LONGEST_QUESTION = 4000


@dataclass(frozen=True)
class Screen:
    """What the user's page shows: described for the model, and as a label for the panel."""

    for_model: str = ""
    label: str = ""


def ask(tx: Transaction, user: User, text: str, screen: Screen) -> StaffQuestion:
    """Store a question from the panel, for a worker to answer. Raises a UserError."""
    session = tx.session
    if not (text := text.strip()):
        raise StaffRefusal("Type a question first.")
    if len(text) > LONGEST_QUESTION:
        raise StaffRefusal("That is too long. Ask it in fewer words.")
    # The lock keeps a login to one open question.
    session.execute(select(User.id).filter_by(id=user.id).with_for_update(key_share=True))
    if any(not one.outcome_at(tx.now) for one in conversation(session, user.id, 1)):
        raise StaffRefusal("The assistant is still working on your last question. Wait for it, or stop it.")
    question = open_question(tx, user, text, screen)
    tx.enqueue(Job("answer_staff", question.id))
    return question


def open_question(
    tx: Transaction, user: User, text: str, screen: Screen, key: str | None = None
) -> StaffQuestion:
    question = StaffQuestion(business_id=user.business_id, user_id=user.id, key=key, asked_at=tx.now)
    tx.session.add(question)
    tx.session.flush()
    add_event(tx.session, question, "asked", text=text, screen=screen.for_model, about=screen.label)
    return question


def conversation(
    session: Session, user_id: int, most: int, *, before: int | None = None
) -> list[StaffQuestion]:
    """The latest questions in the panel that still have their words, oldest first."""
    latest = (
        select(StaffQuestion)
        .filter_by(user_id=user_id, key=None)
        .where(StaffQuestion.events.any(kind="asked"))
        .options(*for_display())
        .order_by(StaffQuestion.id.desc())
    )
    if before:
        latest = latest.where(StaffQuestion.id < before)
    return list(session.scalars(latest.limit(most)))[::-1]


def cards_of(session: Session, question: StaffQuestion) -> list[Approval]:
    ids = [detail["id"] for detail in question.details("card")]
    found = select(Approval).where(Approval.id.in_(ids)).order_by(Approval.id)
    return list(session.scalars(found)) if ids else []


def close(session: Session, question_id: int, outcome: Outcome) -> bool:
    """Give a question its outcome, and delete its draft. False if it had one already."""
    question = lock_question(session, question_id)
    if question.outcome:
        return False
    question.outcome = outcome
    session.execute(delete(StaffEvent).filter_by(question_id=question_id, kind="text"))
    return True


def end_trace(app: App, tx: Transaction, question_id: int, at: datetime, on_end: OnEnd) -> None:
    """Note that no more steps will come, so that the answer's trace can be exported."""
    question = lock_question(tx.session, question_id)
    if not question.ended_at:
        question.ended_at = at
        on_end(tx, app.config, tx.session.get_one(Business, question.business_id), question)


def give_up_question(app: App, question_id: int, on_end: OnEnd) -> None:
    """End a question whose job keeps killing the worker."""
    with app.transaction() as tx:
        close(tx.session, question_id, "failed")
        end_trace(app, tx, question_id, tx.now, on_end)


def delete_conversation(session: Session, user: User) -> None:
    forget(session, (StaffQuestion.user_id == user.id) & StaffQuestion.key.is_(None))


def forget(session: Session, which: ColumnElement[bool]) -> None:
    """Delete the words of these questions and their answers. What they cost stays."""
    # A worker that is still answering finds its question closed, and stores no more words.
    session.execute(
        update(StaffQuestion).where(which, StaffQuestion.outcome.is_(None)).values(outcome="stopped")
    )
    ids = select(StaffQuestion.id).where(which)
    session.execute(delete(StaffEvent).where(StaffEvent.question_id.in_(ids)))
    forget_steps(session, Step.question_id.in_(ids))


def forget_steps(session: Session, which: ColumnElement[bool]) -> None:
    """Delete these steps, but keep the counts of the model calls, which the metrics may not have read yet."""
    session.execute(delete(Step).where(which, Step.kind != "model"))
    session.execute(update(Step).where(which).values(detail={}))
