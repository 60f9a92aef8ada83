"""A request for more than one date: "every Wednesday", "Tuesday and Thursday", "weekly for six weeks"."""

import re
from dataclasses import replace
from datetime import date, time, timedelta
from itertools import pairwise

from business.when.arithmetic import month_end, on_or_after
from business.when.day_choice import choose_day
from business.when.mentions import DayMention, Mention, Series, When
from business.when.sentence import Sentence, value
from business.when.wanted import LINK

_TIMES = rf"(?:,?{LINK} ?(?:<after> |<before> )?(?:<time>|<part>))*"
_HOW_LONG = (
    r"(?:<for>|<so_long>) (?:<the> )?(?:<next> )?(?:<number>|<one>) (?:<next> )?(?:<weeks>|<months>)"
    r"(?!'? <from_now>)|<number> (?:<weeks>|<months>) <so_long_after>"
)
_LENGTH = r"<start>(?P<n><number>|<one>) (?:<next> )?(?:<weeks>|(?P<months><months>))(?!'? <from_now>)"
_INTERVAL = (
    r"<every> (?:<the> )?(?:(?P<other><other>)|(?P<n><number>|ORD\d))? ?"
    r"(?P<unit><weeks>|<months>|<days>|<day>)"
)
_EVERY_PERIOD = (
    r"<every> (?:(?:<other>|<number>|ORD\d) )?(?:<weeks>|<months>)|<every> (?:\d\d?|N1[45]) <days>"
)
_WEEKS_APART = r"\b(?:F+|W+)\b"  # as `mark_intervals` leaves them
_MONTH_OF = r"(?: <the>)?(?: <months>(?: <of>)?)?"
_UNTIL = rf"(?:<before>|<up_to>|<through>){_MONTH_OF}"
_EVERY = r"<every>(?: <other>| ORD\d)?"
_TIMES_A_WEEK = r"<so_often> (?:<one>|<per>) (?:<weeks>|<months>)"
_CLAUSE = r"(?: (?!<wanting>)[\w']+){0,3}"


def mark_intervals(sentence: Sentence) -> None:
    """Take "every other week" and "one week in three" first, or their numbers would be read as dates."""
    for rule, mark in (("<fortnightly>", "F"), ("<one_week_in>", "W")):
        for match in sentence.find(rule):
            if not sentence.before(match.start(), "<owning>"):  # "my fortnightly cut"
                sentence.take(*match.span(), mark)


def find_repeats(sentence: Sentence, days: list[DayMention], has_time: bool, today: date) -> Mention | None:
    """The words that ask for it. Whoever says when they are free, or asks when you are open, asks for one."""
    days = [day for day in days if not day.first or day.first >= today]
    regular = sentence.find(f"{_EVERY_PERIOD}|<recurring>|{_WEEKS_APART}|<monthly>")
    # "My weekly cut" asks for one.
    spans = [match.span() for match in regular if not sentence.before(match.start(), "<owning>")]
    for match in sentence.find(_TIMES_A_WEEK):
        if days or has_time or sentence.after(match.end(), _HOW_LONG):  # by itself, it is as likely a habit
            spans.append(match.span())
    for day in days:
        if not _is_a_choice(sentence, day, day):
            if day.weekday is not None and (every := sentence.before(day.start, _EVERY)):
                spans.append((every.start(), day.end))
            if day.weekday is not None and _goes_on(sentence, day, days):
                spans.append((day.start, day.end))
    for one, other in pairwise(days):
        if _are_both_wanted(sentence, one, other) and not _is_a_choice(sentence, one, other):
            spans.append((one.start, other.end))
    if not spans:
        return None
    start, end = min(start for start, _ in spans), max(end for _, end in spans)
    if sentence.after(start, _WEEKS_APART) and (lead := sentence.before(start, "(?:<one> )?<day>")):
        start = lead.start()
    if lead := sentence.before(start, rf"(?:<day>{_TIMES}, )+"):
        start = lead.start()
    more = rf",?(?:{LINK} ?(?:<day>|<time>|<part>)|<and> <day>| ?(?:{_HOW_LONG}))"
    while following := sentence.after(end, more):
        end = following.end()
    return Mention(start, end)


def first_dates(sentence: Sentence, days: list[DayMention], today: date) -> list[DayMention]:
    """The first date of each day that is listed, in order. "Every Wednesday in April" starts in April."""
    days = [day for day in days if not is_an_end(sentence, day)]
    listed = {day for pair in pairwise(days) if _are_both_wanted(sentence, *pair) for day in pair}
    frame = choose_day(sentence, [day for day in days if day.weekday is None and day not in listed], today)
    if frame and frame.first and any(day.weekday is not None for day in days):
        start = max(frame.first, today + timedelta(1))
        days = [
            replace(day, first=on_or_after(start, day.weekday)) for day in days if day.weekday is not None
        ]
    elif frame and not listed:
        return [frame]
    ordered = sorted(days, key=lambda day: day.first or date.min)
    is_either = any(sentence.between(one.end, other.start, ".*<or>.*") for one, other in pairwise(days))
    return ordered[:1] if is_either else ordered


