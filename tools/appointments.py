"""The calendar, as tools for a model. The model passes the customer's words; code works out the dates."""

from dataclasses import replace
from datetime import datetime
from functools import partial
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from business.calendar import booking, series, waitlist
from business.calendar.attendees import as_remembered
from business.calendar.refusals import ABOUT_THE_TIME, Refused
from business.calendar.search import free_times, nearest_times
from business.calendar.tables import Appointment
from business.calendar.visits import Visit, moved_visit, wanted_parts
from business.errors import UserError
from business.settings.schema import Class, Settings
from business.when import When
from tools import usual
from tools.answers import objection, with_answers
from tools.calendar_sources import NO_APPOINTMENTS, by_day, describe, free_source, timetable_sources
from tools.host import Arguments, CustomerTool, Observation, Stopped, Tool, ToolContext
from tools.plans import BookPlan, CancelPlan, SeriesPlan
from tools.repeats import Repeats
from tools.sources import Source
from tools.when import read_argument

DAYS_LISTED = 3

_AS_LIST = BeforeValidator(lambda given: [given] if isinstance(given, str) else given)
Services = Annotated[
    list[str],
    _AS_LIST,
    Field(
        min_length=1, max_length=5, description="Names as listed. Several run back to back, for one person."
    ),
]
Person = Annotated[str, Field(description="Only if the customer asked for someone. Empty means anyone.")]
Wish = Annotated[
    str,
    Field(
        description='In plain words, without slang: "tomorrow after 3", "Friday morning", "next week", '
        '"Tuesday to Thursday". Empty means the earliest.'
    ),
]
Moment = Annotated[
    str,
    Field(
        description='Both a day and a time, though they came in different messages: "next Tuesday at 3pm", '
        "or as a tool gave them."
    ),
]
AppointmentId = Annotated[int, Field(description="As the context lists it.")]
Variants = Annotated[
    list[str],
    _AS_LIST,
    Field(
        max_length=5, description='For each service, in order, the name of its variant, or "" if it has none.'
    ),
]
TheRest = Annotated[bool, Field(description="Also the later dates of its series, if they ask for that.")]


class FindFreeTimes(Arguments):
    """Look up free start times, where the customer has not named an exact one. It holds none of them.
    Given only classes, it lists the dates of each, with the places left."""

    services: Services
    variants: Variants = []
    when: Wish = ""
    staff: Person = ""
    moving_appointment_id: Annotated[
        int, Field(description="Only when looking for a time to move one to.")
    ] = 0


class _NewVisit(Arguments):
    services: Services
    variants: Variants = []
    staff: Person = ""
    for_name: Annotated[
        str, Field(description='Only if it is for someone else or a pet: the name or, failing that, "son".')
    ] = ""
    for_kind: Annotated[str, Field(description='What they are to the customer, such as "son" or "dog".')] = ""
    also_for: Annotated[
        list[str],
        _AS_LIST,
        Field(
            max_length=20,
            description='For more places in a class, who else is coming: a name each, or "friend 2". '
            "If the customer is coming too, leave for_name empty.",
        ),
    ] = []
    answers: Annotated[
        list[str], Field(description="The customer's answers to the service's questions, in their order.")
    ] = []
    verdicts: Annotated[
        list[Literal["yes", "no", "unclear"]], Field(description="What each of those answers comes to.")
    ] = []


class BookAppointment(Repeats, _NewVisit):
    """Show the customer a card to confirm a new appointment, places in a class, or a series of either. It
    checks the time, and books nothing."""

    when: Moment


class ListMyAppointments(Arguments):
    """List this customer's upcoming appointments, as the context does. Nobody else's can be seen."""


class RescheduleAppointment(Arguments):
    """Show the customer a card to confirm moving one of their appointments."""

    appointment_id: AppointmentId
    when: Moment
    staff: Person = ""
    variants: Annotated[Variants, Field(description="Only to change them.")] = []
    with_later_dates: TheRest = False


class CancelAppointment(Arguments):
    """Show the customer a card to confirm cancelling one of their appointments."""

    appointment_id: AppointmentId
    with_later_dates: TheRest = False
    also_ids: Annotated[
        list[int], Field(max_length=50, description="Others to cancel on the same card.")
    ] = []


class JoinWaitlist(_NewVisit):
    """Put the customer on the waitlist for days that are full, if they ask for it or accept your offer.
    They are messaged if a time comes free."""

    when: Wish


