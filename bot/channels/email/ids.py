"""The ids of our own mails. They cannot be guessed, so a reply that names one proves who wrote it."""

import hmac
import re

from sqlalchemy import select
from sqlalchemy.orm import Session

from bot.channels.delivery.parts import MessagePart
from bot.conversations.chats import Chat
from bot.conversations.messages import Message
from bot.core.app import App
from bot.core.secrets import generated_secret
from business.customers import Address

OUR_ID = re.compile(r"<(\d{1,9})\.([0-9a-f]{32})@")


def mail_id(app: App, message: Message, to: str, own_address: str) -> str:
    """A message's Message-ID. It is the same on every try, so that mail programs drop a duplicate."""
    return f"<{message.id}.{_proof(app, message, to)}@{own_address.partition('@')[2]}>"


def _proof(app: App, message: Message, to: str) -> str:
    # With the time, as a restored copy gives its messages the ids that the original gave to others.
    signed = f"{message.id}:{to}:{message.at.isoformat()}"
    return hmac.new(generated_secret(app, "mail-ids").encode(), signed.encode(), "sha256").hexdigest()[:32]


def stored_ids(session: Session, business_id: int, ids: list[str]) -> dict[str, int]:
    """Map those of `ids` that we sent to their messages. Of Amazon SES's, only the local part is stored."""
    forms = [*ids, *(each[1:].partition("@")[0] for each in ids)]
    sent = select(MessagePart.provider_id, Message.id).join_from(MessagePart, Message)
    sent = sent.join(Chat).join(Address).where(Address.channel == "email")
    sent = sent.where(MessagePart.business_id == business_id, MessagePart.provider_id.in_(forms))
    return {str(provider_id): message_id for provider_id, message_id in session.execute(sent)}


def answered_message(app: App, business_id: int, sender: str, ancestors: list[str]) -> Message | None:
    """The latest of our messages to `sender` that their mail proves to have read."""
    proofs = {int(found[1]): found[2] for each in ancestors if (found := OUR_ID.match(each))}
    with app.read() as session:
        stored = set(stored_ids(session, business_id, ancestors).values())
        theirs = select(Message).filter_by(business_id=business_id).join(Chat).join(Address)
        theirs = theirs.where(Address.channel == "email", Address.address == sender)
        named = session.scalars(theirs.where(Message.id.in_([*stored, *proofs]))).all()
    for message in sorted(named, key=lambda one: one.id, reverse=True):
        if message.id in stored or hmac.compare_digest(proofs[message.id], _proof(app, message, sender)):
            return message
    return None
