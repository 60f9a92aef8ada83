"""The grammar of days. Rules run from the most explicit to the least, and each takes the words that it reads."""

import re
from calendar import monthrange
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import date, timedelta

from business.when.mentions import Day
from business.when.sentence import Sentence, value
from business.when.vocabulary import pattern

Match = re.Match[str]

_DAY = r"(?P<d>(?:ORD|N)?\d{1,2})"
_MONTH = r"(?P<m>MONTH\d+)"
_YEAR = r"(?:(?:\.?,? (?:<of> )?|[-/])(?P<y>(?:19|20)\d\d|(?<=[-/])\d\d)<end>(?! [ap]m\b))?"
_NOT_A_TIME = r"(?! ?(?:[ap]m\b|<oclock>|<units>))"
_COUNT = r"<start>(?P<n>N?\d{1,3}|<one>) (?P<unit><days>|<weeks>|<months>)"
_PERIOD = r"(?P<unit><weeks>|<months>|WEEKEND)"
_SECTION = (
    r"(?:(?P<section><start_of>|<middle_of>|<end_of>|(?:ORD[1-4]|<last>) <weeks> <of>)[ -](?:<the> )?)?"
)
_WHICH = r"(?:(?P<which><this>|<next>|<following>|<last>) )?"
_WHICH_AFTER = (
    r"(?: (?P<which_after><after_next>|<next_after>(?! <weeks>| <months>)|<following>|<last>(?! \w)))?"
)


