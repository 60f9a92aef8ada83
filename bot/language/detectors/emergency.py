"""The owner's emergency phrases, and paraphrases of them."""

import tomllib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from importlib.resources import files

from knowledge.embedding import Vectors, load_embedder


@dataclass(frozen=True)
class Emergency:
    phrase: str
    score: float


def clinic_phrases() -> list[str]:
    """A starting set for clinics, in English, Portuguese and Spanish."""
    lists = tomllib.loads(files(__package__).joinpath("clinic_phrases.toml").read_text("utf-8"))
    return [phrase for phrases in lists.values() for phrase in phrases]


def find_emergency(text: str, phrases: Sequence[str]) -> Emergency | None:
    if not phrases:
        return None
    scores = _vectors(tuple(phrases)) @ load_embedder().embed_one(text)
    best = int(scores.argmax())
    return Emergency(phrases[best], float(scores[best])) if scores[best] >= 0.75 else None


@lru_cache(maxsize=64)
def _vectors(phrases: tuple[str, ...]) -> Vectors:
    return load_embedder().embed(phrases)
