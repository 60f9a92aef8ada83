"""The list of routines, and each one's page. Staff may look and pause; the rest is for owners."""

from collections.abc import Callable
from typing import Any, cast, get_args

from flask import Blueprint, abort, render_template, request
from flask.typing import ResponseReturnValue
from flask_babel import gettext as _
from sqlalchemy import func, select

from bot.core.app import Transaction
from bot.dashboard.context import (
    current_application,
    current_business,
    current_user,
    load_owned,
    model_in_use,
    owned,
    owner_only,
    page_number,
)
from bot.dashboard.formats import current_translator
from bot.dashboard.responses import back, flashing_errors, redirect_to
from bot.dashboard.routines import forms, labels
from bot.dashboard.routines.outcomes import has_recipients, rehearsal, tallies
from bot.routines import manage
from bot.routines.permissions import NEEDS, halt_of, routines_of
from bot.routines.schedule import next_time
from bot.routines.tables import Kind, Routine, Run
from bot.staff.registry import TOOLS
from business.errors import UserError
from business.hours import WEEKDAYS
from business.users import User

pages = Blueprint("routines", __name__, url_prefix="/routines")

RUNS_A_PAGE = 20


@pages.context_processor
def _for_every_page() -> dict[str, Any]:
    settings, now = current_business().settings, current_application().clock()
    short_days = current_translator().locale.days["format"]["abbreviated"]
    return {
        "labels": labels,
        "needs_of": NEEDS,
        "tools": TOOLS,
        "has_model": bool(model_in_use()),
        "weekdays": {day: short_days[number].rstrip(".") for number, day in enumerate(WEEKDAYS)},
        "halt_of": lambda routine: halt_of(routine, routine.permission, now),
        "next_time": lambda routine: next_time(routine, settings, now),
    }


@pages.get("")
def index() -> str:
    business_id = current_business().id
    latest = (
        select(func.max(Run.id)).filter_by(business_id=business_id, is_dry=False).group_by(Run.routine_id)
    )
    with current_application().read() as session:
        last_runs = {run.routine_id: run for run in session.scalars(select(Run).where(Run.id.in_(latest)))}
        return render_template(
            "routines/index.html", routines=routines_of(session, business_id), last_runs=last_runs
        )


@pages.get("/<int:routine_id>")
def show(routine_id: int) -> str:
    page = page_number()
    newest = select(Run).order_by(Run.id.desc()).offset((page - 1) * RUNS_A_PAGE).limit(RUNS_A_PAGE + 1)
    with current_application().read() as session:
        routine = owned(session, Routine, routine_id)
        runs = session.scalars(newest.filter_by(routine_id=routine.id)).all()
        return render_template(
            "routines/show.html",
            routine=routine,
            has_recipients=has_recipients(session, routine),
            runs=runs[:RUNS_A_PAGE],
            tallies=tallies(session, runs),
            page=page,
            more=len(runs) > RUNS_A_PAGE,
        )


@pages.route("/new", methods=["GET", "POST"])
@owner_only
def new() -> ResponseReturnValue:
    if (asked := request.args.get("kind", "digest")) not in get_args(Kind):
        abort(404)
    kind = cast(Kind, asked)
    if request.method == "GET":
        return _form(kind, forms.usual_values(kind))
    with flashing_errors():
        terms = forms.read_terms(kind, request.form)
        if kind == "instruction" and not model_in_use():
            raise UserError(labels.REASONS["no_model"])
        if "dry" in request.form and kind != "instruction":
            return _try_form(terms)
        with current_application().transaction() as tx:
            routine = manage.create(tx, current_user(), terms, paused="dry" in request.form)
            run = manage.run_now(tx, current_user(), routine, dry=True) if routine.paused else None
        if run:
            return redirect_to("runs.show", _("Saved, and paused until you resume it."), run_id=run.id)
        return redirect_to(".show", _("Saved."), routine_id=routine.id)
    return _form(kind, request.form)


@pages.route("/<int:routine_id>/edit", methods=["GET", "POST"])
@owner_only
def edit(routine_id: int) -> ResponseReturnValue:
    routine = load_owned(Routine, routine_id)
    if request.method == "GET":
        return _form(routine.kind, forms.values_of(routine), routine)
    with flashing_errors():
        terms = forms.read_terms(routine.kind, request.form)
        if "dry" in request.form and routine.kind != "instruction":
            return _try_form(terms, routine)
        with current_application().transaction() as tx:
            manage.grant(tx, current_user(), owned(tx.session, Routine, routine_id), terms)
        return redirect_to(".show", _("Saved."), routine_id=routine_id)
    return _form(routine.kind, request.form, routine)


@pages.get("/<int:routine_id>/dry-run")
def dry_run(routine_id: int) -> ResponseReturnValue:
    with current_application().read() as session:
        routine = owned(session, Routine, routine_id)
        if routine.kind == "instruction":  # it costs a model's calls, so only a button starts it
            return redirect_to(".show", routine_id=routine_id)
        return render_template("routines/dry_run.html", routine=routine, tried=rehearsal(session, routine))


@pages.post("/<int:routine_id>/run")
@owner_only
def run_now(routine_id: int) -> ResponseReturnValue:
    with current_application().transaction() as tx:
        routine = owned(tx.session, Routine, routine_id)
        if (dry := "dry" in request.form) and routine.kind != "instruction":
            return redirect_to(".dry_run", routine_id=routine_id)
        run = manage.run_now(tx, current_user(), routine, dry=dry)
    return redirect_to("runs.show", run_id=run.id)


@pages.post("/<int:routine_id>/pause")
def pause(routine_id: int) -> ResponseReturnValue:
    _manage(manage.pause, routine_id)
    return back(_("Paused. What it has not sent yet will not be sent."))


@pages.post("/<int:routine_id>/resume")
@owner_only
def resume(routine_id: int) -> ResponseReturnValue:
    _manage(manage.resume, routine_id)
    return back(_("Resumed."))


@pages.post("/<int:routine_id>/revoke")
@owner_only
def revoke(routine_id: int) -> ResponseReturnValue:
    _manage(manage.revoke, routine_id)
    return back(_("Revoked. What it has not sent yet will not be sent."))


@pages.post("/<int:routine_id>/delete")
@owner_only
def delete(routine_id: int) -> ResponseReturnValue:
    _manage(manage.delete, routine_id)
    return redirect_to(".index", _("The routine is deleted."))


def _manage(action: Callable[[Transaction, User, Routine], None], routine_id: int) -> None:
    with current_application().transaction() as tx:
        action(tx, current_user(), owned(tx.session, Routine, routine_id))


def _form(kind: Kind, values: forms.Values, routine: Routine | None = None, **more: Any) -> str:
    return render_template("routines/form.html", kind=kind, values=values, routine=routine, **more)


def _try_form(terms: manage.Terms, routine: Routine | None = None) -> str:
    """Render the form again, with a preview of what the routine would do."""
    draft = manage.draft(current_business(), current_user(), terms, current_application().clock())
    with current_application().read() as session:
        return _form(terms.kind, request.form, routine, tried=rehearsal(session, draft))
