"""Running the jobs that share a key, such as a chat's turns, one at a time across all workers.

DBOS can do this with a partitioned queue, but then serves a full queue in random order, so that under a
lasting rush some customer waits many times as long as the rest. Its plain queues serve the oldest first.
"""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from bot.core.app import App
from bot.core.jobs.job import Job, Lane
from bot.core.jobs.queue import DurableQueue
from bot.core.leases import known_workers

WAIT_SECONDS = 0.25
"""Long enough for a job that is just ending. A job that waits takes up a place in its lane."""


class KeyLock:
    """A worker's own jobs exclude each other in memory, and other workers' by the claims that DBOS stores.

    A job's claim is committed before it reads those of others, so of two that overlap, the later always
    sees the earlier. If each sees the other, both are postponed, and identical ones then merge.
    """

    def __init__(self, app: App, queue: DurableQueue, worker_id: str) -> None:
        self._app = app
        self._queue = queue
        self._worker_id = worker_id
        self._held: set[tuple[Lane, str]] = set()
        self._released = threading.Condition()

    @contextmanager
    def try_hold(self, job: Job) -> Iterator[bool]:
        """Yield whether the job may run now."""
        key = (job.lane, job.key)
        with self._released:
            if is_free := self._released.wait_for(lambda: key not in self._held, WAIT_SECONDS):
                self._held.add(key)
        if not is_free:
            yield False
            return
        try:
            # A lone worker need not read the claims, for which SQLite scans the whole history.
            others = known_workers(self._app).keys() - {self._worker_id}
            yield not others or self._queue.workers_on_key(job) <= {self._worker_id}
        finally:
            with self._released:
                self._held.remove(key)
                self._released.notify_all()
