"""Gaps in the knowledge: the questions that went unanswered, grouped by meaning."""

from collections import Counter
from dataclasses import dataclass
from datetime import datetime
from typing import Literal, TypeVar

from sqlalchemy import ForeignKey, LargeBinary, ScalarSelect, String, func, select
from sqlalchemy.orm import InstrumentedAttribute, Mapped, Session, mapped_column

from bot.conversations.handoffs import Handoff
from bot.conversations.messages import Message
from bot.owner.answers import LONGEST_QUESTION
from business.db import Owned

State = Literal["open", "answered", "dismissed"]
Value = TypeVar("Value")

RECENT_ASKINGS = 30
WORDINGS_SHOWN = 5


class Gap(Owned):
    __tablename__ = "gaps"

    state: Mapped[State] = mapped_column(String(16), default="open")


class Asking(Owned):
    """One time that it was asked. The words stay in the handoff, and go when the customer is erased."""

    __tablename__ = "gap_askings"

    gap_id: Mapped[int] = mapped_column(ForeignKey("gaps.id", ondelete="CASCADE"), index=True)
    handoff_id: Mapped[int] = mapped_column(ForeignKey("handoffs.id", ondelete="CASCADE"), unique=True)
    vector: Mapped[bytes | None] = mapped_column(LargeBinary)
    """None if it was answered before a worker got to it."""


@dataclass(frozen=True)
class GapSummary:
    id: int
    count: int
    last_asked: datetime
    wordings: list[str]
    """The most usual first."""
    chat_id: int
    """Of the staff's reply, or else of the latest asking."""
    reply: Message | None


def count_gaps(session: Session, business_id: int) -> dict[State, int]:
    counts = select(Gap.state, func.count(Gap.id.distinct())).filter_by(business_id=business_id).join(Asking)
    return dict(session.execute(counts.group_by(Gap.state)).all())


def ranked_gaps(session: Session, business_id: int, state: State, skip: int, limit: int) -> list[GapSummary]:
    """The most asked first."""
    gap_ids = session.scalars(
        select(Gap.id)
        .filter_by(business_id=business_id, state=state)
        .join(Asking)
        .group_by(Gap.id)
        .order_by(func.count().desc(), func.max(Asking.handoff_id).desc())
        .offset(skip)
        .limit(limit)
    ).all()
    return [summary for gap_id in gap_ids if (summary := summarise(session, gap_id))]


def summarise(session: Session, gap_id: int) -> GapSummary | None:
    """None if everyone who asked has been erased."""
    latest = session.execute(
        select(Handoff, first_staff_reply(Message.id))
        .join(Asking)
        .where(Asking.gap_id == gap_id)
        .order_by(Asking.handoff_id.desc())
        .limit(RECENT_ASKINGS)
    ).all()
    if not latest:
        return None
    asked = Counter(question_of(handoff) for handoff, _ in latest)
    wordings = sorted(asked, key=lambda wording: (-asked[wording], len(wording)))[:WORDINGS_SHOWN]
    reply = next((session.get(Message, reply_id) for _, reply_id in latest if reply_id), None)
    count = session.scalar(select(func.count()).where(Asking.gap_id == gap_id)) or 0
    last = latest[0][0]
    return GapSummary(gap_id, count, last.opened_at, wordings, (reply or last).chat_id, reply)


def question_of(handoff: Handoff) -> str:
    return " ".join(str(handoff.evidence.get("message", "")).split())[:LONGEST_QUESTION]


def first_staff_reply(column: InstrumentedAttribute[Value]) -> ScalarSelect[Value]:
    """For a query of handoffs: that column of the first reply by staff while each was open."""
    while_open = (Message.at >= Handoff.opened_at) & (
        Message.at <= func.coalesce(Handoff.resolved_at, Message.at)
    )
    replies = select(column).where(
        Message.chat_id == Handoff.chat_id, Message.direction == "out", Message.author == "staff", while_open
    )
    return replies.order_by(Message.id).limit(1).correlate(Handoff).scalar_subquery()
