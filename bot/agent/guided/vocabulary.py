"""The lists in words.toml."""

import tomllib
from functools import cache
from pathlib import Path

from knowledge.words import singular


@cache
def word_list(name: str) -> frozenset[str]:
    return frozenset(form for word in _lists()[name].split() for form in (word, singular(word)))


def synonyms(word: str) -> frozenset[str]:
    """The other words for it in the three languages, in the singular."""
    return frozenset().union(*(group for group in _groups() if singular(word) in group)) - {singular(word)}


@cache
def _groups() -> list[frozenset[str]]:
    return [frozenset(map(singular, line.split())) for line in _lists()["synonyms"].splitlines()]


@cache
def _lists() -> dict[str, str]:
    return tomllib.loads((Path(__file__).parent / "words.toml").read_text(encoding="utf-8"))
