"""Web and worker processes to kill and start again.

Each runs the Procfile's own entry point, or another command, in a process from `tests.forks`.
"""

import importlib
import logging
import os
import resource
import shlex
import signal
import sys
from contextlib import contextmanager, suppress
from pathlib import Path

from tests.end_to_end.install import clean_environment, free_port, status_of
from tests.end_to_end.servers import children_of
from tests.forks import FORKS, set_constants
from tests.waiting import PATIENCE, wait_until

PROCFILE = Path(__file__).parents[2] / "Procfile"


def _become(command, variables, folder, log, constants):
    os.setsid()
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(variables)
    output = os.open(log, os.O_WRONLY | os.O_CREAT | os.O_APPEND)
    os.dup2(output, 1)
    os.dup2(output, 2)
    set_constants(constants)
    sys.argv = command
    if command[0] == "gunicorn":
        importlib.import_module("gunicorn.app.wsgiapp").run()
    else:
        importlib.import_module("bot.cli").main()


class Witness:
    """Replaces a module's `log`, and makes an empty file at a certain warning, as even a full disk allows."""

    def __init__(self, logger, words, path):
        self.logger, self.words, self.path = logger, words, path

    def warning(self, message, *arguments):
        logging.getLogger(self.logger).warning(message, *arguments)
        if self.words in message:
            self.path.touch()


class Process:
    def __init__(self, cluster, name, command, data, url=None):
        self.name, self.data, self.url = name, data, url
        self.log = cluster.folder / f"{name}.log"
        variables = cluster.variables | {"FRONTDESK_DATA": str(data)}
        arguments = (command, variables, cluster.folder, self.log, cluster.constants)
        self._process = FORKS.Process(target=_become, args=arguments)
        self._process.start()
        self.pid = self._process.pid

    @property
    def exit_code(self):
        return self._process.exitcode

    @property
    def output(self):
        return self.log.read_text(errors="replace") if self.log.exists() else ""

    def is_ready(self):
        assert self.exit_code is None, f"{self.name} exited with {self.exit_code}:\n{self.output[-3000:]}"
        return status_of(f"{self.url}/healthz") == 200 if self.url else "Ready to answer" in self.output

    def wait_until_ready(self):
        wait_until(self.is_ready)
        return self

    def wait(self):
        self._process.join(PATIENCE)
        return self.exit_code

    def terminate(self):
        self._process.terminate()

    def kill(self):
        if self.exit_code is None:
            with suppress(ProcessLookupError):
                os.killpg(self.pid, signal.SIGKILL)
            self._process.kill()  # in case it had no group of its own yet
            self.wait()


class Cluster:
    """On PostgreSQL every process gets a new, empty data folder, as a new container would."""

    def __init__(self, folder, variables, constants=None):
        self.folder = folder
        self.variables = clean_environment() | variables
        self.constants = dict(constants or {})
        """Such as {"bot.core.jobs.runner.DRAIN_SECONDS": 2}, set in each process that starts."""
        self.processes = []

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for process in self.processes:
            process.kill()

    def run(self, *arguments):
        process = self.start(*arguments)
        assert process.wait() == 0, process.output

    def start(self, *arguments, url=None):
        """Any `frontdesk` command."""
        return self._start(arguments[0], ["frontdesk", *map(str, arguments)], url)

    def serve(self, port):
        """A worker with a web process as its child."""
        return self.start("serve", "--port", port, url=f"http://127.0.0.1:{port}")

    def start_worker(self):
        return self._start("worker", _procfile_line("worker"))

    def start_web(self, port=None):
        address = f"127.0.0.1:{port or free_port()}"
        command = _procfile_line("web")
        command[command.index("--bind") + 1] = address
        return self._start("web", command, f"http://{address}")

    @contextmanager
    def disk_full(self):
        """No running process can write a byte to any file. Linux only."""
        running = [process.pid for process in self.processes if process.exit_code is None]
        running += [child for pid in running for child in children_of(pid)]
        usual = resource.getrlimit(resource.RLIMIT_FSIZE)
        try:
            for pid in running:
                resource.prlimit(pid, resource.RLIMIT_FSIZE, (0, usual[1]))
            yield
        finally:
            for pid in running:
                with suppress(ProcessLookupError):
                    resource.prlimit(pid, resource.RLIMIT_FSIZE, usual)

    def _start(self, kind, command, url=None):
        name = f"{kind}-{len(self.processes)}"
        data = self.folder / (name if self.variables.get("DATABASE_URL") else "data")
        self.processes.append(Process(self, name, command, data, url))
        return self.processes[-1]


def _procfile_line(name):
    lines = dict(line.split(": ", 1) for line in PROCFILE.read_text().splitlines())
    return shlex.split(lines[name])
