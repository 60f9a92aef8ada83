"""Which words of a passage are embedded, and by which models."""

from collections.abc import Sequence
from dataclasses import dataclass
from hashlib import sha256

import numpy as np

from knowledge.embedding import ENGLISH, RETRIEVAL, Vectors, load_embedder
from knowledge.own_name import without_name
from knowledge.passages import Passage

ENGLISH_WIDTH = 384
FORMAT = 1
"""Raise it when `views` changes, and every install embeds its passages again."""


def views(passage: Passage) -> list[str]:
    """The whole passage first, then each wording of its question."""
    lead = passage.questions[0] if passage.questions else passage.heading
    return [f"{lead} {passage.text}".strip(), *passage.questions]


@dataclass(frozen=True)
class Encoder:
    business_name: str
    model: str = RETRIEVAL

    @property
    def recipe(self) -> str:
        """Everything that a passage's vectors depend on, beside its own words."""
        return f"{FORMAT} {self.model} {ENGLISH} {self.business_name}"

    def views(self, passage: Passage) -> list[str]:
        return [without_name(text, self.business_name) for text in views(passage)]

    def fingerprint(self, views: Sequence[str]) -> str:
        return sha256("\0".join([self.model, ENGLISH, *views]).encode(errors="replace")).hexdigest()[:32]

    def encode(self, texts: Sequence[str]) -> Vectors:
        """A text's vector is the main model's, followed by the English model's."""
        return np.hstack([load_embedder(name).embed(texts) for name in (self.model, ENGLISH)])


def pack(vectors: Vectors) -> bytes:
    return vectors.astype("<f2").tobytes()


def unpack(data: bytes, questions: Sequence[str]) -> Vectors:
    """One row for each of `views`."""
    return np.frombuffer(data, "<f2").astype(np.float32).reshape(1 + len(questions), -1)


def index_vector(vectors: Vectors) -> Vectors:
    """One point for all views of a passage. It need only bring the passage among the candidates."""
    return np.asarray(np.atleast_2d(vectors)[:, :-ENGLISH_WIDTH].mean(axis=0))
