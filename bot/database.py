"""Connecting to SQLite or PostgreSQL, and keeping the schema current."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from sqlalchemy import Connection, Engine, create_engine, event, inspect, make_url, text
from sqlalchemy.exc import OperationalError

from bot import sqlite
from bot.postgres import CONNECT_ARGUMENTS, limit_waiting
from business.errors import Mistake

MIGRATIONS = Path(__file__).parent / "migrations"
WRITING = "frontdesk_writing"
CONNECTIONS = 55
"""One for each of a worker's job threads, and some to spare."""
KEPT_ON_A_SERVER = 32
_MIGRATION_LOCK = 0x46524F4E


def connect(url: str) -> Engine:
    # Parameters are customers' words, which must stay out of logged errors.
    options: dict[str, Any] = {"hide_parameters": True, "pool_use_lifo": True}
    if not url.startswith("sqlite"):
        # A server has only so many to give, so those beyond the usual need are closed after use.
        options |= {"pool_size": KEPT_ON_A_SERVER, "max_overflow": CONNECTIONS - KEPT_ON_A_SERVER}
        engine = create_engine(url, pool_pre_ping=True, connect_args=CONNECT_ARGUMENTS, **options)
        limit_waiting(engine)
        return engine

    Path(make_url(url).database or "").parent.mkdir(parents=True, exist_ok=True, mode=0o700)
    arguments = {"timeout": sqlite.WAIT_SECONDS, "isolation_level": None, "factory": sqlite.Connection}
    # All are kept, as a new one reads the whole schema.
    engine = create_engine(url, connect_args=arguments, pool_size=CONNECTIONS, **options)

    @event.listens_for(engine, "connect")
    def configure(connection: Any, _record: Any) -> None:
        connection.execute("PRAGMA journal_mode=WAL")
        connection.execute("PRAGMA foreign_keys=ON")
        connection.execute("PRAGMA secure_delete=ON")  # or an erased customer's words would stay in the file

    @event.listens_for(engine, "begin")
    def begin(connection: Connection) -> None:
        # A writer takes the lock at once: SQLite will not wait for it in the middle of a transaction.
        writing = connection.get_execution_options().get(WRITING)
        connection.exec_driver_sql("BEGIN IMMEDIATE" if writing else "BEGIN")

    return engine


@contextmanager
def reachable(engine: Engine) -> Iterator[None]:
    try:
        yield
    except OperationalError as error:
        raise Mistake(f"Cannot open the database at {engine.url}: {error.orig}") from None


def migrate(engine: Engine) -> None:
    """Bring the schema up to date. Safe beside other processes that do the same."""
    with migrating(engine) as connection:
        stored_revision(connection)
        upgrade(connection, "head")


@contextmanager
def migrating(engine: Engine) -> Iterator[Connection]:
    """A transaction in which nobody else changes the schema."""
    with engine.execution_options(**{WRITING: True}).connect() as connection:
        is_sqlite = engine.dialect.name == "sqlite"
        if is_sqlite:
            # SQLite alters a table by dropping it, which would cascade to every row that refers to it.
            connection.connection.cursor().execute("PRAGMA foreign_keys=OFF")
        try:
            with connection.begin():
                if not is_sqlite:
                    connection.execute(text("SELECT pg_advisory_xact_lock(:key)"), {"key": _MIGRATION_LOCK})
                yield connection
        finally:
            if is_sqlite:
                connection.connection.cursor().execute("PRAGMA foreign_keys=ON")


def upgrade(connection: Connection, revision: str) -> None:
    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
    command.upgrade(config, revision)


def is_current(engine: Engine) -> bool:
    with engine.connect() as connection:
        return stored_revision(connection) == _known_revisions()[-1]


def stored_revision(connection: Connection) -> str | None:
    if not inspect(connection).has_table("alembic_version"):
        return None
    revision: str | None = connection.scalar(text("SELECT version_num FROM alembic_version"))
    if revision:
        check_revision(revision, "database")
    return revision


def check_revision(revision: str, of: str) -> None:
    if revision not in _known_revisions():
        raise Mistake(
            f"The {of} was written by a newer Frontdesk (format {revision}). Upgrade Frontdesk to open it."
        )


def _known_revisions() -> list[str]:
    """Each migration's file starts with its revision, so that checking needs no Alembic."""
    return sorted(path.name.partition("_")[0] for path in (MIGRATIONS / "versions").glob("[0-9]*.py"))
