"""Taking from a message whatever it says about a booking: all of it at once, and corrections at any point."""

import re
from dataclasses import replace

from bot.agent.guided import flow
from bot.agent.guided.names import as_package, find_person
from bot.agent.guided.offers import agrees
from bot.agent.guided.questions import named_services
from bot.agent.guided.vocabulary import word_list
from bot.agent.memory import Booking
from bot.agent.moves import Act, Move, Say
from bot.agent.situation import Situation
from bot.appointments.absences.records import Rebooking, open_rebookings
from bot.conversations.messages import Choice
from bot.language.answers import read_answer
from bot.language.intents import (
    APPOINTMENT_ACTIONS,
    Intent,
    booked_for,
    is_question,
    read_intents,
    split_requests,
    without_courtesies,
)
from business.calendar.booking import upcoming
from business.settings import Staff
from business.text import fold, words
from business.when import When
from knowledge.words import terms
from tools.host import Plan
from tools.plans import BookPlan, Proposal

_STEERING = {Intent.GIVE_UP, Intent.ANYONE, Intent.SOMEONE_ELSE, Intent.OTHER_TIMES, Intent.NONE_OF_THESE}
_FACTS = {Intent.ASK_HOURS, Intent.ASK_PRICE, Intent.ASK_SERVICES, Intent.ASK_ADDRESS, Intent.ASK_PHONE}
_ADDS = re.compile(
    r"\b(?:also|add|too|as well|plus|tambem|tbm?|junto|inclui|coloca|mais uma?|tambien|ademas|anade|agrega)\b"
)
_AMENDS = re.compile(
    r"\b(?:no|actually|instead|sorry|wait|oops|make (?:it|that)|change|rather|better|meant?|"
    r"nao|na verdade|melhor|mud[ae]r?|troc[ae]r?|desculp[ae]|mejor|perdon|cambi[ae]r?)\b"
)
_WANTS = re.compile(
    r"\b(?:want|need|like|get|quero|queria|preciso|gostaria|quiero|quisiera|necesito)\b"
    r"(?: (?:to|get|have|an?|de|fazer|uma?|o|hacer(?:me)?|una?)\b)* ?(?P<what>\w*)"
)
_THEIRS = {"my", "our", "meu", "minha", "mi", "before", "after", "antes", "depois", "despues"}
_SHIFTS = re.compile(r"\b(?:hours?|min\w*|horas?) (?:later|earlier|ma[i]?s (?:tarde|cedo|temprano))\b")
_INSTEAD_WITH = re.compile(r"\b(?:it be|make it|ser|melhor|mejor|prefiro|prefiero) (?:with|com|con)\b")
_DISMAY = re.compile(r"^\W*(?:oh|ah|ay|ai),? (?:no|n[aã]o)\b\W*", re.IGNORECASE)
_SAME_TIME = re.compile(r"\b(?:same time|m[ei]sm[ao] (?:hora|horario))\b")


def is_about_booking(situation: Situation, request: str) -> bool:
    if not situation.can_book:
        return False
    intents, booking = read_intents(request), situation.memory.booking
    if intents & APPOINTMENT_ACTIONS or (booking and intents & _STEERING):
        return True
    if intents & (_FACTS | {Intent.IS_BOT, Intent.HELP}):
        return False
    when, named = situation.read_when(request), named_services(situation, request)
    person = find_person(situation.settings, request) or find_person(
        situation.settings, request, refused=True
    )
    other_words = set(terms(when.rest if when else request)) - set(terms(" ".join(named.words)))
    other_words -= set(terms(person.name)) if person else set()
    if booking:
        if read_answer(request).kind == "no" and not is_question(request):
            return True
        if not (when or named or person or booked_for(request) or _SAME_TIME.search(fold(request))):
            return False
        # "How about Saturday?" is about the booking, and "is there parking on Saturday?" is not.
        if not is_question(request) or not other_words:
            return True
        return bool(when or person) and situation.search(request).verdict != "answer"
    if when and situation.memory.just_booked and _AMENDS.search(fold(request)):
        return True
    if _adjusts_the_last(situation, request):
        return True
    if when and not named and not person:
        return not other_words and (bool(when.at) or situation.memory.topic in ("", "services"))
    today = situation.now.astimezone(situation.settings.zone).date()
    if not (named or person) or (other_words and (when.last_day or when.day or today) < today):
        return False  # "I had a cut yesterday and left my glasses"
    wish = _WANTS.search(fold(request))
    if not other_words:
        return bool(wish or when)
    # "My hair is a mess, I need a cut" asks for one, and "I need a receipt for my cut" does not.
    if not is_question(request):
        return bool(when or (wish and wish["what"] in named.words))
    # "Does Ana work on Saturday?" is best answered with her free times.
    return bool(when) and not _THEIRS & set(words(request)) and situation.search(request).verdict == "none"


