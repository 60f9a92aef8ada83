"""What is stored about clashes between the documents and the settings."""

from typing import Literal, TypedDict

from sqlalchemy import JSON, String, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column

from business.db import Owned

Verdict = Literal["same", "different"]


class ClashDecision(Owned):
    """The owner's decision on whether a document speaks of something in the settings."""

    __tablename__ = "clash_decisions"

    service: Mapped[str]
    """The service's key. Empty for the opening hours, and "#address" or "#phone" for those."""
    wording: Mapped[str]
    """What the document calls the service, or what it says of the hours."""
    verdict: Mapped[Verdict] = mapped_column(String(16))
    clash: Mapped[str]
    """Its `Clash.key`. A decision holds for those words in that file, so a new price is asked about again."""


class Findings(TypedDict):
    passages: list[int]
    """The ids of those that clash."""
    similar: list[list[str]]
    """The pairs of names that the model found alike."""


class ClashCheck(Owned):
    """A worker's latest look through the documents. It spares the dashboard a model and a long scan."""

    __tablename__ = "clash_checks"
    __table_args__ = (UniqueConstraint("business_id"),)

    version: Mapped[str]
    """Of the documents and the settings that were compared."""
    found: Mapped[Findings] = mapped_column(JSON)
