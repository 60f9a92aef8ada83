"""Replies that wait for staff to accept, edit or reject them. A draft is never sent by itself."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any

from sqlalchemy import JSON, delete, select
from sqlalchemy.orm import Mapped, Session, mapped_column

from bot.conversations.chats import Chat
from bot.conversations.details import Citation, HandoffEvidence
from bot.conversations.handoffs import settle
from bot.conversations.messages import Choice, Message, as_json
from bot.conversations.outbox import send
from bot.conversations.ownership import staff_reply
from bot.core.app import Transaction
from bot.core.jobs.job import Job
from business.db import Owned, belongs_to
from business.users import User

AWAITING_APPROVAL: HandoffEvidence = {"draft": True}
"""The evidence of the handoff that puts a draft in front of staff, in `drafts` mode."""


class Draft(Owned):
    __tablename__ = "drafts"

    chat_id: Mapped[int] = belongs_to("chats", unique=True)
    text: Mapped[str | None]
    """None while a worker is writing it, and empty if it had nothing to suggest."""
    choices_json: Mapped[list[dict[str, Any]]] = mapped_column(default=list)
    sources: Mapped[list[Citation]] = mapped_column(JSON, default=list)
    turn_id: Mapped[int | None]
    created_at: Mapped[datetime]


def find_draft(session: Session, chat_id: int) -> Draft | None:
    return session.scalar(select(Draft).filter_by(chat_id=chat_id))


def save_draft(
    tx: Transaction,
    chat: Chat,
    text: str | None,
    choices: Sequence[Choice] = (),
    sources: Sequence[Citation] = (),
    turn_id: int | None = None,
) -> None:
    discard_draft(tx, chat)
    draft = Draft(business_id=chat.business_id, chat_id=chat.id, text=text, created_at=tx.now)
    draft.choices_json, draft.sources, draft.turn_id = as_json(choices), list(sources), turn_id
    tx.session.add(draft)


def request_draft(tx: Transaction, chat: Chat) -> None:
    save_draft(tx, chat, None)
    tx.enqueue(Job("suggest_reply", chat.id))


def discard_draft(tx: Transaction, chat: Chat) -> None:
    tx.session.execute(delete(Draft).filter_by(chat_id=chat.id))
    chat.updated_at = tx.now


def send_draft(tx: Transaction, chat: Chat, draft: Draft, user: User, text: str) -> Message:
    """Send a draft, as it stands or as edited."""
    if chat.business.settings.assistant.mode == "drafts" and chat.state != "staff":
        # The assistant keeps the chat, so that it drafts the next reply too. An edited card
        # loses its buttons, as they would confirm something other than what it says.
        unchanged = text.split() == (draft.text or "").split()
        choices = [Choice(**choice) for choice in draft.choices_json] if unchanged else []
        message = send(tx, chat, text, choices, user_id=user.id)
        chat.introduced = True
        settle(tx, chat, "approval", AWAITING_APPROVAL)
    else:
        message = staff_reply(tx, chat, user, text)
    message.sources, message.turn_id = draft.sources, draft.turn_id
    discard_draft(tx, chat)
    return message
