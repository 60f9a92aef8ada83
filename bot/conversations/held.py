"""Messages that wait for WhatsApp's window to open, or for a template to be approved."""

from datetime import timedelta

from sqlalchemy import select

from bot.channels.delivery.failures import expire
from bot.conversations.chats import Chat, lock_chat
from bot.conversations.messages import Message, in_status
from bot.conversations.outbox import voice_for
from bot.core.app import Change, Desk, Job


def release_held(change: Change, chat: Chat) -> None:
    """Queue them again. Delivery holds once more any that still cannot go."""
    for message in in_status(change.session, chat.id, "held"):
        if change.now - message.at > _shelf_life(chat, message):
            expire(message)
        else:
            _add_date(change, chat, message)
            message.status, message.failure_code, message.failure_reason = "queued", None, None
            change.enqueue(Job("deliver", chat.id, "sends"))
        chat.updated_at = change.now


def release_all_held(desk: Desk, business_id: int) -> None:
    with desk.read() as session:
        held = select(Message.chat_id).filter_by(status="held", business_id=business_id)
        chat_ids = session.scalars(held.distinct()).all()
    for chat_id in chat_ids:
        with desk.change() as change:
            release_held(change, lock_chat(change.session, chat_id))


def _add_date(change: Change, chat: Chat, message: Message) -> None:
    """Free text that goes on a later day says when it was written, or its "tomorrow" would mislead."""
    settings, voice = chat.business.settings, voice_for(chat)
    is_late = settings.day_of(message.at) != settings.day_of(change.now)
    if is_late and message.text and not message.details.keys() & {"template", "dated"}:
        message.text = f"{voice.say('channels.written_on', when=voice.moment(message.at))}\n{message.text}"
        message.details = message.details | {"dated": True}


def _shelf_life(chat: Chat, message: Message) -> timedelta:
    """A reminder of a past appointment, or an offer that has lapsed, would only confuse."""
    booking = chat.business.settings.booking
    return {
        "reminder": timedelta(hours=booking.reminder_hours or 24),
        "waitlist_offer": timedelta(minutes=booking.waitlist_offer_minutes),
    }.get(message.details.get("template", ""), timedelta.max)
