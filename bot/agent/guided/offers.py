"""Offering times: the ones that suit, or the nearest when none does."""

from dataclasses import replace
from datetime import datetime
from itertools import groupby

from bot.agent.chat_state import Booking
from bot.agent.guided.buttons import ask_for_person
from bot.agent.moves import Say, Talk
from bot.appointments import cards
from bot.conversations.messages import Choice
from bot.documents.clashes.opening_hours import spans
from bot.language.translator import Voice
from business.calendar.booking import upcoming
from business.calendar.refusals import ABOUT_THE_TIME, Refused
from business.calendar.search import free_times, nearest_times, spread
from business.calendar.tables import Appointment
from business.calendar.visits import Visit, moved_visit, wanted_parts
from business.when import When
from tools import usual
from tools.plans import BookPlan, CancelPlan

# Few enough that a typed "5" or "10" is an hour, not the number of a choice.
TIMES_OFFERED = 4


def appointments(talk: Talk) -> list[Appointment]:
    return upcoming(talk.context.session, talk.context.customer_id, talk.context.now)


def appointment_of(talk: Talk, appointment_id: int) -> Appointment:
    """Raises Refused unless the customer may change it."""
    return CancelPlan(appointment_id=appointment_id).check(talk.context)


def visit_of(talk: Talk, booking: Booking) -> Visit:
    settings = talk.voice.settings
    if booking.action == "reschedule" and booking.appointment_id:
        old = appointment_of(talk, booking.appointment_id)
        if booking.services in ([], [part.service.key for part in old.parts]):
            return moved_visit(settings, old, booking.person, by_staff=False)
        parts = wanted_parts(settings, booking.services, booking.person)
        for part in parts:
            if set(part.service.questions) - set(old.answers):  # a move stores no new answers
                raise Refused("staff_only", service=part.service.name)
        return replace(moved_visit(settings, old, by_staff=False), parts=parts)
    parts = wanted_parts(settings, booking.services, booking.person)
    visit = Visit(parts, talk.context.customer_id, booking.for_name)
    if not booking.person and not booking.anyone:
        visit = usual.preferring(talk.context, visit)
    return replace(
        visit,
        answers={asked: booking.answers[asked] for asked in visit.questions if asked in booking.answers},
    )


def offer_times(talk: Talk, booking: Booking, visit: Visit) -> Say:
    voice, when = talk.voice, booking.when
    free = free_times(talk.context.session, talk.context.business, visit, when, talk.context.now)
    starts = [start for start in free if start.isoformat() not in booking.skip]
    if not starts:
        return _alternatives(talk, booking, visit, _why_none(voice, when))

    lead, extra = "", []
    theirs = usual.with_their_person(talk.context, visit, when, starts)
    if theirs and (person := voice.settings.person(visit.prefer)):
        is_first = booking.suggested != person.key
        lead = voice.say("memory.again" if is_first else "memory.with_usual", person=person.name) + " "
        extra = [Choice(voice.say("memory.anyone"), "anyone", means="no" if is_first else "")]
        starts, booking.suggested = theirs, person.key
    one_day = when.day if not when.last_day else None
    shown = _to_show(
        starts, usual.at_their_time_of_day(talk.context, visit, when, starts), TIMES_OFFERED - len(extra)
    )
    if booking.latest:
        shown = [list(day)[-1] for _, day in groupby(starts, key=datetime.date)][: len(shown)]
    booking.asking = "time" if one_day else "day"
    if one_day:
        key = "booking.times_on" if len(starts) > len(shown) else "booking.only_times_on"
        text = voice.say(key, day=voice.day(one_day))
    else:
        text = (
            voice.say("booking.which_day", time=voice.time(when.at)) if when.at else voice.say("booking.when")
        )
    slots = [_slot(voice.time(start.time()) if one_day else label(voice, start), start) for start in shown]
    return _offer(booking, lead + text, [*slots, *extra])


def offer_these(talk: Talk, booking: Booking, starts: list[datetime]) -> Say:
    booking.asking = "day"
    slots = [_slot(label(talk.voice, start), start) for start in starts[:TIMES_OFFERED]]
    return _offer(booking, talk.voice.say("booking.when"), slots)


def _to_show(starts: list[datetime], liked: list[datetime], count: int) -> list[datetime]:
    """Those at their usual time of day come first, and leave room for one that is not."""
    others = [start for start in starts if start not in liked]
    first = _across_days(liked, count - bool(others))
    return [*first, *_across_days(others, count - len(first))]


def _across_days(starts: list[datetime], count: int) -> list[datetime]:
    days = [list(same_day) for _, same_day in groupby(starts, key=datetime.date)]
    return [start for day in days for start in spread(day, 2 if len(days) > 1 else count)][:count]