@dataclass
class DayReader:
    sentence: Sentence
    today: date
    current: date | None
    current_last: date | None
    day_first: bool
    expecting_day: bool
    found: list[Day] = field(default_factory=list)

    def read(self) -> list[Day]:
        rules: tuple[tuple[str, Callable[[Match], Day | None]], ...] = (
            (r"<start>(?P<y>\d{4})([-/.])(?P<m>\d\d?)\2(?P<d>\d\d?)(?!\d)", self._full_date),
            (r"<start>(?P<a>\d\d?)([-/.])(?P<b>\d\d?)\2(?P<y>\d{4}|\d\d)<end>", self._figures),
            (
                r"(?:<day_word> )?<start>(?P<a>\d\d?) ?/ ?(?P<b>\d\d?)<end>(?P<y>)" + _NOT_A_TIME,
                self._figures,
            ),
            (
                r"(?:(?<=WEEKDAY\d )|\bdia )(?P<a>\d\d?)\.(?P<b>\d|(?<=dia \d\d\.)\d\d)<end>(?P<y>)",
                self._figures,
            ),
            (
                rf"(?:<day_word> )?<start>{_DAY}(?:(?: day)? <of> |\.? |[-/.]){_MONTH}{_YEAR}",
                self._day_then_month,
            ),
            (
                rf"{_MONTH}(?:\.? (?:the |dia )?|[-/.]){_DAY}(?![\w%]|[:.]\d){_NOT_A_TIME}{_YEAR}",
                self._full_date,
            ),
            (r"\b(?P<word>DAY|AGO)(?P<n>\d)", self._near_day),
            (rf"(?:<within> ){_COUNT}(?:'? <from_now>)?(?! <counted_from> (?:<day>|WEEKDAY))", self._ahead),
            (rf"{_COUNT} (?:from now|(?P<back><ago>))", self._ahead),
            (r"<start>(?P<n><number>) (?P<w>WEEKDAY\d) from now", self._weekdays_ahead),
            (
                rf"{_WHICH}(?P<w>WEEKDAY\d)\.?,? (?:<the> |dia )?{_DAY}<end>{_NOT_A_TIME}",
                self._weekday_and_number,
            ),
            (rf"{_WHICH}(?P<w>WEEKDAY\d){_WHICH_AFTER}", self._weekday),
            (
                rf"(?:<within> )?{_COUNT} (?:<counted_from>|(?P<back><counted_back>)) (?:<the> )?<day>",
                self._counted,
            ),
            (rf"{_COUNT} (?:<later>|(?P<back><earlier>))(?! \w+ing\b| <the>| my)", self._shifted),
            (
                r"(?:(?:<the>|<on>) (?=\w+ (?:<later>|<earlier>))|(?=<following>|\w+ <following>|<next> <days>))"
                r"(?:<following> |<next> )?(?P<unit><days>|<weeks>)(?P<n>)"
                r"(?: (?:<later>|<following>|(?P<back><earlier>|anterior))(?! <next>| <the>| my| <of>)|(?! <later>| <earlier>))",
                self._shifted,
            ),
            (rf"{_SECTION}{_WHICH}{_PERIOD}{_WHICH_AFTER}", self._period),
            (rf"{_SECTION}{_MONTH}(?: (?:<of> )?(?P<y>20\d\d))?", self._month),
            (rf"(?:(?P<word>\bdia) )?<start>{_DAY}<end>(?: day)?{_NOT_A_TIME}", self._day_of_month),
            (r"<same_day>", self._same_day),
        )
        for rule, reader in rules:
            for match in self.sentence.find(rule):
                if day := reader(match):
                    self.sentence.take(day.start, day.end, "D")
                    self.found.append(day)
        return sorted(self.found, key=lambda day: day.start)

    def _full_date(self, match: Match) -> Day | None:
        return Day(*match.span(), self._date(match["y"], value(match["m"]), value(match["d"])))

    def _day_then_month(self, match: Match) -> Day | None:
        before, after = self.sentence.before, self.sentence.after
        if match["m"] == "MONTH5" and after(match.end(), "<not_a_month>"):
            return None
        # In "at 10 March 5th", the first number is the hour.
        dated_again = after(match.end(), r"(?:the )?ORD\d") or (
            before(match.start(), "<at>") and after(match.end(), "<number><end>")
        )
        return None if dated_again and not match["d"].startswith("ORD") else self._full_date(match)

    def _figures(self, match: Match) -> Day | None:
        day, month = int(match["a"]), int(match["b"])
        if max(day, month) > 39 or not (day and month):
            return None
        if not self.day_first:
            day, month = month, day
        if month > 12:  # "22/04" has one reading, whatever the locale
            day, month = month, day
        return Day(*match.span(), self._date(match["y"], month, day))

    def _date(self, year: str | None, month: int, day: int) -> date | None:
        if not year:
            # Only this year and the next: "February 29" should not quietly mean three years from now.
            dates = (_real(self.today.year + ahead, month, day) for ahead in (0, 1))
            return next((each for each in dates if each and each >= self.today), None)
        if len(year) == 2:
            return _real(int(year) + (2000 if 2000 + int(year) <= self.today.year + 10 else 1900), month, day)
        return _real(int(year), month, day) if 1900 <= int(year) < 2200 else None

    def _near_day(self, match: Match) -> Day:
        days = int(match["n"]) * (-1 if match["word"] == "AGO" else 1)
        return Day(*match.span(), self.today + timedelta(days))

    def _ahead(self, match: Match) -> Day:
        return Day(*match.span(), _moved(self.today, match))

    def _weekdays_ahead(self, match: Match) -> Day:
        first = on_or_after(self.today + timedelta(1), value(match["w"]))
        return Day(*match.span(), first + timedelta(weeks=value(match["n"]) - 1))

    def _counted(self, match: Match) -> Day | None:
        base = next((day for day in self.found if day.end == match.end()), None)
        if not base or not base.first:
            return None
        self.found.remove(base)
        return Day(*match.span(), _moved(base.first, match))

    def _shifted(self, match: Match) -> Day | None:
        if match["back"] and not self.current:
            return None
        day = _moved(self.current or self.today, match)
        if not match["n"] and _is("<weeks>", match["unit"]):
            return self._stretch(match, _monday(day), _monday(day) + timedelta(6))
        return Day(*match.span(), day)

    def _same_day(self, match: Match) -> Day | None:
        return Day(*match.span(), self.current, self.current_last) if self.current else None

    def _weekday(self, match: Match) -> Day:
        weekday, which = value(match["w"]), match["which"] or match["which_after"] or ""
        if _is("<last>", which):
            return Day(*match.span(), on_or_after(self.today - timedelta(7), weekday))
        if weeks := _steps(which):
            return Day(*match.span(), _monday(self.today) + timedelta(weekday, weeks=weeks))
        if which:
            return Day(*match.span(), on_or_after(self.today, weekday), weekday=weekday)
        # Whoever means today says "today". Once a day is being discussed, a weekday is in that day's week.
        start = self.today + timedelta(1)
        if self.current:
            start = max(start, self.current if self.current_last else _monday(self.current))
        return Day(*match.span(), on_or_after(start, weekday), weekday=weekday)

    def _weekday_and_number(self, match: Match) -> Day | None:
        after, number = self.sentence.after, value(match["d"])
        if after(match.end(), r"(?:<of> )?(?:<the> )?(?:<this> |<next> )?<months>|<counted>"):
            return None
        dates = [day for day in self._days_numbered(number, 15) if day.weekday() == value(match["w"])]
        surely_a_day = (
            match["d"].startswith("ORD")
            or (number > 23 and match["d"].isdigit())
            or self.sentence.before(match.start("d"), "the|dia")
            or after(match.end(), r",? ?(?:<at>|as) N?\d")
        )
        # "Friday 15" is the 15th if that is a Friday soon, and otherwise three in the afternoon.
        soon = dates and (dates[0] - self.today).days < 35 and (number > 12 or self.day_first)
        if self.sentence.before(match.start("d"), r"\b(?:as?|las?)") or not (surely_a_day or soon):
            return None
        return Day(*match.span(), dates[0] if dates else None)

    def _period(self, match: Match) -> Day | None:
        which = match["which"] or match["which_after"] or ""
        if not (which or match["section"] or match["unit"] == "WEEKEND"):
            return None
        steps = -1 if _is("<last>", which) else _steps(which)
        if _is("<months>", match["unit"]):
            return self._in_month(match, _months_on(self.today.replace(day=1), steps))
        monday = _monday(self.today) + timedelta(weeks=steps)
        first, last = 0, 6
        if match["unit"] == "WEEKEND":
            first = 5
        elif match["section"]:
            first, last = _section(match["section"], (0, 2), (1, 3), (3, 6))
        return self._stretch(match, monday + timedelta(first), monday + timedelta(last))

    def _month(self, match: Match) -> Day | None:
        """A month alone needs a preposition: April, May, Marco and Julio are also people."""
        alone = self.expecting_day and self.sentence.text.strip(" .?!") == match[0]
        cued = self.sentence.before(match.start(), "<in_month>|<next>|<this>")
        if not (match["section"] or match["y"] or alone or cued):
            return None
        month = value(match["m"])
        year = int(match["y"]) if match["y"] else self.today.year + (month < self.today.month)
        return self._in_month(match, date(year, month, 1))

    def _in_month(self, match: Match, month: date) -> Day:
        length = monthrange(month.year, month.month)[1]
        first, last, section = 1, length, match["section"] or ""
        if section.startswith("ORD"):
            first, last = 7 * value(section) - 6, 7 * value(section)
        elif pattern("<last> <weeks>").match(section):
            first = length - 6
        elif section:
            first, last = _section(section, (1, 10), (11, 20), (21, length))
        return self._stretch(match, month.replace(day=first), month.replace(day=last))

    def _stretch(self, match: Match, first: date, last: date) -> Day:
        return Day(*match.span(), max(first, self.today) if last >= self.today else first, last)

    def _day_of_month(self, match: Match) -> Day | None:
        if not (match["word"] or self._is_a_day(match)):
            return None
        number = value(match["d"])
        dates = self._days_numbered(number, 12)
        near = self.current or self.today
        day = min(dates, key=lambda each: abs(each - near), default=None)
        return Day(*match.span(), day, day_of_month=number)

    def _is_a_day(self, match: Match) -> bool:
        before, after = self.sentence.before, self.sentence.after
        start, end, number = match.start(), match.end(), match["d"]
        if after(end, "<counted>") or not 0 < value(number) < 40:
            return False
        if after(end, r"<of> (?:<the> )?<day>"):
            return not before(start, "<at>|<at_weak>") or number.startswith("ORD")
        ends = after(end, r"$|[^\w :]|<after_number>|<after>|<before>|<day>|[A-Z]{4}")
        if number.startswith("ORD"):
            if self.sentence.quote(start, end)[0].isdigit():
                return not before(start, r"\b(?:my|his|her|our|their|your|a)")
            # "The first" and "the second" usually pick from a list.
            if value(number) <= 3 and not self.expecting_day:
                return bool(ends and before(start, "on the"))
            return bool(ends and (before(start, "the|el") or self.expecting_day))
        if not ends or after(end, r"(?:<plus>|<minus>) (?:<half>|<quarter>)"):
            return False
        if before(start, r"\b(?:on|on the|el|del)") and (number.isdigit() or value(number) > 2):
            return True
        if before(start, r"\bthe") and value(number) > 12:
            return True
        timed = before(
            start, r"<at>|<after>|<before>|<between>|\b(?:as|las)|\d ?(?:h|-|<to>|<and>)|<day>,?|<past>"
        )
        counting = not number.isdigit() and value(number) <= 2 and self.sentence.text != number
        return self.expecting_day and not (timed or counting or after(end, r"(?:in the |<of> )?[A-Z]{4}"))

    def _days_numbered(self, number: int, months: int) -> list[date]:
        starts = (_months_on(self.today.replace(day=1), ahead) for ahead in range(months))
        dates = (_real(start.year, start.month, number) for start in starts)
        return [day for day in dates if day and day >= self.today]


