"""A customer's consent: opting out of all unsolicited messages, and agreeing to recalls."""

from datetime import datetime
from typing import Literal

from sqlalchemy import ForeignKey, String, select
from sqlalchemy.orm import Mapped, Session, mapped_column, relationship

from bot.conversations.chats import Chat
from bot.conversations.messages import Message, record_event
from bot.core.app import Transaction
from business.customers import Customer
from business.db import Owned, belongs_to
from business.users import User

Answer = Literal["asked", "given", "declined", "withdrawn"]


class RecallConsent(Owned):
    """An append-only log of who agreed to recalls, how and when. A customer's latest answer counts."""

    __tablename__ = "recall_consents"

    customer_id: Mapped[int] = belongs_to("customers", index=True)
    answer: Mapped[Answer] = mapped_column(String(16))
    source: Mapped[str] = mapped_column(String(16))
    """The channel on which the customer said it, or "staff"."""
    user_id: Mapped[int | None] = mapped_column(ForeignKey("users.id"))
    note: Mapped[str] = mapped_column(default="")
    """How the customer told staff."""
    at: Mapped[datetime]

    user: Mapped[User | None] = relationship(lazy="joined")


def record_consent(
    tx: Transaction,
    customer: Customer,
    answer: Answer,
    *,
    chat: Chat | None = None,
    user: User | None = None,
    note: str = "",
) -> None:
    """Log an answer that was given in a locked `chat`, or that a `user` was told."""
    consent = RecallConsent(business_id=customer.business_id, customer_id=customer.id, answer=answer)
    consent.source = chat.address.channel if chat else "staff"
    consent.user_id, consent.note, consent.at = user.id if user else None, note, tx.now
    tx.session.add(consent)


def consents_of(session: Session, customer_id: int) -> list[RecallConsent]:
    """Newest first."""
    theirs = select(RecallConsent).filter_by(customer_id=customer_id)
    return list(session.scalars(theirs.order_by(RecallConsent.id.desc())))


def latest_consent(session: Session, customer_id: int) -> RecallConsent | None:
    """The latest answer, else the latest question. After a merge, a question may be newer than an answer."""
    return min(consents_of(session, customer_id), key=lambda consent: consent.answer == "asked", default=None)


def agrees_to_recalls(session: Session, customer_id: int) -> bool:
    latest = latest_consent(session, customer_id)
    return latest is not None and latest.answer == "given"


def agreeing_customers(session: Session, business_id: int) -> set[int]:
    answers = select(RecallConsent.customer_id, RecallConsent.answer).where(
        RecallConsent.business_id == business_id, RecallConsent.answer != "asked"
    )
    latest = dict(session.execute(answers.order_by(RecallConsent.id)).all())
    return {customer_id for customer_id, answer in latest.items() if answer == "given"}


def note_opt_out(tx: Transaction, chat: Chat, event: str = "opted_out") -> None:
    """Opt the address out. STOP also withdraws the consent to recalls, and START does not give it again."""
    if event == "opted_out" and agrees_to_recalls(tx.session, chat.customer.id):
        record_consent(tx, chat.customer, "withdrawn", chat=chat)
    if not chat.address.opted_out_at:
        chat.address.opted_out_at = tx.now
        record_event(tx, chat, event)


def note_opt_in(tx: Transaction, chat: Chat, event: str = "opted_in") -> None:
    if chat.address.opted_out_at:
        chat.address.opted_out_at = None
        record_event(tx, chat, event)


def note_blocked(tx: Transaction, chat: Chat) -> None:
    note_opt_out(tx, chat, "blocked")


def note_unblocked(tx: Transaction, chat: Chat) -> None:
    """Undo a block, but not a STOP that came before it."""
    if since := chat.address.opted_out_at:
        block = select(Message.id).filter_by(chat_id=chat.id, kind="event", text="blocked", at=since)
        if tx.session.scalar(block.limit(1)):
            note_opt_in(tx, chat, "unblocked")
