"""Finding the figures in a text: links, days and times, phone numbers and other numbers."""

import re
from dataclasses import dataclass, field
from datetime import date, time
from decimal import Decimal
from functools import cached_property, lru_cache
from typing import Literal

from babel import localedata
from babel.numbers import get_currency_name
from babel.units import get_unit_name
from text_to_num import alpha2digit

from business.text import fold, words
from business.text.languages import DEFAULT_LANGUAGES, LANGUAGES
from business.when import Moment, find_moments

Unit = Literal["", "money", "percent", "duration"]

_LINK = re.compile(r"(?<![\w@./+-])(?:(?i:https?://)\S+|[\w+-][\w.+@-]*\.[a-z]{2,24}\b(?:[/?#]\S*)?)")
_PHONE = re.compile(r"(?<![\d.,])\d(?:[ ().-]{0,2}\d){6,16}")
_SIGN = r"[$€£¥₹]|\b(?:USD|EUR|GBP|BRL|MXN)\b"
_NUMBER = re.compile(
    rf"(?P<before>(?:{_SIGN})\s?)?"
    r"(?P<digits>\d{1,3}(?:[ \xa0\u202f]\d{3})+\b(?! ?\d)(?:,\d\d)?|\d{1,15}(?:[.,]\d{1,15}){0,4})"
    rf"(?P<after>\s?(?:%|(?:{_SIGN})(?!\s?\d)))?"
    r"(?=[\s-]?(?P<word>[^\W\d]{1,12})|)"
)
_LIST_NUMBER = re.compile(r"(?m)^\s{0,4}\d{1,2}[.)] |\d\ufe0f?\u20e3")


@dataclass(frozen=True)
class Number:
    quote: str
    values: frozenset[Decimal]
    """Each way to read it: "1.250" is a thousand and more, or one and a bit."""
    unit: Unit
    """Empty where nothing beside it says."""
    is_spelled: bool = False


@dataclass
class Figures:
    links: list[str]
    moments: list[tuple[str, Moment]] = field(default_factory=list)
    phones: list[str] = field(default_factory=list)
    """Each of its groups of digits is among the numbers too."""
    numbers: list[Number] = field(default_factory=list)

    @cached_property
    def times(self) -> set[time]:
        return {at for _, moment in self.moments for at in moment.times}

    @cached_property
    def dates(self) -> set[date]:
        return {day for _, moment in self.moments for day in moment.dates}

    def values(self, unit: Unit | None = None) -> set[Decimal]:
        return {value for one in self.numbers if unit in (None, one.unit) for value in one.values}


def read_figures(
    text: str, languages: tuple[str, ...], today: date, day_first: bool, currency: str
) -> Figures:
    """The text is in any of `languages`, the likeliest first. Only in those of LANGUAGES are words read."""
    found = Figures([link.rstrip(".,;:!?)]\"'”") for link in _LINK.findall(text)])
    text = _LINK.sub("…", _LIST_NUMBER.sub("", text.encode(errors="replace").decode()))
    readable = [language for language in languages if language in LANGUAGES]
    rest, position = [], 0
    for moment in find_moments(text, today, language=(readable or LANGUAGES)[0], day_first=day_first):
        found.moments.append((text[moment.start : moment.end], moment))
        rest.append(text[position : moment.start])
        position = max(position, moment.end)
    text, units = " … ".join([*rest, text[position:]]), _unit_words(languages, currency)
    for language in readable:  # or "por ciento" would be read as a hundred
        text = re.sub(rf"(?i)\b{get_unit_name('concentr-percent', 'long', language)}\b", "%", text)
    found.phones = _PHONE.findall(text)
    found.numbers = [_number(match, units) for match in _NUMBER.finditer(text)]
    in_digits = {number.quote for number in found.numbers}
    for language in readable:
        spelled = (_number(one, units, True) for one in _NUMBER.finditer(_in_digits(text, language)))
        found.numbers += [number for number in spelled if number.quote not in in_digits or number.unit]
    return found


def _in_digits(text: str, language: str) -> str:
    try:
        return str(alpha2digit(text, language, 0))
    except ValueError:  # the library has no number words for it
        return text


def as_count(quote: str, moment: Moment) -> set[Decimal]:
    """The number in a bare hour, which may be no time at all: "as many as 6" also reads as "às 6"."""
    digits = re.findall(r"\d+", quote)
    return {Decimal(digits[0])} if len(digits) == 1 and len(moment.times) > 1 else set()


def _number(match: re.Match[str], units: dict[str, Unit], is_spelled: bool = False) -> Number:
    groups, after = re.split(r"\D", match["digits"]), (match["after"] or "").strip()
    readings = set()
    if all(len(group) == 3 for group in groups[1:]):
        readings.add("".join(groups))
    if len(groups) > 1 and all(len(group) == 3 for group in groups[1:-1]):
        readings.add(f"{''.join(groups[:-1])}.{groups[-1]}")
    unit: Unit = "percent" if after == "%" else "money" if after or match["before"] else ""
    word = fold(match["word"] or "")
    unit = unit or units.get(word) or units.get(f"{word[:3]}*", "")
    return Number(match[0].strip(), frozenset(map(Decimal, readings or groups)), unit, is_spelled)


@lru_cache(maxsize=64)
def _unit_words(languages: tuple[str, ...], currency: str) -> dict[str, Unit]:
    """The currency's names, and how each unit of time begins ("min*"), in these and the default languages."""
    locales = [*DEFAULT_LANGUAGES, *(one for one in languages if one.isalpha() and localedata.exists(one))]
    found: dict[str, Unit] = dict.fromkeys(("h", "hr", "hrs"), "duration")
    for locale in locales:
        for unit in ("minute", "hour", "day", "week", "month", "year"):
            if name := get_unit_name(f"duration-{unit}", "long", locale):
                found[f"{fold(name)[:3]}*"] = "duration"
        names = " ".join(get_currency_name(currency, count, locale) for count in (1, 2))
        found |= dict.fromkeys((word for word in words(names) if len(word) > 3), "money")
    return found
