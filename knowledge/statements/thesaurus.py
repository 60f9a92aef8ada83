"""The words of a service's name as concepts, so that "Ladies cut" and "Women's haircut" compare equal."""

import re
import tomllib
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

from knowledge.words import ALL_COMMON, LIGHT, PRICE, singular, words

Concepts = frozenset[str]

DURATION = re.compile(
    r"\b(?:(?P<hours>\d(?:[.,]5)?)[ -]?(?:hours?|hrs?|horas?|h)(?: ?(?P<past>[0-5]\d)(?: ?min\w*)?)?"
    r"|(?P<minutes>\d{1,3})[ -]?(?:minutes?|minutos?|mins?))\b",
    re.IGNORECASE,
)
_YEAR = re.compile(r"20[1-4]\d")
_ENDING = re.compile(r"(?<=\w{4})(?:ing|ed|[aeo])$")
_LONGEST_PHRASE = 3


def synonyms(word: str) -> frozenset[str]:
    """The other words for it in the three languages, in the singular."""
    return frozenset().union(*(group for group in _groups() if singular(word) in group)) - {singular(word)}


@lru_cache(maxsize=8192)
def concepts(text: str) -> Concepts:
    return frozenset(worded_concepts(text))


def worded_concepts(text: str) -> dict[str, str]:
    """Each concept, with its wording. Small words, durations and the words of pricing give none."""
    typed, found = words(DURATION.sub(" ", text)), {}
    at = 0
    while at < len(typed):
        phrases = (typed[at : at + length] for length in range(_LONGEST_PHRASE, 1, -1))
        phrase = next((one for one in phrases if singular("_".join(one)) in _known()), typed[at : at + 1])
        at += len(phrase)
        word = "_".join(phrase)
        if word not in ALL_COMMON and word not in PRICE and not _YEAR.fullmatch(word):
            found[_concept(word)] = " ".join(phrase)
    return {concept: wording for concept, wording in found.items() if concept not in concept_list("filler")}


def topic_of(text: str) -> Concepts:
    """The concepts that say what a question is about, without those of asking, such as "allow"."""
    return concepts(text) - _asking()


def minutes_in(text: str) -> int | None:
    """The first duration that the text gives."""
    if not (found := DURATION.search(text)):
        return None
    hours = float((found["hours"] or "0").replace(",", "."))
    return int(hours * 60) + int(found["minutes"] or found["past"] or 0)


@cache
def concept_list(name: str) -> Concepts:
    """One of the plain lists in thesaurus.toml."""
    return frozenset(map(_concept, _tables()[name].split()))


@cache
def number_words() -> dict[str, int]:
    lines = (line.split() for line in _tables()["numbers"].splitlines())
    return {word: int(number) for number, *spellings in lines for word in spellings}


@cache
def kinds() -> dict[str, Concepts]:
    """For each way in which a service comes in kinds, such as by size, those kinds."""
    return {way: frozenset(map(_concept, table.split())) for way, table in _tables()["kinds"].items()}


@cache
def all_kinds() -> Concepts:
    return frozenset().union(*kinds().values())


@cache
def known_services() -> Concepts:
    """The concepts that `synonyms` lists. Two of them are never the same thing."""
    return frozenset(_concept(word) for group in _groups() for word in group) - all_kinds()


def kinds_for_relatives(text: str) -> Concepts:
    """ "For my son" may ask for the children's price."""
    said = set(map(singular, words(text)))
    return frozenset(
        _concept(kind) for kind, listed in _tables()["relatives"].items() if said & set(listed.split())
    )


@cache
def _asking() -> Concepts:
    return frozenset(map(_concept, LIGHT)) | concept_list("asking")


def without_relatives(text: str) -> str:
    relatives = {word for listed in _tables()["relatives"].values() for word in listed.split()}
    return " ".join(word for word in words(text) if singular(word) not in relatives)


def _concept(word: str) -> str:
    return _known().get(singular(word)) or _ENDING.sub("", singular(word))


@cache
def _known() -> dict[str, str]:
    tables = _tables()
    known = {word: word for name in ("filler", "conditions") for word in tables[name].split() if "_" in word}
    for table in (tables["synonyms"], tables["name_synonyms"], *tables["kinds"].values()):
        for line in table.splitlines():
            listed = [singular(word) for word in line.split()]
            known |= dict.fromkeys(listed, known.get(listed[0], listed[0]))
    return known


@cache
def _groups() -> list[frozenset[str]]:
    return [frozenset(map(singular, line.split())) for line in _tables()["synonyms"].splitlines()]


@cache
def _tables() -> dict[str, Any]:
    return tomllib.loads((Path(__file__).parent / "thesaurus.toml").read_text(encoding="utf-8"))
