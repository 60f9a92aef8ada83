"""One appointment: making it, and everything that staff can do with it."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from datetime import date, datetime, timedelta
from functools import partial
from typing import Any

from flask import Blueprint, flash, g, redirect, render_template, request
from flask.typing import ResponseReturnValue
from flask_babel import gettext as _
from sqlalchemy import select
from sqlalchemy.orm import Session

from bot.appointments.news import Done
from bot.appointments.notices import change_notices
from bot.appointments.reach import best_address, lock_bookings, lock_chats
from bot.appointments.reminders import reminders_of
from bot.appointments.waitlist_offers import close_entry
from bot.calendar_sync.before_booking import look_again
from bot.conversations.chats import Chat
from bot.core.app import Transaction
from bot.dashboard.calendar.classes import session_url
from bot.dashboard.calendar.customer_fields import chosen_customer, customer_context
from bot.dashboard.calendar.forms import (
    MAX_TEXT,
    announce,
    asked_answers,
    asked_day,
    asked_dependant,
    asked_note,
    asked_variants,
    asked_visit,
    staff_actions,
    visit_context,
)
from bot.dashboard.calendar.preview import INTERVALS, Preview, asked_start, asked_time
from bot.dashboard.context import (
    asked_text,
    audit,
    changing_business,
    current_application,
    current_business,
    load_owned,
    owned,
)
from bot.dashboard.edits import edited
from bot.dashboard.formats import local, moment, short_day, today
from bot.dashboard.languages import N_
from bot.dashboard.responses import back, explain, flashing_errors, redirect_to
from business.calendar import booking, series
from business.calendar.away import UNDER_ABSENCE
from business.calendar.conflicts import Checker
from business.calendar.prices import is_starting_price
from business.calendar.search import free_times
from business.calendar.tables import ACTIVE, Absence, Appointment, WaitlistEntry
from business.calendar.visits import Visit, is_place, moved_visit
from business.customers import Address, Customer
from business.errors import UserError
from business.hours import WEEKDAYS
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
            later=_later(session, appointment),
            is_class=_is_class(appointment),
            is_due=booking.is_due(business.settings, appointment.starts_at, app.clock()),
            is_starting_price=is_starting_price,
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
            asked_start()  # a missing time is said first
            visit = asked_visit()
            look_again(current_application(), current_business())
            with current_application().transaction() as tx:
                chosen = chosen_customer(tx)
                _take_off_waitlist(tx, chosen.customer_id)
                lock_bookings(tx, current_business(), chosen.customer_id)
                visit = replace(
                    visit,
                    customer_id=chosen.customer_id,
                    for_name=chosen.for_name,
                    answers=asked_answers(visit),
                )
                preview = Preview.asked(tx.session, visit)
                preview.check_shown()
                done = staff_actions(tx).create_all(series.free_dates(preview.dates), note=asked_note())
            news = _news(done, _("The appointment is booked."), N_("Appointments booked: %(count)s."))
            announce(done, " ".join([news, *chosen.news]))
            _warn_of_skipped([one for one in preview.dates if one.refusal])
            return _to_its_day(done)
    with current_application().read() as session:
        make_visit = partial(asked_visit, asked_dependant(session))
        return render_template(
            "calendar/new.html",
            entry=_asked_entry(session, customer_id),
            intervals=INTERVALS,
            weekdays=WEEKDAYS,
            **visit_context(session),
            **customer_context(session),
            **_free_times(session, make_visit, today()),
            **_preview(session, make_visit),
        )


@pages.route("/<int:appointment_id>/move", methods=["GET", "POST"])
def move(appointment_id: int) -> ResponseReturnValue:
    person = request.values.get("person", "")
    if request.method == "POST":
        look_again(current_application(), current_business())
        with flashing_errors():
            with _changing_as_shown(appointment_id) as tx:
                appointment = owned(tx.session, Appointment, appointment_id)
                _take_off_waitlist(tx, appointment.customer_id)
                visit, moving = _moved(appointment, person), _moving(tx.session, appointment)
                Preview.asked(tx.session, visit, moving).check_shown()
                actions, variants = staff_actions(tx), [part.variant_name for part in visit.parts]
                action = actions.move_rest if moving[1:] else actions.move
                done = action(appointment_id, asked_start(), person=person, variants=variants)
            announce(done, _news(done, _("The appointment is moved."), N_("Appointments moved: %(count)s.")))
            _warn_of_skipped(done.skipped)
            return _to_its_day(done)
    with current_application().read() as session:
        appointment = owned(session, Appointment, appointment_id)
        people = {part.person.key for part in appointment.parts if not part.person.archived}
        if "person" not in request.values and len(people) == 1 and not _is_class(appointment):
            person = people.pop()
        make_visit = partial(_moved, appointment, person)
        return render_template(
            "calendar/move.html",
            appointment=appointment,
            person=person,
            variants=_variants(appointment),
            later=_later(session, appointment),
            entry=_asked_entry(session, appointment.customer_id),
            **_free_times(session, make_visit, max(today(), local(appointment.starts_at).date())),
            **_preview(session, make_visit, _moving(session, appointment)),
        )


@pages.post("/<int:appointment_id>/edit")
def edit(appointment_id: int) -> ResponseReturnValue:
    """Change the note, and the answers to the service's questions. The customer is not told."""
    with flashing_errors():
        with _changing_as_shown(appointment_id) as tx:
            appointment = owned(tx.session, Appointment, appointment_id)
            appointment.answers = {
                question: _edited_text(f"answer-{at}", answer)
                for at, (question, answer) in enumerate(appointment.answers.items())
            }
            appointment.note = _edited_text("note", appointment.note)
            audit(tx, "Changed an appointment's note or answers", appointment=appointment_id)
        flash(_("Saved."))
        return redirect_to("appointments.show", appointment_id=appointment_id)
    return show(appointment_id), 422


