"""Which days a time is given for, and whether a weekday fits its date."""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from datetime import date, timedelta
from functools import lru_cache
from typing import cast

from bot.agent.check.echoes import is_an_echo
from bot.agent.check.mentions import Mention
from bot.agent.check.passage import Part, Passage
from bot.agent.check.problem import Case, Problem
from bot.agent.check.vocabulary import DAYS_AHEAD, HOURS_WORDS, OFFER_WORDS, SHORT_WEEKDAYS, WEEKDAYS, any_of

NAMES = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
DateParts = tuple[int | None, int | None, int | None]

_THROUGH = r"(?: ?- ?| (?:to|through|thru|until|a|ao|al|ate|hasta(?: el)?) )"
_ANY_DAY = any_of(WEEKDAYS | SHORT_WEEKDAYS)
_NOT_ORDINAL = (
    r"(?! (?:opcao|opcion|via|sessao|sesion|consulta|visita|cita|vez|dose|parcela|opiniao|opinion|planta))"
)
_DAY = re.compile(
    rf"\b(?:(?P<first>{_ANY_DAY})s?(?:[ -]feiras?)?\.?{_THROUGH}(?P<last>{_ANY_DAY})s?(?:[ -]feiras?)?"
    rf"|(?P<one>{any_of(WEEKDAYS)})s?(?:[ -]feiras?)?{_NOT_ORDINAL}"
    rf"|(?P<short>{any_of(SHORT_WEEKDAYS)})(?=\.?[,:]? \(?\0)"
    r"|(?P<week>weekdays?|during the week|dias de semana|durante a semana|entre semana)"
    r"|(?P<weekend>weekends?|fi(?:m|ns|n|nes) de semana)"
    rf"|(?<!\bla )(?<!esta )(?P<ahead>{any_of(DAYS_AHEAD)}))\b"
)
_SAME_DAY = re.compile(r"[ ,.(:-]{0,3}(?:(?:is|e|es|the|el|a|on) )?\(?")
_OFFER = re.compile(rf"\b{OFFER_WORDS}\b")
_HOURS = re.compile(rf"\b(?:{HOURS_WORDS}|until|till|ate|hasta|from|desde|partir|now|agora|ahora)\b")
_BREAK = re.compile(
    r"\b(?:lunch|break|pause|clos\w+|almoco|intervalo|pausa|fecha\w*|almuerzo|comida|cerra\w+|descanso)\b"
)


@dataclass(frozen=True)
class Day:
    weekday: int
    on: date | None = None

    def fits(self, other: "Day") -> bool:
        return self.on == other.on if self.on and other.on else self.weekday == other.weekday


@dataclass(frozen=True)
class DayMention:
    start: int
    end: int
    days: tuple[Day, ...]
    any_one: bool = False
    """Whether one of the days is meant ("2/3", "at the weekend") rather than each ("Monday to Friday")."""
    written_date: Mention | None = None


