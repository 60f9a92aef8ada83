"""A file as lines, one for each of its rows but the headers."""

from bot.admin.importer.choices import ALL, Choices
from bot.admin.importer.columns import MEANINGS
from bot.admin.importer.headers import HeadedTable, column_names, find_tables
from bot.admin.importer.lines import ImportReport, Line
from bot.admin.importer.problems import ImportProblem, ImportQuestion
from bot.admin.importer.rows import Sheet
from bot.admin.importer.zones import zone_in
from business.customers import fold_name
from business.errors import UserError
from business.phones import NotAPhone
from business.settings.schema import Settings
from knowledge.readers import UnreadableFile, read_grids


def read_lines(settings: Settings, name: str, data: bytes, choices: Choices) -> ImportReport:
    """Read the file's rows. Raises ImportQuestion where it is ambiguous, and `choices` does not decide."""
    try:
        tables = find_tables(read_grids(name, data), choices)
    except UnreadableFile as error:
        raise UserError(str(error)) from None
    _check_columns(tables, choices)
    try:
        report = _read_tables(settings, tables, choices)
    except ImportQuestion as question:
        question.tables = tables
        raise
    ids = {ALL, *(line.id for line in report.lines)}
    for row_id in (one for rows in choices.rows.values() for one in rows if one not in ids):
        raise ImportProblem("no_such_row", value=row_id)
    return report


def _check_columns(tables: list[HeadedTable], choices: Choices) -> None:
    columns = [column for table in tables for column in table.columns]
    known = {name for column in columns for name in column_names(column)}
    for name, meaning in choices.columns.items():
        if fold_name(name) not in known:
            raise ImportProblem("no_such_column", value=name, known=", ".join(one.label for one in columns))
        if meaning not in MEANINGS:
            raise ImportProblem("no_such_meaning", value=meaning, known=", ".join(MEANINGS))


def _read_tables(settings: Settings, tables: list[HeadedTable], choices: Choices) -> ImportReport:
    zone = zone_in(choices.zone)
    if choices.zone and not zone:
        raise ImportQuestion("zone", value=choices.zone)
    sheets = [Sheet(table, settings, zone) for table in tables if table.has_customers]
    if not sheets:
        raise ImportQuestion("no_columns")
    if not any(sheet.table.rows for sheet in sheets):
        raise ImportProblem("no_rows")
    shown = {order for sheet in sheets for order in sheet.orders_shown()}
    day_first = shown.pop() if choices.day_first is None and len(shown) == 1 else choices.day_first
    lines = [line for sheet in sheets for line in _read_sheet(sheet, choices, day_first)]
    zones = {str(sheet.zone) for sheet in sheets if sheet.has_appointments and sheet.zone != settings.zone}
    return ImportReport(tables, lines, sorted(zones))


def _read_sheet(sheet: Sheet, choices: Choices, day_first: bool | None) -> list[Line]:
    table, lines = sheet.table, []
    for row in table.headings:
        lines.append(line := Line(table.sheet, row.line, skipped=True))
        line.tell("heading", value=" ".join(filter(None, row.cells)))
    for row in table.rows:
        lines.append(line := Line(table.sheet, row.line))
        line.decisions = choices.about(line.id)
        if choices.for_all("include") and (row.struck or table.hidden):
            line.decisions |= {"include"}
        try:
            sheet.read(row, line, day_first)
        except ImportQuestion:
            raise
        except (ImportProblem, NotAPhone) as problem:
            line.problem = problem
        if "skip" in line.decisions:
            line.skipped, line.problem, line.notices = True, None, [ImportProblem("skipped")]
    return sorted(lines, key=lambda line: line.number)