def read_series(
    sentence: Sentence,
    days: list[DayMention],
    others: list[tuple[date, time | None]],
    today: date,
    so_far: When,
) -> Series:
    """The series of a message that asks for several dates. What it leaves open stays as it was so far."""
    kept = so_far.series or Series()
    series = replace(kept, others=tuple(others), lacks_days=False)
    if interval := _interval(sentence):
        series = replace(series, days_apart=interval[0], months_apart=interval[1])
    ended = with_end(sentence, series, days, today)
    # "Tuesday and Thursday for six weeks" recurs, but not "Tuesday and Thursday next week".
    in_one_week = any(day.last and not _is_long(sentence, day) for day in days)
    if ended and not series.recurs and not in_one_week and any(day.weekday is not None for day in days):
        return replace(ended, days_apart=7)
    often = next(sentence.find(_TIMES_A_WEEK), None)
    lacks_days = bool(often and not others and not sentence.after(often.start(), "<just_once>"))
    return replace(ended if ended and series.recurs else series, lacks_days=lacks_days)


def with_end(sentence: Sentence, series: Series, days: list[DayMention], today: date) -> Series | None:
    """The series with the end that the message gives it, if it gives one."""
    endless = replace(series, until=None, weeks=0, count=0)
    for match in sentence.find(_LENGTH):
        if not sentence.before(match.start(), "<every>(?: <the>)?|<so_often>"):
            sentence.use(*match.span())
            number = _number(match["n"])
            return replace(endless, weeks=number * 13 // 3 if match["months"] else number)
    for match in sentence.find("(?=<number>)<so_often>(?! (?:<one>|<per>) (?:<weeks>|<months>))"):
        sentence.use(*match.span())
        return replace(endless, count=_number(match[0]))
    for match in sentence.find(rf"(?:{_UNTIL}|<to>) (?P<month>MONTH\d+)"):
        sentence.use(*match.span())
        month = value(match["month"])
        begins = date(today.year + (month < today.month), month, 1)
        is_whole = begins <= today or _is_included(sentence, *match.span("month"))
        return replace(endless, until=month_end(begins) if is_whole else begins - timedelta(1))
    for day in reversed(days):
        if day.first and sentence.before(day.start, f"(?:{_UNTIL}|<day> <to>){LINK}(?: <the>)?"):
            is_a_month = day.first.day == 1 and day.last == month_end(day.first) and is_an_end(sentence, day)
            is_excluded = (is_a_month and not _is_included(sentence, day.start, day.end)) or sentence.before(
                day.start, "<counted_back>(?: <the>)?"
            )
            return replace(endless, until=day.first - timedelta(1) if is_excluded else day.last or day.first)
        if day.last and not sentence.before(
            day.start, f"(?:<from_day>|<after_day>|(?!<of>)<from>){LINK}(?: <the>)?"
        ):
            return replace(endless, until=day.last)
    return None


def is_an_end(sentence: Sentence, day: DayMention) -> bool:
    return bool(sentence.before(day.start, _UNTIL))


def _is_included(sentence: Sentence, start: int, end: int) -> bool:
    """Whether the last month is said to count. If not, booking too few dates is the lesser harm."""
    if included := sentence.after(end, "<included>"):
        sentence.use(*included.span())
    return bool(included or sentence.before(start, f"<through>{_MONTH_OF}"))


def _goes_on(sentence: Sentence, day: DayMention, days: list[DayMention]) -> bool:
    """Whether a weekday is said to last, as in "Tuesdays for six weeks" and "Tuesdays until June"."""
    if sentence.after(day.end, f"{_TIMES},? (?:{_HOW_LONG})"):
        return True
    until = sentence.after(day.end, f"{_TIMES},? (?:<up_to>|<through>){_MONTH_OF} ")
    if not until or day.placed:
        return False
    is_a_long_run = (one.start == until.end() and _is_over_a_week(one) for one in days)
    return bool(sentence.after(until.end(), "MONTH")) or any(is_a_long_run)


def _is_long(sentence: Sentence, day: DayMention) -> bool:
    return is_an_end(sentence, day) or _is_over_a_week(day)


def _is_over_a_week(day: DayMention) -> bool:
    return bool(day.first and day.last and day.last - day.first > timedelta(7))


def _interval(sentence: Sentence) -> tuple[int, int] | None:
    """The days, or else the months, from one round to the next."""
    for match in sentence.find(_WEEKS_APART):
        numbers = re.findall(r"\d+", sentence.text[match.start() : match.end()])
        return 7 * (int(numbers[-1]) if match[0].startswith("W") else 2), 0
    if any(sentence.find("<monthly>")):
        return 0, 1
    for match in sentence.find(_INTERVAL):
        number = 2 if match["other"] else _number(match["n"] or "")
        if sentence.is_cue("<months>", match["unit"]):
            return 0, number
        if sentence.is_cue("<days>", match["unit"]):
            return 14 if number == 15 else number, 0  # "every 15 days" is a fortnight
        return 7 * number, 0
    if often := next(sentence.find(_TIMES_A_WEEK), None):
        return (0, 1) if sentence.before(often.end(), "<months>") else (7, 0)
    return (7, 0) if any(sentence.find("<recurring>")) else None


def _number(symbols: str) -> int:
    return max(1, value(symbols)) if any(map(str.isdigit, symbols)) else 1


def _are_both_wanted(sentence: Sentence, one: DayMention, other: DayMention) -> bool:
    is_range = sentence.before(one.start, f"<between>{LINK}")
    joined = sentence.between(one.end, other.start, rf"{_TIMES},? ?(?:<and>|[&+])(?: <also>)?{LINK}")
    return joined and not (is_range or one.last or other.last)


def _is_a_choice(sentence: Sentence, one: DayMention, other: DayMention) -> bool:
    """As in "I'm free Tuesday and Thursday" and "Tuesday and Thursday work best"."""
    return bool(
        sentence.before(one.start, f"(?:<offering>|<aside>){_CLAUSE}(?: <day>,)*")
        or sentence.after(other.end, f"{_TIMES}(?: ?[\\w']+ ){{0,3}} ?<suiting>")
    )
