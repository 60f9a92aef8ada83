"""The documents that the assistant answers from."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import PurePosixPath

from flask import Blueprint, abort, flash, render_template, request
from flask.typing import ResponseReturnValue
from flask_babel import gettext as _
from flask_babel import ngettext
from sqlalchemy import func, select
from sqlalchemy.orm import Session
from werkzeug.datastructures import FileStorage

from bot.core.app import Transaction
from bot.dashboard.context import audit, current_application, current_business, owned, owner_only, page_number
from bot.dashboard.knowledge.errors import in_short
from bot.dashboard.responses import as_download, flashing_errors, form_page, redirect_to
from bot.documents.edit import text_of, write_new, write_text
from bot.documents.faq import answers_in
from bot.documents.replace import upload_document
from bot.documents.reviews import withheld_columns
from bot.documents.uploads import remove_document
from bot.documents.versions import versions_of
from bot.documents.warnings import price_clashes
from business.documents import (
    Document,
    DocumentVersion,
    Scan,
    StoredPassage,
    list_documents,
    lock_knowledge,
    scans_of,
)
from business.errors import UserError
from business.settings.syntax import FILE
from knowledge.readers import MAX_FILE_BYTES, SUFFIXES

pages = owner_only(Blueprint("knowledge", __name__, url_prefix="/knowledge"))
pages.add_app_template_filter(in_short, "fault_in_short")

PASSAGES_A_PAGE = 50


def present(session: Session, document_id: int) -> Document:
    document = owned(session, Document, document_id)
    return document if document.status != "removed" else abort(404)


@contextmanager
def changing(document_id: int, *, even_if_deleted: bool = False) -> Iterator[tuple[Transaction, Document]]:
    """A transaction with the business's knowledge locked, and one of its documents."""
    with current_application().transaction() as tx:
        lock_knowledge(tx.session, current_business().id)
        document = owned(tx.session, Document, document_id)
        yield tx, document if even_if_deleted or document.status != "removed" else abort(404)


def to_document(document: Document, news: str = "") -> ResponseReturnValue:
    return redirect_to("knowledge.show", news, document_id=document.id)


def name_of(file: FileStorage) -> str:
    return PurePosixPath(str(file.filename).replace("\\", "/")).name


@pages.get("")
def index() -> str:
    app, business_id = current_application(), current_business().id
    counted = select(StoredPassage.document_id, func.count()).filter_by(business_id=business_id)
    with app.read() as session:
        withheld = withheld_columns(session, business_id)
        # A website's pages have their own tab, but those that need a look are listed here too.
        documents = [
            found
            for found in list_documents(session, business_id)
            if not found.website or found.error or found.name in withheld
        ]
        waiting = select(Scan.digest).where(Scan.business_id == business_id, Scan.state != "confirmed")
        unconfirmed, deleted = set(session.scalars(waiting)), _deleted(session, business_id)
        passages = dict(session.execute(counted.group_by(StoredPassage.document_id)).all())
        clashes = price_clashes(session, current_business())
    return render_template(
        "knowledge/documents.html",
        documents=sorted(documents, key=lambda found: (found.status != "failed", found.name.casefold())),
        passages=passages,
        withheld=withheld,
        unconfirmed=unconfirmed,
        deleted=deleted,
        clashes=clashes,
        settings_file=FILE,
        suffixes=SUFFIXES,
    )


def _deleted(session: Session, business_id: int) -> list[tuple[Document, str]]:
    """Each deleted document that can be brought back, with its last version."""
    kept = select(Document, DocumentVersion.digest).join(DocumentVersion).order_by(DocumentVersion.id)
    rows = session.execute(kept.where(Document.business_id == business_id, Document.status == "removed"))
    return list(dict(rows.all()).items())[::-1]


@pages.post("/upload")
def upload() -> ResponseReturnValue:
    if not (files := [file for file in request.files.getlist("files") if file.filename]):
        raise UserError(_("Choose a file first."))
    added: list[str] = []
    for file in files:
        with flashing_errors():
            added.append(_store(name_of(file), file.read(MAX_FILE_BYTES + 1), added))
    if added:
        flash(ngettext("%(num)s file was uploaded.", "%(num)s files were uploaded.", len(added)))
    return redirect_to(".index")


def _store(name: str, data: bytes, just_uploaded: list[str]) -> str:
    """Store an upload, and return the name that it is stored under."""
    with current_application().transaction() as tx:
        before = {found.name: found.version for found in list_documents(tx.session, current_business().id)}
        document = upload_document(tx, current_business(), name, data, just_uploaded)
        audit(tx, "Uploaded a document", name=document.name)
    if before.get(document.name) not in (None, "", document.version):
        news = _("%(name)s replaces the document of that name, whose page can bring it back.", name=name)
        flash(news, "warning")
    return document.name


@pages.get("/documents/<int:document_id>")
def show(document_id: int) -> str:
    page = page_number()
    with current_application().read() as session:
        document = present(session, document_id)
        own = select(StoredPassage).filter_by(document_id=document.id).order_by(StoredPassage.id)
        passages = session.scalars(own.offset((page - 1) * PASSAGES_A_PAGE).limit(PASSAGES_A_PAGE + 1)).all()
        return render_template(
            "knowledge/document.html",
            document=document,
            passages=passages[:PASSAGES_A_PAGE],
            page=page,
            has_more=len(passages) > PASSAGES_A_PAGE,
            scans=scans_of(session, document.business_id, document.version),
            versions=[one for one in versions_of(session, document) if one.digest != document.version],
            suffixes=SUFFIXES,
            is_text=text_of(document) is not None,
            is_faq=bool(answers_in(document)),
        )


@pages.route("/write", methods=["GET", "POST"])
def write() -> ResponseReturnValue:
    title, text = request.form.get("title", ""), request.form.get("text", "")
    if request.method == "POST":
        with flashing_errors(), current_application().transaction() as tx:
            document = write_new(tx, current_business(), title, text)
            audit(tx, "Wrote a document", name=document.name)
            return to_document(document, _("Saved."))
    return form_page("knowledge/write.html", title=title, text=text)


@pages.route("/documents/<int:document_id>/edit", methods=["GET", "POST"])
def edit(document_id: int) -> ResponseReturnValue:
    if request.method == "POST":
        with flashing_errors(), changing(document_id) as (tx, document):
            if text_of(document) is None:
                abort(404)
            if request.form.get("version") != document.version:
                raise UserError(_("Someone else has just changed this. Save again to replace their version."))
            write_text(tx, current_business(), document.name, request.form.get("text", ""))
            audit(tx, "Edited a document", name=document.name)
            return to_document(document, _("Saved."))
    with current_application().read() as session:
        document = present(session, document_id)
        if (stored := text_of(document)) is None:
            abort(404)
    text, version = request.form.get("text", stored), document.version
    return form_page("knowledge/write.html", document=document, text=text, version=version)


@pages.get("/documents/<int:document_id>/download")
def download(document_id: int) -> ResponseReturnValue:
    with current_application().read() as session:
        document = present(session, document_id)
        if (data := document.content) is None:
            abort(404)
    return as_download(document.name, data)


@pages.post("/documents/<int:document_id>/delete")
def delete(document_id: int) -> ResponseReturnValue:
    with current_application().transaction() as tx:
        name = present(tx.session, document_id).name
        remove_document(tx, current_business(), name)
        audit(tx, "Deleted a document", name=name)
    return redirect_to(".index", _("%(name)s was deleted. The assistant no longer uses it.", name=name))
