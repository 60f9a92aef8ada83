"""Web and worker on one machine: this process is the worker, and gunicorn is its child."""

import os
import signal
import socket
import subprocess
import sys
import threading

from bot.cli.common import stop_on_signals
from bot.core.app import App
from bot.core.config import Config
from bot.core.jobs.liveness import expire_dead_workers
from business.errors import UserError

WEB_THREADS = 16


def port_of(config: Config) -> int:
    port = config.get("PORT") or "8000"
    if not (port.isdecimal() and int(port) < 65536):
        raise UserError(f'PORT is "{port}". Use a number up to 65535.')
    return int(port)


def listen(host: str, port: int) -> socket.socket:
    """Bind the port now, so that a taken port is a clear error before anything starts."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family, backlog=1024)
    except OSError as error:
        fix = "Choose another --host or --port."
        raise UserError(f"Cannot listen on {host}:{port}: {error.strerror}. {fix}") from None


def address_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    host = "127.0.0.1" if host in ("0.0.0.0", "::") else host
    return f"http://{f'[{host}]' if ':' in host else host}:{port}"


def serve(app: App, listener: socket.socket) -> bool:
    """Run both until told to stop. Return False if the web process died first."""
    stopping = stop_on_signals()
    expire_dead_workers(app)
    command = [sys.executable, "-m", "gunicorn", "--config", "python:bot.cli.gunicorn_conf"]
    command += ["--bind", f"fd://{listener.fileno()}", "--threads", str(WEB_THREADS), "bot.web:create_app()"]
    web = subprocess.Popen(
        command,
        env={**os.environ, **app.config.variables},
        pass_fds=[listener.fileno()],
        stdin=subprocess.PIPE,
    )
    listener.close()

    def stop_with_web() -> None:
        web.wait()
        stopping.set()

    try:
        # Only now, so that webhooks are accepted while the worker's libraries and models load.
        from bot.worker import run_worker

        threading.Thread(target=stop_with_web, daemon=True).start()
        run_worker(app, stopping)
    finally:
        web.terminate()
        web.wait()
    return web.returncode in (0, -signal.SIGTERM, -signal.SIGINT)
