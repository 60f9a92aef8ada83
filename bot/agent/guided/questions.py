"""Answering one question without a model: from the settings, in a source's own words, or not at all."""

from dataclasses import replace
from textwrap import shorten

from bot.agent.guided import deposit_terms, facts, prices, timetable, varied_prices
from bot.agent.guided.likely_service import likely_service
from bot.agent.guided.named import unusual_words
from bot.agent.guided.quoting import did_you_mean, documented, not_found, quote
from bot.agent.guided.services import named_services, services_with
from bot.agent.guided.staff import find_person, names
from bot.agent.guided.vocabulary import other_words, word_list
from bot.agent.moves import Escalate, Move, Say, button, cite
from bot.agent.turn import Turn
from bot.language.detectors.emergency import is_clinic
from bot.language.intents import QUESTIONS, Intent, has_cue, leans_on_the_last, read
from business.hours import Days
from knowledge.passages import Passage
from knowledge.search import points_back
from knowledge.statements.hours import stated_hours
from knowledge.statements.prices import stated_prices
from knowledge.statements.thesaurus import concepts
from knowledge.topics import SERVICE_TYPES, topic_of

LEAST_CHANCE = 0.25
LEAST_FOR_A_SETTING = 0.55
"""Hours or an address in reply to another question would be no answer at all."""
SURE = 0.9
"""Below this, "where is the car park?" may have been taken for "where are you?", so documents go first."""
LIKELY = 0.8
_CONTACTS = (Intent.ASK_ADDRESS, Intent.ASK_PHONE)


def answer(turn: Turn, question: str, background: str = "") -> list[Move]:
    """Answer one question. `background` is what was said around it."""
    settings, (asks, chance) = turn.settings, _what_it_asks(question)
    if asks == Intent.QUESTION and _may_ask_a_price(question) and named_services(turn, question):
        asks = asks if turn.search(question, background).verdict == "answer" else Intent.ASK_PRICE
    follows = turn.memory.topic if leans_on_the_last(question) else ""
    if follows and asks == Intent.QUESTION and _goes_on_with_prices(turn, question):
        asks = Intent.ASK_PRICE
    if asks in _CONTACTS and chance < SURE and unusual_words(turn, question):
        asks = Intent.QUESTION
    if passage := taught(turn, question):
        turn.memory.last_question = question[:300]
        offers_booking = Intent.BOOK in read(question).intents and turn.can_book and not turn.memory.booking
        book = [button(turn.translator, "book")] if offers_booking else []
        return [replace(quote(turn, turn.search(question).answered_by(passage)), choices=book)]
    if told := deposit_terms.answer(turn, question) or timetable.answer(turn, question, asks):
        return told
    # "I'm pregnant, can I have a massage?" names a service, but its price is no answer.
    has_topic = asks == Intent.QUESTION and any(map(topic_of, filter(None, [question, background])))
    may_be_documented = has_topic or (asks in _CONTACTS and chance < SURE)
    moves = _documented(turn, question, background) if may_be_documented else []
    if not moves and settings.address and asks == Intent.ASK_ADDRESS:
        return [facts.address(turn.translator)]
    if not moves and settings.phone and asks == Intent.ASK_PHONE:
        return [facts.phone(turn.translator)]
    moves = (
        moves
        or _about_hours(turn, question, chance if asks == Intent.ASK_HOURS else 0)
        or _about_staff(turn, question, asks == Intent.ASK_TEAM)
        or prices.about_services(turn, question, background, asks, follows)
        or _from_documents(turn, question, background)
    )
    if not follows or turn.memory.topic != follows:
        # "What do we need?" means nothing without what was said before it.
        turn.memory.last_question = (
            question if other_words(question) else f"{background} {question}"
        ).strip()[-300:]
    return moves


