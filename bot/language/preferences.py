"""What is remembered about a customer, in words."""

from datetime import datetime

from sqlalchemy.orm import Session

from bot.language.translator import Translator
from business.businesses import Business, catalog
from business.preferences import Preference, stored


def described(
    session: Session, business: Business, translator: Translator, customer_id: int, now: datetime
) -> list[tuple[Preference, str]]:
    """All that is stored, even where the settings keep it from being used, as with a person who has left."""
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
