"""Gunicorn's settings when `frontdesk serve` starts it."""

import os
import signal
import threading
import time
from typing import Any

from bot.core.tuning import collect_seldom

workers = 1
loglevel = "warning"
logger_class = "bot.telemetry.gunicorn.Logger"
graceful_timeout = 5
control_socket_disable = True


def when_ready(server: Any) -> None:
    collect_seldom()
    threading.Thread(target=_stop_with_parent, args=(server,), daemon=True).start()


def _stop_with_parent(server: Any) -> None:
    """Stop when our input closes, as when the parent is killed. An orphan would keep the port."""
    os.read(0, 1)
    os.kill(os.getpid(), signal.SIGTERM)
    time.sleep(0.5)  # enough for a webhook; an open dashboard must not keep the port from the next start
    server.kill_workers(signal.SIGKILL)
