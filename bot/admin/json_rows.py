"""A table's rows as JSON values and back, the same from SQLite and PostgreSQL."""

from base64 import b64decode, b64encode
from datetime import UTC, date, datetime, time
from typing import Any

from sqlalchemy import Column, Date, DateTime, LargeBinary, Time


def to_json(value: Any) -> Any:
    """For `json.dumps(default=...)`."""
    if isinstance(value, datetime):
        return (value.astimezone(UTC) if value.tzinfo else value.replace(tzinfo=UTC)).isoformat()
    if isinstance(value, date | time):
        return value.isoformat()
    return b64encode(value).decode() if isinstance(value, bytes | memoryview) else str(value)


def from_json(column: Column[Any], value: Any) -> Any:
    for stored_as, read in (
        (DateTime, datetime.fromisoformat),
        (Date, date.fromisoformat),
        (Time, time.fromisoformat),
        (LargeBinary, b64decode),
    ):
        if value is not None and isinstance(column.type, stored_as):
            return read(value)
    return value
