"""Tells the clock times of a statement from its prices, counts, ages and lengths of time.

A customer who is booking mostly means a time by a number, and `Number.is_a_time` leans that way. A reply
or a document is full of other numbers, so here a list or range is of times only if something in it says so.
"""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from typing import Literal

from business.when.clocks import CLOCK, FRACTION, PART_OF_DAY, STAMP, read_clock, read_fraction, read_part
from business.when.mentions import ClockMention, DayPartMention, runs
from business.when.numbers import STANDS_FREE, Number
from business.when.sentence import Sentence

_ARTICLE = r"(?: ?(?:<at>|<hour_article>|<one_article>))?"
_THROUGH = rf"(?:-|—|\.\.|<to>){_ARTICLE}"
_LISTED = rf"(?:,|/|,? ?(?:<or>|<and>)){_ARTICLE}"
_LIST_START = r"^|[^\w ]|<day>|<at_weak>|<opening>|<having>"
_PART_AFTER = r"(?:<day> )?(?:<linking> ){0,2}(?P<part><part>)(?!:? \d)"
# What follows a quantity: "3 people", "2 hours before", "5 business days".
_COUNTED = r"(?:<of> |-)?<units>|(?!<not_plural>)<plural>"
_NOTICE = r"'? ?(?:(?:<earlier>|<later>)(?! <of> <part>)|<notice>|<in_advance>)"
_LASTING = r"(?:<lasting>|<within>)(?: <at>| <before>| <roughly>)?"

Verdict = Literal["time", "quantity", "unknown"]


def stated_times(sentence: Sentence) -> list[ClockMention]:
    """The clock times of a sentence whose days have been read."""
    for stamp in sentence.pattern(STAMP).finditer(sentence.text):
        if offset := re.search(r"(?:\.\d+)?[+-]\d\d:?\d\d$", stamp[0]):
            sentence.take(stamp.start() + offset.start(), stamp.end(), " ")
    parts = {match.start(): read_part(sentence, match) for match in sentence.find(PART_OF_DAY)}
    verdicts = dict([*_fractions(sentence), *_numbers(sentence)])
    lists = runs(verdicts, lambda one, other: sentence.between(one.end, other.start, f"{_THROUGH}|{_LISTED}"))
    clocks = [clock for run in lists for clock in _times_in(sentence, run, [verdicts[one] for one in run])]
    return [_with_its_words(sentence, clock, parts) for clock in clocks]


def _fractions(sentence: Sentence) -> Iterator[tuple[ClockMention, Verdict]]:
    for match in sentence.find(FRACTION):
        around = Number(sentence, *match.span())
        is_range = sentence.is_cue(r"\d+ <to> (?!<the>).*", match[0]) and not around.follows(
            "<at>"
        )  # "10 till 6"
        is_notice = match["unit"] and sentence.is_cue(
            ".* (?:<earlier>|<later>) .*", match[0]
        )  # "10 minutes before 3"
        if not (is_range or is_notice) and (clock := read_fraction(sentence, match)) and clock.readings:
            sentence.take(clock.start, clock.end, "T")
            yield clock, "time"


def _numbers(sentence: Sentence) -> Iterator[tuple[ClockMention, Verdict]]:
    place = 0
    while match := sentence.pattern(CLOCK).search(sentence.unread, place):
        around = Number(sentence, *match.span())
        # "9h e 10h" and "8, 9 y 10" are lists, where "las 9 y 10" is ten past nine.
        listed = not match["minus"] and (around.precedes("<hours>") or around.follows(r"\d(?: h)?,"))
        clock = read_clock(sentence, match, listed=listed)
        place = clock.end
        if sentence.is_cue("24(?::00| h 00)", match[0]) or (
            sentence.is_cue("24 h", match[0]) and around.follows("<at>|-")
        ):
            clock = replace(clock, readings=(0,))
        if not (match["hour"] == "NOON" and around.follows(r"\d <of>")):  # "la 1 del mediodía"
            yield clock, _judge(Number(sentence, clock.start, clock.end), match, clock)


def _judge(number: Number, match: re.Match[str], clock: ClockMention) -> Verdict:
    """What a number is, by its own form and the words beside it."""
    sentence = number.sentence
    mark, unit = (match["mark"] or "").strip(), (match["oclock"] or "").strip(" -")
    if match["half"] or match["late_half"] or match["hour"] in ("NOON", "MIDNIGHT"):
        return "time"
    if mark == ":" or (unit and not sentence.is_cue("<hours>", unit)):
        return "time"
    if not clock.readings or match["packed"]:
        return "quantity"
    if mark.isalpha() and not sentence.is_cue("<hours>", mark):
        return "time"
    if unit or mark.isalpha():
        return _judge_hours(number, clock, spelled_out=len(unit) > 3)
    if number.precedes(_COUNTED):
        return "quantity"
    return "time" if _is_a_bare_time(number, match, clock) else "unknown"


def _judge_hours(number: Number, clock: ClockMention, *, spelled_out: bool) -> Verdict:
    """Tell "15h" and "às 2 horas" from "2h before" and "las 12 horas previas"."""
    if number.precedes(_NOTICE) and not number.follows("<exactly_at>"):
        return "quantity"
    if _follows_at(number):
        return "time"
    if number.follows(_LASTING):
        return "quantity"
    is_late = min(clock.readings) >= 7 * 60 or clock.padded
    return "time" if is_late and not spelled_out else "unknown"