def on_or_after(day: date, weekday: int) -> date:
    return day + timedelta((weekday - day.weekday()) % 7)


def _is(cue: str, words: str) -> bool:
    return bool(pattern(cue).fullmatch(words))


def _steps(which: str) -> int:
    return 2 if _is("<after_next>", which) else int(_is("<next>|<next_after>|<following>", which))


def _section(
    words: str, start: tuple[int, int], middle: tuple[int, int], end: tuple[int, int]
) -> tuple[int, int]:
    return start if _is("<start_of>", words) else middle if _is("<middle_of>", words) else end


def _real(year: int, month: int, day: int) -> date | None:
    try:
        return date(year, month, day)
    except ValueError:
        return None


def _monday(day: date) -> date:
    return day - timedelta(day.weekday())


def _months_on(day: date, months: int) -> date:
    year, month = divmod(day.year * 12 + day.month - 1 + months, 12)
    return date(year, month + 1, min(day.day, monthrange(year, month + 1)[1]))


def _moved(day: date, match: Match) -> date:
    count = value(match["n"]) if match["n"][-1:].isdigit() else 1
    if match.groupdict().get("back"):
        count = -count
    if _is("<months>", match["unit"]):
        return _months_on(day, count)
    return day + timedelta(count * (7 if _is("<weeks>", match["unit"]) else 1))
