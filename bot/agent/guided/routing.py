"""Whether a message is about a booking, or a question for the documents."""

from bot.agent.guided import booking_changes
from bot.agent.guided.offers import agrees
from bot.agent.guided.services import named_services
from bot.agent.guided.staff import find_person, names
from bot.agent.guided.vocabulary import other_words, word_list
from bot.agent.turn import Turn
from bot.language.intents import (
    APPOINTMENT_ACTIONS,
    FACT_QUESTIONS,
    Intent,
    booked_for,
    has_cue,
    is_question,
    party_of,
    read_intents,
    respelled,
    split_requests,
)
from bot.language.intents.phrasebook import pattern
from bot.language.yes_no import read_answer
from business.text import words
from tools.host import Plan
from tools.plans import BookPlan

STEERING = {Intent.GIVE_UP, Intent.ANYONE, Intent.SOMEONE_ELSE, Intent.OTHER_TIMES, Intent.NONE_OF_THESE}


def is_about_booking(turn: Turn, request: str) -> bool:
    if not turn.can_book:
        return False
    intents, booking = read_intents(request), turn.memory.booking
    if intents & APPOINTMENT_ACTIONS or (booking and intents & STEERING):
        return True
    if intents & (FACT_QUESTIONS | {Intent.IS_BOT, Intent.HELP}):
        return False
    if booking:
        return _continues_draft(turn, request)
    return (
        asks_about_appointment(turn, request)
        or booking_changes.amends(turn, request)
        or _starts_booking(turn, request)
    )


def asks_about_appointment(turn: Turn, text: str) -> bool:
    """Whether the text asks "with whom?" just after a receipt, or "still on for tomorrow?"."""
    memory = turn.memory
    if "?" in text and has_cue("still_on", text):
        return not memory.booking
    is_bare = pattern("<cue.which_was_it>").fullmatch(respelled(text))
    return bool(is_bare and memory.just_booked and not memory.booking and not memory.topic)


def _continues_draft(turn: Turn, request: str) -> bool:
    if read_answer(request).kind == "no" and not is_question(request):
        return True
    is_bare = pattern("<cue.which_was_it>").fullmatch(respelled(request))
    if is_bare or booking_changes.adds_last_service(turn, request):
        return True
    when, named = turn.read_when(request), named_services(turn, request)
    person, others = _person_and_other_words(turn, request)
    cued = has_cue("same_time", request) or has_cue("latest", request)
    if not (when or named.words or person or cued or booked_for(request) or party_of(request)):
        return False
    # "How about Saturday?" is about the booking, and "is there parking on Saturday?" is not.
    if not is_question(request) or not others or booking_changes.changes_service(turn, request):
        return True
    return bool(when or person) and turn.search(request).verdict != "answer"


def _starts_booking(turn: Turn, request: str) -> bool:
    when, named = turn.read_when(request), named_services(turn, request)
    person, others = _person_and_other_words(turn, request)
    today = turn.today
    if others and (when.last_day or when.day or today) < today:
        return False  # "I had a cut yesterday and left my glasses"
    if not named and not person:
        if not others:
            return bool(when) and (bool(when.at) or turn.memory.topic in ("", "services"))
        # "The usual, Friday at 6"
        is_plain = when.day and when.at and len(others) <= 2 and not is_question(request)
        return bool(is_plain) and turn.search(request).verdict != "answer"
    wish = pattern(r"<cue.wants>(?: <cue.to_have>)* ?(?P<what>\w*)").search(respelled(request))
    if not others:
        return bool(wish or when or party_of(request))
    # "My hair is a mess, I need a cut" asks for one, and "I need a receipt for my cut" does not.
    if not is_question(request):
        return bool(when or party_of(request) or (wish and wish["what"] in named.words))
    # "Does Ana work on Saturday?" is best answered with her free times.
    if not when or word_list("own_visit") & set(words(when.rest)):
        return False
    return turn.search(request).verdict in (("none", "choose") if when.has_time or person else ("none",))


def _person_and_other_words(turn: Turn, request: str) -> tuple[bool, set[str]]:
    """Whether a member of staff is named, and the words that are no detail of a booking."""
    settings = turn.settings
    person = find_person(settings, request) or find_person(settings, request, refused=True)
    details = [*named_services(turn, request).words, *(names(person) if person else ())]
    return bool(person), other_words(turn.read_when(request).rest, *details)


def changes_plan(turn: Turn, text: str, plan: Plan | None) -> bool:
    """Whether the text asks for something other than the plan on a card."""
    if not isinstance(plan, BookPlan):
        return bool(read_intents(text) & {Intent.RESCHEDULE, Intent.BOOK})
    start = plan.start.astimezone(turn.settings.zone)
    for request in split_requests(text):
        intents = read_intents(request)
        if intents & FACT_QUESTIONS:
            continue
        when, person = turn.read_when(request), find_person(turn.settings, request)
        for_name = booked_for(request)
        if (
            intents & {Intent.CANCEL, Intent.GIVE_UP, Intent.OTHER_TIMES, Intent.SOMEONE_ELSE}
            or (Intent.RESCHEDULE in intents and not when and not plan.replaces)
            or (when and not agrees(when, start))
            or (person and person.key not in plan.people)
            or party_of(request)
            or named_services(turn, request).refused
            or (for_name and for_name != plan.for_name)
            or any(service.key not in plan.services for service in named_services(turn, request).sure)
        ):
            return True
    return False
