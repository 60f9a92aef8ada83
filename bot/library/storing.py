"""Turning passages into stored rows. Embedding comes first, outside any write transaction."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any

from sqlalchemy import insert, select

from bot.desk import Change, Desk
from business.businesses import Business
from business.documents import (
    Document,
    StoredPassage,
    clear_passages,
    find_document,
    list_documents,
    lock_knowledge,
)
from business.errors import Mistake
from knowledge.encoding import Encoder, pack
from knowledge.passages import Passage
from knowledge.readers import read_file
from knowledge.weights import RETRIEVAL, ModelUnavailable

Progress = Callable[[str, float], None]
"""Is told the document in hand, and the share of the whole work that is done, from 0 to 1."""
Advance = Callable[[float], None]
"""The same, for one document."""

BATCH = 128


@dataclass
class LoadReport:
    added: list[str] = field(default_factory=list)
    changed: list[str] = field(default_factory=list)
    unchanged: list[str] = field(default_factory=list)
    removed: list[str] = field(default_factory=list)
    failures: dict[str, str] = field(default_factory=dict)
    """For each document that could not be read, a message that names it. An earlier version stays."""


@dataclass
class Embedded:
    """A document's passages, ready to be stored."""

    recipe: str
    rows: list[dict[str, Any]]
    warning: str = ""
    """Of a part that could not be read."""


@contextmanager
def explaining_models() -> Iterator[None]:
    try:
        yield
    except ModelUnavailable as error:
        raise Mistake(str(error)) from error


def model_of(desk: Desk) -> str:
    return desk.config.get("FRONTDESK_EMBEDDING_MODEL") or RETRIEVAL


def encoder_of(desk: Desk, business_id: int) -> Encoder:
    with desk.read() as session:
        name = session.get_one(Business, business_id).settings.name
    return Encoder(name, model_of(desk))


def embed_file(
    desk: Desk, business_id: int, name: str, data: bytes, advance: Advance | None = None
) -> Embedded:
    """Raises UnreadableFile."""
    warnings: list[str] = []
    embedded = embed_passages(desk, business_id, read_file(name, data, warnings.append), advance)
    return replace(embedded, warning=" ".join(f"{name}: {warning}" for warning in warnings))


def embed_passages(
    desk: Desk, business_id: int, passages: Sequence[Passage], advance: Advance | None = None
) -> Embedded:
    """Words that are stored already keep their vectors, so editing one row of a long list is cheap."""
    encoder = encoder_of(desk, business_id)
    rows: list[dict[str, Any]] = []
    for start in range(0, len(passages), BATCH):
        batch = passages[start : start + BATCH]
        texts = [encoder.views(passage) for passage in batch]
        fingerprints = [encoder.fingerprint(own) for own in texts]
        with desk.read() as session:
            stored = select(StoredPassage.fingerprint, StoredPassage.vectors).where(
                StoredPassage.business_id == business_id, StoredPassage.fingerprint.in_(fingerprints)
            )
            packed = dict(session.execute(stored).all())
        if new := {key: own for key, own in zip(fingerprints, texts, strict=True) if key not in packed}:
            with explaining_models():
                vectors = encoder.encode([text for own in new.values() for text in own])
            for key, own in new.items():
                packed[key], vectors = pack(vectors[: len(own)]), vectors[len(own) :]
        rows += [
            {
                "business_id": business_id,
                "name": passage.name,
                "text": passage.text,
                "questions": list(passage.questions),
                "heading": passage.heading,
                "page": passage.page,
                "fingerprint": key,
                "vectors": packed[key],
            }
            for passage, key in zip(batch, fingerprints, strict=True)
        ]
        if advance:
            advance(len(rows) / len(passages))
    return Embedded(encoder.recipe, rows)


def locked_document(change: Change, business_id: int, name: str) -> Document | None:
    lock_knowledge(change.session, business_id)
    return find_document(change.session, business_id, name)


def replace_passages(change: Change, document: Document, embedded: Embedded) -> None:
    document.recipe = embedded.recipe
    change.session.add(document)
    change.session.flush()
    clear_passages(change.session, document)
    if rows := [row | {"document_id": document.id} for row in embedded.rows]:
        change.session.execute(insert(StoredPassage), rows)


def embed_outdated(desk: Desk, business_id: int, progress: Progress | None = None) -> Encoder:
    """Embed again whatever was embedded by another model, or under another name of the business."""
    encoder = encoder_of(desk, business_id)
    with desk.read() as session:
        outdated = [
            found
            for found in list_documents(session, business_id)
            if found.recipe not in ("", encoder.recipe)
        ]
    for number, seen in enumerate(outdated):
        with desk.read() as session:
            stored = (
                select(StoredPassage).where(StoredPassage.document_id == seen.id).order_by(StoredPassage.id)
            )
            passages = [
                Passage(one.name, seen.name, one.text, tuple(one.questions), one.heading, one.page)
                for one in session.scalars(stored)
            ]
        embedded = embed_passages(
            desk, business_id, passages, part_of(progress, seen.name, number, len(outdated))
        )
        with desk.change() as change:
            document = locked_document(change, business_id, seen.name)
            if document and (document.digest, document.recipe) == (seen.digest, seen.recipe):
                replace_passages(change, document, embedded)
    return encoder


def part_of(progress: Progress | None, name: str, number: int, total: int) -> Advance:
    """Reports one document's own progress as a share of the whole."""

    def advance(share: float) -> None:
        if progress:
            progress(name, (number + share) / total)

    advance(0)
    return advance
