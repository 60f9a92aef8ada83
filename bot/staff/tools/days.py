"""Days and times as staff give them. Code reads the words, so that a model works out no dates."""

import re
from contextlib import suppress
from datetime import date, datetime, time, timedelta
from typing import Annotated

from pydantic import Field

from bot.staff.callers import StaffContext
from bot.staff.reports.period import Period
from business.errors import UserError
from business.hours import Days
from business.text import fold
from business.when import When, read_when

DaysInWords = Annotated[
    str,
    Field(
        description='A day or a run of days: "tomorrow", "Friday", "this week", "last month", "last 7 days", '
        '"2027-03-02" or "2027-03-01 to 2027-03-07". Pass the words on; do not work out dates yourself.'
    ),
]
Moment = Annotated[
    str,
    Field(
        description='One day and one time, in local time: "next Tuesday at 3" or "2027-03-02 15:00". '
        "Pass the words on; do not work out dates yourself."
    ),
]
Clock = Annotated[str, Field(pattern=r"^(([01]?\d|2[0-3]):[0-5]\d)?$")]
Start = Annotated[Clock, Field(description='On the first day, like "14:00". Empty means all of that day.')]
End = Annotated[Clock, Field(description='On the last day, like "16:30". Empty means the rest of that day.')]

_COUNTED = re.compile(
    r"(?:the |os |los |nos )?(?:(last|past|ultimos)|next|proximos) ([1-9]\d{0,3}) (?:days|dias)"
)
_RANGE = re.compile(r"(?:from |since |desde |del? )?(.+?)(?:\.\.| (?:to|until|through|a|al|ate|hasta) )(.+)")
_THIS = re.compile(
    r"(?:so far |during |durante |the current )?(?:(?:this|n?est[ae]|n?ess[ae]) )?"
    r"(?:(week|semana)|(month|mes)|year|ano)(?: so far| to date| ate agora| hasta ahora)?"
)
_UNTIL = re.compile(r"(?:until|till|through|up to|ate|hasta) (.+)")
_SINCE = re.compile(r"(?:(since|desde)|from|a partir d\w+) (.+)")
_FILLERS = re.compile(r"(?:\W|\b(?:all|day|whole|the|on|for|of|in|[nd]?[oa]s?|e[lmn]|de|la|dia|todo)\b)*")


def today(context: StaffContext) -> date:
    return context.now.astimezone(context.settings.zone).date()


def stamp(context: StaffContext, moment: datetime) -> str:
    return f"{moment.astimezone(context.settings.zone):%a %Y-%m-%d %H:%M}"


def spell_days(days: Days) -> str:
    return " to ".join(f"{day:%A %Y-%m-%d}" for day in dict.fromkeys(days))


def when_in(context: StaffContext, words: str) -> When:
    """A wish for a time. Empty words give an empty wish."""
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
    local, found = context.now.astimezone(settings.zone), When()
    # Staff may write in any language of the dashboard, whatever their customers use.
    for language in dict.fromkeys([context.user.language or settings.languages[0], "en", "pt", "es"]):
        read = read_when(
            words, local, language=language, day_first=settings.day_first, hours=settings.hours_on
        )
        if read and (not found or len(read.rest) < len(found.rest)):
            found = read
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
    """As the calendar is read: "Friday" is the coming one, and "this week" is what is left of it."""
    return Period(_days(context, " ".join(fold(words).split())), context.settings.zone)


def period_so_far(context: StaffContext, words: str) -> Period:
    """As figures are read: "this week" began on Monday, and ends today."""
    if not (this := _THIS.fullmatch(fold(words))):
        return period_in(context, words)
    last = today(context)
    if this[1]:
        first = last - timedelta(days=last.weekday())
    else:
        first = last.replace(day=1) if this[2] else last.replace(month=1, day=1)
    return Period(Days(first, last), context.settings.zone)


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


def _days(context: StaffContext, words: str) -> Days:
    now = today(context)
    if counted := _COUNTED.fullmatch(words):
        others = timedelta(days=int(counted[2]) - 1)
        return Days(now - others, now) if counted[1] else Days(now, now + others)
    if until := _UNTIL.fullmatch(words):
        return Days(now, _days(context, until[1]).last)
    if (since := _SINCE.fullmatch(words)) and not _RANGE.fullmatch(since[2]):
        if not since[1] or (began := _days(context, since[2]).first) > now:
            raise UserError(
                'Give the first day and the last, like "last Monday to today" or "Friday to Monday".'
            )
        return Days(began, now)
    when = when_in(context, words)
    if not when.last_day and (ends := _RANGE.fullmatch(words)):
        first, last = when_in(context, ends[1]), when_in(context, ends[2])
        if first.day and last.day and not first.has_time and not last.has_time:
            return Days(first.day, last.last_day or last.day)
    # Whatever was not understood could be half of what was meant, as in "next week except Friday".
    several = re.search(r" (?:and|or|e|ou|y|o) ", words) and not words.startswith(("between ", "entre "))
    if not when.day or when.has_time or several or not _FILLERS.fullmatch(when.rest):
        raise UserError(
            'Give one run of whole days and no times, like "Friday" or "2027-03-01 to 2027-03-07".'
        )
    return Days(when.day, when.last_day or when.day)
