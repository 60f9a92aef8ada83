"""The half of the check that is code: each number, time, date and link must stand in a source.

It compares values, and leaves to the verifier what a figure is given for.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import date, time, timedelta
from decimal import Decimal
from functools import cached_property, lru_cache

import phonenumbers
from babel import localedata
from babel.units import get_unit_name
from text_to_num import alpha2digit

from business.settings.schema import Settings
from business.text import fold
from business.text.languages import LANGUAGES
from business.when import Moment, find_moments
from tools.sources import Source

COMING_DAYS = 14
"""A reply may name the date of a day this near, as the calendar is common knowledge."""
PHONE_DIGITS = 7
UNIT_FACTORS = (60, 24, 7, 12)
"""Minutes in an hour, hours in a day, days in a week and months in a year."""

_LINK = re.compile(r"(?<![\w@./+-])(?:(?i:https?://)\S+|[\w+-][\w.+@-]*\.[a-z]{2,24}\b(?:[/?#]\S*)?)")
_PHONE = re.compile(r"(?<![\d.,])\d(?:[ ().-]{0,2}\d){6,16}")
_SIGN = r"[$€£¥₹]|\b(?:USD|EUR|GBP|BRL|MXN)\b"
_NUMBER = re.compile(
    rf"(?P<before>(?:{_SIGN})\s?)?"
    r"(?P<digits>\d{1,3}(?:[ \xa0\u202f]\d{3})+\b(?! ?\d)(?:,\d\d)?"
    r"|\d{1,15}(?:[.,]\d{1,15}){0,4})"
    rf"(?P<after>\s?(?:%|(?:{_SIGN})(?!\s?\d)))?"
    r"(?=[\s-]?(?P<word>[^\W\d]{1,12})|)"
)
_LIST_NUMBER = re.compile(r"(?m)^\s{0,4}\d{1,2}[.)] ")


@dataclass(frozen=True)
class Number:
    quote: str
    values: frozenset[Decimal]
    """Each way to read it: "1.250" is a thousand and more, or one and a bit."""
    unit: str
    """One of "money", "percent" and "duration", or empty where nothing beside it says."""


@dataclass
class Figures:
    """The figures of one text."""

    links: list[str] = field(default_factory=list)
    moments: list[tuple[str, Moment]] = field(default_factory=list)
    phones: list[str] = field(default_factory=list)
    numbers: list[Number] = field(default_factory=list)

    @cached_property
    def times(self) -> set[time]:
        return {at for _, moment in self.moments for at in moment.times}

    @cached_property
    def dates(self) -> set[date]:
        return {day for _, moment in self.moments for day in moment.dates}

    def values(self, unit: str | None = None) -> set[Decimal]:
        return {value for one in self.numbers if unit in (None, one.unit) for value in one.values}


class FigureCheck:
    """Compares figures for one reply, which is in `language` and written on `today`."""

    def __init__(self, settings: Settings, language: str, today: date) -> None:
        self._settings, self._language, self._today = settings, language, today
        self._read_already: dict[Source, Figures] = {}

    def unbacked(
        self, text: str, sources: Sequence[Source], asked: Source, *, states_a_fact: bool = True
    ) -> Iterator[tuple[str, str]]:
        """The kind and the words of each figure that neither the sources nor the asker gave.

        Whether the asker's own figure is only repeated, or vouched for, is for the verifier to say.
        """
        sources = [source for source in sources if source.kind not in ("customer", "question")]
        known, theirs = [self._of(source) for source in sources], self._of(asked)
        # Outside a fact, a number in words is most often an idiom: "mil gracias".
        said = self._read(_LIST_NUMBER.sub("", text), [self._language] if states_a_fact else [], least=3)
        links = [_bare(link) for figures in (*known, theirs) for link in figures.links]
        for link in said.links:
            if not any(re.match(re.escape(_bare(link)) + r"(?:[/?#]|$)", whole) for whole in links):
                yield "link", link
        for quote, moment in said.moments:
            if moment.dates and moment.weekday not in (None, *(day.weekday() for day in moment.dates)):
                yield "weekday", quote
            elif any(
                re.search(rf"(?<![\w:]){re.escape(quote)}(?![\w:])", one.text)
                for one in sources
                if not one.starts and not one.echoes
            ):
                continue
            elif moment.dates and not self._is_known_date(moment, [*known, theirs]):
                yield "date", quote
            elif moment.times and not moment.times & (theirs.times | self._times(said, sources)):
                yield "time", quote
        phones = [_digits(phone) for figures in (*known, theirs) for phone in figures.phones]
        dialled = [
            phone for phone in said.phones if any(_is_same_phone(_digits(phone), one) for one in phones)
        ]
        backed = self._backed_values(sources)
        has_own_price = any(one.unit == "money" and one.values & backed["money"] for one in said.numbers)
        for number in said.numbers:
            # The asker's price passes only beside the real one, and the count that staff suggest never does.
            may_repeat = has_own_price if number.unit == "money" else asked.kind == "customer"
            if not (
                number.values & backed[number.unit]
                or (may_repeat and number.values & theirs.values())
                or (not number.unit and any(number.quote in phone for phone in dialled))
                or (
                    not number.unit
                    and phonenumbers.is_emergency_number(number.quote, self._settings.country)
                    and len(number.quote) == 3
                )
            ):
                yield number.unit or "number", number.quote

    def gives(self, operand: str, sources: Sequence[Source], asked: Source) -> bool:
        """Whether a source has this operand of a calculation. The asker may give only a time."""
        known = [self._of(source) for source in sources if source.kind != "customer"]
        if ":" in operand:
            return any(
                f"{at:%H:%M}" == operand.zfill(5) for one in (*known, self._of(asked)) for at in one.times
            )
        value = Decimal(operand.rstrip("% "))
        if operand.endswith("%"):
            return any(value in (one.values("percent") or one.values("")) for one in known)
        return any(
            value in one.values() or value / 60 in one.values("duration") or value * 100 in one.values("")
            for one in known
        )

    def _is_known_date(self, moment: Moment, known: list[Figures]) -> bool:
        """A date between two that a source gives counts, as in "closed from 24 December to 2 January"."""
        spans = [(min(figures.dates), max(figures.dates)) for figures in known if figures.dates]
        spans.append((self._today - timedelta(days=1), self._today + timedelta(days=COMING_DAYS)))
        return any(first <= day <= last for day in moment.dates for first, last in spans)

    def _times(self, said: Figures, sources: Sequence[Source]) -> set[time]:
        """The sources' times of day. A free time counts only on the days that the text names, if any."""
        weekdays = {moment.weekday for _, moment in said.moments if moment.weekday is not None}
        times: set[time] = set()
        for source in sources:
            if source.starts:
                times |= {
                    start.time()
                    for start in source.starts
                    if start.date() in said.dates
                    or start.weekday() in weekdays
                    or not (said.dates or weekdays)
                }
            else:
                times |= self._of(source).times
        return times

    def _backed_values(self, sources: Sequence[Source]) -> dict[str, set[Decimal]]:
        backed: dict[str, set[Decimal]] = defaultdict(set)
        for source in sources:
            figures = self._of(source)
            plain = figures.values("")
            for unit in ("money", "percent"):  # a table or a tool may give a price with no sign
                backed[unit] |= figures.values(unit) or plain
            if source.kind == "tool":
                backed["money"] |= plain | {cents / 100 for cents in plain}
            backed[""] |= figures.values()
            backed["duration"] |= plain | figures.values("duration")
            for value in figures.values("duration"):
                for factor in UNIT_FACTORS:
                    backed["duration"] |= {
                        value * factor,
                        value / factor,
                        *(divmod(value, factor) if value > factor else ()),
                    }
            # In a language whose dates are not read, "le 2 mars à 15 heures" is only two numbers.
            if not self._language_is_read:
                backed[""] |= {Decimal(part) for at in figures.times for part in (at.hour, at.minute)}
                backed["duration"] |= {Decimal(at.hour) for at in figures.times}
                backed[""] |= {Decimal(part) for day in figures.dates for part in (day.day, day.year)}
        return backed

    @property
    def _language_is_read(self) -> bool:
        return self._language in LANGUAGES

    def _of(self, source: Source) -> Figures:
        if source not in self._read_already:
            text = source.text
            for echo in source.echoes:
                text = text.replace(echo, " ")
            languages = list(dict.fromkeys([*self._settings.languages, self._language]))
            self._read_already[source] = self._read(text, languages, least=0)
        return self._read_already[source]

    def _read(self, text: str, spelled_in: Sequence[str], *, least: int) -> Figures:
        """Numbers in words are read in the languages `spelled_in`, from `least` up."""
        found = Figures(links=[link.rstrip(".,;:!?)]\"'”") for link in _LINK.findall(text)])
        text = _LINK.sub("…", text)
        language = self._language if self._language_is_read else self._settings.languages[0]
        rest, position = [], 0
        for moment in find_moments(text, self._today, language=language, day_first=self._settings.day_first):
            found.moments.append((text[moment.start : moment.end], moment))
            rest.append(text[position : moment.start])
            position = max(position, moment.end)
        text = " … ".join([*rest, text[position:]])
        found.phones = _PHONE.findall(text)
        spellings = [alpha2digit(text, one, least) for one in spelled_in if one in LANGUAGES]
        matches = (match for spelling in spellings or [text] for match in _NUMBER.finditer(spelling))
        durations = _duration_words(self._language)
        found.numbers = list(dict.fromkeys(_number(match, durations) for match in matches))
        return found


