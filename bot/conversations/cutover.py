"""The cutover: when a restored copy takes over. Until then, the original may have answered any message."""

from datetime import datetime

from bot.channels.state import find_fact
from bot.conversations.chats import Chat
from bot.conversations.details import HandoffEvidence
from bot.conversations.handoffs import hand_off
from bot.conversations.messages import Message
from bot.core.app import Transaction
from bot.core.jobs.job import Job

CUTOVER = "cutover"
"""The fact whose time is the cutover. Its value is {"pending": True} until a worker has started."""
MAYBE_ANSWERED = (
    "This copy was restored from a backup, and the original may have answered this message already. "
    "Check with the customer: a booking that was made or changed since the backup is not in this calendar."
)


def may_have_been_answered(tx: Transaction, message: Message) -> bool:
    """Of a new inbound message. The mailbox marks its own; others are known by being fetched late."""
    return bool(message.details.get("restored")) or _is_before_cutover(
        tx, message.business_id, message.sent_at
    )


def _is_before_cutover(tx: Transaction, business_id: int, sent_at: datetime | None) -> bool:
    if not sent_at or not (cutover := find_fact(tx.session, business_id, CUTOVER)):
        return False
    return bool(cutover.value["pending"]) or sent_at < cutover.at


def leave_to_staff(tx: Transaction, chat: Chat, message: Message) -> None:
    """An inbound message of a locked chat gets no turn."""
    message.status, message.due_at = "handled", None
    message.details = message.details | {"restored": True}
    evidence = HandoffEvidence(message=message.text, detail=MAYBE_ANSWERED)
    hand_off(tx, chat, "restored", summary=MAYBE_ANSWERED, evidence=evidence, quiet=False)
    tx.enqueue(Job("screen_restored", chat.id))
