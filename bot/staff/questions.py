"""Staff's questions to the assistant. Their words are in events and steps, so a question can outlive them."""

from datetime import datetime, timedelta
from typing import Any, Literal

from sqlalchemy import ForeignKey, Index, String, UniqueConstraint, select
from sqlalchemy.orm import Mapped, Session, mapped_column, relationship, selectinload, synonym
from sqlalchemy.orm.interfaces import ORMOption

from bot.agent.trace import Step, Traced
from business.db import Owned

Outcome = Literal[
    "answered",
    "proposed",  # it ended on cards
    "unbacked",  # answered, with figures or claims that no tool gave
    "no_model",
    "model_down",
    "no_credit",
    "key_refused",
    "small_context",
    "request_refused",
    "budget_spent",
    "limit_reached",  # of calls, tokens or time for one answer
    "operator_paused",
    "unusable",
    "repeating",
    "not_allowed",  # the login, or the routine's permission, is gone
    "stopped",
    "overdue",
    "failed",
]
EventKind = Literal[
    "asked",  # text, screen (for the model), about (for the page)
    "text",  # add, afresh: a piece of the answer being written. Deleted when it ends
    "card",  # id
    "answer",  # text, doubts, refusals, is_partial
]
OVERDUE_AFTER = timedelta(hours=1)
"""Longer than any answer may take. Whoever asked has moved on, so a late worker leaves it."""


class StaffEvent(Owned):
    """Something said in a question or its answer. What the assistant did for it is in its steps."""

    __tablename__ = "staff_events"
    # A browser resumes by id, so SQLite must not use one twice.
    __table_args__ = (Index(None, "business_id", "at"), {"sqlite_autoincrement": True})

    question_id: Mapped[int] = mapped_column(ForeignKey("staff_questions.id", ondelete="CASCADE"), index=True)
    kind: Mapped[EventKind] = mapped_column(String(16))
    at: Mapped[datetime]
    """When its question was asked, so that they expire together."""
    detail: Mapped[dict[str, Any]]


class StaffQuestion(Traced):
    __tablename__ = "staff_questions"
    __table_args__ = (Index(None, "business_id", "asked_at"), UniqueConstraint("business_id", "key"))

    user_id: Mapped[int] = mapped_column(ForeignKey("users.id"), index=True)
    key: Mapped[str | None]
    """How a routine's run finds it again. None for what was asked in the panel."""
    asked_at: Mapped[datetime]
    started_at: Mapped[datetime] = synonym("asked_at")
    outcome: Mapped[Outcome | None] = mapped_column(String(16))
    """Once it is set, no more words are stored. `ended_at` follows when the worker has let go too."""

    events: Mapped[list[StaffEvent]] = relationship(order_by=StaffEvent.id, viewonly=True)

    def outcome_at(self, now: datetime) -> Outcome | None:
        return self.outcome or ("overdue" if now - self.asked_at > OVERDUE_AFTER else None)

    def details(self, kind: EventKind) -> list[dict[str, Any]]:
        return [event.detail for event in self.events if event.kind == kind]

    def detail(self, kind: EventKind) -> dict[str, Any]:
        return next(iter(self.details(kind)), {})

    @property
    def tool_calls(self) -> list[dict[str, Any]]:
        """The details of its tool steps: call, name, arguments, result, refused and proposes."""
        return [step.detail for step in self.steps if is_shown(step)]

    @property
    def cursor(self) -> str:
        """Where a stream of the answer goes on from: the ids of the last event and the last step shown."""
        return f"{self.events[-1].id}-{max((step.id for step in self.steps if is_shown(step)), default=0)}"

    @property
    def draft(self) -> str:
        """What has been written of the answer so far."""
        text = ""
        for piece in self.details("text"):
            text = piece["add"] if piece["afresh"] else text + piece["add"]
        return text


def is_shown(step: Step) -> bool:
    """Whether staff see this step. A tool that raised, or was run again after a crash, has no call id."""
    return step.kind == "tool" and "call" in step.detail


def for_display() -> tuple[ORMOption, ...]:
    """Loader options for a question's events and tool steps. A model call's step holds its whole request."""
    return selectinload(StaffQuestion.events), selectinload(StaffQuestion.steps.and_(Step.kind == "tool"))


def lock_question(session: Session, question_id: int) -> StaffQuestion:
    """Lock a question before writing to it, its events or its steps, and after any chat or business."""
    locked = select(StaffQuestion).filter_by(id=question_id).with_for_update(key_share=True)
    return session.scalars(locked.execution_options(populate_existing=True)).one()


def add_event(session: Session, question: StaffQuestion, kind: EventKind, /, **detail: Any) -> None:
    owner = {"business_id": question.business_id, "question_id": question.id}
    session.add(StaffEvent(**owner, kind=kind, at=question.asked_at, detail=detail))
