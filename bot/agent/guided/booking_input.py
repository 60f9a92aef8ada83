"""Updating the booking draft from a message, which may give any of its details or correct them."""

from dataclasses import replace

from bot.agent.chat_state import BookingDraft, Guest
from bot.agent.guided import booking_changes, flow, offers, packages, party, quick_actions
from bot.agent.guided.routing import STEERING, asks_about_appointment
from bot.agent.guided.services import named_services, services_with
from bot.agent.guided.staff import find_person, find_stranger
from bot.agent.guided.vocabulary import word_list
from bot.agent.moves import Act, Move, ReadView, Say
from bot.agent.turn import Turn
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
from business.calendar.tables import Appointment
from business.text import words
from business.when import When
from tools.plans import BookPlan, pending_proposal


def is_an_answer(turn: Turn) -> bool:
    """Whether the message answers a free-text question: one of a service's own, or "who is it for?"."""
    booking, text = turn.memory.booking, turn.text
    if not booking or booking.asking not in ("answer", "name") or not turn.can_book:
        return False
    is_no_name = read_answer(text).kind or turn.read_when(text) or not without_courtesies(text)
    if booking.asking == "name" and is_no_name:
        return False
    steers = turn.intents & (APPOINTMENT_ACTIONS | FACT_QUESTIONS | {Intent.GIVE_UP})
    amends = has_cue("amends", text) and turn.read_when(text).has_time
    return not (steers or amends or text.endswith("?"))


def take_answer(turn: Turn) -> list[Move]:
    """Store the answer to a free-text question, and go on with the booking."""
    booking, answer = turn.memory.booking, " ".join(turn.text.split())[:200]
    assert booking
    if booking.asking == "name":
        party.take_name(booking, without_courtesies(answer))
    else:
        booking.answers[booking.question] = answer
    with turn.view() as view:
        return flow.advance(view)


def take_request(turn: Turn, text: str) -> list[Move]:
    """Start or update the draft from what the text asks for, and return the booking's next step."""
    intents, memory, when = read_intents(text), turn.memory, turn.read_when(text)
    with turn.view() as view:
        if quick_action := _quick_action(turn, view, text, when):
            return [quick_action]
        before = memory.booking.details() if memory.booking else None
        booking = memory.booking = _draft_meant(turn, view, text, when)
        meant = turn.quoted.appointment_id if turn.quoted else None
        if meant and booking.action != "book" and meant != booking.appointment_id:
            booking = memory.booking = BookingDraft(action=booking.action, appointment_id=meant)
        if booking.action != "book" and not booking.appointment_id and not booking.all_of_them:
            named = named_services(turn, text).sure
            booking.appointment_id = booking_changes.appointment_meant(view, text, when, named)
        notes = [] if booking.action == "cancel" else _update_draft(turn, view, booking, text, when)
        if when.invalid:
            complaint = turn.translator.say("booking.no_such_time", words=when.invalid[:60])
            return [Say(complaint, outcome="asking")]
        if Intent.WAITLIST in intents and booking.services:
            return [Act(quick_actions.join_waitlist)]
        unchanged = before == booking.details() and not notes
        says_no = unchanged and read_answer(text).kind == "no"
        # A no to a card may be about anything on it, so the time is kept unless they blame the time.
        blames_time = booking.asking != "card" or word_list("about_time") & set(words(text))
        wants_others = intents & STEERING - {Intent.ANYONE, Intent.SOMEONE_ELSE}
        if (unchanged and wants_others) or (says_no and blames_time):
            return flow.other_times(view, text)
        booking.stalls, booking.asides = booking.stalls + 1 if unchanged else 0, 0
        if says_no and booking.action == "cancel":
            return [Act(quick_actions.give_up)]
        notes += [view.translator.say("booking.what_to_change")] if says_no else []
        return [*map(Say, notes), *flow.advance(view)]


def _quick_action(turn: Turn, view: ReadView, text: str, when: When) -> Move | None:
    intents, booking = read_intents(text), turn.memory.booking
    if Intent.LATE in intents and not (booking and when):  # "that's too late, make it 9"
        return Act(quick_actions.running_late)
    if Intent.LEAVE_WAITLIST in intents:
        return Act(quick_actions.leave_waitlist)
    wants_list = Intent.MY_APPOINTMENTS in intents or asks_about_appointment(turn, text)
    if wants_list and not intents & {Intent.CANCEL, Intent.RESCHEDULE}:
        return quick_actions.list_appointments(view)
    # "Cancel that" is about the booking in progress.
    drops_it = booking and booking.action == "book" and Intent.CANCEL in intents
    drops_it = drops_it and (len(words(text)) <= 2 or not offers.appointments(view))
    # "I've changed my mind, I want a shave" goes on.
    goes_on = when or (has_cue("wants", text) and named_services(turn, text).sure)
    return Act(quick_actions.give_up) if (Intent.GIVE_UP in intents or drops_it) and not goes_on else None


