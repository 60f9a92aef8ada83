"""Matching a message against the phrases of each intent."""

import re
from functools import lru_cache

from rapidfuzz.distance import OSA

from bot.language.intents.courtesies import courtesies, without_courtesies
from bot.language.intents.intent import APPOINTMENT_ACTIONS, Intent
from bot.language.intents.phrasebook import pattern
from bot.language.intents.questions import split_requests
from business.text import clauses, fold, words
from business.text.languages import table
from business.text.spelling import Speller

# The first of each pair is the more exact reading of words that fit both.
_OUTRANKS = (
    (Intent.RESCHEDULE, {Intent.BOOK, Intent.MY_APPOINTMENTS}),
    (Intent.CANCEL, {Intent.MY_APPOINTMENTS}),
    (Intent.LATE, {Intent.MY_APPOINTMENTS, Intent.CANCEL}),
    (Intent.LEAVE_WAITLIST, {Intent.WAITLIST, Intent.CANCEL}),
    (Intent.WAITLIST, {Intent.CANCEL}),
    (Intent.MY_APPOINTMENTS, {Intent.BOOK}),
)
_FORGETTING = {Intent.FORGET_ME, Intent.NEVER_REMEMBER}


@lru_cache(maxsize=512)  # several steps of a turn ask
def read_intents(text: str) -> frozenset[Intent]:
    found = {courtesy.kind for courtesy in courtesies(text)}
    core = without_courtesies(text)
    if core:
        found.discard(Intent.FILLER)
    elif not found:
        found.add(Intent.FILLER)
    found |= _matching("whole", respelled(core)) | _matching("whole", respelled(text))
    if Intent.OPT_OUT in found:
        return frozenset({Intent.OPT_OUT})
    for request in split_requests(core):
        found |= _in_request(request)
    return frozenset(_reconciled(found, respelled(core)))


def opting(text: str) -> frozenset[Intent]:
    """OPT_OUT or OPT_IN, if the text is a keyword such as STOP or START."""
    return read_intents(text) & {Intent.OPT_OUT, Intent.OPT_IN} if len(text) < 60 else frozenset()


def has_cue(name: str, text: str) -> bool:
    """Whether the text holds one of the phrases of that name under [cue]."""
    return bool(pattern(f"<cue.{name}>").search(respelled(text)))


def _reconciled(found: set[Intent], plain: str) -> set[Intent]:
    """Read the message as a whole: its first words may only lead up to another proposal."""
    proposes = bool(found & {Intent.RESCHEDULE, Intent.BOOK, Intent.OTHER_TIMES})
    # "Never mind, make it Friday" corrects the booking.
    if proposes or pattern("<when>").search(plain):
        found = found - {Intent.GIVE_UP, Intent.UNDECIDED}
    # "I can't make it, can we do Friday?" keeps the appointment.
    cannot_come = Intent.CANCEL in found and not pattern("<cancel>").search(plain)
    if cannot_come and (proposes or pattern("<proposing>").search(plain)):
        found = found - {Intent.CANCEL, Intent.BOOK, Intent.OTHER_TIMES} | {Intent.RESCHEDULE}
    return found


def _in_request(request: str) -> set[Intent]:
    parts = [respelled(clause) for clause in clauses(request.replace("\n", " ")) + request.splitlines()]
    plain = respelled(request)
    found = set()
    for clause in dict.fromkeys(parts):
        found |= _matching("alone", clause) | _matching("anywhere", clause)
        for half in pattern(" <and> ").split(clause):  # "forget me and cancel it" asks for both
            found |= _matching("alone", half) & _FORGETTING if half != clause else set()
    found -= _matching("never", plain)
    # Asking how one works ("is there a fee if I cancel?") is a question for the documents, not a request.
    if found & APPOINTMENT_ACTIONS and pattern("<policy>").search(plain):
        # "Cancel it, even if there is a fee" is still an order.
        orders = [clause for clause in parts if pattern("<ordering>").match(clause)]
        found -= APPOINTMENT_ACTIONS.difference(*(_matching("anywhere", clause) for clause in orders))
    for stronger, weaker in _OUTRANKS:
        if stronger in found:
            found -= weaker
    return found


def _matching(name: str, plain: str) -> set[Intent]:
    """The intents with a phrase in the text, by one of the tables in intents.toml."""
    find = re.Pattern.fullmatch if name in ("whole", "alone") else re.Pattern.search
    return {Intent(key) for key in table("intents", name) if find(pattern(f"<{name}.{key}>"), plain)}


def _is_typo(typed: str, meant: str) -> bool:
    is_inflected = meant[:-1] in typed  # a different ending is another form of the word
    return len(typed) >= 6 and typed[0] == meant[0] and not is_inflected and OSA.distance(typed, meant) <= 1


_SPELLER = Speller("intents", _is_typo)


@lru_cache(maxsize=512)
def respelled(text: str) -> str:
    """The folded words without apostrophes, and with shorthand and typos mended."""
    return " ".join(map(_SPELLER.mend, words(fold(text).replace("'", ""))))
