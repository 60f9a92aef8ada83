"""Showing a customer that an answer is on its way."""

import logging
import threading

from bot.channels.base import Channel, ChannelError
from bot.channels.registry import open_channel
from bot.conversations.chats import Chat
from bot.conversations.messages import Message, unanswered
from bot.desk import Desk

log = logging.getLogger(__name__)


def show_typing(desk: Desk, chat_id: int) -> None:
    """Returns at once, and does not mind failing."""
    with desk.read() as session:
        chat = session.get(Chat, chat_id)
        waiting = unanswered(session, chat_id)
        if not (chat and waiting):
            return
        business = waiting[-1].chat.business  # also loads the chat, which the channel reads later
    if channel := open_channel(desk, business, chat.address.channel):
        threading.Thread(target=_show, args=(channel, waiting[-1]), name="typing", daemon=True).start()


def _show(channel: Channel, inbound: Message) -> None:
    try:
        channel.show_typing(inbound)
    except ChannelError as error:
        log.debug("No typing indicator on %s: %s", channel.title, error.code)
