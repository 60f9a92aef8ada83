"""What a turn did, step by step. Append-only: the model's context is never the record."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from decimal import Decimal
from typing import Any

from sqlalchemy import ForeignKey, Index, select
from sqlalchemy.orm import Mapped, Session, mapped_column, relationship

from bot.desk import Change
from business.db import Owned


class Turn(Owned):
    __tablename__ = "turns"
    __table_args__ = (Index(None, "business_id", "started_at"),)

    chat_id: Mapped[int] = mapped_column(ForeignKey("chats.id", ondelete="CASCADE"), index=True)
    message_id: Mapped[int] = mapped_column(ForeignKey("messages.id", ondelete="CASCADE"), index=True)
    """The last of the messages that it answers."""
    started_at: Mapped[datetime]
    outcome: Mapped[str | None]
    """Such as "answered", "clarifying", "handoff", "silent" or "dropped". None until it commits."""
    cost: Mapped[Decimal | None]
    """Of its model calls, in US dollars."""

    steps: Mapped[list["Step"]] = relationship(order_by="Step.id", passive_deletes="all")


class Step(Owned):
    __tablename__ = "steps"

    turn_id: Mapped[int] = mapped_column(ForeignKey("turns.id", ondelete="CASCADE"), index=True)
    kind: Mapped[str]
    """One of "triage", "retrieve", "model", "tool", "check" and "guided"."""
    milliseconds: Mapped[int]
    input_tokens: Mapped[int] = mapped_column(default=0)
    """Cached ones included."""
    output_tokens: Mapped[int] = mapped_column(default=0)
    detail: Mapped[dict[str, Any]]


class Trace:
    """Collects a turn's steps, and stores them in whichever transaction comes next."""

    def __init__(self, turn: Turn) -> None:
        self.turn = turn
        self.steps: list[Step] = list(turn.steps)
        self._stored = len(self.steps)

    @classmethod
    def resume(cls, session: Session, message_id: int, **columns: Any) -> "Trace":
        """Carry on the turn that a crash cut short, or start one."""
        unfinished = session.scalar(select(Turn).filter_by(message_id=message_id, outcome=None))
        return cls(unfinished or Turn(message_id=message_id, **columns))

    @contextmanager
    def step(self, kind: str, **detail: Any) -> Iterator[Step]:
        step = Step(business_id=self.turn.business_id, kind=kind, detail=detail)
        started = time.perf_counter()
        try:
            yield step
        finally:
            step.milliseconds = round((time.perf_counter() - started) * 1000)
            self.steps.append(step)

    def store(self, change: Change) -> None:
        change.session.add(self.turn)
        self.turn.steps.extend(self.steps[self._stored :])
        change.session.flush()
        self._stored = len(self.steps)
