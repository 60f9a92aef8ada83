"""Opt-outs that a provider reports, rather than ones that the assistant reads."""

from sqlalchemy import select

from bot.conversations.chats import Chat
from bot.conversations.messages import Message, record_event
from bot.desk import Change


def note_opt_out(change: Change, chat: Chat, event: str = "opted_out") -> None:
    if not chat.address.opted_out_at:
        chat.address.opted_out_at = change.now
        record_event(change, chat, event)


def note_opt_in(change: Change, chat: Chat, event: str = "opted_in") -> None:
    if chat.address.opted_out_at:
        chat.address.opted_out_at = None
        record_event(change, chat, event)


def note_blocked(change: Change, chat: Chat) -> None:
    note_opt_out(change, chat, "blocked")


def note_unblocked(change: Change, chat: Chat) -> None:
    """Undoes a block, but not a STOP that came before it."""
    if since := chat.address.opted_out_at:
        block = select(Message.id).filter_by(chat_id=chat.id, kind="event", text="blocked", at=since)
        if change.session.scalar(block.limit(1)):
            note_opt_in(change, chat, "unblocked")
