"""Who owns a chat. Each function takes a chat that `lock_chat` returned."""

from datetime import datetime

from sqlalchemy import select

from bot.conversations.chats import Chat, lock_chat
from bot.conversations.handoffs import Handoff, alert_staff, open_handoffs, settle
from bot.conversations.messages import Message, append, record_event
from bot.conversations.outbox import send, voice_for
from bot.desk import Change, Desk
from business.errors import Mistake
from business.users import User


class AlreadyClaimed(Mistake):
    def __init__(self, owner: User) -> None:
        super().__init__(f"{owner.label} has already taken this chat.")
        self.name = owner.label


def assistant_may_speak(chat: Chat, now: datetime) -> bool:
    if chat.state == "staff" or chat.business.paused:
        return False
    return not chat.quiet or chat.business.settings.is_closed(now)


def claim(change: Change, chat: Chat, user: User) -> None:
    if chat.owner and chat.owner.id != user.id:
        raise AlreadyClaimed(chat.owner)
    assign(change, chat, user, by=user)


def assign(change: Change, chat: Chat, user: User, *, by: User) -> None:
    if chat.owner_id == user.id:
        return
    chat.state, chat.owner = "staff", change.session.get_one(User, user.id)
    chat.alerted_at = change.now  # the new owner gets the full time to answer
    for handoff in open_handoffs(change.session, chat.id):
        handoff.claimed_at = handoff.claimed_at or change.now
    record_event(change, chat, "claimed" if by.id == user.id else "assigned", by, to=user.label)


def staff_reply(change: Change, chat: Chat, user: User, text: str) -> Message:
    """Replying takes the chat over, unless a colleague has it."""
    if not chat.owner_id:
        claim(change, chat, user)
    chat.waiting_since = None
    return send(change, chat, text, author="staff", user_id=user.id)


def was_sent(change: Change, chat: Chat, user: User, key: str) -> bool:
    """Browsers and Telegram repeat a request whose answer was lost. Its key stops a second reply."""
    sent = select(Message.id).filter_by(business_id=chat.business_id, inbound_key=f"staff:{user.id}:{key}")
    return change.session.scalar(sent) is not None


def mark_sent(reply: Message, key: str) -> None:
    reply.inbound_key = f"staff:{reply.user_id}:{key}"


def return_to_queue(change: Change, chat: Chat) -> None:
    chat.state, chat.owner, chat.quiet = "waiting", None, True
    record_event(change, chat, "returned_to_queue")


def release_chats(change: Change, user: User) -> None:
    """Someone is leaving the team. Customers who are owed a reply go back to the queue."""
    theirs = select(Chat.id).filter_by(business_id=user.business_id, state="staff", owner_id=user.id)
    for chat_id in change.session.scalars(theirs.order_by(Chat.id)).all():
        chat = lock_chat(change.session, chat_id)
        if chat.owner_id == user.id and chat.waiting_since:
            return_to_queue(change, chat)
            alert_staff(change, chat)
        elif chat.owner_id == user.id:
            hand_back(change, chat, None)


def settle_pause(desk: Desk, business_id: int) -> None:
    """The pause is over. Customers whom nobody took up are told that the assistant is back."""
    paused = select(Chat.id).filter_by(business_id=business_id, state="waiting").join(Handoff)
    with desk.read() as session:
        chat_ids = set(
            session.scalars(paused.where(Handoff.reason == "paused", Handoff.resolved_at.is_(None)))
        )
    for chat_id in sorted(chat_ids):
        with desk.change() as change:
            chat = lock_chat(change.session, chat_id)
            if chat.state != "waiting" or chat.business.paused:
                continue
            settle(change, chat, "paused", {})
            if not chat.waiting_since:
                send(change, chat, voice_for(chat).say("handoff.handed_back"))
                record_event(change, chat, "handed_back")


def add_note(change: Change, chat: Chat, user: User, text: str) -> Message:
    note = Message(direction="internal", author="staff", kind="note", text=text, status="handled")
    note.user_id = user.id
    return append(change, chat, note)


def hand_back(change: Change, chat: Chat, user: User | None) -> None:
    if chat.waiting_since and chat.last_inbound_at and not chat.business.paused:
        send(change, chat, voice_for(chat).say("handoff.handed_back"))
    _end_episode(change, chat)
    chat.state = "assistant"
    record_event(change, chat, "handed_back", user)


def resolve(change: Change, chat: Chat, user: User) -> None:
    _end_episode(change, chat)
    chat.state = "resolved"
    record_event(change, chat, "resolved", user)


def _end_episode(change: Change, chat: Chat) -> None:
    for handoff in open_handoffs(change.session, chat.id):
        handoff.resolved_at = change.now
    chat.owner, chat.reason, chat.quiet = None, None, False
    chat.waiting_since = chat.alerted_at = None
    chat.memory = {}


def customer_wrote(change: Change, chat: Chat) -> None:
    """Called before each inbound message is stored."""
    if chat.state == "resolved":
        chat.state = "assistant"
    elif chat.is_idle(change.now):
        if chat.state == "staff" and not chat.waiting_since:
            hand_back(change, chat, None)
        # Nobody came. The handoff stays open, but the customer is not ignored for ever.
        chat.quiet = False
        chat.memory = {}
    chat.last_inbound_at = change.now


def leave_for_staff(change: Change, chat: Chat) -> None:
    """The assistant says nothing to this message, so a person owes the reply."""
    if not chat.waiting_since:
        chat.waiting_since = change.now
        alert_staff(change, chat)
