"""Finds every figure in a text, with each way in which it can be read."""

import re
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, replace
from datetime import date
from decimal import Decimal
from itertools import pairwise

from bot.agent.check.spelling import Plain
from bot.agent.check.vocabulary import CURRENCIES, HOURS_WORDS, MONTHS, PRICE_WORDS, UNITS, any_of

Reading = tuple[str, Hashable]
"""A kind and a value: ("time", 900) in minutes, ("money", Decimal(90)), ("date", (None, 3, 2))."""


@dataclass(frozen=True)
class Mention:
    start: int
    end: int
    kind: str
    """The likeliest one. "2h" is also a time, and "at 3" is two times."""
    readings: frozenset[Reading]
    figure: Decimal | None = None
    """The number as written, whatever its unit."""
    unit: str = ""
    edge: str = ""
    """"from" or "to", in a range."""

    def values(self, kind: str) -> set[Hashable]:
        return {value for each, value in self.readings if each == kind}


_AMOUNT = r"(?:\d{1,3}(?:[.,]\d{3}){1,4}(?:[.,]\d\d?)?(?!\d)|\d{1,3} \d00(?= ?€)|\d+(?:[.,]\d{1,4})?)"
_MONTH = rf"(?P<month>{any_of(MONTHS)})\b"
_DAY = r"(?P<day>[0-3]?\d)(?:st|nd|rd|th|o|ro)?\b"
_YEAR = r"(?:\.?,? (?:del? |of )?(?P<year>20\d\d)\b)?"
_UNIT = rf"(?:{any_of(map(re.escape, [*UNITS, *CURRENCIES]))}(?![a-z]))"
_NO_UNIT = rf"(?![:.,]\d| ?[ap]m\b|[ -]?{_UNIT})"
_PART_OF_DAY = (
    r"(?P<am> ?am\b| in the morning| da manha| de la manana| da madrugada)|"
    r"(?P<pm> ?pm\b| in the (?:afternoon|evening)| at night| da (?:tarde|noite)| de la (?:tarde|noche)|"
    r" del mediodia)"
)
_AT = re.compile(r"\b(?:at|until|till|by|after|before|around|as|das|las?|pelas) $")
_CLOCK_ONLY = re.compile(r"\b(?:at|as|das|las?|pelas) $")
_LENGTH_AFTER = re.compile(
    r" (?:antes|before|de ante|de anti|notice|in advance|seguintes|siguientes|apos|previas)"
)
_RANGE = re.compile(
    r" ?(?:-|\.\.) ?| (?:to|until|till|through|thru|a|as|ao|al|ate|ate as|a las?|hasta|hasta las?) "
)
_LIST = re.compile(r",? (?:or|and|ou|e|o|y|u)(?: as| a las?| las?| at)? |, ?|/")
COUNTED = re.compile(
    r" (?!works|suits|sounds|looks|seems|fits|this|thanks|\w+mos|menos|entonces|gracias|antes|depois|"
    r"despues)[a-z]{3,}s\b"
)
_FILES = {"pdf", "doc", "docx", "xlsx", "csv", "txt", "md", "jpg", "jpeg", "png", "html", "ex"}

