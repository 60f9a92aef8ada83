"""The stored format, one Alembic revision at a time."""
