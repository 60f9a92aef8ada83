"""Tables that were typed as lines of text, with tabs, spaces or bars between their cells."""

import re

from knowledge.blocks import Row, Table
from knowledge.columns import is_usual_name
from knowledge.private_columns import is_private_name
from knowledge.readers.cleaning import tidy
from knowledge.readers.grids import find_tables, is_value

_CELL = re.compile(r"\S+(?: {1,2}\S+)*")
_RULE = re.compile(r"[-=:+| ]*-[-=:+| ]*")


def cells_of(line: str) -> list[str]:
    if "|" in line and "\t" not in line.strip():
        return [tidy(cell) for cell in re.sub(r"^\|(.*?)\|?$", r"\1", line.strip()).split("|")]
    return [tidy(cell) for cell in _CELL.findall(line.replace("\u00a0", " "))]


def typed_tables(lines: list[str]) -> list[Table]:
    """The tables in these lines. Empty unless all have as many cells, or the first is plainly a header."""
    lines = [line for line in lines if not _RULE.fullmatch(line)]
    rows = [cells_of(line) for line in lines]
    if len(rows) == 1 and len(rows[0]) > 2 and any(map(is_value, rows[0][1:])):
        return find_tables([Row.of(1, rows[0])], has_header=False)  # the rest of a table, below a gap
    if len(rows) < 2 or min(map(len, rows)) < 2:
        return []
    names = sum(is_usual_name(cell) or is_private_name(cell) for cell in rows[0])
    is_header = names > 1 and not any(map(is_value, rows[0]))
    if len(set(map(len, rows))) > 1:
        if not is_header and not all("|" in line for line in lines):
            return []
        rows = [rows[0], *(_under(lines[0], line) for line in lines[1:])]
    return find_tables([Row.of(number, cells) for number, cells in enumerate(rows, 1)])


def _under(header: str, line: str) -> list[str]:
    """The cells of a line that leaves some out, each under its name."""
    cells, width = cells_of(line), len(cells_of(header))
    if len(cells) >= width or "|" in line:
        return cells
    if "\t" in line:
        by_tab = [tidy(cell) for cell in line.rstrip().split("\t")]
        return by_tab if len(by_tab) <= width else cells
    starts = [found.start() for found in _CELL.finditer(header)]
    placed = [""] * len(starts)
    for found in _CELL.finditer(line):
        at = min(range(len(starts)), key=lambda at: abs(starts[at] - found.start()))
        placed[at] = tidy(f"{placed[at]} {found[0]}")
    return placed
