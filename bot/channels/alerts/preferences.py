"""Where each person wants to be alerted."""

from datetime import datetime

from sqlalchemy import ForeignKey, Index, delete, select, update
from sqlalchemy.orm import Mapped, Session, mapped_column, relationship

from business.db import Owned
from business.users import User


class AlertPreferences(Owned):
    __tablename__ = "alert_preferences"

    user_id: Mapped[int] = mapped_column(ForeignKey("users.id", ondelete="CASCADE"), unique=True)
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
    """Keeps a repeated job from alerting twice, and says which chat a Telegram reply is meant for."""

    __tablename__ = "sent_alerts"
    __table_args__ = (Index(None, "user_id", "reference"),)

    chat_id: Mapped[int] = mapped_column(ForeignKey("chats.id", ondelete="CASCADE"), index=True)
    user_id: Mapped[int] = mapped_column(ForeignKey("users.id", ondelete="CASCADE"))
    channel: Mapped[str]
    alerted_at: Mapped[datetime]
    """The chat's, when this was sent."""
    reference: Mapped[str] = mapped_column(default="")
    """On Telegram, the chat and the message there."""


def preferences_of(session: Session, user: User) -> AlertPreferences:
    """Add it to the session to change it: a person who has chosen nothing has no row."""
    stored = session.scalar(select(AlertPreferences).filter_by(user_id=user.id))
    return stored or AlertPreferences(
        business_id=user.business_id, user_id=user.id, by_email=True, by_telegram=True, by_sound=True
    )


def forget_preferences(session: Session, user: User) -> None:
    """So that a login that is removed and later restored is not still linked to an old Telegram account."""
    session.execute(delete(AlertPreferences).filter_by(user_id=user.id))


def unlink_telegram(session: Session, user_id: int) -> None:
    """They blocked the bot. Their account page then shows that Telegram is not linked."""
    session.execute(update(AlertPreferences).filter_by(user_id=user_id).values(telegram_id=None))
