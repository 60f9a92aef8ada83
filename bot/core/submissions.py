"""The dashboard forms that have been acted on. `bot.dashboard.idempotency` writes and reads them."""

from datetime import datetime

from sqlalchemy.orm import Mapped, mapped_column

from business.db import Base


class Submission(Base):
    __tablename__ = "submissions"

    fingerprint: Mapped[str] = mapped_column(primary_key=True)
    """A hash of who sent the form, where to, its key and its fields."""
    request_id: Mapped[str]
    """The request that acted on it."""
    at: Mapped[datetime] = mapped_column(index=True)
    response: Mapped[bytes | None]
    """None until that request ends. It is encrypted, and only the same form sent again can decrypt it."""
