"""Ranks the candidates for a question, and says how sure the ranking is."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from knowledge.embedding import Vectors
from knowledge.encoding import Encoder
from knowledge.lexicon import Lexicon, Term
from knowledge.own_name import without_name
from knowledge.passages import Passage

Verdict = Literal["answer", "choose", "none"]


@dataclass(frozen=True)
class Hit:
    passage: Passage
    score: float


@dataclass(frozen=True)
class Found:
    hits: list[Hit]
    """The best five distinct entries, best first, whatever the verdict."""
    verdict: Verdict
    choices: list[Hit]
    """Up to three of the hits that are worth offering."""


@dataclass(frozen=True)
class Candidate:
    passage: Passage
    vectors: Vectors


Gather = Callable[[Vectors, Sequence[Term]], list[Candidate]]


def search(
    question: str,
    encoder: Encoder,
    lexicon: Lexicon,
    gather: Gather,
    *,
    previous: str = "",
    language: str = "",
) -> Found:
    text = without_name(question, encoder.business_name)
    vector = encoder.encode([text])[0]
    scored = [
        Hit(one.passage, float(np.mean(one.vectors @ vector)) / 2)
        for one in gather(vector, lexicon.read(text))
    ]
    hits = sorted(scored, key=lambda hit: -hit.score)[:5]
    choices = [hit for hit in hits[:3] if hit.score > 0.55]
    return Found(hits, "none" if not choices else "answer" if hits[0].score > 0.65 else "choose", choices)
