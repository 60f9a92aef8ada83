"""The lists in words.toml."""

import tomllib
from functools import cache
from pathlib import Path

from knowledge.words import singular


@cache
def word_list(name: str) -> frozenset[str]:
    lists = tomllib.loads((Path(__file__).parent / "words.toml").read_text(encoding="utf-8"))
    return frozenset(form for word in lists[name].split() for form in (word, singular(word)))
