"""Importing a spreadsheet. The file stays in the form from the preview on, and is never stored."""

from flask import Blueprint, render_template, request

from bot.dashboard.context import (
    audit,
    current_business,
    current_desk,
    explain,
    owner_only,
)
from bot.dashboard.languages import N_
from business.errors import Mistake

pages = owner_only(Blueprint("importing", __name__, url_prefix="/customers/import"))


@pages.route("", methods=["GET", "POST"])
def index() -> str:
    report = question = refusal = None
    importing = "import" in request.form
    if request.method == "POST":
        from bot.importing import run  # its readers are slow to load, and rarely needed
        from bot.importing.problems import Problem

        day_first = {"day": True, "month": False}.get(request.form.get("first", ""))
        try:
            if not (upload := request.files.get("file")) or not upload.filename:
                raise Mistake(N_("Choose a file first."))
            action = run.import_file if importing else run.preview
            report = action(
                current_desk(), current_business(), upload.filename, upload.read(), day_first=day_first
            )
        except Mistake as mistake:
            asks = isinstance(mistake, Problem) and mistake.code == "order"
            question, refusal = (explain(mistake), None) if asks else (None, explain(mistake))
    if report and importing:
        with current_desk().change() as change:
            audit(change, "Imported a file", customers=report.customers, appointments=report.appointments)
    return render_template(
        "customers/import.html",
        report=report,
        question=question,
        refusal=refusal,
        imported=report and importing,
        explain=explain,
    )
