"""Which language a message is in.

Chat messages are too short for letter statistics, and full of names and service names that say nothing
about the writer. So only everyday words and a few telltale spellings count, and doubt changes nothing.
"""

import re
import tomllib
from collections.abc import Sequence
from functools import cache
from importlib.resources import files

from bot.language.intents.phrasebook import aligned
from business.settings.schema import Language
from business.text import fold

TELLING = 2.0  # the evidence that it takes to switch: one telling word, or two hints
HINT = 1.0
LEAST_SHARE = 0.25  # of the message's words; below it, the matches are typos or some fourth language
LONGEST = 1000

_NOT_PROSE = re.compile(r"\S*(?:@|://|www\.)\S*|\w*\d\w*")
_MARKS: dict[Language, re.Pattern[str]] = {
    "pt": re.compile(r"[ãõçâêô]|\bé\b"),
    "es": re.compile(r"[ñ¿¡]|[óá]n\b|ió\b|ía\b|\b(?:qué|más|sí|él)\b"),
}
_SPELLINGS: dict[Language, re.Pattern[str]] = {
    "en": re.compile(r".{3}(?:ing|tions?|ly|ness)$"),
    "pt": re.compile(
        r"..(?:ao|oes|nh[oa]s?|agem|dade|eir[oa]s?|[^i]mento|[ai]vel|lh[oa]r?|aram|ei|ou|indo)$"
    ),
    "es": re.compile(r"^ll|..(?:cion|ciones|dad|miento|iendo|[ai]ron|ill[oa]s?|[aei]r(?:me|lo|la|les))$"),
}


def language_of(text: str, allowed: Sequence[Language], current: Language) -> Language:
    """The allowed language that the text is in, or `current` when the text does not tell."""
    prose = _NOT_PROSE.sub(" ", text[:LONGEST])
    words = _telling_words(prose)
    evidence = {language: _evidence(language, words, prose) for language in (*allowed, current)}
    best = max(allowed, key=evidence.__getitem__, default=current)  # a tie goes to the first listed
    # Portuguese and Spanish share many words, so between them one word that differs is enough.
    lead = TELLING if "en" in (best, current) else HINT
    return best if evidence[best] >= TELLING and evidence[best] - evidence[current] >= lead else current


def without_names(text: str, names: Sequence[str]) -> str:
    """The text less these names, whatever the capitals and accents."""
    for name in sorted(names, key=len, reverse=True):
        spans = re.finditer(r"\b" + r"\W+".join(re.findall(r"\w+", fold(name))) + r"\b", aligned(text))
        for start, end in (match.span() for match in spans):
            text = text[:start] + " " * (end - start) + text[end:]
    return text


def _telling_words(prose: str) -> list[str]:
    words = re.findall(r"[^\W\d_]+", fold(prose).replace("'", ""))
    return list(dict.fromkeys(re.sub(r"(.)\1{2,}", r"\1", word) for word in words))


def _evidence(language: Language, words: list[str], prose: str) -> float:
    weights = [weight for word in words if (weight := _weight(language, word))]
    if len(weights) < LEAST_SHARE * len(words):
        return 0.0
    marks = _MARKS.get(language)
    # A capital suggests a name: João may well write in English.
    lower_case = " ".join(word for word in prose.split() if not word.istitle() or word[0] in "¿¡")
    return sum(weights) + (HINT if marks and marks.search(lower_case.lower()) else 0.0)


def _weight(language: Language, word: str) -> float:
    if known := _common_words().get(word):
        return known.get(language, 0.0)
    return HINT / 2 if _SPELLINGS[language].search(word) else 0.0


@cache
def _common_words() -> dict[str, dict[str, float]]:
    lists = tomllib.loads(files("bot.language").joinpath("common_words.toml").read_text("utf-8"))
    weights: dict[str, dict[str, float]] = {}
    for languages, section in lists.items():
        for kind, weight in (("telling", TELLING), ("hints", HINT), ("faint", HINT / 2)):
            for word in section.get(kind, "").split():
                weights.setdefault(word, {}).update(dict.fromkeys(languages.split("-"), weight))
    return weights
