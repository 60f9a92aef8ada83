"""Recognising the text in a picture, as plain text that the owner can correct. It needs the `ocr` extra."""

import cmath
import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from importlib.util import find_spec
from itertools import pairwise
from statistics import median
from threading import Lock
from typing import TYPE_CHECKING, Any

from knowledge.readers.cleaning import tidy
from knowledge.readers.grids import is_value
from knowledge.readers.pdf_layout import Line, TextRun, columns_of, lines_of, shared_width

if TYPE_CHECKING:
    from PIL.Image import Image

INSTALL = "pip install '.[ocr]'"
SURE = 0.92
"""The mean confidence above which a picture is taken to be the right way up."""
_NOISE = 0.5
_HEADING_SCALE = 1.45
_LETTERS = 0.7
"""The share of a box's height that its letters take."""
_STRAY = re.compile(r"\||^[.·…_]+(?!\d)|^[.·…_]{2,}|[.·…_]{2,}$")
"""Rules between cells, and the ends of a line of dots that leads to a price."""
_recognising = Lock()


@dataclass(frozen=True)
class _Box:
    text: str
    confidence: float
    corners: list[complex]
    """Clockwise from the top left."""

    @property
    def along(self) -> complex:
        return self.corners[1] - self.corners[0]

    @property
    def height(self) -> float:
        return abs(self.corners[3] - self.corners[0])


def is_installed() -> bool:
    return find_spec("rapidocr") is not None


def recognize(picture: "Image") -> tuple[str, int]:
    """The text, with bars between a table's cells, and the degrees by which the picture had to be turned."""
    tries: dict[int, list[_Box]] = {}
    for degrees in (0, 180, 90, 270):
        tries[degrees] = boxes = _boxes(picture.rotate(degrees, expand=True))
        if not boxes or _legibility(boxes) > SURE:
            break
    best = max(tries, key=lambda degrees: _legibility(tries[degrees]))
    boxes = [box for box in tries[best] if box.confidence > _NOISE]
    columns = columns_of(lines_of(_spans(boxes))) if boxes else []
    body = median([box.height * _LETTERS for box in boxes] or [0])
    return tidy("\n\n".join("\n".join(_text(lines, body)) for lines in columns)), best


@cache
def _engine() -> Any:
    from rapidocr import RapidOCR

    # Its own turning of single lines would hide that the whole page is upside down.
    options = {"Global.log_level": "error", "Global.use_cls": False, "Global.text_score": 0.0}
    return RapidOCR(params=options | {"EngineConfig.onnxruntime.intra_op_num_threads": 1})


def _boxes(picture: "Image") -> list[_Box]:
    with _recognising:
        found = _engine()(picture)
    if not getattr(found, "txts", None):
        return []
    return [
        _Box(tidy(_STRAY.sub(" ", text)), score, [complex(x, y) for x, y in corners])
        for text, score, corners in zip(found.txts, found.scores, found.boxes.tolist(), strict=True)
        if _STRAY.sub("", text).strip()
    ]


def _legibility(boxes: list[_Box]) -> float:
    """The mean confidence in a letter. A line that runs down the page counts for nothing."""
    level = (box for box in boxes if abs(box.along) > box.height or len(box.text) < 3)
    return sum(box.confidence * len(box.text) for box in level) / max(sum(len(box.text) for box in boxes), 1)


def _spans(boxes: list[_Box]) -> list[TextRun]:
    """The boxes as text runs, with the photo's slant taken out, or a price would slip to the next row."""
    turn = cmath.rect(1, -_slant(boxes))
    spans = []
    for box in boxes:
        middle, half = sum(box.corners) / 4 * turn, abs(box.along) / 2
        size = box.height * _LETTERS
        left, right = middle.real - half + size / 5, middle.real + half - size / 5
        spans.append(
            TextRun(f"{box.text} ", left, right, middle.imag - size / 2, middle.imag + size / 2, size)
        )
    return spans


def _slant(boxes: list[_Box]) -> float:
    """The angle, near that of the longest boxes, at which the most boxes stand level with a neighbour."""
    longest = sorted(boxes, key=lambda box: -abs(box.along))[: len(boxes) // 3 + 1]
    rough = median(cmath.phase(box.along) for box in longest)
    middles = [sum(box.corners) / 4 for box in boxes]
    near = median(box.height for box in boxes) / 3

    def levelness(angle: float) -> float:
        heights = sorted((middle * cmath.rect(1, -angle)).imag for middle in middles)
        return sum(max(0, near - (below - above)) for above, below in pairwise(heights))

    return max((rough + math.radians(step / 10) for step in sorted(range(-15, 16), key=abs)), key=levelness)


def _text(lines: list[Line], body: float) -> Iterator[str]:
    header: Line = []
    for above, line, below in zip([None, *lines], lines, [*lines[1:], []], strict=False):
        is_apart = above is not None and line[0].top - above[0].bottom > line[0].size * 2.5
        if len(line) > 1:
            is_new = len(line) >= len(header) or not any(is_value(span.text) for span in line)
            header = line if is_new else header
            yield " | ".join(_cells(line, header))
        elif len(header) > 2 and not is_apart and (len(below) > 1 or line[0].left > header[0].right):
            yield " | ".join(_cells(line, header))  # a title within the table, or the rest of a cell
        else:
            is_heading = line[0].size > body * _HEADING_SCALE and not is_value(line[0].text)
            yield "\n" * (is_heading or is_apart) + "# " * is_heading + line[0].text


def _cells(line: Line, columns: Line) -> list[str]:
    """The line's cells, each under its column even if some are empty."""
    if len(line) == len(columns):
        return [span.text for span in line]
    cells = [""] * len(columns)
    for span in line:
        cells[max(range(len(columns)), key=lambda at: shared_width(span, columns[at]))] += span.text
    return cells if cells[0] else ["|", *cells[1:]]  # a bar that opens a line is only a border
