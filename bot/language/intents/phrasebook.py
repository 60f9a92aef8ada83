"""Matching the phrases in each language's intents.toml, and cutting the matches out of a message."""

import re
from collections.abc import Iterable

from business.text.languages import compiler, lists

pattern = compiler(lists("intents"), r"\b", r"\b(?!'\w)")
"""Compiles a regular expression in which `<name>` stands for any phrase of that list."""


def without(text: str, spans: Iterable[tuple[int, int]]) -> str:
    """Remove these spans from the text, and the punctuation that they leave hanging."""
    letters = list(text)
    for start, end in spans:
        letters[start:end] = "\0" * (end - start)
    marked = "".join(letters)
    marked = re.sub(r"(^|[\n.!?,;])[ ¡¿]*\0[\0 ,.!?;:…–—-]*", r"\1 ", marked)
    marked = re.sub(r" ?\0[\0 ]*(?=([\n.!?,;]|$)?)", lambda gap: " " if gap[1] is None else "", marked)
    lines = (" ".join(line.split()).strip(" ,;") for line in marked.splitlines())
    return "\n".join(line for line in lines if any(letter.isalnum() for letter in line))
