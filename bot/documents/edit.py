"""Documents that are written or edited as text in the dashboard."""

from pathlib import PurePosixPath

from bot.core.app import Transaction
from bot.documents.faq import LARGEST_EDITED
from bot.documents.uploads import put_document
from business.businesses import Business
from business.documents import Document, list_documents, lock_knowledge
from business.errors import UserError
from business.text.decoding import NotText
from knowledge.readers.cleaning import file_text

TEXT_SUFFIXES = (".md", ".markdown", ".txt", ".csv", ".tsv")


def text_of(document: Document) -> str | None:
    """The document's text, or None if it cannot be edited as text."""
    is_text = document.name.lower().endswith(TEXT_SUFFIXES) and not document.website
    data = document.content if is_text else None
    if data is None or len(data) > LARGEST_EDITED:
        return None
    try:
        return file_text(data)
    except NotText:
        return None


def write_new(tx: Transaction, business: Business, title: str, text: str) -> Document:
    name = " ".join(title.translate(str.maketrans("/\\:", "---")).split())
    if not name:
        raise UserError("Give the document a name.")
    name += "" if PurePosixPath(name).suffix.lower() in TEXT_SUFFIXES else ".md"
    lock_knowledge(tx.session, business.id)
    if any(taken.name.casefold() == name.casefold() for taken in list_documents(tx.session, business.id)):
        raise UserError("There is already a document with that name. Choose another, or edit that one.")
    return write_text(tx, business, name, text)


def write_text(tx: Transaction, business: Business, name: str, text: str) -> Document:
    if not text.strip():
        raise UserError("The document is empty. Write something first.")
    return put_document(tx, business, name, text.replace("\r\n", "\n").encode(errors="replace"))
