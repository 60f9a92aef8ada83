"""The grammar of times of day. Which half of the day "at 3" means is settled later, with the opening hours."""

import re
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta

from business.when.mentions import HALF_DAY, PARTS_OF_DAY, WHOLE_DAY, Clock, Day, Part
from business.when.sentence import Sentence, value
from business.when.vocabulary import pattern

Match = re.Match[str]

_STAMP = r"<start>\d{4}-\d\d-\d\d (?:t )?\d\d:\d\d(?::\d\d(?:\.\d+)?)?(?: z\b|[+-]\d\d:?\d\d(?<=:\d\d[+-]\d\d:\d\d))?"
_LENGTH = r"<start>(?:HALFHOUR|(?P<n>N?\d{1,3}|<one>) (?:(?P<hours><hours>)|<minutes>))"
_HOUR = r"(?P<hour><number>|NOON|MIDNIGHT)"
_HALF = r"(?: ?(?P<half>[ap]m)\b)?"
_FRACTION = (
    r"<start>(?:(?:a )?(?P<minutes><quarter>|<half>|HALFHOUR|<number>)(?P<unit> <minutes>)?[ -]"
    rf"(?:(?P<past><past>)|<to_hour>)[ -]|(?P<british>half) ){_HOUR}<end>(?: <oclock>)?{_HALF}(?! <units>)"
)
_CLOCK = (
    rf"<start>(?:(?P<packed>\d{{3,4}})|{_HOUR}"
    r"(?:(?P<mark> ?: ?|\.| h ?)(?P<minutes>\d\d)(?::\d\d)?(?: min\b| m\b)?"
    r"|(?:[ -](?P<spoken>N[1-5]\d|(?:oh |o )?N\d|[0-5][05])(?! <units>)))?)<end>"
    rf"(?P<oclock>[ -]<oclock>)?{_HALF}"
    r"(?: (?:<plus>|(?P<minus><minus>)) (?P<extra><half>|<quarter>|N?[1-5]?[05]|<number>(?= <minutes>))<end>"
    r"(?: <minutes>)?(?! <units>)(?: (?P<late_half>[ap]m)\b)?)?"
)
_JOINED = r"(?:-|<to>|<or>|<and>) ?(?:<the> )?"