def narrow(turn: Turn, remark: str) -> list[Move]:
    """Answer the last question again, if a remark such as "she's about 18 kg" changes the answer."""
    last = {source["name"] for source in turn.last_reply.sources} if turn.last_reply else set()
    moves = answer(turn, turn.memory.last_question, remark) if turn.memory.last_question else []
    said = [move for move in moves if isinstance(move, Say) and move.outcome == "answered"]
    is_new = any(turn.last_reply and move.text not in turn.last_reply.text for move in said)
    is_narrower = any({source["name"] for source in move.sources} < last for move in said)
    return moves if is_new or is_narrower else []


def answer_again(turn: Turn, remark: str) -> list[Move]:
    """After "that's not it", try what they say that they meant. Failing that, staff get the question."""
    question = turn.memory.last_question
    if remark and (moves := narrow(turn, remark) or documented(turn, remark)):
        return moves
    turn.memory.topic = ""
    return [
        not_found(turn, f"{question} {remark}".strip() or turn.text, turn.translator.say("handoff.not_it"))
    ]


def _goes_on_with_prices(turn: Turn, question: str) -> bool:
    """As "and a full colour?" does, after the price of highlights."""
    is_short = len(question.split()) <= 4 and not points_back(question)
    named = named_services(turn, question)
    is_bare = named and not other_words(question, *named.words) - word_list("about_services")
    names_a_service = is_bare or (is_short and (named or SERVICE_TYPES.label_of(question)))
    return bool(names_a_service and Intent.ASK_PRICE in read(turn.memory.last_question).intents)


def _may_ask_a_price(question: str) -> bool:
    return any(clause.odds[Intent.ASK_PRICE] >= LEAST_CHANCE / 2 for clause in read(question).clauses)


def _what_it_asks(question: str) -> tuple[Intent, float]:
    """The likeliest kind of question, and its chance."""
    odds = (
        (intent, clause.odds[intent]) for clause in read(question).clauses for intent in sorted(QUESTIONS)
    )
    intent, chance = max(odds, key=lambda pair: pair[1], default=(Intent.QUESTION, 0.0))
    least = LEAST_FOR_A_SETTING if intent in (*_CONTACTS, Intent.ASK_HOURS) else LEAST_CHANCE
    return (intent if chance >= least else Intent.QUESTION), chance


def taught(turn: Turn, question: str) -> Passage | None:
    """The owner's answer to exactly this question, unless the settings know better."""
    library, settings = turn.worker.library, turn.settings
    wordings = dict.fromkeys([question, read(question).core])
    passage = next(filter(None, (library.taught(turn.business, one) for one in wordings)), None)
    if not passage:
        return None
    if leans_on_the_last(question) and not concepts(question) and (turn.memory.topic or turn.memory.booking):
        return None  # "How much is it?" is about what was last spoken of
    intents = read(question).intents
    # Indexing has checked only the hours and prices that it could read, so the settings keep the rest.
    if Intent.ASK_HOURS in intents and settings.hours and not _besides_hours(turn, question):
        is_open_as_usual = not settings.closed_days or not turn.read_when(question).day
        if settings.closure and settings.closure.end > turn.now:
            return None
        return passage if is_open_as_usual and stated_hours(passage, settings.name) else None
    if Intent.ASK_PRICE in intents and varied_prices.asked_about(turn, question, "", about_figures=True):
        return None
    if Intent.ASK_PRICE in intents and prices.priced_service(turn, question):
        return passage if stated_prices(passage) else None
    return passage


def chosen_passage(turn: Turn, name: str, question: str) -> list[Move]:
    """Quote the passage that the customer picked. It is read again, as its document may have changed."""
    library = turn.worker.library
    if not (passage := library.passage(turn.business, name)):
        return _from_documents(turn, question)
    turn.memory.topic = "documents"
    text = library.quote(turn.business, passage, question)
    return [Say(text, sources=[cite(passage)], outcome="answered")]


def chosen_service(turn: Turn, key: str) -> list[Move]:
    service = turn.settings.service(key)
    return prices.tell_services(turn, [service] if service else turn.settings.offered)


