"""Reading a message in its chat. The classifier sees each clause alone, and knows no business.

Each clause is first weighed with the chat (`evidence.py`), and here with the clauses beside it.
"""

from dataclasses import replace

from bot.agent.guided.evidence import ASKS_NOTHING, CLEAR, PROPOSES, VERY_CLEAR, weighed
from bot.agent.guided.named import named_in
from bot.agent.guided.vocabulary import other_words
from bot.agent.turn import Turn
from bot.language.intents import (
    ABOUT_BOOKING,
    APPOINTMENT_ACTIONS,
    FOR_STAFF,
    QUESTIONS,
    SMALL_TALK,
    Clause,
    Intent,
    Reading,
    leans_on_the_last,
    read,
)
from business.text import fold
from knowledge.topics import topic_of

DOUBTFUL = 0.6
_WITHDRAWS = frozenset({Intent.NO, Intent.GIVE_UP, Intent.UNDECIDED})


def in_context(turn: Turn, text: str) -> Reading:
    reading = read(text)
    clauses = [weighed(turn, clause) for clause in _with_whole_times(turn, reading)]
    zone = fold(turn.read_when(text).zone) if clauses[1:] else ""  # "Pacific time" belongs to its hour
    return replace(reading, clauses=tuple(_by_neighbours(turn, one, clauses, zone) for one in clauses))


def is_about_booking(turn: Turn, text: str) -> bool:
    return bool(in_context(turn, text).intents & ABOUT_BOOKING)


def _with_whole_times(turn: Turn, reading: Reading) -> list[Clause]:
    """The clauses, joined again where a cut fell inside a time: "a las 4 | y media se puede?"."""
    clauses = list(reading.clauses[:1])
    for clause in reading.clauses[1:]:
        last, both = clauses[-1], reading.words_of([clauses[-1], clause])
        at = last.text[-1].isalnum() and turn.read_when(last.text).at
        if at and not turn.read_when(clause.text).at and turn.read_when(both).at not in (None, at):
            clauses[-1] = replace(last, text=both)
        else:
            clauses.append(clause)
    return clauses


def _by_neighbours(turn: Turn, clause: Clause, message: list[Clause], zone: str) -> Clause:
    others = [one for one in message if one is not clause]
    requests = [one for one in others if one.intent in QUESTIONS | ABOUT_BOOKING]
    if _is_a_reason(turn, clause, others, requests):
        return clause.as_(Intent.BACKGROUND)
    if clause.intent == Intent.HELP and any(one.intent == Intent.TROUBLE for one in others):
        return clause.as_(Intent.QUESTION)  # "my phone fell in water, what to do"
    proposes = any(one.intent in PROPOSES for one in requests)
    if (
        clause.intent == Intent.YES
        and proposes
        and not turn.memory.booking
        and named_in(turn, clause.text).services
    ):
        return clause.as_(Intent.BOOK)  # "go on then, a checkup, Thursday at 1"
    if not requests or clause.intent in (Intent.YES, Intent.OK):
        return clause
    if clause.intent == Intent.QUESTION and clause.text.endswith(",") and len(clause.text.split()) <= 3:
        leads_in = not other_words(turn.read_when(clause.text).rest) or leans_on_the_last(clause.text)
        return clause.as_(Intent.BACKGROUND) if leads_in else clause  # "and for cats, how much?"
    if clause.intent == Intent.MOVE and proposes and not turn.has_appointments:
        return clause.as_(Intent.DETAIL)
    if clause.intent == Intent.ASK_HOURS and proposes and clause.odds[clause.intent] < CLEAR:
        return clause.as_(Intent.DETAIL)  # "I'm due a checkup, what times do you have on Saturday?"
    if clause.intent in ASKS_NOTHING and proposes:
        named = named_in(turn, clause.text)
        if (zone and zone in fold(clause.text)) or (named.services and not (named.others or named.when)):
            return clause.as_(Intent.DETAIL)
        # "Only the outside" may say which service, so it is kept.
        is_doubtful = clause.intent in SMALL_TALK and clause.chance(*SMALL_TALK) < CLEAR and named.others
        return clause.as_(Intent.BACKGROUND) if is_doubtful else clause
    is_a_story = clause.intent in PROPOSES and "?" not in clause.text and _is_a_story(turn, clause, requests)
    return clause.as_(Intent.BACKGROUND) if is_a_story else clause


