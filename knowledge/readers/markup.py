"""An HTML tree as blocks."""

import re
from dataclasses import replace
from urllib.parse import unquote

import lxml.html
from lxml import etree
from lxml.html import HtmlElement

from knowledge.blocks import MINOR, QUESTION, Block, Heading, Item, Paragraph, Row, Table
from knowledge.lines import count_words, has_price, is_question
from knowledge.readers.cleaning import tidy
from knowledge.readers.grids import find_tables, names_private_column
from knowledge.readers.limits import MAX_COLUMNS, Refusal, check_grid
from knowledge.readers.text_tables import typed_tables

HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")
# Struck-out text is an old price, and must not be quoted as if it held.
_UNREAD = frozenset(
    """head script style template svg canvas iframe object audio video select textarea
    s del strike""".split()  # noqa: SIM905
)
_INLINE = frozenset(
    """a abbr b bdi bdo big cite code data dfn em font i img ins kbd label mark nobr q samp small span
    strong sub sup time tt u var wbr""".split()  # noqa: SIM905
)
_BREAK = "\u2028"
_TALLEST = 60
"""How many levels of nested elements keep their structure."""


def parse(html: str) -> HtmlElement:
    parser = lxml.html.HTMLParser(encoding="utf-8", remove_comments=True, remove_pis=True, huge_tree=True)
    root = lxml.html.document_fromstring(f"{html}<p></p>".encode(errors="replace"), parser=parser)
    if parser.error_log.filter_from_fatals():  # the parser has stopped there, and the rest is missing
        raise Refusal("its tags are nested over the limit of 2,000 deep. Close those that were left open.")
    return root


def blocks_of(root: HtmlElement) -> list[Block]:
    _flatten(root)
    return _Walker().inside(root)


def _flatten(root: HtmlElement) -> None:
    """Unwrap the outer elements of a tree that is too deep to walk, as tags left open make it."""
    heights: dict[HtmlElement, int] = {}
    for element in reversed(list(root.iterdescendants(etree.Element))):
        heights[element] = height = 1 + max((heights.get(child, 0) for child in element), default=0)
        if height > _TALLEST and element.tag not in _UNREAD:
            if element.tag not in _INLINE:  # an empty element keeps its text apart from what is around it
                start = lxml.html.Element("hr")
                start.tail, element.text = element.text, None
                element.insert(0, start)
                element.append(lxml.html.Element("hr"))
            element.tag = "unwrapped"
    etree.strip_tags(root, "unwrapped")


def with_address(label: str, address: str) -> str:
    """A link as plain text. One that leads nowhere outside its document is only its label."""
    if contact := re.match(r"(?:mailto|tel):([^?]+)", address, re.IGNORECASE):
        address = unquote(contact[1])
        if address.lower() in label.lower() or len(re.findall(r"\d", label)) > 6:
            return label
    elif not re.match(r"https?://|www\.", address, re.IGNORECASE):
        return label
    shown = re.sub(r"^(?:https?://)?(?:www\.)?|/$", "", label.strip())
    if shown and shown == re.sub(r"^(?:https?://)?(?:www\.)?|/$", "", address):
        return label.replace(label.strip(), address)
    return f"{label.rstrip()} ({address}){label[len(label.rstrip()) :]}" if label.strip() else label


