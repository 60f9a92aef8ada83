"""Copying the service, the time and the person from a wish into the booking draft."""

from dataclasses import replace
from datetime import date, datetime

from bot.agent.chat_state import BookingDraft
from bot.agent.guided import (
    booking_changes,
    classes,
    dependants,
    offers,
    party,
    service_choice,
    timetable,
    variants,
    varied_prices,
)
from bot.agent.guided.services import services_with
from bot.agent.guided.staff import find_person, find_stranger
from bot.agent.guided.wish import Wish
from bot.agent.moves import ReadView, Say
from bot.agent.turn import Turn
from bot.language.intents import Intent, has_cue
from business.calendar.tables import Appointment
from business.hours import Days
from business.settings.schema import Staff
from business.when import When
from tools.plans import BookPlan, pending_proposal


def update(turn: Turn, view: ReadView, booking: BookingDraft, wish: Wish, when: When) -> list[Say]:
    """Returns what must be said before the next question, such as a condition that cannot be met."""
    said, say = [], turn.translator.say
    old = next((one for one in offers.appointments(view) if one.id == booking.appointment_id), None)
    if old:
        variants.start_from(booking, old)
    was = (booking.services, booking.person, dict(booking.variants))
    if booking.action == "book":
        had_party = bool(booking.party)
        own_words = party.take_guests(turn, booking, wish)
        if not booking.party or (not had_party and own_words == wish.text):
            # The background may say whom it is for: "my son needs a checkup, is Friday free?"
            dependants.take(turn, view, booking, ", ".join(filter(None, [wish.background, wish.text])))
        said += service_choice.take(turn, booking, wish, own_words)
        if not booking.person and not booking.anyone:
            booking.person = varied_prices.person_quoted(turn, booking.services)
        if not booking.services and not booking.candidates and timetable.was_just_told(turn):
            booking.candidates = [one.key for one in turn.settings.classes]
        if not booking.party and classes.class_of(turn.settings, booking):
            booking.party = party.company(f"{wish.background}\n{wish.text}")
        in_turn = booking.services or not turn.settings.classes
        in_turn = in_turn and not classes.class_of(turn.settings, booking)
        said += [say("booking.one_at_a_time")] if booking.party and not had_party and in_turn else []
        if not booking.when and booking.services in ([], turn.memory.last_services):
            booking.when = timetable.last_told(turn)
    elif old and booking_changes.changes_service(turn, wish):
        said += service_choice.take(turn, booking, wish, wish.text)
    variants.listen(turn, booking, f"{wish.background}\n{wish.text}".strip())
    variants.settle(view, booking)
    _take_time(turn, view, booking, wish, when, old)
    _rule_out(turn, booking, wish.reasons, when)
    _take_extent(turn, booking, wish, when)
    said += [say("booking.our_time", words=when.zone[:60])] if when.zone else []
    untimed = old and not booking.when
    if old and untimed:  # so that a colleague is looked for at the time that they have
        booking.when = offers.exactly(turn.settings, old.starts_at)
    said += _take_person(turn, view, booking, wish, old)
    if untimed and was == (booking.services, booking.person, booking.variants):
        booking.when = When()
    return list(map(Say, said))


def _take_extent(turn: Turn, booking: BookingDraft, wish: Wish, when: When) -> None:
    """How long a series goes on may come in a clause of its own, and "just this once" ends it."""
    if not (series := booking.when.series):
        return
    if has_cue("one_date", wish.text) and not when.repeats:
        booking.when = replace(booking.when, series=None)
    elif series.is_endless and wish.background:
        booking.when = replace(booking.when, series=turn.read_when(wish.background).series or series)


