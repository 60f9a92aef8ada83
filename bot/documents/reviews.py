"""What the owner decides about a document: which columns customers get, and what its pictures say."""

from collections.abc import Mapping
from pathlib import Path

from pydantic import BaseModel, TypeAdapter, ValidationError
from sqlalchemy import select
from sqlalchemy.orm import Session

from bot.core.app import Transaction
from bot.core.jobs.job import Job
from bot.documents.scans import confirmed_texts
from business.documents import Document, Scan, find_document, list_documents, lock_knowledge, scans_of
from business.errors import UserError
from knowledge.sharing import Choices

FILE = "reviews.json"
"""In a business folder, beside business.toml."""


class Review(BaseModel):
    columns: Choices = {}
    digest: str = ""
    """Of the file whose pages were confirmed."""
    pages: dict[int, str] = {}


_REVIEWS = TypeAdapter(dict[str, Review])


def withheld_columns(session: Session, business_id: int) -> dict[str, list[str]]:
    """By document, the names of the columns that customers do not get."""
    found = {}
    stored = select(Document.name, Document.tables).filter_by(business_id=business_id)
    for name, tables in session.execute(stored):
        columns = (column for table in tables for column in table["columns"] if not column["shared"])
        if names := [column["name"] or column["key"] for column in columns]:
            found[name] = list(dict.fromkeys(names))
    return found


def choose_columns(tx: Transaction, document: Document, choices: Choices) -> None:
    """Set the columns that customers get, from the next search on. Call `lock_knowledge` first."""
    document.column_choices, document.outdated = choices, True
    tx.enqueue(Job("index_documents", document.business_id))


def confirm_scans(tx: Transaction, document: Document, texts: Mapping[int, str]) -> None:
    """Store the text of the latest version's pictures, by page. Call `lock_knowledge` first."""
    scans = scans_of(tx.session, document.business_id, document.version)
    if document.status == "unconfirmed" and not any(text.strip() for text in texts.values()):
        raise UserError("The document is empty. Write something first.")
    for scan in scans:
        if scan.page in texts:
            scan.text, scan.state = texts[scan.page].replace("\r\n", "\n").strip(), "confirmed"
    # The same file may be stored under several names.
    for holder in list_documents(tx.session, document.business_id):
        if holder.upload_digest == document.version:
            holder.status, holder.error = "pending", ""
        elif holder.digest == document.version:
            holder.outdated = True
    tx.enqueue(Job("index_documents", document.business_id))


def dump_reviews(session: Session, business_id: int) -> bytes | None:
    """The content of reviews.json, or None if the owner has decided nothing."""
    reviews = {}
    for document in list_documents(session, business_id):
        pages = confirmed_texts(session, business_id, document.version)
        if pages or document.column_choices:
            digest = document.version if pages else ""
            reviews[document.name] = Review(columns=document.column_choices, digest=digest, pages=pages)
    return _REVIEWS.dump_json(reviews, indent=2, exclude_defaults=True) if reviews else None


def read_reviews(folder: Path) -> dict[str, Review]:
    path = folder / FILE
    try:
        return _REVIEWS.validate_json(path.read_bytes()) if path.exists() else {}
    except (OSError, ValidationError):
        raise UserError(
            f"{path} cannot be read, so no document was loaded. Get it again with `frontdesk dump`, "
            "or delete it and choose the columns again in the dashboard."
        ) from None


def load_reviews(tx: Transaction, business_id: int, reviews: dict[str, Review], force: bool) -> None:
    """Take over what was decided in another install. Columns chosen in this one yield only to `force`."""
    lock_knowledge(tx.session, business_id)
    for name, review in reviews.items():
        if not (document := find_document(tx.session, business_id, name)):
            document = Document(business_id=business_id, name=name, origin="folder", status="removed")
            document.updated_at = tx.now
            tx.session.add(document)
        if review.columns not in ({}, document.column_choices) and (force or not document.column_choices):
            document.column_choices, document.outdated = review.columns, True
        if not scans_of(tx.session, business_id, review.digest):
            tx.session.add_all(
                Scan(business_id=business_id, digest=review.digest, page=page, text=text, state="confirmed")
                for page, text in review.pages.items()
            )
