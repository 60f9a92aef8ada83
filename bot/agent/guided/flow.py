"""The next step of a booking: ask only for what is missing, then show the card."""

import re
from dataclasses import replace
from datetime import datetime, timedelta

from bot.agent.guided import facts, offers
from bot.agent.guided.buttons import MOST_BUTTONS, ask_for_person
from bot.agent.guided.vocabulary import word_list
from bot.agent.handing_off import pass_to_staff
from bot.agent.memory import Booking
from bot.agent.moves import Act, HandOff, Move, Propose, Say, Scene, Talk
from bot.appointments import cards
from bot.conversations.messages import Choice
from business.calendar import waitlist
from business.calendar.booking import upcoming
from business.calendar.records import Appointment
from business.calendar.refusals import Refused
from business.calendar.search import free_times
from business.calendar.visits import Visit
from business.settings import Service
from business.text import fold, words
from business.when import When
from tools.plans import BookPlan, CancelPlan, withdraw

STALLS_BEFORE_OFFERING_A_PERSON = 2

_LATER = re.compile(r"\b(?:later|too (?:early|soon)|ma[i]?s tarde|(?:muito|muy) (?:cedo|temprano))\b")
_EARLIER = re.compile(r"\b(?:earlier|sooner|too late|antes|ma[i]?s (?:cedo|temprano)|(?:muito|muy) tarde)\b")

# The details have changed, so the old card must not be confirmed.
_DROP_CARD = Act(lambda scene: withdraw(scene.context), binding=False)


def advance(talk: Talk) -> list[Move]:
    booking = talk.memory.booking
    assert booking
    had_card = booking.asking == "card"
    try:
        move = _next_move(talk, booking)
    except Refused as refusal:
        move = offers.refusal_reply(talk, refusal)
    if not isinstance(move, Say):
        return [*_about_their_person(talk, booking, move), move]
    if booking.stalls >= STALLS_BEFORE_OFFERING_A_PERSON and not any(
        one.action == "person" for one in move.choices
    ):
        move = replace(move, choices=[*move.choices[: MOST_BUTTONS - 1], ask_for_person(talk.voice)])
    return [_DROP_CARD, move] if had_card else [move]


def _about_their_person(talk: Talk, booking: Booking, move: Move) -> list[Say]:
    """Above a card: that memory chose the person, or that it could not."""
    if not isinstance(move, Propose) or not isinstance(move.plan, BookPlan) or booking.action != "book":
        return []
    key = offers.visit_of(talk, booking).prefer
    if not key or not (person := talk.voice.settings.person(key)):
        return []
    if person.key not in move.plan.people:
        return [Say(talk.voice.say("memory.usual_busy", person=person.name))]
    told, booking.suggested = booking.suggested == person.key, person.key
    return [] if told else [Say(talk.voice.say("memory.as_usual", person=person.name))]


def _next_move(talk: Talk, booking: Booking) -> Move:
    if booking.action != "book" and (question := _choose_appointment(talk, booking)):
        return question
    if booking.action == "cancel":
        assert booking.appointment_id
        plan = CancelPlan(appointment_id=booking.appointment_id)
        plan.check(talk.context)
        return Propose(plan)
    if booking.action == "book" and (question := _choose_service(talk, booking)):
        return question

    visit = offers.visit_of(talk, booking)
    if not (start := _exact_start(talk, booking, visit)):
        return offers.offer_times(talk, booking, visit)
    arranged = BookPlan.arranged(talk.context, visit, start)
    for wanted in visit.questions if booking.action == "book" else []:
        if wanted not in booking.answers:
            booking.asking, booking.question = "answer", wanted
            return Say(talk.voice.say("booking.question", question=wanted.rstrip("?:")), outcome="asking")
    return Propose(arranged)


