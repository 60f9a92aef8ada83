import numpy as np
import pytest

from knowledge.topics import SERVICE_TYPES, TOPICS
from knowledge.topics.fit import fingerprint, read_examples


@pytest.mark.parametrize("classifier", [TOPICS, SERVICE_TYPES], ids=lambda one: one.name)
def test_the_weights_were_fitted_on_the_examples_as_they_are(classifier):
    with np.load(classifier.file) as stored:
        assert stored["fingerprint"] == fingerprint(list(read_examples(classifier.name))), (
            "Run python -m bot.language.fit"
        )


@pytest.mark.parametrize(
    ("classifier", "text", "label"),
    [
        (TOPICS, "où est-ce que je peux me garer ?", "parking"),
        (TOPICS, "Parcelamos em até quatro vezes sem juros.", "instalments"),
        (TOPICS, "The Danube flows through ten countries.", ""),
        (SERVICE_TYPES, "tengo una uña enterrada en el dedo gordo", "ingrown_nail"),
        (SERVICE_TYPES, "is Thursday at four still free?", ""),
    ],
)
def test_a_text_is_labelled_only_if_it_has_a_subject(classifier, text, label):
    assert classifier.label_of(text) == label