_EMAIL = r"(?<![\w.+-])[\w.+-]{1,64}@[\w-]{1,63}(?:\.[\w-]{1,63}){1,6}"
_LINK = (
    r"(?<![\w@.-])(?:(?:https?://|www\.)[^\s<>()\[\]\"]+|"
    r"(?:[a-z0-9][a-z0-9-]{0,62}\.){1,6}(?P<ending>[a-z]{2,24})\b(?P<path>[/?][\w#][^\s<>()\[\]\"]*)?)"
)
_PHONE = (
    r"(?<![\w$€£,])(?<!\$ )(?:\+ ?)?(?:\d{1,3} )?\(?\d{1,14}\)?(?:[ .-]?\(\d{1,4}\))?(?:(?:[ .-]|(?<=\))"
    r")\d{1,10}){0,5}(?![\w:])"
)
_DATES = (
    r"\b(?P<year>\d{4})[-/](?P<month>\d\d?)[-/](?P<day>\d\d?)(?:t(?=\d)|\b)",
    r"(?<![\d:$])\b(?:(?P<first>[0-3]?\d)(?:st|nd|rd|th)?(?: ?- ?| (?:to|and|a|al|e|y|ou|o|or) )"
    rf")?{_DAY}(?: of | de |[ /-])(?!(?:may|set|out|ago) [a-z]){_MONTH}{_YEAR}",
    rf"\b(?<!\bto )(?!(?:out|set|ago) ){_MONTH}\.? (?:the "
    rf")?{_DAY}{_NO_UNIT}(?:(?: ?- ?| (?:to|and|through) )(?P<first>[0-3]?\d)"
    rf"(?:st|nd|rd|th)?\b{_NO_UNIT})?{_YEAR}",
    rf"\b{_MONTH} (?:the )?{_DAY}(?<!out \d)(?<!set \d)(?<!out \d\d){_NO_UNIT}{_YEAR}",
    rf"\b{_DAY}(?: of | de ){_MONTH}{_YEAR}",
    rf"\b{_MONTH},? (?:de |of )?(?P<year>20\d\d)\b",
    rf"\b(?:in|until|of|em|en|ate|hasta|de) (?=may\b|[a-z]{{4}}){_MONTH}(?<!marco)",
)
_DAY_ALONE = (
    r"\bthe (?P<day>[0-3]?\d)(?:st|nd|rd|th)\b(?! (?!at|is|and|or|to|from|in|with|works|has|we|i\b)[a-z])",
    rf"\bdia {_DAY}{_NO_UNIT}",
    rf"\b(?:el|lunes|martes|miercoles|jueves|viernes|sabado|domingo) {_DAY}{_NO_UNIT}(?! ?-| a \d| de la)",
)


def find_mentions(plain: Plain, *, day_first: bool | None) -> list[Mention]:
    """In the order written. With `day_first` None, "2/3" is read both ways."""
    return _Finder(plain, day_first).run()