def _adjusts_the_last(situation: Situation, text: str) -> bool:
    """ "An hour later" and "could it be with Ana?" lean on the appointment that was just made."""
    memory, said = situation.memory, fold(text)
    if (
        memory.booking
        or not memory.just_booked
        or read_intents(text) & APPOINTMENT_ACTIONS - {Intent.RESCHEDULE}
    ):
        return False
    if _SHIFTS.search(said):
        return situation.read_when(text).at is not None
    return bool(_INSTEAD_WITH.search(said) and find_person(situation.settings, text))


def changes_the_booking(situation: Situation, text: str, yes: Choice) -> bool:
    """Whether a yes comes with a detail that differs from its card, which makes it a correction."""
    if yes.action != "confirm":
        return bool(read_intents(text) & {Intent.RESCHEDULE, Intent.CANCEL})
    if "call" in yes.value:  # code cannot read an outside tool's details, so only a plain question is safe
        return "?" not in text or bool(situation.read_when(text)) or any(map(str.isdigit, text))
    with situation.desk.read() as session:
        if "rebooking" in yes.value:
            plan: Plan | None = _on_offer(session.get(Rebooking, yes.value["rebooking"]))
        else:
            plan = session.get_one(Proposal, yes.value["proposal"]).plan
    if not isinstance(plan, BookPlan):
        return bool(read_intents(text) & {Intent.RESCHEDULE, Intent.BOOK})
    start = plan.start.astimezone(situation.settings.zone)
    for request in split_requests(text):
        intents = read_intents(request)
        if intents & _FACTS:
            continue
        when, person = situation.read_when(request), find_person(situation.settings, request)
        for_name = booked_for(request)
        if (
            intents & {Intent.CANCEL, Intent.GIVE_UP, Intent.OTHER_TIMES, Intent.SOMEONE_ELSE}
            or (Intent.RESCHEDULE in intents and not when and not plan.replaces)
            or (when and not agrees(when, start))
            or (person and person.key not in plan.people)
            or (for_name and for_name != plan.for_name)
            or any(service.key not in plan.services for service in named_services(situation, request).sure)
        ):
            return True
    return False


def _on_offer(rebooking: Rebooking | None) -> BookPlan | None:
    if not rebooking or not rebooking.start:
        return None
    old = rebooking.appointment
    return BookPlan(
        services=[part.service.key for part in old.parts],
        people=rebooking.people,
        prices=[part.price for part in old.parts],
        start=rebooking.start,
        for_name=old.for_name,
        replaces=old.id,
    )


def take_up_an_offer(situation: Situation) -> None:
    """After "we can't keep your appointment", "Friday at 3?" moves that one, and books no second."""
    said = [message for message in situation.earlier if message.direction == "out"]
    last = next((message for message in reversed(said) if not message.details.get("aside")), None)
    value = last.choices[0].value if last and last.choices_json else {}
    if "rebooking" not in value or not situation.can_book:
        return
    with situation.desk.read() as session:
        waiting = open_rebookings(session, situation.chat.customer.id)
    if not (offer := next((one for one in waiting if one.id == value["rebooking"]), None)):
        return
    start = (offer.start or offer.was_start).astimezone(situation.settings.zone)
    memory, before = situation.memory, situation.memory.booking
    memory.booking = Booking(
        action="reschedule", appointment_id=offer.appointment_id, when=When(day=start.date()), asking="time"
    )
    text = without_courtesies(_DISMAY.sub("", situation.text))
    requests = split_requests(text)
    if not any(is_about_booking(situation, request) for request in requests):
        memory.booking = before
    elif not situation.read_when(text):
        person = find_person(situation.settings, text)
        # "Bruno is fine" is about the offer, and "I'd rather wait for Ana" about no day in particular.
        is_offered = person and person.key in offer.people and read_answer(text).kind != "no"
        memory.booking.when = When(day=start.date(), at=start.time()) if is_offered else When()


def is_an_answer(situation: Situation) -> bool:
    """Whether the message answers one of the service's own questions, whose answer can be anything."""
    booking, text = situation.memory.booking, situation.text
    if not booking or booking.asking != "answer" or not situation.can_book:
        return False
    steers = situation.intents & (APPOINTMENT_ACTIONS | _FACTS | {Intent.GIVE_UP})
    amends = _AMENDS.search(fold(text)) and situation.read_when(text).has_time
    return not (steers or amends or text.endswith("?"))


def take_answer(situation: Situation) -> list[Move]:
    booking = situation.memory.booking
    assert booking
    booking.answers[booking.question] = " ".join(situation.text.split())[:200]
    with situation.talk() as talk:
        return flow.advance(talk)


