"""Moving a chat between the assistant and staff. A function that takes a chat needs it locked."""

from datetime import datetime

from sqlalchemy import select

from bot.conversations.chats import Chat, lock_chat
from bot.conversations.handoffs import alert_staff, most_pressing, open_handoffs, settle
from bot.conversations.messages import Message, append, left_for_staff, record_event
from bot.conversations.outbox import send, translator_for
from bot.core.app import App, Transaction
from bot.core.jobs.job import Job
from business.errors import UserError
from business.users import User


class AlreadyClaimed(UserError):
    def __init__(self, owner: User) -> None:
        super().__init__(f"{owner.label} has already taken this chat.")
        self.name = owner.label


def assistant_may_speak(chat: Chat, now: datetime) -> bool:
    if chat.state == "staff" or chat.business.paused:
        return False
    return not chat.quiet or chat.business.settings.is_closed(now)


def claim(tx: Transaction, chat: Chat, user: User) -> None:
    if chat.owner and chat.owner.id != user.id:
        raise AlreadyClaimed(chat.owner)
    assign(tx, chat, user, by=user)


def assign(tx: Transaction, chat: Chat, user: User, *, by: User) -> None:
    if chat.owner_id == user.id:
        return
    chat.state, chat.owner = "staff", tx.session.get_one(User, user.id)
    chat.alerted_at = tx.now  # the new owner gets the full time to answer
    for handoff in open_handoffs(tx.session, chat.id):
        handoff.claimed_at = handoff.claimed_at or tx.now
    record_event(tx, chat, "claimed" if by.id == user.id else "assigned", by, to=user.label)


def staff_reply(tx: Transaction, chat: Chat, user: User, text: str) -> Message:
    """Send a reply from staff. This takes the chat over, unless a colleague has it."""
    if not chat.owner_id:
        claim(tx, chat, user)
    chat.waiting_since = None
    for handoff in open_handoffs(tx.session, chat.id):
        handoff.answered_at = handoff.answered_at or tx.now
    return send(tx, chat, text, author="staff", user_id=user.id)


def was_sent(tx: Transaction, chat: Chat, user: User, key: str) -> bool:
    """Whether a reply with this idempotency key exists, as it may when Telegram repeats an update."""
    sent = select(Message.id).filter_by(business_id=chat.business_id, inbound_key=f"staff:{user.id}:{key}")
    return tx.session.scalar(sent) is not None


def mark_sent(reply: Message, key: str) -> None:
    reply.inbound_key = f"staff:{reply.user_id}:{key}"


def return_to_queue(tx: Transaction, chat: Chat) -> None:
    chat.state, chat.owner, chat.quiet = "waiting", None, True
    record_event(tx, chat, "returned_to_queue")


def release_chats(tx: Transaction, user: User) -> None:
    """Release the chats of someone who leaves the team. Those with anything open return to the queue."""
    theirs = select(Chat.id).filter_by(business_id=user.business_id, state="staff", owner_id=user.id)
    for chat_id in tx.session.scalars(theirs.order_by(Chat.id)).all():
        chat = lock_chat(tx.session, chat_id)
        if chat.owner_id == user.id and (chat.waiting_since or open_handoffs(tx.session, chat.id)):
            chat.waiting_since = chat.waiting_since or tx.now
            return_to_queue(tx, chat)
            alert_staff(tx, chat)
        elif chat.owner_id == user.id:
            hand_back(tx, chat, None)


def settle_pause(app: App, business_id: int) -> None:
    """After a pause, have the assistant answer what came meanwhile, in the chats that nobody took."""
    waiting = select(Chat.id).filter_by(business_id=business_id, state="waiting", quiet=False)
    with app.read() as session:
        chat_ids = session.scalars(waiting.order_by(Chat.id)).all()
    for chat_id in chat_ids:
        with app.transaction() as tx:
            chat = lock_chat(tx.session, chat_id)
            if chat.state == "waiting" and _requeue_left_messages(tx, chat):
                record_event(tx, chat, "handed_back")