def merge_handoffs(turn: Turn, unknown: list[Escalate], whole: str) -> list[Move]:
    """Join unanswered questions into one handoff.

    `whole` is the message, if none of it was dealt with. Otherwise the lead says which part is meant.
    """
    if not unknown:
        return []
    question = " ".join(move.evidence["message"] for move in unknown)
    as_for = turn.translator.say("chat.as_for", question=shorten(question, 120, placeholder="…"))
    evidence = unknown[0].evidence | {"message": whole or question}
    return [replace(unknown[0], evidence=evidence, lead=unknown[0].lead if whole else as_for)]


def _about_hours(turn: Turn, question: str, chance: float) -> list[Move]:
    if not turn.settings.hours or not (chance or turn.memory.topic == "hours"):
        return []
    when = turn.read_when(question)
    others = _besides_hours(turn, question)
    if not chance and (others or not when):
        return []
    if (
        chance < SURE
        and others
        and not when
        and (topic_of(question) or (chance < LIKELY and unusual_words(turn, question)))
    ):
        return []
    if others and (quoted := documented(turn, question)):
        return quoted  # "are you open on public holidays?"
    if not when.day and has_cue("now", question):
        turn.memory.topic = "hours"
        return [facts.open_now(turn.translator, turn.now)]
    return tell_hours(turn, Days(when.day, when.last_day or when.day) if when.day else None)


def _besides_hours(turn: Turn, question: str) -> set[str]:
    return other_words(turn.read_when(question).rest, turn.settings.name) - word_list("about_hours")


def _about_staff(turn: Turn, question: str, about_team: bool) -> list[Move]:
    settings, translator, memory = turn.settings, turn.translator, turn.memory
    if about_team and settings.staff:
        return documented(turn, question) or [facts.team(translator)]
    if not settings.hours or not (person := find_person(settings, question)):
        return []
    named = named_services(turn, question)
    others = other_words(question, *names(person), *named.words)
    if others - word_list("about_staff") or turn.read_when(question):
        return []
    # "Does Ana do it?" is about the service that was just spoken of.
    just_told = memory.last_services if memory.topic == "services" and others <= word_list("does") else []
    if listed := named.sure or services_with(settings, just_told):
        refusals = [
            Say(translator.say("refused.not_offered", person=person.name, service=service.name))
            for service in listed
            if not person.offers(service)
        ]
        return [*refusals, *prices.tell_services(turn, listed)]
    return [facts.working_days(translator, person, can_book=turn.can_book and not memory.booking)]


def about_trouble(turn: Turn, text: str) -> list[Move]:
    """For a symptom such as "my tooth hurts": offer a visit, and tell staff unless a document answers."""
    translator, quoted = turn.translator, documented(turn, text)
    offer = Say(translator.say("booking.come_in"), [replace(button(translator, "book"), means="yes")])
    offers = [offer] if turn.can_book else []
    # A worn brake needs the service that mends it, but a symptom, or what happened at a visit, is for staff.
    service = next(iter(named_services(turn, text).sure), None) or likely_service(turn.settings, text)
    if offers and service and not is_clinic(turn.settings) and not turn.read_when(text).day:
        return [*quoted, Say(offer.text), *prices.tell_services(turn, [service])]
    return (
        [*quoted, *offers]
        if quoted
        else [*offers, not_found(turn, text, turn.translator.say("chat.passed_on"))]
    )


def tell_hours(turn: Turn, days: Days | None) -> list[Move]:
    turn.memory.topic = "hours"
    return [facts.hours(turn.translator, turn.today, days)]


def _documented(turn: Turn, question: str, background: str) -> list[Move]:
    if named := named_services(turn, question).sure or named_services(turn, background).sure:
        turn.memory.last_services = [service.key for service in named]  # "Friday, then?" may follow
    return documented(turn, question, background)


def _from_documents(turn: Turn, question: str, background: str = "") -> list[Move]:
    if quoted := _documented(turn, question, background):
        return quoted
    if turn.search(question, background).verdict == "choose":
        return [did_you_mean(turn, question, background, [])]
    # "Do you take them?" has all of its subject in what was said beside it.
    if background and turn.search(whole := f"{background} {question}").choices:
        return [did_you_mean(turn, whole, "", [])]
    return [not_found(turn, question)]
