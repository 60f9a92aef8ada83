"""Finding the stored message that a customer's reply quotes."""

from dataclasses import replace

from sqlalchemy import select

from bot.channels.delivery.parts import MessagePart
from bot.conversations.messages import Message
from bot.conversations.receive import Incoming, find_inbound
from bot.core.app import App


def with_quote(
    app: App, business_id: int, incoming: Incoming, *, external_id: str, provider_id: str
) -> Incoming:
    """Add details["quotes"], the id of the quoted message, if it is stored in the sender's own chat.

    It has the `external_id` if the customer wrote it, and a piece with the `provider_id` if we did.
    """
    piece = (MessagePart.business_id == business_id) & (MessagePart.provider_id == provider_id)
    with app.read() as session:
        ours = session.scalar(select(Message).join(MessagePart).where(piece))
        quoted = ours or find_inbound(session, business_id, incoming.channel, external_id)
        if not quoted or quoted.chat.address.address != incoming.address:
            return incoming
    return replace(incoming, details=incoming.details | {"quotes": quoted.id})
