"""Taking from a message whatever it says about a booking: all of it at once, and corrections at any point."""

from dataclasses import replace
from datetime import datetime

from bot.agent.chat_state import Booking, Guest
from bot.agent.guided import booking_changes, flow, offers, packages, party, quick_actions
from bot.agent.guided.routing import STEERING, asks_which_it_was
from bot.agent.guided.services import named_services, services_with
from bot.agent.guided.staff import find_person, find_stranger
from bot.agent.guided.vocabulary import word_list
from bot.agent.moves import Act, Move, Say, Talk
from bot.agent.turn import Situation
from bot.language.intents import (
    APPOINTMENT_ACTIONS,
    FACT_QUESTIONS,
    Intent,
    booked_for,
    has_cue,
    read_intents,
    without_courtesies,
)
from bot.language.yes_no import read_answer
from business.calendar.refusals import Refused
from business.calendar.tables import Appointment
from business.text import words
from business.when import When
from tools.plans import BookPlan, pending_proposal


def is_an_answer(situation: Situation) -> bool:
    """Whether the message answers a question whose answer can be anything: a service's own, or a name."""
    booking, text = situation.memory.booking, situation.text
    if not booking or booking.asking not in ("answer", "name") or not situation.can_book:
        return False
    if booking.asking == "name" and (
        read_answer(text).kind or situation.read_when(text) or not without_courtesies(text)
    ):
        return False
    steers = situation.intents & (APPOINTMENT_ACTIONS | FACT_QUESTIONS | {Intent.GIVE_UP})
    amends = has_cue("amends", text) and situation.read_when(text).has_time
    return not (steers or amends or text.endswith("?"))


def take_answer(situation: Situation) -> list[Move]:
    booking, answer = situation.memory.booking, " ".join(situation.text.split())[:200]
    assert booking
    if booking.asking == "name":
        party.take_name(booking, without_courtesies(answer))
    else:
        booking.answers[booking.question] = answer
    with situation.talk() as talk:
        return flow.advance(talk)


def hear(situation: Situation, text: str) -> list[Move]:
    intents, memory, when = read_intents(text), situation.memory, situation.read_when(text)
    with situation.talk() as talk:
        if errand := _errand(situation, talk, text, when):
            return [errand]
        before = memory.booking.model_copy(deep=True) if memory.booking else None
        booking = memory.booking = _booking_meant(situation, talk, text, when)
        meant = situation.quoted.appointment_id if situation.quoted else None
        if meant and booking.action != "book" and meant != booking.appointment_id:
            booking = memory.booking = Booking(action=booking.action, appointment_id=meant)
        if booking.action != "book" and not booking.appointment_id and not booking.all_of_them:
            named = named_services(situation, text).sure
            booking.appointment_id = booking_changes.appointment_meant(talk, text, when, named)
        notes = [] if booking.action == "cancel" else _absorb(situation, talk, booking, text, when)
        if when.invalid:
            return [Say(talk.voice.say("booking.no_such_time", words=when.invalid[:60]), outcome="asking")]
        if Intent.WAITLIST in intents and booking.services:
            return [Act(quick_actions.join_waitlist)]
        unchanged = before is not None and before.details() == booking.details() and not notes
        says_no = unchanged and read_answer(text).kind == "no"
        # A no to a card may be about anything on it, so the time is kept unless they blame the time.
        blames_time = booking.asking != "card" or word_list("about_time") & set(words(text))
        wants_others = intents & STEERING - {Intent.ANYONE, Intent.SOMEONE_ELSE}
        if (unchanged and wants_others) or (says_no and blames_time):
            return flow.other_times(talk, text)
        booking.stalls, booking.asides = booking.stalls + 1 if unchanged else 0, 0
        if says_no and booking.action == "cancel":
            return [Act(quick_actions.give_up)]
        notes += [talk.voice.say("booking.what_to_change")] if says_no else []
        return [*map(Say, notes), *flow.advance(talk)]


def _errand(situation: Situation, talk: Talk, text: str, when: When) -> Move | None:
    intents, booking = read_intents(text), situation.memory.booking
    if Intent.LATE in intents and not (booking and when):  # "that's too late, make it 9"
        return Act(quick_actions.running_late)
    if Intent.LEAVE_WAITLIST in intents:
        return Act(quick_actions.leave_waitlist)
    wants_list = Intent.MY_APPOINTMENTS in intents or asks_which_it_was(situation, text)
    if wants_list and not intents & {Intent.CANCEL, Intent.RESCHEDULE}:
        return quick_actions.list_appointments(talk)
    # "Cancel that" is about the booking in hand.
    drops_it = booking and booking.action == "book" and Intent.CANCEL in intents
    drops_it = drops_it and (len(words(text)) <= 2 or not offers.appointments(talk))
    # "I've changed my mind, I want a shave" goes on.
    goes_on = when or (has_cue("wants", text) and named_services(situation, text).sure)
    return Act(quick_actions.give_up) if (Intent.GIVE_UP in intents or drops_it) and not goes_on else None