class _Walker:
    def __init__(self) -> None:
        self.blocks: list[Block] = []
        self.words: list[str] = []
        self.bold = ""
        self.lists: list[int | None] = []
        """For each open list, its next number, or None if it has bullets."""

    def flush(self) -> None:
        text = tidy(re.sub(r"[ \t\r\n]+", " ", "".join(self.words)).replace(_BREAK, "\n"))
        bold = tidy(self.bold.replace("\n", " ").replace(_BREAK, "\n"))
        for part in text.split("\n\n"):
            if re.search(r"\w", part):
                self.blocks.append(Paragraph(part, bold=bold if part.startswith(bold) else ""))
        self.words, self.bold = [], ""

    def children(self, element: HtmlElement) -> None:
        self.words.append(element.text or "")
        for child in element:
            if isinstance(child.tag, str) and child.tag not in _UNREAD:
                self.element(child)
            self.words.append(child.tail or "")

    def element(self, element: HtmlElement) -> None:
        tag = str(element.tag)
        if tag == "br":
            self.words.append(_BREAK)
        elif tag in _INLINE or ":" in tag:
            self.inline(element)
        else:
            self.flush()
            if tag in HEADINGS:
                self.blocks.append(Heading(self.text(element, links=False), int(tag[1])))
            elif tag in ("ul", "ol"):
                start = element.get("start", "1")
                self.lists.append((int(start) if start.isdecimal() else 1) if tag == "ol" else None)
                self.children(element)
                self.lists.pop()
            elif tag == "li":
                self.item(element)
            elif tag == "table":
                self.table(element)
            elif tag == "dl":
                self.definitions(element)
            elif tag == "summary":
                title = self.text(element, links=False)
                self.blocks.append(Heading(title, QUESTION if is_question(title) else MINOR))
            elif tag == "pre" and (tables := typed_tables(element.text_content().strip("\n").splitlines())):
                self.blocks += tables
            elif tag == "pre":
                self.words.append(element.text_content().replace("\n", _BREAK))
            else:
                self.children(element)
            self.flush()
            if tag == "details":
                summary = element.find("summary")
                asks = summary is not None and is_question(self.text(summary, links=False))
                self.blocks.append(Heading("", QUESTION if asks else MINOR))

    def inline(self, element: HtmlElement) -> None:
        words, start = self.words, len(self.words)
        self.children(element)
        if words is not self.words:  # it held whole paragraphs
            return
        inner = "".join(words[start:])
        if element.tag in ("b", "strong") and "".join(words[:start]).strip() == self.bold.strip():
            self.bold = "".join(words)
        elif element.tag == "a" and not (address := element.get("href", "").strip()).startswith("#"):
            words[start:] = [with_address(inner, address)]
        elif element.tag == "sup" and re.fullmatch(r"\d\d", inner) and "".join(words[:start])[-1:].isdigit():
            words[start:] = [f".{inner}"]  # raised cents
        if not element.tail and _stands_apart(element, inner):
            words.append(" ")

    def inside(self, element: HtmlElement) -> list[Block]:
        walker = _Walker()
        walker.lists = self.lists
        walker.children(element)
        walker.flush()
        return walker.blocks

    def text(self, element: HtmlElement, links: bool = True) -> str:
        if not links:
            for link in element.iter("a"):
                link.attrib.pop("href", None)
        return "\n".join(_text_of(block) for block in self.inside(element)).strip()

    def item(self, element: HtmlElement) -> None:
        number = self.lists[-1] if self.lists else None
        if number is not None:
            self.lists[-1] = number + 1
        blocks = self.inside(element)
        own = []
        while blocks and isinstance(first := blocks[0], Paragraph):
            rest = first.text.removeprefix(first.bold).strip()
            own.append(f"{first.bold}\n{rest}".strip() if is_question(first.bold) else first.text)
            blocks.pop(0)
        if own:
            marker = "-" if number is None else f"{number}."
            self.blocks.append(Item("\n".join(own), marker=marker, depth=max(0, len(self.lists) - 1)))
        self.blocks += blocks

    def definitions(self, element: HtmlElement) -> None:
        term, open_question = "", False
        for part in element.xpath("dt | dd | div/dt | div/dd"):
            if part.tag == "dt":
                term = self.text(part)
                if is_question(term):
                    self.blocks.append(Heading(term, QUESTION, asks=True))
                elif open_question:
                    self.blocks.append(Heading("", QUESTION))
                open_question = is_question(term)
            elif open_question:
                self.blocks += self.inside(part)
            elif text := self.text(part):
                self.blocks.append(Item(f"{term.rstrip(':')}: {text}" if term else text))
        if open_question:
            self.blocks.append(Heading("", QUESTION))

    def table(self, element: HtmlElement) -> None:
        lines = [row.xpath("td | th") for row in element.xpath("tr | */tr")]
        if _is_layout(element, lines):
            self.children(element)
            return
        rows: list[Row] = []
        hanging: dict[int, tuple[str, int]] = {}
        """By column, a cell from a row above, and the last row that it reaches."""
        for number, cells in enumerate(lines, 1):
            texts: dict[int, str] = {at: text for at, (text, last) in hanging.items() if last >= number}
            at = 0
            for cell in cells:
                text = self.text(cell)
                for offset in range(_span(cell, "colspan")):
                    while at in texts:
                        at += 1
                    texts[at] = text if offset == 0 or len(cells) > 1 else ""
                    hanging[at] = (texts[at], number + _span(cell, "rowspan") - 1)
                check_grid(number, at)
            rows.append(Row.of(number, [texts.get(at, "") for at in range(max(texts, default=0) + 1)]))
        first: list[HtmlElement] = next((cells for cells in lines if len(cells) > 1), [])
        marked = True if all(cell.tag == "th" for cell in first) and any(rows[0].cells) else None
        if marked is None and len(first) == 2 and first[0].tag == "th":
            marked = False
        caption = element.find("caption")
        for table in find_tables(rows, has_header=marked):
            self.blocks.append(table if caption is None else replace(table, title=self.text(caption)))


def _text_of(block: Block) -> str:
    if not isinstance(block, Table):
        return block.text
    lines = [block.header, *(row.cells for row in block.rows)]
    return "\n".join(", ".join(filter(None, cells)) for cells in lines if any(cells))


def _stands_apart(element: HtmlElement, text: str) -> bool:
    """Whether a style sheet must be parting it from the next element: <b>Cut</b><span>$30</span>."""
    beside = element.getnext()
    if beside is None or len(text.strip()) < 3 or beside.tag == "sup":
        return False
    after = beside.text_content().strip()
    if has_price(after) or has_price(text):
        return after[:1].isalpha() or has_price(after)
    classes = {element.get("class"), beside.get("class")}
    return len(classes - {None}) == 2 and (after[:1].isupper() or after[:1].isdigit()) and text[-1].isalpha()


def _span(cell: HtmlElement, name: str) -> int:
    value = cell.get(name, "").strip()
    return min(max(int(value[:6]), 1), MAX_COLUMNS // 2) if value.isdecimal() else 1


def _is_layout(table: HtmlElement, lines: list[list[HtmlElement]]) -> bool:
    """Whether the table only places things on the page."""
    if lines[1:] and names_private_column([cell.text_content().strip() for cell in lines[0]]):
        return False
    if max(map(len, lines), default=0) < 2 or table.get("role") == "presentation":
        return True
    if table.xpath(".//table | .//h1 | .//h2"):
        return True
    return len(lines) == 1 and any(count_words(cell.text_content()) > 12 for cell in lines[0])
