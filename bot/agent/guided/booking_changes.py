"""Changes to an appointment that is already booked: which one is meant, and what about it."""

from datetime import date

from bot.agent.guided import offers, packages
from bot.agent.guided.services import named_services
from bot.agent.guided.staff import find_person
from bot.agent.moves import ReadView
from bot.agent.turn import Turn
from bot.language.intents import (
    APPOINTMENT_ACTIONS,
    Intent,
    booked_for,
    has_cue,
    is_question,
    party_of,
    read_intents,
    respelled,
)
from bot.language.intents.phrasebook import pattern
from bot.language.translator import Translator
from business.calendar.tables import Appointment
from business.settings.schema import Service
from business.text import aligned, fold, words
from business.when import When


def amends(turn: Turn, text: str) -> bool:
    """Whether it changes an appointment without the word "move": "add the beard", "an hour later"."""
    intents, just_booked = read_intents(text), turn.memory.just_booked
    if intents & APPOINTMENT_ACTIONS - {Intent.RESCHEDULE, Intent.BOOK} or booked_for(text) or party_of(text):
        return False
    when, named = turn.read_when(text), named_services(turn, text)
    if just_booked and (has_cue("mistake", text) or (when and has_cue("amends", text) and not named)):
        return True
    if when and has_cue("cannot", text):  # "Thursday is no good. Friday?"
        days = [booked.day for booked in _booked_times(turn)]
        if any(day and day != when.day and _is_named(turn.translator, day, text) for day in days):
            return True
    if has_cue("shifts", text):
        return any(turn.read_when(text, booked).at for booked in _booked_times(turn))
    if has_cue("anew", text) and Intent.BOOK in intents:
        return False
    # "Can I add a shave?" is a wish, and "do you also do shaves?" is not.
    if is_question(text) and not pattern("<may>|<want>").search(respelled(text)):
        return False
    person = find_person(turn.settings, text)
    is_theirs = just_booked or pattern(r"<relative.mine> (?:\w+ )?<appointment>").search(respelled(text))
    changes_person = Intent.SOMEONE_ELSE in intents or (person and has_cue("instead_with", text))
    changes_own_service = is_theirs and not when.day and changes_service(turn, text)
    return bool((changes_person or _swap(turn, text) or changes_own_service) and _booked_times(turn))


def _booked_times(turn: Turn) -> list[When]:
    with turn.view() as view:
        return [offers.exactly(turn.settings, one.starts_at) for one in offers.appointments(view)]


def changes_service(turn: Turn, text: str) -> bool:
    """Whether the text changes the service. In "move my cut to Friday" it only identifies the appointment."""
    named = named_services(turn, text)
    if named.refused or _swap(turn, text):
        return True
    if not named.sure or Intent.RESCHEDULE in read_intents(text):
        return False
    return any(has_cue(cue, text) for cue in ("adds", "drops", "amends"))


def adds_last_service(turn: Turn, text: str) -> bool:
    """Whether the text asks for the service that was just described, as "add it, then" does."""
    memory = turn.memory
    if memory.topic != "services" or not memory.last_services or is_question(text):
        return False
    return has_cue("adds", text) and len(words(text)) <= 4 and not named_services(turn, text)


def services_after(turn: Turn, text: str, had: list[Service]) -> list[Service]:
    """The services wanted once the text has added to those in `had`, dropped one or replaced one."""
    settings, named = turn.settings, named_services(turn, text)
    if swap := _swap(turn, text):
        old, new = swap
        return packages.packed(settings, [*(packages.without(settings, had, old) if old else []), *new])
    kept = packages.without(settings, had, named.refused) if named.refused else had
    if not named.sure:
        return kept
    remainder = packages.without(settings, had, named.sure)
    # "Tira a barba" drops it from a package, and otherwise asks for a shave.
    is_part = remainder and remainder != packages.packed(settings, had)
    if is_part and has_cue("drops", text) and not named.refused:
        return remainder
    wanted = [*kept, *named.sure] if has_cue("adds", text) else named.sure
    return packages.packed(settings, wanted) if len(wanted) > 1 else wanted


def appointment_meant(view: ReadView, text: str, when: When, services: list[Service]) -> int | None:
    """The one appointment that fits what the message says, if only one does."""
    booking, zone, said = view.memory.booking, view.translator.settings.zone, set(words(text))
    assert booking
    # In a move, the date that was read is where it goes to, unless it answers "which one?".
    names_it = booking.action == "cancel" or booking.asking == "which"

    def weekday(appointment: Appointment) -> bool:
        start = appointment.starts_at.astimezone(zone)
        is_target = not names_it and when.day and when.day.weekday() == start.weekday()
        return not is_target and _is_named(view.translator, start.date(), text)

    candidates = offers.appointments(view)
    for fits in (
        lambda one: bool(names_it and when and offers.agrees(when, one.starts_at.astimezone(zone))),
        lambda one: any(part.service.key == service.key for part in one.parts for service in services),
        lambda one: fold(one.for_name) in said,
        weekday,
    ):
        candidates = [one for one in candidates if fits(one)] or candidates
    return candidates[0].id if len(candidates) == 1 else None


def _is_named(translator: Translator, day: date, text: str) -> bool:
    return words(translator.weekday(day.weekday()))[0] in words(text)


def _swap(turn: Turn, text: str) -> tuple[list[Service], list[Service]] | None:
    """The services on either side of "change the cut to a shave"."""
    match = pattern(r"<cue.swap>(?P<old>(?: [\w+]+){0,5}?) <cue.swap_to> ").search(aligned(text))
    if not match or not (new := named_services(turn, text[match.end() :]).sure):
        return None
    return named_services(turn, text[slice(*match.span("old"))]).sure, new
