"""The half of the check that is code: each number, time, date and link must stand in a source.

It compares values, and leaves to the verifier what a figure is given for.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import date, time, timedelta
from decimal import Decimal
from functools import lru_cache

import phonenumbers

from bot.agent.check.reading import Figures, Number, Unit, as_count, read_figures
from business.settings.schema import Settings
from business.text.languages import LANGUAGES
from business.when import Moment
from tools.sources import Source

COMING_DAYS = 14
"""A reply may name the date of a day this near, as the calendar is common knowledge."""
PHONE_DIGITS = 7
UNIT_FACTORS = (60, 24, 7, 12)
"""Minutes in an hour, hours in a day, days in a week and months in a year."""

Fault = tuple[str, str]
"""The kind of figure, and its words."""

# Only for the business's own texts, as it would keep an erased customer's words.
_read_once = lru_cache(maxsize=4096)(read_figures)


class FigureCheck:
    """Compares the figures of one reply, which is in `language` and written on `today`.

    A reply may repeat a figure of whoever `asked`. Whether it vouches for it is for the verifier to say.
    """

    def __init__(self, settings: Settings, language: str, today: date, asked: Source) -> None:
        self._settings, self._language, self._today, self._asked = settings, language, today, asked
        self._read: dict[Source, Figures] = {}

    def unbacked(self, text: str, sources: Sequence[Source], *, states_a_fact: bool = True) -> list[Fault]:
        said = read_figures(
            text, (self._language,), self._today, self._settings.day_first, self._settings.currency
        )
        # A small number in words is seldom a figure ("un cuarto"), and none is outside a fact.
        said.numbers = [
            one
            for one in said.numbers
            if not one.is_spelled or (states_a_fact and max(one.values) > (2 if one.unit else 4))
        ]
        if not (said.links or said.moments or said.numbers):
            return []
        sources = [source for source in sources if source != self._asked]
        return [*self._links(said, sources), *self._moments(said, sources), *self._numbers(said, sources)]

    def gives(self, operand: str, sources: Sequence[Source]) -> bool:
        """Whether a source has this operand of a calculation. The asker's time counts even if uncited."""
        if ":" in operand:
            times = (at for source in (*sources, self._asked) for at in self._of(source).times)
            return any(f"{at:%H:%M}" == operand.zfill(5) for at in times)
        known = [self._of(source) for source in sources]
        value = Decimal(operand.rstrip("% "))
        if operand.endswith("%"):
            return any(value in (one.values("percent") or one.values("")) for one in known)
        in_hours, in_cents = value / 60, value * 100
        return any(
            value in one.values() or in_hours in one.values("duration") or in_cents in one.values("")
            for one in known
        )

    def _links(self, said: Figures, sources: Sequence[Source]) -> Iterator[Fault]:
        for link in said.links:
            known = (_bare(one) for source in (*sources, self._asked) for one in self._of(source).links)
            if not any(re.match(re.escape(_bare(link)) + r"(?:[/?#]|$)", whole) for whole in known):
                yield "link", link

    def _moments(self, said: Figures, sources: Sequence[Source]) -> Iterator[Fault]:
        plain_texts = [source.text for source in sources if not source.starts and not source.echoes]
        for quote, moment in said.moments:
            if moment.dates and moment.weekday not in (None, *(day.weekday() for day in moment.dates)):
                yield "weekday", quote
            elif any(re.search(rf"(?<![\w:]){re.escape(quote)}(?![\w:])", text) for text in plain_texts):
                continue  # copied as it stands
            elif moment.dates and not self._is_known_date(moment, sources):
                yield "date", quote
            elif moment.times and not moment.times & self._times(said, sources):
                counts = {value for source in sources for value in self._of(source).values("")}
                if not as_count(quote, moment) & counts:
                    yield "time", quote
            elif not (moment.dates or moment.times) and moment.weekday is None:  # such as 30 February
                yield "date", quote

    def _is_known_date(self, moment: Moment, sources: Sequence[Source]) -> bool:
        """A date between two that a source gives counts, as in "closed from 24 December to 2 January"."""
        known = [dates for source in (*sources, self._asked) if (dates := self._of(source).dates)]
        near = (self._today - timedelta(days=1), self._today + timedelta(days=COMING_DAYS))
        return any(min(span) <= day <= max(span) for day in moment.dates for span in (*known, near))

    def _times(self, said: Figures, sources: Sequence[Source]) -> set[time]:
        """The known times of day. A free time counts only on the days that the text names, if any."""
        weekdays = {moment.weekday for _, moment in said.moments if moment.weekday is not None}
        times = set(self._of(self._asked).times)
        for source in sources:
            times |= {
                start.time()
                for start in source.starts
                if start.date() in said.dates or start.weekday() in weekdays or not (said.dates or weekdays)
            }
            times |= set() if source.starts else self._of(source).times
        return times

    def _numbers(self, said: Figures, sources: Sequence[Source]) -> Iterator[Fault]:
        theirs, backed = self._of(self._asked), self._backed_values(said, sources)
        known = [_digits(phone) for one in (*sources, self._asked) for phone in self._of(one).phones]
        phones = [phone for phone in said.phones if any(_is_same_phone(_digits(phone), one) for one in known)]
        has_own_price = any(one.unit == "money" and one.values & backed["money"] for one in said.numbers)
        for number in said.numbers:
            # The asker's price passes only beside the real one, and a count that staff suggest never does.
            may_repeat = has_own_price if number.unit == "money" else self._asked.kind == "customer"
            is_known = number.values & backed[number.unit] or (may_repeat and number.values & theirs.values())
            if not is_known and not self._is_dialled(number, phones):
                yield number.unit or "number", number.quote

    def _is_dialled(self, number: Number, known_phones: list[str]) -> bool:
        is_emergency = len(number.quote) == 3 and phonenumbers.is_emergency_number(
            number.quote, self._settings.country
        )
        return not number.unit and (is_emergency or any(number.quote in phone for phone in known_phones))

    def _backed_values(self, said: Figures, sources: Sequence[Source]) -> dict[Unit, set[Decimal]]:
        backed: dict[Unit, set[Decimal]] = defaultdict(set)
        for source in sources:
            figures = self._of(source)
            plain, durations = figures.values(""), figures.values("duration")
            backed[""] |= figures.values() | {one for found in figures.moments for one in as_count(*found)}
            backed["percent"] |= figures.values("percent") or plain
            backed["money"] |= figures.values("money") or plain  # a table may give a price with no sign
            if source.kind == "tool":
                backed["money"] |= plain | {cents / 100 for cents in plain}
            backed["duration"] |= plain | durations
            for value in durations:
                for factor in UNIT_FACTORS:
                    parts = divmod(value, factor) if value > factor else ()
                    backed["duration"] |= {value * factor, value / factor, *parts}
            if said.times:  # the first of "9, 9:15 or 3"
                backed[""] |= {Decimal(at.hour % 12 or 12) for at in figures.times}
            if self._language not in LANGUAGES:  # "le 2 mars à 15 heures" is then only two numbers
                clock = {Decimal(part) for at in figures.times for part in (at.hour, at.hour % 12, at.minute)}
                days = {Decimal(part) for day in figures.dates for part in (day.day, day.month, day.year)}
                backed[""] |= clock | days
                backed["duration"] |= clock | days
        return backed

    def _of(self, source: Source) -> Figures:
        if source not in self._read:
            text = source.text
            for echo in source.echoes:
                text = text.replace(echo, " ")
            languages = tuple(dict.fromkeys([self._language, *self._settings.languages]))
            read = _read_once if source.kind in ("document", "setting") else read_figures
            self._read[source] = read(
                text, languages, self._today, self._settings.day_first, self._settings.currency
            )
        return self._read[source]


def _bare(link: str) -> str:
    return re.sub(r"^(?:https?://)?(?:www\.)?", "", link.lower()).rstrip("/")


def _digits(phone: str) -> str:
    return re.sub(r"\D", "", phone).lstrip("0")


def _is_same_phone(said: str, known: str) -> bool:
    """With or without the country's code, or the area's."""
    shorter, longer = sorted((said, known), key=len)
    return len(shorter) >= PHONE_DIGITS and longer.endswith(shorter) and len(said) <= len(known) + 3
