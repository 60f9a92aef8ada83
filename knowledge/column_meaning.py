"""Recognising internal columns by embeddings, for names and notes that no word list foresees."""

import tomllib
from collections.abc import Sequence
from functools import cache
from pathlib import Path

import numpy as np

from knowledge.models.embedding import Vectors, load_embedder

EXAMPLES = Path(__file__).with_name("column_examples.toml")
_SHARPNESS = 1.5
_SMOOTHING = 0.05


def mean_something_private(model: str, kind: str, texts: Sequence[str]) -> list[bool]:
    """Whether each text is internal, by kernel ridge regression on the "names" or "notes" examples."""
    examples, weights = _fitted(model, kind)
    vectors = load_embedder(model).embed([text.lower() for text in texts])
    return [bool(score > 0) for score in _likeness(model, vectors, examples) @ weights]


@cache
def _fitted(model: str, kind: str) -> tuple[Vectors, Vectors]:
    listed = tomllib.loads(EXAMPLES.read_text(encoding="utf-8"))[kind]
    private, public = (
        [text.strip().lower() for text in listed[side].strip().split("," if kind == "names" else "\n")]
        for side in ("private", "public")
    )
    vectors = load_embedder(model).embed(private + public)
    labels = np.array([1] * len(private) + [-1] * len(public))
    kernel = _likeness(model, vectors, vectors) + _SMOOTHING * np.eye(len(labels))
    return vectors, np.linalg.solve(kernel, labels).astype(np.float32)


def _likeness(model: str, vectors: Vectors, examples: Vectors) -> Vectors:
    distance = (1 - vectors @ examples.T) / (1 - load_embedder(model).floor)
    return np.asarray(np.exp(-_SHARPNESS * distance), np.float32)
