"""Tools that propose a change to the calendar."""

from datetime import datetime
from functools import partial
from typing import Annotated

from pydantic import Field

from bot.staff.callers import StaffContext
from bot.staff.plans import calendar as plans
from bot.staff.tools.common import AppointmentId, Id, StaffTool, Tell
from bot.staff.tools.days import DayAndTime, DaysInWords, End, Start, moment_of, span_in, when_in
from business.calendar import booking, series
from business.calendar.attendees import as_remembered
from business.calendar.refusals import ABOUT_THE_TIME, Refused
from business.calendar.search import nearest_times
from business.calendar.visits import Visit, moved_visit, person_called, wanted_parts
from business.customers import customer_with_phone, get_customer
from business.errors import UserError
from business.phones import parse_phone
from business.when import When
from tools.appointments import Services, Variants
from tools.calendar_sources import by_day
from tools.host import Arguments
from tools.plans import SkippedDate
from tools.repeats import Repeats

TheRest = Annotated[bool, Field(description="Also the later dates of its series.")]


class BookForCustomer(Repeats):
    """Propose a new appointment, places in a class or a series, as a card for a person to approve. Give
    customer_id from find_customer or, only if that finds nobody, the new customer's name and phone. Staff are
    not held to the notice period or the booking horizon, but opening hours and other appointments bind
    everyone. A series leaves out the dates that are not free, and the card lists them."""

    services: Services
    variants: Variants = []
    when: DayAndTime
    customer_id: Annotated[Id | None, Field(description="From find_customer.")] = None
    new_customer_name: str = ""
    new_customer_phone: str = ""
    staff: Annotated[str, Field(description="Who should do it. Empty means anyone who is free.")] = ""
    for_name: Annotated[
        str, Field(max_length=60, description="Who is coming, if it is not the customer.")
    ] = ""
    for_kind: Annotated[
        str, Field(max_length=60, description='What they are to the customer, such as "son" or "dog".')
    ] = ""
    also_for: Annotated[
        list[Annotated[str, Field(max_length=60)]],
        Field(max_length=50, description="For more places in a class, a name for each."),
    ] = []
    note: Annotated[
        str, Field(description="For staff only. Put here any answers given to the service's questions.")
    ] = ""
    tell_customer: Tell = True


class MoveAppointment(Arguments):
    """Propose moving an appointment to another time, another person or both, as a card for a person to
    approve. A time alone keeps the day, and a day alone keeps the time. Moving a request approves it."""

    appointment_id: AppointmentId
    when: DayAndTime = ""
    staff: Annotated[str, Field(description="Empty keeps the same person if they are free.")] = ""
    variants: Annotated[Variants, Field(description="Only to change them.")] = []
    with_later_dates: TheRest = False
    tell_customer: Tell = True


class CancelForCustomer(Arguments):
    """Propose cancelling an appointment, or declining a request, as a card for a person to approve."""

    appointment_id: AppointmentId
    message: Annotated[str, Field(description="Added to what the customer is told, in their language.")] = ""
    with_later_dates: TheRest = False
    tell_customer: Tell = True


class ApproveRequest(Arguments):
    """Propose accepting an appointment that is awaiting approval, as a card for a person to approve."""

    appointment_id: AppointmentId
    with_later_dates: TheRest = False


class MarkArrived(Arguments):
    """Propose recording that these customers came, as a card for a person to approve."""

    appointment_ids: Annotated[list[Id], Field(min_length=1, max_length=100, description="From get_classes.")]


class MarkNoShow(Arguments):
    """Propose recording that a customer did not come, as a card for a person to approve."""

    appointment_id: AppointmentId


class BlockTime(Arguments):
    """Propose stopping new bookings for a time, as a card for a person to approve. Appointments that are
    already there stay, and nobody is told. If someone is off and their customers need other times, use
    report_absence."""

    days: DaysInWords
    start: Start = ""
    end: End = ""
    staff: Annotated[str, Field(description="Whose time. Empty blocks the whole business.")] = ""
    note: Annotated[str, Field(max_length=200, description="Why, for staff only.")] = ""


class UnblockTime(Arguments):
    """Propose opening a blocked time again, as a card for a person to approve."""

    block_id: Annotated[Id, Field(description="From get_schedule.")]


