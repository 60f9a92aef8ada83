"""Importing a spreadsheet. The file stays in the form from the preview on, and is never stored."""

from math import ceil
from typing import TYPE_CHECKING, Any, get_args
from zoneinfo import available_timezones

from flask import Blueprint, render_template, request
from flask_babel import gettext as _
from flask_babel import pgettext

from bot.admin.importer.choices import Choices, Decision
from bot.admin.importer.problems import ImportQuestion
from bot.dashboard.context import audit, current_application, current_business, owner_only
from bot.dashboard.formats import moment
from bot.dashboard.responses import explain
from business.errors import UserError

if TYPE_CHECKING:
    from bot.admin.importer.lines import ImportReport
    from bot.admin.importer.stored import State

pages = owner_only(Blueprint("importing", __name__, url_prefix="/customers/import"))

ROWS_A_PAGE = 100
_MOST_PRESSING_FIRST = ("problem", "changed", "new", "skipped", "known")


@pages.route("", methods=["GET", "POST"])
def index() -> str:
    report = question = refusal = None
    importing, choices = "import" in request.form, _choices()
    if request.method == "POST":
        from bot.admin.importer import run  # its readers are slow to load, and rarely needed

        try:
            if not (upload := request.files.get("file")) or not upload.filename:
                raise UserError(_("Choose a file first."))
            action = run.import_file if importing else run.preview
            report = action(
                current_application(), current_business(), upload.filename, upload.read(), choices, _describe
            )
        except ImportQuestion as asked:
            question = asked
        except UserError as error:
            refusal = explain(error)
    if report and importing:
        with current_application().transaction() as tx:
            counts = {"customers": report.customers, "appointments": report.appointments}
            audit(tx, "Imported a file", **counts, changed=len(report.having("changed")))
    return render_template(
        "customers/import.html",
        report=report,
        question=question,
        refusal=refusal,
        imported=report and importing,
        tables=report.tables if report else question and question.tables,
        choices=choices,
        zones=[(zone, zone) for zone in sorted(available_timezones()) if "/" in zone]
        if request.files
        else [],
        **(_page(report, whole=importing) if report else {}),
    )


def _choices() -> Choices:
    form = request.form
    return Choices(
        {"day": True, "month": False}.get(form.get("first", "")),
        form.get("zone", ""),
        {
            name.removeprefix("column:"): value
            for name, value in form.items()
            if name.startswith("column:") and value
        },
        {decision: set(form.getlist(decision)) for decision in get_args(Decision)},
    )


def _page(report: "ImportReport", whole: bool) -> dict[str, Any]:
    """One page of rows, problems first. After an import the file is gone, so there is one long page."""
    lines = sorted(
        report.lines,
        key=lambda line: (
            not line.problem and not line.decisions,
            line.outcome == "known",
            not line.notices,
            _MOST_PRESSING_FIRST.index(line.outcome),
        ),
    )
    size = 10 * ROWS_A_PAGE if whole else ROWS_A_PAGE
    last = ceil(len(lines) / size)
    page = 1 if whole else min(max(request.form.get("page", 1, type=int), 1), last)
    shown = set(lines[(page - 1) * size : page * size])
    return {"lines": [line for line in report.lines if line in shown], "page": page, "last_page": last}


def _describe(state: "State") -> str:
    status = {
        "requested": _("Awaiting approval"),
        "awaiting_payment": _("Awaiting its deposit"),
        "booked": pgettext("appointment", "Booked"),
        "cancelled": pgettext("appointment", "Cancelled"),
        "declined": pgettext("appointment", "Declined"),
        "no_show": _("No-show"),
    }[state.status]
    minutes = _("%(count)s min", count=round((state.end - state.start).total_seconds() / 60))
    return " · ".join([moment(state.start), minutes, *state.names(current_business().settings), status])
