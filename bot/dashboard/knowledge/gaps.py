"""Unanswered questions, and teaching the assistant their answers. Staff may, as the answers are theirs."""

from collections.abc import Sequence

from flask import Blueprint, abort, flash, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from flask_babel import gettext as _
from sqlalchemy.orm import Session

from bot.conversations.messages import Message
from bot.core.app import Transaction
from bot.dashboard.context import (
    audit,
    changing_business,
    current_application,
    current_business,
    owned,
    page_number,
)
from bot.dashboard.responses import back, flashing_errors, form_page, redirect_to
from bot.documents.faq import FaqEntry, add_answer, typed_answer
from bot.documents.gaps import Asking, Gap, State, count_gaps, ranked_gaps, split_off, summarise
from bot.documents.group_gaps import has_ungrouped
from bot.documents.learn import askers_of, close_question, personal_details, possible_questions
from bot.documents.unanswered import open_questions
from business.customers import Customer
from knowledge.words import bare

pages = Blueprint("learning", __name__)

GAPS_A_PAGE = 25
_STATES: dict[str, State] = {"answered": "answered", "dismissed": "dismissed"}


@pages.get("/unanswered")
def index() -> str:
    app, business_id = current_application(), current_business().id
    state, page = _STATES.get(request.args.get("state", ""), "open"), page_number()
    with app.read() as session:
        counts = count_gaps(session, business_id)
        return render_template(
            "knowledge/unanswered.html",
            gaps=ranked_gaps(session, business_id, state, (page - 1) * GAPS_A_PAGE, GAPS_A_PAGE),
            counts=counts,
            state=state,
            page=page,
            has_more=counts.get(state, 0) > page * GAPS_A_PAGE,
            is_sorting=has_ungrouped(session, business_id, app.clock()),
        )


@pages.post("/unanswered/<int:gap_id>/dismiss")
def dismiss(gap_id: int) -> ResponseReturnValue:
    with current_application().transaction() as tx:
        owned(tx.session, Gap, gap_id).state = "dismissed"
        audit(tx, "Dismissed an unanswered question")
    return back(_("Dismissed. Questions like it stay off this list."))


@pages.post("/unanswered/<int:gap_id>/restore")
def restore(gap_id: int) -> ResponseReturnValue:
    with current_application().transaction() as tx:
        owned(tx.session, Gap, gap_id).state = "open"
    return back(_("It is back on the list."))


@pages.post("/unanswered/<int:gap_id>/split")
def split(gap_id: int) -> ResponseReturnValue:
    with changing_business() as (tx, _business):
        gap = owned(tx.session, Gap, gap_id)
        asking = owned(tx.session, Asking, request.form.get("asking", type=int) or abort(400))
        split_off(tx.session, gap, [asking.question.text], "open")
    return back(_("It is now listed by itself, under To answer."))


@pages.route("/unanswered/<int:gap_id>/answer", methods=["GET", "POST"])
def answer(gap_id: int) -> ResponseReturnValue:
    if request.method == "POST":
        with flashing_errors(), changing_business() as (tx, _business):
            gap, taught = owned(tx.session, Gap, gap_id), _teach(tx)
            # The wording that the form began with counts even if it was reworded. The rest stay on the list.
            split_off(tx.session, gap, [request.form.get("first", ""), *taught.questions], "answered")
            return _done(url_for(".index"))
    with current_application().read() as session:
        gap = owned(session, Gap, gap_id)
        summary = summarise(session, gap.id) or abort(404)
        first, *others = summary.wordings
        reply = summary.reply.text if summary.reply else ""
        return _preview(first, others, reply, askers_of(session, gap), url_for(".index"))


@pages.route("/messages/<int:message_id>/teach", methods=["GET", "POST"])
def teach(message_id: int) -> ResponseReturnValue:
    if request.method == "POST":
        with flashing_errors(), changing_business() as (tx, _business):
            reply = _staff_reply(tx.session, message_id)
            wordings = set(map(bare, [request.form.get("first", ""), *_teach(tx).questions]))
            for question in open_questions(tx.session, reply):
                if bare(question.text) in wordings:
                    close_question(tx, question)
            return _done(url_for("inbox.index", chat_id=reply.chat_id))
    with current_application().read() as session:
        reply = _staff_reply(session, message_id)
        possible = possible_questions(session, reply)
        first, others = (possible[0], []) if len(possible) == 1 else ("", possible)
        way_back = url_for("inbox.index", chat_id=reply.chat_id)
        return _preview(first, others, reply.text, [reply.chat.customer], way_back)


def _staff_reply(session: Session, message_id: int) -> Message:
    message = owned(session, Message, message_id)
    if (message.direction, message.author) != ("out", "staff"):  # a private note must stay private
        abort(redirect_to("inbox.index", chat_id=message.chat_id))
    return message


def _teach(tx: Transaction) -> FaqEntry:
    wordings = [request.form.get("questions", ""), *request.form.getlist("also")]
    taught = typed_answer("\n".join(wordings), request.form.get("answer", ""))
    add_answer(tx, current_business(), taught)
    audit(tx, "Taught the assistant an answer")
    return taught


def _done(way_back: str) -> ResponseReturnValue:
    flash(_("Saved. The next customer who asks gets this answer."))
    return redirect(way_back, 303)


def _preview(
    first: str, others: Sequence[str], text: str, customers: Sequence[Customer], way_back: str
) -> ResponseReturnValue:
    """Render the teaching form with `first` filled in, and the `others` as wordings to tick."""
    questions, text = request.form.get("questions", first), request.form.get("answer", text)
    shown = "\n".join([questions, *others, text])[:20_000]
    return form_page(
        "knowledge/teach.html",
        first=request.form.get("first", first),
        questions=questions,
        others=others,
        text=text,
        details=personal_details(shown, customers, current_business().settings),
        way_back=way_back,
    )
