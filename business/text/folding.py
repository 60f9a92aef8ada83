"""Comparing words as people type them."""

import re
import unicodedata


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
