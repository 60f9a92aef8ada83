"""One conversation, and what is shown beside it."""

from datetime import timedelta
from typing import Any

from flask import abort, request
from sqlalchemy import select
from sqlalchemy.orm import Session, selectinload

from bot.channels.registry import window_closes_at
from bot.conversations.chats import Chat
from bot.conversations.drafts import find_draft
from bot.conversations.handoffs import open_handoffs
from bot.conversations.messages import Message
from bot.dashboard.context import current_business, current_desk, current_user
from bot.dashboard.live import Regions
from business.calendar.booking import upcoming
from business.calendar.records import Appointment
from business.saved_replies import saved_replies
from business.users import team

MESSAGES_A_PAGE = 60
PAST_APPOINTMENTS = 3
DRAFT_OVERDUE = timedelta(seconds=90)


def thread_regions(session: Session, chat_id: int, *, with_customer: bool = True) -> Regions:
    changed = select(Chat.updated_at).filter_by(id=chat_id, business_id=current_business().id)
    version = (session.scalar(changed) if chat_id < 2**31 else None) or abort(404)
    names = ("thread", "heading", "assist", *(["customer"] if with_customer else []))
    return Regions(names, version, lambda: _load(session, session.get_one(Chat, chat_id)))


def composer(session: Session, chat: Chat) -> dict[str, Any]:
    """What inbox/conversation.html needs besides the regions."""
    names = {"customer": chat.customer.name, "me": current_user().name}
    replies = [(reply.title, reply.filled(**names)) for reply in saved_replies(session, chat.business)]
    return {"chat": chat, "saved_replies": replies}


def depth() -> int:
    """How many pages of messages are shown."""
    return min(max(request.args.get("depth", 1, type=int), 1), 100)


def _load(session: Session, chat: Chat) -> dict[str, Any]:
    now, limit = current_desk().clock(), depth() * MESSAGES_A_PAGE
    latest = select(Message).filter_by(chat_id=chat.id).order_by(Message.id.desc()).limit(limit + 1)
    messages = session.scalars(latest.options(selectinload(Message.attachments))).all()
    coming = upcoming(session, chat.customer.id, now)
    others = select(Appointment).filter_by(customer_id=chat.customer.id)
    others = others.where(Appointment.id.not_in([each.id for each in coming]))
    other_chats = select(Chat).where(Chat.address_id.in_([each.id for each in chat.customer.addresses]))
    draft = find_draft(session, chat.id)
    return {
        "chat": chat,
        "messages": messages[:limit][::-1],
        "next_depth": depth() + 1 if len(messages) > limit else None,
        "handoffs": open_handoffs(session, chat.id),
        "draft": draft,
        "draft_is_overdue": draft and now - draft.created_at > DRAFT_OVERDUE,
        "window_closes_at": window_closes_at(chat),
        "team": team(session, chat.business),
        "upcoming": coming,
        "past": session.scalars(others.order_by(Appointment.starts_at.desc()).limit(PAST_APPOINTMENTS)).all(),
        "other_chats": session.scalars(other_chats.where(Chat.id != chat.id)).all(),
    }