class _Finder:
    """Each pass blanks what it has read, so that a phone number is not also three numbers."""

    def __init__(self, plain: Plain, day_first: bool | None) -> None:
        self.plain, self.day_first = plain, day_first
        self.rest = plain.text
        self.found: list[Mention] = []

    def run(self) -> list[Mention]:
        self.take(_EMAIL, lambda match: _one(match, "email", match[0]))
        self.take(_LINK, self.link)
        self.take(r"(?<![\w.])@[a-z][\w.]{1,40}\w", lambda match: _one(match, "code", match[0][1:]))
        self.take(r"\b24(?:/7|x7)\b", lambda match: _one(match, "duration", Decimal(24 * 60)))
        for pattern in _DATES:
            self.take(pattern, _date)
        self.take(
            r"(?<![\d/.:-])(\d\d?)(?:/(\d\d?)(?:/(\d{4}|\d\d))?|[.-](\d\d?)[.-](20\d\d))(?![\d/:])",
            self.slashed,
        )
        self.take(_PHONE, self.phone)
        for pattern in _DAY_ALONE:
            self.take(pattern, _date)
        self.take(r"\b(\d\d?) ?(?:hours?|hrs?|horas?|h),? (?:and |e |y )?(\d\d?) ?min\w*", _hours_and_minutes)
        self.take(r"\b[a-z]{1,12}-?\d[a-z\d-]{0,20}(?<!-)(?![:\d])|\b\d{1,9}[a-z]{1,3}\d{3,9}\b", self.code)
        self.take(
            r"(?<![\d$€£.])(?<!\$ )(?P<hour>[0-2]?\d)(?:(?P<mark>[:h.])(?P<minute>[0-5]\d)"
            r"(?::00|min)?(?!\d))?"
            r"(?P<h> ?(?:h|hs|hrs?|horas?)\b)?(?P<sharp> o'clock|"
            rf" en punto)?(?:{_PART_OF_DAY})?(?![\d]|[.,]\d)",
            self.time,
        )
        symbols = any_of(re.escape(word) for word in CURRENCIES if len(word) <= 3)
        self.take(
            rf"(?:(?<![a-z])(?P<before>{symbols}) ?\$?)?(?P<amount>{_AMOUNT})"
            r"(?P<k>k\b)?(?P<nth>(?:st|nd|rd|th|o|a)\b)?"
            rf"(?:[ -]?(?:business |working |full |more |calendar )?(?P<unit>{_UNIT}))?",
            self.quantity,
        )
        return self.share_units(sorted(self.found, key=lambda mention: mention.start))

    def take(self, pattern: str, read: Callable[[re.Match[str]], Iterable[Mention]]) -> None:
        def blank(match: re.Match[str]) -> str:
            mentions = list(read(match))
            self.found += mentions
            return "\0" * len(match[0]) if mentions else match[0]

        self.rest = re.sub(pattern, blank, self.rest)

    def before(self, at: int, length: int = 12) -> str:
        return self.plain.text[max(0, at - length) : at]

    def link(self, match: re.Match[str]) -> Iterable[Mention]:
        end = match.start() + len(match[0].rstrip(".,;:!?'”»"))
        written = self.plain.quote(match.start(), end)
        if (ending := match["ending"]) and not match["path"]:
            is_sentence = not written[-len(ending) :].islower() and ending not in ("com", "org", "net", "br")
            if is_sentence or ending in _FILES or not re.search(r"[a-z][a-z\d-]*\.", match[0]):
                return
        host, path = re.split(r"(?=[/?#])|$", re.sub(r"(?i)^(https?://)?(www\.)?", "", written), maxsplit=1)
        yield Mention(match.start(), end, "link", frozenset({("link", (host.lower(), path.rstrip("/")))}))

    def slashed(self, match: re.Match[str]) -> Iterable[Mention]:
        first, second, *rest = (int(part) for part in match.groups() if part)
        year = rest[0] % 100 + 2000 if rest else None
        valid = [(year, *pair) for pair in ((second, first), (first, second)) if _is_date(year, *pair)]
        if len(valid) == 2 and self.day_first is not None:
            valid = [valid[0 if self.day_first else 1]]
        if valid and not self.before(match.start()).rstrip().endswith(("$", "€", "£")):
            yield Mention(*match.span(), "date", frozenset(("date", each) for each in valid))

    def phone(self, match: re.Match[str]) -> Iterable[Mention]:
        groups = re.findall(r"\d+", match[0])
        digits = "".join(groups)
        is_amount = re.fullmatch(r"\d{1,2}(\.\d{3})+|[\d.]+-\d+\.\d\d", match[0]) or re.match(
            rf" ?{_UNIT}", self.rest[match.end() : match.end() + 12]
        )
        is_list = max(map(len, groups)) < 3 and not match[0].startswith(("+", "0"))
        if 7 <= len(digits) <= 17 and not is_amount and not is_list:
            yield from _one(match, "phone", "+" * match[0].startswith("+") + digits)

    def code(self, match: re.Match[str]) -> Iterable[Mention]:
        letters = re.match(r"[a-z]*", match[0])
        in_time = self.before(match.start(), 1).isdigit()
        if letters and letters[0] not in (*CURRENCIES, "am", "pm", "h", "no", "n", "x") and not in_time:
            yield from _one(match, "code", match[0].replace("-", ""))

    def time(self, match: re.Match[str]) -> Iterable[Mention]:
        hour, minute, before = int(match["hour"]), int(match["minute"] or 0), self.before(match.start())
        after = self.rest[match.end() : match.end() + 24]
        is_clock = match["am"] or match["pm"] or match["sharp"] or match["mark"] == ":"
        has_h = match["h"] or match["mark"] == "h"
        if hour > 24 or not (is_clock or has_h or _AT.search(before)):
            return
        written_after = self.plain.quote(match.end(), min(match.end() + 3, len(self.rest)))
        is_street = (
            before.endswith("at ") and re.match(r" [A-Z]", written_after) and not _DAY_NEXT.match(after)
        )
        if (
            not is_clock
            and not has_h
            and (re.match(rf"[a-z]|[ -]?(?:business |working )?{_UNIT}", after) or is_street)
        ):
            return
        readings = _times(match["hour"], minute, "am" if match["am"] else "pm" if match["pm"] else "")
        kind = "time"
        if has_h and not is_clock:
            if self.plain.language != "en" and hour >= 7:
                readings = {("time", hour % 24 * 60 + minute)}
            length = ("duration", Decimal(hour * 60 + minute))
            if _LENGTH_AFTER.match(after) or re.search(r"(?:primeiras|primeras|dura|leva|cada) $", before):
                kind, readings = "duration", {length}
            elif not _CLOCK_ONLY.search(before) or hour == 24:
                kind = "time" if 7 <= hour < 24 and len(match["h"] or "") < 4 else "duration"
                readings = {length, *readings} if kind == "time" or hour >= 7 else {length}
        elif not is_clock and COUNTED.match(after) and not _DAY_NEXT.match(after):
            return
        unit = "pm" if match["pm"] else "am" if match["am"] else "h" if kind == "duration" else ""
        yield Mention(*match.span(), kind, frozenset(readings), None if minute else Decimal(hour), unit)

    def quantity(self, match: re.Match[str]) -> Iterable[Mention]:
        figure = _amount(match["amount"]) * (1000 if match["k"] else 1)
        unit, end = match["unit"] or "", match.end()
        if match["before"] and unit not in CURRENCIES:  # "$20 day pass"
            unit, end = "", max(match.end("amount"), match.end("k"))
        if match["before"] and (match["before"] != "$" or not unit):
            unit = match["before"]
        mention = _with_unit(Mention(match.start(), end, "number", frozenset(), figure), unit)
        if match["nth"] and not unit:
            mention = replace(mention, unit="nth")
        elif not unit and self.is_price(match):
            mention = replace(mention, kind="money", readings=frozenset({("money", figure)}))
        elif re.fullmatch(r"(?:[01]?\d|2[0-3])\.[0-5]\d", match["amount"]) and not unit:
            hour, minute = match["amount"].split(".")
            mention = replace(mention, readings=mention.readings | _times(hour, int(minute), ""))
        yield mention

    def is_price(self, match: re.Match[str]) -> bool:
        lead = rf"\b{PRICE_WORDS}(?: ?\(.{{1,4}}\))?:?(?: (?:is|of|e|es|de|only|just|about|from))* $"
        has_cents = re.search(r"[.,]\d\d$", match["amount"]) and _amount(match["amount"]) >= 24
        return bool(has_cents or re.search(lead, self.before(match.start(), 30)))

    def share_units(self, mentions: list[Mention]) -> list[Mention]:
        """In "30 to 45 minutes" and "at 9, 10 or 11", one unit serves all."""
        pairs = list(pairwise(range(len(mentions))))
        for left, right in pairs[::-1] + pairs:
            first, second = mentions[left], mentions[right]
            gap = self.plain.text[first.end : second.start]
            between = re.search(r"\b(?:between|entre)(?: as| las)? $", self.before(first.start))
            is_range = bool(_RANGE.fullmatch(gap) or (between and _LIST.fullmatch(gap)))
            if not is_range and not _LIST.fullmatch(gap):
                continue
            if is_range and self.are_hours(first, second):
                first, second = _as_time(first), _as_time(second)
            elif first.kind == "number" and (is_range or not gap.startswith(",") or second.kind == "time"):
                first = _like(first, second)
            elif second.kind == "number" and (first.kind == "time" or (is_range and first.kind == "money")):
                second = _like(second, first)
            elif is_range and first.kind == "time" and second.kind == "duration":
                first = _like(first, second)
            if is_range and first.kind == second.kind:
                first, second = replace(first, edge="from"), replace(second, edge="to")
            mentions[left], mentions[right] = first, second
        return mentions

    def are_hours(self, first: Mention, second: Mention) -> bool:
        """Whether a bare range, like "9 to 6" or "de 9 a 18 horas", is one of hours."""
        if not all(each.kind in ("number", "time") or each.unit == "h" for each in (first, second)):
            return False
        if any(each.kind != "time" and (each.figure or 0) > 24 for each in (first, second)):
            return False
        around = self.plain.text[max(0, first.start - 60) : second.end + 30]
        return "time" in (first.kind, second.kind) or bool(_ABOUT_HOURS.search(around))


