"""The dates of holidays, by the names that people and the `holidays` library have for them."""

import re
from datetime import date, timedelta
from functools import lru_cache
from typing import NamedTuple

from dateutil.easter import easter

from business.hours import Days
from business.text import fold
from business.text.languages import LANGUAGES
from business.when.vocabulary import Phrase, Phrases, phrase_of

_FIXED = re.compile(r"(\d\d)-(\d\d)")
_FROM_EASTER = re.compile(r"EASTER([+-]\d+)(?: ([+-]\d+))?")


class _Calendar(NamedTuple):
    dates: dict[Phrase, set[date]]  # by each holiday's name in each language that is read
    regions: tuple[str, ...]


class Holidays:
    """Those of one country, from last year to next. With no country, only those kept everywhere."""

    def __init__(self, country: str, year: int) -> None:
        self.country, self._years = country, range(year - 1, year + 2)
        self._national, self._regions = _calendar(country, None, self._years)
        self.phrases = Phrases(dict.fromkeys(self._national, "HOLIDAY"))

    def days(self, name: Phrase, key: str, since: date) -> Days | None:
        """The first time from `since` on. `key` is the name's own in dates.toml, if it has one."""
        if name in self._national:
            return _first_run(self._national[name], since)
        if fixed := _FIXED.fullmatch(key):
            return _first_run({date(year, int(fixed[1]), int(fixed[2])) for year in self._years}, since)
        if moving := _FROM_EASTER.fullmatch(key):
            offsets = range(int(moving[1]), int(moving[2] or moving[1]) + 1)
            return _first_run(
                {easter(year) + timedelta(each) for year in self._years for each in offsets}, since
            )
        name = phrase_of(fold(key))
        if name in self._national:
            return _first_run(self._national[name], since)
        # The business's region is not known, so the regions that keep it must agree.
        regional = (_calendar(self.country, region, self._years).dates for region in self._regions)
        found = {_first_run(calendar[name], since) for calendar in regional if name in calendar}
        return found.pop() if len(found) == 1 else None


holidays_of = lru_cache(maxsize=64)(Holidays)


def is_fixed(key: str) -> bool:
    return bool(_FIXED.fullmatch(key))


def _first_run(days: set[date], since: date) -> Days | None:
    first = last = min((day for day in days if day >= since), default=None)
    while last and last + timedelta(1) in days:
        last += timedelta(1)
    return Days(first, last) if first and last else None


@lru_cache(maxsize=256)
def _calendar(country: str, region: str | None, years: range) -> _Calendar:
    if not country:
        return _Calendar({}, ())
    from holidays import country_holidays  # takes a tenth of a second, which most commands have no use for

    try:
        blank = country_holidays(country)
    except NotImplementedError:
        return _Calendar({}, ())
    dates: dict[Phrase, set[date]] = {}
    for language in [each for each in blank.supported_languages if each[:2] in LANGUAGES] or [""]:
        calendar = country_holidays(
            country, region, years, observed=False, language=language, categories=blank.supported_categories
        )
        for day in calendar:
            for name in calendar.get_list(day):
                dates.setdefault(phrase_of(fold(name)), set()).add(day)
    return _Calendar(dates, tuple(blank.subdivisions))
