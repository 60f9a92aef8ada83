"""What the routines that write to customers have in common."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from datetime import datetime

from sqlalchemy.orm import Session

from bot.conversations.messages import Choice
from bot.language.translator import Translator
from bot.routines.tables import Reason, Routine
from business.calendar.tables import Appointment
from business.settings.schema import Settings


@dataclass(frozen=True)
class Recipient:
    customer_id: int
    appointment_id: int
    ruled_out: Reason | None = None
    """Found for everyone at once, so that thousands who will get nothing cost no query each."""


@dataclass(frozen=True)
class Notice:
    text: str
    choices: list[Choice]
    variables: dict[str, str] = field(default_factory=dict)
    """For the WhatsApp template, which has the name of the routine's kind."""


class Outreach(ABC):
    """A kind of routine that writes to customers: whom it considers, and what it says."""

    @abstractmethod
    def candidates(
        self, session: Session, routine: Routine, settings: Settings, now: datetime
    ) -> list[Recipient]:
        """Everyone to consider, in the order in which they get a message."""

    @abstractmethod
    def repeats(self, session: Session, visit: Appointment, now: datetime) -> Reason | None:
        """The reason, if any, why an earlier message rules out another."""

    @abstractmethod
    def objection(self, session: Session, visit: Appointment, now: datetime) -> Reason | None:
        """The reason, if any, why the facts rule a message out. Asked at queueing, and again at sending."""

    @abstractmethod
    def notice(self, translator: Translator, visit: Appointment) -> Notice: ...
