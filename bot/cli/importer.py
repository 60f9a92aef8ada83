"""The command for moving in from another system."""

import sys
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from bot.cli.common import Slug, start_for, tell
from business.errors import UserError

if TYPE_CHECKING:
    from bot.admin.importer.choices import Decision
    from bot.admin.importer.lines import ImportReport, Line
    from business.settings.schema import Settings

commands = typer.Typer()

_HOW_TO_ANSWER = {
    "order": "Use --day-first or --month-first.",
    "zone": "Use --timezone, such as --timezone America/Chicago.",
    "unit": 'Use --column "HEADER=minutes" or --column "HEADER=hours".',
}
_HOW_TO_MAP = 'Use --column "HEADER=MEANING", such as "Session=date" or "Created=ignore".'

Rows = list[str] | None


def _rows(purpose: str) -> Any:
    return typer.Option(metavar="ROWS", help=purpose, rich_help_panel="Rows, such as 3,7 or Clients:3")


@commands.command("import")
def import_(
    slug: Slug,
    file: Annotated[Path, typer.Argument(help="A CSV or XLSX file of customers, or of appointments.")],
    preview: Annotated[
        bool, typer.Option("--preview", help="Show how each row is read, and change nothing.")
    ] = False,
    day_first: Annotated[
        bool | None,
        typer.Option(
            "--day-first/--month-first", help="How to read 3/4/2027, where the file does not show it."
        ),
    ] = None,
    column: Annotated[
        list[str] | None,
        typer.Option(metavar="HEADER=MEANING", help="What a column means, by its header or its number."),
    ] = None,
    timezone: Annotated[str, typer.Option(help="The time zone of the file's times.")] = "",
    skip: Annotated[Rows, _rows("Do not import these.")] = None,
    include: Annotated[
        Rows, _rows("Import these, though they are struck through or look like totals.")
    ] = None,
    join: Annotated[Rows, _rows("These are the customer that the preview names.")] = None,
    separate: Annotated[Rows, _rows("These are not that customer: give each a record of its own.")] = None,
    holder: Annotated[Rows, _rows("These own the number or email address that they share.")] = None,
    family: Annotated[Rows, _rows("Book these under the customer whose number they share.")] = None,
    update: Annotated[Rows, _rows("These change the appointment that is here.")] = None,
    add: Annotated[Rows, _rows("These are other appointments, not changes.")] = None,
) -> None:
    """Import customers and appointments. Safe to repeat. Exits 1 if some rows were left out."""
    from bot.admin.importer import run
    from bot.admin.importer.choices import Choices
    from bot.admin.importer.problems import ImportQuestion

    app, business = start_for(slug)
    try:
        data = file.read_bytes()
    except OSError as error:
        raise UserError(f"{file} cannot be read: {error.strerror}.") from None
    decided: dict[Decision, Rows] = {"skip": skip, "include": include, "join": join, "separate": separate}
    decided |= {"holder": holder, "family": family, "update": update, "add": add}
    rows = {
        name: {one.strip() for each in ids for one in each.split(",")} for name, ids in decided.items() if ids
    }
    choices = Choices(day_first, timezone, dict(map(_column, column or [])), rows)
    action, report = run.preview if preview else run.import_file, None
    while not report:
        try:
            report = action(app, business, file.name, data, choices)
        except ImportQuestion as question:
            if question.code != "order" or not sys.stdin.isatty():
                raise UserError(f"{question} {_HOW_TO_ANSWER.get(question.code, _HOW_TO_MAP)}") from None
            asked = f'Does the day come first in "{question.values["value"]}"?'
            choices = replace(choices, day_first=typer.confirm(asked, None, err=True))
    _show(report, business.settings, preview)
    if report.having("problem"):
        raise typer.Exit(1)


def _column(given: str) -> tuple[str, str]:
    name, _, meaning = given.rpartition("=")
    if not name.strip():
        raise UserError(f'"{given}" does not say what a column means. {_HOW_TO_MAP}')
    return name.strip(), meaning.strip().lower().replace("-", "_")


def _show(report: "ImportReport", settings: "Settings", preview: bool) -> None:
    for table in report.tables:
        used = [
            f"{one.label}={one.meaning}" + " (hidden)" * one.hidden
            for one in table.columns
            if one.meaning != "ignore"
        ]
        if table.has_customers:
            tell(f"Columns{' of ' + table.sheet if table.sheet else ''}: {', '.join(used)}")
    for zone in report.zones:
        tell(f"Times are read in {zone}, and shown in {settings.zone}.")
    for line in report.lines:
        if preview and line.plan:
            typer.echo(_describe(line, settings))
        if said := [line.problem] if line.problem else line.notices:
            options = " or ".join(f"--{option} {line.id}" for option in dict.fromkeys(line.options))
            where = f"{line.sheet + ', row' if line.sheet else 'Row'} {line.number}"
            tell(f"{where}: {' '.join(map(str, said))}" + (f" [{options}]" if options else ""))
    for label, names in (("Columns", report.unused_columns), ("Tables", report.skipped_tables)):
        if names:
            tell(f"{label} not used: {', '.join(names)}")
    typer.echo(
        f"{'Would add' if preview else 'Added'} customers: {report.customers}, "
        f"appointments: {report.appointments}. Rows already here: {len(report.having('known'))}, "
        f"left out: {len(report.having('problem'))}."
    )
    if changed := report.having("changed"):
        typer.echo(f"Rows with changes: {len(changed)}.")


def _describe(line: "Line", settings: "Settings") -> str:
    assert line.who and line.plan
    cells = [line.outcome, line.who.name, line.who.phone, line.who.email]
    if booking := line.plan.target or line.booking:
        start, end = (moment.astimezone(settings.zone) for moment in (booking.start, booking.end))
        cells += [
            f"{start:%Y-%m-%d %H:%M}-{end:%H:%M}",
            " + ".join(service.name for service in booking.services),
            booking.person.name if booking.person else "",
            booking.status,
        ]
    return "\t".join(cells)
