"""Knowing at once that a worker on this machine has died, without waiting for its lease to run out."""

from datetime import timedelta
from pathlib import Path

from filelock import FileLock, Timeout
from sqlalchemy import update

from bot.desk import Desk
from bot.leases import WORKER_PREFIX, Lease


def sign_of_life(desk: Desk, worker_id: str) -> FileLock:
    """A lock that the system lets go of when this process ends, however it ends."""
    _folder(desk).mkdir(parents=True, exist_ok=True)
    lock = FileLock(_folder(desk) / worker_id, thread_local=False)
    lock.acquire()
    return lock


def expire_dead_workers(desk: Desk) -> None:
    """After a crash and a quick restart, /readyz then tells the truth, and their chats do not wait."""
    for path in _folder(desk).glob("*"):
        try:
            with FileLock(path, timeout=0), desk.change() as change:
                theirs = update(Lease).filter_by(name=WORKER_PREFIX + path.name)
                change.session.execute(theirs.values(expires_at=change.now - timedelta(seconds=1)))
        except Timeout:
            continue  # alive
        path.unlink(missing_ok=True)


def _folder(desk: Desk) -> Path:
    return desk.config.data / "workers"
