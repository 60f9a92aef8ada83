"""One conversation, and what is shown beside it."""

from datetime import timedelta
from typing import Any

from flask import abort, request
from sqlalchemy import select
from sqlalchemy.orm import Session, selectinload

from bot.channels.registry import window_closes_at
from bot.conversations.chats import Chat
from bot.conversations.drafts import Draft, find_draft
from bot.conversations.handoffs import REASONS, open_handoffs
from bot.conversations.messages import Message
from bot.dashboard.context import current_application, current_business, current_user
from bot.dashboard.inbox.queue import Filter
from bot.dashboard.live import Regions
from bot.staff.resolution import undoable_resolve
from business.calendar.booking import upcoming
from business.calendar.tables import Appointment
from business.saved_replies import saved_replies
from business.users import team

MESSAGES_A_PAGE = 60
AROUND_A_MATCH = 5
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


def sought() -> int | None:
    """The message to open the thread at: a search's match, or one that was quoted."""
    return min(max(request.args.get("at", 0, type=int), 0), 2**31 - 1) or None


def is_outdated(session: Session, draft: Draft) -> bool:
    """Whether the customer has written since the draft was made, so that it may answer the wrong thing."""
    since = select(Message.id).filter_by(chat_id=draft.chat_id, direction="in")
    since = since.where(Message.at > draft.created_at, Message.kind != "reaction")
    return draft.text is not None and session.scalar(since.limit(1)) is not None


def _messages(session: Session, chat: Chat) -> dict[str, Any]:
    """The latest pages. A sought message that is older comes before them, with its neighbours."""
    ours = select(Message).filter_by(chat_id=chat.id).options(selectinload(Message.attachments))
    newest_first, limit, at = ours.order_by(Message.id.desc()), depth() * MESSAGES_A_PAGE, sought()
    latest = session.scalars(newest_first.limit(limit + 1)).all()
    shown = {message.id: message for message in latest[:limit]}
    first_unshown = latest[limit].id if len(latest) > limit else None
    if at and first_unshown and at <= first_unshown:
        before = newest_first.where(Message.id <= at).limit(AROUND_A_MATCH + 1)
        after = ours.where(Message.id > at).order_by(Message.id).limit(AROUND_A_MATCH)
        shown |= {message.id: message for query in (before, after) for message in session.scalars(query)}
    quoted_ids = {message.details["quotes"] for message in shown.values() if "quotes" in message.details}
    quoted = session.scalars(ours.where(Message.id.in_(quoted_ids)))
    return {
        "messages": [shown[message_id] for message_id in sorted(shown)],
        "quoted": {message.id: message for message in quoted},
        "earlier_before": latest[limit - 1].id if first_unshown else None,
        "next_depth": depth() + 1,
        "sought": at,
        "wanted": Filter.from_request(),
    }


def _load(session: Session, chat: Chat) -> dict[str, Any]:
    now = current_application().clock()
    coming = upcoming(session, chat.customer.id, now)
    others = select(Appointment).filter_by(customer_id=chat.customer.id)
    others = others.where(Appointment.id.not_in([each.id for each in coming]))
    other_chats = select(Chat).where(Chat.address_id.in_([each.id for each in chat.customer.addresses]))
    draft = find_draft(session, chat.id)
    return {
        "chat": chat,
        **_messages(session, chat),
        "can_undo_resolve": undoable_resolve(session, chat) is not None,
        "handoffs": sorted(
            open_handoffs(session, chat.id), key=lambda one: (REASONS.index(one.reason), -one.id)
        ),
        "draft": draft,
        "draft_is_outdated": draft and is_outdated(session, draft),
        "draft_is_overdue": draft and now - draft.created_at > DRAFT_OVERDUE,
        "window_closes_at": window_closes_at(chat),
        "team": team(session, chat.business),
        "upcoming": coming,
        "past": session.scalars(others.order_by(Appointment.starts_at.desc()).limit(PAST_APPOINTMENTS)).all(),
        "other_chats": session.scalars(other_chats.where(Chat.id != chat.id)).all(),
    }
