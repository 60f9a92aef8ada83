"""A routine's form: what it starts with, and reading it back."""

from datetime import date, time, timedelta
from typing import cast, get_args

from flask_babel import gettext as _
from werkzeug.datastructures import MultiDict

from bot.dashboard.context import current_application, current_business
from bot.dashboard.formats import today
from bot.routines.manage import Terms
from bot.routines.tables import Audience, Kind, Routine
from bot.staff.registry import TOOLS
from business.errors import UserError
from business.hours import WEEKDAYS

Values = MultiDict[str, str]

USUAL_PERMISSION = timedelta(days=365)
_USUAL: dict[Kind, dict[str, str | tuple[str, ...]]] = {
    "digest": {"at": "08:00", "days": WEEKDAYS[:5], "most_messages": "20"},
    "follow_up": {"at": "10:00", "days": WEEKDAYS, "most_messages": "50"},
    "recall": {"at": "11:00", "days": "tue", "most_messages": "30", "months": "6"},
    "instruction": {"at": "08:00", "days": "mon", "most_messages": "10", "audience": "granter"},
}


def usual_values(kind: Kind) -> Values:
    values: Values = MultiDict(_USUAL[kind])
    values["last_day"] = _usual_last_day().isoformat()
    values.setlist("tools", [name for name, tool in TOOLS.items() if tool.risk == "read"])
    return values


def values_of(routine: Routine) -> Values:
    permission = routine.permission
    has_run_out = permission.until <= current_application().clock()
    last_day = _usual_last_day() if has_run_out else permission.last_day(current_business().settings.zone)
    values: dict[str, str | list[str]] = {
        "name": routine.name,
        "at": f"{routine.at:%H:%M}",
        "days": list(routine.days),
        "months": str(routine.months),
        "audience": routine.audience,
        "instruction": routine.instruction,
        "tools": list(permission.tools),
        "most_messages": str(permission.most_messages),
        "last_day": str(last_day),
    }
    return MultiDict(values)


def read_terms(kind: Kind, form: Values) -> Terms:
    """Read the form. A number that cannot be read becomes 0, which is refused with the allowed range."""
    try:
        at = time.fromisoformat(form.get("at", ""))
    except ValueError:
        raise UserError(_("Give the time of day, such as 10:00.")) from None
    audience = form.get("audience", "")
    return Terms(
        kind,
        time(at.hour, at.minute),
        form.getlist("days"),
        form.get("most_messages", 0, type=int),
        form.get("last_day", date.min, type=date.fromisoformat),
        name=form.get("name", ""),
        months=form.get("months", 0, type=int) if kind == "recall" else Terms.months,
        audience=cast(Audience, audience) if audience in get_args(Audience) else "granter",
        instruction=form.get("instruction", "").replace("\r\n", "\n"),
        tools=list(dict.fromkeys(form.getlist("tools"))),
    )


def _usual_last_day() -> date:
    return today() + USUAL_PERMISSION
