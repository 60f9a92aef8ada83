"""When someone is busy, from an ICS calendar as Google, Outlook and Apple publish it."""

import hashlib
import re
from datetime import date, datetime, time, timedelta
from typing import Any
from zoneinfo import ZoneInfo, available_timezones

import recurring_ical_events
from babel.core import get_global
from icalendar import Calendar

from business.calendar.feeds import own_mark
from business.calendar.intervals import Interval, intersect, to_minute, union
from business.errors import Mistake
from business.hours import Days
from business.settings import Settings
from business.text import words

MAX_EVENTS = 50_000

_EVENT = re.compile(r"(?ms)^BEGIN:VEVENT\n(?:(?!BEGIN:VEVENT$)[^\n]*\n)*?END:VEVENT\n")
_ALARM = re.compile(r"(?ms)^BEGIN:VALARM$.*?(?:^END:VALARM$|\Z)")
_NEEDED = re.compile(
    r"(?im)^(?:UID|SEQUENCE|DTSTART|DTEND|DURATION|RRULE|RDATE|EXDATE|RECURRENCE-ID|STATUS|TRANSP"
    r"|X-MICROSOFT-CDO-BUSYSTATUS)[;:].*\n"
)
_ZONE_USED = re.compile(r';TZID=(?:"([^"\n]*)"|([^;:\n]*))')
_ZONE_DEFINED = re.compile(
    r"^BEGIN:VTIMEZONE$.*?^TZID[^:\n]*:([^\n]*)$.*?^END:VTIMEZONE$", re.MULTILINE | re.DOTALL
)


def read_busy_times(data: bytes, settings: Settings, days: Days) -> list[Interval]:
    """Free and cancelled events do not count, nor do our own. One with no zone is in the business's."""
    text = (
        re.sub(rb"\r?\n[ \t]", b"", data).decode("utf-8-sig", errors="replace").replace("\r\n", "\n").strip()
    )
    if not text.upper().startswith("BEGIN:VCALENDAR"):
        raise Mistake(
            "It is not a calendar. Use the address that ends in .ics, not that of the calendar's page."
        )
    if not text.upper().endswith("END:VCALENDAR"):
        raise Mistake("The calendar was cut short. It will be read again in a few minutes.")
    if re.search(r"^RRULE[:;].*FREQ=(SECONDLY|MINUTELY)", text, re.MULTILINE | re.IGNORECASE):
        raise Mistake("It has an event that repeats every minute or second. Remove that event.")
    window = (_minute(days.first, settings.zone), _minute(days.last + timedelta(days=1), settings.zone))
    try:
        events = _occurrences(_with_known_zones(_trimmed(text, days), settings.zone), days)
        busy = [_interval(event, settings.zone) for event in events if _counts(event, settings)]
    except Mistake:
        raise
    except Exception:  # the parsers fail in many ways, and their messages quote private events
        raise Mistake(
            "It has an event whose dates cannot be read. Check the calendar's latest changes."
        ) from None
    return intersect(union(busy), [window])


def _trimmed(text: str, days: Days) -> str:
    """Without past events and what events say. Years of them would take the parser many seconds."""
    long_ago = f"{days.first - timedelta(days=2):%Y%m%d}"

    def trim(event: re.Match[str]) -> str:
        lines = "".join(_NEEDED.findall(_ALARM.sub("", event[0])))
        ends = re.search(r"(?m)^DTEND.*:(\d{8})", lines)
        is_past = ends and ends[1] < long_ago and not re.search(r"(?m)^R(RULE|DATE|ECURRENCE)", lines)
        return "" if is_past or "DTSTART" not in lines.upper() else f"BEGIN:VEVENT\n{lines}END:VEVENT\n"

    return _EVENT.sub(trim, text)


def _occurrences(text: str, days: Days) -> list[Any]:
    events: list[Any] = []
    for calendar in Calendar.from_ical(text, multiple=True):
        events += recurring_ical_events.of(calendar).between(
            days.first - timedelta(1), days.last + timedelta(2)
        )
    if len(events) > MAX_EVENTS:
        raise Mistake(f"It has over {MAX_EVENTS:,} events in the coming year. Use a smaller calendar.")
    return events


