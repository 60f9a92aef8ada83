"""Writing CSV that a spreadsheet shows as text, and never runs as formulas."""

import csv
import json
import re
from collections.abc import Iterable
from typing import Any, TextIO

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "\n")
# A spreadsheet that splits on semicolons or tabs ignores our quotes, so a cell starts after these too.
_INNER_FORMULA = re.compile(r'([;\t\r\n])(?=(?:[^\S\t\r\n]|")*[=+@-])')


def write_csv(out: TextIO, header: Iterable[str], rows: Iterable[Iterable[Any]]) -> None:
    writer = csv.writer(out)
    writer.writerow(header)
    writer.writerows(map(_cell, row) for row in rows)


def _cell(value: Any) -> Any:
    if isinstance(value, dict | list):
        value = json.dumps(value, ensure_ascii=False) if value else ""
    if not isinstance(value, str):
        return value
    text = _INNER_FORMULA.sub(r"\1'", value)
    return f"'{text}" if value.lstrip(" ").startswith(_FORMULA_STARTS) else text
