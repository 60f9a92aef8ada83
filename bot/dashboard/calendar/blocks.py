"""Blocking time, and freeing it again."""

from flask import Blueprint, flash, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from flask_babel import gettext as _
from sqlalchemy import select

from bot.dashboard.calendar.forms import asked_span, staff_actions
from bot.dashboard.context import asked_text, current_application, flashing_errors, owned
from bot.dashboard.formats import local, today
from business.calendar.booking import appointments_under
from business.calendar.tables import Absence, Block

pages = Blueprint("blocks", __name__, url_prefix="/calendar/blocks")


@pages.route("/new", methods=["GET", "POST"])
def new() -> ResponseReturnValue:
    if request.method == "POST":
        with flashing_errors():
            form, (start, end) = request.form, asked_span()
            note = asked_text("note", 200)
            made, under = staff_actions().block(start, end, person=form.get("person", ""), note=note)
            flash(_("The time is blocked."))
            return redirect(
                url_for(".show", block_id=made.id) if under else url_for("calendar.index", day=start.date()),
                303,
            )
    return render_template("calendar/new_block.html", today=today())


@pages.get("/<int:block_id>")
def show(block_id: int) -> ResponseReturnValue:
    with current_application().read() as session:
        found = owned(session, Block, block_id)
        if absence_id := session.scalar(select(Absence.id).filter_by(block_id=block_id)):
            return redirect(url_for("absences.show", absence_id=absence_id), 303)
        return render_template("calendar/block.html", block=found, under=appointments_under(session, found))


@pages.post("/<int:block_id>/remove")
def remove(block_id: int) -> ResponseReturnValue:
    with current_application().read() as session:
        found = owned(session, Block, block_id)
    if found.subscription_id:
        flash(_("This comes from their own calendar, and can only be changed there."), "error")
    else:
        staff_actions().unblock(block_id)
        flash(_("The time is free again."))
    return redirect(url_for("calendar.index", day=local(found.starts_at).date()), 303)
