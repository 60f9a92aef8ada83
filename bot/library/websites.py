"""Keeping the pages of a business's websites fresh."""

from datetime import datetime, timedelta

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from bot.desk import Desk, Job
from bot.library.storing import LoadReport, embed_passages, locked_document, replace_passages
from business.businesses import Business
from business.documents import Document, Website, digest_of, list_documents, list_websites, lock_knowledge
from knowledge.readers import UnreadableFile

RETRY = timedelta(hours=1)


def watch_websites(desk: Desk, business: Business) -> None:
    """The sweep. While a crawl runs it may queue more, which then find nothing due."""
    with desk.read() as session:
        if not _due(session, business, desk.clock()):
            return
    with desk.change() as change:
        change.enqueue(Job("refresh_websites", business.id, "chores"))


def refresh_websites(desk: Desk, business_id: int) -> LoadReport:
    """Read the websites that are due, and forget those that have left the settings."""
    report = LoadReport()
    with desk.read() as session:
        business = session.get_one(Business, business_id)
        due = _due(session, business, desk.clock())
    for url in due:
        if url in business.settings.knowledge.websites:
            _refresh(desk, business, url, report)
            continue
        with desk.change() as change:
            change.session.execute(
                delete(Website).where(Website.business_id == business_id, Website.url == url)
            )
            report.removed += _keep_only(change.session, business_id, url, set())
    return report


def _due(session: Session, business: Business, now: datetime) -> list[str]:
    """Those that were removed, and then those that are new or were last visited too long ago."""
    knowledge = business.settings.knowledge
    fresh_for = timedelta(hours=knowledge.refresh_hours)
    visits = list_websites(session, business.id)
    until = {visit.url: visit.crawled_at + (RETRY if visit.error else fresh_for) for visit in visits}
    with_pages = select(Document.website).filter_by(business_id=business.id, origin="website").distinct()
    removed = {*until, *session.scalars(with_pages)}.difference(knowledge.websites)
    # A page that goes with one website may belong to another too.
    stale = [url for url in dict.fromkeys(knowledge.websites) if removed or now >= until.get(url, now)]
    return [*sorted(removed), *stale]


def _refresh(desk: Desk, business: Business, url: str, report: LoadReport) -> None:
    from knowledge.website import crawl, read_page

    found = crawl(url, allow_private=desk.config.flag("FRONTDESK_ALLOW_PRIVATE_URLS", business.slug))
    with desk.read() as session:
        stored = {page.name: page for page in list_documents(session, business.id)}
    keep = set()
    for page in found.pages:
        digest, before = digest_of(page.data), stored.get(page.url)
        if before and before.digest == digest:
            report.unchanged.append(page.url)
        else:
            try:
                embedded = embed_passages(desk, business.id, read_page(page))
            except UnreadableFile as error:
                report.failures[page.url] = str(error)
                continue  # what the page said before is no longer on the site
            with desk.change() as change:
                document = locked_document(change, business.id, page.url)
                document = document or Document(business_id=business.id, name=page.url, origin="website")
                document.status, document.website, document.updated_at = "ready", url, change.now
                document.digest = digest
                replace_passages(change, document, embedded)
            (report.changed if before else report.added).append(page.url)
        keep.add(page.url)

    # A broken link is no fault of the crawl, unless it is all that was found.
    failures = [failure for failure in found.failures if not failure.gone or not found.pages]
    problems = {failure.url: f"{failure.url}: {failure.reason}" for failure in failures}
    if found.stopped:
        report.failures[url] = f"{url}: only a part was read, as {found.stopped}."
    report.failures |= problems
    if not found.pages:
        keep = set(stored)
    elif not found.complete:  # a page that was not reached may well be there still
        gone = {failure.url for failure in found.failures if failure.gone}
        keep |= stored.keys() - gone - {page.url for page in found.pages}
    with desk.change() as change:
        report.removed += _keep_only(change.session, business.id, url, keep)
        visits = {visit.url: visit for visit in list_websites(change.session, business.id)}
        visit = visits.get(url) or Website(business_id=business.id, url=url)
        visit.crawled_at = change.now
        visit.error = "" if found.pages else next(iter(problems.values()), report.failures.get(url, ""))
        change.session.add(visit)


def _keep_only(session: Session, business_id: int, url: str, keep: set[str]) -> list[str]:
    gone = [
        page for page in list_documents(session, business_id) if page.website == url and page.name not in keep
    ]
    if gone:
        lock_knowledge(session, business_id)
        session.execute(delete(Document).where(Document.id.in_([page.id for page in gone])))
    return [page.name for page in gone]
