"""Fitting text and choices into a channel's limits."""

import re
import unicodedata
from collections.abc import Sequence

from bot.conversations.messages import Choice

# Where to cut, best first: after a paragraph, a sentence, a line or a word.
_BREAKS = [re.compile(pattern) for pattern in (r"\n\s*\n", r"(?<!\d)[.!?…][\"')”]*\s|[。！？]", r"\n", r"\s")]
_JOINER = "\u200d"


def width(text: str) -> int:
    """Length in UTF-16 units, the strictest way in which providers count."""
    return len(text.encode("utf-16-le", errors="surrogatepass")) // 2


def split(text: str, limit: int) -> list[str]:
    """Split text into pieces within the limit. Only the white space at a cut is lost."""
    pieces = []
    rest = text.strip()
    while rest:
        cut = _cut(rest, limit)
        pieces.append(rest[:cut].rstrip())
        rest = rest[cut:].lstrip()
    return pieces


def _cut(text: str, limit: int) -> int:
    fits = len(text[:limit].encode("utf-16-le", errors="replace")[: limit * 2].decode("utf-16-le", "ignore"))
    if fits == len(text):
        return fits
    # An early cut would cost an extra message, but is better than one through a word or a link.
    for pattern, earliest in [*((each, fits // 2) for each in _BREAKS), (_BREAKS[-1], 0)]:
        if ends := [found.end() for found in pattern.finditer(text, earliest, fits)]:
            return ends[-1]
    whole = (cut for cut in range(fits, fits // 2, -1) if not _belong_together(text[cut - 1], text[cut]))
    return next(whole, fits)


def _belong_together(before: str, after: str) -> bool:
    is_skin_tone = "\U0001f3fb" <= after <= "\U0001f3ff"
    return _JOINER in (before, after) or is_skin_tone or unicodedata.category(after).startswith("M")


def shorten(text: str, limit: int) -> str:
    return text if width(text) <= limit else split(text, limit - 1)[0] + "…"


def numbered(text: str, choices: Sequence[Choice]) -> str:
    """The text with its choices written out, for where there are no buttons."""
    lines = "\n".join(f"{number}. {choice.label}" for number, choice in enumerate(choices, 1))
    return f"{text.strip()}\n\n{lines}".strip()
