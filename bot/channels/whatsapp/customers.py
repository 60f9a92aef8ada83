"""Knowing a WhatsApp customer whether they show their number or hide it behind a username.

Twilio names a sender by their number or, if that is hidden, by their business-scoped user id. It gives that
id as ExternalUserId either way. The stored address keeps its first name, so the chat stays the same.
"""

import re
from dataclasses import replace

import phonenumbers
from sqlalchemy import or_, select, update
from sqlalchemy.orm import Session

from bot.conversations.chats import Chat
from bot.conversations.receive import Incoming
from bot.core.app import App
from business.customers import Address
from business.phones import same_phone

_USER_ID = re.compile(r"[A-Z]{2}\.(ENT\.)?[A-Za-z0-9]{1,128}")


def external_user_id(sender: str, given: str = "") -> str:
    """The id as Twilio gave it, or else as the sender's name shows it. Empty if neither does."""
    ids = (each.removeprefix("whatsapp:") for each in (given, sender))
    return next((each for each in ids if _USER_ID.fullmatch(each)), "")


def recipient(address: Address) -> str:
    """The name under which they last wrote. Twilio refuses the id of someone whose number shows."""
    return address.reply_to or address.address


def is_in_the_us(address: Address) -> bool:
    """By their number, or by the country in their id. Canada and the Caribbean share the code +1."""
    name = address.phone or address.address.removeprefix("whatsapp:")
    if name.startswith("+1"):
        return phonenumbers.region_code_for_number(phonenumbers.parse(name)) in ("US", None)
    return name.startswith("US.")


def known_addresses(session: Session, business_id: int, incoming: Incoming, user_id: str) -> list[Address]:
    """The stored addresses of this sender under either name. The one last written from comes first."""
    names = [Address.address.in_((incoming.address, f"whatsapp:{user_id}"))]
    by_id = [Address.external_user_id == user_id] if user_id else []
    phone = incoming.phone and same_phone(incoming.phone)
    by_phone = [(Address.phone == phone) & (Address.reply_to == incoming.address)] if phone else []
    # Each condition has the business, so that each can use its own index.
    theirs = or_(*((Address.business_id == business_id) & each for each in (*names, *by_id, *by_phone)))
    found = select(Address).outerjoin(Chat).where(theirs, Address.channel == "whatsapp")
    return list(session.scalars(found.order_by(Chat.last_inbound_at.desc().nulls_last(), Address.id)))


def recognise(app: App, business_id: int, incoming: Incoming, user_id: str) -> Incoming | None:
    """The message under its sender's stored address, which learns their id and name. None for a stranger."""
    with app.read() as session:
        known = known_addresses(session, business_id, incoming, user_id)
    if not known:
        return None
    address = known[0]
    learned = {
        "external_user_id": user_id or address.external_user_id,
        "reply_to": incoming.address if incoming.address != address.address else None,
        "phone": address.phone or (incoming.phone and same_phone(incoming.phone)),
    }
    if any(getattr(address, name) != value for name, value in learned.items()):
        with app.transaction() as tx:
            tx.session.execute(update(Address).filter_by(id=address.id).values(learned))
    return replace(incoming, address=address.address)
