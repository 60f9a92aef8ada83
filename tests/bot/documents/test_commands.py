import shutil

import pytest


@pytest.fixture(autouse=True)
def faq(load):
    load({"faq.csv": "id,question,answer\nparking,Is there parking?,Behind the [red] door.\n"})


def test_search_shows_score_entry_file_and_text(frontdesk):
    result = frontdesk("search", "aurora", "can", "I", "park?")
    score, name, file = result.out.splitlines()[0].split()
    assert (float(score) > 0.5, name, file) == (True, "parking", "(faq.csv)")
    assert "Behind the [red] door." in result.out
    assert "would answer" in result.err


def test_reindex_rebuilds_a_lost_index(frontdesk, app):
    frontdesk("search", "aurora", "parking")
    shutil.rmtree(app.config.data / "index")
    assert frontdesk("reindex").out == "aurora: 1 passage indexed.\n"
    assert (app.config.data / "index" / "1" / "chroma.sqlite3").exists()
