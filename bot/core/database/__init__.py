"""Connecting to SQLite or PostgreSQL."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from sqlalchemy import Connection, Engine, create_engine, event, make_url
from sqlalchemy.exc import OperationalError

from bot.core.database import sqlite
from bot.core.database.postgres import CONNECT_ARGUMENTS, limit_waiting
from business.errors import UserError

WRITING = "frontdesk_writing"
CONNECTIONS = 64
"""One for each of a worker's job threads, and a spare for a job that needs a second while it holds one."""
KEPT_ON_A_SERVER = 32


def connect(url: str, connections: int = CONNECTIONS) -> Engine:
    # Parameters are customers' words, which must stay out of logged errors.
    options: dict[str, Any] = {"hide_parameters": True, "pool_use_lifo": True}
    if not url.startswith("sqlite"):
        # A server has only so many to give, so those beyond the usual need are closed after use.
        kept = min(connections, KEPT_ON_A_SERVER)
        options |= {"pool_size": kept, "max_overflow": connections - kept}
        engine = create_engine(url, connect_args=CONNECT_ARGUMENTS, **options)
        limit_waiting(engine)
        return engine

    Path(make_url(url).database or "").parent.mkdir(parents=True, exist_ok=True, mode=0o700)
    arguments = {"timeout": sqlite.WAIT_SECONDS, "isolation_level": None, "factory": sqlite.Connection}
    # All are kept, as a new one reads the whole schema.
    engine = create_engine(url, connect_args=arguments, pool_size=connections, **options)

    @event.listens_for(engine, "connect")
    def configure(connection: Any, _record: Any) -> None:
        connection.execute("PRAGMA journal_mode=WAL")
        connection.execute("PRAGMA cache_size=-256")  # in KB. Any other connection's write empties it anyway
        connection.execute("PRAGMA foreign_keys=ON")
        connection.execute("PRAGMA secure_delete=ON")  # or an erased customer's words would stay in the file

    @event.listens_for(engine, "begin")
    def begin(connection: Connection) -> None:
        # A writer takes the lock at once: SQLite will not wait for it in the middle of a transaction.
        if connection.get_execution_options().get(WRITING):
            connection.exec_driver_sql("BEGIN IMMEDIATE")
        else:  # this one cannot fail, so it is spared SQLAlchemy's work
            connection.connection.cursor().execute("BEGIN")

    return engine


@contextmanager
def reachable(engine: Engine) -> Iterator[None]:
    try:
        yield
    except OperationalError as error:
        raise UserError(f"Cannot open the database at {engine.url}: {error.orig}") from None
