from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from knowledge.models.embedding import Embedder, download_models, load_embedder, relevance
from knowledge.models.int8_matrix import LARGEST, Int8Matrix, as_onnx
from knowledge.models.weights import ENCODER, folder_of

TEXTS = ["Is there parking?", "Vocês têm estacionamento grátis?  😀", "¿Cuánto cuesta? " * 20]


def test_products_with_8_bit_vectors_are_those_of_floats():
    chance = np.random.default_rng(0)
    vectors = chance.integers(-LARGEST, LARGEST + 1, (500, 384)).astype(np.int8)
    vectors[0] = LARGEST
    rows = np.vstack([chance.uniform(-1, 1, (3, 384)), np.ones(384), -np.ones(384)]).astype(np.float32)
    assert np.allclose(Int8Matrix(as_onnx(vectors)).dot(rows), rows @ vectors.T, atol=0.05)


def test_a_vector_depends_on_no_other_text_or_thread():
    texts = [f"{text} {number}" for number in range(6) for text in TEXTS]
    embedder = load_embedder(ENCODER)
    with ThreadPoolExecutor(len(texts)) as threads:
        apart = np.vstack(list(threads.map(lambda text: embedder.embed([text]), texts)))
    together = Embedder(ENCODER).embed(texts)  # a new one, as the other remembers its last results
    assert np.allclose(apart, together, atol=1e-6)


def test_nothing_and_half_an_emoji_can_be_embedded():
    assert load_embedder().embed([]).shape == (0, 384)
    assert np.linalg.norm(load_embedder().embed(["", "\ud83d"]), axis=1) == pytest.approx([1, 1])


def test_the_reranker_prefers_the_answer():
    wrong, right = relevance("Quanto custa o estacionamento?", ["We open at nine.", "Parking costs $5."])
    assert right > wrong + 3


def test_downloaded_models_need_no_network(monkeypatch):
    download_models()
    folder_of.cache_clear()
    monkeypatch.setattr("socket.socket.connect", lambda *_: pytest.fail("The network was used."))
    download_models()
