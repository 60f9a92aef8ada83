from string import Formatter

import pytest

from business.text.languages import load


def blanks(text):
    return {name for _, name, _, _ in Formatter().parse(text) if name}


@pytest.mark.parametrize("language", ["pt", "es"])
def test_every_fixed_text_exists_in_each_language_with_the_same_blanks(language):
    english = {key: blanks(text) for key, text in load("texts", "en").items()}
    assert {key: blanks(text) for key, text in load("texts", language).items()} == english


@pytest.mark.parametrize("language", ["en", "pt", "es"])
def test_fixed_button_labels_fit_whatsapp(language):
    labels = [
        text
        for key, text in load("texts", language).items()
        if key.startswith("button.") and not blanks(text)
    ]
    assert labels and max(map(len, labels)) <= 20
