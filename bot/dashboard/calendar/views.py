"""The day and week views."""

from datetime import time, timedelta

from babel.dates import format_interval
from flask import Blueprint, render_template, request
from flask_babel import gettext as _

from bot.appointments.subscriptions import subscriptions
from bot.dashboard.calendar.forms import UNREACHABLE, asked_day, week_of
from bot.dashboard.calendar.grid import CalendarGrid
from bot.dashboard.context import current_application, current_business, page_number
from bot.dashboard.formats import current_translator, today
from bot.dashboard.responses import explain
from bot.dashboard.settings.catalog_forms import choices
from business.calendar.conflicts import REASONS, Checker, Reason, upcoming_appointments
from business.calendar.timetable import sessions
from business.hours import Days

pages = Blueprint("calendar", __name__, url_prefix="/calendar")

pages.add_app_template_filter(explain, "explained")
pages.add_app_template_filter(choices, "keys_and_names")

PAGE = 50
_TO_CHECK = ("removed", "teacher_away", "clash")


@pages.app_template_filter()
def time_of_day(minutes: int) -> time:
    return time(minutes // 60 % 24, minutes % 60)


@pages.app_template_filter()
def why_unreachable(code: str) -> str:
    return str(_(UNREACHABLE[code]))


@pages.app_template_filter()
def why_conflicting(reason: Reason) -> str:
    return str(_(REASONS[reason]))


@pages.get("/conflicts")
def conflicts() -> str:
    business, now, page = current_business(), current_application().clock(), page_number()
    with current_application().read() as session:
        found = Checker(session, business).conflicts(upcoming_appointments(session, business, now), now)
        coming = sessions(session, business, business.settings.bookable_days(now), now) if page == 1 else []
        return render_template(
            "calendar/conflicts.html",
            conflicts=found[(page - 1) * PAGE : page * PAGE],
            sessions=[one for one in coming if one.end > now and one.state in _TO_CHECK],
            page=page,
            more=len(found) > page * PAGE,
        )


@pages.get("")
def index() -> str:
    app, business, weekly = current_application(), current_business(), request.args.get("view") == "week"
    tonight = business.settings.opening_day(app.clock())  # yesterday, while its hours last
    day = asked_day(default=tonight)
    days = week_of(day) if weekly else Days(day, day)
    step = timedelta(days=7 if weekly else 1)
    skeleton = "MMMd" if day.year == today().year else "yMMMd"
    with app.read() as session:
        grid = CalendarGrid(session, business, days, app.clock(), request.args.get("person", ""))
        return render_template(
            "calendar/index.html",
            grid=grid,
            day=day,
            today=tonight,
            view="week" if weekly else None,
            week_title=format_interval(days.first, days.last, skeleton, locale=current_translator().locale),
            person=grid.people[0].key if grid.people != grid.everyone else None,
            earlier=day - step,
            later=day + step,
            failing=[one for one in subscriptions(session, business) if one.problem],
        )
