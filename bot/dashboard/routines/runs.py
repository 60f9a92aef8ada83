"""One run: its report, and what happened to each recipient."""

from typing import Any

from flask import Blueprint, abort, render_template
from sqlalchemy import select
from sqlalchemy.orm import Session, selectinload

from bot.dashboard.assistant.wording import TROUBLES
from bot.dashboard.context import current_application, current_business, current_user, owned
from bot.dashboard.formats import current_translator, local
from bot.dashboard.routines import labels
from bot.routines import digest, instruction, team
from bot.routines.gate import waits
from bot.routines.tables import ReportCopy, RoutineContact, Run
from bot.staff.assistant.history import cards_of
from bot.staff.tables import EFFECT
from business.customers import Customer

pages = Blueprint("runs", __name__, url_prefix="/routines/runs")

MOST_CONTACTS_SHOWN = 1500
RELOAD_SECONDS = 3


@pages.get("/<int:run_id>")
def show(run_id: int) -> tuple[str, dict[str, str]]:
    app = current_application()
    with app.read() as session:
        run = owned(session, Run, run_id)
        if run.routine.kind == "instruction" and current_user().role != "owner":
            abort(403)  # it was answered with an owner's tools
        contacts = (
            select(RoutineContact)
            .filter_by(run_id=run.id)
            .options(
                selectinload(RoutineContact.customer).selectinload(Customer.addresses),
                selectinload(RoutineContact.message),
            )
            .order_by(RoutineContact.outcome == "skipped", RoutineContact.id)
        )
        is_waiting = run.status == "running" and waits(run.routine, current_business(), app.clock())
        page = render_template(
            "routines/run.html",
            run=run,
            labels=labels,
            is_waiting=is_waiting,
            contacts=session.scalars(contacts.limit(MOST_CONTACTS_SHOWN)).all(),
            copies=session.scalars(select(ReportCopy).filter_by(run_id=run.id).order_by(ReportCopy.id)).all(),
            **_report(session, run),
        )
    return page, {"Refresh": str(RELOAD_SECONDS)} if run.status == "running" and not is_waiting else {}


def _report(session: Session, run: Run) -> dict[str, Any]:
    lines = team.lines_of(session, run)
    if run.routine.kind == "digest" and run.reported_at:
        return {
            "report": digest.word(current_translator(), local(run.started_at).date(), lines, with_names=True)
        }
    if not (question := instruction.question_of(session, run)):
        return {}
    answer = question.detail("answer")
    return {
        "report": answer.get("text"),
        "is_forgotten": bool(question.outcome and not question.events),
        "doubts": answer.get("doubts"),
        "refusals": answer.get("refusals"),
        "trouble": TROUBLES.get(question.outcome) if question.outcome and run.reason == "no_answer" else None,
        "steps": question.tool_calls,
        "proposed": cards_of(session, question),
        "effects": [EFFECT.validate_python(line.details) for line in lines if line.section == "effect"],
    }