@lru_cache(maxsize=64)
def _duration_words(language: str) -> frozenset[str]:
    """The first three letters of each unit of time, in the languages that are read and in this one."""
    locales = [*LANGUAGES, *([language] if language.isalpha() and localedata.exists(language) else [])]
    units = ("minute", "hour", "day", "week", "month", "year")
    names = (get_unit_name(f"duration-{unit}", "long", locale) for unit in units for locale in locales)
    return frozenset({fold(name or "")[:3] for name in names} | {"h", "hr", "hrs"}) - {""}


def _number(match: re.Match[str], durations: frozenset[str]) -> Number:
    digits, after = match["digits"], (match["after"] or "").strip()
    groups = re.split(r"\D", digits)
    readings = set()
    if all(len(group) == 3 for group in groups[1:]):
        readings.add("".join(groups))
    if len(groups) > 1 and all(len(group) == 3 for group in groups[1:-1]):
        readings.add(f"{''.join(groups[:-1])}.{groups[-1]}")
    unit = "percent" if after == "%" else "money" if after or match["before"] else ""
    unit = unit or "duration" * (fold(match["word"] or "")[:3] in durations)
    return Number(match[0].strip(), frozenset(map(Decimal, readings or groups)), unit)


def _bare(link: str) -> str:
    return re.sub(r"^(?:https?://)?(?:www\.)?", "", link.lower()).rstrip("/")


def _digits(phone: str) -> str:
    return re.sub(r"\D", "", phone).lstrip("0")


def _is_same_phone(said: str, known: str) -> bool:
    """With or without the country's code, or the area's."""
    shorter, longer = sorted((said, known), key=len)
    return len(shorter) >= PHONE_DIGITS and longer.endswith(shorter) and len(said) <= len(known) + 3