_DAY_NAMES = (
    r"(?:mon|tues?|wed(?:nes)?|thu(?:rs)?|fri|sat(?:ur)?|sun|week|to)(?:days?)?|segunda|sexta|sabados?|"
    r"lunes|viernes"
)
_DAY_NEXT = re.compile(rf" (?:{_DAY_NAMES})\b")
_ABOUT_HOURS = re.compile(rf"\b(?:{HOURS_WORDS}|{_DAY_NAMES}|horario)\b")


def _one(match: re.Match[str], kind: str, value: Hashable) -> list[Mention]:
    return [Mention(*match.span(), kind, frozenset({(kind, value)}))]


def _amount(text: str) -> Decimal:
    """A last group of one or two digits is cents, so "1.250" and "1,250" are both 1250."""
    cents = re.search(r"[.,](\d\d?|\d{4})$|(?<=^0)[.,](\d{3})$", text)
    whole = re.sub(r"\D", "", text[: cents.start()] if cents else text)[:30]
    return Decimal(f"{whole}.{cents[1] or cents[2]}" if cents else whole)


def _is_date(year: int | None, month: int | None, day: int | None) -> bool:
    try:
        date(2028 if year is None else year, 1 if month is None else month, 1 if day is None else day)
    except ValueError:
        return False
    return True


