from contextlib import closing

import pytest

from bot.documents import DocumentSearch
from bot.documents.folders import load_folder
from tests.support import add_business


@pytest.fixture
def business(app):
    return add_business(app)


@pytest.fixture
def library(app):
    with closing(DocumentSearch(app)) as library:
        yield library


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "shop" / "knowledge").mkdir(parents=True)
    return tmp_path / "shop"


@pytest.fixture
def load(app, business, folder):
    """Write these files, delete those given as None, and load the folder."""

    def load(files=None, **options):
        for name, text in (files or {}).items():
            path = folder / "knowledge" / name
            path.parent.mkdir(exist_ok=True)
            path.unlink() if text is None else path.write_text(text, encoding="utf-8")
        return load_folder(app, business.id, folder, **options)

    return load


@pytest.fixture
def quoted(library, business):
    """Every text that the search returns for a question."""
    return lambda question: [hit.passage.text for hit in library.search(business, question).hits]


@pytest.fixture
def embedded(monkeypatch):
    """The passages' texts that the models are given from now on."""
    from knowledge.passage_vectors import Encoder

    texts, encode = [], Encoder.encode
    monkeypatch.setattr(Encoder, "encode", lambda self, given: texts.extend(given) or encode(self, given))
    return texts
