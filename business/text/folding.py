"""Comparing words as people type them."""

import re
import unicodedata
from collections.abc import Collection
from itertools import count


def fold(text: str) -> str:
    """Lower case, without accents or curly apostrophes."""
    if text.isascii():
        return text.lower()
    letters = unicodedata.normalize("NFKD", text.replace("’", "'").replace("´", "'").casefold())
    return "".join(letter for letter in letters if not unicodedata.combining(letter))


def words(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", fold(text))


def slugify(text: str) -> str:
    return "-".join(words(text))


def free_slug(text: str, taken: Collection[str]) -> str:
    """A short id made of `text`, with a number after it where that is needed."""
    stem = slugify(text)[:48].strip("-") or "entry"
    return next(slug for n in count(1) if (slug := f"{stem}-{n}" if n > 1 else stem) not in taken)
