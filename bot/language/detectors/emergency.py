"""The owner's emergency phrases, and paraphrases of them."""

import tomllib
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from importlib.resources import files

import numpy as np

from bot.language.detectors.features import as_embedded, cues
from bot.language.detectors.spelling import is_slip, sentences
from bot.language.detectors.statements import spelled, statements, telling
from bot.language.detectors.weights import detector, meaning
from knowledge.embedding import Vectors, load_embedder

# Embeddings put "my gums bleed a bit" near "bleeding heavily", so nearness alone is not enough:
# the further a message is from a phrase, the more dangerous it must sound.
COSINES = (0.3, 0.35, 0.5, 0.8)
DANGERS = (0.93, 0.85, 0.45, 0.2)
# For a phrase that does not sound dangerous itself:
DANGEROUS = 0.5
CLOSE = 0.7
MILDER = 0.5


@dataclass(frozen=True)
class Emergency:
    phrase: str
    score: float
    """1 for the phrase itself, else the cosine to it."""


@dataclass(frozen=True)
class _Phrases:
    texts: list[str]
    words: list[list[str]]
    vectors: Vectors
    dangers: list[float]
    vocabulary: frozenset[str]


@cache
def clinic_phrases() -> list[str]:
    """A starting set for clinics, in English, Portuguese and Spanish."""
    lists = tomllib.loads(files(__package__).joinpath("clinic_phrases.toml").read_text("utf-8"))
    return [phrase for phrases in lists.values() for phrase in phrases]


def find_emergency(text: str, phrases: Sequence[str]) -> Emergency | None:
    """The phrase that the message says is happening now, in those words or in others."""
    if not any(phrase.strip() for phrase in phrases):
        return None
    known = _prepare(tuple(phrases))
    stated = statements(unicodedata.normalize("NFC", text), known.words)
    said = [spelled(sentence) for sentence in stated]
    whole = spelled(text)
    for phrase, words in zip(known.texts, known.words, strict=True):
        if not words:  # such as "🆘"
            if phrase in text:
                return Emergency(phrase, 1.0)
        elif words == whole or any(_contains(sentence, words) for sentence in said):
            return Emergency(phrase, 1.0)
    for candidate in _worth_embedding(text, stated, known):
        if found := _paraphrased(candidate, known):
            return found
    return None


def _worth_embedding(text: str, stated: list[str], known: _Phrases) -> list[str]:
    """The message, if all of it is stated; and of several sentences, the two most alarming."""
    untouched = stated == sentences(text)
    suspects = [sentence for sentence in stated if _names_trouble(sentence, known)]
    if stated and not untouched and not suspects:
        nearest = (known.vectors @ meaning(text)).max()
        suspects = [" ".join(stated)] if nearest >= COSINES[2] else []
    suspects.sort(key=detector("danger").hunch, reverse=True)
    return ([text] if stated and untouched else []) + suspects[:2]


def _paraphrased(text: str, known: _Phrases) -> Emergency | None:
    cosines = known.vectors @ meaning(text)
    nearest = int(cosines.argmax())
    cosine = float(cosines[nearest])
    if cosine < COSINES[0]:
        return None
    danger = detector("danger").score(text)
    # An owner may fear what the examples don't ("no heating"). Then nearness has to do.
    feared = known.dangers[nearest]
    close = feared < DANGEROUS and cosine >= CLOSE and danger >= MILDER * feared
    alarming = danger >= np.interp(cosine, COSINES, DANGERS) and _names_trouble(text, known)
    return Emergency(known.texts[nearest], cosine) if close or alarming else None


def _names_trouble(text: str, known: _Phrases) -> bool:
    """Words that the embedder does not know land anywhere, so a match needs one that is known."""
    return bool(
        cues(text, "danger") - {"mild", "routine", "ache", "severe"}
        or known.vocabulary.intersection(spelled(text))
    )


def _contains(said: list[str], phrase: list[str]) -> bool:
    # Small words may differ, unless that leaves "emergency" to stand for "this is an emergency".
    if len(telling(phrase)) > 1:
        said, phrase = telling(said), telling(phrase)
    # One word has no neighbours to vouch for a slip: "blood" is not "flood".
    if len(phrase) == 1:
        return phrase[0] in said
    starts = [at for at in range(len(said) - len(phrase) + 1) if said[at][0] == phrase[0][0]]
    return any(
        all(typed == meant or _may_slip(typed, meant) for typed, meant in pairs)
        for pairs in (zip(said[at:], phrase, strict=False) for at in starts)
    )


def _may_slip(typed: str, meant: str) -> bool:
    """One letter also parts "can" from "can't", and "conscious" is two from "unconscious"."""
    return len(meant) > 4 and typed[0] == meant[0] and is_slip(typed, meant)


@lru_cache(maxsize=128)
def _prepare(phrases: tuple[str, ...]) -> _Phrases:
    texts = [phrase for phrase in phrases if phrase.strip()]
    words = [spelled(text) for text in texts]
    vectors = load_embedder().embed([as_embedded(text) for text in texts])
    dangers = [detector("danger").score(text, vector) for text, vector in zip(texts, vectors, strict=True)]
    vocabulary = frozenset(word for phrase in words for word in telling(phrase) if len(word) > 4)
    return _Phrases(texts, words, vectors, dangers, vocabulary)
