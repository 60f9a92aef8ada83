"""Trying a question. The dashboard stores it, and a worker works out the reply and sends nothing."""

from datetime import datetime, timedelta
from typing import Any

from sqlalchemy import delete
from sqlalchemy.orm import Mapped

from bot.core.app import Transaction
from bot.core.jobs.job import Job
from business.businesses import Business
from business.db import Owned
from business.errors import UserError

KEPT_FOR = timedelta(days=7)
LONGEST_QUESTION = 1000


class Trial(Owned):
    __tablename__ = "trials"

    question: Mapped[str]
    result: Mapped[dict[str, Any]]
    """Empty until a worker is done. Then "outcome", "reply", "choices", "sources" and "passages"."""
    created_at: Mapped[datetime]


def ask(tx: Transaction, business: Business, question: str) -> Trial:
    if not question.strip():
        raise UserError("Type a question first.")
    old = delete(Trial).filter_by(business_id=business.id).where(Trial.created_at < tx.now - KEPT_FOR)
    tx.session.execute(old)
    trial = Trial(
        business_id=business.id,
        question=question.strip()[:LONGEST_QUESTION],
        result={},
        created_at=tx.now,
    )
    tx.session.add(trial)
    tx.session.flush()
    tx.enqueue(Job("try_question", trial.id))
    return trial
