"""From the mentions in a message to the one day and time, or range, that it asks for."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime, time, timedelta
from typing import Literal

from business.hours import Span
from business.when.clocks import ClockReader
from business.when.days import DayReader, on_or_after
from business.when.mentions import WHOLE_DAY, Clock, Day, Mention, Part
from business.when.sentence import Sentence
from business.when.wanted import Wishes

Hours = Callable[[date], Sequence[Span]]

# Longer than any chat message; the bound keeps a pasted document from costing seconds.
LONGEST_TEXT = 10_000
# Without opening hours to go by, "at 8" is in the morning and "at 7" in the evening.
USUAL_HOURS = Span(8 * 60, 20 * 60)
# "After the 12th" is given this many days to search.
OPEN_ENDED = timedelta(days=14)

_LINK = r"(?: ?(?:<linking>|dia)){0,3}"


@dataclass(frozen=True)
class When:
    day: date | None = None
    last_day: date | None = None  # set for a range of days
    at: time | None = None
    after: time | None = None
    before: time | None = None
    earliest: bool = False
    rest: str = ""  # the text without the date and time words
    invalid: str = ""  # words that name a date or time which does not exist

    def __bool__(self) -> bool:
        return bool(self.day or self.has_time or self.earliest or self.invalid)

    @property
    def has_time(self) -> bool:
        return (self.at, self.after, self.before) != (None, None, None)

    def updated(self, newer: "When") -> "When":
        """Apply a correction. What it does not restate stays, except that an exact time and "earliest" exclude each other."""
        days = newer if newer.day else self
        times = newer if newer.has_time else self
        at = None if newer.earliest and newer.at is None else times.at
        earliest = (newer.earliest or self.earliest) and at is None
        return When(
            days.day, days.last_day, at, times.after, times.before, earliest, newer.rest, newer.invalid
        )


def read_when(
    text: str,
    now: datetime,
    *,
    language: str = "en",
    day_first: bool = False,
    hours: Hours | None = None,
    expecting: Literal["day", "time"] | None = None,
    current: When | None = None,
) -> When:
    """Read the day and time that a message asks for. `now` is in the business's zone.

    `expecting` is what was just asked, so that a bare number can be read. `current` is what the
    booking has so far, for "an hour later"; the result holds only what this message says.
    """
    current, today = current or When(), now.date()
    sentence = Sentence(text[:LONGEST_TEXT], language[:2].lower())
    so_far = datetime.combine(today, current.at) if current.at else None
    times = ClockReader(sentence, now, so_far, expecting == "time")
    times.read_moments()
    days = DayReader(sentence, today, current.day, current.last_day, day_first, expecting == "day").read()
    days = sorted(days + times.days, key=lambda day: day.start)
    times.read_clocks()

    wishes = Wishes(sentence, [*days, *times.clocks, *times.parts])
    clocks, parts = wishes.wanted(times.clocks), wishes.wanted(times.parts)
    # "I can't before 3" is a wish for a time after 3.
    clocks = clocks or [clock for clock in times.clocks if _bound(sentence, clock)]
    day = _choose_day(
        sentence, wishes.wanted(days) or (wishes.spared(days) if clocks or parts else []), today
    )
    dial = _Dial(now, day.first if day else current.day, hours, current)
    when = _choose_time(sentence, clocks, parts, dial, wishes)
    if day and day.first:
        when = replace(when, day=day.first, last_day=day.last if day.last != day.first else None)
    elif day:
        when = replace(when, invalid=sentence.quote(day.start, day.end))

    earliest = list(sentence.find("EARLIEST"))
    for match in earliest:
        sentence.use(*match.span())
    rest = sentence.rest() + text[LONGEST_TEXT:]
    return replace(when, earliest=bool(earliest) and when.at is None, rest=rest)


def _choose_day(sentence: Sentence, days: list[Day], today: date) -> Day | None:
    """The last day named wins, unless it narrows or extends the one before."""
    days = [day for day in days if not day.first or (day.last or day.first) >= today] or days
    chosen = None
    for day in days:
        chosen = (
            (_narrowed(sentence, chosen, day) or _extended(sentence, chosen, day) or day) if chosen else day
        )
    if not chosen or not chosen.first or chosen.last:
        return chosen
    if sentence.before(chosen.start, r"(?<!the )\b(?:after|depois d[eoa]|despues del?)(?: <the>)?"):
        return replace(chosen, first=chosen.first + timedelta(1), last=chosen.first + OPEN_ENDED)
    if sentence.before(chosen.start, r"a partir d\w+(?: <the>)?") or sentence.after(chosen.end, "<onwards>"):
        return replace(chosen, last=chosen.first + OPEN_ENDED)
    if sentence.before(chosen.start, r"\b(?:before|antes d\w+)(?: <the>)?") and chosen.first > today:
        return replace(chosen, first=today, last=chosen.first - timedelta(1))
    return chosen


def _narrowed(sentence: Sentence, one: Day, other: Day) -> Day | None:
    """Two mentions of one day: "Tuesday next week", "in March, on the 5th", "Friday, July 6"."""
    if sentence.between(one.end, other.start, f",? ?(?:<or>|<to>|<and>){_LINK}"):
        return None
    close = sentence.between(one.end, other.start, rf"[-,.(]?{_LINK}(?: ?(?:<time>|<part>){_LINK})?")
    for part, whole in ((one, other), (other, one)):
        if not whole.first or part.last:
            continue
        both = Day(one.start, other.end, whole.first)
        if whole.last and part.weekday is not None:
            # "Monday this week" on a Friday is gone; the coming Monday is the only useful reading.
            return replace(both, first=on_or_after(whole.first, part.weekday))
        if whole.last and part.day_of_month:
            dates = (
                whole.first.replace(day=1) + timedelta(n)
                for n in range((whole.last - whole.first.replace(day=1)).days + 1)
            )
            return replace(
                both, first=next((day for day in reversed(list(dates)) if day.day == part.day_of_month), None)
            )
        if close and part.weekday is not None and whole.weekday is None:
            return both
    return None


def _extended(sentence: Sentence, one: Day, other: Day) -> Day | None:
    """A range: "Tuesday or Wednesday", "from Monday to Thursday"."""
    either = sentence.between(one.end, other.start, f",? ?(?:<or>|<and>|/){_LINK}")
    through = sentence.between(one.end, other.start, f"(?:<to>|-){_LINK}") and not _is_moved(sentence, one)
    if not (one.first and other.first and (either or through)):
        return None
    if through and other.weekday is not None:
        other = replace(other, first=on_or_after(one.first, other.weekday))
    ends = [end for end in (one.first, one.last, other.first, other.last) if end]
    sentence.use(one.start, other.end)
    return Day(one.start, other.end, min(ends), max(ends))


def _is_moved(sentence: Sentence, mention: Mention) -> bool:
    return bool(sentence.before(mention.start, r"<changing>(?: (?!to\b|between|entre)[\w']+){0,7}"))


@dataclass
class _Dial:
    """Settles whether "at 3" is three in the morning or in the afternoon."""

    now: datetime
    day: date | None
    hours: Hours | None
    current: When

    def read(self, clock: Clock, parts: list[Part]) -> int:
        if parts:
            part = min(parts, key=lambda part: min(abs(part.start - clock.end), abs(clock.start - part.end)))
            readings = clock.readings
            if (
                len(readings) == 1
                and 60 <= readings[0] < 720
                and part.window.dial_from >= 11
                and part.start - clock.end in range(10)
            ):
                readings = (readings[0], readings[0] + 720)  # "03:00 in the afternoon"
            return min(readings, key=lambda minutes: (minutes - part.window.dial_from * 60) % WHOLE_DAY)
        return max(clock.readings, key=self._likelihood)

    def _likelihood(self, minutes: int) -> tuple[bool, ...]:
        near = self.current.at or self.current.after or self.current.before
        passed = self.day == self.now.date() and minutes < self.now.hour * 60 + self.now.minute
        return (
            any(span.start <= minutes <= span.end for span in self._spans()),
            near is not None and abs(near.hour * 60 + near.minute - minutes) <= 180,
            not passed and 6 * 60 <= minutes <= 22 * 60,
            USUAL_HOURS.start <= minutes < USUAL_HOURS.end,
        )

    def _spans(self) -> Sequence[Span]:
        if not self.hours:
            return []
        week = (self.now.date() + timedelta(ahead) for ahead in range(7))
        return (self.day and self.hours(self.day)) or [span for day in week for span in self.hours(day)]


def _choose_time(
    sentence: Sentence, clocks: list[Clock], parts: list[Part], dial: _Dial, wishes: Wishes
) -> When:
    if not clocks:
        return _window(sentence, parts) if parts else When()
    clock = clocks[-1]
    if not clock.readings:
        return When(invalid=sentence.quote(clock.start, clock.end))
    if len(clocks) > 1 and clocks[-2].readings and (pair := _pair(sentence, clocks[-2], clock, parts, dial)):
        return pair
    minutes, bound = dial.read(clock, parts), _bound(sentence, clock)
    if not bound:
        return When(at=_time(minutes))
    # "Not until 3" and "not before 3" both mean after it.
    if (bound == "after") != wishes.refuses(clock):
        return When(after=_time(minutes))
    opens = parts[-1].window.after if parts else None
    return When(after=time(opens) if opens and opens * 60 < minutes else None, before=_time(minutes))


def _pair(sentence: Sentence, one: Clock, other: Clock, parts: list[Part], dial: _Dial) -> When | None:
    """A window: "between 2 and 4", "2-4pm", "3 or 4", "after 2 but before 5"."""
    gap = rf"(?:{_LINK} ?<part> )?(?:-|<to>|<and>|<or>){_LINK}"
    joined = sentence.between(one.end, other.start, gap) and not _is_moved(sentence, one)
    bounds = (_bound(sentence, one), _bound(sentence, other))
    if bounds == ("before", "after"):
        one, other = other, one
    elif not joined and bounds != ("after", "before"):
        return None
    either = sentence.between(one.end, other.start, f"<or>{_LINK}")
    start, end = dial.read(one, parts), dial.read(other, parts)
    if not either:
        if len(other.readings) == 1 and len(one.readings) == 2:
            start = max((minutes for minutes in one.readings if minutes < end), default=start)
        end = min((minutes for minutes in other.readings if minutes > start), default=end)
    elif len(other.readings) == 1:
        start = min(one.readings, key=lambda minutes: abs(minutes - end))
    if joined:
        sentence.use(min(one.start, other.start), max(one.end, other.end))
    if either:
        # `before` is not included, and the later of the two is wanted too.
        return When(after=_time(min(start, end)), before=_time(min(max(start, end) + 1, WHOLE_DAY - 1)))
    return When(after=_time(start), before=_time(end) if end > start else None)


def _window(sentence: Sentence, parts: list[Part]) -> When:
    after, before, _ = parts[-1].window
    if len(parts) > 1 and sentence.between(parts[-2].end, parts[-1].start, f"(?:<or>|<and>|/){_LINK}"):
        other = parts[-2].window
        after = min(after, other.after) if after and other.after else None
        before = max(before, other.before) if before and other.before else None
    return When(after=time(after) if after else None, before=time(before) if before else None)


def _bound(sentence: Sentence, clock: Clock) -> Literal["after", "before"] | None:
    lead = r"(?: <the>| about| around)?(?: <part>)?"
    # "No later than" ends like "later than", so the longer phrase decides.
    after = sentence.before(clock.start, "<after>" + lead)
    before = sentence.before(clock.start, "<before>" + lead)
    if before and (not after or before.start() < after.start()):
        return "before"
    if after and not (after[0].startswith("from") and _is_moved(sentence, clock)):
        return "after"
    if sentence.after(clock.end, "<onwards>"):
        return "after"
    return "before" if sentence.after(clock.end, "<at_latest>") else None


def _time(minutes: int) -> time:
    return time(*divmod(minutes, 60))
