"""A customer's answer when their person is away: other times, and putting the offer again."""

from dataclasses import replace
from datetime import datetime, timedelta
from itertools import groupby

from bot.agent.chat_state import BookingDraft
from bot.agent.guided import offers
from bot.agent.guided.routing import is_about_booking
from bot.agent.guided.staff import find_person
from bot.agent.moves import Act, Commit, Move, Say
from bot.agent.turn import Turn
from bot.appointments.absences.outcomes import drop_offer
from bot.appointments.absences.tables import Rebooking, open_rebookings
from bot.appointments.absences.wording import offer_choices, offer_text
from bot.language.intents import split_requests, without_courtesies
from bot.language.intents.phrasebook import aligned, pattern
from bot.language.yes_no import read_answer
from business.businesses import lock_business
from business.calendar.refusals import Refused
from business.calendar.search import free_times
from business.when import When
from tools.plans import withdraw

DAYS_SHOWN = 30


def locked_rebooking(rebooking_id: int, commit: Commit) -> Rebooking | None:
    """It is the customer's own, and still waits for their answer. Otherwise None."""
    lock_business(commit.context.session, commit.context.business.id)
    waiting = open_rebookings(commit.context.session, commit.context.customer_id)
    return next((one for one in waiting if one.id == rebooking_id), None)


def ask_again(rebooking: Rebooking, commit: Commit) -> Say:
    if rebooking.start and rebooking.start <= commit.tx.now:
        lock_business(commit.context.session, commit.context.business.id)
        drop_offer(commit.tx, rebooking)
    away = rebooking.absence.person.name
    text = offer_text(commit.translator, rebooking.appointment, away, rebooking.start, rebooking.people)
    return Say(text, offer_choices(commit.translator, rebooking), outcome="proposal")


def with_the_next(said: Say, commit: Commit) -> Say:
    """A typed yes answers one message only, so any other appointment is put to them again."""
    if not (waiting := open_rebookings(commit.context.session, commit.context.customer_id)):
        return said
    asked = ask_again(waiting[0], commit)
    text = "\n\n".join([said.text, commit.translator.say("absence.another"), asked.text])
    return replace(said, text=text, choices=asked.choices)


def other_times(appointment_id: int, commit: Commit, *, lead: str = "", but: datetime | None = None) -> Say:
    """Around the hour that they had chosen, from the appointment's own day onward."""
    context, zone = commit.context, commit.translator.settings.zone
    booking = commit.memory.booking = BookingDraft(action="reschedule", appointment_id=appointment_id)
    withdraw(context)
    try:
        visit = offers.visit_of(commit, booking)
        old = offers.appointment_of(commit, appointment_id).starts_at.astimezone(zone)
        first = max(old, context.now).astimezone(zone).date()
        booking.when = When(day=first, last_day=first + timedelta(DAYS_SHOWN))
        free = free_times(context.session, context.business, visit, booking.when, context.now)
        days = [list(starts) for _, starts in groupby((one for one in free if one != but), key=datetime.date)]
        nearest = [
            min(day, key=lambda start: abs(start - datetime.combine(start.date(), old.time(), zone)))
            for day in days
        ]
        said = (
            offers.offer_these(commit, booking, nearest)
            if days
            else offers.offer_times(commit, booking, visit)
        )
    except Refused as refusal:
        said = offers.refusal_reply(commit, refusal)
    return replace(said, text=f"{lead} {said.text}".strip())


def turn_down(rebooking_id: int, appointment_id: int, commit: Commit) -> Say:
    """The time stays held, as they may yet find that it was the best."""
    if rebooking := locked_rebooking(rebooking_id, commit):
        rebooking.answer = "other_times"
    return other_times(appointment_id, commit, but=rebooking.start if rebooking else None)


def in_place_of(small_talk: Say, turn: Turn) -> Move:
    """While an appointment of theirs cannot go ahead, a "hello" or an "oh no" gets the offer again."""
    with turn.app.read() as session:
        if not open_rebookings(session, turn.chat.customer.id):
            return small_talk

    def effect(commit: Commit) -> Say:
        waiting = open_rebookings(commit.context.session, commit.context.customer_id)
        return ask_again(waiting[0], commit) if waiting else small_talk

    return Act(effect, binding=False)


def take_up_an_offer(turn: Turn) -> None:
    """After "we can't keep your appointment", "Friday at 3?" moves that one, and books no second."""
    said = [message for message in turn.earlier if message.direction == "out"]
    last = next((message for message in reversed(said) if not message.details.get("aside")), None)
    value = last.choices[0].value if last and last.choices_json else {}
    if "rebooking" not in value or not turn.can_book:
        return
    with turn.app.read() as session:
        waiting = open_rebookings(session, turn.chat.customer.id)
    if not (offer := next((one for one in waiting if one.id == value["rebooking"]), None)):
        return
    start = (offer.start or offer.was_start).astimezone(turn.settings.zone)
    memory, before = turn.memory, turn.memory.booking
    memory.booking = BookingDraft(
        action="reschedule", appointment_id=offer.appointment_id, when=When(day=start.date()), asking="time"
    )
    dismay = pattern(r"\W*<cue.dismay>\W*").match(aligned(turn.text))
    text = without_courtesies(turn.text[dismay.end() if dismay else 0 :])
    requests = split_requests(text)
    if not any(is_about_booking(turn, request) for request in requests):
        memory.booking = before
    elif not turn.read_when(text):
        person = find_person(turn.settings, text)
        # "Bruno is fine" is about the offer, and "I'd rather wait for Ana" about no day in particular.
        is_offered = person and person.key in offer.people and read_answer(text).kind != "no"
        memory.booking.when = When(day=start.date(), at=start.time()) if is_offered else When()
