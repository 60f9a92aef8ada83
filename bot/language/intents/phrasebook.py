"""The phrases under phrases/, joined: people mix languages, so all of them always apply.

Each entry is a list of regular expressions over lower-case words without accents, separated by semicolons
or new lines. `<name>` stands for another entry, in all three languages.
"""

import re
import tomllib
from collections import defaultdict
from collections.abc import Iterable
from functools import cache, lru_cache
from importlib.resources import files

from business.text import fold

LANGUAGES = ("en", "pt", "es")
# A stop inside "3.50" or "a.com" ends nothing.
CLAUSE = re.compile(r"(?:[^\n.,;!?…]|(?<=\d)[.,](?=\d)|(?<=\w)\.(?=[a-z]{2,3}\b))+")


@cache
def entries() -> dict[str, list[str]]:
    joined: dict[str, list[str]] = defaultdict(list)
    for language in LANGUAGES:
        source = files("bot.language.intents") / "phrases" / f"{language}.toml"
        for table, listed in tomllib.loads(source.read_text("utf-8")).items():
            for name, phrases in listed.items():
                key = name if table == "terms" else f"{table}.{name}"
                joined[key] += [phrase.strip() for phrase in re.split("[;\n]", phrases) if phrase.strip()]
    return dict(joined)


@cache
def pattern(template: str) -> re.Pattern[str]:
    return re.compile(_spelled_out(template))


def _spelled_out(template: str) -> str:
    def choices(name: re.Match[str]) -> str:
        phrases = sorted(dict.fromkeys(entries()[name[1]]), key=len, reverse=True)
        return rf"(?:\b(?:{_spelled_out('|'.join(phrases))})\b(?!'\w))"

    return re.sub(r"(?<!\?P)<([\w.]+)>", choices, template)


@lru_cache(maxsize=512)  # every rule reads the same few messages
def aligned(text: str) -> str:
    """Folded letter for letter, so that a place in the result is the same place in the text."""
    return "".join(" " if letter in "\t\r\xa0¿¡" else (fold(letter) or " ")[0] for letter in text)


def without(text: str, spans: Iterable[tuple[int, int]]) -> str:
    """The text less some stretches, and less the punctuation that they leave hanging."""
    letters = list(text)
    for start, end in spans:
        letters[start:end] = "\0" * (end - start)
    marked = "".join(letters)
    marked = re.sub(r"(^|[\n.!?,;])[ ¡¿]*\0[\0 ,.!?;:…–—-]*", r"\1 ", marked)
    marked = re.sub(r" ?\0[\0 ]*(?=([\n.!?,;]|$)?)", lambda gap: " " if gap[1] is None else "", marked)
    lines = (" ".join(line.split()).strip(" ,;") for line in marked.splitlines())
    return "\n".join(line for line in lines if any(letter.isalnum() for letter in line))
