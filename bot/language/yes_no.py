"""Reading the reply to a confirmation card.

A false yes books something unwanted, so doubt is never a plain yes.
"""

import re
from dataclasses import dataclass
from typing import Literal, NamedTuple

from bot.language.intents import is_question, without_courtesies
from bot.language.intents.courtesies import letter_names
from bot.language.intents.phrasebook import pattern, without
from business.text import aligned, clause_spans, sentences

_YES_SIGNS = re.compile("[👍👌✅✔☑🆗💯🤝]")
_NO_SIGNS = re.compile("[👎❌✖🚫⛔🙅]")
_DOUBT_SIGNS = re.compile("[🤔🤷❓]")
# Tried together, and the longest wins: "no problem" is not a "no".
_PHRASES = {role: f"<answer.{role}>" for role in ("yes", "agreed", "acknowledged", "no", "declined")} | {
    "courtesy": "<courtesy.thanks>|<courtesy.goodbye>|<courtesy.greeting>|<closer>",
    "aside": "<answer.aside>",
}
_YESES = {"yes", "agreed", "acknowledged"}
_NOES = {"no", "declined"}


@dataclass(frozen=True)
class Answer:
    kind: Literal["yes", "no"] | None
    rest: str  # what else was said, as it was written
    qualified: bool = False  # a yes with a but, an if or a second thought


class _Phrase(NamedTuple):
    start: int
    end: int
    role: str


def read_answer(text: str) -> Answer:
    for start, end, _ in letter_names(text):
        text = text[:start] + " " * (end - start) + text[end:]
    plain = aligned(text)
    phrases = [_Phrase(*sign.span(), "agreed") for sign in _YES_SIGNS.finditer(text)]
    phrases += [_Phrase(*sign.span(), "no") for sign in _NO_SIGNS.finditer(text)]
    first_other_word = len(text)
    for start, end in clause_spans(plain):
        opening = _opening_phrases(text, plain, start, end)
        phrases += opening
        if without_courtesies(text[opening[-1].end if opening else start : end]):
            first_other_word = min(first_other_word, start)
    phrases.sort()
    verdicts = [phrase for phrase in phrases if phrase.role in _YESES | _NOES]
    roles = {phrase.role for phrase in verdicts}
    # "Yes... no" takes the yes back, but "no, that's fine" can mean either.
    mixed = roles & _NOES and verdicts[-1].role in {"yes", "agreed"}
    if not verdicts or mixed:
        return Answer(None, without_courtesies(text))
    rest = without_courtesies(without(text, (phrase[:2] for phrase in phrases)))
    if roles & _NOES:
        return Answer("no", rest)
    # "Ok" before anything else may only mean "I have read that".
    only_acknowledged = bool(rest) and roles == {"acknowledged"}
    # Praise that comes after something else may be about that.
    only_afterwards = "yes" not in roles and verdicts[0].start > first_other_word
    # "Yes, cancel it" answers a card that cancels; "fine, cancel it" may turn down one that books.
    gives_up = "yes" not in roles and bool(pattern("<cancel>|forget it").search(aligned(rest)))
    besides = without(text, (phrase[:2] for phrase in verdicts))
    return Answer(
        "yes", rest, only_acknowledged or only_afterwards or gives_up or _has_reservation(besides, text)
    )


def _opening_phrases(text: str, plain: str, start: int, end: int) -> list[_Phrase]:
    """The words of yes, no and courtesy that a clause starts with."""
    phrases, place = [], start
    while phrase := _phrase_at(text, plain, place, end):
        phrases.append(phrase)
        place = phrase.end
    if not any(letter.isalnum() for letter in plain[place:end]):
        if plain[end : end + 1] == "?":  # "correct?" asks, and "yes ok?" still says yes
            return [phrase for phrase in phrases[:-1] if phrase.role == "yes"]
        return phrases
    # The clause goes on: "right now", "good price" and "pode ser às 5" agree to nothing.
    if not pattern(r"\W*<answer.but>").match(plain, place, end):
        while phrases and not _stands_alone(plain, phrases[-1], end):
            last = phrases.pop()
            if no := pattern("<answer.no>").match(plain, last.start, end):
                phrases.append(_Phrase(*no.span(), "no"))
    if phrases and phrases[-1].role == "no":
        last = phrases[-1]
        # "No puedo el lunes" is a no, but without its "no" the rest would say the opposite.
        if pattern(" <answer.refusing>").match(plain, last.end):
            phrases[-1] = last._replace(end=last.start)
        elif pattern(" <answer.not_a_no>").match(plain, last.end):
            phrases.pop()
    return phrases


def _stands_alone(plain: str, phrase: _Phrase, end: int) -> bool:
    """Whether it is complete though no punctuation follows: "yes at 5", "that's right what's the address"."""
    if phrase.role in ("yes", "no", "courtesy"):
        return True
    is_sentence = pattern(r"<answer.subject>\W+\w|\w+'s ").match(plain, phrase.start, phrase.end)
    next_starts = pattern(r" <and> | (?:<question.second>|i\b)").match(plain, phrase.end, end)
    return bool(is_sentence and next_starts)


def _phrase_at(text: str, plain: str, place: int, end: int) -> _Phrase | None:
    while place < end and not plain[place].isalnum():
        place += 1
    matches = ((pattern(rule).match(plain, place, end), role) for role, rule in _PHRASES.items())
    found = [_Phrase(*match.span(), role) for match, role in matches if match]
    longest = max(found, key=lambda phrase: phrase.end, default=None)
    # Without its accent, "si" is also "if".
    if longest and text[longest.start : longest.end].lower() == "sí":
        return longest._replace(role="yes")
    return longest


def _has_reservation(besides: str, text: str) -> bool:
    besides = aligned(besides)
    if _DOUBT_SIGNS.search(text) or pattern("<answer.condition>").search(besides):
        return True
    statements = (part for part in sentences(besides) if not is_question(part))
    return any(pattern("<answer.negation>").search(statement) for statement in statements)
