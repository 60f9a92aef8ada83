"""The owner's emergency phrases, and paraphrases of them."""

import tomllib
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from importlib.resources import files

from bot.language.detectors.features import cues
from bot.language.detectors.spelling import is_slip, sentences
from bot.language.detectors.statements import spelled, statements, telling
from bot.language.detectors.weights import detector
from knowledge.embedding import Vectors, load_embedder

# Embeddings put "my gums bleed a bit" near "bleeding heavily", so nearness alone is not enough: a message
# that is only related to a phrase must sound dangerous, and a close one must not sound much milder than it.
CLOSE, MILDER = 0.7, 0.5
RELATED, DANGEROUS = 0.5, 0.6
LOOSELY_RELATED, VERY_DANGEROUS = 0.35, 0.9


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
        nearest = (known.vectors @ load_embedder().embed_one(text)).max()
        suspects = [" ".join(stated)] if nearest >= RELATED else []
    suspects.sort(key=detector("danger").hunch, reverse=True)
    return ([text] if stated and untouched else []) + suspects[:2]


def _paraphrased(text: str, known: _Phrases) -> Emergency | None:
    cosines = known.vectors @ load_embedder().embed_one(text)
    nearest = int(cosines.argmax())
    cosine = float(cosines[nearest])
    if cosine < LOOSELY_RELATED:
        return None
    danger = detector("danger").score(text)
    close = cosine >= CLOSE and danger >= MILDER * known.dangers[nearest]
    alarming = danger >= (DANGEROUS if cosine >= RELATED else VERY_DANGEROUS) and _names_trouble(text, known)
    return Emergency(known.texts[nearest], cosine) if close or alarming else None


def _names_trouble(text: str, known: _Phrases) -> bool:
    """Words that the embedder does not know land anywhere, so a loose match needs one that is known."""
    return bool(cues(text, "danger") - {"mild", "routine"} or known.vocabulary.intersection(spelled(text)))


def _contains(said: list[str], phrase: list[str]) -> bool:
    # Small words may differ, unless that leaves "emergency" to stand for "this is an emergency".
    if len(telling(phrase)) > 1:
        said, phrase = telling(said), telling(phrase)
    # One word has no neighbours to vouch for a slip: "blood" is not "flood".
    if len(phrase) == 1:
        return phrase[0] in said
    return any(
        all(typed == meant or (len(meant) > 3 and is_slip(typed, meant)) for typed, meant in pairs)
        for pairs in (zip(said[at:], phrase, strict=False) for at in range(len(said) - len(phrase) + 1))
    )


@lru_cache(maxsize=128)
def _prepare(phrases: tuple[str, ...]) -> _Phrases:
    texts = [phrase for phrase in phrases if phrase.strip()]
    words = [spelled(text) for text in texts]
    vectors = load_embedder().embed(texts)
    dangers = [detector("danger").score(text, vector) for text, vector in zip(texts, vectors, strict=True)]
    vocabulary = frozenset(word for phrase in words for word in telling(phrase) if len(word) > 4)
    return _Phrases(texts, words, vectors, dangers, vocabulary)
