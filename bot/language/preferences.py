"""Describing a customer's stored preferences."""

from datetime import datetime

from sqlalchemy.orm import Session

from bot.language.translator import Translator
from business.businesses import Business, catalog
from business.preferences import Preference, stored


def described(
    session: Session, business: Business, translator: Translator, customer_id: int, now: datetime
) -> list[tuple[Preference, str]]:
    """Each preference with its value in words. Even an unusable one, such as a person who has left."""
    found = []
    for kind, preference in stored(session, business.settings, customer_id, now).items():
        value = preference.value
        if kind == "language":
            value = translator.locale.languages[value]
        elif kind == "time_of_day":
            value = translator.say(f"memory.{value}")
        elif kind == "person" and (entry := catalog(session, business).get(("person", value))):
            value = entry.name
        found.append((preference, value))
    return found
