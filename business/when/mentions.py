"""The days and times that the grammar finds in a sentence, and the `When` that is made of them."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, replace
from datetime import date, datetime, time, timedelta
from typing import NamedTuple, TypeVar

from business.hours import MINUTES_A_DAY, Days
from business.when.arithmetic import months_on, on_or_after

HALF_DAY = 12 * 60
MOST_ROUNDS = 400


@dataclass(frozen=True)
class Mention:
    start: int
    end: int


Kind = TypeVar("Kind", bound=Mention)


@dataclass(frozen=True)
class DayMention(Mention):
    first: date | None  # None: there is no such date
    last: date | None = None
    # Set when only this much was said, so that "next week" or "in March" can still place it.
    weekday: int | None = None
    day_of_month: int | None = None
    roughly: bool = False  # "in two weeks", which a weekday can still move
    yearless: bool = False  # "March 5", which `first` takes for the coming one
    placed: bool = False  # "next Friday" and "this Friday" are one Friday, and not any
    holiday: bool = False
    skipped: frozenset[date] = frozenset()  # the Wednesday of "Tuesday or Thursday"


@dataclass(frozen=True)
class ClockMention(Mention):
    readings: tuple[int, ...]  # minutes after midnight: two for "at 3", none for "25:00"
    padded: bool = False  # "03:00" is on the 24-hour clock, unless a part of the day says otherwise
    literal: bool = False  # "7h" is in the morning, if the business is open then

    def during(self, part: "DayPartMention") -> int:
        """The reading that fits a part of the day: 15:00 for "3 in the afternoon"."""
        readings = (*self.readings, self.readings[0] + HALF_DAY) if self.padded else self.readings
        return min(readings, key=lambda minutes: (minutes - part.window.half_day_from * 60) % MINUTES_A_DAY)


class WindowMention(NamedTuple):
    after: int | None
    before: int | None
    half_day_from: int  # a clock time said with it lies in the twelve hours from this one


@dataclass(frozen=True)
class DayPartMention(Mention):
    window: WindowMention


PARTS_OF_DAY = {
    "DAWN": WindowMention(None, 7, half_day_from=0),
    "EARLYMORNING": WindowMention(None, 10, half_day_from=1),
    "MORNING": WindowMention(None, 12, half_day_from=1),
    "LATEMORNING": WindowMention(10, 12, half_day_from=1),
    "LUNCHTIME": WindowMention(12, 14, half_day_from=8),
    "EARLYAFTERNOON": WindowMention(12, 15, half_day_from=11),
    "AFTERNOON": WindowMention(12, 18, half_day_from=11),
    "AFTERLUNCH": WindowMention(13, 18, half_day_from=11),
    "LATEAFTERNOON": WindowMention(16, 19, half_day_from=11),
    "EVENING": WindowMention(17, None, half_day_from=12),
    "NIGHT": WindowMention(18, None, half_day_from=16),
    "am": WindowMention(None, 12, half_day_from=0),
    "pm": WindowMention(12, None, half_day_from=12),
}


@dataclass(frozen=True)
class Series:
    """How a wish for several dates goes on from its first. With no interval, it is only those listed."""

    others: tuple[tuple[date, time | None], ...] = ()  # listed beside the first, with any time of their own
    days_apart: int = 0
    months_apart: int = 0
    until: date | None = None  # included
    weeks: int = 0
    count: int = 0
    lacks_days: bool = False  # "twice a week"

    @property
    def recurs(self) -> bool:
        return bool(self.days_apart or self.months_apart)

    @property
    def is_endless(self) -> bool:
        return self.recurs and not (self.until or self.weeks or self.count)

    def dates(self, first: date, at: time) -> dict[date, time]:
        """Each date in order, with its time. An endless series gives only its first round."""
        listed = [(day, own or at) for day, own in self.others] + [(first, at)]
        rounds = MOST_ROUNDS if self.recurs and not self.is_endless else 1
        last = first + timedelta(self.weeks * 7 - 1) if self.weeks else max(self.until or date.max, first)
        found = {self._later(day, steps): clock for steps in range(rounds) for day, clock in listed}
        return dict(sorted(one for one in found.items() if one[0] <= last)[: self.count or None])

    def _later(self, day: date, steps: int) -> date:
        if not (self.months_apart and steps):
            return day + timedelta(self.days_apart * steps)
        # The same weekday, as in "the second Tuesday", since the same number may fall on a closed day.
        month = months_on(day.replace(day=1), self.months_apart * steps)
        return on_or_after(month, day.weekday()) + timedelta(weeks=min((day.day - 1) // 7, 3))


@dataclass(frozen=True)
class When:
    day: date | None = None
    last_day: date | None = None  # set for a range of days, and included in it
    at: time | None = None
    after: time | None = None  # the start of a window, included
    before: time | None = None  # its end, not included
    earliest: bool = False
    rest: str = ""  # the text without the date and time words
    invalid: str = ""  # words that name a date or time which does not exist
    not_days: tuple[date, ...] = ()  # the days ruled out, in order
    repeats: str = ""  # words that ask for more than one date; `day` is the first of them
    zone: str = ""  # words that name another time zone; the day and times are already in the business's
    series: Series | None = None

    def __bool__(self) -> bool:
        return any((self.day, self.has_time, self.earliest, self.invalid, self.not_days, self.series))

    @property
    def dates(self) -> dict[date, time]:
        """Every date that is asked for, with its time. Empty until the first day and the time are known."""
        if not self.day or self.last_day or self.at is None:
            return {}
        dates = (self.series or Series()).dates(self.day, self.at)
        return {day: at for day, at in dates.items() if day not in self.not_days}

    @property
    def has_time(self) -> bool:
        return (self.at, self.after, self.before) != (None, None, None)

    def updated(self, newer: "When") -> "When":
        """Apply a correction.

        What it does not restate stays, but a time and "earliest" replace each other. A day stays ruled
        out until it is asked for.
        """
        days = newer if newer.day else self
        times = newer if newer.has_time else self
        at = None if newer.earliest and newer.at is None else times.at
        ruled_out = set(self.not_days)
        asked = set(Days(newer.day, newer.last_day or newer.day).each()) if newer.day else set()
        if asked <= ruled_out:
            ruled_out -= asked
        return replace(
            newer,
            day=days.day,
            last_day=days.last_day,
            at=at,
            after=times.after,
            before=times.before,
            earliest=(newer.earliest or self.earliest) and at is None,
            repeats=newer.repeats or days.repeats,
            series=newer.series or (None if newer.day and self.day else self.series),
            zone=times.zone if at or times.after or times.before else "",
        ).without(ruled_out.union(newer.not_days))

    def without(self, days: Collection[date]) -> "When":
        """Rule out these days. A range never starts or ends on one, and a day that is one is forgotten."""
        when = replace(self, not_days=tuple(sorted(days)))
        if not self.day or not days:
            return when
        left = [day for day in Days(self.day, self.last_day or self.day).each() if day not in days]
        return replace(when, day=left[0] if left else None, last_day=left[-1] if len(left) > 1 else None)


def minutes_of(moment: datetime | time) -> int:
    return moment.hour * 60 + moment.minute


def time_of(minutes: int) -> time:
    return time(*divmod(minutes, 60))


def runs(mentions: Iterable[Kind], are_joined: Callable[[Kind, Kind], bool]) -> list[list[Kind]]:
    """Group the mentions, in the order of the text, so that each is with the neighbours it is joined to."""
    found: list[list[Kind]] = []
    for mention in sorted(mentions, key=lambda mention: mention.start):
        if found and are_joined(found[-1][-1], mention):
            found[-1].append(mention)
        else:
            found.append([mention])
    return found
