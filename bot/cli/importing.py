"""The command for moving in from another system."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from bot.cli.common import Slug, start_for, tell
from business.errors import Mistake

if TYPE_CHECKING:
    from bot.importing.run import Line
    from business.settings import Settings

commands = typer.Typer()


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
) -> None:
    """Import customers and appointments. Safe to repeat. Exits 1 if some rows were left out."""
    from bot.importing import run
    from bot.importing.problems import Problem

    desk, business = start_for(slug)
    try:
        data = file.read_bytes()
    except OSError as error:
        raise Mistake(f"{file} cannot be read: {error.strerror}.") from None
    action = run.preview if preview else run.import_file
    try:
        report = action(desk, business, file.name, data, day_first=day_first)
    except Problem as problem:
        if problem.code != "order":
            raise
        if not sys.stdin.isatty():
            raise Mistake(f"{problem} Use --day-first or --month-first.") from None
        question = f'Does the day come first in "{problem.values["value"]}"?'
        report = action(desk, business, file.name, data, day_first=typer.confirm(question, None, err=True))

    for line in report.lines:
        if line.problem:
            tell(f"{line.sheet + ', row' if line.sheet else 'Row'} {line.number}: {line.problem}")
        elif preview:
            typer.echo(_describe(line, business.settings))
    for label, names in (("Columns", report.unused_columns), ("Tables", report.skipped_tables)):
        if names:
            tell(f"{label} not used: {', '.join(names)}")
    typer.echo(
        f"{'Would add' if preview else 'Added'} customers: {report.customers}, "
        f"appointments: {report.appointments}. Rows already here: {len(report.having('known'))}, "
        f"left out: {len(report.having('problem'))}."
    )
    if report.having("problem"):
        raise typer.Exit(1)


def _describe(line: "Line", settings: "Settings") -> str:
    assert line.who
    cells = [line.outcome, line.who.name, line.who.phone, line.who.email]
    if booking := line.booking:
        start, end = (moment.astimezone(settings.zone) for moment in (booking.start, booking.end))
        services = " + ".join(service.name for service in booking.services)
        cells += [
            f"{start:%Y-%m-%d %H:%M}-{end:%H:%M}",
            services,
            booking.person.name if booking.person else "",
        ]
        cells.append(booking.status)
    return "\t".join(cells)
