"""Where each person wants to be alerted."""

from datetime import datetime

from sqlalchemy import Index, delete, select
from sqlalchemy.orm import Mapped, Session, mapped_column, relationship

from business.db import Owned, belongs_to
from business.users import User


class AlertPreferences(Owned):
    __tablename__ = "alert_preferences"

    user_id: Mapped[int] = belongs_to("users", unique=True)
    by_email: Mapped[bool]
    by_telegram: Mapped[bool]
    by_sound: Mapped[bool]
    telegram_id: Mapped[str | None] = mapped_column(index=True)
    """The person's private chat with the business's bot."""
    code_hash: Mapped[str | None] = mapped_column(index=True)
    """Of the one-time code that links a Telegram account."""
    code_expires_at: Mapped[datetime | None]

    user: Mapped[User] = relationship(lazy="joined", innerjoin=True)


class SentAlert(Owned):
    """An alert that was sent about a chat. It prevents a repeat, and links a Telegram reply to the chat."""

    __tablename__ = "sent_alerts"
    __table_args__ = (Index(None, "user_id", "reference"),)

    chat_id: Mapped[int] = belongs_to("chats", index=True)
    user_id: Mapped[int] = belongs_to("users")
    channel: Mapped[str]
    alerted_at: Mapped[datetime]
    """The chat's, when this was sent."""
    reference: Mapped[str] = mapped_column(default="")
    """On Telegram, the chat and the message there."""


def preferences_of(session: Session, user: User) -> AlertPreferences:
    """Return the stored preferences, or else the defaults, which are not added to the session."""
    stored = session.scalar(select(AlertPreferences).filter_by(user_id=user.id))
    return stored or AlertPreferences(
        business_id=user.business_id, user_id=user.id, by_email=True, by_telegram=True, by_sound=True
    )


def forget_preferences(session: Session, user: User) -> None:
    """Delete them, so that a login that is restored later is not linked to an old Telegram account."""
    session.execute(delete(AlertPreferences).filter_by(user_id=user.id))