def _requeue_left_messages(tx: Transaction, chat: Chat) -> bool:
    """Give the messages that were left for staff another turn. Returns False if staff must answer them."""
    left = left_for_staff(tx.session, chat.id)
    if not left or chat.business.paused or not _can_answer_late(tx, chat, left):
        return False
    _unmark_left(left)
    for message in left:
        message.status = "received"
    for handoff in open_handoffs(tx.session, chat.id):
        if handoff.reason == "paused" and left[0].at <= handoff.opened_at:
            settle(tx, chat, "paused", {})
    tx.enqueue(Job("turn", chat.id))
    return True


def _can_answer_late(tx: Transaction, chat: Chat, left: list[Message]) -> bool:
    """Not if their "tomorrow" is now another day, or the assistant has acted on anything since."""
    if chat.business.settings.day_of(left[0].at) < chat.business.settings.day_of(tx.now):
        return False
    theirs = select(Message).filter_by(chat_id=chat.id, direction="in", status="handled")
    since = tx.session.scalars(theirs.where(Message.id >= left[0].id, Message.kind != "reaction"))
    return all(one in left and not one.details.get("acted_on") for one in since)


def _unmark_left(left: list[Message]) -> None:
    for message in left:
        details = message.details.copy()
        details.pop("left", None)
        message.details = details


def add_note(tx: Transaction, chat: Chat, user: User, text: str) -> Message:
    note = Message(direction="internal", author="staff", kind="note", text=text, status="handled")
    note.user_id = user.id
    return append(tx, chat, note)


def hand_back(tx: Transaction, chat: Chat, user: User | None) -> None:
    """Return the chat to the assistant. What neither it nor staff have answered stays in the queue."""
    owed_since = chat.waiting_since
    is_taken_up = _requeue_left_messages(tx, chat)
    if is_taken_up:
        chat.introduced = False  # so that the answer says that it no longer comes from a person
    elif owed_since and chat.last_inbound_at and not chat.business.paused:
        send(tx, chat, translator_for(chat).say("handoff.handed_back"))
    still_open = []
    for handoff in open_handoffs(tx.session, chat.id):
        awaits_decision = handoff.reason == "approval" and "draft" not in handoff.evidence
        if awaits_decision or not handoff.answered_at:
            still_open.append(handoff)
        else:
            handoff.resolved_at = tx.now
    chat.owner, chat.reason, chat.quiet, chat.memory = None, most_pressing(still_open), False, {}
    if still_open or (owed_since and not is_taken_up):
        chat.state, chat.waiting_since = "waiting", owed_since or tx.now
    else:
        chat.state, chat.waiting_since, chat.alerted_at = "assistant", None, None
    record_event(tx, chat, "handed_back", user)


def resolve(tx: Transaction, chat: Chat, user: User) -> None:
    for handoff in open_handoffs(tx.session, chat.id):
        handoff.resolved_at = tx.now
    _unmark_left(left_for_staff(tx.session, chat.id))
    chat.state, chat.owner, chat.reason, chat.quiet, chat.memory = "resolved", None, None, False, {}
    chat.waiting_since = chat.alerted_at = None
    record_event(tx, chat, "resolved", user)


def customer_wrote(tx: Transaction, chat: Chat) -> None:
    """Reopen a resolved or idle chat. Call this before storing an inbound message."""
    if chat.state == "resolved":
        chat.state = "assistant"
    elif chat.is_idle(tx.now):
        if chat.state == "staff" and not chat.waiting_since:
            hand_back(tx, chat, None)
        # Nobody came. The handoff stays open, but the customer is not ignored for ever.
        chat.quiet = False
        chat.memory = {}
    chat.last_inbound_at = tx.now


def leave_for_staff(tx: Transaction, chat: Chat) -> None:
    """Mark the chat as owed a reply by a person, and alert staff if it was not already."""
    if not chat.waiting_since:
        chat.waiting_since = tx.now
        chat.reason = most_pressing(open_handoffs(tx.session, chat.id))
        alert_staff(tx, chat)