def dates_meant(mention: Mention, today: date) -> list[date]:
    """A date with no year is the next such day, or one in the last two months."""
    found = []
    for year, month, day in cast(set[DateParts], mention.values("date")):
        if month:
            months = [(each, month) for each in ([year] if year else range(today.year - 1, today.year + 2))]
        else:
            months = [(today.year + at // 12, at % 12 + 1) for at in range(today.month - 1, today.month + 2)]
        earliest = date.min if year else today - timedelta(days=60 if month else 0)
        options = [each for parts in months if (each := _valid(*parts, day or 0)) and each >= earliest]
        found += options[: 1 if month else 2]
    return sorted(found)


def find_days(passage: Passage, today: date) -> list[DayMention]:
    found = []
    for match in _DAY.finditer(passage.prose):
        numbers = WEEKDAYS | SHORT_WEEKDAYS
        if match["ahead"]:
            on = today + timedelta(days=DAYS_AHEAD[match["ahead"]])
            days = [Day(on.weekday(), on)]
        elif match["first"]:
            first, last = numbers[match["first"]], numbers[match["last"]]
            days = [Day((first + step) % 7) for step in range((last - first) % 7 + 1)]
        elif match["week"] or match["weekend"]:
            days = [Day(weekday) for weekday in (range(5) if match["week"] else (5, 6))]
        else:
            days = [Day(numbers[match["one"] or match["short"]])]
        found.append(DayMention(*match.span(), tuple(days), any_one=bool(match["weekend"] or match["week"])))
    for mention in passage.mentions:
        if dates := dates_meant(mention, today):
            days = [Day(each.weekday(), each) for each in dates]
            found.append(DayMention(mention.start, mention.end, tuple(days), True, mention))
    return sorted(found, key=lambda each: each.start)


def named_twice(passage: Passage, days: list[DayMention]) -> Iterator[tuple[DayMention, DayMention]]:
    """Two names side by side for what should be one day: "Tuesday, March 2", "tomorrow (Tuesday)"."""
    paired = -1
    for at in range(1, len(days)):
        first, second = days[at - 1], days[at]
        kinds = {
            "date" if each.written_date else "near" if each.days[0].on else "weekday"
            for each in (first, second)
        }
        single = all(each.written_date or len(each.days) == 1 for each in (first, second))
        in_list = (
            paired == at - 1 and first.written_date and "(" not in passage.text[first.end : second.start]
        )
        if (
            len(kinds) == 2
            and single
            and not in_list
            and _SAME_DAY.fullmatch(passage.text, first.end, second.start)
        ):
            paired = at
            yield first, second


@lru_cache(maxsize=512)  # as `read_evidence` keeps the passages
def days_of_times(passage: Passage, today: date) -> dict[Mention, list[list[DayMention]]]:
    """For each time, the groups of days that it may be given for. None, where the text does not say."""
    by_clause = defaultdict(list)
    days = find_days(passage, today)
    vaguer = {min(pair, key=lambda each: each.days[0].on is not None) for pair in named_twice(passage, days)}
    for day in days:
        if day not in vaguer:
            by_clause[passage.clause_at(day.start)].append(day)
    result: dict[Mention, list[list[DayMention]]] = {}
    heading: list[DayMention] = []
    for sentence in passage.sentences:
        groups: list[tuple[list[Mention], list[DayMention]]] = []
        waiting: list[DayMention] = []
        for clause in passage.clauses(sentence):
            times, own = passage.mentions_in(clause, "time"), by_clause[clause]
            if passage.denies(clause) and not times:
                waiting = []
            elif not times and not waiting and groups and _goes_on(passage, groups[-1], clause, own):
                groups[-1][1].extend(own)
            elif not times:
                waiting += own
            else:
                groups.append((times, (waiting + own)[-7:]))
                waiting = []
        if not groups:
            heading = waiting if len(waiting) == 1 or passage.words(sentence).rstrip().endswith(":") else []
            continue
        if not any(named for _, named in groups):
            groups[0][1].extend(waiting[:7] or heading)
        _share_days(groups, result)
        if not re.match(r" ?[-•\0]", passage.words(sentence)):  # a heading goes on over a list
            heading = []
    return result


def _goes_on(
    passage: Passage, group: tuple[list[Mention], list[DayMention]], clause: Part, own: list[DayMention]
) -> bool:
    """Whether it is one more day for the last time: "5pm today or tomorrow, or 6pm on Friday"."""
    times, named = group
    if not (own and named and named[-1].start > times[0].start):
        return False
    is_joined = re.fullmatch(
        r" (?:or|and|ou|e|y) (?:on |n[oa] |el )?", passage.text[named[-1].end : own[0].start]
    )
    return bool(is_joined and re.match(r",? ?(?:or|and|ou|e|y|but)\b|[.?!]|$", passage.text[clause.end :]))


def _share_days(
    groups: list[tuple[list[Mention], list[DayMention]]], result: dict[Mention, list[list[DayMention]]]
) -> None:
    """A time with no day of its own takes the one before it, or one that trails a later time."""
    previous: list[DayMention] = []
    for times, named in groups:
        previous = named or previous
        for time in times:
            result[time] = [previous] if previous else []
    trailing: list[DayMention] = []
    for times, named in reversed(groups):
        if named:
            trailing = named if named[-1].start > times[0].start else []
        for time in times:
            if len(named) > 1 and named[0].start < time.start < named[-1].start:
                result[time] = [[each] for each in named]
            elif trailing and not named:
                result[time].append(trailing)


def day_problems(case: Case) -> Iterator[Problem]:
    reply = case.reply
    days = find_days(reply, case.today)
    for first, second in named_twice(reply, days):
        if not any(one.fits(other) for one in first.days for other in second.days):
            on = next(each.days[0].on for each in (second, first) if each.days[0].on) or case.today
            quote = reply.quote(Part(first.start, second.end))
            reason = f'"{quote}" names two different days: {on} is a {NAMES[on.weekday()]}. Correct it.'
            yield Problem("weekday", quote, reason)

    known: dict[Hashable, set[tuple[str, frozenset[Day]]]] = defaultdict(set)
    for passage in case.evidence:
        for time, groups in days_of_times(passage, case.today).items():
            given = [day for group in groups for each in group for day in each.days]
            role = "now" if passage.text.startswith("now:") else time.edge
            for value in time.values("time"):
                known[value].add((role, frozenset(given)))
    asked = find_days(case.question, case.today)
    topic = [asked] if len(asked) == 1 and not days and not reply.denies(Part(0, len(reply.text))) else []
    for time, groups in days_of_times(reply, case.today).items():
        sources = [source for value in time.values("time") for source in known[value]]
        if time.kind != "time" or not sources or is_an_echo(case, time):
            continue
        usable = [given for role, given in sources if _can_back(role, time, reply)]
        choices = groups or topic or [[]]
        if not usable or not any(all(_holds(each, usable) for each in group) for group in choices):
            quote = reply.quote(time)
            yield Problem(
                "wrong_day",
                quote,
                f'The sources have "{quote}", but not for the day or the purpose that the reply gives it. '
                "Use that day's own opening hours, and offer only times that a tool listed for that day.",
            )


def _can_back(role: str, time: Mention, reply: Passage) -> bool:
    """Opening hours are not free times, opening is not closing, and the present time is neither."""
    sentence = reply.sentence_at(time.start)
    words = reply.words(Part(max(sentence.start, time.start - 300), min(sentence.end, time.end + 300)))
    if role == "now":
        return bool(re.search(r"\b(?:now|currently|it's|it is|agora|ahora|son|sao)\b", words))
    if role and time.edge:
        return role == time.edge or bool(_BREAK.search(words))
    return not role or bool(_HOURS.search(words)) or not _OFFER.search(words)


def _holds(wanted: DayMention, sources: list[frozenset[Day]]) -> bool:
    fitting = [any(not given or any(map(day.fits, given)) for given in sources) for day in wanted.days]
    return any(fitting) if wanted.any_one else all(fitting)


def _valid(year: int, month: int, day: int) -> date | None:
    try:
        return date(year, month, day)
    except ValueError:
        return None
