"""Accepting a customer's message: store it and enqueue its turn, in one transaction."""

from dataclasses import dataclass, field
from typing import Any

from sqlalchemy import select
from sqlalchemy.exc import IntegrityError

from bot.conversations.chats import chat_at
from bot.conversations.messages import InboundKind, Message, append, tapped
from bot.conversations.ownership import customer_wrote
from bot.desk import Change, Desk, Job
from business.businesses import Business
from business.customers import add_address, find_address


@dataclass(frozen=True)
class Incoming:
    channel: str
    address: str
    external_id: str
    """Unique within the channel and the business."""
    text: str = ""
    kind: InboundKind = "text"
    name: str = ""
    phone: str | None = None
    """In E.164, and only where the channel vouches for it."""
    details: dict[str, Any] = field(default_factory=dict)
    """A tap has "payload". "unverified" marks a sender who may be anyone, and so can confirm nothing."""


def receive(desk: Desk, business_id: int, incoming: Incoming) -> Message | None:
    """The stored message, or None if it had been stored before."""
    try:
        with desk.change() as change:
            return _store(change, business_id, incoming)
    except IntegrityError:
        # A twin of this message, or the customer's other first message, won a race. Now it is visible.
        with desk.change() as change:
            return _store(change, business_id, incoming)


def _store(change: Change, business_id: int, incoming: Incoming) -> Message | None:
    session = change.session
    key = f"{incoming.channel}:{incoming.external_id}"
    if session.scalar(select(Message.id).filter_by(business_id=business_id, inbound_key=key)):
        return None
    business = session.get_one(Business, business_id)
    where = (session, business, incoming.channel, incoming.address)
    address = find_address(*where) or add_address(
        *where, name=incoming.name, phone=incoming.phone, now=change.now
    )
    chat = chat_at(change, business, address)
    customer_wrote(change, chat)

    is_tap = incoming.kind == "tap"
    button = tapped(session, chat.id, incoming.details.get("payload", "")) if is_tap else None
    message = Message(
        direction="in",
        author="customer",
        kind=incoming.kind,
        text=button.label if button else incoming.text,
        status="received",
        inbound_key=key,
        details=incoming.details,
    )
    change.enqueue(Job("turn", chat.id, "turns", 0 if is_tap else business.settings.assistant.burst_seconds))
    return append(change, chat, message)
