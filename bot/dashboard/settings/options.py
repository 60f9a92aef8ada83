"""What the lists in the settings' forms offer, in the user's language."""

from datetime import UTC, datetime
from functools import cache
from zoneinfo import available_timezones

from babel import Locale
from babel.core import get_global
from babel.numbers import get_territory_currencies
from flask_babel import get_locale
from flask_babel import gettext as _

from bot.dashboard.languages import NAMES
from bot.dashboard.settings.fields import Options
from bot.llm.choose import DEFAULT_MODEL
from business.settings.schema import Settings
from business.text import fold


@cache
def zones() -> Options:
    regional = (name for name in available_timezones() if "/" in name and not name.startswith(("Etc", "US")))
    return [(name, name.replace("_", " ")) for name in ["UTC", *sorted(regional)]]


def countries(_settings: Settings) -> Options:
    names = get_locale().territories
    return sorted(((code, names.get(code, code)) for code in _countries()), key=lambda pair: fold(pair[1]))


def currencies(_settings: Settings) -> Options:
    names, today = get_locale().currencies, datetime.now(UTC).date()
    codes = {code for country in _countries() for code in get_territory_currencies(country, today)}
    return [(code, f"{code} · {names.get(code, code)}") for code in sorted(codes)]


def languages(_settings: Settings) -> Options:
    return list(NAMES.items())


def models(_settings: Settings) -> Options:
    return [(DEFAULT_MODEL, DEFAULT_MODEL), ("none", _("No model"))]


def modes(_settings: Settings) -> Options:
    return [
        (
            "agent",
            _("Answer and book"),
            _("It answers questions, and books, moves and cancels appointments."),
        ),
        ("answers", _("Only answer questions"), _("It changes nothing in the calendar.")),
        ("drafts", _("Only draft replies"), _("Staff approve each reply before it is sent.")),
    ]


def photos(_settings: Settings) -> Options:
    return [("auto", _("If it is known to read them")), ("on", _("Always")), ("off", _("Never"))]


def access(_settings: Settings) -> Options:
    return [
        ("open", _("Customers book it themselves")),
        ("request", _("Customers ask, and staff approve")),
        ("staff", _("Only staff can book it")),
    ]


def offerings(_settings: Settings) -> Options:
    return [("all", _("Every service")), ("some", _("Only some services"))]


def schedules(_settings: Settings) -> Options:
    return [("business", _("The business's opening hours")), ("own", _("Their own hours"))]


def phrase_sets(_settings: Settings) -> Options:
    return [
        (
            "built_in",
            _("The built-in dangers"),
            _("Danger to a person or an animal and, at a clinic, anything called an emergency."),
        ),
        ("own", _("Those, and my own phrases")),
        ("off", _("Do not watch for emergencies")),
    ]


@cache
def _countries() -> frozenset[str]:
    return frozenset(code for code in get_global("zone_territories").values() if code.isalpha()) & set(
        Locale("en").territories
    )
