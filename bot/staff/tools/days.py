"""Days and times as staff give them. Code reads the words, so that a model works out no dates."""

import re
from contextlib import suppress
from datetime import date, datetime, time, timedelta
from functools import partial
from typing import Annotated

from pydantic import Field

from bot.staff.callers import StaffContext
from bot.staff.reports.period import Period
from business.errors import UserError
from business.hours import Days
from business.when import When, read_days, read_days_so_far
from tools.when import read_argument

DaysInWords = Annotated[
    str,
    Field(
        description='A day or a run of days: "tomorrow", "Friday", "this week", "last month", "last 7 days", '
        '"2027-03-02" or "2027-03-01 to 2027-03-07". Pass the words on; do not work out dates yourself.'
    ),
]
DayAndTime = Annotated[
    str,
    Field(
        description='One day and one time, in local time: "next Tuesday at 3" or "2027-03-02 15:00". '
        "Pass the words on; do not work out dates yourself."
    ),
]
Clock = Annotated[str, Field(pattern=r"^(([01]?\d|2[0-3]):[0-5]\d)?$")]
Start = Annotated[Clock, Field(description='On the first day, like "14:00". Empty means all of that day.')]
End = Annotated[Clock, Field(description='On the last day, like "16:30". Empty means the rest of that day.')]


def today(context: StaffContext) -> date:
    return context.now.astimezone(context.settings.zone).date()


def stamp(context: StaffContext, moment: datetime) -> str:
    return f"{moment.astimezone(context.settings.zone):%a %Y-%m-%d %H:%M}"


def spell_days(days: Days) -> str:
    return " to ".join(f"{day:%A %Y-%m-%d}" for day in dict.fromkeys(days))


def when_in(context: StaffContext, words: str) -> When:
    """Read a day and a time in any language of the dashboard. Empty words give an empty `When`."""
    when = _read(context, words)
    if when.day and not 2000 <= when.day.year < 2100:
        raise UserError("That date is too far off.")
    return when


def _read(context: StaffContext, words: str) -> When:
    settings = context.settings
    if re.match(r"\d{4}-\d\d-\d\d[T ]\d\d:", words):  # exact, so 05:00 is never taken for 5 pm
        with suppress(ValueError, OverflowError):
            exact = datetime.fromisoformat(words)
            exact = exact.astimezone(settings.zone) if exact.tzinfo else exact
            return When(exact.date(), at=time(exact.hour, exact.minute))
    found = read_argument(words, context.now, settings, context.user.language or settings.languages[0])
    if found.invalid:
        raise UserError("That date or time does not exist.")
    if words and not found:
        raise UserError('No day or time was found in that. Write it like "Friday" or "2027-03-02 15:00".')
    return found


def moment_of(context: StaffContext, when: When) -> datetime:
    if not when.day or when.last_day or not when.at:
        raise UserError('"when" must give one day and one time. find_free_times lists the free ones.')
    return datetime.combine(when.day, when.at, context.settings.zone)


def period_in(context: StaffContext, words: str) -> Period:
    """Read days for the calendar: "Friday" is the coming one, and "this week" is what is left of it."""
    return Period(read_days(words, today(context), partial(when_in, context)), context.settings.zone)


def period_so_far(context: StaffContext, words: str) -> Period:
    return Period(read_days_so_far(words, today(context), partial(when_in, context)), context.settings.zone)


def past_period_in(context: StaffContext, words: str) -> Period:
    period = period_so_far(context, words)
    if period.days.first > today(context):
        raise UserError(
            f'{spell_days(period.days)} is still to come. Write "last Monday", or a date with its year.'
        )
    return period


def span_in(context: StaffContext, words: str, start: str, end: str) -> tuple[datetime, datetime]:
    days, zone = period_in(context, words).days, context.settings.zone
    last = days.last if end else days.last + timedelta(days=1)
    starts, ends = (time.fromisoformat((typed or "00:00").zfill(5)) for typed in (start, end))
    return datetime.combine(days.first, starts, zone), datetime.combine(last, ends, zone)
