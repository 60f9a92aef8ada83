"""Recognising the text of scanned pages and photos, in a worker. The owner confirms it before it is used."""

import logging

from sqlalchemy import Select, select
from sqlalchemy.orm import Session

from bot.core.app import App, Transaction
from bot.core.jobs.job import Job
from business.documents import Document, DocumentVersion, Scan, lock_knowledge, scans_of
from knowledge.readers import ocr
from knowledge.readers.limits import MAX_SCANS

log = logging.getLogger(__name__)

PAGES_A_JOB = 3
"""After these, the business's other jobs get their turn."""


def note_scans(tx: Transaction, business_id: int, digest: str, pages: list[int]) -> None:
    """Have a worker recognise those of a file's pages that it has not seen yet."""
    known = {scan.page for scan in scans_of(tx.session, business_id, digest)} if pages else set()
    if new := [page for page in pages[:MAX_SCANS] if page not in known]:
        tx.session.add_all(Scan(business_id=business_id, digest=digest, page=page) for page in new)
        tx.enqueue(Job("index_documents", business_id))


def confirmed_texts(session: Session, business_id: int, digest: str) -> dict[int, str]:
    """By page, the text that the owner has confirmed for a file's pictures."""
    scans = scans_of(session, business_id, digest)
    return {scan.page: scan.text for scan in scans if scan.state == "confirmed"}


def scan_warning(name: str, pages: list[int], confirmed: dict[int, str]) -> str:
    """What the owner must do about a file's pictures, if anything."""
    told = []
    if waiting := [page for page in pages[:MAX_SCANS] if page not in confirmed]:
        listed = ", ".join(map(str, waiting))
        which = f"pages {listed} hold pictures" if waiting[1:] else f"page {listed} holds a picture"
        told.append(f"{which}. Any text there is used once you confirm it, under Knowledge in the dashboard.")
        if not ocr.is_installed():
            told.append(f"Text recognition is not installed: type the text there, or run {ocr.INSTALL}.")
    if pages[MAX_SCANS:]:
        told.append(
            f"Pictures from page {pages[MAX_SCANS]} on are over the limit of {MAX_SCANS} pages. Split it."
        )
    return f"{name}: {' '.join(told)}" if told else ""


def unread_scans(business_id: int) -> Select[Scan]:
    states = ("waiting", "no_ocr") if ocr.is_installed() else ("waiting",)
    return select(Scan).where(Scan.business_id == business_id, Scan.state.in_(states)).order_by(Scan.id)


def recognize_scans(app: App, business_id: int) -> None:
    with app.read() as session:
        unread = session.scalars(unread_scans(business_id).limit(PAGES_A_JOB + 1)).all()
    for snapshot in unread[:PAGES_A_JOB]:
        text, picture = _recognize(_file_of(app, snapshot), snapshot.page)
        with app.transaction() as tx:
            lock_knowledge(tx.session, business_id)
            if not (scan := tx.session.scalar(unread_scans(business_id).filter_by(id=snapshot.id))):
                continue  # the owner has typed it meanwhile
            scan.text, scan.picture = text, picture
            scan.state = "read" if ocr.is_installed() else "no_ocr"
            if scan.state == "read" and picture and not text:
                _dismiss_illustration(tx, scan)
    if unread[PAGES_A_JOB:]:
        app.enqueue(Job("index_documents", business_id))


def _file_of(app: App, scan: Scan) -> bytes:
    ours = {"business_id": scan.business_id}
    with app.read() as session:
        return (
            session.scalar(select(Document.upload).filter_by(**ours, upload_digest=scan.digest))
            or session.scalar(select(Document.data).filter_by(**ours, digest=scan.digest))
            or session.scalar(select(DocumentVersion.data).filter_by(**ours, digest=scan.digest))
            or b""
        )


def _recognize(data: bytes, page: int) -> tuple[str, bytes | None]:
    """The text and the picture to show beside it. Neither, if the picture is damaged."""
    from knowledge.readers.pictures import as_jpeg, picture_of

    try:
        picture = picture_of(data, page)
        text, degrees = "", 0
        if ocr.is_installed():
            text, degrees = ocr.recognize(picture_of(data, page, without_text=True))
        return text, as_jpeg(picture.rotate(degrees, expand=True))
    except Exception:  # decoders fail on damaged pictures in more ways than they document
        log.warning("A scanned page could not be read.", exc_info=True)
        return "", None


def _dismiss_illustration(tx: Transaction, scan: Scan) -> None:
    """Confirm a picture with no text, in a document that has some, without asking the owner."""
    holds_it = (Document.digest == scan.digest) | (Document.upload_digest == scan.digest)
    holders = select(Document).filter_by(business_id=scan.business_id).where(holds_it)
    documents = tx.session.scalars(holders).all()
    if all(document.digest == scan.digest for document in documents):
        scan.state = "confirmed"
        for document in documents:
            document.outdated = True
