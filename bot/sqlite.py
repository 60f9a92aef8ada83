"""Writers stand in line for SQLite's one lock.

SQLite itself keeps no line: each writer sleeps and tries again, for longer and longer. With a worker's forty
threads the lock then lies idle while some wait for seconds. So only one thread of a process asks at a time.
"""

import re
import sqlite3
from threading import Lock
from typing import Any, Self

WAIT_SECONDS = 10

_WRITES = re.compile(r"\s*(?:BEGIN IMMEDIATE|INSERT|UPDATE|DELETE)")
_lines: dict[str, Lock] = {}


class Connection(sqlite3.Connection):
    """Only for speed: it is still SQLite's own lock that keeps writers apart."""

    def __init__(self, database: str, *arguments: Any, **options: Any) -> None:
        super().__init__(database, *arguments, **options)
        self._line = _lines.setdefault(database, Lock())
        self._is_first = False

    def cursor(self, factory: Any = None) -> Any:
        return super().cursor(factory or _Cursor)

    def commit(self) -> None:
        try:
            super().commit()
        finally:
            self.leave_line_if_done()

    def rollback(self) -> None:
        try:
            super().rollback()
        finally:
            self._leave_line()

    def close(self) -> None:
        try:
            super().close()
        finally:
            self._leave_line()

    def wait_in_line(self, statement: str) -> None:
        if not self._is_first and _WRITES.match(statement):
            self._is_first = self._line.acquire(timeout=WAIT_SECONDS)
            if not self._is_first:
                raise sqlite3.OperationalError("database is locked")

    def leave_line_if_done(self) -> None:
        if not self.in_transaction:
            self._leave_line()

    def _leave_line(self) -> None:
        if self._is_first:
            self._is_first = False
            self._line.release()


class _Cursor(sqlite3.Cursor):
    connection: Connection

    def execute(self, statement: str, parameters: Any = (), /) -> Self:
        self.connection.wait_in_line(statement)
        try:
            return super().execute(statement, parameters)
        finally:
            self.connection.leave_line_if_done()
