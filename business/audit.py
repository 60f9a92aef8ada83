"""The audit log: who changed what, and when. Append-only."""

from datetime import datetime
from typing import Any

from sqlalchemy import ForeignKey, Index
from sqlalchemy.orm import Mapped, Session, mapped_column, relationship

from business.db import Owned
from business.users import User


class AuditEntry(Owned):
    __tablename__ = "audit_log"
    __table_args__ = (Index(None, "business_id", "id"),)

    user_id: Mapped[int | None] = mapped_column(ForeignKey("users.id"))
    """None for the command line."""
    action: Mapped[str]
    """A short English phrase, translated when it is shown."""
    details: Mapped[dict[str, Any]]
    """Names and ids. Never a customer's words, which must go when the customer is erased."""
    at: Mapped[datetime]

    user: Mapped[User | None] = relationship(lazy="joined")


def record(
    session: Session, business_id: int, user: User | None, now: datetime, action: str, /, **details: object
) -> None:
    plain = {name: value if isinstance(value, int | str) else str(value) for name, value in details.items()}
    session.add(
        AuditEntry(business_id=business_id, user_id=user and user.id, action=action, details=plain, at=now)
    )
