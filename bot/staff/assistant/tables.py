"""What staff asked, and what came of it. All words are in the events, so a question can outlive them."""

from datetime import datetime, timedelta
from decimal import Decimal
from typing import Any, Literal

from sqlalchemy import ForeignKey, Index, String, UniqueConstraint, select
from sqlalchemy.orm import Mapped, Session, mapped_column, relationship

from business.db import Owned

Outcome = Literal[
    "answered",
    "proposed",  # it ended on cards
    "unbacked",  # answered, with figures or claims that no tool gave
    "no_model",
    "model_down",
    "no_credit",
    "key_refused",
    "request_refused",
    "budget_spent",
    "limit_reached",  # of calls, tokens or time for one answer
    "unusable",
    "repeating",
    "not_allowed",  # the login, or the routine's permission, is gone
    "stopped",
    "overdue",
    "failed",
]
Kind = Literal[
    "asked",  # text, screen (for the model), about (for the page)
    "text",  # add, afresh: a piece of the answer being written. Deleted when it ends
    "model",  # a paid call, kept until then in case the worker dies
    "tool",  # call, name, arguments, result, facts, refused, proposes
    "card",  # id
    "answer",  # text, doubts
]
OVERDUE_AFTER = timedelta(hours=1)
"""Longer than any answer may take. Whoever asked has moved on, so a late worker leaves it."""


class StaffEvent(Owned):
    __tablename__ = "staff_events"
    # A browser resumes by id, so SQLite must not use one twice.
    __table_args__ = (Index(None, "business_id", "at"), {"sqlite_autoincrement": True})

    question_id: Mapped[int] = mapped_column(ForeignKey("staff_questions.id", ondelete="CASCADE"), index=True)
    kind: Mapped[Kind] = mapped_column(String(16))
    at: Mapped[datetime]
    """When its question was asked, so that they expire together."""
    detail: Mapped[dict[str, Any]]


class StaffQuestion(Owned):
    __tablename__ = "staff_questions"
    __table_args__ = (Index(None, "business_id", "asked_at"), UniqueConstraint("business_id", "key"))

    user_id: Mapped[int] = mapped_column(ForeignKey("users.id"), index=True)
    key: Mapped[str | None]
    """How a routine's run finds it again. None for what was asked in the panel."""
    asked_at: Mapped[datetime]
    outcome: Mapped[Outcome | None] = mapped_column(String(16))
    cost: Mapped[Decimal | None]
    """Of its model calls, in US dollars."""

    events: Mapped[list[StaffEvent]] = relationship(order_by=StaffEvent.id, viewonly=True)

    def outcome_at(self, now: datetime) -> Outcome | None:
        return self.outcome or ("overdue" if now - self.asked_at > OVERDUE_AFTER else None)

    def details(self, kind: Kind) -> list[dict[str, Any]]:
        return [event.detail for event in self.events if event.kind == kind]

    def detail(self, kind: Kind) -> dict[str, Any]:
        return next(iter(self.details(kind)), {})

    @property
    def tool_calls(self) -> list[dict[str, Any]]:
        return self.details("tool")

    @property
    def cursor(self) -> str:
        return str(self.events[-1].id)

    @property
    def draft(self) -> str:
        """What has been written of the answer so far."""
        text = ""
        for piece in self.details("text"):
            text = piece["add"] if piece["afresh"] else text + piece["add"]
        return text


class StaffCall(Owned):
    """A call to a model, kept just long enough for /metrics to count it. It holds no words."""

    __tablename__ = "staff_calls"
    __table_args__ = (Index(None, "business_id", "at"),)

    at: Mapped[datetime]
    model: Mapped[str]
    failed: Mapped[bool]
    input_tokens: Mapped[int]
    output_tokens: Mapped[int]
    cost: Mapped[Decimal | None]


def lock_question(session: Session, question_id: int) -> StaffQuestion:
    """Every write to a question or its events takes this first, after any chat's or business's lock."""
    locked = select(StaffQuestion).filter_by(id=question_id).with_for_update(key_share=True)
    return session.scalars(locked.execution_options(populate_existing=True)).one()


def add_event(session: Session, question: StaffQuestion, kind: Kind, /, **detail: Any) -> None:
    session.add(
        StaffEvent(
            business_id=question.business_id,
            question_id=question.id,
            kind=kind,
            at=question.asked_at,
            detail=detail,
        )
    )
