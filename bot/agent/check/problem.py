"""What the check finds."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

from bot.agent.check.passage import Passage
from business.settings.schema import Settings


@dataclass(frozen=True)
class Problem:
    kind: str
    quote: str
    """The words at fault, as the reply has them."""
    reason: str
    """For the model: what is wrong, and what to do."""


@dataclass(frozen=True)
class Case:
    """One reply, and all that it is judged by."""

    reply: Passage
    evidence: list[Passage]
    question: Passage
    settings: Settings
    today: date
    earlier: Sequence[Passage] = ()
    """What the customer wrote before the question."""
