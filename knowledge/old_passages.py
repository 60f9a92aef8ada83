"""Withholding internal columns from stored passages whose source can no longer be read."""

import re
from dataclasses import replace

from knowledge.blocks import Row, Table
from knowledge.passages import Passage
from knowledge.private_columns import Meaning, is_private_name, private_columns

_FIELD = re.compile(r"^(?!- )([^\n:]{1,80}): ", re.MULTILINE)
_LISTED_ROW = re.compile(r"^(- [^\n:]+: )(.+)$", re.MULTILINE)


def without_private_fields(passage: Passage, meaning: Meaning) -> Passage:
    """The passage without its internal columns. Rows were stored as `Column: value` lines, or as a list."""
    if passage.questions:
        return passage
    lead, *fields = _FIELD.split(_LISTED_ROW.sub(_public_part, passage.text))
    names, values = fields[::2], [value.strip() for value in fields[1::2]]
    if len(names) < 2:
        return replace(passage, text=lead + "".join(f"{name}: {fields[1]}" for name in names))
    private = private_columns(Table("", names, [Row.of(1, values)]), meaning)
    lines = [f"{name}: {values[at]}" for at, name in enumerate(names) if at not in private]
    above, _, label = passage.heading.rpartition(" > ")
    is_named_by_one = label and any(values[at].startswith(label) for at in private)
    return replace(
        passage, text=(lead + "\n".join(lines)).strip(), heading=above if is_named_by_one else passage.heading
    )


def _public_part(row: re.Match[str]) -> str:
    cells = row[2].split(", ")
    end = next((at for at, cell in enumerate(cells) if is_private_name(" ".join(cell.split()[:2]))), None)
    return row[1] + ", ".join(cells[:end])
