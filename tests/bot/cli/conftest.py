import io
import os
import sys
from dataclasses import dataclass

import pytest

from bot.cli import main
from tests.end_to_end.install import clean_environment


@dataclass
class Outcome:
    code: int
    out: str
    err: str


@pytest.fixture
def frontdesk(environment, tmp_path, monkeypatch, capsys):
    """The command, run in this process so that the models load once."""
    monkeypatch.chdir(tmp_path)
    for name in os.environ.keys() - clean_environment().keys():
        monkeypatch.delenv(name)

    def run(*arguments, stdin=""):
        for name, value in environment.items():
            monkeypatch.setenv(name, value)
        monkeypatch.setattr(sys, "argv", ["frontdesk", *map(str, arguments)])
        monkeypatch.setattr(sys, "stdin", io.StringIO(stdin))
        with pytest.raises(SystemExit) as ended:
            main()
        return Outcome(ended.value.code or 0, *capsys.readouterr())

    return run
