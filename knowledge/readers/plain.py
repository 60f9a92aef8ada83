"""Plain text, whose headings, lists and tables show only in how the lines are laid out."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby, pairwise

from knowledge.blocks import Block, Heading, Item, Paragraph
from knowledge.lines import ANSWERS, ASKS, bullet, count_words, is_question, is_title, runs_on, unwrap
from knowledge.readers.cleaning import file_text, tidy
from knowledge.readers.text_tables import cells_of, typed_tables

_CAPITALS, _LIKELY = 3, 4
"""The levels of headings that show only by their look."""
_RULE = re.compile(r"[-=_*~]{3,}")
_HASHES = re.compile(r"(#{1,6}) (.+?)[ #]*")
_STRUCK = re.compile(r"(?<!\S)~(?=\S)[^~\n]{1,80}(?<=\S)~(?![\w~]) ?")
_EMPHASIS = re.compile(r"(?<!\S)(\*\*?|_)(?=[^\s*_])([^\n*_]{1,300})(?<=\S)\1(?![\w*])")


def read(data: bytes) -> list[Block]:
    return read_text(file_text(data))


def read_text(text: str) -> list[Block]:
    # Text that was written for WhatsApp has its marks: *bold*, _italic_ and ~an old price~.
    text = _EMPHASIS.sub(r"\2", _STRUCK.sub("", text))
    lines = text.replace("\f", "\n\n").split("\n")
    groups = [list(group) for blank, group in groupby(lines, key=lambda line: not line.strip()) if not blank]
    blocks: list[Block] = []
    for at, group in enumerate(groups):
        last = blocks[-1] if blocks else None
        answers = isinstance(last, Paragraph | Item) and is_question(last.text)
        blocks += _group(group, may_head=not answers, is_last=at + 1 == len(groups))
    # A heading in capitals stands over others only if it has no text of its own.
    for at, (block, following) in enumerate(pairwise([*blocks, None])):
        has_text = not isinstance(following, Heading)
        if isinstance(block, Heading) and block.text.isupper() and block.level == _CAPITALS and has_text:
            blocks[at] = replace(block, level=_LIKELY)
    return blocks


def _group(lines: list[str], may_head: bool, is_last: bool) -> Iterator[Block]:
    """The blocks in a run of lines with no blank one among them."""
    body: list[str] = []
    for at, raw in enumerate(lines):
        line = tidy(raw)
        below = tidy(lines[at + 1]) if at + 1 < len(lines) else ""
        if _RULE.fullmatch(line):
            continue
        heading = _marked_heading(line, below)
        if not heading and may_head and len(cells_of(raw)) == 1 and (below or not is_last):
            heading = _likely_heading(line, below, opens=at == 0)
        if heading:
            yield from _body(body)
            yield heading
            body = []
        else:
            body.append(raw)
    yield from _body(body)


def _marked_heading(line: str, below: str) -> Heading | None:
    if hashes := _HASHES.fullmatch(line):
        return Heading(hashes[2], len(hashes[1]))
    if _RULE.fullmatch(below) and (is_title(line) or is_question(line)):
        return Heading(line, 1 if below[0] == "=" else 2)
    return None


def _likely_heading(line: str, below: str, opens: bool) -> Heading | None:
    if not is_title(line) or is_question(line) or line.endswith("!") or bullet(line)[0]:
        return None
    if line[0].islower() and (count_words(line) > 3 or not below):
        return None
    if ASKS.match(line) or ANSWERS.match(line) or runs_on(line, below, full=False):
        return None
    if line.isupper() and len(line) > 3 and not re.search(r"\d{3}", line):
        return Heading(line, _CAPITALS)
    listed = is_title(below) and count_words(below) <= 6  # like the lines of an address
    if opens and count_words(line) <= 6 and not line.endswith(":") and not listed:
        return None if re.match(r"\d", line) else Heading(line, _LIKELY)
    return None


def _body(lines: list[str]) -> Iterator[Block]:
    def columns(line: str) -> int:
        return 1 if bullet(tidy(line))[0] or ASKS.match(line) or ANSWERS.match(line) else len(cells_of(line))

    for tabular, group in groupby(lines, key=lambda line: columns(line) > 1):
        run = list(group)
        yield from (tabular and typed_tables(run)) or _prose(run)


def _prose(lines: list[str]) -> Iterator[Block]:
    runs: list[tuple[str, int, list[str]]] = []
    for raw in lines:
        marker, text = bullet(tidy(raw))
        indent = len(raw.expandtabs(4)) - len(raw.expandtabs(4).lstrip())
        if marker or not runs:
            runs.append((marker, indent, [text]))
            continue
        open_marker, open_indent, above = runs[-1]
        if not open_marker or indent > open_indent or runs_on(above[-1], text, full=len(above[-1]) > 60):
            above.append(text)
        else:
            runs.append(("", indent, [text]))
    indents = sorted({indent for marker, indent, _ in runs if marker})
    for marker, indent, run in runs:
        text = unwrap(run)
        yield Item(text, marker=marker, depth=indents.index(indent)) if marker else Paragraph(text)
