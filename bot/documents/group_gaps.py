"""The worker's job of sorting unanswered questions into gaps."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime, timedelta

import numpy as np
from sqlalchemy import Select, exists, select
from sqlalchemy.orm import Session, joinedload

from bot.conversations.handoffs import Handoff
from bot.core.app import App
from bot.core.jobs.job import Job
from bot.documents.gaps import Asking, Gap, add_asking, new_gap
from bot.documents.unanswered import questions_in
from bot.language.intents import read
from business.businesses import Business, lock_business
from knowledge.models.embedding import ENCODER, Vectors, load_embedder
from knowledge.own_name import without_name
from knowledge.passage_vectors import pack, unpack
from knowledge.statements.thesaurus import subject_concepts, worded_concepts
from knowledge.words import asks_price, bare, singular

SAME_MEANING = 0.74
"""The mean cosine to a gap's wordings, below which their words are not compared."""
SAME_WORD = 0.94
"""The cosine of a word and its translation. Saturday and Sunday reach 0.93."""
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


def watch_questions(app: App, business: Business) -> None:
    """The sweep that queues `group_questions` when there is something to group."""
    with app.read() as session:
        if not has_ungrouped(session, business.id, app.clock()):
            return
    app.enqueue(Job("group_questions", business.id))


def group_questions(app: App, business_id: int) -> None:
    while _group_some(app, business_id):
        pass


def _group_some(app: App, business_id: int) -> bool:
    waiting = ungrouped(business_id, app.clock()).order_by(Handoff.id)
    with app.read() as session:
        if not (handoffs := session.scalars(waiting.limit(BATCH)).all()):
            return False
        name = session.get_one(Business, business_id).settings.name
        known = _known_wordings(session, business_id, name)
    questions = [question for handoff in handoffs for question in questions_in(handoff)]
    texts = [_plain(question.text, name) for question in questions]
    wordings = [_Wording(*pair) for pair in zip(texts, load_embedder(ENCODER).embed(texts), strict=True)]
    # A gap that is still to be made goes by a negative number.
    groups = []
    for number, wording in enumerate(wordings, 1):
        groups.append(_gap_for(wording, known) or -number)
        known[groups[-1]].setdefault(bare(wording.text), wording)
    with app.transaction() as tx:
        session, made = tx.session, {}
        lock_business(session, business_id)
        # Some may have been answered, or erased, while the model ran.
        still = {one.id for one in session.scalars(waiting.where(Handoff.id.in_(one.id for one in handoffs)))}
        for question, wording, group in zip(questions, wordings, groups, strict=True):
            if question.handoff.id in still:
                if group not in made:
                    gap = session.get(Gap, group)
                    made[group] = gap if gap and gap.state != "answered" else new_gap(session, business_id)
                add_asking(session, made[group], question, pack(wording.vector[None]))
    return True


@dataclass(frozen=True)
class _Wording:
    text: str
    vector: Vectors


_Known = defaultdict[int, dict[str, _Wording]]


def _known_wordings(session: Session, business_id: int, name: str) -> _Known:
    """The wordings of open and dismissed gaps. A question that comes again after its answer is a new gap."""
    stored = select(Asking).join(Gap).where(Gap.business_id == business_id, Gap.state != "answered")
    latest = stored.options(joinedload(Asking.handoff)).order_by(Asking.id.desc()).limit(COMPARED)
    known: _Known = defaultdict(dict)
    for asking in session.scalars(latest):
        text = _plain(asking.question.text, name)
        vector = unpack(asking.vector)[0] if asking.vector else load_embedder(ENCODER).embed_one(text)
        known[asking.gap_id].setdefault(bare(text), _Wording(text, vector))
    return known


def _plain(question: str, business_name: str) -> str:
    return without_name(read(question).core or question, business_name)


def _gap_for(new: _Wording, known: _Known) -> int | None:
    """The gap with these very words, or else the nearest in which every wording asks the same."""
    if same := next((gap_id for gap_id, own in known.items() if bare(new.text) in own), None):
        return same
    likeness = {
        gap_id: float(np.mean([one.vector @ new.vector for one in own.values()]))
        for gap_id, own in known.items()
    }
    near = sorted((one for one in known if likeness[one] >= SAME_MEANING), key=lambda one: -likeness[one])
    return next(
        (one for one in near if all(_same_topic(new.text, old.text) for old in known[one].values())), None
    )


def _same_topic(one: str, other: str) -> bool:
    """Whether every word of each topic has its like in the other. A cosine takes a baby for a dog."""
    if asks_price(one) != asks_price(other):
        return False
    ours, theirs = (
        [
            singular(wording)
            for concept, wording in worded_concepts(text).items()
            if concept in subject_concepts(text) - subject_concepts(rival)
        ]
        for text, rival in ((one, other), (other, one))
    )
    if not ours or not theirs:
        return not ours and not theirs
    embed = load_embedder(ENCODER).embed_one
    alike = np.array([[embed(word) @ embed(rival) for rival in theirs] for word in ours]) >= SAME_WORD
    return bool(alike.any(axis=0).all() and alike.any(axis=1).all())