def _draft_meant(turn: Turn, view: ReadView, text: str, when: When) -> BookingDraft:
    """The draft that the text is about: the current one, or a new one."""
    intents, memory, current = read_intents(text), turn.memory, turn.memory.booking
    coming = offers.appointments(view)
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
        return BookingDraft(action="reschedule", appointment_id=known)
    if Intent.CANCEL in intents and not (current and current.action == "reschedule" and when):
        if has_cue("both", text) and not when:
            return BookingDraft(action="cancel", all_of_them=True)
        return BookingDraft(action="cancel", appointment_id=None if when else known)
    if current and current.action == "cancel" and current.asking == "card":
        if Intent.BOOK in intents:
            return BookingDraft()
        return BookingDraft(action="reschedule", appointment_id=known) if when else current
    if current:
        current.all_of_them |= current.action == "cancel" and has_cue("both", text)
        return current
    if booking_changes.amends(turn, text):
        return BookingDraft(action="reschedule", appointment_id=last.id if last else None)
    if last and (name := booked_for(text)) and has_cue("adds", text) and not when.day:
        return party.guest_draft(view, last, Guest(name=name, words=text))  # "my brother is coming too"
    told = memory.last_services if memory.topic == "services" else []
    if has_cue("both", text) and len(memory.talked_of) == 2:
        both = packages.packed(turn.settings, services_with(turn.settings, memory.talked_of))
        told = [service.key for service in both]
    return BookingDraft(services=told)


def _update_draft(turn: Turn, view: ReadView, booking: BookingDraft, text: str, when: When) -> list[str]:
    """Copy the text's details into the draft. Returns notes to say before the next question."""
    notes, translator = [], turn.translator
    old = next((one for one in offers.appointments(view) if one.id == booking.appointment_id), None)
    if old:
        booking.services = booking.services or [part.service.key for part in old.parts]
    was = (booking.services, booking.person)
    if booking.action == "book":
        had_party = bool(booking.party)
        _take_services(turn, booking, party.take_guests(turn, booking, text))
        notes += [translator.say("booking.one_at_a_time")] if booking.party and not had_party else []
    elif old and booking_changes.changes_service(turn, text):
        _take_services(turn, booking, text)
    _take_time(turn, view, booking, text, when, old)
    untimed = old and not booking.when
    if old and untimed:  # so that a colleague is looked for at the time that they have
        booking.when = offers.exactly(turn.settings, old.starts_at)
    notes += _take_person(turn, view, booking, text, old)
    if untimed and was == (booking.services, booking.person):
        booking.when = When()
    return notes


def _take_services(turn: Turn, booking: BookingDraft, text: str) -> None:
    named, had = named_services(turn, text), services_with(turn.settings, booking.services)
    if booking_changes.adds_last_service(turn, text):
        told = services_with(turn.settings, turn.memory.last_services)
        booking.services = [service.key for service in packages.packed(turn.settings, [*had, *told])]
    elif named.sure or named.refused:
        booking.services = [service.key for service in booking_changes.services_after(turn, text, had)]
    elif named.unsure and not any(service in had for service in named.unsure):
        booking.services = []
    if named:
        booking.candidates = [service.key for service in named.unsure]


def _take_time(
    turn: Turn, view: ReadView, booking: BookingDraft, text: str, when: When, old: Appointment | None
) -> None:
    if old and not booking.when.at and has_cue("shifts", text):
        when = turn.read_when(text, offers.exactly(turn.settings, old.starts_at))
    if not when.has_time and has_cue("same_time", text) and (coming := offers.appointments(view)):
        when = replace(when, at=offers.exactly(turn.settings, (old or coming[-1]).starts_at).at)
    if not when and not booking.when and Intent.BOOK in read_intents(text) and has_cue("at_once", text):
        when = When(day=turn.today)
    if when and not when.invalid and booking.asking != "which":
        booking.when = replace(booking.when.updated(when), rest="")
        booking.offered, booking.skip = [], []
        booking.latest &= not when.has_time
    if has_cue("latest", text) and not when.at:
        booking.latest, booking.when = True, replace(booking.when, at=None, earliest=False)


def _take_person(
    turn: Turn, view: ReadView, booking: BookingDraft, text: str, old: Appointment | None
) -> list[str]:
    settings, translator, intents = turn.settings, turn.translator, read_intents(text)
    refused = find_person(settings, text, refused=True)
    if not refused and Intent.SOMEONE_ELSE in intents and (key := _person_so_far(view, booking, old)):
        refused = settings.person(key)
    if person := find_person(settings, text):
        booking.person, booking.anyone = person.key, False
    elif refused:
        services = services_with(settings, booking.services)
        able = [one.key for one in settings.staff if one != refused and all(map(one.offers, services))]
        if not able:
            return [translator.say("booking.nobody_else", person=refused.name)] if settings.staff else []
        if booking.person not in able:
            start = offers.exact_start(view, booking.when)
            free = (key for key in able if start and offers.plan_with(view, booking, key, start))
            booking.person = next(free, able[0])
        booking.anyone = True  # whoever takes the place was not asked for
    elif Intent.ANYONE in intents:
        booking.person, booking.anyone = "", True
    elif name := find_stranger(settings, text):
        people = translator.join([one.name for one in settings.staff])
        return [translator.say("booking.no_such_person", name=name, people=people)]
    return []


def _person_so_far(view: ReadView, booking: BookingDraft, old: Appointment | None) -> str:
    """The key of the person whom "someone else" rules out."""
    card = pending_proposal(view.context.session, view.context.customer_id)
    if booking.asking in ("card", "time") and card and isinstance(plan := card.plan, BookPlan):
        return plan.people[0]
    return booking.person or booking.suggested or (old.parts[0].person.key if old else "")
