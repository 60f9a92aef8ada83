"""The words for days and times, from each language's dates.toml. All languages always apply.

numbers, tens, ordinals, weekdays, months   in order, with other spellings after a "|"
misspelt    words long and rare enough to be recognised with one wrong letter
[symbols]   phrases and the symbol that stands for them; OTHER hides a phrase from the grammar
[ambiguous] the same, for words that usually mean something else ("sat", "ter", "out")
[cues]      regular expressions for the small words, which the grammar names as <cue>
"""

import re
from collections.abc import Iterator
from functools import cache, lru_cache

from business.text.languages import LANGUAGES, expand, lists, table

_TOKEN = re.compile(r"[0-9]+|[^\W\d_]+(?:'[^\W\d_]+)?|\S|\n")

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


@cache
def pattern(template: str) -> re.Pattern[str]:
    """Compile a rule of the grammar, with each <cue> spelled out in every language."""
    template = re.sub(rf"(?<!\?P)<({'|'.join(_SHAPES)})>", lambda name: f"(?:{_SHAPES[name[1]]})", template)
    return re.compile(expand(template, table("dates", "cues"), r"\b", r"(?![\w'])"))


def is_cue(rule: str, words: str) -> bool:
    return bool(pattern(rule).fullmatch(words))


def _phrases() -> Iterator[tuple[str, str]]:
    for language in LANGUAGES:
        for key, prefix, first, step in _SERIES:
            for place, spellings in enumerate(lists("dates", language)[key]):
                symbol = f"{prefix}{first + place * step}"
                yield from ((spelling, symbol) for spelling in spellings.split("|"))
        for symbol, listed in table("dates", "symbols", language).items():
            yield from ((phrase, symbol) for phrase in listed)


SYMBOLS = {tuple(_TOKEN.findall(phrase)): symbol for phrase, symbol in _phrases()}
LONGEST = {phrase[0]: len(phrase) for phrase in sorted(SYMBOLS, key=len)}
"""The length of the longest phrase that starts with each word."""
MISSPELT = lists("dates")["misspelt"]


@lru_cache(maxsize=4096)
def possible_symbols(word: str) -> list[str]:
    """What an ambiguous word may stand for. Empty for any other word."""
    tables = (table("dates", "ambiguous", language) for language in LANGUAGES)
    return [symbol for each in tables for symbol, listed in each.items() if word in listed]
