"""The time zones that an ICS calendar names, which may be anything that Windows shows."""

import hashlib
import re
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo, available_timezones

from babel.core import get_global

from business.text import words

_ZONE_USED = re.compile(r';TZID=(?:"([^"\n]*)"|([^;:\n]*))')
_ZONE_DEFINED = re.compile(
    r"^BEGIN:VTIMEZONE$.*?^TZID[^:\n]*:([^\n]*)$.*?^END:VTIMEZONE$", re.MULTILINE | re.DOTALL
)


def with_known_zones(text: str, home: ZoneInfo) -> str:
    """Give every zone a name that the parser reads rightly. It would take an unknown one as no zone."""
    standard, windows = available_timezones(), get_global("windows_zone_mapping")
    defined = {found[1].replace("\\", "").strip('" '): found for found in _ZONE_DEFINED.finditer(text)}
    names = {}
    for name in {quoted or bare for quoted, bare in _ZONE_USED.findall(text)}:
        plain = name.replace("\\", "").strip()
        if known := plain if plain in standard else windows.get(plain):
            names[name] = known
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
