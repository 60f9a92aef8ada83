"""The sweep that alerts staff again about waiting customers, and takes back chats that staff forgot."""

from datetime import datetime, timedelta

from sqlalchemy import select

from bot.conversations.chats import Chat, lock_chat
from bot.conversations.handoffs import alert_staff
from bot.conversations.ownership import hand_back, return_to_queue
from bot.core.app import App
from business.businesses import Business


def chase_staff(app: App, business: Business) -> None:
    now, rules = app.clock(), business.settings.handoff
    alerted_before = now - timedelta(minutes=rules.alert_again_minutes)
    overdue = Chat.waiting_since.is_not(None) & (Chat.alerted_at <= alerted_before)
    if business.settings.is_closed(now):
        overdue &= Chat.reason == "emergency"  # nobody is there to be chased
    idle_since = now - timedelta(hours=rules.idle_hours)
    forgotten = (Chat.state == "staff") & Chat.waiting_since.is_(None) & (Chat.updated_at <= idle_since)
    with_staff = select(Chat).where(Chat.business_id == business.id, Chat.state.in_(("waiting", "staff")))
    with app.read() as session:
        found = session.scalars(with_staff.where(overdue | forgotten))
        chat_ids = [chat.id for chat in found if not _is_backing_off(chat, now)]

    for chat_id in chat_ids:
        with app.transaction() as tx:
            chat = lock_chat(tx.session, chat_id)
            if _is_backing_off(chat, tx.now):
                continue
            if tx.session.scalar(with_staff.where(Chat.id == chat_id, overdue)):
                if chat.state == "staff":
                    return_to_queue(tx, chat)
                alert_staff(tx, chat)
            elif tx.session.scalar(with_staff.where(Chat.id == chat_id, forgotten)):
                hand_back(tx, chat, None)


def _is_backing_off(chat: Chat, now: datetime) -> bool:
    """Whether it is too soon to alert again. The waits double, so an old handoff does not ring all day."""
    if chat.state == "staff" or not (chat.waiting_since and chat.alerted_at):
        return False
    return now - chat.alerted_at < chat.alerted_at - chat.waiting_since
