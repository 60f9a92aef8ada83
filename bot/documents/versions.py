"""Keeping what a document said before it was replaced, edited or deleted."""

from collections.abc import Sequence

from sqlalchemy import delete, select, union
from sqlalchemy.orm import Session

from bot.core.app import Transaction
from business.db import add_row
from business.documents import Document, DocumentVersion, Scan, clear_passages, digest_of

MOST_VERSIONS = 20


def versions_of(session: Session, document: Document) -> Sequence[DocumentVersion]:
    """The document's earlier versions, the newest first."""
    own = select(DocumentVersion).filter_by(document_id=document.id)
    return session.scalars(own.order_by(DocumentVersion.id.desc())).all()


def keep_version(tx: Transaction, document: Document, data: bytes | None) -> None:
    """Save content that is about to be overwritten as an earlier version. Web pages keep none."""
    if data is None or document.website:
        return
    digest = digest_of(data)
    earlier = versions_of(tx.session, document)
    others = [version for version in earlier if version.digest != digest]
    for version in {*earlier} - {*others[: MOST_VERSIONS - 1]}:
        tx.session.delete(version)
    about = {"business_id": document.business_id, "document_id": document.id, "name": document.name}
    add_row(tx.session, DocumentVersion(**about, data=data, digest=digest, replaced_at=tx.now))


def retire(tx: Transaction, document: Document) -> None:
    """Stop using a document. Its content, and the owner's choice of its columns, are kept."""
    keep_version(tx, document, document.data)
    keep_version(tx, document, document.upload)
    clear_passages(tx.session, document)
    document.status, document.updated_at, document.tables = "removed", tx.now, []
    document.data = document.upload = None
    document.digest = document.upload_digest = document.recipe = document.error = ""
    document.clashed_with = document.replaces = ""


def supersede(tx: Transaction, old: Document, new: Document) -> None:
    """Retire a document, and make its versions those of the one that takes its place."""
    retire(tx, old)
    old.origin = "dashboard"
    for version in versions_of(tx.session, old):
        version.document_id = new.id


def forget_unused_scans(session: Session, business_id: int) -> None:
    in_use = union(
        select(Document.digest).filter_by(business_id=business_id),
        select(Document.upload_digest).filter_by(business_id=business_id),
        select(DocumentVersion.digest).filter_by(business_id=business_id),
    )
    session.flush()
    session.execute(delete(Scan).where(Scan.business_id == business_id, Scan.digest.not_in(in_use)))
