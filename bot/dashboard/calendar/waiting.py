"""Who is waiting: requests to approve, and the waitlist."""

from flask import Blueprint, flash, render_template
from flask_babel import gettext as _
from sqlalchemy import Select, func, select
from werkzeug import Response

from bot.appointments.waitlist_offers import remove_entry
from bot.dashboard.context import (
    back,
    check_owned,
    current_business,
    current_desk,
)
from bot.dashboard.formats import today
from business.businesses import catalog
from business.calendar import waitlist
from business.calendar.records import Appointment, WaitlistEntry

pages = Blueprint("waiting", __name__, url_prefix="/calendar")


def _requested() -> Select[Appointment]:
    return select(Appointment).where(
        Appointment.business_id == current_business().id,
        Appointment.starts_at > current_desk().clock(),
        Appointment.status == "requested",
    )


@pages.app_template_global()
def open_requests() -> int:
    with current_desk().read() as session:
        return session.scalar(_requested().with_only_columns(func.count(Appointment.id))) or 0


@pages.get("/waiting")
def index() -> str:
    business = current_business()
    with current_desk().read() as session:
        return render_template(
            "calendar/waiting.html",
            requests=session.scalars(_requested().order_by(Appointment.starts_at)).all(),
            entries=waitlist.waiting(session, business, today()),
            catalog={entry.id: entry for entry in catalog(session, business).values()},
        )


@pages.post("/waitlist/<int:entry_id>/remove")
def remove(entry_id: int) -> Response:
    check_owned(WaitlistEntry, entry_id)
    remove_entry(current_desk(), current_business(), entry_id)
    flash(_("They are off the waitlist."))
    return back()
