"""A real install: the `frontdesk` command in its own processes, talking to the stand-ins."""

import json
import os
import signal
import socket
import subprocess
import sys
from pathlib import Path

import httpx

from tests.waiting import PATIENCE, wait_until

FRONTDESK = Path(sys.executable).with_name("frontdesk")
# Whatever the developer has set for a real provider must not reach a test.
_OURS = (
    "ANTHROPIC_",
    "OPENAI_",
    "META_",
    "TWILIO_",
    "TELEGRAM_",
    "EMAIL_",
    "FRONTDESK_",
    "PUBLIC_URL",
    "DATABASE_URL",
    "CHROMA_",
    "LANGFUSE_",
    "OTEL_",
)


def clean_environment():
    kept = {name: value for name, value in os.environ.items() if not name.startswith(_OURS)}
    # Or gunicorn would kill a child that starts slowly.
    return kept | {"GUNICORN_CMD_ARGS": f"--timeout {PATIENCE}"}


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def status_of(url):
    """Of a plain HTTP address. To load the trusted certificates would take 50 ms at each poll."""
    try:
        return httpx.get(url, timeout=PATIENCE, verify=False).status_code
    except httpx.TransportError:
        return None


class Install:
    def __init__(self, folder, **variables):
        self.folder = folder
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.variables = clean_environment() | {"PORT": str(self.port)} | variables
        self.log = folder / "server.log"
        self.server = None

    def run(self, *arguments, stdin=""):
        command = [FRONTDESK, *map(str, arguments)]
        return subprocess.run(
            command, input=stdin, env=self.variables, cwd=self.folder, capture_output=True, text=True
        )

    def export(self, table):
        return [json.loads(line) for line in self.run("export", "aurora", table).stdout.splitlines()]

    def start(self, *command, until="/readyz"):
        with self.log.open("a") as log:
            self.server = subprocess.Popen(
                command or [FRONTDESK, "serve"],
                env=self.variables,
                cwd=self.folder,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        wait_until(lambda: status_of(self.url + until) == 200 or self.server.poll() is not None)
        assert self.server.poll() is None, self.log.read_text()

    def stop(self):
        self.server.terminate()
        return self.server.wait(PATIENCE)

    def kill(self):
        if self.server and self.server.poll() is None:
            os.killpg(self.server.pid, signal.SIGKILL)
            self.server.wait()
            wait_until(lambda: status_of(self.url + "/healthz") is None)
