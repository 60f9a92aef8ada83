from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from knowledge.models.embedding import download_models, load_embedder, relevance
from knowledge.models.weights import ENGLISH, MULTILINGUAL, folder_of
from knowledge.own_name import without_name

TEXTS = ["Is there parking?", "Vocês têm estacionamento grátis?  😀", "¿Cuánto cuesta? " * 20]


@pytest.mark.parametrize("name", [ENGLISH, MULTILINGUAL])
def test_the_lean_models_give_the_vectors_of_the_originals(name):
    from knowledge.models.networks import OtherNetwork

    original = OtherNetwork(name).embed(TEXTS)
    cosines = (load_embedder(name).embed(TEXTS) * original).sum(axis=1) / np.linalg.norm(original, axis=1)
    assert cosines.min() > 0.999


def test_texts_from_many_threads_at_once_each_get_their_own_vector():
    texts = [f"{text} {number}" for number in range(6) for text in TEXTS]
    embedder = load_embedder()
    with ThreadPoolExecutor(len(texts)) as threads:
        together = np.vstack(list(threads.map(lambda text: embedder.embed([text]), texts)))
    cosines = together @ embedder.embed(texts).T
    assert cosines.diagonal().min() > 0.999
    assert list(cosines.argmax(axis=1) % len(TEXTS)) == [0, 1, 2] * 6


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


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("ACORN GUEST HOUSE", "Is the acorn guest house quiet?", "Is you quiet?"),
        ("Acorn Guest House", "Can I park at Acron?", "Can I park at you?"),
        ("Café São João", "O cafe sao joao abre hoje?", "O you abre hoje?"),
        ("Bike Repair Lisbon", "How much is a bike repair?", "How much is a bike repair?"),
        ("Pizza Palace", "Pizza to go?", "Pizza to go?"),
        ("&", "Is there parking?", "Is there parking?"),
    ],
)
def test_the_business_name_is_replaced_only_where_it_is_a_name(name, text, expected):
    assert without_name(text, name) == expected