class LeaveWaitlist(Arguments):
    """Take the customer off the waitlist. Their appointments are not affected."""


def find_free_times(context: ToolContext, given: FindFreeTimes) -> Observation:
    settings, when = _settings(context), _read(context, given.when)
    if given.moving_appointment_id:
        old = _own(context, given.moving_appointment_id)
        visit = moved_visit(settings, old, given.staff, by_staff=False, variants=given.variants)
    else:
        visit = Visit(
            wanted_parts(settings, given.services, given.staff, given.variants), context.customer_id
        )
    if all(isinstance(part.service, Class) for part in visit.parts):
        return _timetables(context, visit, when)
    if starts := free_times(context.session, context.business, visit, when, context.now, days=DAYS_LISTED):
        last = starts[-1].date()
        is_cut = len({start.date() for start in starts}) == DAYS_LISTED and last != when.last_day
        habits = _as_usual(context, visit, given.staff, when, starts)
        lead = f"{habits}Free start times for {_title(context, visit)}:"
        source = free_source(lead, starts, "\nLater days were not searched." if is_cut else "")
        return Observation("", sources=[source])
    return _nearest(context, visit, when, f"Nothing is free then{_which_days(when)}.")


def book_appointment(
    context: ToolContext, given: BookAppointment
) -> BookPlan | SeriesPlan | Stopped | Observation:
    visit, when = _new_visit(context, given), _read(context, given.when)
    visit = visit if given.staff else usual.preferring(context, visit)
    if isinstance(obstacle := objection(context, visit), Stopped):
        return obstacle
    if when.at and (days := given.series_days(when, partial(_read, context))):
        return obstacle or SeriesPlan.arranged(context, visit, days, when.at)
    if isinstance(plan := _plan(context, visit, when), Observation) or not obstacle:
        return plan
    start = plan.start.astimezone(_settings(context).zone)
    return replace(
        obstacle, sources=[free_source(f"The time is free for {_title(context, visit)}:", [start])]
    )


def list_my_appointments(context: ToolContext, _given: ListMyAppointments) -> Observation:
    coming = booking.upcoming(context.session, context.customer_id, context.now)
    return Observation("", sources=[describe(_settings(context), one) for one in coming] or [NO_APPOINTMENTS])


def reschedule_appointment(
    context: ToolContext, given: RescheduleAppointment
) -> BookPlan | SeriesPlan | Observation:
    settings, old = _settings(context), _own(context, given.appointment_id)
    was = old.starts_at.astimezone(settings.zone)
    visit = moved_visit(settings, old, given.staff, by_staff=False, variants=given.variants)
    when = When(day=was.date()).updated(_read(context, given.when))
    if given.with_later_dates and len(rest := series.rest_of(context.session, old, context.now)) > 1:
        moving, days, at = series.shifted(settings, rest, _start(context, when))
        return SeriesPlan.arranged(context, visit, days, at, moving)
    return _plan(context, visit, when)


def cancel_appointment(context: ToolContext, given: CancelAppointment) -> CancelPlan:
    named = [_own(context, one) for one in (given.appointment_id, *given.also_ids)]
    if given.with_later_dates:
        named += [later for one in named for later in series.rest_of(context.session, one, context.now)]
    first, *also = dict.fromkeys(one.id for one in named)
    plan = CancelPlan(appointment_id=first, also=also)
    plan.check(context)
    return plan


def join_waitlist(context: ToolContext, given: JoinWaitlist) -> Stopped | Observation:
    visit, when = _new_visit(context, given), _read(context, given.when)
    if obstacle := objection(context, visit):  # without the answers, a yes to an offer would be refused
        return obstacle
    waitlist.join(context.session, context.business, visit, when, context.now)
    done = f"The customer is now on the waitlist for {_title(context, visit)}{_which_days(when)}."
    return Observation(
        "",
        sources=[
            Source("done", f"{done} Nothing is booked. They are told if a time comes free.", "waitlisted")
        ],
    )


def leave_waitlist(context: ToolContext, _given: LeaveWaitlist) -> Observation:
    waitlist.leave(context.session, context.customer_id)
    # The same words whether or not they were on it, so that a turn that is resumed makes the same request.
    return Observation(
        "", sources=[Source("done", "The customer is now not on the waitlist.", "left_waitlist")]
    )


def unused_arguments(settings: Settings) -> set[str]:
    """The arguments that mean nothing at this business, and so are not shown to a model."""
    needed = {
        "variants": any(one.variants for one in settings.services),
        "also_for": bool(settings.classes),
        "verdicts": any(question.has_rule for one in settings.offered for question in one.questions),
    }
    return {name for name, is_needed in needed.items() if not is_needed}


