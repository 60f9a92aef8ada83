"""Support vector machines over meaning and spelling, for the detectors that must not miss a new wording.

A text's score is a weighted vote of the examples that resemble it, so no single word can decide it.
"""

import zlib
from dataclasses import dataclass
from functools import cache
from typing import Literal

import numpy as np

from bot.language.detectors.features import as_embedded
from bot.language.detectors.spelling import plain
from bot.language.detectors.weights import FOLDER
from knowledge.models.embedding import Vectors, load_embedder
from knowledge.models.weights import MULTILINGUAL, RETRIEVAL

Label = Literal["danger", "urgent_care", "urgent_line", "stop", "clinic"]

FILE = FOLDER / "svm.npz"
ENCODERS = (MULTILINGUAL, RETRIEVAL)
QUANTUM = 0.002
"""Support vectors are stored as 8-bit multiples of this."""
BUCKETS = 2**15
"""Runs of letters are hashed into so many features. They catch the slang and slips that encoders miss."""

_NAMES = ("labels", "fingerprint")


@dataclass(frozen=True)
class Machines:
    labels: list[str]
    centre: Vectors
    support: Vectors
    coefficients: Vectors
    rarity: Vectors
    """The inverse document frequency of each bucket."""
    letter_weights: Vectors
    biases: Vectors

    def scores(self, texts: list[str], embeddings: Vectors) -> dict[str, Vectors]:
        """For each label, each text's score: about 1 for a clear yes, and -1 for a clear no."""
        votes = kernel(centred(embeddings, self.centre), self.support) @ self.coefficients.T + self.biases
        for row, text in zip(votes, texts, strict=True):
            buckets = letter_runs(text)
            row += self.letter_weights[:, buckets] @ weighted(buckets, self.rarity)
        return dict(zip(self.labels, votes.T, strict=True))


@cache
def machines() -> Machines:
    with np.load(FILE) as stored:
        arrays = {name: stored[name].astype(np.float32) for name in stored if name not in _NAMES}
        arrays["support"] *= QUANTUM
        return Machines(stored["labels"].tolist(), **arrays)


def embed(texts: list[str]) -> Vectors:
    """A row for each text, of a vector for each encoder. The first is cached for the turn's other steps."""
    first, *rest = map(as_embedded, texts)
    embedders = map(load_embedder, ENCODERS)
    return np.stack([np.vstack([one.embed_one(first), one.embed(rest)]) for one in embedders], axis=1)


def centred(embeddings: Vectors, centre: Vectors) -> Vectors:
    """Flat rows whose dot product is the sum of the encoders' cosines, less what all texts share."""
    moved = embeddings - centre
    return np.asarray(moved / np.linalg.norm(moved, axis=2, keepdims=True)).reshape(len(moved), -1)


def kernel(rows: Vectors, others: Vectors) -> Vectors:
    """A radial basis function: 1 for the same text, and about 0.14 for unrelated ones."""
    return np.asarray(np.exp(rows @ others.T - len(ENCODERS)))


def letter_runs(text: str) -> list[int]:
    """The buckets of the runs of three to five letters in the text's words."""
    words = {f" {word} " for word in plain(text).split()}
    runs = {
        word[at : at + size] for word in words for size in (3, 4, 5) for at in range(len(word) - size + 1)
    }
    return sorted({zlib.crc32(run.encode()) % BUCKETS for run in runs})


def weighted(buckets: list[int], rarity: Vectors) -> Vectors:
    """Their TF-IDF values, of length 1 in all."""
    return np.asarray(rarity[buckets] / (np.linalg.norm(rarity[buckets]) or 1))