def _is_a_reason(turn: Turn, clause: Clause, others: list[Clause], requests: list[Clause]) -> bool:
    """Beside a clear request, a refusal or thanks, a doubtful request is more likely what explains it."""
    intent, chance = clause.intent, clause.odds[clause.intent]
    clearest = max((max(one.odds[one.intent], one.chance(*PROPOSES)) for one in requests), default=0)
    is_dropped = any(one.intent in _WITHDRAWS for one in others)
    is_dropped = is_dropped and bool(turn.memory.booking or Intent.THANKS in turn.intents)
    if intent in FOR_STAFF:
        if intent == Intent.STAFF_TASK and (is_dropped or turn.intents & {Intent.YES, Intent.THANKS}):
            return chance < (VERY_CLEAR if is_dropped else DOUBTFUL)
        return chance < min(CLEAR, clearest)
    cannot_come = any(one.intent == Intent.CANNOT for one in others) and turn.has_appointments
    if intent == Intent.QUESTION and cannot_come and chance < VERY_CLEAR and not topic_of(clause.text):
        return turn.search(clause.text).verdict == "none"  # "I can't come, can you take me off?"
    if "?" in clause.text:
        return False
    if intent == Intent.UNDECIDED:  # "I'm thinking of getting braces, can I come on Wednesday?"
        return chance < DOUBTFUL and any(one.intent == Intent.BOOK for one in requests)
    if intent == Intent.LATE:  # "can we make it 4.30, the bus gets in at ten past"
        return any(one.intent in (Intent.MOVE, Intent.CHANGE) and turn.read_when(one.text) for one in others)
    if intent == Intent.TROUBLE:  # "he's eating again, thank you so much"
        return chance < CLEAR and not requests and any(one.intent == Intent.THANKS for one in others)
    if intent == Intent.ASK_PRICE and is_dropped:  # "no thanks, that's a bit dear"
        return chance < VERY_CLEAR
    if intent == Intent.QUESTION:
        leads_in = clause.text.endswith(",") and chance < 0.9 and any("?" in one.text for one in others)
        before = [one for one in others if one.start < clause.start]
        # Someone who has just used a question mark would use another.
        may_explain = (
            is_dropped or leads_in or any(one.intent in ABOUT_BOOKING or "?" in one.text for one in before)
        )
        if not may_explain or chance >= (CLEAR if leans_on_the_last(clause.text) else VERY_CLEAR):
            return False
        return not topic_of(clause.text) and turn.search(clause.text).verdict == "none"
    is_doubtful = intent in APPOINTMENT_ACTIONS - PROPOSES and chance < DOUBTFUL and clearest >= CLEAR
    return is_doubtful and not cannot_come and not turn.read_when(clause.text)


def _is_a_story(turn: Turn, clause: Clause, requests: list[Clause]) -> bool:
    """Whether it only leads up to a proposal: "I hurt my back at the weekend, can I come on Monday?"."""
    wishes = [one for one in requests if one.intent in APPOINTMENT_ACTIONS | {Intent.CHANGE}]
    if not (named := named_in(turn, clause.text)).others or (
        named.services and (wishes or turn.memory.booking)
    ):
        return False
    own, wanted = named.when, turn.read_when("\n".join(one.text for one in wishes))
    adds_nothing = bool(wanted.at if own.has_time else wanted.day) and not (own.day and not wanted.day)
    cancels = any(one.intent == Intent.CANCEL for one in wishes) and not own.has_time
    if clause.intent == Intent.DETAIL and (adds_nothing or cancels):
        return True
    is_doubtful = clause.chance(*PROPOSES) < CLEAR and any(one.odds[one.intent] >= CLEAR for one in requests)
    return is_doubtful and (not own or adds_nothing or cancels or not (wishes or turn.memory.booking))
