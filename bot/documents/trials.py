"""Trying a question. The dashboard stores it, and a worker works out the reply and sends nothing."""

from datetime import datetime, timedelta
from typing import TypedDict

from sqlalchemy import JSON, delete
from sqlalchemy.orm import Mapped, mapped_column

from bot.conversations.details import Citation
from bot.core.app import Transaction
from bot.core.jobs.job import Job
from business.businesses import Business
from business.db import Owned, add_row
from business.errors import UserError

KEPT_FOR = timedelta(days=7)
LONGEST_QUESTION = 1000


class TrialResult(TypedDict, total=False):
    outcome: str
    """One of "answered", "clarifying", "handoff" and "other", or "failed" with no other key."""
    reason: str
    """For the handoff."""
    reply: str
    choices: list[str]
    sources: list[str]
    """The names of the passages quoted or offered."""
    passages: list[Citation]
    """All that the search found."""
    model_would_word_it: bool


class Trial(Owned):
    __tablename__ = "trials"

    question: Mapped[str]
    result: Mapped[TrialResult] = mapped_column(JSON)
    """Empty until a worker is done."""
    created_at: Mapped[datetime]


def ask(tx: Transaction, business: Business, question: str) -> Trial:
    if not question.strip():
        raise UserError("Type a question first.")
    old = delete(Trial).filter_by(business_id=business.id).where(Trial.created_at < tx.now - KEPT_FOR)
    tx.session.execute(old)
    question = question.strip()[:LONGEST_QUESTION]
    trial = Trial(business_id=business.id, question=question, result={}, created_at=tx.now)
    add_row(tx.session, trial)
    tx.enqueue(Job("try_question", trial.id))
    return trial
