"""From a message to the one day and time, or range, that it asks for."""

from dataclasses import replace
from datetime import date, datetime, time, timedelta
from functools import lru_cache
from typing import Literal

from business.hours import MINUTES_A_DAY
from business.when.clocks import ClockReader
from business.when.day_choice import choose_day
from business.when.days import DayReader
from business.when.mentions import DayMention, DayPartMention, Kind, When, minutes_of
from business.when.named_days import holidays_of
from business.when.repeats import find_repeats, first_dates, is_an_end, mark_intervals, read_series, with_end
from business.when.ruled_out import days_ruled_out
from business.when.sentence import Sentence
from business.when.time_choice import AmPmResolver, Hours, choose_time
from business.when.wanted import Wishes
from business.when.zones import converted, find_zone


def read_when(
    text: str,
    now: datetime,
    *,
    language: str = "",
    country: str = "",
    day_first: bool = False,
    hours: Hours | None = None,
    expecting: Literal["day", "time"] | None = None,
    current: When | None = None,
) -> When:
    """Read the day and time that a message asks for. `now` is in the business's zone, and `country` its own.

    `expecting` is what was just asked, so that a bare number can be read. `current` is what the
    booking has so far, for "an hour later"; the result holds only what this message says.
    """
    # Times compare equal across zones, so the zone and the offset are part of what is remembered.
    place = now.tzinfo, now.utcoffset()
    return _read_in_zone(text, now, place, language, country, day_first, hours, expecting, current or When())


@lru_cache(maxsize=128)  # a dozen steps of a turn ask
def _read_in_zone(
    text: str,
    now: datetime,
    _place: object,
    language: str,
    country: str,
    day_first: bool,
    hours: Hours | None,
    expecting: str | None,
    current: When,
) -> When:
    holidays = holidays_of(country, now.year)
    sentence = Sentence(text, language, holidays=holidays)
    if not (zone := find_zone(sentence, country)):
        return _read(sentence, now, day_first, hours, expecting, current)[0]

    def read_without_the_zone(hours: Hours | None) -> tuple[When, bool]:
        rest = Sentence(text, language, holidays=holidays, without=zone.span(text))
        return _read(rest, now, day_first, hours, "time", current)

    # The business's hours say nothing of what "at 7" means elsewhere.
    when, has_clock = read_without_the_zone(None)
    if not has_clock:
        return _read(sentence, now, day_first, hours, expecting, current)[0]
    here = converted(when, zone, text[zone.start : zone.end], now, current.day or now.date())
    return read_without_the_zone(hours)[0] if here == when else here


def _read(
    sentence: Sentence,
    now: datetime,
    day_first: bool,
    hours: Hours | None,
    expecting: str | None,
    current: When,
) -> tuple[When, bool]:
    """What the sentence asks for, and whether it names a clock time."""
    today = now.date()
    so_far = datetime.combine(today, current.at) if current.at else None
    mark_intervals(sentence)
    times = ClockReader(sentence, now, so_far, expecting == "time")
    times.read_instants()
    dates = DayReader(sentence, today, current.day, current.last_day, day_first, expecting == "day")
    days = sorted(dates.read(dates.request_rules()) + times.days, key=lambda day: day.start)
    times.read_clocks()
    clocks, parts = times.clocks, times.parts

    wishes = Wishes(sentence, [*days, *clocks, *parts])
    wanted_days = wishes.wanted(days)
    if not wanted_days and wishes.wanted([*clocks, *parts]):
        wanted_days = wishes.spared(days)
    repeats = find_repeats(sentence, wanted_days, bool(clocks), today)
    firsts = first_dates(sentence, wanted_days, today) if repeats else []
    starts = [one for one in wanted_days if not (current.series and is_an_end(sentence, one))]
    day = next(iter(firsts), None) if repeats else choose_day(sentence, starts, today)

    def time_on(day: DayMention | None) -> When:
        so_far = current.at or current.after or current.before
        am_pm = AmPmResolver(now, day.first if day else current.day, hours, so_far)
        if not (repeats and day):
            return choose_time(sentence, clocks, parts, am_pm, wishes)
        its_clocks, its_parts = _said_of(day, wanted_days, clocks), _said_of(day, wanted_days, parts)
        return choose_time(sentence, its_clocks, its_parts, am_pm, wishes)

    when = time_on(day)
    if day and day.first:
        when = replace(when, day=day.first, last_day=day.last if day.last != day.first else None)
    elif day:
        when = replace(when, invalid=sentence.quote(day.start, day.end))
    if repeats:
        sentence.use(repeats.start, repeats.end)
        own = [(one.first, time_on(one).at) for one in firsts[1:] if one.first and not one.last]
        others = [(first, None if at == when.at else at) for first, at in own]
        series = read_series(sentence, wanted_days, others, today, current)
        when = replace(when, repeats=sentence.quote(repeats.start, repeats.end), series=series)
    elif current.series:
        # "Thursday instead" keeps it regular, but "this Thursday" and "the 12th" are one date.
        is_regular = day and day.weekday is not None and not day.placed and not current.series.others
        ended = with_end(sentence, current.series, [one for one in wanted_days if one not in starts], today)
        series_now = ended and replace(ended, days_apart=ended.days_apart if ended.recurs else 7)
        when = replace(when, series=series_now or (current.series if is_regular else None))
    if hours:
        when = _past_midnight(when, parts, hours, current.day, now)
    ruled_out = days_ruled_out(sentence, wishes.ruled_out(days), when if when.day else current, today)
    ruled_out.update(day.skipped if day else ())
    when = when.without(ruled_out if when.last_day else ruled_out - {when.day})

    for match in sentence.find("EARLIEST"):
        sentence.use(*match.span())
        # In "3 pm at the earliest" it only bounds the time.
        if when.at is None and not sentence.before(match.end(), "<time> <onwards>"):
            when = replace(when, earliest=True)
    return replace(when, rest=sentence.rest()), bool(clocks)


def _past_midnight(
    when: When, parts: list[DayPartMention], hours: Hours, so_far: date | None, now: datetime
) -> When:
    """Give "Friday night at 1" its calendar date, Saturday, where Friday's hours run that late."""
    day, at = when.day or so_far, when.at
    if not day or at is None or when.last_day:
        return when

    def runs_into(night: date) -> bool:
        return any(span.end > MINUTES_A_DAY + minutes_of(at) for span in hours(night))

    says_night = at == time(0) or any(part.window.half_day_from >= 16 for part in parts)
    is_under_way = day == now.date() and now.time() < at  # "tonight at 1", written at half past twelve
    if not runs_into(day) or (
        runs_into(day - timedelta(1)) and (is_under_way or not (says_night and when.day))
    ):
        return when
    series = when.series and replace(
        when.series,
        others=tuple((one if own else one + timedelta(1), own) for one, own in when.series.others),
        until=when.series.until and when.series.until + timedelta(1),
    )
    return replace(when, day=day + timedelta(1), series=series)


def _said_of(day: DayMention, days: list[DayMention], times: list[Kind]) -> list[Kind]:
    """The times that follow one of the days, as in "Tuesday at 6 and Thursday at 7". Failing that, all."""
    until = min((other.start for other in days if other.start > day.start), default=None)
    return [
        each for each in times if day.start < each.start and (until is None or each.start < until)
    ] or times