def refusal_reply(talk: Talk, refusal: Refused, *, gone: bool = False) -> Say:
    """The calendar's reason, in the customer's language, and the best way on from there."""
    voice, booking = talk.voice, talk.memory.booking
    reason = cards.explain(voice, refusal)
    if booking and booking.action != "cancel" and refusal.code in ABOUT_THE_TIME:
        if gone and refusal.code in ("taken", "not_working", "closed"):
            reason = voice.say("booking.gone")
        elif (
            refusal.code == "not_working"
            and booking.person
            and (person := voice.settings.person(booking.person))
        ):
            reason = voice.say("booking.person_away", person=person.name)
        elif refusal.code == "closed":
            reason = _why_none(voice, booking.when, reason)
        return _way_on(talk, booking, reason)
    if booking and booking.person and refusal.code in ("not_offered", "unknown_person"):
        booking.person = ""
        return _way_on(talk, booking, reason)
    talk.memory.booking = None
    if refusal.code == "already_yours":
        lines = [f"- {cards.appointment_line(voice, appointment)}" for appointment in appointments(talk)]
        return Say("\n".join([reason, *lines]), outcome="refused")
    return Say(
        f"{reason} {voice.say('booking.ask_staff')}",
        [replace(ask_for_person(voice), means="yes")],
        outcome="refused",
    )


def label(voice: Voice, start: datetime) -> str:
    local = start.astimezone(voice.settings.zone)
    return f"{voice.short_day(local.date())}, {voice.time(local.time())}"


def agrees(when: When, start: datetime) -> bool:
    """Whether all that the words say is true of this local time."""
    day, at = start.date(), start.time()
    on_the_day = not when.day or when.day <= day <= (when.last_day or when.day)
    in_the_window = (when.after or at) <= at <= (when.before or at)
    return not when.invalid and on_the_day and in_the_window and when.at in (None, at)


def as_offered(talk: Talk, when: When) -> list[str]:
    return (
        [datetime.combine(when.day, when.at, talk.voice.settings.zone).isoformat()]
        if when.day and when.at
        else []
    )


def _alternatives(talk: Talk, booking: Booking, visit: Visit, reason: str) -> Say:
    voice, context = talk.voice, talk.context
    starts = nearest_times(context.session, context.business, visit, booking.when, context.now)
    choices = [*_with_someone_else(talk, booking), *(_slot(label(voice, start), start) for start in starts)]
    is_open = not booking.when.day or bool(voice.settings.hours_on(booking.when.day))
    same_day = any(start.date() == booking.when.day for start in starts)
    if booking.action == "book" and is_open and not same_day:
        today = context.now.astimezone(voice.settings.zone).date()
        if (booking.when.day or today) >= today:
            choices.append(Choice(voice.say("button.waitlist"), "waitlist"))
    booking.asking = "time" if same_day else "day"
    if not starts:
        return Say(
            f"{reason} {voice.say('booking.nothing_free')}",
            [*choices, ask_for_person(voice)],
            outcome="refused",
        )
    return replace(
        _offer(booking, f"{reason} {voice.say('booking.nearest')}", choices), outcome="alternatives"
    )


def _way_on(talk: Talk, booking: Booking, reason: str) -> Say:
    try:
        return _alternatives(talk, booking, visit_of(talk, booking), reason)
    except Refused as refusal:  # no time would do, as when the customer has too many appointments
        return refusal_reply(talk, refusal)


def _with_someone_else(talk: Talk, booking: Booking) -> list[Choice]:
    """The very time that was wanted, where only the named person is busy."""
    for start in map(datetime.fromisoformat, as_offered(talk, booking.when) if booking.person else []):
        try:
            plan = BookPlan.arranged(
                talk.context, visit_of(talk, booking.model_copy(update={"person": ""})), start
            )
        except Refused:
            break
        if other := talk.voice.settings.person(plan.people[0]):
            text = f"{talk.voice.time(start.time())} {talk.voice.say('card.with_inline', people=other.name)}"
            return [Choice(text, "slot", {"start": start.isoformat(), "person": other.key})]
    return []


def _why_none(voice: Voice, when: When, otherwise: str = "") -> str:
    if not when.day or when.last_day:
        return otherwise or voice.say("booking.none_then")
    day, open_spans = voice.day(when.day), voice.settings.hours_on(when.day)
    if not open_spans:
        return voice.say("facts.closed_on", day=day)
    if otherwise:
        return f"{otherwise} {voice.say('facts.open_on', day=day, hours=spans(voice, open_spans))}"
    return voice.say("booking.none_then" if when.has_time else "booking.none_on", day=day)


def _offer(booking: Booking, text: str, choices: list[Choice]) -> Say:
    slots = [choice for choice in choices if choice.action == "slot"]
    booking.offered = [*booking.offered, *(choice.value["start"] for choice in slots)][-40:]
    # A yes picks the only time, or the first after "after 3". Either way a card follows.
    if len(slots) == 1 or (slots and booking.when.after and not booking.when.before):
        choices = [replace(choice, means="yes") if choice is slots[0] else choice for choice in choices]
    return Say(text, choices, outcome="asking")


def _slot(text: str, start: datetime) -> Choice:
    return Choice(text, "slot", {"start": start.isoformat()})