def _counts(event: Any, settings: Settings) -> bool:
    def says(name: str) -> str:
        return str(event.get(name, "")).strip().upper()

    # Outlook gives an event a new id, which holds the old one in hexadecimal.
    mark, uid = own_mark(settings), says("UID")
    ours = uid.endswith(mark.upper()) or mark.encode().hex().upper() in uid
    free = says("TRANSP") == "TRANSPARENT" or says("X-MICROSOFT-CDO-BUSYSTATUS") == "FREE"
    return not (ours or free or says("STATUS") == "CANCELLED")


def _interval(event: Any, zone: ZoneInfo) -> Interval:
    start, end = event["DTSTART"].dt, event["DTEND"].dt
    if not isinstance(start, datetime) and end == start:
        end = start + timedelta(days=1)
    return _minute(start, zone), _minute(end, zone)


def _minute(moment: date, zone: ZoneInfo) -> int:
    if not isinstance(moment, datetime):
        moment = datetime.combine(moment, time())
    return to_minute(moment if moment.tzinfo else moment.replace(tzinfo=zone))


def _with_known_zones(text: str, home: ZoneInfo) -> str:
    """Give every zone a name that the parser reads rightly. It would take an unknown one as no zone."""
    standard, windows = available_timezones(), get_global("windows_zone_mapping")
    defined = {found[1].replace("\\", "").strip('" '): found for found in _ZONE_DEFINED.finditer(text)}
    names = {}
    for name in {quoted or bare for quoted, bare in _ZONE_USED.findall(text)}:
        plain = name.replace("\\", "").strip()
        if plain in standard or plain in windows:
            names[name] = windows.get(plain, plain) if plain not in standard else plain
        elif found := defined.get(plain):
            # The parser remembers definitions by name, and many calendars have a "Customized Time Zone".
            names[name] = "Zone" + hashlib.sha256(found[0].encode()).hexdigest()[:16]
            text = text.replace(found[0], re.sub(r"(?m)^TZID.*$", f"TZID:{names[name]}", found[0]))
        else:
            names[name] = _guess_zone(plain, standard, home)
    return _ZONE_USED.sub(lambda used: f";TZID={names[used[1] or used[2] or '']}", text)


def _guess_zone(name: str, standard: set[str], home: ZoneInfo) -> str:
    """From a name as Windows shows it, such as "(UTC-05:00) Eastern Time (US & Canada)"."""
    if tail := next((zone for zone in sorted(standard) if "/" in zone and name.endswith(f"/{zone}")), None):
        return tail
    offset = re.search(r"(?:UTC|GMT) ?(?:([+-])(\d{1,2})(?:[:.]?(\d\d))?)?", name)
    if not offset:
        return home.key
    hours = (int(offset[2] or 0) + int(offset[3] or 0) / 60) * (-1 if offset[1] == "-" else 1)
    said = " ".join(words(name[offset.end() :]))

    def likeness(windows_name: str, zone: str) -> tuple[bool, bool, bool]:
        city, region = (" ".join(words(one)) for one in (zone.rpartition("/")[2], windows_name))
        named = bool(region) and said.startswith(region.replace("standard time", "time"))
        return f" {city} " in f" {said} ", named, zone == home.key

    candidates = [
        (likeness(windows_name, zone), zone)
        for windows_name, zone in [*get_global("windows_zone_mapping").items(), ("", home.key)]
        if zone in standard and _winter_offset(ZoneInfo(zone)) == timedelta(hours=hours)
    ]
    # With nothing else to go by, a fixed offset.
    return max(candidates, key=lambda one: (one[0], one[1].startswith("Etc/")))[1] if candidates else home.key


def _winter_offset(zone: ZoneInfo) -> timedelta:
    year = datetime.now(zone).year
    return min(datetime(year, month, 1, tzinfo=zone).utcoffset() or timedelta() for month in (1, 7))
