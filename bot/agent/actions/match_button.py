"""Which button a message means: by a tap, by its label or number, or by a typed yes or no."""

import re
from dataclasses import dataclass

from bot.agent.guided.routing import changes_the_booking
from bot.agent.turn import Turn
from bot.conversations.messages import NOT_SEEN, Choice, Message, tapped
from bot.language.intents import Intent, without_courtesies
from bot.language.yes_no import read_answer
from business.text import words
from knowledge.words import ALL_COMMON

STALE = Choice("", "stale")

_ORDINALS = (
    "first|1st|primeir[oa]|primer[oa]?",
    "second|2nd|o segundo|el segundo|segundo",  # "segunda" alone is Monday
    "third|3rd|terceir[oa]|tercer[oa]?",
    "fourth|4th|quarto|cuart[oa]",
)
_NUMBER = re.compile(r"(?:(?:option|number|opcao|opcion|numero) )?(\d{1,2})")
_CANCELS = re.compile("cancel|desmarc|anul")
_NEGATION = {"no", "not", "don", "dont", "never", "keep", "nao", "manter", "mantener"}


@dataclass(frozen=True)
class Pick:
    choice: Choice
    rest: str = ""
    """What else the message says, as in "yes, and is there parking?"."""


def picked_choice(turn: Turn) -> Pick | None:
    first = turn.messages[0]
    if first.kind == "tap":
        with turn.app.read() as session:
            return Pick(tapped(session, first.chat_id, first.details.get("payload", "")) or STALE)
    quoted = turn.quoted.message if turn.quoted else None
    # A reply that quotes one of our messages answers that one, whatever has come since.
    offered = quoted.choices if quoted and quoted.direction == "out" else _open_choices(turn.earlier, first)
    if not offered or turn.sender_unverified:
        return None
    for text in (turn.text, without_courtesies(turn.text)):
        if choice := _by_name(offered, " ".join(words(text))):
            return Pick(choice)
    return _by_answer(turn, offered)


def _open_choices(earlier: list[Message], reply: Message) -> list[Choice]:
    """Those of the last message that the customer could have seen. A card outlasts a side question."""
    seen = [message for message in earlier if went_before(message, reply)]
    for message in reversed(seen):
        if message.choices_json or not message.details.get("aside"):
            is_card = any(choice.action in ("confirm", "attend") for choice in message.choices)
            return message.choices if is_card or message is seen[-1] else []
    return []


def went_before(message: Message, reply: Message) -> bool:
    """A held message leaves only once the customer writes, so what they wrote is no answer to it."""
    was_sent = message.direction == "out" and message.status not in NOT_SEEN
    written_at = reply.sent_at or reply.at
    return was_sent and message.id < reply.id and (message.tried_at or message.at) <= written_at


def _by_name(offered: list[Choice], typed: str) -> Choice | None:
    if not typed:
        return None
    for choice in offered:
        if typed == " ".join(words(choice.label)):
            return choice
    if (number := _NUMBER.fullmatch(typed)) and 1 <= int(number[1]) <= len(offered):
        return offered[int(number[1]) - 1]
    listed = [choice for choice in offered if not choice.means or choice.action == "slot"]
    if listed and re.fullmatch("(?:the |[oa] |el |la )?(?:last(?: one)?|ultim[oa])", typed):
        return next((choice for choice in reversed(listed) if choice.action == listed[0].action), None)
    for choice, ordinal in zip(listed, _ORDINALS, strict=False):
        # "The 2nd" is a date, so a numeral counts only as "the 2nd one".
        if re.fullmatch(
            rf"(?:(?:the|o|a|el|la) )?(?:(?!\d)(?:{ordinal})|(?:{ordinal}) (?:one|option))", typed
        ):
            return choice
    return None


def _by_answer(turn: Turn, offered: list[Choice]) -> Pick | None:
    meanings = {choice.means: choice for choice in offered if choice.means}
    booking = turn.memory.booking
    # A reminder or an offer may have come since the card, and "cancel it" is no yes to those.
    is_proposal = "yes" in meanings and "proposal" in meanings["yes"].value
    if is_proposal and booking and booking.action == "cancel" and booking.asking == "card":
        said = words(turn.text)
        # "Cancel it" is a no to any other card.
        names_nothing = all(word in ALL_COMMON | _NEGATION or _CANCELS.match(word) for word in said)
        if Intent.CANCEL in turn.intents and names_nothing and "?" not in turn.text:
            return Pick(meanings["no" if _NEGATION & set(said) else "yes"])
    if Intent.GIVE_UP in turn.intents and booking:
        return None  # more than a no: it ends the booking
    answer = read_answer(turn.text)
    if not answer.kind or answer.qualified or not (choice := meanings.get(answer.kind)):
        return None
    if answer.rest and (answer.kind == "no" or changes_the_booking(turn, answer.rest, choice)):
        return None
    return Pick(choice, answer.rest)
