"""Word documents, with tracked changes as accepted and without hidden or struck-out text."""

import io
import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

import docx
from docx.oxml.ns import qn
from docx.oxml.parser import parse_xml

from knowledge.blocks import MINOR, Block, Heading, Item, Paragraph, Row
from knowledge.lines import bullet, count_words, is_question, is_title
from knowledge.readers.cleaning import tidy
from knowledge.readers.footers import footer_facts
from knowledge.readers.grids import find_tables, names_private_column
from knowledge.readers.limits import MAX_COLUMNS, check_archive, check_grid, check_length
from knowledge.readers.markup import with_address
from knowledge.readers.text_tables import cells_of, typed_tables

_MARKS = {"tab": "\t", "ptab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
_WRAPPERS = ("sdt", "sdtContent", "ins", "moveTo", "smartTag", "customXml", "fldSimple")
_FIELD_LINK = re.compile(r'HYPERLINK\s+"([^"]+)"')

Element = Any
"""python-docx reads neither text boxes, content controls nor tracked insertions, so its XML is walked."""


def read(data: bytes) -> list[Block]:
    check_archive(data, "Word", ".docx")
    document = docx.Document(io.BytesIO(data))
    check_length(len(_all_text(document.element)))
    reader = _Reader(document)
    blocks = list(reader.blocks(document.element.body))
    margins: list[Block] = []
    for relation in document.part.rels.values():
        if relation.reltype.endswith(("/header", "/footer")):
            part: Any = relation.target_part
            reader.relations = part.rels
            margins += [block for block in reader.blocks(part.element) if block not in margins]
    return blocks + footer_facts(margins)


def _tag(element: Element) -> str:
    return str(element.tag).rpartition("}")[2]


def _all_text(element: Element) -> str:
    return "".join(text.text or "" for text in element.iter(qn("w:t")))


def _children(element: Element) -> Iterator[Element]:
    for child in element:
        if _tag(child) in _WRAPPERS:
            yield from _children(child)
        else:
            yield child


def _paragraphs(element: Element) -> Iterator[Element]:
    """A cell's own, and those of any table inside it."""
    for child in _children(element):
        yield from _paragraphs(child) if _tag(child) in ("tbl", "tr", "tc") else [child]


def _value(element: Element, path: str) -> str | None:
    """A property's value: "1" if it is only present, and None if it is absent."""
    found = None if element is None else element.find("/".join(qn(f"w:{step}") for step in path.split("/")))
    return None if found is None else str(found.get(qn("w:val"), "1"))


def _is_on(value: str | None) -> bool:
    return value not in (None, "0", "false", "off")


class _Reader:
    def __init__(self, document: Any) -> None:
        self.relations = document.part.rels
        self.styles = {style.get(qn("w:styleId")): style for style in document.styles.element}
        self.footnotes: dict[str, str] = {}
        self.numbered: set[tuple[str | None, str | None]] = set()
        self.counts: Counter[tuple[str, int]] = Counter()
        for relation in self.relations.values():
            if relation.reltype.endswith("/footnotes"):
                for note in parse_xml(relation.target_part.blob):
                    self.footnotes[note.get(qn("w:id"), "")] = _all_text(note).strip()
            elif relation.reltype.endswith("/numbering"):
                self.note_numbering(relation.target_part.element)
        sizes: Counter[str | None] = Counter()
        for run in document.element.body.iter(qn("w:r")):
            sizes[_value(run, "rPr/sz")] += len(run.findtext(qn("w:t")) or "")
        self.body_size = float(max(sizes, key=sizes.__getitem__, default=None) or 22)

    def note_numbering(self, numbering: Element) -> None:
        kinds = {kind.get(qn("w:abstractNumId")): kind for kind in numbering.findall(qn("w:abstractNum"))}
        for used in numbering.findall(qn("w:num")):
            for level in kinds.get(_value(used, "abstractNumId"), ()):
                if _value(level, "numFmt") == "decimal":
                    self.numbered.add((used.get(qn("w:numId")), level.get(qn("w:ilvl"))))

    def styled(self, style_id: str | None, path: str) -> str | None:
        for _ in range(10):  # styles can be based on each other in a ring
            style = self.styles.get(style_id) if style_id else None
            if style is None or _value(style, path) is not None:
                return _value(style, path)
            style_id = _value(style, "basedOn")
        return None

    def setting(self, paragraph: Element, path: str) -> str | None:
        return _value(paragraph, path) or self.styled(_value(paragraph, "pPr/pStyle"), path)

    def blocks(self, container: Element) -> Iterator[Block]:
        tabbed: list[str] = []
        for child in _children(container):
            pieces = list(self.pieces(child)) if _tag(child) == "p" else []
            text = "".join(words for words, _ in pieces).strip()
            cells = [tidy(cell) for cell in re.split(r"\t+", text)]
            if len(cells) > 1 and len(cells[0]) > 2 and "\n" not in text and not self.is_contents(child):
                tabbed.append(text)
                continue
            yield from _tabbed(tabbed)
            tabbed = []
            if _tag(child) == "tbl":
                yield from self.table(child)
            elif _tag(child) == "p":
                if tidy(text) and not self.is_contents(child):
                    yield self.paragraph(child, pieces)
                for box in child.iter(qn("w:txbxContent")):
                    # Word saves each box twice, the second time for older versions.
                    if not any(_tag(outer) == "Fallback" for outer in box.iterancestors()):
                        yield from self.blocks(box)
        yield from _tabbed(tabbed)

    def is_contents(self, paragraph: Element) -> bool:
        return (self.setting(paragraph, "name") or "").lower().startswith("toc")

    def pieces(self, element: Element) -> Iterator[tuple[str, bool]]:
        """The text of each run, and whether it is bold."""
        address = label = ""
        for child in _children(element):
            if _tag(child) == "hyperlink":
                relation = self.relations.get(child.get(qn("r:id")))
                label = "".join(words for words, _ in self.pieces(child))
                yield with_address(label, relation.target_ref if relation else ""), False
            elif _tag(child) == "r":
                if any(_is_on(_value(child, f"rPr/{unseen}")) for unseen in ("vanish", "strike", "dstrike")):
                    continue
                words = "".join(self.text(part) for part in child)
                if link := _FIELD_LINK.search(child.findtext(qn("w:instrText")) or ""):
                    address, label = link[1], ""
                elif address and any(part.get(qn("w:fldCharType")) == "end" for part in child):
                    yield with_address(label, address), False
                    address = ""
                elif address:
                    label += words
                else:
                    bold = _value(child, "rPr/b") or self.styled(_value(child, "rPr/rStyle"), "rPr/b")
                    yield words, _is_on(bold or self.setting(element, "rPr/b"))

    def text(self, part: Element) -> str:
        if _tag(part) == "footnoteReference":
            note = self.footnotes.get(part.get(qn("w:id")))
            return f" ({note})" if note else ""
        return str(part.text or "") if _tag(part) == "t" else _MARKS.get(_tag(part), "")

    def paragraph(self, element: Element, pieces: list[tuple[str, bool]]) -> Block:
        text = tidy("".join(words for words, _ in pieces))
        style = (self.setting(element, "name") or "").lower()
        outline = int(self.setting(element, "pPr/outlineLvl") or 9)
        if named := re.fullmatch(r"heading (\d)|title", style):
            outline = int(named[1] or 0) - 1
        if outline < 9 and count_words(text) <= 35:
            return Heading(text, min(outline + 1, MINOR - 1))
        plain = next((at for at, (words, bold) in enumerate(pieces) if words.strip() and not bold), None)
        bold = tidy("".join(words for words, _ in pieces[:plain]))
        sizes = [float(_value(run, "rPr/sz") or 0) for run in element.findall(qn("w:r"))]
        if min(sizes, default=0) >= self.body_size * 1.2 and (is_title(text) or is_question(text)):
            return Heading(text, MINOR - 2 if min(sizes) >= self.body_size * 1.5 else MINOR - 1)
        listed = self.setting(element, "pPr/numPr/numId")
        if is_question(bold) or (bold == text and listed and is_title(text)):
            return Paragraph(text, bold=bold)
        if listed and listed != "0":
            depth = int(self.setting(element, "pPr/numPr/ilvl") or 0)
            self.counts[listed, depth] += 1
            self.counts[listed, depth + 1] = 0
            marker = f"{self.counts[listed, depth]}." if (listed, str(depth)) in self.numbered else "-"
            return Item(text, marker=marker, depth=depth + (style[-1:] in ("2", "3")))
        marker, rest = bullet(text)
        return Item(rest, marker=marker) if marker and bold != text else Paragraph(text, bold=bold)

    def table(self, element: Element) -> Iterator[Block]:
        lines = [row for row in _children(element) if _tag(row) == "tr" and _value(row, "trPr/del") is None]
        grid = [[cell for cell in _children(line) if _tag(cell) == "tc"] for line in lines]
        check_grid(len(grid), max(map(len, grid), default=0))
        nested = element.find(f".//{qn('w:tbl')}") is not None
        wordy = len(grid) == 1 and len(element.findall(f".//{qn('w:p')}")) > len(grid[0])
        top = [_all_text(cell) for cells in grid[:1] for cell in cells]
        is_narrow = all(len(cells) < 2 for cells in grid)
        if is_narrow or wordy or (nested and not names_private_column(top)):  # it only lays out the page
            for cell in (cell for cells in grid for cell in cells):
                yield from self.blocks(cell)
            return
        rows: list[Row] = []
        for number, (line, cells) in enumerate(zip(lines, grid, strict=True), 1):
            texts = [""] * min(int(_value(line, "trPr/gridBefore") or 0), MAX_COLUMNS)
            for cell in cells:
                paragraphs = ("".join(words for words, _ in self.pieces(p)) for p in _paragraphs(cell))
                text = tidy("\n".join(filter(str.strip, paragraphs)))
                if _value(cell, "tcPr/vMerge") in ("1", "continue") and rows:
                    text = "".join(rows[-1].cells[len(texts) : len(texts) + 1])
                span = min(int(_value(cell, "tcPr/gridSpan") or 1), MAX_COLUMNS)
                texts += [text] * (span if len(cells) > 1 else 1)
            rows.append(Row.of(number, texts))
        marked = bool(lines) and _is_on(_value(lines[0], "trPr/tblHeader"))
        yield from find_tables(rows, has_header=marked or None)


def _tabbed(lines: list[str]) -> Iterator[Block]:
    """Lines that were put in columns with the tab key."""
    rows = map(cells_of, lines)
    yield from typed_tables(lines) or (
        Paragraph(f"{first.rstrip(':')}: {', '.join(rest)}") for first, *rest in rows
    )
