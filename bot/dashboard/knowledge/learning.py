"""Unanswered questions, and teaching the assistant their answers. Staff may, as the answers are theirs."""

from collections.abc import Sequence

from flask import Blueprint, abort, flash, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from flask_babel import gettext as _
from sqlalchemy.orm import Session

from bot.conversations.messages import Message
from bot.dashboard.context import (
    audit,
    back,
    current_business,
    current_desk,
    flashing_mistakes,
    owned,
    page_number,
)
from bot.dashboard.knowledge.answers import sent_answer
from bot.desk import Change
from bot.leases import a_worker_is_alive
from bot.owner.answers import add_answer
from bot.owner.gaps import Gap, State, count_gaps, ranked_gaps, summarise
from bot.owner.grouping import has_ungrouped
from bot.owner.teaching import askers_of, close_gap_of, personal_details, question_before
from business.businesses import lock_business
from business.customers import Customer

pages = Blueprint("learning", __name__)

GAPS_A_PAGE = 25
_STATES: dict[str, State] = {"answered": "answered", "dismissed": "dismissed"}


@pages.get("/unanswered")
def index() -> str:
    desk, business_id = current_desk(), current_business().id
    state, page = _STATES.get(request.args.get("state", ""), "open"), page_number()
    with desk.read() as session:
        counts = count_gaps(session, business_id)
        return render_template(
            "knowledge/unanswered.html",
            gaps=ranked_gaps(session, business_id, state, (page - 1) * GAPS_A_PAGE, GAPS_A_PAGE),
            counts=counts,
            state=state,
            page=page,
            has_more=counts.get(state, 0) > page * GAPS_A_PAGE,
            is_sorting=has_ungrouped(session, business_id, desk.clock()),
            has_worker=a_worker_is_alive(desk),
        )


@pages.post("/unanswered/<int:gap_id>/dismiss")
def dismiss(gap_id: int) -> ResponseReturnValue:
    with current_desk().change() as change:
        owned(change.session, Gap, gap_id).state = "dismissed"
        audit(change, "Dismissed an unanswered question")
    flash(_("Dismissed. Questions like it stay off this list."))
    return back()


@pages.post("/unanswered/<int:gap_id>/restore")
def restore(gap_id: int) -> ResponseReturnValue:
    with current_desk().change() as change:
        owned(change.session, Gap, gap_id).state = "open"
    flash(_("It is back on the list."))
    return back()


@pages.route("/unanswered/<int:gap_id>/answer", methods=["GET", "POST"])
def answer(gap_id: int) -> ResponseReturnValue:
    if request.method == "POST":
        with flashing_mistakes(), current_desk().change() as change:
            owned(change.session, Gap, gap_id).state = "answered"
            return _teach(change, url_for(".index"))
    with current_desk().read() as session:
        gap = owned(session, Gap, gap_id)
        summary = summarise(session, gap.id) or abort(404)
        reply = summary.reply.text if summary.reply else ""
        return _preview("\n".join(summary.wordings), reply, askers_of(session, gap), url_for(".index"))


@pages.route("/messages/<int:message_id>/teach", methods=["GET", "POST"])
def teach(message_id: int) -> ResponseReturnValue:
    if request.method == "POST":
        with flashing_mistakes(), current_desk().change() as change:
            lock_business(change.session, current_business().id)
            reply = _staff_reply(change.session, message_id)
            if handoff := question_before(change.session, reply)[1]:
                close_gap_of(change, handoff)
            return _teach(change, url_for("inbox.index", chat_id=reply.chat_id))
    with current_desk().read() as session:
        reply = _staff_reply(session, message_id)
        question, way_back = question_before(session, reply)[0], url_for("inbox.index", chat_id=reply.chat_id)
        return _preview(question, reply.text, [reply.chat.customer], way_back)


def _staff_reply(session: Session, message_id: int) -> Message:
    message = owned(session, Message, message_id)
    if (message.direction, message.author) != ("out", "staff"):  # a private note must stay private
        abort(redirect(url_for("inbox.index", chat_id=message.chat_id), 303))
    return message


def _teach(change: Change, way_back: str) -> ResponseReturnValue:
    add_answer(change, current_business(), sent_answer())
    audit(change, "Taught the assistant an answer")
    flash(_("Saved. The next customer who asks gets this answer."))
    return redirect(way_back, 303)


def _preview(questions: str, text: str, customers: Sequence[Customer], way_back: str) -> ResponseReturnValue:
    questions, text = request.form.get("questions", questions), request.form.get("answer", text)
    details = personal_details(f"{questions}\n{text}"[:20_000], customers, current_business().settings)
    page = render_template(
        "knowledge/teach.html", questions=questions, text=text, details=details, way_back=way_back
    )
    return page, 422 if request.method == "POST" else 200
