"""The day and week views, and blocking time."""

from datetime import time, timedelta

from babel.dates import format_interval
from flask import Blueprint, flash, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from flask_babel import gettext as _
from sqlalchemy import func, select

from bot.appointments.subscriptions import subscriptions
from bot.dashboard.calendar.forms import (
    UNREACHABLE,
    asked_day,
    asked_span,
    staff_actions,
    week_of,
)
from bot.dashboard.calendar.grid import Grid
from bot.dashboard.context import current_business, current_desk, flashing_mistakes, owned
from bot.dashboard.formats import current_voice, local, today
from business.calendar.booking import appointments_under
from business.calendar.records import Absence, Appointment, Block
from business.hours import Days

pages = Blueprint("calendar", __name__, url_prefix="/calendar")


@pages.app_template_filter()
def time_of_day(minutes: int) -> time:
    return time(minutes // 60 % 24, minutes % 60)


@pages.app_template_filter()
def why_unreachable(code: str) -> str:
    return str(_(UNREACHABLE[code]))


@pages.app_template_global()
def open_requests() -> int:
    counting = select(func.count()).where(
        Appointment.business_id == current_business().id,
        Appointment.starts_at > current_desk().clock(),
        Appointment.status == "requested",
    )
    with current_desk().read() as session:
        return session.scalar(counting) or 0


@pages.get("")
def index() -> str:
    day, weekly, business = asked_day(), request.args.get("view") == "week", current_business()
    days = week_of(day) if weekly else Days(day, day)
    step = timedelta(days=7 if weekly else 1)
    with current_desk().read() as session:
        grid = Grid(session, business, days, request.args.get("person", ""))
        grid.show_offers(session, current_desk().clock())
        return render_template(
            "calendar/index.html",
            grid=grid,
            day=day,
            today=today(),
            view="week" if weekly else None,
            week_title=format_interval(
                days.first,
                days.last,
                "MMMd" if day.year == today().year else "yMMMd",
                locale=current_voice().locale,
            ),
            person=grid.people[0].key if grid.people != grid.everyone else None,
            earlier=day - step,
            later=day + step,
            failing=[one for one in subscriptions(session, business) if one.problem],
        )


@pages.route("/blocks/new", methods=["GET", "POST"])
def new_block() -> ResponseReturnValue:
    if request.method == "POST":
        with flashing_mistakes():
            form, (start, end) = request.form, asked_span()
            note = form.get("note", "").strip()[:200]
            made, under = staff_actions().block(start, end, person=form.get("person", ""), note=note)
            flash(_("The time is blocked."))
            return redirect(
                url_for(".block", block_id=made.id) if under else url_for(".index", day=start.date()), 303
            )
    return render_template("calendar/new_block.html", today=today())


@pages.get("/blocks/<int:block_id>")
def block(block_id: int) -> ResponseReturnValue:
    with current_desk().read() as session:
        found = owned(session, Block, block_id)
        if absence_id := session.scalar(select(Absence.id).filter_by(block_id=block_id)):
            return redirect(url_for("absences.show", absence_id=absence_id), 303)
        return render_template("calendar/block.html", block=found, under=appointments_under(session, found))


@pages.post("/blocks/<int:block_id>/remove")
def remove_block(block_id: int) -> ResponseReturnValue:
    with current_desk().read() as session:
        found = owned(session, Block, block_id)
    if found.subscription_id:
        flash(_("This comes from their own calendar, and can only be changed there."), "error")
    else:
        staff_actions().unblock(block_id)
        flash(_("The time is free again."))
    return redirect(url_for(".index", day=local(found.starts_at).date()), 303)
