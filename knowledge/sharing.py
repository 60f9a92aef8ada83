"""Removing from a document's tables the columns that customers must not see."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TypedDict

from knowledge.blocks import Block, Heading, Row, Table
from knowledge.columns import names_faq, role
from knowledge.private_columns import (
    Meaning,
    is_cost,
    is_plain_price,
    is_private_name,
    is_private_title,
    private_columns,
)
from knowledge.words import bare

_OF_AN_FAQ = ("question", "answer", "id", "wordings", "topic", "link")


class Column(TypedDict):
    key: str
    name: str
    """Empty if the table gives it none."""
    examples: list[str]
    shared: bool


class TableSummary(TypedDict):
    """What the owner is shown of a table. Its keys are the same in the next version of the document."""

    key: str
    title: str
    columns: list[Column]


Choices = dict[str, dict[str, bool]]
"""By the keys of a table and a column, whether the owner lets customers have it."""


@dataclass(frozen=True)
class Sharing:
    """What decides which columns customers see."""

    choices: Choices
    elsewhere: Sequence[dict[str, bool]] = ()
    """The choices in other documents. What they withhold is withheld from any table with their columns."""
    meaning: Meaning | None = None


def shared_blocks(blocks: Sequence[Block], sharing: Sharing) -> tuple[list[Block], list[TableSummary]]:
    """The blocks without the withheld columns, and a summary of each table."""
    blocks = list(_with_named_columns(blocks))
    keyed = _keyed(blocks)
    parts: defaultdict[str, list[Table]] = defaultdict(list)
    for key, _, table in keyed.values():
        parts[key].append(table)
    # A table that runs over several pages is judged as one.
    whole = {
        key: replace(own[0], rows=[row for part in own for row in part.rows]) for key, own in parts.items()
    }
    titles = {key: title for key, title, _ in keyed.values()}
    priced = {
        item for table in whole.values() if any(map(is_plain_price, table.header)) for item in _items(table)
    }
    summaries = []
    withheld: dict[str, set[int]] = {}
    for key, table in whole.items():
        is_private = _is_private_whole(table, titles[key], alone=len(whole) == 1)
        is_faq = names_faq(table.header)
        private = set(range(len(table.header)))
        if not is_private and not is_faq:
            private = _by_default(table, sharing.meaning, priced, alone=len(whole) == 1)
        columns: list[Column] = []
        withheld[key] = set()
        keys = _column_keys(table)
        for at, name in enumerate(table.header):
            if is_faq and role(name) in _OF_AN_FAQ and not (is_private or is_private_name(name)):
                continue
            chosen = _chosen(sharing, key, keys[at], keys, present=set(whole) if sharing.choices else set())
            shared = at not in private if chosen is None else chosen
            withheld[key] |= set() if shared else {at}
            examples = dict.fromkeys(row.cells[at][:80] for row in table.rows[:50] if row.cells[at])
            columns.append({"key": keys[at], "name": name, "examples": list(examples)[:3], "shared": shared})
        if columns and table.rows:
            summaries.append(TableSummary(key=key, title=titles[key], columns=columns))
    kept: list[Block] = []
    for at, block in enumerate(blocks):
        if not isinstance(block, Table):
            kept.append(block)
        elif len(gone := withheld[keyed[at][0]]) < len(block.header):
            kept.append(_without(block, gone))
    return kept, summaries


def _with_named_columns(blocks: Sequence[Block]) -> Iterator[Block]:
    """Rows that go on below a title or a gap keep the header above them, if it has a column to withhold."""
    header: list[str] = []
    for block in blocks:
        if isinstance(block, Table):
            if any((block := _upright(block)).header):
                header = block.header if private_columns(block) else []
            elif len(block.header) == len(header) > 2:
                block = replace(block, header=header)
        yield block


def _keyed(blocks: Sequence[Block]) -> dict[int, tuple[str, str, Table]]:
    """By position, each table with its key and title. Tables with one title and one header share a key."""
    found = {}
    headers: defaultdict[str, dict[tuple[str, ...], int]] = defaultdict(dict)
    heading = ""
    for at, block in enumerate(blocks):
        if isinstance(block, Heading):
            heading = block.text
        elif isinstance(block, Table):
            title = block.title or heading
            seen = headers[bare(title)]
            found[at] = (f"{bare(title)}#{seen.setdefault(tuple(block.header), len(seen) + 1)}", title, block)
    return found


def _column_keys(table: Table) -> list[str]:
    names = [bare(name) for name in table.header]
    return [name if name and name not in names[:at] else f"{name}#{at + 1}" for at, name in enumerate(names)]


def _items(table: Table) -> set[str]:
    return {bare(row.cells[0]) for row in table.rows} - {""}


def _is_private_whole(table: Table, title: str, alone: bool) -> bool:
    """Whether its title marks it as internal. A price list or FAQ that is alone in its file never is."""
    if not table.rows or (alone and (names_faq(table.header) or any(map(is_plain_price, table.header)))):
        return False
    return is_private_title(title) or is_private_title(table.sheet)


def _by_default(table: Table, meaning: Meaning | None, priced: set[str], alone: bool) -> set[int]:
    """The columns withheld unless the owner chooses. Among other tables, a list of bare names goes too."""
    if not table.rows:
        return set()
    items, everything = _items(table), set(range(len(table.header)))
    private = private_columns(table, meaning, priced_elsewhere=len(items & priced) > len(items) / 2)
    return everything if private and len(everything - private) == 1 and not alone else private


def _chosen(sharing: Sharing, table: str, column: str, columns: list[str], present: set[str]) -> bool | None:
    """The owner's choice, if any. It follows a table that has been renamed, moved or copied."""
    if column in (own := sharing.choices.get(table, {})):
        return own[column]
    renamed = [own[column] for key, own in sharing.choices.items() if key not in present and column in own]
    if renamed:
        return all(renamed)
    alike = (own for own in (*sharing.choices.values(), *sharing.elsewhere) if own.keys() <= set(columns))
    return False if any(own.get(column) is False and "#" not in column for own in alike) else None


def _without(table: Table, gone: set[int]) -> Table:
    if not gone:
        return table
    kept = [at for at in range(len(table.header)) if at not in gone]
    rows = (
        replace(
            Row.of(row.line, [row.cells[at] for at in kept]),
            thinned=row.thinned or any(row.cells[at] for at in gone),
        )
        for row in table.rows
    )
    return replace(
        table, header=[table.header[at] for at in kept], rows=[row for row in rows if any(row.cells)]
    )


def _upright(table: Table) -> Table:
    """A table that names a price and something internal down its side is turned, so that they are columns."""
    lines = [table.header] * any(table.header) + [row.cells for row in table.rows]
    side = [cells[0] for cells in lines] if len(lines) <= 30 and len(table.header) > 1 else []
    if any(map(is_plain_price, table.header[1:])):
        return table
    if not any(map(is_plain_price, side)) or not any(is_private_name(name) or is_cost(name) for name in side):
        return table
    header, *rows = (list(cells) for cells in zip(*lines, strict=True))
    return replace(table, header=header, rows=[Row.of(at, cells) for at, cells in enumerate(rows, 1)])
