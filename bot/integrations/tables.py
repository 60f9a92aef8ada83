"""The record of an integration call. It is written before the call is sent, so that none is sent twice."""

import uuid
from datetime import datetime
from typing import Any, Literal

from sqlalchemy import Index, String, select
from sqlalchemy.orm import Mapped, Session, mapped_column

from bot.conversations.chats import Chat
from bot.core.app import Transaction
from business.db import Owned, add_row, belongs_to

Status = Literal[
    "proposed",  # on a card, for the customer's yes
    "withdrawn",  # turned down, replaced or too old
    "waiting",  # for staff to approve
    "rejected",
    "queued",
    "sending",  # never entered twice
    "done",
    "failed",  # certainly not done
    "unknown",  # for staff to find out
]
WITH_STAFF: tuple[Status, ...] = ("waiting", "unknown")
ONLY_A_TEST = "This is a test chat, so nothing was sent. For a customer, it would have been."
"""The result of a change that was asked for in a test chat."""


class IntegrationCall(Owned):
    __tablename__ = "outside_calls"
    __table_args__ = (Index(None, "business_id", "status"),)

    chat_id: Mapped[int] = belongs_to("chats", index=True)
    message_id: Mapped[int] = belongs_to("messages", index=True)
    """The first of the messages that asked for it, which a resumed or redrafted turn shares."""
    tool: Mapped[str]
    arguments: Mapped[dict[str, Any]]
    """The model's alone. Secrets and the customer's identity are added as it is sent."""
    key: Mapped[str]
    status: Mapped[Status] = mapped_column(String(16))
    result: Mapped[str] = mapped_column(default="")
    """The answer, or why there was none."""
    created_at: Mapped[datetime]
    changed_at: Mapped[datetime]


def record_call(
    tx: Transaction, chat: Chat, message_id: int, tool: str, arguments: dict[str, Any], status: Status
) -> IntegrationCall:
    call = IntegrationCall(business_id=chat.business_id, chat_id=chat.id, message_id=message_id, tool=tool)
    call.arguments, call.key, call.created_at = arguments, str(uuid.uuid4()), tx.now
    mark(tx, chat, call, status)
    return add_row(tx.session, call)


def mark(tx: Transaction, chat: Chat, call: IntegrationCall, status: Status) -> None:
    """Set a call's status. The chat must be locked, as its lock guards its calls."""
    call.status = status
    call.changed_at = chat.updated_at = tx.now


def calls_in(session: Session, chat_id: int, *statuses: Status, **where: object) -> list[IntegrationCall]:
    query = select(IntegrationCall).filter_by(chat_id=chat_id, **where).order_by(IntegrationCall.id)
    return list(session.scalars(query.where(IntegrationCall.status.in_(statuses))))
