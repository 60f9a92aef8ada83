"""Puts the candidates for a question in order, by meaning and by words together."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from business.text import guess_language
from knowledge.lexicon import Lexicon, Term
from knowledge.models.embedding import Vectors
from knowledge.overlap import Overlap, names_another_model, overlap, spelled
from knowledge.passage_vectors import Encoder
from knowledge.passages import Passage
from knowledge.words import terms

SHORTLIST = 10
ENGLISH_SHARE = 0.55
"""Of the likeness in meaning, where both sides are English. The rest is the multilingual model's."""

# What is added to the likeness in meaning, which runs from 0 to 1.
ASKED_WORDS = 0.3
SUBJECT_WORDS = 0.12
SOLE_HOLDER = 0.1
ANOTHER_MODEL = -0.2

TRANSLATION = 0.72
"""Passages in two languages that are this alike say the same."""


@dataclass(frozen=True)
class Candidate:
    passage: Passage
    vectors: Vectors
    """One row for each of its views."""


Gather = Callable[[Vectors, Sequence[Term]], list[Candidate]]
"""Fetches the passages that are near a question's vector or hold its terms."""


@dataclass(frozen=True)
class Profile:
    views: list[str]
    text: str
    terms: frozenset[str]
    language: str


@dataclass
class Ranked:
    candidate: Candidate
    profile: Profile
    score: float
    meaning: float
    overlap: Overlap
    language: str
    english: bool
    """Both the question and the passage are in English."""
    another_model: bool
    withheld: bool = False
    """It may not be quoted, as its price may be out of date."""

    @property
    def passage(self) -> Passage:
        return self.candidate.passage


def rank(question: str, language: str, encoder: Encoder, lexicon: Lexicon, gather: Gather) -> list[Ranked]:
    asked = lexicon.read(question)
    asked_in = guess_language(question) or language
    vector = encoder.encode_question(question, english=asked_in in ("en", ""))
    candidates = gather(vector, asked)
    profiles = [_profile(candidate.passage, encoder) for candidate in candidates]
    # A row of a price list is too short to show its language, so it takes that of its neighbours.
    shown = Counter(profile.language for profile in profiles if profile.language)
    usual = max(shown, key=shown.__getitem__, default=language or asked_in or "en")

    weights = np.array([term.weight for term in asked])
    naming = np.array([term.names_subject for term in asked], dtype=bool)
    rough = []
    holders = []
    for candidate, profile in zip(candidates, profiles, strict=True):
        english = (asked_in or usual) == (profile.language or usual) == "en"
        likeness, second = encoder.similarities(candidate.vectors, vector)
        if english:
            likeness = (1 - ENGLISH_SHARE) * likeness + ENGLISH_SHARE * second
        found = spelled(asked, profile.terms)
        if naming.any() and found[naming].min() > 0.7:
            holders.append(candidate)
        by_words = float(np.average(found, weights=weights)) if asked else 0
        rough.append((_pooled(likeness) + ASKED_WORDS * by_words, candidate, profile, likeness, english))

    ranked = []
    for _, candidate, profile, likeness, english in sorted(rough, key=lambda row: -row[0])[:SHORTLIST]:
        passage = candidate.passage
        title = profile.views[1 + int(likeness[1:].argmax())] if passage.questions else passage.title
        words = overlap(asked, profile.terms, profile.text, title, lexicon)
        meaning, another_model = _pooled(likeness), names_another_model(question, passage)
        score = meaning + ASKED_WORDS * words.asked + SUBJECT_WORDS * words.subject
        score += SOLE_HOLDER * (len(holders) == 1 and holders[0] is candidate) + ANOTHER_MODEL * another_model
        written_in = profile.language or usual
        ranked.append(Ranked(candidate, profile, score, meaning, words, written_in, english, another_model))
    return _without_translations(sorted(ranked, key=lambda one: -one.score), language or asked_in, encoder)


def _pooled(likeness: Vectors) -> float:
    """The mean of the three nearest views, as one wording may be lucky. The whole may count twice."""
    return float(np.sort(np.append(likeness, likeness[0]))[-3:].mean())


def _without_translations(ranked: list[Ranked], language: str, encoder: Encoder) -> list[Ranked]:
    """One passage in several languages is one entry, shown in the customer's."""
    kept: list[Ranked] = []
    for one in ranked:
        at = next((at for at, better in enumerate(kept) if _translates(one, better, encoder)), None)
        if at is None:
            kept.append(one)
        elif one.language == language:
            one.score, kept[at] = kept[at].score, one
    return kept


def _translates(one: Ranked, other: Ranked, encoder: Encoder) -> bool:
    if one.language == other.language:
        return False
    # The language of a short row is a guess, so two prices in one list must not pass for one.
    figures, other_figures = (re.findall(r"\d+", side.passage.text) for side in (one, other))
    if one.passage.file == other.passage.file and figures != other_figures:
        return False
    likeness, _ = encoder.similarities(one.candidate.vectors[:1], other.candidate.vectors[0])
    return bool(likeness[0] >= TRANSLATION)


@lru_cache(maxsize=2048)
def _profile(passage: Passage, encoder: Encoder) -> Profile:
    views = encoder.views(passage)
    text = " ".join(views if passage.questions else views[:1])
    language = guess_language(views[0]) or guess_language(text) or ""
    return Profile(views, text, frozenset(terms(text)), language)
