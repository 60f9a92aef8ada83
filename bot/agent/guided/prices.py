"""Questions about the services: which there are, what they cost and how long they take."""

from functools import partial
from itertools import pairwise

from bot.agent.guided import facts, intake, varied_prices
from bot.agent.guided.likely_service import VERY_LIKELY, likely_service
from bot.agent.guided.named import unusual_words
from bot.agent.guided.packages import packed
from bot.agent.guided.quoting import did_you_mean, documented, is_a_priced_row, quote
from bot.agent.guided.services import named_services, narrowed, services_with
from bot.agent.guided.vocabulary import other_words, word_list
from bot.agent.moves import Move
from bot.agent.turn import Turn
from bot.conversations.messages import Choice
from bot.language.intents import Intent, has_cue
from business.calendar.tables import Appointment
from business.settings.schema import Service
from business.text import words
from knowledge.lines import has_price
from knowledge.search import points_back
from knowledge.statements.prices import Subject, noun_phrases
from knowledge.statements.service_names import compare
from knowledge.statements.thesaurus import (
    concept_list,
    concepts,
    kinds_for_relatives,
    known_services,
    minutes_in,
    without_relatives,
)
from knowledge.topics import topic_of
from knowledge.verdict import Found
from knowledge.words import singular, terms


def about_services(turn: Turn, question: str, background: str, asks: Intent, follows: str) -> list[Move]:
    """The answer from the settings, or none if the question is about something that they do not hold."""
    settings, memory = turn.settings, turn.memory
    if not settings.offered:
        return []
    about_price, about_figures = asks == Intent.ASK_PRICE, asks in (Intent.ASK_PRICE, Intent.ASK_LENGTH)
    if about_price and (item := _priced_item(turn, question)):
        return [quote(turn, item)]
    if varied := varied_prices.asked_about(turn, question, background, about_figures=about_figures):
        return tell_services(turn, packed(settings, varied), together=True)
    named = named_services(turn, question)
    others = other_words(question, settings.name, *named.words) - word_list("about_services")
    if about_price and not named and has_cue("price_list", question):
        return tell_services(turn, settings.offered)
    if has_cue("both", question) and len(memory.talked_of) == 2 and not named and others <= word_list("both"):
        return tell_services(turn, packed(settings, services_with(settings, memory.talked_of)), together=True)
    if not named and not others and about_figures:  # "I need a cleaning, how much is it?"
        named = named_services(turn, background)
    listed = named.sure or narrowed(named.unsure, f"{question}\n{background}")
    if named.sure and memory.booking and has_cue("adds", question):  # "how much with the beard too?"
        listed = packed(settings, [*services_with(settings, memory.booking.services), *named.sure])
    # "And price-wise?" names no other thing, if the documents know none of its words.
    if not listed and about_figures and memory.topic and len(question.split()) <= 4:
        others = {
            word for word in others if turn.worker.library.search(turn.business, word).verdict == "answer"
        }
    if not listed and not others:
        listed = _meant(turn, background, asks, follows)
    if about_price and any(one.price_from or one.price is None for one in listed[:1]) and len(listed) == 1:
        # The price list may have a row for each size.
        asked = question if named else f"{question} {listed[0].name}"
        if has_price((found := turn.search(asked, background)).quote) and found.verdict == "answer":
            memory.last_services = [listed[0].key]
            return documented(turn, asked, background)
    if service := priced_service(turn, question):
        rest = concepts(without_relatives(" ".join(others))) - _concepts_of([service])
        if about_price or (others and not rest):  # "a ladies cut for my mum?"
            return _tell_price(turn, question, background, service, rest)
    # In "cut and colour", the colour's price is not the whole of it.
    if about_price and (
        unlisted := concepts(" ".join(named.words)) & known_services() - _concepts_of(listed)
    ):
        others, listed = others | unlisted, [*listed, *(one for one in named.unsure if one not in listed)]
    if (
        (named.partly or not named.sure)
        and (others or background)
        and (described := _described(turn, question, background, asks))
    ):
        return tell_services(turn, [described])
    if not listed or (about_price and all(service.price is None for service in listed)):
        return []
    if not others and not (named.partly and _has_its_own_entry(turn, question, background)):
        return tell_services(turn, listed, together=bool(named.sure))
    if (quoted := turn.search(question, background).quote) and (has_price(quoted) or not about_price):
        return []
    if not (about_figures or asks == Intent.ASK_SERVICES):
        return []
    # "How long does a piercing take to heal?" is not about the visit.
    is_about_more = asks == Intent.ASK_LENGTH and unusual_words(turn, question)
    if not is_about_more and not _is_qualified(question, named.words, others):
        return tell_services(turn, listed, together=bool(named.sure))
    if quoted:
        return []
    # It names a service, but may mean something else: offer that price, and do not state it.
    label = "button.price_of" if about_price else "button.about"
    offers = [
        Choice(turn.translator.say(label, service=one.name), "describe", {"service": one.key})
        for one in listed
    ]
    return [did_you_mean(turn, question, background, offers[:2])]


def _priced_item(turn: Turn, text: str) -> Found | None:
    """The row of a price list that the text names in full, where it has only a part of a service's name."""
    named = named_services(turn, text)
    if not (named.partly or named.unsure):
        return None
    found, said = turn.search(text), set(terms(text))
    for row in (hit.passage for hit in found.hits[:3] if is_a_priced_row(hit.passage)):
        if set(terms(" ".join(named.words))) < set(terms(row.title)) <= said:
            return found.answered_by(row)
    return None