def _choose_appointment(talk: Talk, booking: Booking) -> Say | None:
    voice, coming = talk.voice, _upcoming(talk)
    if not coming and not booking.appointment_id:
        talk.memory.booking = None
        return _no_appointments(talk)
    if len(coming) == 1 and not booking.appointment_id:
        booking.appointment_id = coming[0].id
    if not booking.appointment_id:
        booking.asking = "which"
        lines = [f"- {cards.appointment_line(voice, appointment)}" for appointment in coming]
        choices = [
            Choice(offers.label(voice, appointment.starts_at), "which", {"appointment": appointment.id})
            for appointment in coming[:MOST_BUTTONS]
        ]
        return Say(
            "\n".join([voice.say(f"booking.which_to_{booking.action}"), *lines]), choices, outcome="asking"
        )
    old = offers.appointment_of(talk, booking.appointment_id)
    booking.services = [part.service.key for part in old.parts]
    if booking.when.has_time and not booking.when.day:  # "make it 5" stays on the same day
        booking.when = replace(booking.when, day=old.starts_at.astimezone(voice.settings.zone).date())
    return None


def _choose_service(talk: Talk, booking: Booking) -> Say | None:
    voice, settings = talk.voice, talk.voice.settings
    person = settings.person(booking.person)
    listed = [
        service
        for service in settings.services
        if service.access != "staff" and (not person or person.offers(service))
    ] or settings.services
    if booking.services or len(listed) == 1:
        booking.services = booking.services or [listed[0].key]
        return None
    listed = [service for service in listed if service.key in booking.candidates] or listed
    booking.asking = "service"
    lines = [voice.say("booking.which_service"), *(f"- {facts.service_line(voice, one)}" for one in listed)]
    return Say("\n".join(lines), facts.service_choices(listed), outcome="asking")


def _exact_start(talk: Talk, booking: Booking, visit: Visit) -> datetime | None:
    when, context = booking.when, talk.context
    if when.day and when.at and not when.last_day:
        return datetime.combine(when.day, when.at, talk.voice.settings.zone)
    if when.earliest:
        return next(
            iter(free_times(context.session, context.business, visit, when, context.now, days=1)), None
        )
    return None


def appointment_meant(talk: Talk, text: str, when: When, services: list[Service]) -> int | None:
    """The one appointment that fits what the message says, if only one does."""
    booking, zone, said = talk.memory.booking, talk.voice.settings.zone, set(words(text))
    assert booking
    # In a move, the date that was read is where it goes to, unless it answers "which one?".
    names_it = booking.action == "cancel" or booking.asking == "which"

    def weekday(appointment: Appointment) -> bool:
        start = appointment.starts_at.astimezone(zone)
        is_target = not names_it and when.day and when.day.weekday() == start.weekday()
        return not is_target and words(talk.voice.weekday(start.weekday()))[0] in said

    candidates = _upcoming(talk)
    for fits in (
        lambda one: bool(names_it and when and offers.agrees(when, one.starts_at.astimezone(zone))),
        lambda one: any(part.service.key == service.key for part in one.parts for service in services),
        lambda one: fold(one.for_name) in said,
        weekday,
    ):
        candidates = [one for one in candidates if fits(one)] or candidates
    return candidates[0].id if len(candidates) == 1 else None


def reopen_the_last(talk: Talk) -> None:
    """Begin to move the appointment that was just made, from the day and time that it has."""
    for old in _upcoming(talk):
        if old.id == talk.memory.just_booked:
            start = old.starts_at.astimezone(talk.voice.settings.zone)
            when = When(day=start.date(), at=start.time())
            talk.memory.booking = Booking(action="reschedule", appointment_id=old.id, when=when)


def keep_the_time(talk: Talk) -> None:
    """A move to "the same time" on another day."""
    booking = talk.memory.booking
    assert booking
    for old in _upcoming(talk):
        if old.id == booking.appointment_id:
            at = old.starts_at.astimezone(talk.voice.settings.zone).time()
            booking.when = booking.when.updated(When(at=at))


