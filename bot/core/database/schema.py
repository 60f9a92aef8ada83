"""Keeping the schema current, and refusing one that a newer version wrote."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from sqlalchemy import Connection, Engine, inspect, text

from bot.core.database import WRITING
from business.errors import UserError

MIGRATIONS = Path(__file__).parents[2] / "migrations"
_MIGRATION_LOCK = 0x46524F4E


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
        raise UserError(
            f"The {of} was written by a newer Frontdesk (format {revision}). Upgrade Frontdesk to open it."
        )


def _known_revisions() -> list[str]:
    """Each migration's file starts with its revision, so that checking needs no Alembic."""
    return sorted(path.name.partition("_")[0] for path in (MIGRATIONS / "versions").glob("[0-9]*.py"))
