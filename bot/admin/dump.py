"""Writing a business back out, as a folder or a zip of one, which `frontdesk load` reads."""

import re
import shutil
import zipfile
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import IO

from sqlalchemy.orm import Session

from bot.documents import reviews
from business.businesses import Business
from business.documents import list_documents
from business.errors import UserError
from business.settings.syntax import FILE
from business.settings.write import write_settings

KNOWLEDGE = "knowledge"
EARLIER = "earlier-versions"


def write_folder(session: Session, business: Business, folder: Path) -> list[str]:
    """Write the business to an empty folder. Returns notes for the owner, such as files that were renamed."""
    notes: list[str] = []
    try:
        if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
            raise UserError(f"{folder} is not an empty folder, and was left alone. Choose a new one.")
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise UserError(f"Cannot write to {folder}: {error.strerror}.") from None
    try:
        for name, data in _files(session, business, notes):
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            with (folder / name).open("xb") as file:
                file.write(data)
    except OSError as error:
        # Loading half a folder would delete the documents that it lacks.
        for settings in (FILE, reviews.FILE):
            (folder / settings).unlink(missing_ok=True)
        for written in (KNOWLEDGE, EARLIER):
            shutil.rmtree(folder / written, ignore_errors=True)
        raise UserError(f"Cannot write {error.filename or folder}: {error.strerror}.") from None
    return notes


def write_zip(session: Session, business: Business, out: IO[bytes]) -> None:
    notes: list[str] = []
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in _files(session, business, notes):
            archive.writestr(f"{business.slug}/{name}", data)
        if notes:
            archive.writestr(f"{business.slug}/notes.txt", "\n".join(notes) + "\n")


def _files(session: Session, business: Business, notes: list[str]) -> Iterator[tuple[str, bytes]]:
    """Each file's name and content. The settings come last, so that a half-written folder cannot load."""
    documents = [found for found in list_documents(session, business.id) if not found.website]
    names = {document.name for document in documents}
    folders = {str(parent) for name in names for parent in PurePosixPath(_inside(name)).parents}
    for document in documents:
        if (content := document.content) is None:
            notes.append(f"{document.name} was left out: it could never be read, so it was not stored.")
            continue
        name = _inside(document.name)
        while name in folders or (name != document.name and name in names):
            name = str(PurePosixPath(name).with_stem(f"{PurePosixPath(name).stem}_"))
        names.add(name)
        if name != document.name:
            notes.append(f"{document.name!r} cannot be a file's name here. It was written as {name}.")
        yield f"{KNOWLEDGE}/{name}", content
        if document.status == "failed" and document.upload_digest and document.data is not None:
            notes.append(f"{name} cannot be read. The version that still answers is in {EARLIER}/.")
            yield f"{EARLIER}/{name}", document.data
        session.expire(document)  # or every document would be in memory by the end
    if decided := reviews.dump_reviews(session, business.id):
        yield reviews.FILE, decided
    yield FILE, write_settings(business.settings).encode()


def _inside(name: str) -> str:
    """A relative path that cannot climb out, on any system."""
    parts = (re.sub(r"[\\:\x00-\x1f]", "_", part) for part in name.split("/"))
    return "/".join(part for part in parts if part.strip(". ")) or "document"
