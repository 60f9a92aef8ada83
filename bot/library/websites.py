"""Keeping the pages of a business's websites fresh."""

from datetime import datetime, timedelta

from sqlalchemy import delete
from sqlalchemy.orm import Session

from bot.desk import Desk, Job
from bot.library.storing import LoadReport, embed_passages, encoder_of, locked_document, replace_passages
from business.businesses import Business
from business.documents import Document, Website, digest_of, list_documents, list_websites, lock_knowledge
from knowledge.readers import UnreadableFile

RETRY = timedelta(hours=1)


def websites_due(session: Session, business: Business, now: datetime) -> bool:
    """Whether a website was added or removed, or was last visited too long ago."""
    knowledge = business.settings.knowledge
    visits = list_websites(session, business.id)
    fresh_for = timedelta(hours=knowledge.refresh_hours)
    return {visit.url for visit in visits} != set(knowledge.websites) or any(
        now >= visit.crawled_at + (RETRY if visit.error else fresh_for) for visit in visits
    )


def watch_websites(desk: Desk, business: Business) -> None:
    """The sweep. While a crawl runs it may queue more, which then find nothing due."""
    with desk.read() as session:
        if not websites_due(session, business, desk.clock()):
            return
    with desk.change() as change:
        change.enqueue(Job("refresh_websites", business.id, "chores"))


def refresh_websites(desk: Desk, business_id: int, *, only_if_due: bool = False) -> LoadReport:
    """Read every website in the settings. `only_if_due` lets a job that was queued twice crawl once."""
    report = LoadReport()
    with desk.read() as session:
        business = session.get_one(Business, business_id)
        if only_if_due and not websites_due(session, business, desk.clock()):
            return report
        known = {visit.url for visit in list_websites(session, business_id)}
        known |= {page.website for page in list_documents(session, business_id) if page.website}
    wanted = dict.fromkeys(business.settings.knowledge.websites)
    for url in known.difference(wanted):
        with desk.change() as change:
            change.session.execute(
                delete(Website).where(Website.business_id == business_id, Website.url == url)
            )
            report.removed += _keep_only(change.session, business_id, url, set())
    for url in wanted:
        _refresh(desk, business, url, report)
    return report


def _refresh(desk: Desk, business: Business, url: str, report: LoadReport) -> None:
    from knowledge.website import crawl, read_page

    found = crawl(url, allow_private=desk.config.flag("FRONTDESK_ALLOW_PRIVATE_URLS", business.slug))
    encoder = encoder_of(desk, business.id)
    with desk.read() as session:
        stored = {page.name: page for page in list_documents(session, business.id)}
    keep = set()
    for page in found.pages:
        digest, before = digest_of(page.data), stored.get(page.url)
        if before and before.digest == digest:
            report.unchanged.append(page.url)
        else:
            try:
                rows = embed_passages(desk, business.id, encoder, read_page(page))
            except UnreadableFile as error:
                report.failures[page.url] = str(error)
                continue  # what the page said before is no longer on the site
            with desk.change() as change:
                document = locked_document(change, business.id, page.url)
                document = document or Document(business_id=business.id, name=page.url, origin="website")
                document.status, document.website, document.updated_at = "ready", url, change.now
                document.digest = digest
                replace_passages(change, document, encoder, rows)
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
        settled = {page.url for page in found.pages} | {
            failure.url for failure in found.failures if failure.gone
        }
        keep |= stored.keys() - settled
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