def _date(match: re.Match[str]) -> Iterable[Mention]:
    parts = match.groupdict()
    year = int(parts["year"]) if parts.get("year") else None
    month = (MONTHS.get(parts["month"]) or int(parts["month"])) if parts.get("month") else None
    days = sorted((match.start(name), int(parts[name])) for name in ("first", "day") if parts.get(name))
    if len(days) < 2:
        yield from _one(match, "date", (year, month, days[0][1] if days else None))
        return
    split = days[0][0] + len(str(days[0][1]))
    is_range = _RANGE.search(match.string[split : days[1][0]])
    for (start, end, edge), (_, day) in zip(
        ((match.start(), split, "from"), (days[1][0], match.end(), "to")), days, strict=True
    ):
        yield Mention(
            start, end, "date", frozenset({("date", (year, month, day))}), edge=edge if is_range else ""
        )


def _hours_and_minutes(match: re.Match[str]) -> list[Mention]:
    return _one(match, "duration", Decimal(int(match[1]) * 60 + int(match[2])))


def _times(written_hour: str, minute: int, half: str) -> set[Reading]:
    hour = int(written_hour)
    if half and hour <= 12:
        hours = [hour % 12 + 12 * (half == "pm")]
    else:
        hours = [hour % 24] if hour >= 12 or written_hour.startswith("0") else [hour, hour + 12]
    return {("time", each * 60 + minute) for each in hours}


def _as_time(mention: Mention) -> Mention:
    if mention.values("time"):
        return replace(mention, kind="time")
    if mention.figure is None or mention.figure > 24 or mention.figure % 1:
        return mention
    return replace(mention, kind="time", readings=frozenset(_times(str(int(mention.figure)), 0, "")))


def _with_unit(mention: Mention, unit: str) -> Mention:
    figure = mention.figure or Decimal(0)
    kind, size = ("money", Decimal(1)) if unit in CURRENCIES else UNITS.get(unit, ("number", Decimal(1)))
    return replace(mention, kind=kind, unit=unit, readings=frozenset({(kind, figure * size)}))


def _like(bare: Mention, other: Mention) -> Mention:
    if other.kind == "time":
        return _as_time(bare)
    if bare.figure is None or not (other.unit in UNITS or other.unit in CURRENCIES):
        return bare
    return _with_unit(bare, other.unit)