def _booking_meant(situation: Situation, talk: Talk, text: str, when: When) -> Booking:
    intents, memory, current = read_intents(text), situation.memory, situation.memory.booking
    coming = offers.appointments(talk)
    # While a new booking is being made, "change it to 5" and "I can't make Monday" correct it.
    if current and current.action == "book" and (not coming or (when and "my" not in words(text))):
        return current
    known = current.appointment_id if current else None
    last = next((one for one in coming if one.id == memory.just_booked), None)
    if Intent.RESCHEDULE in intents or {Intent.CANCEL, Intent.BOOK} <= intents:
        if current and current.action == "reschedule":
            return current
        if last and not current and has_cue("shifts", text):
            known = last.id
        return Booking(action="reschedule", appointment_id=known)
    if Intent.CANCEL in intents and not (current and current.action == "reschedule" and when):
        if has_cue("both", text) and not when:
            return Booking(action="cancel", all_of_them=True)
        return Booking(action="cancel", appointment_id=None if when else known)
    if current and current.action == "cancel" and current.asking == "card":
        if Intent.BOOK in intents:
            return Booking()
        return Booking(action="reschedule", appointment_id=known) if when else current
    if current:
        current.all_of_them |= current.action == "cancel" and has_cue("both", text)
        return current
    if booking_changes.amends(situation, text):
        return Booking(action="reschedule", appointment_id=last.id if last else None)
    if last and (name := booked_for(text)) and has_cue("adds", text) and not when.day:
        return party.beside(talk, last, Guest(name=name, words=text))  # "my brother is coming too"
    told = memory.last_services if memory.topic == "services" else []
    if has_cue("both", text) and len(memory.talked_of) == 2:
        both = packages.packed(situation.settings, services_with(situation.settings, memory.talked_of))
        told = [service.key for service in both]
    return Booking(services=told)


def _absorb(situation: Situation, talk: Talk, booking: Booking, text: str, when: When) -> list[str]:
    """Returns what the customer has to be told besides the next question."""
    notes, voice = [], situation.voice
    old = next((one for one in offers.appointments(talk) if one.id == booking.appointment_id), None)
    if old:
        booking.services = booking.services or [part.service.key for part in old.parts]
    was = (booking.services, booking.person)
    if booking.action == "book":
        had_party = bool(booking.party)
        _take_services(situation, booking, party.take_in(situation, booking, text))
        notes += [voice.say("booking.one_at_a_time")] if booking.party and not had_party else []
    elif old and booking_changes.changes_service(situation, text):
        _take_services(situation, booking, text)
    _take_time(situation, talk, booking, text, when, old)
    untimed = old and not booking.when
    if old and untimed:  # so that a colleague is looked for at the time that they have
        booking.when = booking_changes.time_of(talk, old)
    notes += _take_person(situation, talk, booking, text, old)
    if untimed and was == (booking.services, booking.person):
        booking.when = When()
    return notes


def _take_services(situation: Situation, booking: Booking, text: str) -> None:
    named, had = named_services(situation, text), services_with(situation.settings, booking.services)
    if booking_changes.takes_what_was_told(situation, text):
        told = services_with(situation.settings, situation.memory.last_services)
        booking.services = [service.key for service in packages.packed(situation.settings, [*had, *told])]
    elif named.sure or named.refused:
        booking.services = [service.key for service in booking_changes.services_after(situation, text, had)]
    elif named.unsure and not any(service in had for service in named.unsure):
        booking.services = []
    if named:
        booking.candidates = [service.key for service in named.unsure]


def _take_time(
    situation: Situation, talk: Talk, booking: Booking, text: str, when: When, old: Appointment | None
) -> None:
    if old and not booking.when.at and has_cue("shifts", text):
        when = situation.read_when(text, booking_changes.time_of(talk, old))
    if not when.has_time and has_cue("same_time", text) and (coming := offers.appointments(talk)):
        when = replace(when, at=booking_changes.time_of(talk, old or coming[-1]).at)
    if not when and not booking.when and Intent.BOOK in read_intents(text) and has_cue("at_once", text):
        when = When(day=situation.now.astimezone(situation.settings.zone).date())
    if when and not when.invalid and booking.asking != "which":
        booking.when = replace(booking.when.updated(when), rest="")
        booking.offered, booking.skip = [], []
        booking.latest &= not when.has_time
    if has_cue("latest", text) and not when.at:
        booking.latest, booking.when = True, replace(booking.when, at=None, earliest=False)


def _take_person(
    situation: Situation, talk: Talk, booking: Booking, text: str, old: Appointment | None
) -> list[str]:
    settings, voice, intents = situation.settings, situation.voice, read_intents(text)
    refused = find_person(settings, text, refused=True)
    if not refused and Intent.SOMEONE_ELSE in intents and (key := _person_so_far(talk, booking, old)):
        refused = settings.person(key)
    if person := find_person(settings, text):
        booking.person, booking.anyone = person.key, False
    elif refused:
        services = services_with(settings, booking.services)
        able = [one.key for one in settings.staff if one != refused and all(map(one.offers, services))]
        if not able:
            return [voice.say("booking.nobody_else", person=refused.name)] if settings.staff else []
        if booking.person not in able:
            booking.person = next((key for key in able if _is_free(talk, booking, key)), able[0])
        booking.anyone = True  # whoever takes the place was not asked for
    elif Intent.ANYONE in intents:
        booking.person, booking.anyone = "", True
    elif name := find_stranger(settings, text):
        people = voice.join([one.name for one in settings.staff])
        return [voice.say("booking.no_such_person", name=name, people=people)]
    return []


def _person_so_far(talk: Talk, booking: Booking, old: Appointment | None) -> str:
    """Whom "someone else" is not."""
    card = pending_proposal(talk.context.session, talk.context.customer_id)
    if booking.asking in ("card", "time") and card and isinstance(plan := card.plan, BookPlan):
        return plan.people[0]
    return booking.person or booking.suggested or (old.parts[0].person.key if old else "")


def _is_free(talk: Talk, booking: Booking, person: str) -> bool:
    for start in map(datetime.fromisoformat, offers.as_offered(talk, booking.when)):
        try:
            BookPlan.arranged(
                talk.context, offers.visit_of(talk, booking.model_copy(update={"person": person})), start
            )
        except Refused:
            return False
    return True
