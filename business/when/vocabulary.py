"""The words for days and times, from each language's dates.toml. All languages always apply.

numbers, tens, ordinals, weekdays, months   in order, with other spellings after a "|"
misspelt    words long and rare enough to be recognised with one wrong letter
[symbols]   phrases and the symbol that stands for them; OTHER hides a phrase from the grammar
[shy]       the same, for words that usually mean something else ("sat", "ter", "out")
[cues]      regular expressions for the small words, which the grammar names as <cue>
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache

from business.text.languages import LANGUAGES, expand, lists, table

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


@cache
def vocabulary() -> Vocabulary:
    known = Vocabulary(misspelt=lists("dates")["misspelt"])
    for language in LANGUAGES:
        for phrase, symbol in _phrases(language):
            tokens = tuple(TOKEN.findall(phrase))
            known.symbols[tokens] = symbol
            known.longest[tokens[0]] = max(len(tokens), known.longest.get(tokens[0], 0))
        for symbol, listed in table("dates", "shy", language).items():
            for word in listed:
                known.shy[word].append(symbol)
    return known


@cache
def pattern(template: str) -> re.Pattern[str]:
    """Compile a rule of the grammar, with each <cue> spelled out in every language."""
    template = re.sub(rf"(?<!\?P)<({'|'.join(_SHAPES)})>", lambda name: f"(?:{_SHAPES[name[1]]})", template)
    return re.compile(expand(template, table("dates", "cues"), r"\b", r"(?![\w'])"))


def is_cue(rule: str, words: str) -> bool:
    return bool(pattern(rule).fullmatch(words))


def _phrases(language: str) -> Iterator[tuple[str, str]]:
    for key, prefix, first, step in _SERIES:
        for place, spellings in enumerate(lists("dates", language)[key]):
            for spelling in spellings.split("|"):
                yield spelling, f"{prefix}{first + place * step}"
    for symbol, listed in table("dates", "symbols", language).items():
        for phrase in listed:
            yield phrase, symbol