def book_appointment(context: StaffContext, given: BookForCustomer) -> plans.StaffBookPlan:
    customer_id, is_new = given.customer_id, bool(given.new_customer_name or given.new_customer_phone)
    if bool(customer_id) == is_new:
        raise UserError("Give either customer_id, from find_customer, or a new customer's name and phone.")
    if customer_id:
        get_customer(context.session, context.business, customer_id)
    elif given.new_customer_phone:
        phone = parse_phone(given.new_customer_phone, context.settings.country)
        if known := customer_with_phone(context.session, context.business, phone):
            raise UserError(f"Customer {known.id} has that number already. Book with their customer_id.")
    parts = wanted_parts(context.settings, given.services, given.staff, given.variants)
    visit = Visit(
        parts,
        customer_id,
        given.for_name,
        by_staff=True,
        for_kind=given.for_kind,
        also_for=tuple(given.also_for),
    )
    visit = as_remembered(context.session, visit)
    when, skipped = when_in(context, given.when), []
    if when.at and (days := given.series_days(when, partial(when_in, context))):
        found = series.preview(context.session, context.business, visit, days, when.at, context.now)
        series.check_any_free(found)
        dates = [(one.start, [part.person.key for part in one.placements]) for one in found if one.placements]
        skipped = [SkippedDate.of(one.start, one.refusal, None) for one in found if one.refusal]
    else:
        dates = [_arrange(context, visit, when)]
    (start, people), *later = dates
    return plans.StaffBookPlan(
        customer_id=customer_id,
        new_name=given.new_customer_name,
        new_phone=given.new_customer_phone,
        services=[part.service.key for part in parts],
        people=people,
        start=start,
        later=later,
        skipped=skipped,
        variants=[part.variant_name for part in visit.parts],
        for_name=visit.for_name,
        for_kind=visit.for_kind,
        also_for=given.also_for,
        note=given.note,
        tell=given.tell_customer,
    )


def move_appointment(
    context: StaffContext, given: MoveAppointment
) -> plans.StaffMovePlan | plans.MoveRestPlan:
    old = booking.get_appointment(context.session, context.business, given.appointment_id, customer_id=None)
    was = old.starts_at.astimezone(context.settings.zone)
    visit = moved_visit(context.settings, old, given.staff, by_staff=True, variants=given.variants)
    when = When(was.date(), at=was.time()).updated(when_in(context, given.when))
    if given.with_later_dates:
        return plans.MoveRestPlan(
            appointment_id=old.id,
            person=person_called(context.settings, given.staff).key if given.staff else "",
            start=moment_of(context, when),
            variants=given.variants,
            tell=given.tell_customer,
        )
    start, people = _arrange(context, visit, when)
    if start == was and people == [part.person.key for part in old.parts] and visit.title == old.title:
        raise UserError("That is where the appointment is already. Give another time or another person.")
    return plans.StaffMovePlan(
        appointment_id=old.id, people=people, start=start, variants=given.variants, tell=given.tell_customer
    )


def cancel_appointment(_context: StaffContext, given: CancelForCustomer) -> plans.StaffCancelPlan:
    return plans.StaffCancelPlan(
        appointment_id=given.appointment_id,
        message=given.message,
        rest=given.with_later_dates,
        tell=given.tell_customer,
    )


def approve_request(_context: StaffContext, given: ApproveRequest) -> plans.ApproveRequestPlan:
    return plans.ApproveRequestPlan(appointment_id=given.appointment_id, rest=given.with_later_dates)


def mark_arrived(_context: StaffContext, given: MarkArrived) -> plans.ArrivalsPlan:
    return plans.ArrivalsPlan(appointment_ids=list(dict.fromkeys(given.appointment_ids)))


def mark_no_show(_context: StaffContext, given: MarkNoShow) -> plans.NoShowPlan:
    return plans.NoShowPlan(appointment_id=given.appointment_id)


def block_time(context: StaffContext, given: BlockTime) -> plans.BlockTimePlan:
    start, end = span_in(context, given.days, given.start, given.end)
    person = person_called(context.settings, given.staff).key if given.staff else ""
    return plans.BlockTimePlan(start=start, end=end, person=person, note=given.note)


def unblock_time(_context: StaffContext, given: UnblockTime) -> plans.UnblockTimePlan:
    return plans.UnblockTimePlan(block_id=given.block_id)


def _arrange(context: StaffContext, visit: Visit, when: When) -> tuple[datetime, list[str]]:
    """The start, and who would do each part. A refusal of the time lists the nearest free ones."""
    start = moment_of(context, when)
    try:
        placements = booking.arrange(context.session, context.business, visit, start, context.now)
    except Refused as refusal:
        if refusal.code not in ABOUT_THE_TIME:
            raise
        nearest = nearest_times(context.session, context.business, visit, when, context.now, count=4)
        others = f"The nearest free times:\n{by_day(nearest)}" if nearest else "No other time is free either."
        raise UserError(f"Not {start:%A %Y-%m-%d %H:%M}. {refusal}\n{others}") from None
    return placements[0].start, [placed.person.key for placed in placements]


TOOLS = (
    StaffTool("book_appointment", "confirm", BookForCustomer, book_appointment),
    StaffTool("move_appointment", "confirm", MoveAppointment, move_appointment),
    StaffTool("cancel_appointment", "confirm", CancelForCustomer, cancel_appointment),
    StaffTool("approve_request", "confirm", ApproveRequest, approve_request),
    StaffTool("mark_arrived", "confirm", MarkArrived, mark_arrived),
    StaffTool("mark_no_show", "confirm", MarkNoShow, mark_no_show),
    StaffTool("block_time", "confirm", BlockTime, block_time),
    StaffTool("unblock_time", "confirm", UnblockTime, unblock_time),
)
