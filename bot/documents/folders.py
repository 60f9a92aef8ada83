"""Loading a business's `knowledge/` folder."""

import os
import unicodedata
from pathlib import Path

from sqlalchemy.orm import Session

from bot.core.app import App
from bot.documents.replace import TAUGHT_ANSWERS, free_name
from bot.documents.reviews import load_reviews, read_reviews
from bot.documents.store import (
    LoadReport,
    Progress,
    embed_file,
    embed_outdated,
    locked_document,
    progress_of_one,
    store_file,
)
from bot.documents.versions import retire
from business.documents import Document, digest_of, list_documents
from business.errors import UserError
from knowledge.readers import MAX_FILE_BYTES, UnreadableFile, is_litter, read_file
from knowledge.words import bare


def overwritten_edits(session: Session, business_id: int, folder: Path) -> list[str]:
    """The documents, changed or deleted in the dashboard, that loading this business folder would undo."""
    files = _list_files(folder, {})
    undone = []
    for document in list_documents(session, business_id, removed=True):
        if document.origin == "dashboard" and document.name in files:
            try:
                data = _read(document.name, files[document.name])
                if _is_edit(document, digest_of(data)) and not _is_unrelated_namesake(document, data):
                    undone.append(document.name)
            except UnreadableFile:
                continue  # the load reports it, and leaves the edit alone
    return undone


def load_folder(
    app: App, business_id: int, folder: Path, *, force: bool = False, progress: Progress | None = None
) -> LoadReport:
    """Make the stored documents match `knowledge/` in this business folder."""
    with app.read() as session:
        if not force and (edits := overwritten_edits(session, business_id, folder)):
            raise UserError(
                f"These were changed in the dashboard: {', '.join(edits)}. Add --force to overwrite them."
            )
    if reviews := read_reviews(folder):
        with app.transaction() as tx:
            load_reviews(tx, business_id, reviews, force)
    with app.read() as session:
        stored = {found.name: found for found in list_documents(session, business_id, removed=True)}
    report = LoadReport()
    files = _list_files(folder, report.failures)
    unlisted = tuple(name.removeprefix("./") for name in report.failures)

    for number, (name, path) in enumerate(files.items()):
        before = stored.get(name)
        try:
            data = _read(name, path)
            digest = digest_of(data)
            if before and _is_loaded(before, digest):
                report.unchanged.append(name)
                continue
            embedded = embed_file(
                app, business_id, name, data, progress_of_one(progress, name, number, len(files))
            )
        except UnreadableFile as error:
            report.failures[name] = str(error)
            _note_failure(app, business_id, name, str(error))
            continue
        with app.transaction() as tx:
            document = locked_document(tx, business_id, name)
            if document and _is_unrelated_namesake(document, data):
                document.name, document.outdated = free_name(tx.session, business_id, name), True
                tx.session.flush()
                document = before = None
            document = document or Document(business_id=business_id, name=name)
            if not force and _is_edit(document, digest):
                report.failures[name] = f"{name}: it was changed in the dashboard meanwhile. Load again."
                continue
            document.origin, document.status, document.edited = "folder", "ready", False
            document.folder_digest, document.updated_at = digest, tx.now
            store_file(tx, document, data, embedded)
        was = before.version if before else ""
        (report.unchanged if was == digest else report.changed if was else report.added).append(name)

    # Last, so that a renamed file finds its vectors still stored.
    for name, before in stored.items():
        was_in_folder = (before.origin == "folder" and before.status != "removed") or before.folder_digest
        if was_in_folder and name not in files and not name.startswith(unlisted):
            _forget(app, business_id, name, report)
    embed_outdated(app, business_id, progress)
    return report


def _is_loaded(document: Document, digest: str) -> bool:
    is_read = document.origin == "folder" and document.status in ("ready", "unconfirmed")
    return is_read and document.version == document.folder_digest == digest


def _is_edit(document: Document, digest: str) -> bool:
    is_gone = document.status == "removed" and not document.folder_digest
    return document.origin == "dashboard" and not is_gone and digest != document.version


def _is_unrelated_namesake(document: Document, data: bytes) -> bool:
    """Whether these are taught answers, and the folder's file of that name is no copy of them."""
    if (
        document.origin != "dashboard"
        or document.folder_digest
        or not TAUGHT_ANSWERS.fullmatch(document.name)
    ):
        return False
    try:
        taught, filed = (
            {bare(passage.title) for passage in read_file(document.name, content)}
            for content in (document.content or b"", data)
        )
    except UnreadableFile:
        return False
    return taught.isdisjoint(filed)


def _note_failure(app: App, business_id: int, name: str, reason: str) -> None:
    with app.transaction() as tx:
        document = locked_document(tx, business_id, name)
        if not document:
            document = Document(business_id=business_id, name=name, origin="folder", updated_at=tx.now)
        if document.origin == "folder":
            document.status, document.error = "failed", reason
            tx.session.add(document)


def _forget(app: App, business_id: int, name: str, report: LoadReport) -> None:
    """Retire a document whose file has left the folder. A version written in the dashboard stays."""
    with app.transaction() as tx:
        if not (document := locked_document(tx, business_id, name)):
            return
        if document.origin == "folder":
            report.removed += [name] if document.version else []
            retire(tx, document)
        document.folder_digest = ""


def _list_files(folder: Path, failures: dict[str, str]) -> dict[str, Path]:
    root = max(
        (path for path in folder.glob("*") if path.name.lower() == "knowledge"), default=folder / "knowledge"
    )

    def name_of(path: Path) -> str:
        # macOS writes accents apart from their letters, and old archives hold names that are not UTF-8.
        name = os.fsencode(path.relative_to(root).as_posix()).decode(errors="replace")
        return unicodedata.normalize("NFC", name)

    def note(error: OSError) -> None:
        if not isinstance(error, FileNotFoundError):
            name = f"{name_of(Path(error.filename))}/"
            failures[name] = f"{name}: it cannot be opened ({error.strerror}). Check its permissions."

    files: dict[str, Path] = {}
    visited = set()
    for parent, folders, names in os.walk(root, onerror=note, followlinks=True):
        visited.add(Path(parent).resolve())
        folders[:] = [
            name for name in folders if not is_litter(name) and Path(parent, name).resolve() not in visited
        ]
        files |= {name_of(Path(parent, name)): Path(parent, name) for name in names}
    return {name: files[name] for name in sorted(files) if not is_litter(name)}


def _read(name: str, path: Path) -> bytes:
    try:
        if not path.is_file():
            raise UnreadableFile(f"{name}: it is not a file, or it links to one that is gone.")
        with path.open("rb") as file:
            return file.read(MAX_FILE_BYTES + 1)  # enough for the reader to refuse it
    except OSError as error:
        raise UnreadableFile(
            f"{name}: it cannot be opened ({error.strerror}). Check its permissions."
        ) from error
