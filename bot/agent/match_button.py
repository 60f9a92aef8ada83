"""Which button a message means: by a tap, by its label or number, or by a typed yes or no."""

import re
from dataclasses import dataclass

from bot.agent.actions.confirm import PendingProposal
from bot.agent.guided.routing import is_about_booking
from bot.agent.open_question import open_question
from bot.agent.pending import pending_action
from bot.agent.turn import Turn
from bot.conversations.messages import Choice, tapped
from bot.language.intents import Intent, read_intents, without_courtesies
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
    offered = question.choices if (question := open_question(turn)) else []
    if not offered or turn.sender_unverified:
        return None
    for text in (turn.text, without_courtesies(turn.text)):
        if choice := _by_name(offered, " ".join(words(text))):
            return Pick(choice)
    return _by_answer(turn, offered)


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
    yes = meanings.get("yes")
    is_proposal = yes and yes.action == "confirm" and isinstance(pending_action(yes.value), PendingProposal)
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
    if answer.rest and (answer.kind == "no" or _is_correction(turn, answer.rest, choice)):
        return None
    return Pick(choice, answer.rest)


def _is_correction(turn: Turn, text: str, yes: Choice) -> bool:
    """Whether the words that came with a yes ask for something other than its button does."""
    if yes.action == "confirm":
        return pending_action(yes.value).is_changed_by(turn, text)
    if yes.action in ("passage", "describe", "book"):  # "fine, book me for Friday" picks no answer
        return is_about_booking(turn, text)
    return bool(read_intents(text) & {Intent.RESCHEDULE, Intent.CANCEL})
