"""Previewing and importing a file. Bad rows are left out, and importing again takes in the changes."""

import time
import uuid
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from sqlalchemy.exc import IntegrityError

from bot.admin.importer.choices import Choices
from bot.admin.importer.lines import ImportReport, Line
from bot.admin.importer.planner import changes_a_visit, plan_lines, writing_order
from bot.admin.importer.problems import ImportProblem
from bot.admin.importer.reader import read_lines
from bot.admin.importer.stored import State
from bot.admin.importer.writer import Outdated, write_lines
from bot.core.app import App
from bot.core.leases import hold_lease, release_lease
from business.businesses import Business
from business.settings.schema import Settings

ROWS_AT_ONCE = 200
"""In one transaction, so that customers' messages are not kept waiting."""
_LEASE_SECONDS = 120

Describe = Callable[[State], str]


def preview(
    app: App, business: Business, name: str, data: bytes, choices: Choices, describe: Describe | None = None
) -> ImportReport:
    """Report what importing would do, and write nothing. `describe` words a stored appointment."""
    report = read_lines(business.settings, name, data, choices)
    describe = describe or partial(_describe, business.settings)
    return replace(report, lines=plan_lines(app, business, report.lines, choices, describe))


def import_file(
    app: App, business: Business, name: str, data: bytes, choices: Choices, describe: Describe | None = None
) -> ImportReport:
    """Import the file, in batches. It sends nothing to anyone."""
    report = read_lines(business.settings, name, data, choices)
    describe = describe or partial(_describe, business.settings)
    lease = (app, f"import:{business.id}", uuid.uuid4().hex)
    if not hold_lease(*lease, _LEASE_SECONDS):
        raise ImportProblem("busy")
    written: dict[str, Line] = {}
    try:
        for retries in reversed(range(5)):
            lines = plan_lines(app, business, report.lines, choices, describe)
            try:
                for batch in _batches([line for line in lines if line.id not in written]):
                    if written and app.engine.dialect.name == "sqlite":
                        time.sleep(0.1)  # or the web process, which polls for the lock, would never get it
                    with app.transaction() as tx:
                        write_lines(tx, business, batch)
                    written |= {line.id: line for line in batch}
                    hold_lease(*lease, _LEASE_SECONDS)
                break
            except (IntegrityError, Outdated):
                # Someone has just booked one of these times, or written for the first time.
                if not retries:
                    raise
    finally:
        release_lease(*lease)
    return replace(report, lines=[written[line.id] for line in report.lines])


def _batches(lines: list[Line]) -> list[list[Line]]:
    """The lines in batches. All changed appointments are in the first, as two may swap their times."""
    lines, first = writing_order(lines), max(ROWS_AT_ONCE, sum(map(changes_a_visit, lines)))
    return [lines[:first], *(lines[at : at + ROWS_AT_ONCE] for at in range(first, len(lines), ROWS_AT_ONCE))]


def _describe(settings: Settings, state: State) -> str:
    start, end = (moment.astimezone(settings.zone) for moment in (state.start, state.end))
    return ", ".join([f"{start:%Y-%m-%d %H:%M}-{end:%H:%M}", *state.names(settings), state.status])
