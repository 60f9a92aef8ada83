"""The database's own guard against double booking."""

from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    if op.get_bind().dialect.name == "postgresql":
        # The id is compared as a range, which needs no btree_gist and so no superuser.
        op.execute(
            """
            ALTER TABLE occupancies ADD CONSTRAINT no_overlaps EXCLUDE USING gist (
                int4range(resource_id, resource_id, '[]') WITH &&,
                int4range(start_minute, end_minute) WITH &&
            )
            """
        )
        return
    # A later migration that rebuilds this table on SQLite must create these again.
    for event in ("insert", "update"):
        op.execute(
            f"""
            CREATE TRIGGER no_overlaps_on_{event} BEFORE {event} ON occupancies
            WHEN EXISTS (
                SELECT 1 FROM occupancies
                WHERE resource_id = NEW.resource_id AND id IS NOT NEW.id
                  AND end_minute > NEW.start_minute AND start_minute < NEW.end_minute
            )
            BEGIN SELECT RAISE(ABORT, 'no_overlaps'); END
            """
        )
