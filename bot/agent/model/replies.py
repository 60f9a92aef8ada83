"""Reading a model's reply: its plain text, the passages behind it, and whether it gave up."""

import re
from collections.abc import Sequence
from typing import Any

from bot.agent.moves import cite
from business.text import fold
from knowledge.search import Found, Hit
from knowledge.words import terms

_MARKDOWN = (
    (re.compile(r"\*\*(?=\S)([^*\n]+)(?<=\S)\*\*"), r"\1"),
    (re.compile(r"^#{1,6} +", re.MULTILINE), ""),
    (re.compile(r"\[([^\[\]\n]+)\]\((https?://[^\s)]+)\)"), r"\1 (\2)"),
    (re.compile(r"^\[(?:Buttons added by the system|A member of staff wrote)[^\]\n]*\] ?", re.MULTILINE), ""),
)
_NOT_KNOWING = re.compile(
    r"\bi (?:do not|don't|dont) (?:know\b(?! which| what day| what time| your)"
    r"|have (?:\w+ ){0,3}(?:information|info|details|answer)\b)"
    r"|\bi (?:could not|couldn't|cannot|can't) find (?:\w+ ){0,2}(?:information|details|answer)\b"
    r"|\bnao (?:sei (?:dizer|informar|responder)|(?:tenho|encontrei) (?:\w+ ){0,2}informac)"
    r"|\bno (?:lo se\b|(?:tengo|encontre|dispongo de) (?:\w+ ){0,2}informacion)"
)
SHARED_TERMS = 2
MOST_SOURCES = 3


def as_plain_text(text: str) -> str:
    """Models slip into Markdown, which a phone would show as it stands."""
    for pattern, plain in _MARKDOWN:
        text = pattern.sub(plain, text)
    return text.strip()


def admits_not_knowing(text: str) -> bool:
    return bool(_NOT_KNOWING.search(fold(text)))


def sources_of(reply: str, searches: Sequence[Found], *, or_best: bool = False) -> list[dict[str, Any]]:
    """The passages whose words the reply uses. A translation shares none, so `or_best` takes a sure hit."""
    unexplained = set(terms(reply))
    needed = max(SHARED_TERMS, len(unexplained) // 5)
    hits = [hit for found in searches for hit in found.hits]
    used: list[Hit] = []
    while hits and len(used) < MOST_SOURCES:
        best = max(hits, key=lambda hit: len(unexplained & set(terms(hit.passage.text))))
        if len(shared := unexplained & set(terms(best.passage.text))) < needed:
            break
        used.append(best)
        unexplained -= shared
    if not used and or_best:
        used = [found.hits[0] for found in searches if found.verdict == "answer"]
    return [cite(hit.passage, hit.score) for hit in used]