def _new_visit(context: ToolContext, given: _NewVisit) -> Visit:
    name, kind, *others = (
        " ".join(one.split())[:60] for one in (given.for_name, given.for_kind, *given.also_for)
    )
    parts = wanted_parts(_settings(context), given.services, given.staff, given.variants)
    visit = Visit(parts, context.customer_id, name, for_kind=kind, also_for=tuple(others))
    return with_answers(context, as_remembered(context.session, visit), given.answers, given.verdicts)


def _timetables(context: ToolContext, visit: Visit, when: When) -> Observation:
    sources: list[Source] = []
    for one in (replace(visit, parts=(part,)) for part in visit.parts):
        found = timetable_sources(context, one, when)
        if not any(source.starts for source in found):
            found += _nearest(context, one, when, f"No place is free then{_which_days(when)}.").sources
        sources += found
    return Observation("For a date that is full, offer the waitlist.", sources=sources)


def _title(context: ToolContext, visit: Visit) -> str:
    return " and ".join(
        part.title
        + (f" with {part.people[0].name}" if _settings(context).staff and len(part.people) == 1 else "")
        for part in visit.parts
    )


def _settings(context: ToolContext) -> Settings:
    return context.business.settings


def _own(context: ToolContext, appointment_id: int) -> Appointment:
    return CancelPlan(appointment_id=appointment_id).check(context)


def _read(context: ToolContext, words: str) -> When:
    when = read_argument(words, context.now, _settings(context), context.language)
    if when.invalid:
        raise UserError("That date or time does not exist. Ask the customer what they meant.")
    if words and not when:
        raise UserError("No day or time was found in those words. Give plainer ones, or ask the customer.")
    return when


def _start(context: ToolContext, when: When) -> datetime:
    if not when.day or when.last_day or not when.at:
        raise UserError('"when" must give one day and one time. Use find_free_times, or ask the customer.')
    return datetime.combine(when.day, when.at, _settings(context).zone)


def _plan(context: ToolContext, visit: Visit, when: When) -> BookPlan | Observation:
    start = _start(context, when)
    try:
        return BookPlan.arranged(context, visit, start)
    except Refused as refusal:
        if refusal.code not in ABOUT_THE_TIME:
            raise
        taken = _nearest(context, visit, when, f"Not {start:%A %Y-%m-%d %H:%M}. {refusal}")
        return replace(taken, is_error=True)


def _as_usual(context: ToolContext, visit: Visit, staff: str, when: When, starts: list[datetime]) -> str:
    visit = visit if staff else usual.preferring(context, visit)
    theirs = usual.with_their_person(context, visit, when, starts)
    liked = usual.at_their_time_of_day(context, visit, when, theirs or starts)
    person = _settings(context).person(visit.prefer) if theirs else None
    habits = [f"with {person.name}" if person else "", "at their time of day" if liked else ""]
    return (
        f"As usual for them, {' and '.join(filter(None, habits))}:\n{by_day(liked or theirs)}\n"
        if any(habits)
        else ""
    )


def _nearest(context: ToolContext, visit: Visit, when: When, why: str) -> Observation:
    starts = nearest_times(context.session, context.business, visit, when, context.now, count=4)
    lead = (
        f"The nearest free times for {_title(context, visit)}:" if starts else "No other time is free either."
    )
    advice = "Offer these." if starts else "Offer the waitlist, or a person."
    return Observation(advice, sources=[free_source(f"{why} {lead}", starts, name="nearest")])


def _which_days(when: When) -> str:
    days = [f"{day:%A %Y-%m-%d}" for day in (when.day, when.last_day) if day]
    return f" ({' to '.join(days)})" if days else ""


TOOLS: tuple[CustomerTool, ...] = (
    Tool("find_free_times", "read", FindFreeTimes, find_free_times),
    Tool("book_appointment", "confirm", BookAppointment, book_appointment),
    Tool("list_my_appointments", "read", ListMyAppointments, list_my_appointments),
    Tool("reschedule_appointment", "confirm", RescheduleAppointment, reschedule_appointment),
    Tool("cancel_appointment", "confirm", CancelAppointment, cancel_appointment),
    Tool("join_waitlist", "write", JoinWaitlist, join_waitlist),
    Tool("leave_waitlist", "write", LeaveWaitlist, leave_waitlist),
)
