"""Questions and answers, one at a time, whichever FAQ they are in."""

from flask import Blueprint, flash, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from flask_babel import gettext as _
from sqlalchemy.orm import Session

from bot.dashboard.context import (
    audit,
    current_application,
    current_business,
    flashing_errors,
    owner_only,
    page_number,
)
from bot.dashboard.knowledge.documents import present
from bot.documents.faq import (
    FaqEntry,
    add_answer,
    all_answers,
    answers_in,
    remove_answer,
    replace_answer,
    typed_answer,
)
from business.documents import Document, lock_knowledge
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
        return _done(_("Saved."))
    return render_template("knowledge/answer.html"), 422


@pages.route("/documents/<int:document_id>/answer", methods=["GET", "POST"])
def edit(document_id: int) -> ResponseReturnValue:
    if request.method == "POST":
        with flashing_errors(), current_application().transaction() as tx:
            lock_knowledge(tx.session, current_business().id)
            document, old = _find(tx.session, document_id)
            if not old:
                raise UserError(_("Someone else has just deleted this answer. Save again to add it back."))
            if request.form.get("version") != old.version:
                raise UserError(_("Someone else has just changed this. Save again to replace their version."))
            replace_answer(tx, current_business(), document, old, _sent_answer())
            audit(tx, "Edited an answer", name=document.name)
            return _done(_("Saved."))
    with current_application().read() as session:
        document, old = _find(session, document_id)
    if not old:
        is_typed = request.method == "POST"
        return (
            (render_template("knowledge/answer.html"), 422)
            if is_typed
            else _done(_("The answer was deleted."))
        )
    page = render_template(
        "knowledge/answer.html", document=document, old=old, questions="\n".join(old.questions), text=old.text
    )
    return page, 422 if request.method == "POST" else 200


@pages.post("/documents/<int:document_id>/answer/delete")
def delete(document_id: int) -> ResponseReturnValue:
    with current_application().transaction() as tx:
        lock_knowledge(tx.session, current_business().id)
        document, old = _find(tx.session, document_id)
        if old:
            remove_answer(tx, current_business(), document, old)
            audit(tx, "Deleted an answer", name=document.name)
    return _done(_("The answer was deleted."))


def _find(session: Session, document_id: int) -> tuple[Document, FaqEntry | None]:
    document, wanted = present(session, document_id), request.args.get("id")
    return document, next((each for each in answers_in(document) if each.id == wanted), None)


def _done(news: str) -> ResponseReturnValue:
    flash(news)
    return redirect(url_for(".index"), 303)
