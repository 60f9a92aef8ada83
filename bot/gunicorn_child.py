"""Gunicorn's settings when `frontdesk serve` starts it."""

import os
import signal
import threading

workers = 1
loglevel = "warning"
logger_class = "bot.telemetry.gunicorn.Logger"
graceful_timeout = 5
control_socket_disable = True


def when_ready(_server: object) -> None:
    threading.Thread(target=_stop_with_parent, daemon=True).start()


def _stop_with_parent() -> None:
    """Our input closes if the parent is killed outright. An orphan would keep the port, and answer nobody."""
    os.read(0, 1)
    os.kill(os.getpid(), signal.SIGTERM)
