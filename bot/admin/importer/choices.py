"""What the owner has decided about a file: how to read it, and what to do with particular rows."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Literal

Decision = Literal["skip", "include", "join", "separate", "holder", "family", "update", "add"]
ALL = "all"
"""In place of a row's id: every row for which the decision is safe to take in bulk."""


@dataclass(frozen=True)
class Choices:
    day_first: bool | None = None
    zone: str = ""
    """The time zone of the file's times, whatever its headers say."""
    columns: Mapping[str, str] = field(default_factory=dict)
    """Meanings, by a column's header, number or id."""
    rows: Mapping[Decision, Collection[str]] = field(default_factory=dict)
    """For each decision, the ids of the rows that it is taken for."""

    def about(self, row_id: str) -> frozenset[Decision]:
        return frozenset(decision for decision, ids in self.rows.items() if row_id in ids)

    def for_all(self, decision: Decision) -> bool:
        return ALL in self.rows.get(decision, ())
