"""When a routine is due, by the business's own clock."""

from collections.abc import Iterator
from datetime import UTC, datetime, timedelta

from bot.appointments.reach import quiet_around
from bot.routines.tables import FOR_CUSTOMERS, Routine
from business.hours import WEEKDAYS
from business.settings.schema import Settings

ON_TIME = timedelta(hours=1)


def next_time(routine: Routine, settings: Settings, now: datetime) -> datetime:
    return min(time for time in _times_around(routine, settings, now) if time > now)


def owed_time(routine: Routine, settings: Settings, now: datetime) -> datetime | None:
    """The scheduled time that a run should start for now: the latest, however many were missed."""
    due = max(time for time in _times_around(routine, settings, now) if time <= now)
    if due <= routine.settled_until:
        return None
    # The team gets its report at the hour that the owner chose, but a late one wakes nobody.
    minds_quiet = routine.kind in FOR_CUSTOMERS
    if quiet_around(settings, now) and (minds_quiet or now - due > ON_TIME):
        return None
    coming = next_time(routine, settings, now)
    later_today = settings.day_of(coming) == settings.day_of(now)
    if later_today and now - due > ON_TIME and not (minds_quiet and quiet_around(settings, coming)):
        return None  # that run will do for the missed one too
    return due


def _times_around(routine: Routine, settings: Settings, now: datetime) -> Iterator[datetime]:
    """Yield nearby run times in UTC. One that the clocks skip comes an hour later; a repeated one, once."""
    today = settings.day_of(now)
    for offset in range(-8, 9):
        day = today + timedelta(days=offset)
        if WEEKDAYS[day.weekday()] in routine.days:
            yield datetime.combine(day, routine.at, settings.zone).astimezone(UTC)
