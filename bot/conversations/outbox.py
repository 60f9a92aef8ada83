"""Queueing a message for a customer. `deliver` takes it from there."""

from collections.abc import Sequence

from bot.conversations.chats import Chat
from bot.conversations.details import Citation, Details
from bot.conversations.messages import Author, Choice, Message, OutboundKind, append
from bot.core.app import Transaction
from bot.core.jobs.job import Job
from bot.language.translator import Translator


def translator_for(chat: Chat) -> Translator:
    return Translator(chat.business.settings, chat.language)


def send(
    tx: Transaction,
    chat: Chat,
    text: str,
    choices: Sequence[Choice] = (),
    *,
    author: Author = "assistant",
    kind: OutboundKind = "reply",
    user_id: int | None = None,
    turn_id: int | None = None,
    sources: Sequence[Citation] = (),
    details: Details | None = None,
) -> Message:
    """Queue a message in a locked chat. It leaves only if the transaction commits."""
    message = Message(direction="out", author=author, kind=kind, text=text, status="queued", user_id=user_id)
    message.choices, message.sources = list(choices), list(sources)
    message.turn_id, message.details = turn_id, details or {}
    tx.enqueue(Job("deliver", chat.id))
    return append(tx, chat, message)


def notify(
    tx: Transaction, chat: Chat, text: str, choices: Sequence[Choice] = (), *, template: str, **variables: str
) -> Message | None:
    """Tell a customer something that they did not ask for, unless they have opted out.

    Outside WhatsApp's window, `template` and its `variables` stand in for the text.
    """
    if chat.address.opted_out_at:
        return None
    if chat.is_idle(tx.now):
        chat.memory = {}  # this message ends the silence, and must not revive a booking that they gave up
    details = Details(template=template, variables=variables)
    return send(tx, chat, text, choices, kind="notice", details=details)
