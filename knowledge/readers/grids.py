"""Finding the tables in a grid of cells, under titles and among blank rows and columns."""

import re
from collections import Counter

from knowledge.blocks import Row, Table
from knowledge.columns import names_faq
from knowledge.lines import count_words, ends_sentence, fold, has_price, is_question

HEADER_WITHIN = 20
"""How many rows may stand above a header."""

_VALUE = re.compile(
    r"[-+(]?\d[\d\s.,:/%()h–-]*(?:[ap]m|min\w*)?|\S+@\S+\.\w+|\d.*\d ?(?:[ap]m|h)", re.IGNORECASE
)
_YEAR = re.compile(r"(?:19|20)\d\d")


def find_tables(rows: list[Row], *, sheet: str = "", has_header: bool | None = None) -> list[Table]:
    """`has_header` is whether the format marks a header row, where it can tell."""
    rows = [row for row in rows if any(row.cells)]
    tables = []
    for part in _stacked(rows):
        for side in _side_by_side(part):
            tables.append(_table(side, sheet, has_header))
    return tables


def filled(row: Row) -> list[str]:
    return [cell for cell in row.cells if cell]


def is_value(cell: str) -> bool:
    """Whether a cell holds an amount, a date or the like, and so names no column."""
    return len(cell) < 60 and not _YEAR.fullmatch(cell) and bool(_VALUE.fullmatch(cell) or has_price(cell))


def _could_be_header(row: Row) -> bool:
    cells = filled(row)
    if names_faq(cells):
        return True
    wordy = any(count_words(cell) > 8 or (count_words(cell) > 3 and is_question(cell)) for cell in cells)
    return not wordy and not any(map(is_value, cells)) and not (len(cells) == 2 and cells[0].endswith(":"))


def _stacked(rows: list[Row]) -> list[list[Row]]:
    """Split where a gap is followed by a new header, with its title if it has one."""
    starts = [0]
    for at in range(1, len(rows) - 1):
        if (
            len(filled(rows[at])) < 2
            or rows[at].line - rows[at - 1].line < 2
            and len(filled(rows[at - 1])) > 1
        ):
            continue
        start = at
        while start > starts[-1] and len(filled(rows[start - 1])) == 1:
            start -= 1
        above = rows[max(starts[-1], start - 3) : start]
        if (
            len(above) > 1
            and rows[at].line - above[-1].line > 1
            and _starts_table(above, rows[at], rows[at + 1])
        ):
            starts.append(max(start, at - 1))
    return [rows[start:end] for start, end in zip(starts, [*starts[1:], len(rows)], strict=True) if rows]


def _starts_table(above: list[Row], row: Row, below: Row) -> bool:
    if not _could_be_header(row) or sum(len(filled(earlier)) > 1 for earlier in above) < 2:
        return False
    if names_faq(row.cells):
        return any(map(is_value, above[-1].cells))
    # "Consultation, Free" among prices is a row, so the names must be ones that columns have.
    named = sum(bool(_COLUMN_NAMES & set(fold(cell).split())) for cell in row.cells)
    return named >= 2 and any(map(is_value, below.cells))


_COLUMN_NAMES = frozenset(
    """service services servico servicos servicio servicios item product produto producto treatment tratamento
    tratamiento name nome nombre price prices preco precio valor cost fee duration duracao duracion minutes
    description descricao descripcion day dia hours horario opens closes open close code codigo phone telefone
    telefono email plan plano package pacote paquete date data fecha""".split()  # noqa: SIM905
)


def _side_by_side(rows: list[Row]) -> list[list[Row]]:
    """Drop blank columns. Where one parts two tables that both hold values, split there."""
    used = sorted({at for row in rows for at, cell in enumerate(row.cells) if cell})
    runs: list[list[int]] = []
    for at in used:
        if runs and runs[-1][-1] == at - 1:
            runs[-1].append(at)
        else:
            runs.append([at])
    sides = [_columns(rows, run) for run in runs] if len(runs) > 1 else []
    if sides and all(_stands_alone(side) for side in sides):
        return sides
    return [_columns(rows, used)]


def _stands_alone(rows: list[Row]) -> bool:
    last = next((row for row in reversed(rows) if len(filled(row)) > 1), None)
    return last is not None and not is_value(last.cells[0]) and any(map(has_price, last.cells[1:]))


def _columns(rows: list[Row], wanted: list[int]) -> list[Row]:
    kept = (
        Row(
            row.line,
            [row.cells[at] if at < len(row.cells) else "" for at in wanted],
            [row.moments[at] if at < len(row.moments) else None for at in wanted],
        )
        for row in rows
    )
    return [row for row in kept if any(row.cells)]


def _first_row(rows: list[Row]) -> int:
    """Where the table proper starts."""
    top = rows[:HEADER_WITHIN]
    for at, row in enumerate(top):
        if names_faq(row.cells):
            return at
    widths = Counter(width for row in rows[:500] if (width := len(filled(row))) > 1)
    if not widths:
        return 0
    usual = max(widths, key=lambda width: (widths[width], width))
    wide = [at for at, row in enumerate(top) if len(filled(row)) >= max(2, usual * 0.6)]
    for at in wide:
        cells = filled(top[at])
        if _could_be_header(top[at]):
            return at
        if len(cells) >= usual and not cells[0].endswith(":") and any(map(has_price, cells)):
            break
    return wide[0] if wide else 0


def _table(rows: list[Row], sheet: str, has_header: bool | None) -> Table:
    start = _first_row(rows)
    above = [" ".join(dict.fromkeys(filled(row))) for row in rows[:start]]
    notes = tuple(
        line for line in above if has_price(line) or (ends_sentence(line) and count_words(line) > 3)
    )
    title = ", ".join(line for line in above if line not in notes) or sheet
    first, body = rows[start], rows[start + 1 :]
    if has_header is None:
        has_header = _could_be_header(first)
    if not has_header and not names_faq(first.cells):
        return Table(title, [""] * len(first.cells), [first, *body], sheet, notes)
    header = [" ".join(cell.split()) for cell in first.cells]
    if len(body) > 1 and _completes(first, body[0], body[1]):
        header, body = _two_tiers(header, body[0].cells), body[1:]
    return Table(title, header, [row for row in body if row.cells != first.cells], sheet, notes)


def _completes(header: Row, second: Row, third: Row) -> bool:
    """Whether the second row divides the header's columns, as "Short" and "Long" under "Price"."""
    spans = any(
        left and right in ("", left) for left, right in zip(header.cells, header.cells[1:], strict=False)
    )
    return (
        spans
        and second.cells[0] in ("", header.cells[0])
        and len(filled(second)) > 1
        and _could_be_header(second)
        and any(map(is_value, third.cells))
    )


def _two_tiers(upper: list[str], lower: list[str]) -> list[str]:
    header, over = [], ""
    for top, bottom in zip(upper, lower, strict=True):
        over = top or (over if bottom else "")
        header.append(f"{over} ({bottom})" if over and bottom and over != bottom else over or bottom)
    return header
