"""Looking through all of a business's documents for clashes with its settings."""

from collections.abc import Sequence
from itertools import islice

from sqlalchemy import delete, func, select
from sqlalchemy.orm import Session

from bot.core.app import App
from bot.core.jobs.job import Job
from bot.documents.clashes.finder import Clash, ClashFinder
from bot.documents.clashes.tables import ClashCheck, ClashDecision, Findings
from bot.documents.store import explaining_models, model_of, stored_passages
from business.businesses import Business, lock_business
from business.documents import Document, StoredPassage, digest_of
from knowledge.passages import Passage
from knowledge.statements.service_names import mean_the_same

MANY_PASSAGES = 2000
"""Above this, only a worker looks through them all, and only for names that share a word with a service."""


def worker_finder(app: App, business: Business, similar: set[tuple[str, str]] | None = None) -> ClashFinder:
    """A finder that asks the embedding models, and adds the pairs of names found alike to `similar`."""
    with app.read() as session:
        decisions = list_decisions(session, business.id)
        thorough = not _has_many(session, business.id)

    def passages_in(file: str) -> list[Passage]:
        with app.read() as session:
            return list(stored_passages(session, business.id, Document.name == file).values())

    def is_similar(name: str, service: str) -> bool:
        with explaining_models():
            alike = mean_the_same(name, service, model_of(app))
        if alike and similar is not None:
            similar.add((name, service))
        return alike

    return ClashFinder(business.settings, decisions, passages_in, is_similar, thorough=thorough)


def _stored_finder(session: Session, business: Business) -> ClashFinder:
    """A finder that loads no model, and goes by what a worker last found."""
    check = _last_check(session, business.id)
    similar = set(map(tuple, check.found["similar"])) if check else set()
    return ClashFinder(
        business.settings,
        list_decisions(session, business.id),
        lambda file: stored_passages(session, business.id, Document.name == file).values(),
        lambda name, service: (name, service) in similar,
    )


def open_clashes(session: Session, business: Business) -> list[Clash]:
    """The clashes that the owner has not settled. The same words twice in one file count once."""
    business = session.get_one(Business, business.id)  # the caller's row may be older than the last load
    check, finder = _last_check(session, business.id), _stored_finder(session, business)
    only = [Document.status != "pending"]  # as one is whose price has just been corrected
    if is_checked(session, business) or _has_many(session, business.id):
        only.append(StoredPassage.id.in_(check.found["passages"] if check else []))
    settled = {one.clash for one in list_decisions(session, business.id)}
    passages = stored_passages(session, business.id, *only).values()
    found = {clash.key: clash for passage in passages for clash in finder.find(passage)}
    return [clash for key, clash in found.items() if key not in settled]


def unmatched_prices(session: Session, business: Business) -> list[tuple[str, str, str]]:
    """The name, price and file of listed items that match no service. They are quoted as written."""
    finder = _stored_finder(session, business)
    passages = islice(
        stored_passages(session, business.id, Document.status != "pending").values(), MANY_PASSAGES
    )
    found = ((*item, passage.file) for passage in passages for item in finder.unmatched(passage))
    return list(dict.fromkeys(found))


def list_decisions(session: Session, business_id: int) -> Sequence[ClashDecision]:
    own = select(ClashDecision).filter_by(business_id=business_id)
    return session.scalars(own.order_by(ClashDecision.id)).all()


def is_checked(session: Session, business: Business) -> bool:
    if not business.knowledge_version:  # it has never had a document
        return True
    return session.scalar(select(ClashCheck.version).filter_by(business_id=business.id)) == _version(business)


def watch_clashes(app: App, business: Business) -> None:
    """The sweep that queues `check_clashes` when the documents or the settings have changed."""
    with app.read() as session:
        if is_checked(session, business):
            return
    app.enqueue(Job("check_clashes", business.id))


def check_clashes(app: App, business_id: int) -> None:
    """The job that looks through all passages, and stores which of them clash."""
    with app.read() as session:
        business = session.get_one(Business, business_id)
        if is_checked(session, business):
            return
        passages = stored_passages(session, business_id)
    similar: set[tuple[str, str]] = set()
    finder = worker_finder(app, business, similar)
    ids = [passage_id for passage_id, passage in passages.items() if finder.find(passage)]
    with app.transaction() as tx:
        lock_business(tx.session, business_id)
        tx.session.execute(delete(ClashCheck).filter_by(business_id=business_id))
        found = Findings(passages=ids, similar=[list(pair) for pair in sorted(similar)])
        tx.session.add(ClashCheck(business_id=business_id, version=_version(business), found=found))


def _has_many(session: Session, business_id: int) -> bool:
    count = select(func.count()).where(StoredPassage.business_id == business_id)
    return (session.scalar(count) or 0) > MANY_PASSAGES


def _last_check(session: Session, business_id: int) -> ClashCheck | None:
    return session.scalar(select(ClashCheck).filter_by(business_id=business_id))


def _version(business: Business) -> str:
    compared = business.settings.model_dump_json(
        include={"name", "hours", "services", "classes", "staff", "address", "phone", "country"}
    )
    return f"{business.knowledge_version} {digest_of(compared.encode())}"
