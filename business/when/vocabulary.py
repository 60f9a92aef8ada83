"""The word tables under words/, joined: people mix languages, so all of them always apply.

A table is a list separated by commas, in lower case and without accents.

    numbers, tens, ordinals, weekdays, months   in order, with other spellings after a "|"
    misspelt    words long and rare enough to be recognised with one wrong letter
    [symbols]   phrases and the symbol that stands for them; OTHER hides a phrase from the grammar
    [shy]       the same, for words that usually mean something else ("sat", "ter", "out")
    [cues]      regular expressions for the small words, which the grammar names as <cue>
"""

import re
import tomllib
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from importlib.resources import files
from typing import Any

LANGUAGES = ("en", "pt", "es")
TOKEN = re.compile(r"[0-9]+|[^\W\d_]+(?:'[^\W\d_]+)?|\S|\n")

# The table, the symbol's prefix, the first value and the step.
_SERIES = (
    ("numbers", "N", 1, 1),
    ("tens", "N", 20, 10),
    ("ordinals", "ORD", 1, 1),
    ("weekdays", "WEEKDAY", 0, 1),
    ("months", "MONTH", 1, 1),
)
# Parts of the grammar that belong to no language.
# Runs of D, T and P stand where days, times and parts of the day were already read.
_SHAPES = {
    "number": r"N?\d{1,2}",
    "start": r"(?<![\w:/])(?<!\d[.,])",
    "end": r"(?![\w%]|[:/.,]\d)",
    "day": r"\bD+\b",
    "time": r"\bT+\b",
    "part": r"\bP+\b",
}


@dataclass
class Vocabulary:
    symbols: dict[tuple[str, ...], str] = field(default_factory=dict)
    longest: dict[str, int] = field(default_factory=dict)  # of the phrases that start with a word
    shy: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    misspelt: list[str] = field(default_factory=list)
    cues: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))


@cache
def vocabulary() -> Vocabulary:
    known = Vocabulary()
    for language in LANGUAGES:
        tables = tomllib.loads((files("business.when") / "words" / f"{language}.toml").read_text("utf-8"))
        for phrase, symbol in _phrases(tables):
            tokens = tuple(TOKEN.findall(phrase))
            known.symbols[tokens] = symbol
            known.longest[tokens[0]] = max(len(tokens), known.longest.get(tokens[0], 0))
        for symbol, listed in tables["shy"].items():
            for word in _items(listed):
                known.shy[word].append(symbol)
        for name, listed in tables["cues"].items():
            known.cues[name] += _items(listed)
        known.misspelt += _items(tables["misspelt"])
    return known


@cache
def pattern(template: str) -> re.Pattern[str]:
    """Compile a rule of the grammar, with each <cue> spelled out in every language."""
    return re.compile(re.sub(r"(?<!\?P)<([a-z_]+)>", lambda name: _spelled_out(name[1]), template))


def is_cue(rule: str, words: str) -> bool:
    return bool(pattern(rule).fullmatch(words))


def _spelled_out(name: str) -> str:
    if name in _SHAPES:
        return f"(?:{_SHAPES[name]})"
    choices = sorted(dict.fromkeys(dict(vocabulary().cues)[name]), key=len, reverse=True)
    return rf"(?:\b(?:{'|'.join(choices)})(?![\w']))"


def _phrases(tables: dict[str, Any]) -> Iterator[tuple[str, str]]:
    for table, prefix, first, step in _SERIES:
        for place, spellings in enumerate(_items(tables[table])):
            for spelling in spellings.split("|"):
                yield spelling, f"{prefix}{first + place * step}"
    for symbol, listed in tables["symbols"].items():
        for phrase in _items(listed):
            yield phrase, symbol


def _items(listed: str) -> list[str]:
    return [item.strip() for item in listed.split(",")]