def _is_a_bare_time(number: Number, match: re.Match[str], clock: ClockMention) -> bool:
    sentence, is_one = number.sentence, match[0] == "N1"  # also "one", "um", "una"
    if number.precedes(_PART_AFTER) and (not is_one or number.precedes("<in_the>")):
        return True
    if not number.precedes(STANDS_FREE):
        word = sentence.after(number.end, r"[a-z]{2,}")
        is_address = word and sentence.quote(word.end() - 1, word.end()).istitle()  # "at 12 Elm Row"
        return _follows_at(number) and not is_address and (not is_one or number.follows("<one_article>|AT"))
    if _follows_at(number) or sentence.is_cue(".* (?:<half>|<quarter>)", match[0]):
        return True
    if sentence.is_cue(r"N\d+ (?:<zero> )?N\d+", match[0]):  # "two thirty", but not "un diez por ciento"
        return not sentence.is_cue("<one> .*", match[0]) or number.follows("<one_article>")
    if number.follows(r"<measuring>(?: \w+){0,2}"):
        return False
    if number.follows("<from>|<roughly>"):  # as often a price
        return len(clock.readings) > 1 and number.follows(r"(?:<opening>|<day>)(?:,? \w+){1,3}")
    return number.follows("<after>|<before>|<by>")


def _follows_at(number: Number) -> bool:
    if number.follows("<hour_article>|(?:<after>|<before>) <one_article>"):
        return True
    return number.follows("<at>") and not number.follows("<loosely>|<roughly>")


def _times_in(sentence: Sentence, clocks: list[ClockMention], verdicts: list[Verdict]) -> list[ClockMention]:
    """The members of a list or range, such as "9, 9:30 or 10am", that are times."""
    pairs = list(enumerate(pairwise(clocks)))
    for place, (one, other) in pairs:
        between = sentence.before(one.start, "<between>(?: <the>)?")
        is_range = sentence.between(one.end, other.start, _LISTED if between else _THROUGH)
        if verdicts[place + 1] == "quantity" and is_range and _says(sentence, one, "<number>"):
            verdicts[place] = "quantity"  # "from 5 to 12 years"
        elif verdicts[place : place + 2] == ["unknown"] * 2 and _are_hours(sentence, one, other, is_range):
            verdicts[place : place + 2] = ["time", "time"]
    # A time makes times of its neighbours, unless a comma starts a new clause: "appointment 12, 14:00".
    for place, (_, other) in pairs:
        goes_on = not sentence.before(other.start, ",") or sentence.after(other.end, STANDS_FREE)
        if verdicts[place : place + 2] == ["time", "unknown"] and goes_on:
            verdicts[place + 1] = "time"
    for place, (one, _) in reversed(pairs):
        leads_in = not sentence.after(one.end, ",") or sentence.before(one.start, _LIST_START)
        if verdicts[place : place + 2] == ["unknown", "time"] and leads_in:
            verdicts[place] = "time"
    return [clock for clock, verdict in zip(clocks, verdicts, strict=True) if verdict == "time"]


def _are_hours(sentence: Sentence, one: ClockMention, other: ClockMention, is_range: bool) -> bool:
    """Whether two bare numbers are hours, as in "9-5" and "3 or 4 on Friday" but not in "ages 5-12"."""
    around = Number(sentence, one.start, other.end)
    if around.follows(rf"(?:<measuring>|{_LASTING}):?(?: (?!<day>)\w+){{0,2}}"):
        return False
    if not is_range:
        return around.follows("<day>:") or around.precedes("(?:<on> )?<day>")
    first, last = (int(re.findall(r"\d+", sentence.text[each.start : each.end])[0]) for each in (one, other))
    if _says(sentence, other, ".*<hours>"):  # "de 9 a 18 horas", but "de 2 a 3 horas"
        return first >= min(last, 7)
    return (
        first > last
        or (first <= 12 and around.follows(r"<from>|<between>|^\W*"))
        or around.follows(r"(?:<day>|<part>|<opening>|WEEKEND)\W{0,4}(?: ?\b\w+\b){0,3}")
        or around.precedes(r",? ?(?:<linking> ){0,2}(?:<day>|<opening>|WEEKEND)")
    )


def _says(sentence: Sentence, clock: ClockMention, rule: str) -> bool:
    return sentence.is_cue(rule, sentence.text[clock.start : clock.end])


def _with_its_words(
    sentence: Sentence, clock: ClockMention, parts: dict[int, DayPartMention]
) -> ClockMention:
    """Take in the article and the part of the day: "las 4 de la tarde" is 16:00 only."""
    after = sentence.after(clock.end, _PART_AFTER)
    beside = after or sentence.before(clock.start, "(?P<part><part>),? <at>")
    if article := sentence.before(clock.start, "<article_of_a_time>"):
        clock = replace(clock, start=article.start())
    if not beside or not clock.readings or (part := parts.get(beside.start("part"))) is None:
        return clock
    own_words = after and not sentence.pattern("<day>").search(after[0])
    return replace(clock, end=part.end if own_words else clock.end, readings=(clock.during(part),))
