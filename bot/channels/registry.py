"""Every channel, by the name that addresses carry."""

from datetime import datetime

from bot.channels.base import Channel
from bot.channels.email.channel import Email
from bot.channels.telegram.channel import Telegram
from bot.channels.web import Web
from bot.channels.whatsapp.channel import WhatsApp
from bot.conversations.chats import Chat
from bot.core.app import App
from business.businesses import Business

PROVIDERS: tuple[type[Channel], ...] = (WhatsApp, Telegram, Email)
CHANNELS: dict[str, type[Channel]] = {channel.name: channel for channel in PROVIDERS} | {Web.name: Web}


def open_channel(app: App, business: Business, name: str) -> Channel | None:
    """None if the business has not set it up."""
    return CHANNELS[name].open(app, business) if name in CHANNELS else None


def open_channels(app: App, business: Business) -> list[Channel]:
    """The outside channels that the business has set up."""
    return [channel for kind in PROVIDERS if (channel := kind.open(app, business))]


def window_closes_at(chat: Chat) -> datetime | None:
    """When only templates can reach this customer: in the past if that is so already. None if never."""
    channel = CHANNELS.get(chat.address.channel)
    return channel.window_closes_at(chat.last_inbound_at) if channel else None
