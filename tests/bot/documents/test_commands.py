import shutil

import pytest
from typer.testing import CliRunner

from bot.cli import cli


@pytest.fixture
def run(environment, monkeypatch, tmp_path, load):
    monkeypatch.chdir(tmp_path)
    load({"faq.csv": "id,question,answer\nparking,Is there parking?,Behind the [red] door.\n"})
    variables = {"DATABASE_URL": None, "CHROMA_URL": None} | environment
    return lambda *arguments: CliRunner().invoke(cli, arguments, env=variables, catch_exceptions=False)


def test_search_shows_score_entry_file_and_text(run):
    result = run("search", "aurora", "can", "I", "park?")
    score, name, file = result.stdout.splitlines()[0].split()
    assert (float(score) > 0.5, name, file) == (True, "parking", "(faq.csv)")
    assert "Behind the [red] door." in result.stdout
    assert "would answer" in result.stderr


def test_reindex_rebuilds_a_lost_index(run, app):
    run("search", "aurora", "parking")
    shutil.rmtree(app.config.data / "index")
    assert run("reindex").stdout == "aurora: 1 passage indexed.\n"
    assert (app.config.data / "index" / "1" / "chroma.sqlite3").exists()
