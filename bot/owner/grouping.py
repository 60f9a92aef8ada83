"""The worker's job of sorting unanswered questions into gaps."""

from collections import Counter
from datetime import datetime, timedelta

import numpy as np
from sqlalchemy import Select, exists, select
from sqlalchemy.orm import Session

from bot.conversations.handoffs import Handoff
from bot.desk import Desk, Job
from bot.language.intents import without_courtesies
from bot.owner.gaps import Asking, Gap, question_of
from business.businesses import Business, lock_business
from knowledge.embedding import MULTILINGUAL, Vectors, load_embedder
from knowledge.encoding import pack, unpack
from knowledge.own_name import without_name

SAME_MEANING = 0.6
"""The mean cosine to a gap's questions. Any lower, and gift cards join credit cards."""
LOOK_BACK = timedelta(days=90)
BATCH = 128
COMPARED = 5000
"""A new question is compared with this many of the latest."""


def ungrouped(business_id: int, now: datetime) -> Select[Handoff]:
    unanswered = select(Handoff).filter_by(business_id=business_id, reason="answer_not_found")
    is_grouped = exists().where(Asking.handoff_id == Handoff.id)
    return unanswered.where(Handoff.opened_at >= now - LOOK_BACK, ~is_grouped)


def has_ungrouped(session: Session, business_id: int, now: datetime) -> bool:
    return session.scalar(ungrouped(business_id, now).limit(1)) is not None


def watch_questions(desk: Desk, business: Business) -> None:
    """The sweep."""
    with desk.read() as session:
        if not has_ungrouped(session, business.id, desk.clock()):
            return
    with desk.change() as change:
        change.enqueue(Job("group_questions", business.id, "chores"))


def group_questions(desk: Desk, business_id: int) -> None:
    while _group_some(desk, business_id):
        pass


def _group_some(desk: Desk, business_id: int) -> bool:
    waiting = ungrouped(business_id, desk.clock()).order_by(Handoff.id)
    with desk.read() as session:
        if not (handoffs := session.scalars(waiting.limit(BATCH)).all()):
            return False
        name = session.get_one(Business, business_id).settings.name
        centres = _Centres(session, business_id)
    texts = [without_name(without_courtesies(text) or text, name) for text in map(question_of, handoffs)]
    embedded = load_embedder(MULTILINGUAL).embed(texts)
    vectors = dict(zip((handoff.id for handoff in handoffs), embedded, strict=True))
    with desk.change() as change:
        lock_business(change.session, business_id)
        # Some may have been answered, or erased, while the model ran.
        for handoff in change.session.scalars(waiting.where(Handoff.id.in_(vectors))).all():
            vector = vectors[handoff.id]
            gap = change.session.get(Gap, nearest) if (nearest := centres.nearest(vector)) else None
            if not gap:
                gap = Gap(business_id=business_id)
                change.session.add(gap)
                change.session.flush()
            centres.add(gap.id, vector)
            change.session.add(
                Asking(
                    business_id=business_id, gap_id=gap.id, handoff_id=handoff.id, vector=pack(vector[None])
                )
            )
    return True


class _Centres:
    """Of the open and the dismissed gaps. A question that comes again after its answer is a new gap."""

    def __init__(self, session: Session, business_id: int) -> None:
        self._means: dict[int, Vectors] = {}
        self._counts: Counter[int] = Counter()
        stored = select(Asking.gap_id, Asking.vector).join(Gap).where(Gap.business_id == business_id)
        latest = stored.where(Gap.state != "answered").order_by(Asking.id.desc()).limit(COMPARED)
        for gap_id, packed in session.execute(latest):
            if packed:
                self.add(gap_id, unpack(packed)[0])

    def add(self, gap_id: int, vector: Vectors) -> None:
        self._counts[gap_id] += 1
        mean = self._means.get(gap_id, vector)
        self._means[gap_id] = np.asarray(mean + (vector - mean) / self._counts[gap_id])

    def nearest(self, vector: Vectors) -> int | None:
        if not self._means:
            return None
        likeness = np.array(list(self._means.values())) @ vector
        return list(self._means)[int(likeness.argmax())] if likeness.max() >= SAME_MEANING else None
