"""Uploading, replacing and restoring documents. But for an upload, call `lock_knowledge` first."""

import re
from collections.abc import Collection
from itertools import count
from pathlib import PurePosixPath

from sqlalchemy.orm import Session

from bot.core.app import Transaction
from bot.documents.uploads import file_name, put_document
from bot.documents.versions import forget_unused_scans, supersede
from business.businesses import Business
from business.documents import (
    Document,
    DocumentVersion,
    digest_of,
    find_document,
    list_documents,
    lock_knowledge,
)
from business.errors import UserError
from knowledge.readers import PICTURE_SUFFIXES

TAUGHT_ANSWERS = re.compile(r"answers(?:-\d+)?\.csv", re.IGNORECASE)


def upload_document(
    tx: Transaction, business: Business, name: str, data: bytes, just_uploaded: Collection[str] = ()
) -> Document:
    """Replace the document of the same name. If that may be no earlier copy of this file, keep both."""
    name, digest = file_name(name), digest_of(data)
    lock_knowledge(tx.session, business.id)
    documents = list_documents(tx.session, business.id)
    namesakes = [document for document in documents if document.name.casefold() == name.casefold()]
    taken = max(namesakes, key=lambda document: document.name == name, default=None)
    if not taken:
        return put_document(tx, business, name, data, edited=False)
    if taken.version == digest:
        return put_document(tx, business, taken.name, data, edited=taken.edited)
    if not (_must_be_kept(taken) or taken.name in just_uploaded):
        return put_document(tx, business, taken.name, data, edited=False)
    if again := next((one for one in documents if one.version == digest), None):
        return again
    document = put_document(tx, business, free_name(tx.session, business.id, name), data, edited=False)
    document.clashed_with = taken.name
    return document


def _must_be_kept(document: Document) -> bool:
    """Whether it holds what was typed here, or is a photo, which phones all give the same name."""
    is_photo = document.name.lower().endswith(PICTURE_SUFFIXES)
    return document.edited or is_photo or bool(TAUGHT_ANSWERS.fullmatch(document.name))


def free_name(session: Session, business_id: int, name: str) -> str:
    """A variant of the name that no document has, such as "prices (2).csv"."""
    taken = {document.name.casefold() for document in list_documents(session, business_id, removed=True)}
    path = PurePosixPath(name)
    names = (str(path.with_stem(f"{path.stem} ({number})")) for number in count(2))
    return next(name for name in names if name.casefold() not in taken)


def replace_document(
    tx: Transaction, business: Business, old: Document, name: str, data: bytes, *, edited: bool = False
) -> Document:
    """Put a file in a document's place. A file of another kind changes the document's suffix."""
    if old.website:
        raise UserError("This page comes from a website. Change it there.")
    if old.replaces and (first := find_document(tx.session, business.id, old.replaces)):
        supersede(tx, old, first)  # a replacement that never came into use
        old = first
    suffix = PurePosixPath(file_name(name)).suffix
    if suffix.lower() == PurePosixPath(old.name).suffix.lower():
        return put_document(tx, business, old.name, data, edited=edited)
    name = str(PurePosixPath(old.name).with_suffix(suffix))
    others = (one for one in list_documents(tx.session, business.id) if one.replaces != old.name)
    if any(one.name.casefold() == name.casefold() for one in others):
        name = free_name(tx.session, business.id, name)
    new = put_document(tx, business, name, data, edited=edited)
    new.replaces, new.column_choices = old.name, old.column_choices
    return new


def restore_version(
    tx: Transaction, business: Business, document: Document, version: DocumentVersion
) -> Document:
    """Bring back an earlier version. The current one becomes an earlier version in turn."""
    return replace_document(tx, business, document, version.name, version.data, edited=document.edited)


def restore_beside(
    tx: Transaction, business: Business, document: Document, version: DocumentVersion
) -> Document:
    """Bring a version back as a document of its own."""
    name = free_name(tx.session, business.id, version.name)
    copy = put_document(tx, business, name, version.data, edited=False)
    copy.column_choices = document.column_choices
    return copy


def replace_namesake(tx: Transaction, business: Business, new: Document, old: Document) -> Document:
    """Put a file that was kept beside a document in that document's place."""
    replaced = replace_document(tx, business, old, new.name, new.content or b"")
    replaced.column_choices = replaced.column_choices | new.column_choices
    supersede(tx, new, replaced)
    return replaced


def delete_for_good(tx: Transaction, document: Document) -> None:
    """Erase a deleted document's versions. A load must still know that it was deleted in the dashboard."""
    tx.session.delete(document)
    tx.session.flush()
    if document.folder_digest:
        kept = ("business_id", "name", "origin", "status", "folder_digest", "column_choices", "updated_at")
        tx.session.add(Document(**{field: getattr(document, field) for field in kept}))
    forget_unused_scans(tx.session, document.business_id)
