"""Splitting text into sentences."""

import re
from itertools import pairwise

from business.text.folding import fold
from business.text.languages import word_set

# A mark ends nothing unless a space follows, so "$12.50", links and email addresses stay whole.
_END = re.compile(r"(?<![.!?…])(?P<marks>[.!?…]++)[\"'”’)*_]*+(?:[^\S\n]++|$)|\n")
_LAST_WORD = re.compile(r"(?<![^\s(\"“¿¡*_])(?:\d*[ap]\.m|[^\W\d_]+(?:\.[^\W\d_])*)$", re.IGNORECASE)
_NEXT_WORD = re.compile(r"[\"“(]?([¿¡]|[^\W\d_](?!\.)[^\W\d_]*)")
_LIST_NUMBER = re.compile(r"(?:^|\n) *\d{1,2}$")
_LOOK_BACK = 12  # characters; more than any abbreviation has


def sentences(text: str) -> list[str]:
    """The sentences in the writer's own characters, without the space between them. A line break ends one."""
    return [sentence for start, end in sentence_spans(text) if (sentence := text[start:end].strip())]


def sentence_spans(text: str) -> list[tuple[int, int]]:
    """Where each sentence starts and ends, with the space after it. Together they cover the whole text."""
    ends = (end.end() for end in _END.finditer(text) if end["marks"] != "." or _is_full_stop(text, end))
    return list(pairwise(dict.fromkeys([0, *ends, len(text)])))


def _is_full_stop(text: str, stop: re.Match[str]) -> bool:
    """Whether a dot ends a sentence, and not just a title, an abbreviation or the number of a list's item."""
    before = max(0, stop.start() - _LOOK_BACK), stop.start()
    if not (last := _LAST_WORD.search(text, *before)):
        return not _LIST_NUMBER.search(text, *before)
    word = fold(last[0])
    if word in word_set("words", "titles"):
        return False
    if word in word_set("words", "before_numbers") and text[stop.end() : stop.end() + 1].isdigit():
        return False
    is_initial = len(word) == 1 and last[0].isupper()
    if is_initial or "." in word or word in word_set("words", "abbreviations"):
        return _opens_sentence(text, stop.end())
    return True


def _opens_sentence(text: str, at: int) -> bool:
    """Whether an everyday word with a capital follows: "9 a.m. We" starts anew, "9 a.m. Monday" goes on."""
    if not (following := _NEXT_WORD.match(text, at)):
        return False
    word = following[1]
    return word in "¿¡" or (word[0].isupper() and fold(word) in word_set("words", "common"))
