"""Keeping the pages of a business's websites fresh."""

from collections.abc import Collection
from datetime import datetime, timedelta

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from bot.core.app import App, Transaction
from bot.core.jobs.job import Job
from bot.documents.store import LoadReport, embed_file, locked_document, store_file
from bot.documents.versions import forget_unused_scans, retire
from business.businesses import Business
from business.documents import Document, Website, digest_of, list_documents, list_websites, lock_knowledge
from knowledge.readers import UnreadableFile

RETRY = timedelta(hours=1)


def watch_websites(app: App, business: Business) -> None:
    """The sweep that queues a crawl when one is due. Those queued during a crawl find nothing to do."""
    with app.read() as session:
        if not _due(session, business, app.clock()):
            return
    app.enqueue(Job("refresh_websites", business.id))


def refresh_websites(app: App, business_id: int) -> LoadReport:
    """Read the websites that are due, and forget those that have left the settings."""
    report = LoadReport()
    with app.read() as session:
        business = session.get_one(Business, business_id)
        due = _due(session, business, app.clock())
    for url in due:
        if url in business.settings.knowledge.websites:
            _refresh(app, business, url, report)
            continue
        with app.transaction() as tx:
            tx.session.execute(delete(Website).where(Website.business_id == business_id, Website.url == url))
            report.removed += remove_pages(tx, business_id, url)
    return report


def _due(session: Session, business: Business, now: datetime) -> list[str]:
    """The websites that were removed, and then those that are new or were last visited too long ago."""
    knowledge = business.settings.knowledge
    fresh_for = timedelta(hours=knowledge.refresh_hours)
    visits = list_websites(session, business.id)
    until = {visit.url: visit.crawled_at + (RETRY if visit.error else fresh_for) for visit in visits}
    with_pages = select(Document.website).filter_by(business_id=business.id, origin="website")
    with_pages = with_pages.where(Document.status != "removed").distinct()
    removed = {*until, *session.scalars(with_pages)}.difference(knowledge.websites)
    # A page that goes with one website may belong to another too.
    stale = [url for url in dict.fromkeys(knowledge.websites) if removed or now >= until.get(url, now)]
    return [*sorted(removed), *stale]


def _refresh(app: App, business: Business, url: str, report: LoadReport) -> None:
    from knowledge.website import crawl

    found = crawl(url, allow_private=app.config.flag("FRONTDESK_ALLOW_PRIVATE_URLS", business.slug))
    with app.read() as session:
        stored = {page.name: page for page in list_documents(session, business.id)}
        kept = select(Document.name).where(Document.business_id == business.id, Document.data.is_not(None))
        with_source = set(session.scalars(kept))
    keep = {page.url for page in found.pages}
    for page in found.pages:
        if page.url in with_source and stored[page.url].digest == digest_of(page.data):
            report.unchanged.append(page.url)
        elif error := _store_page(app, business.id, url, page.url, page.data):
            report.failures[page.url] = error
        else:
            (report.changed if page.url in stored else report.added).append(page.url)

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
        keep |= stored.keys() - gone
    with app.transaction() as tx:
        report.removed += remove_pages(tx, business.id, url, keep)
        visits = {visit.url: visit for visit in list_websites(tx.session, business.id)}
        visit = visits.get(url) or Website(business_id=business.id, url=url)
        visit.crawled_at = tx.now
        visit.error = "" if found.pages else next(iter(problems.values()), report.failures.get(url, ""))
        tx.session.add(visit)


def _store_page(app: App, business_id: int, website: str, url: str, data: bytes) -> str:
    """Store a crawled page. Returns why it could not be read, if so, which the owner is then shown."""
    try:
        embedded, error = embed_file(app, business_id, url, data), ""
    except UnreadableFile as fault:
        embedded, error = None, str(fault)
    with app.transaction() as tx:
        document = locked_document(tx, business_id, url) or Document(business_id=business_id, name=url)
        document.origin, document.website, document.status = "website", website, "ready"
        document.updated_at = tx.now
        tx.session.add(document)
        if embedded:
            store_file(tx, document, data, embedded)
        else:
            tx.session.flush()
            retire(tx, document)  # what the page said before is no longer on the site
            document.status, document.error = "failed", error
    return error


def remove_pages(tx: Transaction, business_id: int, url: str, keep: Collection[str] = ()) -> list[str]:
    """Remove a website's pages, but for those to keep, and return their addresses."""
    pages = list_documents(tx.session, business_id)
    if gone := [page for page in pages if page.website == url and page.name not in keep]:
        lock_knowledge(tx.session, business_id)
    for page in gone:
        if page.column_choices:  # it may be back tomorrow, with the same columns
            retire(tx, page)
        else:
            tx.session.delete(page)
    forget_unused_scans(tx.session, business_id)
    return [page.name for page in gone]
