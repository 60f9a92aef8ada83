"""A business's documents as they were given, and the passages and vectors made from them."""

from collections.abc import Sequence
from datetime import datetime
from hashlib import sha256
from typing import Literal

from sqlalchemy import ForeignKey, Index, LargeBinary, String, UniqueConstraint, delete, select, update
from sqlalchemy.orm import Mapped, Session, mapped_column

from business.businesses import Business
from business.db import Owned

Origin = Literal["folder", "dashboard", "website"]
Status = Literal["pending", "ready", "failed", "removed"]


class Document(Owned):
    __tablename__ = "documents"
    __table_args__ = (UniqueConstraint("business_id", "name"),)

    name: Mapped[str]
    """The path under `knowledge/`, or a web page's address."""
    origin: Mapped[Origin] = mapped_column(String(16))
    """Where it was last changed."""
    status: Mapped[Status] = mapped_column(String(16))
    """A folder's file that is deleted in the dashboard stays as "removed", so that a load can warn."""
    error: Mapped[str] = mapped_column(default="")
    """Why it failed. Of one that is ready, the part that could not be read."""
    data: Mapped[bytes | None] = mapped_column(LargeBinary, deferred=True)
    """The version that customers are answered from. Web pages keep only their passages."""
    digest: Mapped[str] = mapped_column(default="")
    upload: Mapped[bytes | None] = mapped_column(LargeBinary, deferred=True)
    """A newer version from the dashboard, which is waiting to be read or could not be."""
    upload_digest: Mapped[str] = mapped_column(default="")
    folder_digest: Mapped[str] = mapped_column(default="")
    """Of the file as last loaded from a folder. Empty if it never was."""
    website: Mapped[str] = mapped_column(default="")
    """The address in the settings that led to this page."""
    recipe: Mapped[str] = mapped_column(default="")
    """Names the models that made the vectors."""
    updated_at: Mapped[datetime]

    @property
    def content(self) -> bytes | None:
        """The latest version, readable or not. It is fetched on demand, so it needs an open session."""
        return self.upload if self.upload_digest else self.data


class StoredPassage(Owned):
    __tablename__ = "passages"
    __table_args__ = (
        Index(None, "business_id", "fingerprint"),
        # Workers remember ids, so a deleted passage's must never be used again.
        {"sqlite_autoincrement": True},
    )

    document_id: Mapped[int] = mapped_column(ForeignKey("documents.id", ondelete="CASCADE"), index=True)
    name: Mapped[str]
    text: Mapped[str]
    questions: Mapped[list[str]]
    heading: Mapped[str]
    page: Mapped[int | None]
    fingerprint: Mapped[str]
    """Of the models and the embedded words: equal fingerprints have equal vectors."""
    vectors: Mapped[bytes] = mapped_column(LargeBinary)


class Website(Owned):
    """How the last visit to an address in the settings went."""

    __tablename__ = "websites"
    __table_args__ = (UniqueConstraint("business_id", "url"),)

    url: Mapped[str]
    crawled_at: Mapped[datetime]
    error: Mapped[str] = mapped_column(default="")


def digest_of(data: bytes) -> str:
    return sha256(data).hexdigest()


def list_documents(session: Session, business_id: int, *, removed: bool = False) -> Sequence[Document]:
    found = select(Document).where(Document.business_id == business_id).order_by(Document.name)
    return session.scalars(found if removed else found.where(Document.status != "removed")).all()


def find_document(session: Session, business_id: int, name: str) -> Document | None:
    """A removed document is found too."""
    return session.scalar(select(Document).where(Document.business_id == business_id, Document.name == name))


def list_websites(session: Session, business_id: int) -> Sequence[Website]:
    return session.scalars(select(Website).where(Website.business_id == business_id)).all()


def lock_knowledge(session: Session, business_id: int) -> None:
    """Call before reading documents in order to change them. Every worker then looks at them again."""
    raised = Business.knowledge_version + 1
    session.execute(update(Business).where(Business.id == business_id).values(knowledge_version=raised))


def clear_passages(session: Session, document: Document) -> None:
    session.execute(delete(StoredPassage).where(StoredPassage.document_id == document.id))
