"""A business's documents as they were given, and the passages and vectors made from them."""

from collections.abc import Sequence
from datetime import datetime
from hashlib import sha256
from typing import Any, Literal

from sqlalchemy import Index, LargeBinary, String, UniqueConstraint, delete, select, update
from sqlalchemy.orm import Mapped, Session, mapped_column

from business.businesses import Business
from business.db import Owned, belongs_to

Origin = Literal["folder", "dashboard", "website"]
Status = Literal["pending", "ready", "unconfirmed", "failed", "removed"]
ScanState = Literal["waiting", "no_ocr", "read", "confirmed"]


class Document(Owned):
    __tablename__ = "documents"
    __table_args__ = (UniqueConstraint("business_id", "name"),)

    name: Mapped[str]
    """The path under `knowledge/`, or a web page's address."""
    origin: Mapped[Origin] = mapped_column(String(16))
    """Where it was last changed."""
    status: Mapped[Status] = mapped_column(String(16))
    """An "unconfirmed" one is all pictures, and waits for the owner. A "removed" one keeps its versions."""
    error: Mapped[str] = mapped_column(default="")
    """Why it failed. Of any other, the part that is not in use yet."""
    data: Mapped[bytes | None] = mapped_column(LargeBinary, deferred=True)
    """The version that customers are answered from."""
    digest: Mapped[str] = mapped_column(default="")
    upload: Mapped[bytes | None] = mapped_column(LargeBinary, deferred=True)
    """A newer version, which is waiting to be read or confirmed, or could not be read."""
    upload_digest: Mapped[str] = mapped_column(default="")
    folder_digest: Mapped[str] = mapped_column(default="")
    """Of the file as last loaded from a folder. Empty if it never was."""
    website: Mapped[str] = mapped_column(default="")
    """The address in the settings that led to this page."""
    recipe: Mapped[str] = mapped_column(default="")
    """Names the models that made the vectors."""
    updated_at: Mapped[datetime]
    outdated: Mapped[bool] = mapped_column(default=False)
    """Whether it must be read again before it is next quoted."""
    tables: Mapped[list[dict[str, Any]]] = mapped_column(default=list, deferred=True)
    """A `knowledge.sharing.TableSummary` of each table in the version that answers."""
    column_choices: Mapped[dict[str, Any]] = mapped_column(default=dict)
    """The owner's `knowledge.sharing.Choices`."""
    edited: Mapped[bool] = mapped_column(default=False)
    """Whether it holds text that was typed in the dashboard, and so is in no file of the owner's."""
    clashed_with: Mapped[str] = mapped_column(default="")
    """The document whose name it was uploaded under, until the owner says whether to keep both."""
    replaces: Mapped[str] = mapped_column(default="")
    """A document of another format, which is retired once this one has been read."""

    @property
    def version(self) -> str:
        """The digest of `content`."""
        return self.upload_digest or self.digest

    @property
    def content(self) -> bytes | None:
        """The latest version, readable or not. It is fetched on demand, so it needs an open session."""
        return self.upload if self.upload_digest else self.data


class DocumentVersion(Owned):
    """What a document held before it was replaced, edited or deleted."""

    __tablename__ = "document_versions"

    document_id: Mapped[int] = belongs_to("documents", index=True)
    name: Mapped[str]
    data: Mapped[bytes] = mapped_column(LargeBinary, deferred=True)
    digest: Mapped[str]
    replaced_at: Mapped[datetime]


class Scan(Owned):
    """A page that is a picture, and its text. It belongs to a file's content, whatever the file is called."""

    __tablename__ = "scans"
    __table_args__ = (UniqueConstraint("business_id", "digest", "page"),)

    digest: Mapped[str]
    page: Mapped[int]
    state: Mapped[ScanState] = mapped_column(String(16), default="waiting")
    """Only the text of a "confirmed" page is quoted. With "no_ocr", text recognition was not installed."""
    text: Mapped[str] = mapped_column(default="")
    picture: Mapped[bytes | None] = mapped_column(LargeBinary, deferred=True)
    """A JPEG, so that the web process need decode nothing."""


class StoredPassage(Owned):
    __tablename__ = "passages"
    __table_args__ = (
        Index(None, "business_id", "fingerprint"),
        # Workers remember ids, so a deleted passage's must never be used again.
        {"sqlite_autoincrement": True},
    )

    document_id: Mapped[int] = belongs_to("documents", index=True)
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
    """Find a document by name, even a removed one."""
    return session.scalar(select(Document).where(Document.business_id == business_id, Document.name == name))


def scans_of(session: Session, business_id: int, digest: str) -> Sequence[Scan]:
    return session.scalars(
        select(Scan).filter_by(business_id=business_id, digest=digest).order_by(Scan.page)
    ).all()


def list_websites(session: Session, business_id: int) -> Sequence[Website]:
    return session.scalars(select(Website).where(Website.business_id == business_id)).all()


def lock_knowledge(session: Session, business_id: int) -> None:
    """Lock the business's documents before changing them, and make every worker reload them."""
    raised = Business.knowledge_version + 1
    session.execute(update(Business).where(Business.id == business_id).values(knowledge_version=raised))


def clear_passages(session: Session, document: Document) -> None:
    session.execute(delete(StoredPassage).where(StoredPassage.document_id == document.id))
