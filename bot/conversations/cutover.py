"""The cutover: when a restored copy takes over. Until then, the original may have answered any message.

A channel that fetches older messages marks those from before the cutover as `restored`.
"""

from bot.conversations.chats import Chat
from bot.conversations.details import HandoffEvidence
from bot.conversations.handoffs import hand_off
from bot.conversations.messages import Message
from bot.core.app import Transaction
from bot.core.jobs.job import Job

CUTOVER = "cutover"
"""The `ChannelFact` whose time is the cutover. Its value is {"pending": True} until a worker has started."""
MAYBE_ANSWERED = (
    "This copy was restored from a backup, and the original may have answered this message already. "
    "Check with the customer: a booking that was made or changed since the backup is not in this calendar."
)


def leave_to_staff(tx: Transaction, chat: Chat, message: Message) -> None:
    """Hand staff an inbound message of a locked chat, in place of its turn."""
    message.status, message.due_at = "handled", None
    message.details = message.details | {"restored": True}
    evidence = HandoffEvidence(message=message.text, detail=MAYBE_ANSWERED)
    hand_off(tx, chat, "restored", summary=MAYBE_ANSWERED, evidence=evidence, quiet=False)
    tx.enqueue(Job("screen_restored", chat.id))
