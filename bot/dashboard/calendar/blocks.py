"""Blocking time, and freeing it again."""

from flask import Blueprint, flash, render_template, request
from flask.typing import ResponseReturnValue
from flask_babel import gettext as _
from sqlalchemy import select

from bot.dashboard.calendar.forms import asked_span, staff_actions
from bot.dashboard.context import asked_text, current_application, load_owned, owned
from bot.dashboard.formats import local, today
from bot.dashboard.responses import flashing_errors, redirect_to
from business.calendar.blocks import appointments_under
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
            if under:
                return redirect_to(".show", block_id=made.id)
            return redirect_to("calendar.index", day=start.date())
    return render_template("calendar/new_block.html", today=today())


@pages.get("/<int:block_id>")
def show(block_id: int) -> ResponseReturnValue:
    with current_application().read() as session:
        found = owned(session, Block, block_id)
        if absence_id := session.scalar(select(Absence.id).filter_by(block_id=block_id)):
            return redirect_to("absences.show", absence_id=absence_id)
        return render_template("calendar/block.html", block=found, under=appointments_under(session, found))


@pages.post("/<int:block_id>/remove")
def remove(block_id: int) -> ResponseReturnValue:
    found = load_owned(Block, block_id)
    if found.subscription_id:
        flash(_("This comes from their own calendar, and can only be changed there."), "error")
    else:
        staff_actions().unblock(block_id)
        flash(_("The time is free again."))
    return redirect_to("calendar.index", day=local(found.starts_at).date())
