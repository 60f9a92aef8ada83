"""Sentence embeddings. Importing torch takes seconds, so it waits until a model is needed."""

from collections.abc import Sequence
from functools import cache, lru_cache

import numpy as np
from numpy.typing import NDArray

MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
RETRIEVAL = "ibm-granite/granite-embedding-107m-multilingual"
ENGLISH = "sentence-transformers/all-MiniLM-L6-v2"

Vectors = NDArray[np.float32]


class Embedder:
    def __init__(self, name: str) -> None:
        import torch
        from sentence_transformers import SentenceTransformer

        torch.set_num_threads(1)  # the default fights other processes for cores
        self.name = name
        self._model = SentenceTransformer(name, device="cpu")
        # The detectors and the search both look at each message.
        self.embed_one = lru_cache(maxsize=256)(self._embed_one)

    def embed(self, texts: Sequence[str]) -> Vectors:
        """One row of length 1 for each text."""
        vectors = self._model.encode(list(texts), normalize_embeddings=True, show_progress_bar=False)
        return np.asarray(vectors, dtype=np.float32)

    def _embed_one(self, text: str) -> Vectors:
        return np.asarray(self.embed([text])[0])


@cache
def load_embedder(name: str = MULTILINGUAL) -> Embedder:
    return Embedder(name)


def download_models() -> None:
    for name in (MULTILINGUAL, RETRIEVAL, ENGLISH):
        load_embedder(name)
