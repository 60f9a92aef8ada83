"""Writers stand in line for SQLite's one lock, and webhooks go to the front.

SQLite itself keeps no line: each writer sleeps and tries again, for longer and longer. With a worker's forty
threads the lock then lies idle while some wait for seconds. This is only for speed: it is still SQLite's own
lock that keeps writers apart.
"""

import fcntl
import os
import re
import sqlite3
import time
import weakref
from contextlib import suppress
from threading import Lock, get_native_id
from typing import Any, Self

WAIT_SECONDS = 10
LONGEST_GIVING_WAY = 0.5

_WRITES = re.compile(r"\s*(?:BEGIN IMMEDIATE|INSERT|UPDATE|DELETE)")


class Line:
    """One thread of a process asks SQLite at a time. Between processes, those who wait raise a hand."""

    gives_way = False
    """Set in a worker, which always has another write ready and would never let anyone else in."""

    def __init__(self, database: str) -> None:
        self._first = Lock()
        try:
            self._hands = os.open(f"{database}-line", os.O_RDWR | os.O_CREAT, 0o600)
        except OSError as error:
            raise sqlite3.OperationalError(error.strerror) from None
        weakref.finalize(self, os.close, self._hands).atexit = False

    def enter(self) -> None:
        """Call `lower_hand` once SQLite has answered, and `leave` at the end of the transaction."""
        if not self.gives_way:
            self._raise_hand()
        if not self._first.acquire(timeout=WAIT_SECONDS):
            self.lower_hand()
            raise sqlite3.OperationalError("database is locked")
        if self.gives_way:
            until = time.monotonic() + LONGEST_GIVING_WAY
            while self._another_process_waits() and time.monotonic() < until:
                time.sleep(0.002)
            self._raise_hand()

    def leave(self) -> None:
        self._first.release()

    # A hand is a lock on one byte of a file, which the system lowers if the process dies.

    def _raise_hand(self) -> None:
        with suppress(OSError):
            fcntl.lockf(self._hands, fcntl.LOCK_EX | fcntl.LOCK_NB, 1, get_native_id() % 2**31)

    def lower_hand(self) -> None:
        with suppress(OSError):
            fcntl.lockf(self._hands, fcntl.LOCK_UN, 1, get_native_id() % 2**31)

    def _another_process_waits(self) -> bool:
        try:
            os.lockf(self._hands, os.F_TEST, 0)
        except OSError as error:
            return isinstance(error, PermissionError | BlockingIOError)
        return False


_lines: weakref.WeakValueDictionary[str, Line] = weakref.WeakValueDictionary()
_opening = Lock()


class Connection(sqlite3.Connection):
    def __init__(self, database: str, *arguments: Any, **options: Any) -> None:
        self.is_first = False
        super().__init__(database, *arguments, **options)
        with _opening:
            self.line = _lines[database] = _lines.get(database) or Line(database)

    def cursor(self, factory: Any = None) -> Any:
        return super().cursor(factory or _Cursor)

    def commit(self) -> None:
        super().commit()  # if this fails, a rollback follows
        self.leave_line()

    def rollback(self) -> None:
        try:
            super().rollback()
        finally:
            self.leave_line()

    def close(self) -> None:
        try:
            super().close()
        finally:
            self.leave_line()

    def leave_line(self) -> None:
        if self.is_first:
            self.is_first = False
            self.line.leave()


class _Cursor(sqlite3.Cursor):
    connection: Connection

    def execute(self, statement: str, parameters: Any = (), /) -> Self:
        connection = self.connection
        if connection.is_first or not _WRITES.match(statement):
            return super().execute(statement, parameters)
        connection.line.enter()
        connection.is_first = True
        try:
            return super().execute(statement, parameters)
        finally:
            connection.line.lower_hand()
            if not connection.in_transaction:
                connection.leave_line()
