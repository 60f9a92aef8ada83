"""A PDF's tables: those drawn with rules, and those that only line their cells up."""

from itertools import pairwise
from statistics import median_high
from typing import Any

from pdfplumber.page import Page

from knowledge.blocks import Row
from knowledge.lines import count_words, is_title
from knowledge.readers.grids import find_tables, is_value
from knowledge.readers.pdf_layout import Line, TextRun, is_inside, join_lines, lines_of, shared_width, text_of


def with_ruled_tables(page: Page, spans: list[TextRun]) -> list[TextRun]:
    """The spans, with one for each ruled table in place of its words."""
    # A drawing can have thousands of edges, and looking for cells among them takes minutes.
    for table in page.find_tables() if len(page.edges) < 3000 else []:
        rows = _ruled_rows(table, spans)
        wordiest = max((count_words(cell) for row in rows for cell in row.cells), default=0)
        if sum(sum(map(bool, row.cells)) > 1 for row in rows) < 2 or wordiest >= 150:
            continue
        left, top, right, bottom = table.bbox
        found = find_tables(rows)
        if not any(found[0].header):  # it may stand above the rules
            near = [span for span in spans if is_inside(span, (left, top - 25, right, top))]
            above = lines_of(near)[-1] if near else []
            if len(above) == len(rows[0].cells) > 1 and not _has_value(above):
                found, top = find_tables([Row.of(0, [span.text for span in above]), *rows]), above[0].top
        spans = [span for span in spans if not is_inside(span, (left, top, right, bottom))]
        spans.append(TextRun("", left, right, top, bottom, 0, tables=tuple(found)))
    return spans


def _ruled_rows(table: Any, spans: list[TextRun]) -> list[Row]:
    rows: list[Row] = []
    above: dict[int, tuple[str, float]] = {}
    """By column, the last cell's text and its lower edge, which a merged cell has in a later row."""
    for number, row in enumerate(table.rows, 1):
        cells = []
        for at, box in enumerate(row.cells):
            if box:
                lines = lines_of([span for span in spans if not span.tables and is_inside(span, box)])
                if sum(is_value(line[-1].text) for line in lines) > 1:
                    return []  # one frame around many rows, which their positions tell apart
                if [len(line) for line in lines] == [len(row.cells)] and not any(row.cells[1:]):
                    cells = [span.text for span in lines[0]]  # a shaded header with no rules in it
                    break
                above[at] = (join_lines([text_of(line) for line in lines]), box[3])
            text, bottom = above.get(at, ("", 0))
            cells.append(text if bottom > row.bbox[1] + 1 else "")
        rows.append(Row.of(number, cells))
    return rows


def aligned_rows(lines: list[Line]) -> tuple[list[Row], int]:
    """The table without rules that the lines open with, if any, and how many lines it takes."""
    parts = [_run(lines)]
    titles: list[TextRun] = []
    used = len(parts[0])
    while parts[0] and _opens_section(lines[used - 1 :], header=lines[0]):
        titles.append(lines[used][0])
        parts.append(_run(lines[used + 1 :]))
        used += 1 + len(parts[-1])
    if sum(len(line) > 1 for line in lines[:used]) < 2:
        return [], 0
    columns = max(lines[:used], key=len)
    cells = [_cells(group, columns) for group in _by_row(parts[0])]
    for title, part in zip(titles, parts[1:], strict=True):
        cells.append([title.text.rstrip(":") + ":", *[""] * (len(columns) - 1)])
        cells += (_cells(group, columns) for group in _by_row(part))
    return [Row.of(number, row) for number, row in enumerate(cells, 1)], used


def _run(lines: list[Line]) -> list[Line]:
    """The first lines, for as long as each has several cells or is the rest of a cell."""
    run: list[Line] = []
    for line in lines:
        close = bool(run) and _is_close(run[-1], line)
        wraps = (
            close and not line[0].tables and (line[0].text[:1].islower() or line[0].left >= run[0][0].right)
        )
        if not (wraps or (len(line) > 1 and (close or not run))):
            break
        if len(run) == 1 and _is_title_over(run[0], line):
            break
        run.append(line)
    return run


def _is_title_over(first: Line, second: Line) -> bool:
    """Whether the first line is a title, which looks like a header if it has a date beside it."""
    if len(first) == len(second) > 2:
        return False
    askew = len(first) < len(second) and not _has_value(second) and not _stand_in_columns(first, second)
    return askew or second[0].size < first[0].size * 0.8


def _stand_in_columns(cells: Line, columns: Line) -> bool:
    return all(any(shared_width(cell, column) > 0 for column in columns) for cell in cells)


def _opens_section(lines: list[Line], header: Line) -> bool:
    """Whether the second line is a title within the table, so that the header holds below it too."""
    if len(lines) < 3 or len(header) < 2 or _has_value(header):
        return False
    above, title, below = lines[:3]
    if len(title) > 1 or not is_title(title[0].text) or len(below) < 3 or not _has_value(below):
        return False
    named = len(below) <= len(header) + 1 and _stand_in_columns(below[1:], header)
    return named and _is_close(above, title) and _is_close(title, below)


def _by_row(run: list[Line]) -> list[list[Line]]:
    """Group lines into rows at the widest gaps, as a wrapped cell may reach above its row or below."""
    gaps = [0, *(below[0].top - above[0].bottom for above, below in pairwise(run))]
    full = [at for at, line in enumerate(run) if len(line) > 1]
    starts = []
    for above, below in pairwise(full):
        widest = max(gaps[above + 1 : below + 1])
        starts.append(max(at for at in range(above + 1, below + 1) if gaps[at] > widest - 1))
    # Where several cells wrap, as names of columns do, their second lines look like a row, but sit closer.
    usual = median_high([gaps[at] for at in starts] or [0])
    starts = [
        at for at in starts if gaps[at] > usual - 2 or gaps[at] > run[at][0].size / 2 or _has_value(run[at])
    ]
    return [run[start:end] for start, end in pairwise([0, *starts, len(run)])]


def _cells(lines: list[Line], columns: Line) -> list[str]:
    cells: list[list[str]] = [[] for _ in columns]
    for line in lines:
        for at, span in enumerate(line):
            shared = [shared_width(span, column) for column in columns]
            cells[at if len(line) == len(columns) else shared.index(max(shared))].append(span.text)
    return [join_lines(cell) for cell in cells]


def _is_close(above: Line, line: Line) -> bool:
    return line[0].top - above[0].bottom < line[0].size * 2.5


def _has_value(line: Line) -> bool:
    return any(is_value(span.text) for span in line)
