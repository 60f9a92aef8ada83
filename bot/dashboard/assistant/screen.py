"""What is on the user's screen. The page sends only its address, and the rest is looked up here."""

from datetime import date
from urllib.parse import parse_qsl, urlsplit

from flask import current_app
from flask_babel import gettext as _
from sqlalchemy.orm import Session
from werkzeug.exceptions import HTTPException

from bot.conversations.chats import Chat
from bot.dashboard import formats
from bot.dashboard.calendar.forms import week_of
from bot.dashboard.context import current_business, owned
from bot.dashboard.responses import local_path
from bot.staff.assistant.history import Screen
from bot.staff.tools.results import named
from business.calendar.tables import Appointment
from business.customers import Customer


def screen_at(session: Session, address: str) -> Screen:
    """Describe the page at an address. Empty for one that is not a page of this business."""
    try:
        parts = urlsplit(local_path(address) or "/")
        endpoint, ids = current_app.url_map.bind("").match(parts.path, "GET")
        if endpoint == "calendar.index":
            return _calendar(dict(parse_qsl(parts.query)))
        if "chat_id" in ids:
            chat = owned(session, Chat, ids["chat_id"])
            label = _("the conversation with %(name)s", name=chat.customer.label)
            return Screen(f"conversation {chat.id}, with {named(chat.customer)}", label)
        if "appointment_id" in ids:
            shown = owned(session, Appointment, ids["appointment_id"])
            when = f"{formats.local(shown.starts_at):%A %Y-%m-%d %H:%M}"
            label = f"{shown.customer.label}, {formats.moment(shown.starts_at)}"
            return Screen(f"appointment {shown.id}, on {when}, of {named(shown.customer)}", label)
        if "customer_id" in ids:
            customer = owned(session, Customer, ids["customer_id"])
            return Screen(f"the page of {named(customer)}", customer.label)
    except (HTTPException, ValueError, OverflowError):
        pass
    return Screen()


def _calendar(query: dict[str, str]) -> Screen:
    day = date.fromisoformat(query["day"]) if query.get("day") else formats.today()
    person = next((one for one in current_business().settings.staff if one.key == query.get("person")), None)
    whose, name = (f"{person.name}'s calendar", f" · {person.name}") if person else ("the calendar", "")
    if query.get("view") != "week":
        return Screen(f"{whose} for {day:%A %Y-%m-%d}", formats.day(day) + name)
    first, last = week_of(day)
    label = _("the week of %(day)s", day=formats.short_day(first)) + name
    return Screen(f"{whose} for the week {first}..{last}", label)
