"""The originals of the exported models, and an owner's own model.

They share a file because each process that imports sentence_transformers spends seconds on it.
"""

from contextlib import closing
from itertools import product

import numpy as np
import pytest

from bot.documents import DocumentSearch
from bot.documents.uploads import index_documents, put_document
from business.documents import find_document
from business.errors import UserError
from knowledge.models.embedding import load_embedder, relevance
from knowledge.models.weights import ENCODER, ENGLISH, RERANKER, folder_of

TEXTS = ["Is there parking?", "Vocês têm estacionamento grátis?  😀", "¿Cuánto cuesta? " * 20]
FAQ = "id,question,answer\nparking,Is there parking?,Behind the building.\npets,Are dogs allowed?,No.\n"


def original_of(name):
    from sentence_transformers import SentenceTransformer

    return SentenceTransformer(str(folder_of(name)), device="cpu", model_kwargs={"dtype": "float32"})


def least_cosine(name, original):
    return (load_embedder(name).embed(TEXTS) * original.encode(TEXTS)).sum(axis=1).min()


def test_the_encoder_gives_the_vectors_and_word_states_of_the_original():
    original = original_of(ENCODER)
    assert least_cosine(ENCODER, original) > 0.996

    words = ["can", "we", "do", "it", "today"]  # one piece each
    states = original.encode(" ".join(words), output_value="token_embeddings").numpy()[1:-1]
    served = load_embedder(ENCODER).embed_words(words)[:, -states.shape[1] :]
    assert min(np.corrcoef(pair)[0, 1] for pair in zip(served, states, strict=True)) > 0.99


def test_the_english_encoder_gives_the_vectors_of_the_original():
    assert least_cosine(ENGLISH, original_of(ENGLISH)) > 0.985


def test_the_reranker_gives_the_scores_of_the_original():
    from sentence_transformers import CrossEncoder

    questions = ["Onde posso estacionar?", "When do you open?", "¿Aceptan tarjeta?"]
    texts = [*TEXTS[:2], "Parking is free behind the shop.", "We open at nine.", "Aceptamos tarjetas."]
    original = CrossEncoder(str(folder_of(RERANKER)), device="cpu").predict(list(product(questions, texts)))
    served = np.concatenate([relevance(question, texts) for question in questions])
    assert np.abs(served - original).mean() < 0.3
    assert np.corrcoef(served, original)[0, 1] > 0.995


def test_another_model_embeds_everything_again(app, environment, load, business, embedded):
    load({"faq.csv": FAQ})
    embedded.clear()
    environment["FRONTDESK_EMBEDDING_MODEL"] = str(folder_of(ENGLISH))
    with closing(DocumentSearch(app)) as library:
        assert library.search(business, "tem estacionamento?").hits[0].passage.name == "parking"
        assert library.search(business, "can I park there?").verdict == "answer"
    assert len(embedded) == 4


def test_a_model_that_cannot_be_loaded_is_explained(environment, load, tmp_path):
    environment["FRONTDESK_EMBEDDING_MODEL"] = str(tmp_path / "no-model")
    with pytest.raises(UserError, match="FRONTDESK_EMBEDDING_MODEL"):
        load({"faq.csv": FAQ})


def test_an_upload_is_not_left_pending_without_a_model(app, environment, business, tmp_path):
    environment["FRONTDESK_EMBEDDING_MODEL"] = str(tmp_path / "no-model")
    with app.transaction() as tx:
        put_document(tx, business, "faq.csv", FAQ.encode())
    index_documents(app, business.id)
    with app.read() as session:
        assert find_document(session, business.id, "faq.csv").status == "failed"
