"""What a turn did, step by step. Append-only: the model's context is never the record."""

import hashlib
import time
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from typing import Any

from sqlalchemy import ForeignKey, Index, select
from sqlalchemy.orm import Mapped, Session, mapped_column, relationship

from bot.conversations.chats import Chat
from bot.conversations.messages import Message
from bot.core.app import App, Transaction
from bot.telemetry.outbox import queue_export
from business.db import Owned


class TurnRecord(Owned):
    __tablename__ = "turns"
    __table_args__ = (Index(None, "business_id", "started_at"), Index(None, "business_id", "ended_at"))

    chat_id: Mapped[int] = mapped_column(ForeignKey("chats.id", ondelete="CASCADE"), index=True)
    message_id: Mapped[int] = mapped_column(ForeignKey("messages.id", ondelete="CASCADE"), index=True)
    """The last of the messages that it answers."""
    started_at: Mapped[datetime]
    ended_at: Mapped[datetime | None]
    outcome: Mapped[str | None]
    """Such as "answered", "clarifying", "handoff", "silent" or "dropped". None until it commits."""
    cost: Mapped[Decimal | None]
    """Of its model calls, in US dollars."""
    feedback: Mapped[str | None]
    """How the customer took the answer. See `bot.telemetry.feedback`."""

    steps: Mapped[list["Step"]] = relationship(order_by="Step.id", passive_deletes="all")
    """In the order that they ended."""

    @property
    def trace_id(self) -> str:
        """Its name in OpenTelemetry. With the time, as installs may share a receiver."""
        identity = f"{self.business_id} {self.id} {self.started_at.astimezone(UTC).isoformat()}"
        return hashlib.sha256(identity.encode()).hexdigest()[:32]

    def outline(self) -> list["Step"]:
        """Its steps in the order that they began, so each comes before those inside it."""
        branches: list[list[Step]] = []
        for step in self.steps:
            inside: list[Step] = []
            while branches and branches[-1][0].depth > step.depth:
                inside = branches.pop() + inside
            branches.append([step, *inside])
        return [step for branch in branches for step in branch]

    def messages(self, session: Session) -> list[Message]:
        """What it answered, and what it said."""
        own = (Message.turn_id == self.id) | (Message.id == self.message_id)
        return list(
            session.scalars(select(Message).where(Message.chat_id == self.chat_id, own).order_by("id"))
        )


class Step(Owned):
    __tablename__ = "steps"

    turn_id: Mapped[int] = mapped_column(ForeignKey("turns.id", ondelete="CASCADE"), index=True)
    kind: Mapped[str]
    """One of "triage", "retrieve", "model", "skipped", "tool", "check", "guided" and "crash"."""
    name: Mapped[str] = mapped_column(default="")
    """Of the model or the tool."""
    depth: Mapped[int] = mapped_column(default=0)
    """How many steps it ran inside, as a search does inside a tool."""
    offset: Mapped[int] = mapped_column("offset_milliseconds", default=0)
    """From the turn's start to its own."""
    milliseconds: Mapped[int]
    failed: Mapped[bool] = mapped_column(default=False)
    """An error, a refused tool call, or a check that found a problem."""
    input_tokens: Mapped[int] = mapped_column(default=0)
    """Cached ones included."""
    output_tokens: Mapped[int] = mapped_column(default=0)
    cost: Mapped[Decimal | None]
    """In US dollars. None where the model's price is unknown."""
    detail: Mapped[dict[str, Any]]


class Recorder(ABC):
    """Collects steps, and stores them in whichever transaction comes next."""

    def __init__(self, business_id: int, steps: list[Step], seconds_gone: float = 0) -> None:
        self.steps = steps
        self._business_id = business_id
        self._stored = len(steps)
        self._open: list[Step] = []
        # Another machine may have begun the work, by a clock that is ahead of ours.
        ends = [(step.offset + step.milliseconds) / 1000 for step in steps]
        self._origin = time.perf_counter() - max([0, seconds_gone, *ends])

    @contextmanager
    def step(self, kind: str, **detail: Any) -> Iterator[Step]:
        step = Step(business_id=self._business_id, kind=kind, detail=detail, input_tokens=0, output_tokens=0)
        step.depth, step.offset = len(self._open), self._elapsed()
        self._open.append(step)
        try:
            yield step
        except Exception as error:
            step.detail.setdefault("error", type(error).__name__)
            raise
        finally:
            step.milliseconds = self._elapsed() - step.offset
            step.name = str(step.detail.get("model") or step.detail.get("name") or "")
            step.failed = any(map(step.detail.get, ("error", "refused", "problems")))
            self.steps.append(self._open.pop())

    def note(self, **detail: Any) -> None:
        """Add to the step that is running."""
        self._open[-1].detail.update(detail)

    @abstractmethod
    def add_cost(self, price: Decimal) -> None: ...

    @abstractmethod
    def store(self, tx: Transaction) -> None: ...

    def _elapsed(self) -> int:
        return round((time.perf_counter() - self._origin) * 1000)


class Trace(Recorder):
    """The steps of a customer's turn."""

    def __init__(self, app: App, chat: Chat, turn: TurnRecord, now: datetime) -> None:
        super().__init__(turn.business_id, list(turn.steps), (now - turn.started_at).total_seconds())
        self.turn = turn
        self._config, self._business = app.config, chat.business

    @classmethod
    def resume(cls, app: App, session: Session, chat: Chat, message_id: int, now: datetime) -> "Trace":
        """Carry on the turn that a crash cut short, or start one."""
        turn = session.scalar(
            select(TurnRecord).filter_by(message_id=message_id, outcome=None)
        ) or TurnRecord(business_id=chat.business_id, chat_id=chat.id, message_id=message_id, started_at=now)
        return cls(app, chat, turn, now)

    def add_cost(self, price: Decimal) -> None:
        self.turn.cost = (self.turn.cost or Decimal()) + price

    def store(self, tx: Transaction) -> None:
        """Once the turn has an outcome, this also ends it."""
        turn = self.turn
        tx.session.add(turn)
        turn.steps.extend(self.steps[self._stored :])
        ends = turn.outcome and not turn.ended_at
        if ends:
            turn.ended_at = turn.started_at + timedelta(milliseconds=self._elapsed())
        tx.session.flush()
        self._stored = len(self.steps)
        if ends:
            queue_export(tx, self._config, self._business, turn.id, "otlp", "langfuse")
            if any(step.kind == "check" for step in self.steps):
                queue_export(tx, self._config, self._business, turn.id, "checks")

    def close_abandoned(self, app: App, tx: Transaction, chat: Chat, answered: list[Message]) -> None:
        """End the turns that a crash cut short and a newer message overtook: their calls were paid for."""
        overtaken = [message.id for message in answered if message.id != self.turn.message_id]
        unfinished = select(TurnRecord).where(
            TurnRecord.message_id.in_(overtaken), TurnRecord.outcome.is_(None)
        )
        for turn in tx.session.scalars(unfinished).all() if overtaken else ():
            turn.outcome = "dropped"
            Trace(app, chat, turn, tx.now).store(tx)
