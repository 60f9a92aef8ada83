"""A fair queue for SQLite's one write lock.

SQLite keeps no queue: each writer sleeps and tries again, for longer and longer, so under load a newcomer
usually beats one that has waited for seconds. This module only decides the order. It is still SQLite's own
lock that keeps writers apart.
"""

import fcntl
import os
import re
import sqlite3
import time
import weakref
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from threading import Event, Lock, RLock
from typing import Any, Self

from sqlalchemy import Engine

WAIT_SECONDS = 10
"""A writer gives up when no write has ended for this long. In a queue that moves, it waits for its turn."""
SKIP_AFTER_SECONDS = 0.5
"""A process that leaves its turn unused for this long, as a suspended one does, is passed."""
POLL_SECONDS = 0.001

_WRITES = re.compile(r"\s*(?:BEGIN IMMEDIATE|INSERT|UPDATE|DELETE)")


class WriteQueue:
    """The threads of a process queue in memory, and the first of each process queues in a file.

    A place in the file is a lock on the byte whose offset is the time of arrival, and the writer also locks
    byte 0. The system drops the locks of a process that dies. The file is touched whenever a write ends.
    """

    slice_seconds = 0.1
    """For so long, a process passes the lock among its own waiting threads before it lets another have it."""

    def __init__(self, database: str) -> None:
        self._threads: deque[Event] = deque()
        self._slice_ends: float | None = None  # None while this process does not have the lock
        self._guard = RLock()  # the garbage collector can end a transaction at any moment
        try:
            self._file = os.open(f"{database}-line", os.O_RDWR | os.O_CREAT, 0o600)
        except OSError as error:
            raise sqlite3.OperationalError(error.strerror) from None
        weakref.finalize(self, os.close, self._file).atexit = False

    def enter(self) -> None:
        """Wait for the turn to write. Call `leave` at the end of the transaction."""
        turn, progress = Event(), _Progress(self._file)
        try:
            with self._guard:
                self._threads.append(turn)
                self._threads[0].set()
            while not turn.wait(WAIT_SECONDS / 20):
                progress.check()
            if self._slice_ends is None:
                self._wait_for_other_processes(progress)
                self._slice_ends = time.monotonic() + self.slice_seconds
        except BaseException:
            self._remove(turn)
            raise

    def leave(self) -> None:
        with suppress(OSError):
            os.utime(self._file)
        self._remove(self._threads[0])

    def _remove(self, turn: Event) -> None:
        with self._guard:
            was_first = turn is self._threads[0]
            self._threads.remove(turn)
            if was_first and (not self._threads or time.monotonic() > (self._slice_ends or 0)):
                self._slice_ends = None
                self._unlock(0)
            if self._threads:
                self._threads[0].set()

    def _wait_for_other_processes(self, progress: "_Progress") -> None:
        place = int(time.time() * 1_000_000)
        self._lock(place)
        try:
            while True:
                is_first = _is_granted(lambda: os.lockf(self._file, os.F_TEST, place))
                if (is_first or progress.check() > SKIP_AFTER_SECONDS) and self._lock(0):
                    return
                time.sleep(POLL_SECONDS)
        finally:
            self._unlock(place)

    def _lock(self, byte: int) -> bool:
        return _is_granted(lambda: fcntl.lockf(self._file, fcntl.LOCK_EX | fcntl.LOCK_NB, 1, byte))

    def _unlock(self, byte: int) -> None:
        with suppress(OSError):
            fcntl.lockf(self._file, fcntl.LOCK_UN, 1, byte)


def _is_granted(ask: Callable[[], object]) -> bool:
    """Whether a lock was granted. On a file system without locks it always is, and SQLite decides."""
    try:
        ask()
    except OSError as error:
        return not isinstance(error, PermissionError | BlockingIOError)
    return True


class _Progress:
    """Tells a waiting writer whether the queue still moves."""

    def __init__(self, file: int) -> None:
        self._file = file
        self._touched, self._seen_at = os.fstat(file).st_mtime_ns, time.monotonic()

    def check(self) -> float:
        """The seconds since a write last ended. Past `WAIT_SECONDS`, it raises SQLite's own error."""
        now, touched = time.monotonic(), os.fstat(self._file).st_mtime_ns
        if touched != self._touched:
            self._touched, self._seen_at = touched, now
        if now - self._seen_at > WAIT_SECONDS:
            raise sqlite3.OperationalError("database is locked")
        return now - self._seen_at


_queues: weakref.WeakValueDictionary[str, WriteQueue] = weakref.WeakValueDictionary()
_opening = Lock()


class Connection(sqlite3.Connection):
    """A connection that joins the queue at its first write, and leaves when the transaction ends."""

    def __init__(self, database: str, *arguments: Any, **options: Any) -> None:
        self.is_writing = False
        super().__init__(database, *arguments, **options)
        with _opening:
            self.queue = _queues[database] = _queues.get(database) or WriteQueue(database)

    def cursor(self, factory: Any = None) -> Any:
        return super().cursor(factory or _Cursor)

    def commit(self) -> None:
        super().commit()  # if this fails, a rollback follows
        self.end_write()

    def rollback(self) -> None:
        try:
            super().rollback()
        finally:
            self.end_write()

    def close(self) -> None:
        try:
            super().close()
        finally:
            self.end_write()

    def end_write(self) -> None:
        if self.is_writing:
            self.is_writing = False
            self.queue.leave()


class _Cursor(sqlite3.Cursor):
    connection: Connection

    def execute(self, statement: str, parameters: Any = (), /) -> Self:
        connection = self.connection
        if connection.is_writing or not _WRITES.match(statement):
            return super().execute(statement, parameters)
        connection.queue.enter()
        connection.is_writing = True
        try:
            return super().execute(statement, parameters)
        finally:
            if not connection.in_transaction:
                connection.end_write()


def empty_log(engine: Engine) -> None:
    """Call after erasing rows. They were overwritten, but the write-ahead log holds their old pages."""
    if engine.dialect.name == "sqlite":
        with engine.connect() as connection:
            connection.connection.cursor().execute("PRAGMA wal_checkpoint(TRUNCATE)")
