"""From a message to the one day and time, or range, that it asks for."""

from dataclasses import dataclass, replace
from datetime import date, datetime, time
from typing import Literal

from business.when.clocks import ClockReader
from business.when.day_choice import choose_day
from business.when.days import DayReader
from business.when.sentence import Sentence
from business.when.time_choice import AmPmResolver, Hours, choose_time
from business.when.wanted import Wishes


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

    def __bool__(self) -> bool:
        return bool(self.day or self.has_time or self.earliest or self.invalid)

    @property
    def has_time(self) -> bool:
        return (self.at, self.after, self.before) != (None, None, None)

    def updated(self, newer: "When") -> "When":
        """Apply a correction.

        What it does not restate stays, but a time and "earliest" replace each other.
        """
        days = newer if newer.day else self
        times = newer if newer.has_time else self
        at = None if newer.earliest and newer.at is None else times.at
        earliest = (newer.earliest or self.earliest) and at is None
        return When(
            days.day, days.last_day, at, times.after, times.before, earliest, newer.rest, newer.invalid
        )


def read_when(
    text: str,
    now: datetime,
    *,
    language: str = "en",
    day_first: bool = False,
    hours: Hours | None = None,
    expecting: Literal["day", "time"] | None = None,
    current: When | None = None,
) -> When:
    """Read the day and time that a message asks for. `now` is in the business's zone.

    `expecting` is what was just asked, so that a bare number can be read. `current` is what the
    booking has so far, for "an hour later"; the result holds only what this message says.
    """
    current, today = current or When(), now.date()
    sentence = Sentence(text, language[:2].lower())
    so_far = datetime.combine(today, current.at) if current.at else None
    times = ClockReader(sentence, now, so_far, expecting == "time")
    times.read_instants()
    days = DayReader(sentence, today, current.day, current.last_day, day_first, expecting == "day").read()
    days = sorted(days + times.days, key=lambda day: day.start)
    times.read_clocks()

    wishes = Wishes(sentence, [*days, *times.clocks, *times.parts])
    wanted_days = wishes.wanted(days)
    if not wanted_days and wishes.wanted([*times.clocks, *times.parts]):
        wanted_days = wishes.spared(days)
    day = choose_day(sentence, wanted_days, today)
    am_pm = AmPmResolver(
        now, day.first if day else current.day, hours, current.at or current.after or current.before
    )
    chosen = choose_time(sentence, times.clocks, times.parts, am_pm, wishes)
    when = When(at=chosen.at, after=chosen.after, before=chosen.before, invalid=chosen.invalid)
    if day and day.first:
        when = replace(when, day=day.first, last_day=day.last if day.last != day.first else None)
    elif day:
        when = replace(when, invalid=sentence.quote(day.start, day.end))

    for match in sentence.find("EARLIEST"):
        sentence.use(*match.span())
        # In "3 pm at the earliest" it only bounds the time.
        if when.at is None and not sentence.before(match.start(), "<time> at the"):
            when = replace(when, earliest=True)
    return replace(when, rest=sentence.rest())
