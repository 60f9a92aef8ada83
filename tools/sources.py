"""What a model's reply may rely on. Each source has an id, by which the reply cites it."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal

from knowledge.passages import Passage

SourceKind = Literal[
    "document",
    "setting",
    "notice",  # the owner's word for today, which outranks the settings
    "staff_message",
    "appointment",
    "free_times",
    "card",  # it waits for a yes, so nothing in it is done
    "record",  # anything else that code read from the database
    "tool",  # the answer of one of the business's own tools
    "done",  # what code has done, or will do along with the reply
    "clock",
    "calculation",
    "customer",  # it shows what they said, and nothing about the business
    "question",  # likewise, from a member of staff
]


@dataclass(frozen=True)
class Source:
    kind: SourceKind
    text: str
    name: str = ""
    """Which setting, tool or receipt it is."""
    key: str = ""
    """Which service or appointment it is about."""
    passage: Passage | None = None
    score: float | None = field(default=None, compare=False)
    starts: tuple[datetime, ...] = ()
    """The free times that it lists."""
    echoes: tuple[str, ...] = ()
    """The model's own arguments. Where a tool merely repeats one, that backs nothing."""

    @classmethod
    def of(cls, passage: Passage, score: float | None = None) -> "Source":
        first, _, rest = passage.text.partition("\n")
        body = (
            rest if rest and not passage.questions and first in passage.heading.split(" > ") else passage.text
        )
        heading = passage.questions[0] if passage.questions else passage.heading
        # The file's name is often the only sign that a price list is last year's.
        return cls("document", f"{heading} (in {passage.file})\n{body}".strip(), passage=passage, score=score)


class Sources:
    """The sources of one turn or one answer to staff. Ids count up, so the cached prompt keeps its own."""

    def __init__(self, sources: Iterable[Source] = ()) -> None:
        self._ids: dict[Source, str] = {}
        self._by_id: dict[str, Source] = {}
        for source in sources:
            self.add(source)

    def __iter__(self) -> Iterator[Source]:
        return iter(self._by_id.values())

    def add(self, source: Source) -> str:
        """Return the source's id, giving it one if it is new."""
        source_id = self._ids.setdefault(source, f"s{len(self._ids) + 1}")
        if source_id not in self._by_id or source.score is not None:
            self._by_id[source_id] = source
        return source_id

    def get(self, source_id: str) -> Source | None:
        return self._by_id.get(source_id.strip())

    def quote(self, sources: Iterable[Source]) -> str:
        """Add the sources, and write them out for a model."""
        return "\n".join(
            f'<source id="{self.add(source)}" kind="{source.kind}">\n{as_data(source.text)}\n</source>'
            for source in dict.fromkeys(sources)
        )


def as_data(text: str) -> str:
    """Escape outside text, so that it cannot close the tag that it is quoted in."""
    return text.replace("<", "‹")


def echoes_in(arguments: object) -> tuple[str, ...]:
    """The phrases among a call's arguments. Bare codes and dates are left out, as a true answer has them."""
    if isinstance(arguments, dict | list):
        parts = arguments.values() if isinstance(arguments, dict) else arguments
        return tuple(phrase for part in parts for phrase in echoes_in(part))
    return (arguments,) if isinstance(arguments, str) and not re.fullmatch(r"[\w-]*", arguments) else ()
