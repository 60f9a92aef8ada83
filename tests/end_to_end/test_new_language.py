"""A language is one folder and one .po: nothing else names it."""

import ast
import re
import shutil
import subprocess
import sys
from pathlib import Path

from business.text.languages import LANGUAGES
from tests.end_to_end.install import clean_environment

ROOT = Path(__file__).parents[2]
PACKAGES = ("bot", "business", "knowledge", "tools")
SETTINGS = """
slug = "studio"
name = "Studio"
timezone = "Europe/Lisbon"
languages = ["gl", "en"]
hours = { mon-fri = "9:00-17:00" }
services = [{ name = "Massagem", minutes = 30, price = "40" }]
"""
CONVERSATION = """
now: 2027-03-01 09:00
tests:
  - name: Booked in the new language
    turns:
      - customer: quero marcar uma massagem amanhã às 15h
        says: [martes, marzo]
      - "1"
    appointments:
      - {service: Massagem, start: 2027-03-02 15:00}
"""


def test_a_folder_copied_under_a_new_code_is_served(tmp_path):
    """Portuguese stands in for Galician, whose names for days and months come from the locale data."""
    half_written = shutil.ignore_patterns("*.pyc.*")  # bytecode that another process is about to rename
    for package in PACKAGES:
        shutil.copytree(ROOT / package, tmp_path / package, ignore=half_written)
    folders, catalogs = tmp_path / "business/text/languages", tmp_path / "bot/dashboard/translations"
    shutil.copytree(folders / "pt", folders / "gl")
    shutil.copy(catalogs / "pt.po", catalogs / "gl.po")
    (folders / "gl/language.toml").write_text(
        'name = "Galego"\ndefault = 0\nlocale = "gl"\nwhatsapp = "es"\nwindows = 0x56\n'
        'twelve_hours = false\nletters = "áéíñóú"\n',
        "utf-8",
    )
    (tmp_path / "studio").mkdir()
    (tmp_path / "studio/business.toml").write_text(SETTINGS, "utf-8")
    (tmp_path / "tests.yaml").write_text(CONVERSATION, "utf-8")
    run = subprocess.run(
        [sys.executable, "-c", "from bot.cli import cli; cli()", "replay", "studio", "tests.yaml"],
        cwd=tmp_path,
        env=clean_environment() | {"PYTHONPATH": str(tmp_path)},
        capture_output=True,
        text=True,
        check=False,
    )
    assert run.returncode == 0, run.stdout + run.stderr


def strings(file):
    """The file's strings, but for docstrings and the name of a tensor library, which is "pt"."""
    nodes = list(ast.walk(ast.parse(file.read_bytes())))
    skipped = {
        id(node.value)
        for node in nodes
        if isinstance(node, ast.Expr) or (isinstance(node, ast.keyword) and node.arg == "return_tensors")
    }
    constants = (node for node in nodes if isinstance(node, ast.Constant) and id(node) not in skipped)
    return [node for node in constants if isinstance(node.value, str)]


def test_no_source_file_holds_a_language_code_or_an_accented_word():
    accented = re.compile(r"[a-z][ß-öø-ÿ]|[ß-öø-ÿ][a-z]")
    found = [
        f"{file.relative_to(ROOT)}:{node.lineno}"
        for package in PACKAGES
        for file in sorted((ROOT / package).rglob("*.py"))
        for node in strings(file)
        if node.value in LANGUAGES or accented.search(node.value)
    ]
    assert found == []
