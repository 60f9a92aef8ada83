"""Every channel, by the name that addresses carry."""

from datetime import datetime

from sqlalchemy.orm import Session

from bot.channels.base import Channel, Piece, SendPlan, Sent
from bot.channels.email.channel import Email
from bot.channels.telegram.channel import Telegram
from bot.channels.whatsapp.meta.channel import Meta
from bot.channels.whatsapp.providers import open_whatsapp
from bot.channels.whatsapp.twilio.channel import Twilio
from bot.conversations.chats import TEST_CHANNEL, Chat
from bot.conversations.messages import Message
from bot.core.app import App
from business.businesses import Business


class Web(Channel):
    """The dashboard's chat page and the terminal chat, which read the replies from their rows."""

    name = TEST_CHANNEL
    title = "The chat page"

    def plan(self, session: Session, message: Message) -> SendPlan:
        return SendPlan([])

    def send(self, message: Message, piece: Piece) -> Sent:
        raise AssertionError("A web message has no pieces.")


PROVIDERS: tuple[type[Channel], ...] = (Meta, Twilio, Telegram, Email)
CHANNELS: dict[str, type[Channel]] = {channel.name: channel for channel in PROVIDERS} | {Web.name: Web}


def open_channel(app: App, business: Business, name: str) -> Channel | None:
    """Return the named channel, or None if the business has not set it up."""
    if name == "whatsapp":
        return open_whatsapp(app, business)
    return CHANNELS[name].open(app, business) if name in CHANNELS else None


def chat_channel(app: App, chat: Chat) -> Channel | None:
    """The channel that carries this chat, or None if the business has not set it up."""
    if chat.address.channel == "whatsapp":
        return open_whatsapp(app, chat.business, chat)
    return open_channel(app, chat.business, chat.address.channel)


def open_channels(app: App, business: Business) -> list[Channel]:
    """The outside channels that the business has set up."""
    return [channel for kind in PROVIDERS if (channel := kind.open(app, business))]


def window_closes_at(chat: Chat) -> datetime | None:
    """When free text stops being allowed in this chat, which may be past. None if it never does."""
    channel = CHANNELS.get(chat.address.channel)
    return channel.window_closes_at(chat.last_inbound_at) if channel else None
