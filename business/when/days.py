"""The grammar of days. Rules run from the most explicit to the least, and each takes the words it reads."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import date, timedelta

from business.when.arithmetic import (
    coming_days_numbered,
    monday_of,
    month_end,
    months_on,
    on_or_after,
    real_date,
)
from business.when.mentions import DayMention
from business.when.numbers import ACTIVITY, Number
from business.when.sentence import Sentence, value
from business.when.vocabulary import is_cue

Match = re.Match[str]
Rules = dict[str, Callable[[Match], DayMention | None]]

_DAY = r"(?P<d>(?:ORD|N)?\d{1,2})"
_MONTH = r"(?P<m>MONTH\d+)"
_WEEKDAY = r"(?P<w>WEEKDAY\d)"
_SHORT_YEAR = r"(?:(?<=/)|(?<=MONTH\d-)|(?<=MONTH\d\d-))\d\d"  # "12-Mar-27", but not "April 10-12"
_YEAR = rf"(?:(?:\.?,? (?:<of> )?|[-/])(?P<y>(?:19|20)\d\d|{_SHORT_YEAR})<end>)?"
_NOT_A_TIME = r"(?:(?<=ORD\d)|(?<=ORD\d\d)|(?![ -]?(?:[ap]m\b|<oclock>|<units>)))"
_COUNT = r"<start>(?P<n>N?\d{1,3}|<one>) (?P<unit><days>|<weeks>|<months>|<years>(?! old))"
_SECTION = (
    r"(?:(?P<section><start_of>|<middle_of>|<end_of>|(?:ORD[1-4]|<last>) <weeks> <of>)[ -](?:<the> )?)?"
)
_WHICH = r"(?:(?P<which><this>|<coming>|<next>|<following>|<last>) )?"
_WHICH_AFTER = (
    r"(?: (?P<which_after><after_next>|(?:<next_after>|<following>|<last>)(?! <weeks>| <months>)))?"
)
_JOINED = r" ?(?:-|<or>|<to>|<and>) ?(?:<the> )?(?:dia )?"

ISO = r"<start>(?P<y>\d{4})([-/.])(?P<m>(?:MONTH)?\d\d?)\2(?P<d>\d\d?)(?!\d)"
FIGURES_WITH_YEAR = r"<start>(?P<a>\d\d?)([-/.])(?P<b>\d\d?)\2(?P<y>\d{4}|\d\d)<end>"
FIGURES = r"(?:<day_word> )?<start>(?P<a>\d\d?) ?/ ?(?P<b>\d\d?)<end>(?P<y>)" + _NOT_A_TIME
# "Friday 7.6" and "dia 12.03"; elsewhere a dot makes a time or a price.
DOTTED = r"(?:(?<=WEEKDAY\d )(?=\d+\.\d\b)|\bdia )(?P<a>\d\d?)\.(?P<b>\d\d?)<end>(?P<y>)"
# The whole answer to "which day?", as in "12-3".
FIGURES_ALONE = r"^(?P<a>\d\d?)[-.](?P<b>\d\d?)\.?$(?P<y>)"
DAY_THEN_MONTH = rf"(?:<day_word> )?<start>{_DAY}(?:(?: day)? <of> |\.? |[-/.]){_MONTH}{_YEAR}"
MONTH_THEN_DAY = rf"{_MONTH}(?:[.,]? (?:the |dia )?|[-/.]){_DAY}(?![\w%]|[:.]\d){_NOT_A_TIME}{_YEAR}"
NUMBER_BEFORE_DATE = rf"<start>{_DAY}(?={_JOINED}(?P<date><day>))"
NUMBER_AFTER_DATE = rf"(?P<date><day>)(?:-| (?:<or>|<to>) (?:the )?){_DAY}<end>{_NOT_A_TIME}"
NEAR_DAY = r"\b(?P<word>DAY|AGO)(?P<n>\d)"
IN_SO_LONG = rf"<within> {_COUNT}(?:'? <from_now>)?(?! <counted_from> (?:<day>|WEEKDAY))"
FROM_NOW = rf"{_COUNT} (?:from now|(?P<back><ago>))"
WEEKDAYS_FROM_NOW = rf"<start>(?P<n><number>) {_WEEKDAY} from now"
WEEKDAY_AND_NUMBER = rf"{_WHICH}{_WEEKDAY}\.?,? (?:<the> |dia )?{_DAY}<end>{_NOT_A_TIME}"
NTH_WEEKDAY = (
    rf"(?P<nth>ORD[1-4]|<last>) {_WEEKDAY} (?:<of>|in) (?:{_MONTH}|(?:<the> )?{_WHICH}<months>{_WHICH_AFTER})"
)
WEEKDAY = _WHICH + _WEEKDAY + _WHICH_AFTER
COUNTED_FROM_DAY = (
    rf"(?:<within> )?{_COUNT} (?:<counted_from>|(?P<back><counted_back>)) (?:<the> )?(?P<date><day>)"
)
A_WEEK_ON = r"(?P<date><day>) (?P<unit>week)(?P<n>)(?=$|[^\w ]| <at>| <part>)"  # "Monday week"
SO_MUCH_LATER = rf"{_COUNT} (?:<later>|(?P<back><earlier>))(?! \w+ing\b| <the>| <of>| <owning>)"
THE_DAY_AFTER = r"the (?P<unit>day|week)(?P<n>) (?:after|(?P<back>before))(?! <next>| <the>| <owning>)"
THE_NEXT_DAY = (
    r"(?:(?:<following>|<next>(?= <days>)) |(?=\w+ (?:<following>|anterior)))"
    r"(?P<unit>day|dia|week|semana)\b(?P<n>)(?: <following>| (?P<back>anterior))?"
)
PERIOD = rf"{_SECTION}{_WHICH}(?P<unit><weeks>|<months>|WEEKEND){_WHICH_AFTER}"
MONTH = rf"{_SECTION}{_MONTH}(?: (?:<of> )?(?P<y>20\d\d))?"
DAY_OF_MONTH = rf"(?:(?P<word>\bdia) )?<start>{_DAY}<end>(?: day(?= of))?{_NOT_A_TIME}"


@dataclass
class DayReader:
    sentence: Sentence
    today: date
    current: date | None
    current_last: date | None
    day_first: bool
    expecting_day: bool
    found: dict[int, DayMention] = field(default_factory=dict)  # by where each ends

    def date_rules(self) -> Rules:
        """The rules for written dates, and for words such as "tomorrow"."""
        return {
            ISO: self._full_date,
            FIGURES_WITH_YEAR: self._figures,
            FIGURES: self._figures,
            DOTTED: self._figures,
            FIGURES_ALONE: lambda match: self._figures(match) if self.expecting_day else None,
            DAY_THEN_MONTH: self._day_then_month,
            MONTH_THEN_DAY: self._full_date,
            NUMBER_BEFORE_DATE: self._same_month,
            NUMBER_AFTER_DATE: self._same_month,
            NEAR_DAY: self._near_day,
        }

    def request_rules(self) -> Rules:
        """The rules for every day, week or month that a request names, with or without a date."""
        return self.date_rules() | {
            IN_SO_LONG: self._ahead,
            FROM_NOW: self._ahead,
            WEEKDAYS_FROM_NOW: self._weekdays_ahead,
            NTH_WEEKDAY: self._nth_weekday,
            WEEKDAY_AND_NUMBER: self._weekday_and_number,
            WEEKDAY: self._weekday,
            COUNTED_FROM_DAY: self._counted,
            A_WEEK_ON: self._counted,
            SO_MUCH_LATER: self._shifted,
            THE_DAY_AFTER: self._shifted,
            THE_NEXT_DAY: self._shifted,
            PERIOD: self._period,
            MONTH: self._month,
            DAY_OF_MONTH: self._day_of_month,
            "<same_day>": self._same_day,
        }

    def read(self, rules: Rules) -> list[DayMention]:
        for rule, reader in rules.items():
            for match in self.sentence.find(rule):
                if day := reader(match):
                    self.sentence.take(day.start, day.end, "D")
                    self.found[day.end] = day
        return sorted(self.found.values(), key=lambda day: day.start)

    def _full_date(self, match: Match) -> DayMention:
        day = self._date(match["y"], value(match["m"]), value(match["d"]))
        return DayMention(*match.span(), day, yearless=not match["y"])

    def _day_then_month(self, match: Match) -> DayMention | None:
        words = Number(self.sentence, *match.span())
        if match["m"] == "MONTH5" and words.precedes("<not_a_month>"):
            return None
        # In "at 10 March 5th", the first number is the hour.
        dated_again = words.precedes(r"(?:the )?ORD\d") or (
            words.follows("<at>") and words.precedes("<number><end>")
        )
        return None if dated_again and not match["d"].startswith("ORD") else self._full_date(match)

    def _figures(self, match: Match) -> DayMention | None:
        day, month = int(match["a"]), int(match["b"])
        if max(day, month) > 39 or not (day and month):
            return None
        if not self.day_first:
            day, month = month, day
        if month > 12:  # "22/04" has one reading, whatever the locale
            day, month = month, day
        return DayMention(*match.span(), self._date(match["y"], month, day), yearless=not match["y"])

    def _date(self, year: str | None, month: int, day: int) -> date | None:
        if not year:  # this year or next only: "February 29" must not mean three years from now
            dates = (real_date(self.today.year + ahead, month, day) for ahead in (0, 1))
            return next((each for each in dates if each and each >= self.today), None)
        number = int(year)
        if len(year) == 2:
            number += 2000 if 2000 + number <= self.today.year + 10 else 1900
        return real_date(number, month, day) if 1900 <= number < 2200 else None

    def _same_month(self, match: Match) -> DayMention | None:
        """Read a day that borrows its month: the 10 of "10-12 April", and the 12 of "April 10-12"."""
        other, number = self.found.get(match.end("date")), value(match["d"])
        if not other or not other.first or self.sentence.before(match.start("d"), "<at>"):
            return None
        in_order = number < other.first.day if match.start("d") < other.start else number > other.first.day
        day = real_date(other.first.year, other.first.month, number)
        return DayMention(*match.span("d"), day, yearless=other.yearless) if in_order and day else None

    def _near_day(self, match: Match) -> DayMention:
        days = int(match["n"]) * (-1 if match["word"] == "AGO" else 1)
        return DayMention(*match.span(), self.today + timedelta(days))

    def _ahead(self, match: Match) -> DayMention:
        return DayMention(*match.span(), _moved(self.today, match), roughly=True)

    def _weekdays_ahead(self, match: Match) -> DayMention:
        first = on_or_after(self.today + timedelta(1), value(match["w"]))
        return DayMention(*match.span(), first + timedelta(weeks=value(match["n"]) - 1))

    def _nth_weekday(self, match: Match) -> DayMention:
        month = self._first_of_month(match)
        week = month_end(month) - timedelta(6)
        if match["nth"].startswith("ORD"):
            week = month + timedelta(weeks=value(match["nth"]) - 1)
        return DayMention(*match.span(), on_or_after(week, value(match["w"])))

    def _counted(self, match: Match) -> DayMention | None:
        base = self.found.get(match.end("date"))
        if not base or not base.first:
            return None
        del self.found[base.end]
        return DayMention(*match.span(), _moved(base.first, match))

    def _shifted(self, match: Match) -> DayMention | None:
        if (match["back"] and not self.current) or self.sentence.before(match.start(), ACTIVITY):
            return None
        day = _moved(self.current or self.today, match)
        if not match["n"] and is_cue("<weeks>", match["unit"]):
            return self._stretch(match, monday_of(day), monday_of(day) + timedelta(6))
        return DayMention(*match.span(), day)

    def _same_day(self, match: Match) -> DayMention | None:
        return DayMention(*match.span(), self.current, self.current_last) if self.current else None

    def _weekday(self, match: Match) -> DayMention:
        weekday, weeks = value(match["w"]), _steps(match)
        if weeks < 0:
            return DayMention(*match.span(), on_or_after(self.today - timedelta(7), weekday))
        if weeks:
            day = monday_of(self.today) + timedelta(weekday, weeks=weeks)
            return DayMention(*match.span(), day, weekday=weekday)
        # Whoever means today says "today" or "this Friday".
        start = self.today if is_cue("<this>", match["which"] or "") else self.today + timedelta(1)
        if self.current and not match["which"]:  # once a day is being discussed, stay in its week
            start = max(start, self.current if self.current_last else monday_of(self.current))
        return DayMention(*match.span(), on_or_after(start, weekday), weekday=weekday)

    def _weekday_and_number(self, match: Match) -> DayMention | None:
        around, number = Number(self.sentence, *match.span("d")), value(match["d"])
        if around.follows(r"\b(?:as?|las?)") or around.precedes(r"(?:<of> )?(?:\w+ ){0,2}<months>|<counted>"):
            return None
        coming = coming_days_numbered(self.today, number, 15)
        dates = [day for day in coming if day.weekday() == value(match["w"])]
        surely_a_day = (
            match["d"].startswith("ORD")
            or (match["d"].isdigit() and number > (12 if self.sentence.language == "en" else 23))
            or around.follows(r"\b(?:the|dia)")
            or around.precedes(r",? ?(?:<at>|as) N?\d")
        )
        # "Sexta 15" is the 15th if that is a Friday soon, and otherwise three in the afternoon.
        soon = dates and (dates[0] - self.today).days < 35 and self.sentence.language != "en"
        if surely_a_day or (soon and not around.precedes(r"<plus>|<minus>|(?:<of> )?[A-Z]{4}")):
            return DayMention(*match.span(), dates[0] if dates else None)
        return None

    def _period(self, match: Match) -> DayMention | None:
        if not (match["which"] or match["which_after"] or match["section"] or match["unit"] == "WEEKEND"):
            return None
        if is_cue("<months>", match["unit"]):
            return self._in_month(match)
        monday = monday_of(self.today) + timedelta(weeks=_steps(match))
        first, last = 0, 6
        if match["unit"] == "WEEKEND":
            first = 5
        elif match["section"]:
            first, last = ((0, 2), (1, 3), (3, 6))[_third(match["section"])]
        return self._stretch(match, monday + timedelta(first), monday + timedelta(last))

    def _month(self, match: Match) -> DayMention | None:
        """Read a month with no day. It needs a preposition, as April, May, Marco and Julio are also names."""
        alone = self.expecting_day and self.sentence.text.strip(" .?!") == match[0]
        cued = self.sentence.before(match.start(), "<in_month>|<next>|<this>")
        if match["section"] or match["y"] or alone or cued:
            return self._in_month(match)
        return None

    def _first_of_month(self, match: Match) -> date:
        if not match.groupdict().get("m"):  # "next month"
            return months_on(self.today.replace(day=1), _steps(match))
        month, year = value(match["m"]), match.groupdict().get("y")
        return date(int(year) if year else self.today.year + (month < self.today.month), month, 1)

    def _in_month(self, match: Match) -> DayMention:
        month = self._first_of_month(match)
        first, last, section = 1, month_end(month).day, match["section"] or ""
        if section.startswith("ORD"):
            first, last = 7 * value(section) - 6, 7 * value(section)
        elif is_cue("<last> <weeks> <of>", section):
            first = last - 6
        elif section:
            first, last = ((1, 10), (11, 20), (21, last))[_third(section)]
        return self._stretch(match, month.replace(day=first), month.replace(day=last))

    def _stretch(self, match: Match, first: date, last: date) -> DayMention:
        return DayMention(*match.span(), max(first, self.today) if last >= self.today else first, last)

    def _day_of_month(self, match: Match) -> DayMention | None:
        around, number = Number(self.sentence, *match.span()), value(match["d"])
        if not (match["word"] or around.is_a_day(match["d"], expected=self.expecting_day)):
            return None
        near = self.current or self.today
        coming = coming_days_numbered(self.today, number, 12)
        day = min(coming, key=lambda each: abs(each - near), default=None)
        return DayMention(*match.span(), day, day_of_month=number)


def _steps(match: Match) -> int:
    """How many weeks or months on "next", "last" or "after next" is."""
    which = match["which"] or match["which_after"] or ""
    if is_cue("<last>", which):
        return -1
    if is_cue("<after_next>", which):
        return 2
    return int(is_cue("<next>|<next_after>|<following>", which))


def _third(section: str) -> int:
    return 0 if is_cue("<start_of>", section) else 1 if is_cue("<middle_of>", section) else 2


def _moved(day: date, match: Match) -> date:
    count = value(match["n"]) if match["n"][-1:].isdigit() else 1
    if match.groupdict().get("back"):
        count = -count
    if is_cue("<months>|<years>", match["unit"]):
        return months_on(day, count * (12 if is_cue("<years>", match["unit"]) else 1))
    return day + timedelta(count * (7 if is_cue("<weeks>", match["unit"]) else 1))
