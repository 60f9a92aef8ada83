"""Conversations for the inbox's tests, made by the core's own functions."""

import uuid

from sqlalchemy import select

from bot.conversations.chats import Chat, lock_chat
from bot.conversations.handoffs import hand_off
from bot.conversations.messages import Message
from bot.conversations.outbox import send
from bot.conversations.ownership import leave_for_staff
from bot.conversations.receive import Incoming, receive

PARKING = {
    "name": "parking",
    "file": "faq.csv",
    "text": "There is free parking behind the clinic.",
    "score": 0.91,
}


def customer_says(app, business, name, text, channel="web", address=None, **fields):
    """Returns the chat's id. No turn runs, but where people have the chat it is left for them."""
    incoming = Incoming(channel, address or f"address-{name}", uuid.uuid4().hex, text, name=name, **fields)
    message = receive(app, business.id, incoming)
    with app.transaction() as tx:
        chat = lock_chat(tx.session, message.chat_id)
        tx.session.get_one(Message, message.id).status = "handled"
        if chat.state == "staff":
            leave_for_staff(tx, chat)
    return message.chat_id


def assistant_says(app, chat_id, text, choices=(), failure_reason=None, **columns):
    with app.transaction() as tx:
        message = send(tx, lock_chat(tx.session, chat_id), text, choices, **columns)
        message.status, message.failure_reason = "sent", failure_reason
    return message


def pass_on(app, chat_id, reason="customer_request", summary="They want a person.", **evidence):
    quiet = reason in ("customer_request", "negative_sentiment", "emergency")
    with app.transaction() as tx:
        hand_off(
            tx,
            lock_chat(tx.session, chat_id),
            reason,
            summary=summary,
            evidence=evidence,
            quiet=quiet,
        )
    return chat_id


def waiting_chat(app, business, name, text="I want a person", reason="customer_request", **fields):
    return pass_on(app, customer_says(app, business, name, text, **fields), reason, message=text)


def stored_chat(app, chat_id):
    with app.read() as session:
        return session.get_one(Chat, chat_id)


def sent_to(app, chat_id):
    with app.read() as session:
        return session.scalars(
            select(Message).filter_by(chat_id=chat_id, direction="out").order_by(Message.id)
        ).all()
