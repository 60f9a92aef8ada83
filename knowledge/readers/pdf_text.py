"""From a PDF's lines to headings, paragraphs, lists and tables without rules."""

import re
from collections import Counter
from dataclasses import replace

from knowledge.blocks import MINOR, Block, Heading, Item, Paragraph, Table
from knowledge.lines import bullet, count_words, ends_sentence, has_price, is_question, is_title, runs_on
from knowledge.readers.grids import find_tables, is_value
from knowledge.readers.pdf_layout import HEADING_SCALE, Line, TextRun, join_lines, text_of
from knowledge.readers.pdf_tables import aligned_rows


class BlockBuilder:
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
        self.above: TextRun | None = None
        self.above_is_full = False

    def add(self, lines: list[Line], page: int) -> None:
        left = min(line[0].left for line in lines)
        right = max(line[-1].right for line in lines)
        at = 0
        while at < len(lines):
            line = lines[at]
            rows, used = aligned_rows(lines[at:])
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
        goes_on = isinstance(last, Table) and last.page != table.page and not any(table.header)
        if isinstance(last, Table) and goes_on and len(last.header) == len(table.header):
            table = replace(table, header=last.header, title=last.title)
        self.blocks.append(table)
        self.above = None

    def text(self, span: TextRun, page: int, opens_column: bool, left: float) -> None:
        last, above = self.blocks[-1] if self.blocks else None, self.above
        if above and abs(above.size - span.size) > 1:
            above = None
        near = above is not None and not opens_column and span.top - above.bottom < span.size * 0.7
        is_large = round(span.size) in self.heading_sizes
        if is_large and count_words(span.text) <= 20 and not has_price(span.text):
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

    def joins(self, last: Paragraph | Item, above: TextRun, span: TextRun, near: bool) -> bool:
        """Whether the line goes on from the one before it, which may be on another page."""
        if (above.bold == above.text) != bool(span.bold) and not span.text[0].islower():
            return False
        if not near:
            return span.text[0].islower() and not ends_sentence(above.text) and count_words(above.text) > 3
        hangs = isinstance(last, Item) and span.left > above.left + span.size / 3
        is_hyphenated = bool(re.search(r"\w-$", above.text))
        return hangs or is_hyphenated or runs_on(above.text, span.text, self.above_is_full)


def _as_one(line: Line) -> TextRun:
    first, last = line[0], line[-1]
    text = text_of(line)
    if len(line) == 2 and is_value(last.text) and not first.text.endswith((":", ".")):
        text = f"{first.text}: {last.text}"
    return replace(first, text=text, right=last.right)
