"""From a message to the one day and time, or range, that it asks for."""

from dataclasses import replace
from datetime import datetime
from typing import Literal

from business.when.clocks import ClockReader
from business.when.day_choice import choose_day
from business.when.days import DayReader
from business.when.mentions import When
from business.when.sentence import Sentence
from business.when.time_choice import AmPmResolver, Hours, choose_time
from business.when.wanted import Wishes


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
    dates = DayReader(sentence, today, current.day, current.last_day, day_first, expecting == "day")
    days = sorted(dates.read(dates.request_rules()) + times.days, key=lambda day: day.start)
    times.read_clocks()

    wishes = Wishes(sentence, [*days, *times.clocks, *times.parts])
    wanted_days = wishes.wanted(days)
    if not wanted_days and wishes.wanted([*times.clocks, *times.parts]):
        wanted_days = wishes.spared(days)
    day = choose_day(sentence, wanted_days, today)
    am_pm = AmPmResolver(
        now, day.first if day else current.day, hours, current.at or current.after or current.before
    )
    when = choose_time(sentence, times.clocks, times.parts, am_pm, wishes)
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
