"""Days and times in the arguments of a tool."""

from datetime import datetime

from business.settings.schema import Settings
from business.text.languages import SOURCE_LANGUAGE
from business.when import When, read_when


def read_argument(words: str, now: datetime, settings: Settings, language: str) -> When:
    """A model writes English, or passes on the words of someone's `language`. The fuller reading counts."""
    now, country, day_first = now.astimezone(settings.zone), settings.country, settings.day_first
    readings = (
        read_when(words, now, language=one, country=country, day_first=day_first, hours=settings.hours_on)
        for one in (language, SOURCE_LANGUAGE)
    )
    return min(readings, key=lambda one: len(one.rest))