def _has_its_own_entry(turn: Turn, question: str, background: str) -> bool:
    """Whether the FAQ answers it: "how much are insoles?" only partly names the service "Insole check"."""
    found = turn.search(question, background)
    return found.verdict == "answer" and bool(found.hits[0].passage.questions)


def _described(turn: Turn, question: str, background: str, asks: Intent) -> Service | None:
    """The service in "how much to get a corn removed?", unless the documents have the answer."""
    # "It smells of smoke. Do you have anything for that?" describes it beforehand.
    only_points = bool(background) and not unusual_words(turn, question) and not topic_of(question)
    if concepts(question) & concept_list("conditions") or (asks == Intent.QUESTION and not only_points):
        return None
    said = f"{background} {question}" if only_points else question
    service = likely_service(turn.settings, turn.read_when(said).rest, VERY_LIKELY)
    may_point = background and not only_points and asks == Intent.ASK_PRICE and points_back(question)
    if not service and may_point:  # "how much to mend them?"
        service = likely_service(turn.settings, turn.read_when(f"{background} {question}").rest, VERY_LIKELY)
    if not service or (asks == Intent.ASK_PRICE and service.price is None):
        return None
    found = turn.search(question, background)
    if asks == Intent.ASK_PRICE and found.choices and is_a_priced_row(found.choices[0].passage):
        row = concepts(found.choices[0].passage.title) & concepts(question)
        if len(row) > len(_concepts_of([service]) & concepts(question)) + 1:
            return None  # the price list has the very thing
    quoted = found.quote
    return None if quoted and (asks != Intent.ASK_PRICE or any(map(str.isdigit, quoted))) else service


def _meant(turn: Turn, background: str, asks: Intent, follows: str) -> list[Service]:
    """ "How much is it?" is about the booking in progress, or whatever was last talked about."""
    settings, memory = turn.settings, turn.memory
    if asks == Intent.ASK_SERVICES:
        return settings.offered
    if asks not in (Intent.ASK_PRICE, Intent.ASK_LENGTH):
        return []
    if memory.booking and (keys := memory.booking.services or memory.booking.candidates):
        return services_with(settings, keys)
    if memory.just_booked and not memory.topic:
        with turn.app.read() as session:
            if booked := session.get(Appointment, memory.just_booked):
                return services_with(settings, [part.service.key for part in booked.parts])
    if memory.topic == "services" and memory.last_services:
        return services_with(settings, memory.last_services)
    if memory.topic == "documents" and (spoken_of := named_services(turn, memory.last_question).sure):
        return spoken_of
    is_about_more = (memory.topic == "documents" and bool(follows)) or (
        background and turn.search(background).verdict != "none"
    )
    return [] if is_about_more else settings.offered


def _is_qualified(question: str, named: set[str], others: set[str]) -> bool:
    """Whether the service's name comes with a further word, as in "a *deep* cleaning"."""
    is_special = concepts(question) & (concept_list("conditions") | known_services())
    beside = (pair for pair in pairwise(words(question)) if named & set(pair))
    return bool(is_special - concepts(" ".join(named))) or any(
        others & set(map(singular, one)) for one in beside
    )


def priced_service(turn: Turn, question: str) -> Service | None:
    """The service with a price that the question names in full, if it names no other and no special case."""
    settings, booking = turn.settings, turn.memory.booking
    if concepts(question) & concept_list("conditions") or (booking and has_cue("adds", question)):
        return None
    context = [question, *kinds_for_relatives(question)]
    named = [
        service
        for service in settings.offered
        if any(
            compare(Subject(without_relatives(phrase)), context, label) == "same"
            for phrase in noun_phrases(question)
            for label in (service.name, *service.aliases)
        )
    ]
    others = [one for one in named_services(turn, question).sure if one not in named]
    if len(named) != 1 or others or named[0].price is None:
        return None
    return named[0] if minutes_in(question) in (None, named[0].minutes) else None


def _tell_price(
    turn: Turn, question: str, background: str, service: Service, rest: frozenset[str]
) -> list[Move]:
    """Give the price from the settings, unless a document covers the service and the rest of the question."""
    if rest and (found := turn.search(question, background)).verdict == "answer":
        passage = found.hits[0].passage
        said = concepts(" ".join([*passage.questions, passage.text]))
        if said & rest and said & concepts(question) - rest:
            return documented(turn, question, background)
    return tell_services(turn, [service])


def _concepts_of(services: list[Service]) -> frozenset[str]:
    return concepts(", ".join(label for one in services for label in (one.name, *one.aliases)))


def tell_services(turn: Turn, listed: list[Service], *, together: bool = False) -> list[Move]:
    memory, together = turn.memory, together or len(listed) == 1
    memory.topic = "services"
    memory.last_services = [service.key for service in listed] if together else []
    memory.talked_of = list(dict.fromkeys([*memory.talked_of, *memory.last_services]))[-2:]
    can_book = turn.can_book and not memory.booking
    case_of = partial(varied_prices.case_of, turn)
    told = facts.services(turn.translator, listed, case_of, can_book=can_book, together=together)
    return [*intake.cautions(turn.text, listed if together else []), told]