@dataclass
class ClockReader:
    sentence: Sentence
    now: datetime
    current: datetime | None  # the time that the booking has so far
    expecting_time: bool
    days: list[Day] = field(default_factory=list)
    clocks: list[Clock] = field(default_factory=list)
    parts: list[Part] = field(default_factory=list)

    def read_moments(self) -> None:
        """Phrases that give a day and a time at once. They come before the rules for days."""
        for match in self.sentence.find(_STAMP):
            self._stamp(match)
        for match in self.sentence.find(rf"<within> {_LENGTH}(?! <earlier>)"):
            self._moment(match, self._from_now(_length(match)))
        for match in self.sentence.find(rf"{_LENGTH} from now"):
            self._moment(match, self._from_now(_length(match)))
        shift = rf"{_LENGTH} (?:<later>|(?P<back><earlier>))(?! (?:<of> )?(?:<the> )?(?:N?\d|NOON|my|your))"
        for match in self.sentence.find(shift):
            if self.current:
                moment = self.current + _length(match) * (-1 if match["back"] else 1)
                self._add(match, (moment.hour * 60 + moment.minute,))
            elif not match["back"]:
                self._moment(match, self._from_now(_length(match)))

    def read_clocks(self) -> None:
        for match in self.sentence.find(
            rf"\b(?:{'|'.join(name for name in PARTS_OF_DAY if name.isupper())})\b"
        ):
            greeting = match.start() == 0 and self.sentence.after(match.end(), r"[,!;] \w+ \w")
            if not greeting or self.expecting_time:
                self._part(match, match[0])
        for match in self.sentence.find(_FRACTION):
            self._fraction(match)
        place = 0
        while found := pattern(_CLOCK).search(self.sentence.unread, place):
            place = self._clock(found)
        for match in self.sentence.find(r"\b[ap]m\b"):
            self._lone_half(match)
        for match in self.sentence.find("<same_time>"):
            if self.current:
                self._add(match, (self.current.hour * 60 + self.current.minute,))
        self.clocks.sort(key=lambda clock: clock.start)

    def _stamp(self, match: Match) -> None:
        try:
            moment = datetime.fromisoformat(self.sentence.quote(*match.span()).upper())
            if moment.tzinfo and self.now.tzinfo:
                moment = moment.astimezone(self.now.tzinfo)
        except (ValueError, OverflowError):
            self._add(match, ())
        else:
            self._moment(match, moment)

    def _from_now(self, length: timedelta) -> datetime:
        if not self.now.tzinfo:
            return self.now + length
        return (self.now.astimezone(UTC) + length).astimezone(self.now.tzinfo)  # right when the clocks change

    def _moment(self, match: Match, moment: datetime) -> None:
        self.days.append(Day(*match.span(), moment.date()))
        self._add(match, (moment.hour * 60 + moment.minute,))

    def _add(self, match: Match, readings: tuple[int, ...], end: int | None = None) -> None:
        self.clocks.append(Clock(match.start(), end or match.end(), readings))
        self.sentence.take(match.start(), end or match.end(), "T")

    def _part(self, match: Match, name: str) -> None:
        self.parts.append(Part(*match.span(), PARTS_OF_DAY[name]))
        self.sentence.take(*match.span(), "P")

    def _lone_half(self, match: Match) -> None:
        """ "No, pm" corrects the time so far; "Friday pm" is the afternoon."""
        before, after = self.sentence.before, self.sentence.after
        if match[0] == "am" and not after(match.end(), r"$|\W|please|not|instead|<or>|<day>"):
            return
        if before(match.start(), r"<day>|in the") or (self.expecting_time and not self.current):
            self._part(match, match[0])
        elif self.current and not self.clocks[:1] or (self.current and before(match.start(), r"\bnot")):
            minutes = (self.current.hour * 60 + self.current.minute) % HALF_DAY
            self._add(match, (minutes + (HALF_DAY if match[0] == "pm" else 0),))

    def _fraction(self, match: Match) -> None:
        before, words = self.sentence.before, match["minutes"] or "half"
        minutes = _minutes(words)
        if words[-1].isdigit() and not match["unit"]:
            # "From 10 to 12" and "move my 5 to 6" are two hours each; "ten to five" is one time.
            two_hours = before(match.start(), r"<from>|<between>|<changing>(?: \w+){0,3}")
            plain_range = words in ("5", "10") and " to " in match[0] and not before(match.start(), "<at>")
            if minutes not in (5, 10, 15, 20, 25) or (not match["past"] and (two_hours or plain_range)):
                return
        forward = match["past"] or match["british"]
        if minutes < 60:
            self._add(match, _readings(match["hour"], minutes if forward else -minutes, match["half"]))

    def _clock(self, match: Match) -> int:
        """Read one candidate, and return where to look for the next."""
        hour, minutes, end = match["hour"], value(match["minutes"] or match["spoken"] or "0"), match.end()
        if match["packed"]:
            hour, minutes = match["packed"][:-2], int(match["packed"][-2:])
        if (
            match["extra"]
            and match["extra"][-1].isdigit()
            and self.sentence.before(match.start(), "<between>(?: <the>)?")
        ):
            end = max(match.end(group) for group in ("hour", "minutes", "oclock", "half"))
        elif match["extra"]:
            minutes += _minutes(match["extra"]) * (-1 if match["minus"] else 1)
        readings = _readings(hour, minutes, match["half"] or match["late_half"])
        if self._is_a_time(match, end, possible=bool(readings)):
            self._add(match, readings, end)
        return max(end, match.start() + 1)

    def _is_a_time(self, match: Match, end: int, *, possible: bool) -> bool:
        def before(rule: str) -> bool:
            return bool(self.sentence.before(match.start(), rule))

        def after(rule: str) -> bool:
            return bool(self.sentence.after(end, rule))

        hour, oclock = match["hour"] or "", (match["oclock"] or "").strip(" -")
        if match["half"] or hour in ("NOON", "MIDNIGHT") or ":" in (match["mark"] or ""):
            return True
        cued = before(r"(?:<at>|<after>|<before>|<between>|\bby)(?: <the>(?<!the))?")
        if pattern("<hours>").fullmatch(oclock) and not (cued or match["minutes"]):
            # "2 horas" is as often a length; "15h" and "amanhã 8 horas" are not.
            if before(r"\b(?:dura\w*|demora\w*|leva|tarda|takes?|por|for|within|faz|hace|ha|com|con|cada)"):
                return False
            if (
                after(r"<earlier>|<later>|de ante\w+|de anti\w+|late|de atraso|notice|atrasad")
                or not possible
            ):
                return before(r"\bas")
            if oclock in ("h", "hs"):
                return hour != "24" or before(r"\bas")
            return (
                before(r"<at_weak>|<day>,?|<part>")
                or after("(?:<linking> )?(?:<part>|<day>)")
                or self.expecting_time
                or value(hour or "0") in range(7, 24)
            )
        if oclock or "h" in (match["mark"] or ""):
            return True
        if after(r"<units>|<of> <units>|-\w*(?:year|minute|hour|day|week)"):
            return False
        if match["packed"]:
            return (
                possible
                and int(match["packed"]) % 5 == 0
                and (before("<at>") or self.expecting_time)
                and after(r"$|\W|<after_number>|<day>")
            )
        ends = after(r"$|[^\w ]|<after_number>|<day>|<part>|<refused>")
        article = hour == "N1" and not (match["spoken"] or match["extra"])  # "one", "um", "una"
        if cued:
            weak = article or before(r"\b(?:about|from|by|say|tipo|past|around)|<between>")
            return (ends or not weak) and (
                possible or (ends and before("<at>") and not weak and value(hour) < 30)
            )
        if not possible:
            return False
        if after(r",? ?(?:<linking> ){0,2}<part>"):
            return not article or not before(r"\b(?:have|get|book|want|need|for)") or after("in the")
        if before(r"<part>,?(?: <linking>)?|<time> ?" + _JOINED):
            return ends
        if after(_JOINED + r"(?:<at> )?<number>(?:[:.]\d\d| ?[ap]m\b| <oclock>)") and not article:
            return True
        if not ends:
            return False
        if before(r"\b(?:as|las?|das|son|sao)|<correcting>|\bhalf") or after(r"instead|<onwards>"):
            return not article or before(r"\b(?:as|la)|make it")
        if match["extra"] and not match["extra"][-1].isdigit():
            return True
        if article:
            return self.expecting_time and before(r"^|<at_weak>") and after(r"$|\W|please|works|is")
        if before(r"<day>,?(?: ;)?(?: for)?") or (after("<day>") and before(r"^|<at_weak>")):
            return True
        if before(r"<changing>(?: \w+){0,4} (?:<to>|<from>|para|pra)") or (
            before("<from>") and after(_JOINED + "<number>")
        ):
            return True
        talking_of_times = self.expecting_time or self.current is not None
        return (talking_of_times and before(r"<at_weak>,?|<denying>[,.]")) or (
            (self.expecting_time or (talking_of_times and bool(match["minutes"] or match["spoken"])))
            and not before(r"\b(?:am|i'?m|OTHER|have|are)")
        )


def _length(match: Match) -> timedelta:
    if not match["n"]:
        return timedelta(minutes=30)
    count = value(match["n"]) if match["n"][-1].isdigit() else 1
    return timedelta(minutes=count * (60 if match["hours"] else 1))


def _minutes(words: str) -> int:
    if pattern("<quarter>").fullmatch(words):
        return 15
    return value(words) if words[-1].isdigit() else 30


def _readings(hour: str, minutes: int, half: str | None) -> tuple[int, ...]:
    if minutes > 59:
        return ()
    if hour in ("NOON", "MIDNIGHT"):
        return (((HALF_DAY if hour == "NOON" else 0) + minutes) % WHOLE_DAY,)
    number = value(hour)
    if number > 23 or (number > 12 and half == "am"):
        return ()
    if half and number <= 12:
        return (((number % 12 + (12 if half == "pm" else 0)) * 60 + minutes) % WHOLE_DAY,)
    if number > 12 or hour.startswith("0"):
        return ((number * 60 + minutes) % WHOLE_DAY,)
    morning = (number * 60 + minutes) % HALF_DAY
    return (morning, morning + HALF_DAY)
