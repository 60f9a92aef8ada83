"""From a PDF's lines to headings, paragraphs, lists and tables without rules."""

import re
from collections import Counter
from dataclasses import replace
from itertools import pairwise

from knowledge.blocks import MINOR, Block, Heading, Item, Paragraph, Row, Table
from knowledge.lines import bullet, count_words, ends_sentence, has_price, is_question, is_title, runs_on
from knowledge.readers.grids import find_tables, is_value
from knowledge.readers.pdf_layout import HEADING_SCALE, Line, Span, text_of

# Words that keep their hyphen when a line breaks at it, and Portuguese pronouns that follow one.
_BEFORE_HYPHEN = re.compile(
    r"\b(?:e|x|self|non|well|check|follow|walk|drop|pick|pré|pós|segunda|terça|quarta|quinta|sexta)-$",
    re.IGNORECASE,
)
_AFTER_HYPHEN = re.compile(r"(?:up|in|off|free|lhes?|feira)\b")


def join_lines(lines: list[str]) -> str:
    """One line, with the words that were hyphenated at the margin made whole."""
    text = ""
    for line in lines:
        if not re.search(r"\w-$", text[-2:]):
            text += f" {line}"
        elif line[:1].islower() and text[-2].isalpha() and not _keeps_hyphen(text, line):
            text = text[:-1] + line
        else:
            text += line
    return text.strip()


def _keeps_hyphen(above: str, line: str) -> bool:
    word = above.rpartition(" ")[2]
    return bool(_BEFORE_HYPHEN.search(word) or _AFTER_HYPHEN.match(line) or re.search(r"[-/@].", word))


class Typesetting:
    """Gathers the blocks of a document, a column at a time."""

    def __init__(self, lines: list[Line]) -> None:
        letters: Counter[float] = Counter()
        for span in (span for line in lines for span in line):
            letters[span.size] += len(span.text)
        self.body_size = max(letters, key=letters.__getitem__, default=1000)
        self.heading_sizes = sorted(
            {round(size) for size in letters if size > self.body_size * HEADING_SCALE}, reverse=True
        )
        self.blocks: list[Block] = []
        self.above: Span | None = None
        self.above_is_full = False

    def add(self, lines: list[Line], page: int) -> None:
        left = min(line[0].left for line in lines)
        right = max(line[-1].right for line in lines)
        at = 0
        while at < len(lines):
            line = lines[at]
            rows, used = _aligned(lines[at:])
            tables = list(line[0].tables) or find_tables(rows)
            for table in tables:
                self.table(replace(table, page=page))
            if not tables:
                span = _as_one(line)
                self.text(span, page, opens_column=at == 0, left=left)
                room = right - span.right
                below = lines[at + 1][0].text if at + 1 < len(lines) else "average"
                needed = (len(below.partition(" ")[0]) + 2) * span.size * 0.6
                self.above = span
                self.above_is_full = len(line) == 1 and count_words(span.text) > 3 and room < needed
            at += used or 1

    def table(self, table: Table) -> None:
        last = self.blocks[-1] if self.blocks else None
        goes_on = (
            isinstance(last, Table) and last.page != table.page and len(last.header) == len(table.header)
        )
        if isinstance(last, Table) and goes_on and not any(table.header):
            table = replace(table, header=last.header, title=last.title)
        self.blocks.append(table)
        self.above = None

    def text(self, span: Span, page: int, opens_column: bool, left: float) -> None:
        last, above = self.blocks[-1] if self.blocks else None, self.above
        if above and abs(above.size - span.size) > 1:
            above = None
        near = above is not None and not opens_column and span.top - above.bottom < span.size * 0.7
        if (
            round(span.size) in self.heading_sizes
            and count_words(span.text) <= 20
            and not has_price(span.text)
        ):
            level = min(self.heading_sizes.index(round(span.size)) + 1, MINOR - 1)
            if near and isinstance(last, Heading) and not is_question(last.text):
                self.blocks[-1] = replace(last, text=join_lines([last.text, span.text]))
            else:
                self.blocks.append(Heading(span.text, level, page))
            return
        marker, text = bullet(span.text)
        if marker and span.bold != span.text:
            self.blocks.append(Item(text, page, marker, depth=int((span.left - left) // (span.size * 1.5))))
        elif (
            not marker
            and above
            and isinstance(last, Paragraph | Item)
            and self.joins(last, above, span, near)
        ):
            if isinstance(last, Paragraph) and last.bold == last.text and span.bold:
                last = replace(last, bold=join_lines([last.bold, span.bold]))
            self.blocks[-1] = replace(last, text=join_lines([last.text, span.text]))
        elif span.text.isupper() and is_title(span.text) and len(span.text) > 3:
            self.blocks.append(Heading(span.text, MINOR, page))
        elif near and isinstance(last, Paragraph) and not span.bold:
            self.blocks[-1] = replace(last, text=f"{last.text}\n{span.text}")
        else:
            self.blocks.append(Paragraph(span.text, page, span.bold))

    def joins(self, last: Paragraph | Item, above: Span, span: Span, near: bool) -> bool:
        """Whether the line goes on from the one before it, which may be on another page."""
        if (above.bold == above.text) != bool(span.bold) and not span.text[0].islower():
            return False
        if not near:
            return span.text[0].islower() and not ends_sentence(above.text) and count_words(above.text) > 3
        hangs = isinstance(last, Item) and span.left > above.left + span.size / 3
        return (
            hangs
            or bool(re.search(r"\w-$", above.text))
            or runs_on(above.text, span.text, self.above_is_full)
        )


def _as_one(line: Line) -> Span:
    first, last = line[0], line[-1]
    text = text_of(line)
    if len(line) == 2 and is_value(last.text) and not first.text.endswith((":", ".")):
        text = f"{first.text}: {last.text}"
    return replace(first, text=text, right=last.right)


def _aligned(lines: list[Line]) -> tuple[list[Row], int]:
    """The table without rules that the lines open with, if any, and how many lines it takes."""
    run: list[Line] = []
    for line in lines:
        close = bool(run) and line[0].top - run[-1][0].bottom < line[0].size * 2.5
        wraps = (
            close and not line[0].tables and (line[0].text[:1].islower() or line[0].left >= run[0][0].right)
        )
        if not (wraps or (len(line) > 1 and (close or not run))):
            break
        if len(run) == 1 and line[0].size < run[0][0].size * 0.8:  # a title, and not the table's header
            break
        run.append(line)
    if sum(len(line) > 1 for line in run) < 2:
        return [], 0
    columns = max(run, key=len)
    rows: list[Row] = []
    for number, group in enumerate(_by_row(run), 1):
        cells: list[list[str]] = [[] for _ in columns]
        for line in group:
            for at, span in enumerate(line):
                overlaps = [min(span.right, other.right) - max(span.left, other.left) for other in columns]
                cells[at if len(line) == len(columns) else overlaps.index(max(overlaps))].append(span.text)
        rows.append(Row.of(number, [join_lines(cell) for cell in cells]))
    return rows, len(run)


def _by_row(run: list[Line]) -> list[list[Line]]:
    """A cell that wraps may reach above its row as well as below, so rows part at the widest gap."""
    full = [at for at, line in enumerate(run) if len(line) > 1]
    starts = [0]
    for above, below in pairwise(full):
        gaps = {at: run[at][0].top - run[at - 1][0].bottom for at in range(above + 1, below + 1)}
        starts.append(max(at for at, gap in gaps.items() if gap > max(gaps.values()) - 1))
    return [run[start:end] for start, end in pairwise([*starts, len(run)])]
