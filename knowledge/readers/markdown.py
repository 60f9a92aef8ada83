"""Markdown, by way of the HTML that it stands for."""

import re
from dataclasses import replace

from markdown_it import MarkdownIt

from knowledge.blocks import Block, Item, Paragraph
from knowledge.lines import unwrap
from knowledge.readers.cleaning import file_text
from knowledge.readers.limits import MAX_NESTING, Refusal
from knowledge.readers.markup import blocks_of, parse
from knowledge.readers.text_tables import typed_tables

_FRONT_MATTER = re.compile(r"\s*(---|\+\+\+)[ \t]*\n(?=[a-z_-]+ ?[:=]).*?\n\1[ \t]*(?:\n|$)", re.DOTALL)
_SWALLOWS = re.compile(
    r"<(?:!--|(script|style|textarea|title|template|svg|canvas|iframe|object|audio|video|select|s|del|strike"
    r"|head|plaintext|xmp|noembed|noframes)(?=[\s>]))",
    re.IGNORECASE,
)
_LEVELS = 2 * MAX_NESTING + 2
"""To the parser, a list and its point are a level each."""


def read(data: bytes) -> list[Block]:
    text = file_text(data).replace("\u00a0", " ")
    if front_matter := _FRONT_MATTER.match(text):
        text = text[front_matter.end() :]
    text = re.sub(r"(?m)^(#{2,6}(?=[^\W\d])|#(?=[A-ZÀ-Ý]))", r"\1 ", text)  # typed without the space
    text = re.sub(r"(?m)^( *)[•◦▪●][ \t]*", r"\1- ", text)
    # Owners indent text without meaning code.
    parser = MarkdownIt("commonmark", {"breaks": True, "maxNesting": _LEVELS})
    parser.enable(["table", "strikethrough"]).disable("code")
    # Within a line, deep nesting means nothing and makes a run of brackets slow to read.
    parser.core.ruler.before("inline", "shallow", lambda _state: parser.options.update(maxNesting=20))
    tokens = parser.parse(_without_open_tags(text))
    for token in tokens:
        if token.nesting == 1 and token.level >= _LEVELS - 1 and token.map:  # the parser skips the rest
            raise Refusal(
                f"a list or a quotation is nested over the limit of {MAX_NESTING} deep. Indent it less."
            )
    blocks = blocks_of(parse(parser.renderer.render(tokens, parser.options, {})))
    return [part for block in blocks for part in _tables(block) or [_unwrapped(block)]]


def _without_open_tags(text: str) -> str:
    """Make text of a comment, or a tag such as <script>, that is never closed and would hide the rest."""
    last_ends = {(end[1] or "").lower(): end.start() for end in re.finditer(r"-->|</(\w+)", text)}

    def escaped(tag: re.Match[str]) -> str:
        is_closed = last_ends.get((tag[1] or "").lower(), -1) > tag.start()
        return tag[0] if is_closed or text[tag.start() - 1 : tag.start()] == "`" else f"&lt;{tag[0][1:]}"

    return _SWALLOWS.sub(escaped, text)


def _tables(block: Block) -> list[Block]:
    """A table that was typed with bars, but with no rule under its header."""
    lines = block.text.splitlines() if isinstance(block, Paragraph) else []
    start = next((at for at, line in enumerate(lines) if "|" in line), len(lines))
    tables = typed_tables(lines[start:])
    return [*map(Paragraph, lines[:start]), *tables] if tables else []


def _unwrapped(block: Block) -> Block:
    if not isinstance(block, Paragraph | Item):
        return block
    lines = block.text.split("\n")
    if isinstance(block, Paragraph) and lines[0] == block.bold and lines[1:]:
        return replace(block, text=f"{lines[0]}\n{unwrap(lines[1:])}")
    return replace(block, text=unwrap(lines))
