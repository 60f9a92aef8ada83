"""The original of every mail that has come in, and which of them wait for staff."""

from datetime import datetime, timedelta
from itertools import zip_longest

from sqlalchemy import Index, LargeBinary, String, UniqueConstraint, func, select
from sqlalchemy.orm import Mapped, Session, mapped_column, relationship

from bot.channels.email.filters import Reason
from bot.conversations.messages import Message
from business.db import Owned, belongs_to

ALERT_AT_MOST_EVERY = timedelta(hours=1)
OFTEN_A_PERSON: tuple[Reason, ...] = ("no_reply", "no_sender", "forged", "unreadable", "too_large", "refused")


class ReceivedMail(Owned):
    __tablename__ = "received_mails"
    __table_args__ = (
        UniqueConstraint("business_id", "key"),
        Index(None, "business_id", "settled_at"),
        {"sqlite_autoincrement": True},  # or a page left open could act on a mail that it never showed
    )

    key: Mapped[str]
    """A digest, by which a mail that is fetched twice is known."""
    message_id: Mapped[int | None] = belongs_to("messages", index=True)
    """What it became in a chat."""
    sender: Mapped[str]
    name: Mapped[str]
    about: Mapped[str]
    """The address of the person behind a robot's mail, if it names one."""
    subject: Mapped[str]
    text: Mapped[str] = mapped_column(default="")
    """Its words, while they are in no chat."""
    raw: Mapped[bytes] = mapped_column(LargeBinary, deferred=True)
    reason: Mapped[Reason | None] = mapped_column(String(16))
    """Why it was set aside for staff, if it was."""
    at: Mapped[datetime]
    settled_at: Mapped[datetime | None]
    """None while it waits for staff."""

    message: Mapped[Message | None] = relationship()

    @property
    def can_be_answered(self) -> bool:
        return self.message_id is None and self.reason != "refused"


def count_waiting(session: Session, business_id: int) -> int:
    waiting = select(func.count(ReceivedMail.id)).filter_by(business_id=business_id, settled_at=None)
    return session.execute(waiting).scalar_one()


def mail_to_alert_of(session: Session, business_id: int) -> int | None:
    """The id of the latest waiting mail that may be a person's, and that did not closely follow another."""
    waiting = select(ReceivedMail.id, ReceivedMail.at).filter_by(business_id=business_id, settled_at=None)
    newest_first = waiting.where(ReceivedMail.reason.in_(OFTEN_A_PERSON)).order_by(ReceivedMail.id.desc())
    mails = session.execute(newest_first).all()
    for mail, before in zip_longest(mails, mails[1:]):
        if not before or mail.at - before.at >= ALERT_AT_MOST_EVERY:
            return int(mail.id)
    return None
