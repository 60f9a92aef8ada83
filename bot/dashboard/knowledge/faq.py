"""Questions and answers, one at a time, whichever FAQ they are in."""

from flask import Blueprint, render_template, request
from flask.typing import ResponseReturnValue
from flask_babel import gettext as _

from bot.dashboard.context import audit, current_application, current_business, owner_only, page_number
from bot.dashboard.knowledge.documents import changing, present
from bot.dashboard.responses import flashing_errors, form_page, redirect_to
from bot.documents.faq import (
    FaqEntry,
    add_answer,
    all_answers,
    answers_in,
    remove_answer,
    replace_answer,
    typed_answer,
)
from business.documents import Document
from business.errors import UserError
from business.text import fold

pages = owner_only(Blueprint("answers", __name__, url_prefix="/knowledge"))

ANSWERS_A_PAGE = 40


def _sent_answer() -> FaqEntry:
    return typed_answer(request.form.get("questions", ""), request.form.get("answer", ""))


@pages.get("/answers")
def index() -> str:
    search, page = request.args.get("q", "").strip(), page_number()
    with current_application().read() as session:
        found = [
            (document, answer)
            for document, answer in all_answers(session, current_business())
            if all(word in fold(" ".join([*answer.questions, answer.text])) for word in fold(search).split())
        ]
    return render_template(
        "knowledge/answers.html",
        rows=found[(page - 1) * ANSWERS_A_PAGE : page * ANSWERS_A_PAGE],
        has_more=len(found) > page * ANSWERS_A_PAGE,
        search=search,
        page=page,
    )


@pages.route("/answers/new", methods=["GET", "POST"])
def add() -> ResponseReturnValue:
    if request.method != "POST":
        return render_template("knowledge/answer.html", questions=request.args.get("question", ""), text="")
    with flashing_errors(), current_application().transaction() as tx:
        add_answer(tx, current_business(), _sent_answer())
        audit(tx, "Added an answer")
        return redirect_to(".index", _("Saved."))
    return form_page("knowledge/answer.html")


@pages.route("/documents/<int:document_id>/answer", methods=["GET", "POST"])
def edit(document_id: int) -> ResponseReturnValue:
    if request.method == "POST":
        with flashing_errors(), changing(document_id) as (tx, document):
            if not (old := _asked_for(document)):
                raise UserError(_("Someone else has just deleted this answer. Save again to add it back."))
            if request.form.get("version") != old.version:
                raise UserError(_("Someone else has just changed this. Save again to replace their version."))
            replace_answer(tx, current_business(), document, old, _sent_answer())
            audit(tx, "Edited an answer", name=document.name)
            return redirect_to(".index", _("Saved."))
    with current_application().read() as session:
        document = present(session, document_id)
        old = _asked_for(document)
    if old:
        questions = "\n".join(old.questions)
        return form_page(
            "knowledge/answer.html", document=document, old=old, questions=questions, text=old.text
        )
    if request.method == "POST":  # keep what was typed
        return form_page("knowledge/answer.html")
    return redirect_to(".index", _("The answer was deleted."))


@pages.post("/documents/<int:document_id>/answer/delete")
def delete(document_id: int) -> ResponseReturnValue:
    with changing(document_id) as (tx, document):
        if old := _asked_for(document):
            remove_answer(tx, current_business(), document, old)
            audit(tx, "Deleted an answer", name=document.name)
    return redirect_to(".index", _("The answer was deleted."))


def _asked_for(document: Document) -> FaqEntry | None:
    return next((each for each in answers_in(document) if each.id == request.args.get("id")), None)
