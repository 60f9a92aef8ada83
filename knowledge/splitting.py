"""Cutting a document into passages that can each be sent to a customer as they stand."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import groupby

from knowledge.blocks import Block, Heading, Item, Paragraph, Table
from knowledge.lines import (
    count_words,
    ends_sentence,
    has_price,
    is_only_price,
    is_question,
    priced_thing,
    without_leaders,
)
from knowledge.passages import Passage
from knowledge.questions import mark_questions
from knowledge.rows import AmbiguousTable, table_passages

ENOUGH_WORDS = 40
MAX_WORDS = 120
MAX_ANSWER_WORDS = 200
"""An answer was written to be read whole, so it may run longer before it is cut."""

_SENTENCE_END = re.compile(r"(?:(?<=[.!?…])|(?<=[.!?][\"”)])) (?=[\"“¿¡(]?[A-ZÀ-Ý])")
_ABBREVIATION = re.compile(r"\b(?:Dra?|Mrs?|Ms|Sra?|Srta|St|Ave?|Rd|No|Prof|vs|[A-Z]|e\.g|i\.e)\.$")

Prose = Paragraph | Item


@dataclass
class _Section:
    headings: list[str]
    questions: tuple[str, ...] = ()
    body: list[Prose | Table] = field(default_factory=list)


def split(file: str, blocks: list[Block]) -> list[Passage]:
    passages = [passage for section in _sections(mark_questions(blocks)) for passage in _cut(section)]
    return named(file, passages)


def named(file: str, passages: list[Passage]) -> list[Passage]:
    """Number the passages. Entries of several tables that share an id become one."""
    found: dict[str, Passage] = {}
    for passage in passages:
        name = passage.name or f"{file}#{len(found) + 1}"
        if (earlier := found.get(name)) is None:
            found[name] = replace(passage, name=name, file=file)
        elif earlier.text == passage.text:
            found[name] = replace(
                earlier, questions=tuple(dict.fromkeys(earlier.questions + passage.questions))
            )
        elif name.isdigit():  # each sheet numbers its own rows
            name = f"{file}#{len(found) + 1}"
            found[name] = replace(passage, name=name, file=file)
        else:
            raise AmbiguousTable(f'two tables give different answers for the id "{name}". Change one id.')
    return list(found.values())


def _sections(blocks: list[Block]) -> Iterator[_Section]:
    above: list[Heading] = []
    section = _Section([])
    wordings: list[str] = []
    for block, following in zip(blocks, [*blocks[1:], None], strict=False):
        if not isinstance(block, Heading):
            section.body.append(block)
            continue
        asks = block.asks or is_question(block.text)
        bare = following is None or (isinstance(following, Heading) and following.level <= block.level)
        if bare and block.asks and isinstance(following, Heading) and following.asks:
            wordings.append(block.text)
            continue
        yield section
        above = [heading for heading in above if heading.level < block.level]
        if block.text and not bare:
            above.append(block)
        section = _Section([heading.text for heading in above])
        if asks and not bare:
            section.questions = (*wordings, block.text)
        elif bare and not asks and (count_words(block.text) > 3 or re.search(r"\d", block.text)):
            section.body.append(Paragraph(block.text, block.page))  # a statement set as a heading
        wordings = []
    yield section


def _cut(section: _Section) -> Iterator[Passage]:
    path = " > ".join(section.headings)
    lead = section.headings[-1] if section.headings else ""
    questions = section.questions
    if questions and section.body and not any(isinstance(block, Table) for block in section.body):
        whole = [block for block in section.body if not isinstance(block, Table)]
        if count_words(text := _text(whole)) <= MAX_ANSWER_WORDS:
            yield Passage("", "", text, questions, " > ".join(section.headings[:-1]), whole[0].page)
            if len(priced := list(_priced(_by_line(whole), lead))) > 3:
                yield from (_price_passage(path, *item) for item in priced if item[0])
            return
    for is_table, group in groupby(section.body, key=lambda block: isinstance(block, Table)):
        blocks = list(group)
        if is_table:
            for table in (block for block in blocks if isinstance(block, Table)):
                yield from table_passages(table, [*section.headings, table.title], table.title or lead)
            continue
        prose: list[Prose] = []
        prices = []
        for thing, intro, block in _priced(_by_line([b for b in blocks if not isinstance(b, Table)]), lead):
            if thing:
                prices.append(_price_passage(path, thing, intro, block))
            else:
                prose.append(block)
        for chunk in _chunks(prose):
            text = _text(chunk) if questions else f"{lead}\n{_text(chunk)}".strip()
            yield Passage("", "", text, questions, path, chunk[0].page)
            questions = ()
        yield from prices


def _price_passage(path: str, thing: str, intro: str, block: Prose) -> Passage:
    text = f"{intro}\n{without_leaders(block.text)}".strip()
    return Passage("", "", text, heading=f"{path} > {thing}".removeprefix(" > "), page=block.page)


def _by_line(blocks: list[Prose]) -> list[Prose]:
    """Part the lines of a price list, and put a price that stands alone beside its name."""
    parted: list[Prose] = []
    for block in blocks:
        lines = block.text.splitlines()
        listed = isinstance(block, Paragraph) and sum(map(has_price, lines)) > 1
        for part in [replace(block, text=line) for line in lines if line] if listed else [block]:
            name = parted[-1].text if parted else ""
            if name and count_words(name) <= 10 and not has_price(name) and is_only_price(part.text):
                parted[-1] = replace(parted[-1], text=f"{name.rstrip(':')}: {part.text}")
            else:
                parted.append(part)
    return parted


def _priced(blocks: list[Prose], lead: str) -> Iterator[tuple[str, str, Prose]]:
    """Each block, with what it prices and the words that introduce it if it is part of a price list."""
    things = [_thing(block) for block in blocks]
    if sum(map(bool, things)) < 2:
        yield from (("", "", block) for block in blocks)
        return
    intro = lead
    at = 0
    while at < len(blocks):
        block, thing = blocks[at], things[at]
        at += 1
        if thing:
            while at < len(blocks) and not things[at] and _describes(blocks[at], block):
                block = replace(block, text=f"{block.text}\n{_text([blocks[at]])}")
                at += 1
            yield thing, intro, block
        elif at < len(blocks) and things[at] and _introduces(block, blocks[at]):
            intro = f"{lead}\n{block.text}".strip()
        else:
            yield "", "", block


def _thing(block: Prose) -> str:
    text = without_leaders(block.text)
    thing = priced_thing(text)
    sentence = ends_sentence(text.partition("\n")[0]) and not re.match(rf"{re.escape(thing)} ?[:–—(-]", text)
    return "" if sentence and isinstance(block, Paragraph) else thing


def _depth(block: Prose) -> int:
    return block.depth if isinstance(block, Item) else -1


def _describes(block: Prose, priced: Prose) -> bool:
    return isinstance(priced, Item) and _depth(block) > priced.depth


def _introduces(block: Prose, priced: Prose) -> bool:
    if count_words(block.text) > 25 or has_price(block.text):
        return False
    return block.text.endswith(":") or (_depth(block) < _depth(priced) and not ends_sentence(block.text))


def _chunks(blocks: list[Prose]) -> list[list[Prose]]:
    """Whole paragraphs and lists where they fit. A short one joins its neighbour."""
    units: list[list[Prose]] = []
    for block in blocks:
        last = units[-1][-1] if units else None
        listed = isinstance(block, Item) and isinstance(last, Item)
        if last and (listed or last.text.endswith(":")):
            units[-1].append(block)
        else:
            units.append([block])
    chunks: list[list[Prose]] = []
    for unit in (piece for unit in units for piece in _pieces(unit)):
        size, before = _size(unit), _size(chunks[-1]) if chunks else 0
        if chunks and before + size <= MAX_WORDS and (before < ENOUGH_WORDS or size < ENOUGH_WORDS / 3):
            chunks[-1] += unit
        else:
            chunks.append(unit)
    return chunks


def _pieces(unit: list[Prose]) -> Iterator[list[Prose]]:
    """A long list is cut between its points, and each piece keeps the words that introduce it."""
    if _size(unit) <= MAX_WORDS:
        yield unit
        return
    intro = unit[:1] if unit[0].text.endswith(":") and _size(unit[:1]) <= 30 else []
    room = MAX_WORDS - _size(intro)
    piece: list[Prose] = []
    for block in unit[len(intro) :]:
        for text in _shorten(block.text, room):
            if piece and _size(piece) + count_words(text) > room:
                yield intro + piece
                piece = []
            piece.append(replace(block, text=text))
    yield intro + piece


def _shorten(text: str, room: int) -> Iterator[str]:
    """Pieces of about equal length, cut between sentences where there are any."""
    total = count_words(text)
    target = total / math.ceil(total / room) if total else 0
    piece, size = "", 0
    for sentence in _sentences(text, room):
        words = count_words(sentence)
        if size and (size >= target or size + words > room):
            yield piece.strip()
            piece, size = "", 0
        piece, size = piece + sentence, size + words
    yield piece.strip()


def _sentences(text: str, room: int) -> Iterator[str]:
    """Each with the space or line break after it."""
    for line in text.splitlines(keepends=True):
        ends = [
            end.end()
            for end in _SENTENCE_END.finditer(line)
            if not _ABBREVIATION.search(line[max(0, end.start() - 8) : end.start()])
        ]
        for start, stop in zip([0, *ends], [*ends, len(line)], strict=True):
            words = re.findall(r"\S+\s*", line[start:stop])
            yield from ("".join(words[at : at + room]) for at in range(0, len(words), room))


def _size(blocks: list[Prose]) -> int:
    return sum(count_words(block.text) for block in blocks)


def _text(blocks: list[Prose]) -> str:
    text = ""
    for above, block in zip([None, *blocks], blocks, strict=False):
        if above:
            close = isinstance(block, Item) or (
                isinstance(above, Paragraph) and not ends_sentence(above.text)
            )
            text += "\n" if close else "\n\n"
        text += f"{block.marker} " if isinstance(block, Item) else ""
        text += without_leaders(block.text)
    return text
