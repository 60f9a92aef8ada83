"""Every blueprint of the dashboard, and the navigation."""

from dataclasses import dataclass

from flask import Blueprint

from bot.dashboard.access import account, joining, sign_in, team
from bot.dashboard.calendar import appointments, feeds, waiting
from bot.dashboard.calendar import views as calendar
from bot.dashboard.customers import importing
from bot.dashboard.customers import views as customers
from bot.dashboard.inbox import actions, replies, switches, trying
from bot.dashboard.inbox import views as inbox
from bot.dashboard.languages import N_

# Being listed here is what puts a blueprint behind the sign-in and the CSRF check.
BLUEPRINTS: list[Blueprint] = [
    sign_in.pages,
    joining.pages,
    account.pages,
    team.pages,
    inbox.pages,
    actions.pages,
    switches.pages,
    replies.pages,
    trying.pages,
    calendar.pages,
    appointments.pages,
    waiting.pages,
    feeds.pages,
    customers.pages,
    importing.pages,
]


@dataclass(frozen=True)
class Entry:
    endpoint: str
    label: str
    icon: str
    """A name in templates/icons.html."""
    also: tuple[str, ...] = ()
    """Other blueprints whose pages belong to this entry."""


# Staff see only the entries whose pages they may open. On a phone, the first three are tabs.
DAILY_WORK: list[Entry] = [
    Entry("inbox.index", N_("Inbox"), "inbox", also=("replies",)),
    Entry("calendar.index", N_("Calendar"), "calendar", also=("appointments", "waiting", "feeds")),
    Entry("customers.index", N_("Customers"), "person", also=("importing",)),
    Entry("trying.index", N_("Try it"), "phone"),
]
MANAGEMENT: list[Entry] = [
    Entry("team.index", N_("Team"), "people"),
]