def _take_time(
    turn: Turn, view: ReadView, booking: BookingDraft, wish: Wish, when: When, old: Appointment | None
) -> None:
    text, has = wish.text, offers.exactly(turn.settings, old.starts_at) if old else When()
    if old and not booking.when.at and has_cue("shifts", text):
        when = turn.read_when(text, has)
    if old and Intent.MOVE in wish.intents and when.day == has.day and when.at in (None, has.at):
        # "Can I move my Thursday appointment?" names the day that it has.
        stays = when.after or when.before or has_cue("later", text) or has_cue("earlier", text)
        when = when if stays else When()
    if not when.has_time and has_cue("same_time", turn.text) and (coming := offers.appointments(view)):
        when = replace(when, at=offers.exactly(turn.settings, (old or coming[-1]).starts_at).at)
    if not when and not booking.when and Intent.BOOK in wish.intents and has_cue("at_once", text):
        when = When(day=turn.today)
    if when.at and not (when.day or booking.when.day or old):  # "the wedding is on Saturday, is 9 free?"
        day = turn.read_when(wish.background or booking.note).day
        when = replace(when, day=day) if day and day >= turn.today else when
    if when.at and not when.day and booking.asking in ("day", "time"):
        when = replace(when, day=_day_offered(booking, when))
    if when and not when.invalid and booking.asking != "which":
        booking.when = replace(booking.when.updated(when), rest="", repeats="", zone="")
        booking.offered, booking.skip, booking.waits = [], [], False
        booking.latest &= not when.has_time
    if has_cue("latest", text) and not when.at:
        booking.latest, booking.when = True, replace(booking.when, at=None, earliest=False)


def _day_offered(booking: BookingDraft, when: When) -> date | None:
    """The day on which that time was just offered: "9am" picks "Tuesday, 9:00"."""
    shown = map(datetime.fromisoformat, booking.offered[-offers.TIMES_OFFERED :])
    days = [start.date() for start in shown if start.time() == when.at]
    return None if not days or (booking.when.day in days and not booking.when.last_day) else days[0]


def _rule_out(turn: Turn, booking: BookingDraft, reasons: str, wanted: When) -> None:
    """Offer no time at which they have said that they cannot come."""
    if not reasons or wanted.at:
        return
    when = turn.read_when(reasons)
    is_denied = has_cue("negation", reasons, turn.translator.language)
    if is_denied and when.day and when.not_days and not wanted.day:  # "not tomorrow, Wednesday"
        booking.when = booking.when.updated(When(day=when.day, last_day=when.last_day))
    if not is_denied:  # "I work till 5" gives the hours that are *not* wanted
        named = Days(when.day, when.last_day or when.day).each() if when.day else ()
        days = tuple(day for day in named if day not in when.not_days)
        after, before = when.before, None if when.before else when.after
        when = When(after=after, before=before, not_days=() if when.has_time else days[:31])
    if wanted.has_time:
        when = When(not_days=when.not_days)
    if when.not_days or when.after or when.before:
        kept = tuple(day for day in when.not_days if day != wanted.day or wanted.last_day)
        booking.when = booking.when.updated(When(after=when.after, before=when.before, not_days=kept))


def _take_person(
    turn: Turn, view: ReadView, booking: BookingDraft, wish: Wish, old: Appointment | None
) -> list[str]:
    settings, translator, text = turn.settings, turn.translator, wish.text
    refused = find_person(settings, f"{text}\n{wish.reasons}\n{wish.background}", refused=True)
    if not refused and Intent.SOMEONE_ELSE in wish.intents and (key := _person_so_far(view, booking, old)):
        refused = settings.person(key)
    if person := find_person(settings, text) or _spoken_of(turn, wish):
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
    elif Intent.ANYONE in wish.intents:
        booking.person, booking.anyone = "", True
    elif name := find_stranger(settings, turn.read_when(text).rest):
        people = translator.join([one.name for one in settings.staff])
        return [translator.say("booking.no_such_person", name=name, people=people)]
    return []


def _spoken_of(turn: Turn, wish: Wish) -> Staff | None:
    """Whom "with her" means: the one person in the rest of the message, or in our last answer."""
    if not has_cue("with_them", wish.text):
        return None
    answer = turn.last_reply.text if turn.last_reply and turn.follows_an_answer else ""
    return find_person(turn.settings, wish.background) or find_person(turn.settings, answer)


def _person_so_far(view: ReadView, booking: BookingDraft, old: Appointment | None) -> str:
    """The key of the person whom "someone else" rules out."""
    card = pending_proposal(view.context.session, view.context.customer_id)
    if booking.asking in ("card", "time") and card and isinstance(plan := card.plan, BookPlan):
        return plan.people[0]
    return booking.person or booking.suggested or (old.parts[0].person.key if old else "")
