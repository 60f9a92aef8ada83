"""Which of our earlier messages a customer is answering.

A question is a message with buttons. A card is a question that asks for a yes to an action: a booking,
a reminder or an offer. An aside is a reply to a side question, and asks nothing itself.
"""

from collections.abc import Sequence

from bot.agent.turn import Turn
from bot.conversations.messages import NOT_SEEN, Message

_CARD_ACTIONS = {"confirm", "attend", "rebook"}


def open_question(turn: Turn) -> Message | None:
    """The question that a short typed answer, such as "yes" or "2", belongs to.

    It is the message that the customer quotes, or else the last one that they saw. A card also stays
    open under asides, but not under one with buttons, which a yes could be meant for.
    """
    messages = _in_view(turn)
    question = next((message for message in reversed(messages) if message.choices_json), None)
    return question if question and question in (messages[-1], last_card(messages)) else None


def open_card(turn: Turn) -> Message | None:
    """The card that the customer's message may be about, even if a bare yes would no longer confirm it."""
    quotes_an_aside = turn.quoted and turn.quoted.message.details.get("aside")
    return last_card(seen_messages(turn) if quotes_an_aside else _in_view(turn))


def last_card(sent: Sequence[Message]) -> Message | None:
    """Among our messages, oldest first, the card that only asides have followed."""
    for message in reversed(sent):
        if any(choice.action in _CARD_ACTIONS for choice in message.choices):
            return message
        if not message.details.get("aside"):
            break
    return None


def seen_messages(turn: Turn) -> list[Message]:
    """Our messages that had left before the customer wrote, oldest first.

    A held message leaves only once the customer writes, so what they wrote is no answer to it.
    """
    reply = turn.messages[0]
    return [
        message
        for message in turn.earlier
        if message.direction == "out"
        and message.status not in NOT_SEEN
        and message.id < reply.id
        and (message.tried_at or message.at) <= (reply.sent_at or reply.at)
    ]


def _in_view(turn: Turn) -> list[Message]:
    """A reply that quotes one of our messages answers that one, whatever has come since."""
    if turn.quoted and turn.quoted.message.direction == "out":
        return [turn.quoted.message]
    return seen_messages(turn)
