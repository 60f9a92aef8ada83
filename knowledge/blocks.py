"""Headings, paragraphs, list items and tables: what each reader makes of a file, before it is split."""

from dataclasses import dataclass
from datetime import date, datetime, time

MINOR = 7
"""The level of a heading that the format does not mark as one, such as a line in bold."""
QUESTION = 8
"""The level of a question that is not a heading."""


@dataclass(frozen=True)
class Heading:
    """A heading. One with no text only ends the section of its level."""

    text: str
    level: int
    page: int | None = None
    asks: bool = False
    """Marked as a question, whether or not it ends in a question mark."""


@dataclass(frozen=True)
class Paragraph:
    text: str
    """Line breaks that are left in it are meant."""
    page: int | None = None
    bold: str = ""
    """The words in bold that it opens with."""


@dataclass(frozen=True)
class Item:
    """One item of a list."""

    text: str
    page: int | None = None
    marker: str = "-"
    depth: int = 0


@dataclass(frozen=True)
class Row:
    line: int
    """Where the row starts in its file or sheet, from 1."""
    cells: list[str]
    """As displayed."""
    moments: list[datetime | date | time | None]
    """Beside each cell, the date or time that a workbook holds there."""
    hidden: bool = False
    struck: bool = False
    """Whether any of its cells is struck through."""
    thinned: bool = False
    """Whether cells were taken out of it, so that one left alone is no title."""

    @classmethod
    def of(cls, line: int, cells: list[str]) -> "Row":
        return cls(line, cells, [None] * len(cells))


@dataclass(frozen=True)
class Table:
    title: str
    """The lines above the header, or else the sheet's name."""
    header: list[str]
    """A column with no name has "". Every row has as many cells."""
    rows: list[Row]
    sheet: str = ""
    notes: tuple[str, ...] = ()
    """Sentences above the header."""
    page: int | None = None


@dataclass(frozen=True)
class Grid:
    """Every filled row of a sheet or a CSV file, with nothing yet taken for a title or a header."""

    rows: list[Row]
    sheet: str = ""
    hidden: bool = False
    hidden_columns: frozenset[int] = frozenset()
    """Positions in a row's cells."""


Prose = Paragraph | Item
Block = Heading | Prose | Table