def _edited_text(name: str, stored: str) -> str:
    """What customers wrote may already be longer than staff may type."""
    limit = max(MAX_TEXT, len(stored))
    if len(text := edited(name, stored)) > limit:
        raise UserError(_("That is too long. Keep it under %(count)s characters.", count=limit))
    return text


@pages.post("/<int:appointment_id>/cancel")
def cancel(appointment_id: int) -> ResponseReturnValue:
    message = asked_text("message", 500)
    unsent = _("Not sent to the customer: “%(message)s”", message=message) if message else ""
    try:
        with _changing_as_shown(appointment_id) as tx:
            done = staff_actions(tx).cancel(appointment_id, message=message, rest="rest" in request.form)
            if unsent and done.told not in ("told", "held"):
                done.appointment.note = f"{done.appointment.note}\n{unsent}".strip()
    except UserError as error:
        flash(f"{explain(error)} {unsent}".strip(), "error")
        return back()
    declined = done.appointment.status == "declined"
    news = _("The request is declined.") if declined else _("The appointment is cancelled.")
    announce(done, _news(done, news, N_("Appointments cancelled: %(count)s.")))
    return back()


@pages.post("/<int:appointment_id>/approve")
def approve(appointment_id: int) -> ResponseReturnValue:
    with _changing_as_shown(appointment_id) as tx:
        done = staff_actions(tx).approve(appointment_id, rest="rest" in request.form)
    announce(done, _news(done, _("The request is approved."), N_("Requests approved: %(count)s.")))
    return back()


@pages.post("/<int:appointment_id>/arrive")
def arrive(appointment_id: int) -> ResponseReturnValue:
    load_owned(Appointment, appointment_id)
    staff_actions().mark_arrived(appointment_id, arrived="undo" not in request.form)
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


def _is_class(appointment: Appointment) -> bool:
    return is_place(current_business().settings, appointment)


def _later(session: Session, appointment: Appointment) -> list[Appointment]:
    """The dates of its series that follow it."""
    rest = series.rest_of(session, appointment, current_application().clock())
    return [one for one in rest if one.id != appointment.id]


def _moving(session: Session, appointment: Appointment) -> list[Appointment]:
    return [appointment, *(_later(session, appointment) if "rest" in request.values else [])]


def _variants(appointment: Appointment) -> dict[str, str]:
    return asked_variants({part.service.key: part.variant for part in appointment.parts})


def _moved(appointment: Appointment, person: str) -> Visit:
    """Where the visit has one service twice, the form's one field for it leaves both as they are."""
    chosen, keys = _variants(appointment), [part.service.key for part in appointment.parts]
    variants = [
        chosen.get(key, "") if keys.count(key) == 1 else part.variant
        for key, part in zip(keys, appointment.parts, strict=True)
    ]
    return moved_visit(current_business().settings, appointment, person, by_staff=True, variants=variants)


def _preview(
    session: Session, make_visit: Callable[[], Visit], moving: Sequence[Appointment] = ()
) -> dict[str, Any]:
    """For preview.html, once a time is chosen."""
    if "refused_preview" in g or not asked_time():
        return {"preview": g.get("refused_preview")}
    try:
        return {"preview": Preview.asked(session, make_visit(), moving)}
    except UserError as error:
        return {"no_preview": explain(error)}


def _news(done: Done, of_one: str, of_several: str) -> str:
    return str(_(of_several, count=len(done.appointments))) if done.others else of_one


def _warn_of_skipped(skipped: Sequence[series.SeriesDate]) -> None:
    if days := ", ".join(short_day(one.start) for one in skipped):
        flash(_("Left out, as they were not free: %(days)s.", days=days), "warning")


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
    if _is_class(done.appointment):
        return redirect(session_url(done.appointment.parts[0].service.key, done.appointment.starts_at), 303)
    day = current_business().settings.opening_day(done.appointment.starts_at)
    return redirect_to("calendar.index", day=day, _anchor=f"appointment-{done.appointment.id}")
