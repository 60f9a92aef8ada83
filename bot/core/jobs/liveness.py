"""Detecting dead workers: by their expired leases and, on one machine, at once by their lock files."""

import logging
import threading
import time
from datetime import timedelta
from pathlib import Path

from filelock import FileLock, Timeout
from sqlalchemy import update

from bot.core.app import App
from bot.core.leases import WORKER_PREFIX, Lease, hold_lease, known_workers

log = logging.getLogger(__name__)

HEARTBEAT_SECONDS = 3
DEAD_AFTER_SECONDS = 15
OUTAGE_SECONDS = 10
"""A silence this long of our own may have cost the others their leases too."""
GRACE_SECONDS = 3 * HEARTBEAT_SECONDS


class Heartbeat:
    """Renews a worker's lease. With its own thread and connection, a busy worker never looks dead."""

    def __init__(self, app: App, worker_id: str) -> None:
        self._app = app.with_own_connections(1)
        self._id = worker_id
        # The system releases it when the process ends, however it ends.
        self._file_lock = FileLock(_folder(app) / worker_id, thread_local=False)
        self._stopped = threading.Event()
        self._beaten = threading.Condition()
        self._last_beat = self._judging_from = time.monotonic()
        self._thread = threading.Thread(target=self._keep_beating, name="heartbeat", daemon=True)

    def start(self) -> None:
        expire_dead_workers(self._app)
        _folder(self._app).mkdir(parents=True, exist_ok=True)
        self._file_lock.acquire()
        self._renew(DEAD_AFTER_SECONDS)
        self._last_beat = time.monotonic()
        self._thread.start()

    def stop(self) -> None:
        """Expire the lease now, so that nobody waits for it."""
        self._stopped.set()
        self._thread.join(HEARTBEAT_SECONDS)
        self._renew(0)
        self._app.engine.dispose()

    def wait_for_database(self) -> None:
        """Block until the next heartbeat has been stored."""
        with self._beaten:
            self._beaten.wait()

    def dead_workers(self) -> list[str]:
        """The workers whose leases expired. None just after an outage, as the living must renew first."""
        dead = [
            worker for worker, alive in known_workers(self._app).items() if not alive and worker != self._id
        ]
        with self._beaten:
            can_judge = self._judging_from <= time.monotonic() < self._last_beat + OUTAGE_SECONDS
        return dead if can_judge else []

    def _keep_beating(self) -> None:
        while not self._stopped.wait(HEARTBEAT_SECONDS):
            try:
                self._renew(DEAD_AFTER_SECONDS)
            except Exception as error:
                log.warning("The heartbeat failed, and will be tried again: %s", error)
                continue
            with self._beaten:
                now = time.monotonic()
                if now - self._last_beat > OUTAGE_SECONDS:
                    self._judging_from = now + GRACE_SECONDS
                self._last_beat = now
                self._beaten.notify_all()

    def _renew(self, seconds: float) -> None:
        hold_lease(self._app, WORKER_PREFIX + self._id, self._id, seconds)


def expire_dead_workers(app: App) -> None:
    """Expire the leases of workers whose files are unlocked, so that after a quick restart nobody waits."""
    for path in _folder(app).glob("*"):
        try:
            with FileLock(path, timeout=0), app.transaction() as tx:
                theirs = update(Lease).filter_by(name=WORKER_PREFIX + path.name)
                tx.session.execute(theirs.values(expires_at=tx.now - timedelta(seconds=1)))
        except Timeout:
            continue  # alive
        path.unlink(missing_ok=True)


def _folder(app: App) -> Path:
    return app.config.data / "workers"
