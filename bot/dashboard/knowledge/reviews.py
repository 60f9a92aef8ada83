"""Choosing the columns that customers get from a document, and confirming the text of its pictures."""

from flask import Blueprint, Response, abort, request
from flask.typing import ResponseReturnValue
from flask_babel import gettext as _

from bot.dashboard.context import audit, current_application, owner_only
from bot.dashboard.knowledge.documents import changing, present, to_document
from bot.dashboard.responses import flashing_errors, form_page
from bot.documents.reviews import choose_columns, confirm_scans
from business.documents import scans_of
from business.errors import UserError
from knowledge.readers.ocr import INSTALL

pages = owner_only(Blueprint("reviews", __name__, url_prefix="/knowledge/documents/<int:document_id>"))

LONGEST_PAGE = 20_000


@pages.post("/columns")
def columns(document_id: int) -> ResponseReturnValue:
    """Save which columns customers get. A column that the form did not show is left alone."""
    shown, shared = set(request.form.getlist("shown")), set(request.form.getlist("shared"))
    with changing(document_id) as (tx, document):
        choices = {table: dict(own) for table, own in document.column_choices.items()}
        for table in document.tables:
            for column in table["columns"]:
                if (field := f"{table['key']}/{column['key']}") in shown:
                    choices.setdefault(table["key"], {})[column["key"]] = field in shared
                    shown.remove(field)
        if shown:
            raise UserError(_("The document has changed meanwhile. Choose its columns again."))
        choose_columns(tx, document, choices)
        audit(tx, "Chose the columns that customers get", name=document.name)
    return to_document(document, _("Saved. From now on, customers get only the ticked columns."))


@pages.route("/text", methods=["GET", "POST"])
def text(document_id: int) -> ResponseReturnValue:
    if request.method == "POST":
        with flashing_errors(), changing(document_id) as (tx, document):
            if request.form.get("version") != document.version:
                raise UserError(
                    _("The file has been replaced meanwhile. Check the text against the new one.")
                )
            scans = scans_of(tx.session, document.business_id, document.version)
            texts = {
                scan.page: request.form[name]
                for scan in scans
                if (name := f"page-{scan.page}") in request.form
            }
            if any(len(typed) > LONGEST_PAGE for typed in texts.values()):
                raise UserError(_("Keep each page under 20,000 characters."))
            confirm_scans(tx, document, texts)
            audit(tx, "Confirmed the text of a scan", name=document.name)
            return to_document(document, _("Saved."))
    with current_application().read() as session:
        document = present(session, document_id)
        if not (scans := scans_of(session, document.business_id, document.version)):
            return to_document(document)
        return form_page("knowledge/document_text.html", document=document, scans=scans, install=INSTALL)


@pages.get("/picture")
def picture(document_id: int) -> ResponseReturnValue:
    with current_application().read() as session:
        document = present(session, document_id)
        if (page := request.args.get("page", type=int)) is None:
            return to_document(document)
        scans = scans_of(session, document.business_id, document.version)
        jpeg = next((scan.picture for scan in scans if scan.page == page), None)
    return Response(jpeg, mimetype="image/jpeg") if jpeg else abort(404)
