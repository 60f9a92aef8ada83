"""The queue of exports. A row is written when its trace ends, and deleted once a receiver has it."""

from datetime import datetime
from typing import Literal

from sqlalchemy import ForeignKey, String
from sqlalchemy.orm import Mapped, mapped_column

from bot.agent.trace import Traced, TurnRecord
from bot.core.app import Transaction
from bot.core.config import Config
from bot.telemetry import receivers
from business.businesses import Business
from business.db import Owned

Kind = Literal[
    "otlp",  # spans, for any receiver
    "langfuse",  # spans
    "checks",  # scores, which only Langfuse takes
    "feedback",
]


class Export(Owned):
    __tablename__ = "exports"

    turn_id: Mapped[int | None] = mapped_column(ForeignKey("turns.id", ondelete="CASCADE"), index=True)
    question_id: Mapped[int | None] = mapped_column(
        ForeignKey("staff_questions.id", ondelete="CASCADE"), index=True
    )
    kind: Mapped[Kind] = mapped_column(String(16))
    attempts: Mapped[int] = mapped_column(default=0)
    created_at: Mapped[datetime]
    due_at: Mapped[datetime] = mapped_column(index=True)


def is_wanted(config: Config, slug: str, kind: Kind) -> bool:
    return (receivers.uses_otlp if kind == "otlp" else receivers.uses_langfuse)(config, slug)


def queue_trace(tx: Transaction, config: Config, business: Business, record: Traced, *only: Kind) -> None:
    """Queue the spans and check scores of a turn or an answer to staff, or `only` these kinds of export."""
    parent = {"turn_id" if isinstance(record, TurnRecord) else "question_id": record.id}
    usual: tuple[Kind, ...] = ("otlp", "langfuse", "checks")
    tx.session.add_all(
        Export(business_id=business.id, **parent, kind=kind, created_at=tx.now, due_at=tx.now)
        for kind in only or usual
        if is_wanted(config, business.slug, kind)
        and (kind != "checks" or any(step.kind == "check" for step in record.steps))
    )
