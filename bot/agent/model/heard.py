"""What the customer really wrote, against which a model's account of it is checked."""

import re
from collections.abc import Mapping
from itertools import takewhile

from bot.agent.model.chat_facts import RECALLED_FOR, known_dependants
from bot.agent.turn import Turn
from bot.conversations.messages import Message
from bot.language.intents import verdict_of
from business.calendar.visits import Verdict
from business.text import fold

LONGEST_ANSWER = 300
_ON_THE_CARD = ("for_name", "for_kind", "also_for", "answers")


def replies_to(turn: Turn, question: str) -> list[tuple[str, Verdict]]:
    """What the customer wrote each time that this question was put in the last day, and how code reads it."""
    since = turn.trace.turn.started_at - RECALLED_FOR
    chat = [*(one for one in turn.earlier if one.at > since), *turn.messages]
    replies = [
        " ".join(one.text for one in takewhile(lambda one: one.direction == "in", chat[index + 1 :])).strip()
        for index, message in enumerate(chat)
        if _puts(message, question)
    ]
    language = turn.translator.language
    return [(reply[:LONGEST_ANSWER], verdict_of(reply, language)) for reply in replies if reply]


def has_their_words(turn: Turn, arguments: Mapping[str, object]) -> bool:
    """A card is not checked, so it may hold only the customer's own text, or a word like "son"."""
    given = [value for name in _ON_THE_CARD if (value := arguments.get(name))]
    if not (
        texts := [str(one) for value in given for one in (value if isinstance(value, list) else [value])]
    ):
        return True
    written = [one.text for one in turn.earlier if one.direction == "in" or one.choices_json]
    written += [f"{one.name} {one.kind}" for one in known_dependants(turn)]
    theirs = _plain(" ".join([*written, turn.text, turn.chat.customer.name or ""]))
    plain = (_plain(text).rstrip(".") for text in texts)
    return all(text in theirs or re.fullmatch(r"[a-z]{1,12}(?: \d)?", text) for text in plain)


def _puts(message: Message, question: str) -> bool:
    """Whether it has the question's words, or cites it, as a translation does. A card only repeats it."""
    if message.direction != "out" or any(choice.action == "confirm" for choice in message.choices):
        return False
    cited = (one["text"] for one in message.sources if one["name"] == "settings:question")
    return any(_plain(question).strip("¿?: ") in _plain(text) for text in (message.text, *cited))


def _plain(text: str) -> str:
    return " ".join(fold(text).split())
