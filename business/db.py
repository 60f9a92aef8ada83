"""The declarative base and column types that every table shares."""

from datetime import UTC, datetime
from decimal import Decimal
from typing import Any, ClassVar, TypeVar

from sqlalchemy import JSON, DateTime, Dialect, ForeignKey, MetaData, Text, TypeDecorator
from sqlalchemy.orm import DeclarativeBase, Mapped, MappedColumn, Session, mapped_column


class UtcDateTime(TypeDecorator[datetime]):
    """A datetime stored in UTC and read back with its zone, which SQLite would drop."""

    impl = DateTime(timezone=True)
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        if value is not None and value.tzinfo is None:
            raise ValueError("A stored time needs a zone.")
        return value and value.astimezone(UTC)

    def process_result_value(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        if value is None:
            return None
        return value.astimezone(UTC) if value.tzinfo else value.replace(tzinfo=UTC)


class Money(TypeDecorator[Decimal]):
    """A Decimal stored as text, because SQLite would turn it into a float."""

    impl = Text
    cache_ok = True

    def process_bind_param(self, value: Decimal | None, dialect: Dialect) -> str | None:
        return None if value is None else str(value)

    def process_result_value(self, value: str | None, dialect: Dialect) -> Decimal | None:
        return None if value is None else Decimal(value)


class CleanText(TypeDecorator[str]):
    """Text stored without NULs, which PostgreSQL refuses, or lone surrogates, which both databases do."""

    impl = Text
    cache_ok = True

    def process_bind_param(self, value: str | None, dialect: Dialect) -> str | None:
        return value and value.replace("\0", "").encode(errors="replace").decode()


class Base(DeclarativeBase):
    # SQLite can alter only the constraints that have a name.
    metadata = MetaData(
        naming_convention={
            "ix": "ix_%(table_name)s_%(column_0_N_name)s",
            "uq": "uq_%(table_name)s_%(column_0_N_name)s",
            "ck": "ck_%(table_name)s_%(constraint_name)s",
            "fk": "fk_%(table_name)s_%(column_0_name)s",
            "pk": "pk_%(table_name)s",
        }
    )
    type_annotation_map: ClassVar[dict[Any, Any]] = {
        str: CleanText,
        datetime: UtcDateTime,
        Decimal: Money,
        dict[str, Any]: JSON,
        dict[str, str]: JSON,
        list[dict[str, Any]]: JSON,
        list[str]: JSON,
    }


def belongs_to(table: str, **options: Any) -> MappedColumn[Any]:
    """A column for the id of a row in that table. Deleting that row deletes this one."""
    return mapped_column(ForeignKey(f"{table}.id", ondelete="CASCADE"), **options)


class Owned(Base):
    """A row that belongs to one business."""

    __abstract__ = True

    id: Mapped[int] = mapped_column(primary_key=True, sort_order=-2)
    business_id: Mapped[int] = belongs_to("businesses", sort_order=-1)


Row = TypeVar("Row", bound=Owned)


def add_row(session: Session, row: Row) -> Row:
    """Add a row and write it at once, so that it has its id."""
    session.add(row)
    session.flush()
    return row


def find_owned(
    session: Session, table: type[Row], business_id: int, row_id: int, *, reload: bool = False
) -> Row | None:
    """The row with this id, if it is the business's. An id too large for the database finds nothing."""
    row = session.get(table, row_id, populate_existing=reload) if 0 < row_id < 2**31 else None
    return row if row and row.business_id == business_id else None
