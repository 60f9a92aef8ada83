"""In processes of their own, as the set-up of logging is global."""

import json
import os
import pathlib
import socket
import subprocess
import sys

import pytest

from bot.cli.gunicorn_conf import GO_AHEAD
from bot.core.config import Config
from bot.telemetry.logs import configure_logging
from business.errors import UserError
from tests.end_to_end.install import clean_environment, status_of
from tests.waiting import PATIENCE

SECRETS = {"ANTHROPIC_API_KEY__AURORA": "sk-ant-very-secret", "OTEL_EXPORTER_OTLP_HEADERS": "k=header-secret"}
NOISY = """
import logging, threading, warnings
from dbos import DBOS
from bot.core.config import Config
from bot.telemetry.logs import configure_logging

configure_logging(Config.from_environment())
DBOS(config={"name": "noisy", "system_database_url": "sqlite:///noisy.db", "log_level": "WARNING"})
DBOS.logger.warning("from the engine")
import transformers
transformers.logging.get_logger("transformers.models").warning("two\\nlines")
logging.getLogger("huggingface_hub.utils").warning("from the hub with %s", "sk-ant-very-" + "secret")
log = logging.getLogger("bot.test")
log.info("sk-ant-very-secret header-secret postgresql://me:url-secret@db/x /bot1234567:%s/", "secret" * 6)
logging.getLogger("bot.web").error("Exception on /join/%s [GET]", "secret" * 6)
warnings.warn("a warning")
words = "my tooth " + "hurts"
thread = threading.Thread(target=lambda: int(words))
thread.start()
thread.join()
try:
    int(words)
except ValueError as error:
    log.exception("Failed: %s", error)
    raise KeyError(words)
"""


def run_noisy(folder, style):
    variables = clean_environment() | SECRETS | {"FRONTDESK_LOG_FORMAT": style}
    command = [sys.executable, "-c", NOISY]
    return subprocess.run(command, env=variables, cwd=folder, capture_output=True, text=True).stderr


def test_every_logger_writes_one_json_object_a_line_with_no_secrets_or_words(tmp_path):
    output = run_noisy(tmp_path, "json")
    lines = [json.loads(line) for line in output.splitlines()]
    said = [(line["logger"], line["message"]) for line in lines]
    assert said.count(("dbos", "from the engine")) == said.count(("transformers.models", "two\nlines")) == 1
    assert "py.warnings" in dict(said) and ("bot", "Uncaught ValueError") in said
    assert [error["type"] for error in lines[-1]["errors"]] == ["KeyError", "ValueError"]
    assert "secret" not in output and "tooth" not in output and output.count("[hidden]") == 6


def test_text_logs_hide_secrets_too(tmp_path):
    output = run_noisy(tmp_path, "")
    assert "INFO bot.test: [hidden] [hidden]" in output and "secret" not in output
    assert "Failed: ValueError" in output and output.count("from the hub") == 1


def test_gunicorns_master_and_workers_write_json(environment, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as listener, pathlib.Path(os.devnull).open() as go_ahead:
        command = [sys.executable, "-m", "gunicorn", "--config", "python:bot.cli.gunicorn_conf"]
        command += ["--log-level", "info", "--bind", f"fd://{listener.fileno()}", "bot.web:create_app()"]
        variables = environment | {"FRONTDESK_LOG_FORMAT": "json", GO_AHEAD: str(go_ahead.fileno())}
        web = subprocess.Popen(
            command,
            env=clean_environment() | variables,
            cwd=tmp_path,
            pass_fds=[listener.fileno(), go_ahead.fileno()],
            stdin=subprocess.PIPE,
            stderr=subprocess.PIPE,
        )
        try:
            assert status_of(f"http://127.0.0.1:{listener.getsockname()[1]}/healthz") == 200
        finally:
            _, output = web.communicate(timeout=PATIENCE)  # closing its input stops it
    lines = [json.loads(line) for line in output.splitlines()]
    assert len({line["process"] for line in lines if line["logger"] == "gunicorn.error"}) == 2


def test_an_unknown_format_is_explained():
    with pytest.raises(UserError, match="Use text or json"):
        configure_logging(Config({"FRONTDESK_LOG_FORMAT": "xml"}))
