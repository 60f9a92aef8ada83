"""The lengths of the services in the settings: in words, and compared with what a passage says."""

from collections.abc import Sequence

from bot.documents.clashes.priced import Priced
from bot.language.translator import Translator
from business.text.languages import Language, compiler, table
from knowledge.statements.lengths import StatedLength

ROUGHLY = 0.2
"""The share by which "about 25 minutes" may be off."""
FAR_LENGTH = 3
"""A length this many times off is of something else, such as the wait until a repair is ready."""


def service_of(stated: StatedLength, items: Sequence[Priced]) -> Priced | None:
    """The one service or variant that it is the length of."""
    named = [one for one in items if any(map(stated.is_of, (one.name, *one.aliases)))]
    named = [one for one in named if one.variant_key] or named
    return named[0] if len(named) == 1 else None


def contradicts(stated: StatedLength, service: Priced) -> bool:
    slack = ROUGHLY if stated.rough else 0
    too_long = service.longest * (1 + slack) < stated.low < service.longest * FAR_LENGTH
    too_short = service.shortest / FAR_LENGTH < stated.high < service.shortest * (1 - slack)
    return too_long or too_short


def has_unit_of(language: Language, stated: str) -> bool:
    """Whether a length is written in this language, which a short sentence may not otherwise show."""
    units = compiler(table("services", "duration", language))(r"(?i)(?:<hours>|<minutes>)\b")
    return bool(units.search(stated))


def length_in_words(translator: Translator, service: Priced, *, bare: bool = False) -> str:
    """With `bare`, only the number of minutes, for a column that names the unit."""
    ends = dict.fromkeys([service.shortest, service.longest])
    return " – ".join(str(minutes) if bare else translator.length(minutes) for minutes in ends)
