"""Loads the data of each language: a folder beside this file, with one TOML file for each topic.

Every language has the same files and keys. A key in a table is named `table.key`.

A list is a string whose entries are separated by a comma and a space, or by line breaks. Entries are
folded: in lower case and without accents. Where they are regular expressions, `<name>` stands for any
entry of that list, in any language, and a comma before a space is written `[,]`.
"""

import re
import tomllib
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path
from typing import Any

LANGUAGES = ("en", "pt", "es")
FOLDER = Path(__file__).parent


@cache
def load(topic: str, language: str) -> dict[str, Any]:
    """One file's values, by key."""
    return dict(_flattened(tomllib.loads((FOLDER / language / f"{topic}.toml").read_text("utf-8"))))


@cache
def lists(topic: str, *languages: str) -> dict[str, list[str]]:
    """A topic's lists, by key. People mix languages, so all are joined unless some are named."""
    joined: dict[str, list[str]] = {}
    for language in languages or LANGUAGES:
        for key, listed in load(topic, language).items():
            entries = (entry.strip() for entry in re.split(r",\s|\n", listed))
            joined.setdefault(key, []).extend(filter(None, entries))
    return joined


@cache
def word_set(topic: str, key: str, *languages: str) -> frozenset[str]:
    return frozenset(lists(topic, *languages)[key])


def expand(template: str, entries: Callable[[str], list[str]], around: str = "{}") -> str:
    """Replace each `<name>` in a regular expression with a choice of that list's entries, longest first.

    `around` is put around each choice, for word boundaries.
    """

    def choice(name: re.Match[str]) -> str:
        longest_first = sorted(dict.fromkeys(entries(name[1])), key=len, reverse=True)
        return "(?:" + around.format(f"(?:{expand('|'.join(longest_first), entries, around)})") + ")"

    return re.sub(r"(?<!\?P)<([\w.]+)>", choice, template)


def _flattened(table: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in table.items():
        if isinstance(value, dict):
            yield from _flattened(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value
