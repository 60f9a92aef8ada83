"""Taking in a message that Twilio's webhook brought."""

from collections.abc import Callable, Mapping
from contextlib import suppress

from sqlalchemy import select
from sqlalchemy.orm import Session

from bot.channels.quotes import with_quote
from bot.channels.whatsapp.customers import external_user_id, known_addresses, recognise
from bot.channels.whatsapp.inbound import quoted_sid
from bot.conversations.chats import Chat
from bot.conversations.messages import record_event
from bot.conversations.receive import Incoming, receive
from bot.core.app import App, Transaction
from business.businesses import Business
from business.customers import Address, Customer, customer_with_phone
from business.errors import UserError

JoinCustomers = Callable[[Transaction, Business, int, int], Customer]
"""Merge the second customer into the first, locking their chats. It needs the calendar, a layer above."""


def accept_message(
    app: App, business: Business, incoming: Incoming, form: Mapping[str, str], join: JoinCustomers
) -> None:
    user_id = external_user_id(incoming.address, form.get("ExternalUserId", ""))
    if user_id and incoming.phone:
        _join_records(app, business, incoming, user_id, join)
    known = recognise(app, business.id, incoming, user_id)
    if known and known.kind != "tap" and (sid := quoted_sid(form)):
        known = with_quote(app, business.id, known, external_id=sid, provider_id=sid)
    receive(app, business.id, known or incoming)
    if user_id and not known:  # only now is there an address to keep the id
        recognise(app, business.id, incoming, user_id)


def _join_records(
    app: App, business: Business, incoming: Incoming, user_id: str, join: JoinCustomers
) -> None:
    """Merge a customer known by username with the one who has their number. WhatsApp vouches for both."""
    with app.read() as session:
        pair = _two_records(session, business, incoming, user_id)
    if pair:
        with suppress(UserError), app.transaction() as tx:  # their other message may have joined them first
            kept = join(tx, business, *pair)
            for chat in tx.session.scalars(select(Chat).join(Address).filter_by(customer_id=kept.id)).all():
                record_event(tx, chat, "number_shown")


def _two_records(
    session: Session, business: Business, incoming: Incoming, user_id: str
) -> tuple[int, int] | None:
    """The ids of the customer with the number and of the one with the username, if they differ."""
    addresses = known_addresses(session, business.id, incoming, user_id)
    hidden = next((address for address in addresses if not address.phone), None)
    # Under another id, the number was someone else's.
    if not hidden or any(address.external_user_id not in (None, user_id) for address in addresses):
        return None
    on_file = customer_with_phone(session, business, incoming.phone or "")
    return (on_file.id, hidden.customer_id) if on_file and on_file.id != hidden.customer_id else None
