"""What each entry point must not load. Each check starts a new Python, as this one has loaded everything."""

import subprocess
import sys
from importlib.util import find_spec

from bot.documents.folders import load_folder
from tests.support import add_business

SEARCH_LIBRARIES = ("torch", "sentence_transformers", "onnxruntime", "chromadb")


def loaded_by(code, *, among):
    """Those of the modules that running the code imports."""
    assert [name for name in among if not find_spec(name)] == [], "No such module could be loaded."
    script = f"{code}\nimport sys; print(*sys.modules)"
    return set(among) & set(subprocess.check_output([sys.executable, "-c", script], text=True).split())


def test_the_command_loads_no_database_library_until_it_needs_one():
    assert not loaded_by("import bot.cli", among=["sqlalchemy"])


def test_telling_a_texts_language_needs_no_model():
    assert not loaded_by("import business.text", among=["torch", "knowledge"])


def test_a_csv_file_loads_no_other_formats_library():
    code = r"from knowledge.readers import read_file; read_file('a.csv', b'question,answer\na,b')"
    assert not loaded_by(code, among=["pdfplumber", "docx", "openpyxl", "lxml", "torch"])


def test_the_pages_and_the_jobs_load_no_model_and_no_services_code_until_it_is_used():
    code = """
import bot.web, bot.handlers
import bot.calendar_sync.schedule, bot.llm.choose, bot.llm.prices, bot.payments.settle, bot.telemetry.export
"""
    unwanted = [
        *SEARCH_LIBRARIES,
        *("anthropic", "openai", "stripe", "opentelemetry.sdk", "prometheus_client", "icalendar"),
        *("bot.calendar_sync.sync", "bot.calendar_sync.google", "bot.calendar_sync.caldav"),
    ]
    assert not loaded_by(code, among=unwanted)


def test_a_worker_runs_its_models_without_torch():
    code = """
import bot.worker, chromadb
from bot.language import detectors
from knowledge.models.embedding import load_embedder, relevance
load_embedder().embed_one("Hi")
relevance("Hi", ["Hello"])
detectors.warm_up()
"""
    assert loaded_by(code, among=SEARCH_LIBRARIES) == {"onnxruntime", "chromadb"}


def test_an_unchanged_folder_loads_no_model(app, tmp_path):
    business = add_business(app)
    (tmp_path / "knowledge").mkdir()
    (tmp_path / "knowledge" / "faq.csv").write_text("question,answer\nIs there wifi?,Yes.\n")
    load_folder(app, business.id, tmp_path)
    code = f"""
from pathlib import Path
from bot.core.app import App
from bot.core.config import Config
from bot.core.database import connect
from bot.documents.folders import load_folder
app = App(Config({{}}), connect({app.config.database_url!r}), None)
assert load_folder(app, {business.id}, Path({str(tmp_path)!r})).unchanged == ["faq.csv"]
"""
    assert not loaded_by(code, among=SEARCH_LIBRARIES)
