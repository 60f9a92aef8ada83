"""Replacing a document, and bringing back an earlier version or a deleted document."""

from flask import Blueprint, request
from flask.typing import ResponseReturnValue
from flask_babel import gettext as _
from sqlalchemy.orm import Session

from bot.dashboard.context import audit, current_application, current_business, owned, owner_only
from bot.dashboard.knowledge.documents import changing, name_of, to_document
from bot.dashboard.responses import as_download, redirect_to
from bot.documents.replace import (
    delete_for_good,
    replace_document,
    replace_namesake,
    restore_beside,
    restore_version,
)
from bot.documents.versions import versions_of
from business.documents import Document, DocumentVersion, find_document
from business.errors import UserError
from knowledge.readers import MAX_FILE_BYTES

pages = owner_only(Blueprint("versions", __name__, url_prefix="/knowledge/documents/<int:document_id>"))


@pages.post("/replace")
def replace(document_id: int) -> ResponseReturnValue:
    file = request.files.get("file")
    data = file.read(MAX_FILE_BYTES + 1) if file else b""
    with changing(document_id) as (tx, old):
        if not file or not file.filename:
            raise UserError(_("Choose a file first."))
        new = replace_document(tx, current_business(), old, name_of(file), data)
        audit(tx, "Replaced a document", name=old.name)
    return to_document(new, _("The file was uploaded. The earlier version is kept, and can be brought back."))


@pages.post("/namesake")
def settle_name(document_id: int) -> ResponseReturnValue:
    """Keep an upload beside the document of the same name, or replace that, as the owner chose."""
    with changing(document_id) as (tx, document):
        old = find_document(tx.session, document.business_id, document.clashed_with)
        document.clashed_with = ""
        if old and request.form.get("replace"):
            document = replace_namesake(tx, current_business(), document, old)
            audit(tx, "Replaced a document", name=old.name)
    return to_document(document)


@pages.post("/restore")
def restore(document_id: int) -> ResponseReturnValue:
    with changing(document_id, even_if_deleted=True) as (tx, document):
        bring_back = restore_beside if request.form.get("beside") else restore_version
        restored = bring_back(tx, current_business(), document, _asked_for(tx.session, document))
        audit(tx, "Brought back an earlier version", name=restored.name)
    return to_document(restored, _("%(name)s was brought back.", name=restored.name))


@pages.get("/earlier")
def download(document_id: int) -> ResponseReturnValue:
    with current_application().read() as session:
        document = owned(session, Document, document_id)
        if "version" not in request.args:
            return to_document(document)
        version = _asked_for(session, document)
        return as_download(version.name, version.data)


def _asked_for(session: Session, document: Document) -> DocumentVersion:
    for version in versions_of(session, document):
        if version.digest == request.values.get("version"):
            return version
    raise UserError(_("That version is no longer kept."))


@pages.post("/erase")
def erase(document_id: int) -> ResponseReturnValue:
    with changing(document_id, even_if_deleted=True) as (tx, document):
        if document.status != "removed":
            raise UserError(_("This document is in use again, so it was left alone."))
        audit(tx, "Deleted a document for good", name=document.name)
        delete_for_good(tx, document)
    return redirect_to("knowledge.index")
