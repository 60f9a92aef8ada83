"""Words as the search compares them."""

import re
import unicodedata

from business.text import WORD, fold, words
from business.text.languages import compiler, lists, word_set

ALL_COMMON = word_set("words", "common") - word_set("words", "false_friends")
PRICE = word_set("words", "search.price")
LIGHT = PRICE | word_set("words", "search.parties") | word_set("words", "search.asking")
"""Words that frame a question without naming its subject."""

pattern = compiler(lists("documents") | lists("columns"))
"""Compiles a regular expression in which `<name>` is any entry of that list in those two topics."""

_HOW_MUCH = re.compile(
    r"\bhow much\b(?! (?:time|notice|longer))|\b[qc]uanto (?:e|es|fica|sai|sale|se paga)\b"
)
_HYPHENATED = re.compile(r"\b[^\W_]+(?:-[^\W_]+)+")


def bare(text: str) -> str:
    """Folded, and without punctuation."""
    return " ".join(words(text))


def terms(text: str) -> list[str]:
    """The words that carry meaning, without plural endings. "Wi-Fi" and "AB-120" also give one term each."""
    folded = fold(text)
    joined = [match.replace("-", "") for match in _HYPHENATED.findall(folded)]
    return [singular(word) for word in (*WORD.findall(folded), *joined) if word not in ALL_COMMON]


def singular(word: str) -> str:
    return word[:-1] if len(word) > 3 and word.endswith("s") and not word.endswith("ss") else word


def lower_words(text: str) -> list[str]:
    """The words in lower case but with their accents, which the models need."""
    return WORD.findall(unicodedata.normalize("NFC", text.lower()))


def asks_price(text: str) -> bool:
    return bool(_HOW_MUCH.search(fold(text))) or not PRICE.isdisjoint(words(text))
