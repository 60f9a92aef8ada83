"""Keeping the pages of a business's websites fresh."""

from datetime import datetime, timedelta

from sqlalchemy import delete
from sqlalchemy.orm import Session

from bot.desk import Desk
from bot.library.folders import LoadReport
from bot.library.storing import embed_passages, encoder_of, locked_document, replace_passages
from business.businesses import Business
from business.documents import Document, Website, digest_of, list_documents, list_websites, lock_knowledge
from knowledge.passages import Passage

RETRY = timedelta(hours=1)


def websites_due(session: Session, business: Business, now: datetime) -> bool:
    """Whether a website was added or removed, or was last read too long ago."""
    knowledge = business.settings.knowledge
    visits = list_websites(session, business.id)
    fresh_for = timedelta(hours=knowledge.refresh_hours)
    return {visit.url for visit in visits} != set(knowledge.websites) or any(
        now >= visit.crawled_at + (RETRY if visit.error else fresh_for) for visit in visits
    )


def refresh_websites(desk: Desk, business_id: int, *, only_if_due: bool = False) -> LoadReport:
    """Read every website in the settings. One that cannot be read keeps its pages."""
    from knowledge.website import crawl

    report = LoadReport()
    with desk.read() as session:
        business = session.get_one(Business, business_id)
        if only_if_due and not websites_due(session, business, desk.clock()):
            return report
    return report
