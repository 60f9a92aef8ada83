"""Splitting text into sentences and clauses."""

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
_CAPITAL = re.compile(r"[\"“(]?[¿¡A-ZÀ-Ý]")
_TRIMMED = re.compile(r"\S(?:.*\S)?", re.DOTALL)
_PUNCTUATION = re.compile(r"[;!?…]|(?!(?<=\d)[.,]\d|(?<=\w)\.[a-z]{2,3}\b)[.,]")  # not in "3.50" or "a.com"


def sentences(text: str) -> list[str]:
    """The sentences in the writer's own characters, without the space between them. A line break ends one."""
    return [text[start:end] for start, end in sentence_spans(text)]


def sentence_spans(text: str, *, capitalised: bool = False) -> list[tuple[int, int]]:
    """Where each sentence starts and ends.

    Chats are often all in lower case. Pass `capitalised` for a document, where a capital tells: "Mon. to
    Fri." stays whole, and "until 5 p.m. Parking is free" is cut.
    """
    cuts = [end.end() for end in _END.finditer(text) if _ends_sentence(text, end, capitalised)]
    trimmed = (_TRIMMED.search(text, *span) for span in pairwise([0, *cuts, len(text)]))
    return [sentence.span() for sentence in trimmed if sentence]


def clauses(text: str, breaks: re.Pattern[str] = _PUNCTUATION) -> list[str]:
    """The clauses in the writer's own characters. A question keeps its question mark."""
    spans = clause_spans(text, breaks)
    return [text[start : end + text.startswith("?", end)].strip() for start, end in spans]


def clause_spans(text: str, breaks: re.Pattern[str] = _PUNCTUATION) -> list[tuple[int, int]]:
    """Where each clause starts and ends: the parts of each sentence between punctuation or other `breaks`."""
    spans = []
    for start, end in sentence_spans(text):
        for found in breaks.finditer(text, start, end):
            if found[0] != "." or fold(_word_before(text, found.start())) not in word_set("words", "titles"):
                spans.append((start, found.start()))
                start = found.end()
        spans.append((start, end))
    return [(start, end) for start, end in spans if text[start:end].strip()]


def _ends_sentence(text: str, end: re.Match[str], capitalised: bool) -> bool:
    """A dot may instead follow a title, an initial, an abbreviation or the number of a list's item."""
    if capitalised and end["marks"] and not _CAPITAL.match(text, end.end()):
        return False
    if end["marks"] != ".":
        return True
    if not (written := _word_before(text, end.start())):
        return not _LIST_NUMBER.search(text, max(0, end.start() - _LOOK_BACK), end.start())
    word = fold(written)
    if word in word_set("words", "titles"):
        return False
    if word in word_set("words", "before_numbers") and text[end.end() : end.end() + 1].isdigit():
        return False
    is_initial = len(word) == 1 and written.isupper()
    is_abbreviation = "." in word or word in word_set("words", "abbreviations")
    if is_initial or (is_abbreviation and not capitalised):
        return _opens_sentence(text, end.end())
    return True


def _word_before(text: str, at: int) -> str:
    found = _LAST_WORD.search(text, max(0, at - _LOOK_BACK), at)
    return found[0] if found else ""


def _opens_sentence(text: str, at: int) -> bool:
    """Whether an everyday word with a capital follows: "9 a.m. We" starts anew, "9 a.m. Monday" goes on."""
    if not (following := _NEXT_WORD.match(text, at)):
        return False
    word = following[1]
    return word in "¿¡" or (word[0].isupper() and fold(word) in word_set("words", "common"))
