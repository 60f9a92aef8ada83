"""Turning a real conversation into a test, for the owner to edit."""

from itertools import groupby
from typing import Any

import yaml
from sqlalchemy import select
from sqlalchemy.orm import Session

from bot.conversations.chats import Chat
from bot.conversations.handoffs import Handoff
from bot.conversations.messages import Message
from business.calendar.tables import Appointment

MOST_MESSAGES = 80
_HEADER = """\
# Run with: frontdesk replay BUSINESS_FOLDER THIS_FILE
# It expects what happened, with an empty calendar. Change it to what should happen,
# and take out anything personal before you share it.
"""


def as_test(session: Session, chat: Chat) -> str:
    settings = chat.business.settings
    messages = _last_episode(session, chat)
    test: dict[str, Any] = {"name": f"Conversation {chat.id}", "business": settings.slug}
    asked = [message for message in messages if message.direction == "in" and message.text]
    began = asked[0].at if asked else chat.created_at
    test["now"] = f"{began.astimezone(settings.zone):%Y-%m-%d %H:%M}"
    replies = {one.turn_id: one for one in messages if one.direction == "out" and one.turn_id}
    test["turns"] = [
        _turn("\n".join(message.text for message in burst), replies.get(turn_id))
        for turn_id, burst in groupby(asked, key=lambda message: message.turn_id)
    ]
    handoffs = select(Handoff.reason).where(Handoff.chat_id == chat.id, Handoff.opened_at >= began)
    test["handoff"] = session.scalar(handoffs.order_by(Handoff.id).limit(1)) or "none"
    made = select(Appointment).filter_by(customer_id=chat.customer.id, source="customer")
    test["appointments"] = [
        {
            "service": part.service.name,
            "start": f"{part.starts_at.astimezone(settings.zone):%Y-%m-%d %H:%M}",
            "status": one.status,
        }
        for one in session.scalars(made.where(Appointment.created_at >= began).order_by(Appointment.id))
        for part in one.parts
    ]
    return _HEADER + yaml.safe_dump({"tests": [test]}, allow_unicode=True, sort_keys=False, width=100)


def _last_episode(session: Session, chat: Chat) -> list[Message]:
    """The messages since staff last closed the chat or handed it back, until a person joined in."""
    latest = select(Message).filter_by(chat_id=chat.id).order_by(Message.id.desc()).limit(MOST_MESSAGES)
    episode: list[Message] = []
    for message in session.scalars(latest):
        has_words = any(one.direction == "in" for one in episode)
        if message.kind == "event" and message.text in ("resolved", "handed_back") and has_words:
            break
        if message.kind == "event" and message.text in ("claimed", "assigned"):
            episode = []
        episode.append(message)
    return episode[::-1]


def _turn(text: str, reply: Message | None) -> Any:
    if not reply:
        return {"customer": text, "silent": True}
    return {"customer": text, "source": reply.sources[0]["name"]} if reply.sources else text
