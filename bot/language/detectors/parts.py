"""Cutting a message into parts, so that a few words that matter do not drown in the rest."""

import re
from dataclasses import dataclass
from functools import lru_cache

from bot.language.detectors.svm import Label, embed, machines
from business.text import clauses, sentences
from knowledge.models.embedding import Vectors

SHORTEST_CLAUSE = 3
"""In words. Fewer mean little without their sentence."""
LONGEST_CLAUSE = 20
WINDOW = 8
"""A longer clause, as when nobody types commas, is also read this many words at a time."""
LONGEST_WORD = 30
LONGEST_PART = 600
"""In characters. The encoders read little more."""

CLAUSE_BREAK = re.compile(r"[,;:]\s|\s(?:[-–—]|but|and|mas|porém|pero)\s", re.IGNORECASE)


@dataclass(frozen=True)
class Parts:
    texts: list[str]
    meanings: Vectors
    """Each text's multilingual embedding."""
    by_label: dict[str, Vectors]

    def scores(self, label: Label) -> dict[str, float]:
        return dict(zip(self.texts, self.by_label[label].tolist(), strict=True))


def scored(texts: list[str]) -> Parts:
    shortened = [_shortened(text) for text in texts]
    embeddings = embed(shortened)
    return Parts(texts, embeddings[:, 0], machines().scores(shortened, embeddings))


@lru_cache(maxsize=32)  # each detector asks, and so may a second attempt at the turn
def parts_of(text: str) -> Parts:
    """The whole first, then its sentences, their clauses and windows of those, all scored."""
    found = [text.strip(), *sentences(text)]
    for clause in clauses(text, CLAUSE_BREAK):
        words = clause.split()
        found += [clause] if len(words) >= SHORTEST_CLAUSE else []
        if len(words) > LONGEST_CLAUSE:
            starts = range(0, len(words) - WINDOW // 2, WINDOW // 2)
            found += [" ".join(words[start : start + WINDOW]) for start in starts]
    texts = list(dict.fromkeys([found[0], *(one for one in found if any(map(str.isalpha, one)))]))
    return scored(texts)


def _shortened(text: str) -> str:
    """Cut long words, so that a link or a held-down key cannot push the rest past the encoder's limit."""
    return re.sub(rf"(\S{{{LONGEST_WORD}}})\S+", r"\1", text)[:LONGEST_PART]
