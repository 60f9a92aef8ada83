"""CSV and TSV, with whichever separator the owner's spreadsheet uses."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice, pairwise

from knowledge.blocks import Grid, Row, Table
from knowledge.columns import names_faq
from knowledge.readers.cleaning import file_text, tidy
from knowledge.readers.grids import HEADER_WITHIN, filled, find_tables
from knowledge.readers.limits import Refusal, check_grid

# Of two that fit equally well the earlier wins, as commas also occur in prices and sentences.
_SEPARATORS = "\t;|,"
_GUARDED = re.compile(r'="(.*)"|\'([-+=@\d].*)', re.DOTALL)
_GUARDED_INSIDE = re.compile(r"""(?<=[;\t\r\n])'(?=[ "]*[-+=@])""")


def read(data: bytes) -> list[Table]:
    rows, separator = _split(data)
    tables = find_tables(rows)
    if tables and any(tables[0].header) and tables[0].rows:
        _check_widths(rows, tables, separator)
    return tables


def read_grids(data: bytes) -> list[Grid]:
    return [Grid(_split(data)[0])]


def _split(data: bytes) -> tuple[list[Row], str]:
    """The rows, and their separator."""
    text = file_text(data)
    if text.startswith("```"):  # pasted from a chat
        text = re.sub(r"(?m)^```\w*$", "", text)
    if declared := re.match(r'"?sep=(.)"?[,;\t]*\n', text, re.IGNORECASE):
        separator, text = declared[1], "\n" + text[declared.end() :]
    else:
        separator = max(_SEPARATORS, key=lambda separator: _fit(text[:100_000], separator))
    rows: list[Row] = []
    for row in _rows(text, separator):
        rows.append(row)
        check_grid(len(rows), len(filled(row)))
    return rows, separator


def _rows(text: str, separator: str) -> Iterator[Row]:
    lines = io.StringIO(text).readlines()
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    start = 0
    try:
        for cells in reader:
            if reader.line_num - start > 1 or lines[start].count('"') % 2:
                _check_quotes(lines[start : reader.line_num], separator)
            cells = [_cell(cell) for cell in cells]
            if any(cells):
                yield Row.of(start + 1, cells)
            start = reader.line_num
    except csv.Error:
        raise Refusal(
            f'line {start + 1} opens a quotation mark (") that is not closed, or has a very long cell. '
            "Close it, or save the file again from a spreadsheet."
        ) from None


def _check_quotes(lines: list[str], separator: str) -> None:
    """Raise csv.Error for a quote left open, which would silently swallow the rows below it."""
    padding = re.compile(rf'" +(?={re.escape(separator)}|$)')
    unpadded = (padding.sub('"', line) for line in lines)
    list(csv.reader(unpadded, delimiter=separator, skipinitialspace=True, strict=True))


def _cell(cell: str) -> str:
    """The cell without the marks that keep a spreadsheet from reading text as a number or a formula."""
    cell = tidy(_GUARDED_INSIDE.sub("", cell))
    guarded = _GUARDED.fullmatch(cell)
    return cell if guarded is None else guarded[1] or guarded[2] or ""


def _fit(sample: str, separator: str) -> tuple[bool, float]:
    """Whether the separator reveals an FAQ's header, and the share of lines that it splits alike."""
    reader = csv.reader(io.StringIO(sample), delimiter=separator, skipinitialspace=True)
    rows = [cells for cells in islice(reader, 200) if any(cells)]
    widths = Counter(len(cells) for cells in rows if len(cells) > 1)
    faq = any(names_faq(cells) for cells in rows[:HEADER_WITHIN])
    return faq, max(widths.values(), default=0) / max(len(rows), 1)


def _check_widths(rows: list[Row], tables: list[Table], separator: str) -> None:
    """Refuse a row shifted by a separator in an unquoted cell: "$1,250" would be read as "$1"."""
    starts = {table.rows[0].line for table in tables if table.rows}
    width = None
    for header, row in pairwise(rows):
        width = len(header.cells) if row.line in starts else width
        if width is None or len(row.cells) <= width:
            continue
        cut_number = separator == "," and re.search(r"\d,\d{2,3}\b", ",".join(row.cells))
        if any(row.cells[width:]) or (cut_number and any(len(other.cells) == width for other in rows[1:])):
            raise Refusal(
                f"line {row.line} has more cells than the header has names. Put quotation marks around any "
                f"cell that holds {'a tab' if separator.isspace() else repr(separator)}, or name the column."
            )
