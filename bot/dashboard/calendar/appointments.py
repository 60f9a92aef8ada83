"""One appointment: making it, and everything that staff can do with it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import date, datetime, timedelta
from typing import Any

from flask import Blueprint, flash, render_template, request
from flask.typing import ResponseReturnValue
from flask_babel import gettext as _
from sqlalchemy import select
from sqlalchemy.orm import Session

from bot.appointments.notices import change_notices
from bot.appointments.reach import best_address, lock_bookings, lock_chats
from bot.appointments.reminders import reminders_of
from bot.appointments.staff import Done
from bot.appointments.waitlist_offers import close_entry
from bot.conversations.chats import Chat
from bot.core.app import Transaction
from bot.dashboard.calendar.customer_fields import chosen_customer, customer_context
from bot.dashboard.calendar.forms import (
    announce,
    asked_answers,
    asked_day,
    asked_moment,
    asked_note,
    asked_services,
    asked_visit,
    staff_actions,
    visit_context,
)
from bot.dashboard.context import (
    asked_text,
    audit,
    changing_business,
    current_application,
    current_business,
    load_owned,
    owned,
)
from bot.dashboard.formats import local, moment, today
from bot.dashboard.responses import back, explain, flashing_errors, redirect_to
from business.calendar import booking
from business.calendar.away import UNDER_ABSENCE
from business.calendar.conflicts import Checker
from business.calendar.search import free_times
from business.calendar.tables import ACTIVE, Absence, Appointment, WaitlistEntry
from business.calendar.visits import Visit, moved_visit
from business.customers import Address, Customer
from business.errors import UserError
from business.when import When

pages = Blueprint("appointments", __name__, url_prefix="/appointments")


@pages.get("/<int:appointment_id>")
def show(appointment_id: int) -> str:
    app, business = current_application(), current_business()
    with app.read() as session:
        appointment = owned(session, Appointment, appointment_id)
        chats = select(Chat.id).join(Chat.address).where(Address.customer_id == appointment.customer_id)
        over = select(Absence).join(Appointment, UNDER_ABSENCE)
        address = best_address(app, session, business, appointment.customer_id)
        return render_template(
            "calendar/appointment.html",
            appointment=appointment,
            conflicts=Checker(session, business).conflicts([appointment], app.clock()),
            reminder=reminders_of(session, [appointment.id]).get(appointment.id),
            notices=change_notices(session, appointment),
            chat_id=session.scalar(chats.order_by(Chat.last_message_at.desc()).limit(1)),
            absence=session.scalar(over.where(Appointment.id == appointment.id).limit(1)),
            unreachable=address if isinstance(address, str) else None,
        )


@pages.route("/new", methods=["GET", "POST"])
def new() -> ResponseReturnValue:
    if customer_id := request.values.get("customer", type=int):
        load_owned(Customer, customer_id)
    if request.method == "POST":
        with flashing_errors():
            start, visit = _asked_start(), asked_visit()
            with current_application().transaction() as tx:
                chosen = chosen_customer(tx)
                _take_off_waitlist(tx, chosen.customer_id)
                done = staff_actions(tx).create(
                    chosen.customer_id,
                    asked_services(),
                    start,
                    person=request.form.get("person", ""),
                    for_name=chosen.for_name,
                    answers=asked_answers(visit),
                    note=asked_note(),
                )
            announce(done, " ".join([_("The appointment is booked."), *chosen.news]))
            return _to_its_day(done)
    with current_application().read() as session:
        return render_template(
            "calendar/new.html",
            entry=_asked_entry(session, customer_id),
            **visit_context(),
            **customer_context(session),
            **_free_times(session, asked_visit, today()),
        )


@pages.route("/<int:appointment_id>/move", methods=["GET", "POST"])
def move(appointment_id: int) -> ResponseReturnValue:
    person = request.values.get("person", "")
    if request.method == "POST":
        with flashing_errors():
            with _changing_as_shown(appointment_id) as tx:
                _take_off_waitlist(tx, owned(tx.session, Appointment, appointment_id).customer_id)
                done = staff_actions(tx).move(appointment_id, _asked_start(), person=person)
            announce(done, _("The appointment is moved."))
            return _to_its_day(done)
    with current_application().read() as session:
        appointment = owned(session, Appointment, appointment_id)
        people = {part.person.key for part in appointment.parts if not part.person.archived}
        if "person" not in request.values and len(people) == 1:
            person = people.pop()
        times = _free_times(
            session,
            lambda: moved_visit(current_business().settings, appointment, person, by_staff=True),
            max(today(), local(appointment.starts_at).date()),
        )
        entry = _asked_entry(session, appointment.customer_id)
        return render_template(
            "calendar/move.html", appointment=appointment, person=person, entry=entry, **times
        )


@pages.post("/<int:appointment_id>/cancel")
def cancel(appointment_id: int) -> ResponseReturnValue:
    message = asked_text("message", 500)
    unsent = _("Not sent to the customer: “%(message)s”", message=message) if message else ""
    try:
        with _changing_as_shown(appointment_id) as tx:
            done = staff_actions(tx).cancel(appointment_id, message=message)
            if unsent and done.told not in ("told", "held"):
                done.appointment.note = f"{done.appointment.note}\n{unsent}".strip()
    except UserError as error:
        flash(f"{explain(error)} {unsent}".strip(), "error")
        return back()
    declined = done.appointment.status == "declined"
    announce(done, _("The request is declined.") if declined else _("The appointment is cancelled."))
    return back()


@pages.post("/<int:appointment_id>/approve")
def approve(appointment_id: int) -> ResponseReturnValue:
    with _changing_as_shown(appointment_id) as tx:
        done = staff_actions(tx).approve(appointment_id)
    announce(done, _("The request is approved."))
    return back()


@pages.post("/<int:appointment_id>/no-show")
def no_show(appointment_id: int) -> ResponseReturnValue:
    with _changing_as_shown(appointment_id) as tx:
        done = staff_actions(tx).mark_no_show(appointment_id)
    announce(done, _("It is marked as a no-show."))
    return back()


@pages.post("/<int:appointment_id>/no-show/undo")
def undo_no_show(appointment_id: int) -> ResponseReturnValue:
    load_owned(Appointment, appointment_id)
    announce(staff_actions().undo_no_show(appointment_id), _("It is no longer marked as a no-show."))
    return back()


@pages.post("/<int:appointment_id>/keep")
def keep(appointment_id: int) -> ResponseReturnValue:
    """Make a test booking a real one."""
    with changing_business() as (tx, business):
        appointment = owned(tx.session, Appointment, appointment_id)
        booking.check_changeable(business, appointment, tx.now, by_staff=True)
        appointment.lapses_at = None
        audit(tx, "Kept a test booking", appointment=appointment_id)
    return back(_("It is kept as a real appointment."))


@pages.app_template_filter()
def appointment_version(appointment: Appointment) -> str:
    """A fingerprint of the status, time, services and people. Forms send it back as "seen"."""
    parts = [f"{part.service.id}:{part.person.id}" for part in appointment.parts]
    return " ".join([appointment.status, str(int(appointment.starts_at.timestamp())), *parts])


@contextmanager
def _changing_as_shown(appointment_id: int) -> Iterator[Transaction]:
    """A transaction that is refused if the appointment has changed since the page showed it."""
    with current_application().transaction() as tx:
        session, business = tx.session, current_business()
        lock_bookings(tx, business, owned(session, Appointment, appointment_id).customer_id)
        appointment = booking.get_appointment(session, business, appointment_id, customer_id=None)
        seen = request.form.get("seen")
        if seen and appointment.status in ACTIVE and seen != appointment_version(appointment):
            raise UserError(
                _(
                    "Not done: the appointment has changed meanwhile. It is now %(what)s on %(when)s.",
                    what=appointment.title,
                    when=moment(appointment.starts_at),
                )
            )
        yield tx


def _asked_start() -> datetime:
    return asked_moment(asked_day(), request.form.get("other_time") or request.form.get("time", ""))


def _asked_entry(session: Session, customer_id: int | None) -> WaitlistEntry | None:
    """The waitlist entry that the form was opened from, if it is still there."""
    theirs = select(WaitlistEntry).filter_by(business_id=current_business().id, customer_id=customer_id)
    wanted = request.values.get("entry", type=int)
    return next((entry for entry in session.scalars(theirs) if entry.id == wanted), None)


def _take_off_waitlist(tx: Transaction, customer_id: int) -> None:
    if entry := _asked_entry(tx.session, customer_id):
        lock_chats(tx, customer_id)
        close_entry(tx, current_business(), entry.id)


def _free_times(session: Session, make_visit: Callable[[], Visit], usual_day: date) -> dict[str, Any]:
    """For times.html: the day's free starts or, if it has none, the next days that have some."""
    business, now, day = current_business(), current_application().clock(), usual_day
    try:
        day, visit = asked_day(default=usual_day), make_visit()
        starts = free_times(session, business, visit, When(day), now)
        ahead = When(day, max(day, today()) + timedelta(days=60))
        later = [] if starts else free_times(session, business, visit, ahead, now, days=3)
    except UserError as error:
        return {"day": day, "starts": [], "later_days": [], "refusal": explain(error)}
    return {
        "day": day,
        "at_once": _free_now(session, visit, now) if day == today() else None,
        "starts": starts,
        "later_days": sorted({start.date() for start in later}),
    }


def _free_now(session: Session, visit: Visit, now: datetime) -> datetime | None:
    """This minute, if the visit could start in it. A walk-in does not wait for the next start time."""
    start = local(now).replace(second=0, microsecond=0)
    try:
        booking.arrange(session, current_business(), visit, start, now)
    except UserError:
        return None
    return start


def _to_its_day(done: Done) -> ResponseReturnValue:
    day = local(done.appointment.starts_at).date()
    return redirect_to("calendar.index", day=day, _anchor=f"appointment-{done.appointment.id}")
