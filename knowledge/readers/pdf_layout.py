"""From words placed on a page to lines in reading order."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby, pairwise
from statistics import fmean, median

from knowledge.blocks import Table
from knowledge.columns import is_usual_name
from knowledge.lines import bullet, count_words, has_price, is_only_price, priced_thing
from knowledge.words import pattern

HEADING_SCALE = 1.12
"""Text this much larger than the body is a heading."""
_MARKERS = ("$", "R$", "€", "£", "Q:", "A:", "P:", "R:")
_BEFORE_HYPHEN = pattern(r"(?i)\b<before_hyphen>-$")
_AFTER_HYPHEN = pattern(r"<after_hyphen>\b")


@dataclass(frozen=True)
class TextRun:
    """Words that stand close together on one line, or a whole ruled table."""

    text: str
    left: float
    right: float
    top: float
    bottom: float
    size: float
    bold: str = ""
    """The words in bold that it opens with."""
    tables: tuple[Table, ...] = ()


Line = list[TextRun]


def text_of(line: Line) -> str:
    return " ".join(span.text for span in line)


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


def lines_of(words: list[TextRun]) -> list[Line]:
    """Group words into lines, from the top down, each cut at its wide gaps."""
    lines: list[Line] = []
    for word in sorted(words, key=lambda word: word.top if word.tables else word.bottom - word.size / 2):
        first = lines[-1][0] if lines else None
        if first and not (word.tables or first.tables) and _level(first, word):
            lines[-1].append(word)
        else:
            lines.append([word])
    lines = [sorted(line, key=lambda word: word.left) for line in lines]
    joined = [_joined(line, widest_gap=1) for line in lines]
    # Cells that fill their columns stand closer than that, so the rows beside them show where to cut.
    for at, line in enumerate(lines):
        for beside in joined[max(0, at - 1) : at + 2]:
            if len(beside) > max(2, len(joined[at])) and lines_up(finer := _joined(line, 0.4), beside):
                joined[at] = finer
    return joined


def lines_up(line: Line, other: Line) -> bool:
    """Whether each span stands over or under the other's."""
    return len(line) == len(other) and all(shared_width(*pair) > 0 for pair in zip(line, other, strict=True))


def shared_width(one: TextRun, other: TextRun) -> float:
    return min(one.right, other.right) - max(one.left, other.left)


def is_inside(span: TextRun, box: tuple[float, float, float, float]) -> bool:
    left, top, right, bottom = box
    return left <= (span.left + span.right) / 2 < right and top <= (span.top + span.bottom) / 2 < bottom


def _level(one: TextRun, other: TextRun) -> bool:
    return min(one.bottom, other.bottom) - max(one.top, other.top) > min(one.size, other.size) * 0.55


def _joined(words: list[TextRun], widest_gap: float) -> Line:
    """Join the words that are less than `widest_gap` font sizes apart."""
    line = words[:1]
    for word in words[1:]:
        last = line[-1]
        gap = word.left - last.right
        is_marker = bullet(f"{last.text} x")[1] == "x" or last.text in _MARKERS
        if gap > min(last.size, word.size) * (4 if is_marker else widest_gap):
            line.append(word)
            continue
        text = last.text + (" " if gap > word.size * 0.12 else "") + word.text
        bold = text if word.bold and (last.bold == last.text or is_marker) else last.bold
        size = word.size if is_marker or len(word.text) > len(last.text) else last.size
        line[-1] = TextRun(text, last.left, word.right, min(last.top, word.top), word.bottom, size, bold)
    return line


def columns_of(lines: list[Line]) -> list[list[Line]]:
    """The runs of lines to read one after another, where a page or a part of it is set in columns."""
    gutters = sorted({round(span.left) - 2.0 for line in lines for span in line})
    runs = [(start, end, gutter) for gutter in gutters for start, end in _runs(lines, gutter)]
    for start, end, gutter in sorted(runs, key=lambda run: run[0] - run[1]):
        if _are_columns(*(sides := _sides(lines[start:end], gutter))):
            return [column for part in (lines[:start], *sides, lines[end:]) for column in columns_of(part)]
    return [lines] if lines else []


def _runs(lines: list[Line], gutter: float) -> Iterator[tuple[int, int]]:
    """The start and end of each run of lines that leave the gutter clear."""
    start = 0
    for crossed, group in groupby(lines, key=lambda line: _crosses(line, gutter)):
        run = list(group)
        end = start + len(run)
        beside = [at for at, line in enumerate(run) if line[-1].left > gutter]
        if not crossed and len(run) >= 3 and beside:
            # A heading below the right-hand column belongs to what follows the columns.
            usual = median(line[0].size for line in run)
            heads = (at for at in range(beside[-1] + 1, len(run)) if run[at][0].size > usual * HEADING_SCALE)
            yield start, start + next(heads, len(run)) if end < len(lines) else end
        start = end


def _crosses(line: Line, gutter: float) -> bool:
    """Whether the line crosses the gutter. A name and its price do, though no letter does."""
    beyond = [span for span in line if span.right > gutter]
    if beyond and beyond[0].left < gutter:
        return True
    return 0 < len(beyond) < len(line) and beyond[0].left > gutter + 20 and is_only_price(beyond[0].text)


def _sides(lines: list[Line], gutter: float) -> tuple[list[Line], list[Line]]:
    left = [[span for span in line if span.left < gutter] for line in lines]
    right = [[span for span in line if span.left >= gutter] for line in lines]
    return [line for line in left if line], [line for line in right if line]


def _are_columns(left: list[Line], right: list[Line]) -> bool:
    """Whether the sides are read one after the other. A price list is read across, or prices lose names."""
    if len(left) < 2 or len(right) < 2:
        return False

    def is_price_list(lines: list[Line]) -> bool:
        named = [bool(priced_thing(text_of(line))) and not has_price(line[0].text[:3]) for line in lines]
        return fmean(named) >= 0.4

    def is_prose(lines: list[Line]) -> bool:
        wordy = median(count_words(line[0].text) for line in lines) >= 4
        return wordy and fmean([len(line) == 1 for line in lines]) > 0.7

    def flows(lines: list[Line]) -> bool:
        return any(
            below[0].text[:1].islower() and count_words(above[0].text) > 3 for above, below in pairwise(lines)
        )

    title = right[0][0]
    titled = any(_level(title, line[0]) and line[0].size == title.size for line in left)
    if titled and title.size > right[1][0].size * HEADING_SCALE and not is_usual_name(title.text):
        return not any(is_only_price(line[0].text) for line in right)
    if is_price_list(right):
        return is_price_list(left) or (is_prose(left) and flows(left))
    if is_prose(left) and flows(left):
        return median(count_words(line[0].text) for line in right) >= 3
    level = fmean([any(_level(line[0], other[0]) for other in left) for line in right])
    return is_prose(right) and ((is_price_list(left) and flows(right)) or (is_prose(left) and level < 0.7))
