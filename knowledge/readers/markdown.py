"""Markdown, by way of the HTML that it stands for."""

import re
from dataclasses import replace

from markdown_it import MarkdownIt

from knowledge.blocks import Block, Item, Paragraph
from knowledge.lines import unwrap
from knowledge.readers.decoding import decode
from knowledge.readers.markup import blocks_of, parse

_FRONT_MATTER = re.compile(r"\s*(---|\+\+\+)[ \t]*\n(?=[a-z_-]+ ?[:=]).*?\n\1[ \t]*(?:\n|$)", re.DOTALL)


def read(data: bytes) -> list[Block]:
    text = decode(data).replace("\u00a0", " ")
    if front_matter := _FRONT_MATTER.match(text):
        text = text[front_matter.end() :]
    text = re.sub(r"(?m)^(#{2,6}(?=[^\W\d])|#(?=[A-ZÀ-Ý]))", r"\1 ", text)  # typed without the space
    text = re.sub(r"(?m)^( *)[•◦▪●][ \t]*", r"\1- ", text)
    # Owners indent text without meaning code.
    parser = MarkdownIt("commonmark", {"breaks": True}).enable(["table", "strikethrough"]).disable("code")
    return [_unwrapped(block) for block in blocks_of(parse(parser.render(text)))]


def _unwrapped(block: Block) -> Block:
    if not isinstance(block, Paragraph | Item):
        return block
    lines = block.text.split("\n")
    if isinstance(block, Paragraph) and lines[0] == block.bold and lines[1:]:
        return replace(block, text=f"{lines[0]}\n{unwrap(lines[1:])}")
    return replace(block, text=unwrap(lines))