def other_times(talk: Talk, text: str) -> list[Move]:
    """The customer turned down what was offered, and gave nothing in its place."""
    booking = talk.memory.booking
    assert booking
    if booking.asking not in ("day", "time", "card") or booking.action == "cancel":
        return [Act(give_up)]
    booking.offered = [*booking.offered, *offers.as_offered(talk, booking.when)]
    seen = sorted(map(datetime.fromisoformat, booking.offered)) or [talk.context.now]
    when, said = replace(booking.when, at=None, earliest=False), set(words(text))
    one_day = when.day and not when.last_day and not said & word_list("another_day")
    if not one_day:
        first = seen[-1].date() + timedelta(days=1)
        when = replace(
            when, day=first, last_day=first + timedelta(days=talk.voice.settings.booking.horizon_days)
        )
    elif _LATER.search(fold(text)):
        when = replace(when, after=seen[-1].time(), before=None)
    elif _EARLIER.search(fold(text)):
        when = replace(when, after=None, before=seen[0].time())
    booking.when, booking.skip = when, booking.offered
    return advance(talk)


def no_such_time(talk: Talk, typed: str) -> Say:
    return Say(talk.voice.say("booking.no_such_time", words=typed[:60]), outcome="asking")


def list_appointments(talk: Talk) -> Say:
    voice, coming = talk.voice, _upcoming(talk)
    if not coming:
        return _no_appointments(talk)
    lines = [voice.say("booking.yours"), *(f"- {cards.appointment_line(voice, one)}" for one in coming)]
    value = {"appointment": coming[0].id if len(coming) == 1 else None}
    choices = [Choice(voice.say(f"button.{action}"), action, value) for action in ("reschedule", "cancel")]
    return Say("\n".join(lines), choices, outcome="listed")


def give_up(scene: Scene) -> Say:
    withdraw(scene.context, "declined")
    booking, scene.memory.booking = scene.memory.booking, None
    if not booking:
        return Say(scene.voice.say("chat.all_right"), outcome="abandoned")
    return Say(
        scene.voice.say("booking.given_up" if booking.action == "book" else "booking.unchanged"),
        outcome="abandoned",
    )


def join_waitlist(scene: Scene) -> Say:
    booking, context = scene.memory.booking, scene.context
    assert booking
    try:
        waitlist.join(
            context.session, context.business, offers.visit_of(scene, booking), booking.when, context.now
        )
    except Refused as refusal:
        return offers.refusal_reply(scene, refusal)
    withdraw(context)
    scene.memory.booking = None
    return Say(scene.voice.say("booking.waitlisted"), outcome="waitlisted")


def leave_waitlist(scene: Scene) -> Say:
    waitlist.leave(scene.context.session, scene.context.customer_id)
    return Say(scene.voice.say("booking.left_waitlist"), outcome="left_waitlist")


def running_late(scene: Scene) -> Say:
    """Staff are told, with today's appointment. The assistant promises nothing on their behalf."""
    zone, now, context = scene.voice.settings.zone, scene.change.now, scene.context
    recent = upcoming(context.session, context.customer_id, now - timedelta(hours=1))
    today = [one for one in recent if one.starts_at.astimezone(zone).date() == now.astimezone(zone).date()]
    if not today:
        pass_to_staff(HandOff("customer_request"), scene)
        return Say(scene.voice.say("booking.late_unknown"), outcome="handoff")
    staff_voice = replace(scene.voice, language=scene.voice.settings.languages[0])
    line = cards.appointment_line(staff_voice, today[0])
    summary = staff_voice.say("summary.late", appointment=line, text=scene.text[:140])
    pass_to_staff(HandOff("customer_request", {"appointment": today[0].id, "detail": line}, summary), scene)
    return Say(
        scene.voice.say("booking.late", appointment=cards.appointment_line(scene.voice, today[0])),
        outcome="handoff",
    )


def _no_appointments(talk: Talk) -> Say:
    choices = [Choice(talk.voice.say("button.book"), "book"), ask_for_person(talk.voice)]
    return Say(talk.voice.say("booking.none"), choices, outcome="listed")


def _upcoming(talk: Talk) -> list[Appointment]:
    return upcoming(talk.context.session, talk.context.customer_id, talk.context.now)