def hear(situation: Situation, text: str) -> list[Move]:
    intents, memory = read_intents(text), situation.memory
    with situation.talk() as talk:
        if _adjusts_the_last(situation, text):
            flow.reopen_the_last(talk)
        when = situation.read_when(text)
        if Intent.LATE in intents and not (memory.booking and when):  # "that's too late, make it 9"
            return [Act(flow.running_late)]
        if Intent.LEAVE_WAITLIST in intents:
            return [Act(flow.leave_waitlist)]
        if Intent.MY_APPOINTMENTS in intents and not intents & {Intent.CANCEL, Intent.RESCHEDULE}:
            return [flow.list_appointments(talk)]
        has_appointments = bool(upcoming(talk.context.session, talk.context.customer_id, situation.now))
        if _gives_up(memory.booking, text, intents, when, has_appointments):
            return [Act(flow.give_up)]

        before = memory.booking.model_copy(deep=True) if memory.booking else None
        booking = memory.booking = _booking_meant(situation, text, intents, when, has_appointments)
        if booking.action != "book" and not booking.appointment_id:
            booking.appointment_id = flow.appointment_meant(
                talk, text, when, named_services(situation, text).sure
            )
        if booking.action != "cancel":
            _absorb(situation, booking, text, intents, when)
        if booking.action == "reschedule" and _SAME_TIME.search(fold(text)) and not when.has_time:
            flow.keep_the_time(talk)
        if when.invalid:
            return [flow.no_such_time(talk, when.invalid)]
        if Intent.WAITLIST in intents and booking.services:
            return [Act(flow.join_waitlist)]
        unchanged = before is not None and before.details() == booking.details()
        says_no = unchanged and read_answer(text).kind == "no"
        # A no to a card may be about anything on it, so the time is kept unless they blame the time.
        blames_time = booking.asking != "card" or word_list("about_time") & set(words(text))
        if (unchanged and intents & _STEERING - {Intent.ANYONE, Intent.SOMEONE_ELSE}) or (
            says_no and blames_time
        ):
            return flow.other_times(talk, text)
        booking.stalls, booking.asides = booking.stalls + 1 if unchanged else 0, 0
        if says_no and booking.action == "cancel":
            return [Act(flow.give_up)]
        lead = [Say(talk.voice.say("booking.what_to_change"))] if says_no else []
        return [*lead, *flow.advance(talk)]


def _gives_up(
    booking: Booking | None, text: str, intents: frozenset[Intent], when: When, has_any: bool
) -> bool:
    if Intent.GIVE_UP in intents and not when:
        return True
    if not booking or booking.action != "book" or Intent.CANCEL not in intents or when:
        return False
    return not has_any or len(words(text)) <= 2  # "cancel that" is about the booking in hand


def _booking_meant(
    situation: Situation, text: str, intents: frozenset[Intent], when: When, has_appointments: bool
) -> Booking:
    memory, current = situation.memory, situation.memory.booking
    # While a new booking is being made, "change it to 5" and "I can't make Monday" correct it.
    if current and current.action == "book" and (not has_appointments or (when and "my" not in words(text))):
        return current
    known = current.appointment_id if current else None
    moves = Intent.RESCHEDULE in intents or {Intent.CANCEL, Intent.BOOK} <= intents
    if moves:
        return (
            current
            if current and current.action == "reschedule"
            else Booking(action="reschedule", appointment_id=known)
        )
    if Intent.CANCEL in intents and not (current and current.action == "reschedule" and when):
        return Booking(action="cancel", appointment_id=None if when else known)
    if current and current.action == "cancel" and current.asking == "card":
        if Intent.BOOK in intents:
            return Booking()
        return Booking(action="reschedule", appointment_id=known) if when else current
    if current:
        return current
    if memory.just_booked and when and _AMENDS.search(fold(text)) and not named_services(situation, text):
        return Booking(action="reschedule", appointment_id=memory.just_booked)
    return Booking(services=memory.last_services if memory.topic == "services" else [])


def _turned_down(situation: Situation, intents: frozenset[Intent]) -> Staff | None:
    """Whom "someone else" is not."""
    booking = situation.memory.booking
    key = booking.person or booking.suggested if booking and Intent.SOMEONE_ELSE in intents else ""
    return situation.settings.person(key) if key else None


def _absorb(
    situation: Situation, booking: Booking, text: str, intents: frozenset[Intent], when: When
) -> None:
    if booking.action == "book":
        named = named_services(situation, text)
        wanted = named.sure
        if wanted and _ADDS.search(fold(text)):
            had = [one for key in booking.services if (one := situation.settings.service(key))]
            wanted = as_package(situation.settings, [*had, *(one for one in wanted if one not in had)])
        keys = [service.key for service in wanted]
        if keys or (named.unsure and not any(service.key in booking.services for service in named.unsure)):
            booking.services = keys
        if named:
            booking.candidates = [service.key for service in named.unsure]
        booking.for_name = booked_for(text) or booking.for_name
    if person := find_person(situation.settings, text):
        booking.person, booking.anyone = person.key, False
    elif refused := find_person(situation.settings, text, refused=True) or _turned_down(situation, intents):
        services = [one for one in situation.settings.services if one.key in booking.services]
        able = [
            one.key for one in situation.settings.staff if one != refused and all(map(one.offers, services))
        ]
        booking.person = booking.person if booking.person in able else next(iter(able), "")
        booking.anyone = True  # whoever takes the place was not asked for
    elif Intent.ANYONE in intents:
        booking.person, booking.anyone = "", True
    if when and not when.invalid and booking.asking != "which":
        booking.when = replace(booking.when.updated(when), rest="")
        booking.offered, booking.skip = [], []
