"""The interface that every channel has, and the errors, retries and pacing that they share."""

import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, ClassVar, Literal, Self

from sqlalchemy.orm import Session

from bot.conversations.files import MAX_FILE_BYTES, TOO_LARGE, Attachment
from bot.conversations.messages import Message
from bot.core.app import App
from bot.core.translatable import from_stored, to_stored
from bot.core.variables import Variables
from business.businesses import Business

FailureKind = Literal[
    "permanent",  # it would fail again
    "temporary",  # it did not happen, and may work later
    "unlikely",  # a server error, so it probably did not happen: look before sending again, where possible
    "unknown",  # no answer came
]

# The codes that mean the same on every channel.
BAD_LOGIN = "bad_login"
"""The provider refuses the business's credentials, and will until an owner renews them."""
NOT_CONNECTED = "not_connected"
WINDOW_CLOSED = "window_closed"
"""It is too late for free text. It goes as a template, or is held until the customer writes."""


class ChannelError(Exception):
    """A provider refused a request or did not answer. `reason` is for staff: no secret, no message text.

    The Connections page shows it in the owner's language if it is a `Translatable`.
    If the recipient accepts no messages, `opt_out` is the chat event that says so: "opted_out" or "blocked".
    """

    def __init__(
        self, kind: FailureKind, code: str, reason: str, *, retry_after: float = 0, opt_out: str = ""
    ) -> None:
        super().__init__(reason)
        self.kind = kind
        self.code = code
        self.reason = reason
        self.retry_after = retry_after
        self.opt_out = opt_out


def too_large() -> ChannelError:
    return ChannelError("permanent", "too_large", TOO_LARGE)


def with_retries(
    download: Callable[[], bytes], waits: Sequence[float], *, passing: Collection[str] = ()
) -> bytes:
    """Download, retrying after each wait. A permanent failure is raised unless its code is in `passing`."""
    for wait in waits:
        try:
            return download()
        except ChannelError as error:
            if error.kind == "permanent" and error.code not in passing:
                raise
            time.sleep(wait)
    return download()


_pacing = threading.Lock()
_free_at: dict[str, float] = {}


def keep_pace(sender: str, per_second: float) -> None:
    """Sleep until this sender may send again. Each process counts for itself; a 429 covers the rest."""
    with _pacing:
        now = time.monotonic()
        turn = max(now, _free_at.get(sender, 0))
        _free_at[sender] = turn + 1 / per_second
    time.sleep(turn - now)


@dataclass(frozen=True)
class Piece:
    """The part of a message that one request to the provider carries."""

    key: str
    """The same on every try, so that a piece that has gone is not sent again."""
    text: str = ""
    buttons: bool = False
    """Whether the message's choices go with it."""
    files: Sequence[Attachment] = ()
    extras: dict[str, str] = field(default_factory=dict)
    """Whatever else the channel noted for itself."""
    reads: str = ""
    """What the customer reads, if this piece is a template in place of the message's own text."""


@dataclass(frozen=True)
class SendPlan:
    """How a message is sent: its pieces, and whether it must be held."""

    pieces: Sequence[Piece]
    hold: str = ""
    """Why the message itself must wait for the customer. Any pieces are then templates that go ahead."""

    @property
    def reads(self) -> str:
        """What the customer reads, where templates take the place of the message's own text."""
        return "\n\n".join(piece.reads for piece in self.pieces if piece.reads)


@dataclass(frozen=True)
class Sent:
    provider_id: str
    as_buttons: bool = False
    """If it fails later, numbered choices may still get through."""


@dataclass(frozen=True)
class Finding:
    """One result of a channel's health check."""

    level: Literal["ok", "warning", "fault"]
    text: str
    """What is so and, unless all is well, how to fix it. A `Translatable`, as owners read it too."""
    command: str = ""
    """The command that fixes it, which `doctor` adds. The Connections page has a button instead."""

    @property
    def rank(self) -> int:
        """For sorting, worst first."""
        return ("fault", "warning", "ok").index(self.level)

    @property
    def with_command(self) -> str:
        return f"{self.text} Run `{self.command}`." if self.command else self.text

    def stored(self) -> dict[str, Any]:
        return {"level": self.level, "text": to_stored(self.text), "command": self.command}

    @classmethod
    def read(cls, stored: dict[str, Any]) -> Self:
        return cls(stored["level"], from_stored(stored["text"]), stored.get("command", ""))


class Channel(ABC):
    """One business's connection to one provider. Creating one is cheap, and makes no request."""

    name: ClassVar[str]
    title: ClassVar[str]
    required: tuple[str, ...] = ()
    """The variables without which it is off."""
    max_file_bytes: ClassVar[int] = MAX_FILE_BYTES

    def __init__(self, app: App, business: Business, variables: Variables) -> None:
        self.app = app
        self.business = business
        self.variables = variables

    @classmethod
    def open(cls, app: App, business: Business) -> Self | None:
        """Return None if the business has not set this channel up."""
        channel = cls(app, business, Variables(app, business))
        return channel if all(channel.variables[name] for name in channel.required) else None

    @property
    def key(self) -> str:
        """What its health is stored under. Each provider of one channel has its own."""
        return self.name

    @abstractmethod
    def plan(self, session: Session, message: Message) -> SendPlan:
        """Cut a message to the channel's limits. It runs inside a transaction, so it makes no request."""

    @abstractmethod
    def send(self, message: Message, piece: Piece) -> Sent:
        """Send one piece. Raises ChannelError."""

    def find(self, message: Message, piece: Piece, known: Collection[str]) -> Sent | None:
        """Look up whether the try at `message.tried_at` got through. `known` are other pieces' ids."""
        raise ChannelError("permanent", "cannot_look", f"{self.title} cannot say what it has sent.")

    def wait_to_send(self, in_a_row: int) -> None:
        """Sleep as the provider's rate limits require. `in_a_row` pieces have just gone to this chat."""
        return

    def download(self, source: str) -> bytes:
        """Download a file that a customer sent. Raises ChannelError."""
        raise ChannelError("permanent", "no_files", f"{self.title} keeps no files.")

    def show_typing(self, address: str, inbound: Message) -> None:
        return

    @classmethod
    def window_closes_at(cls, last_inbound_at: datetime | None) -> datetime | None:
        """When free text stops being allowed, on a channel with such a rule."""
        return None

    @classmethod
    def refuses_file(cls, content_type: str, size: int) -> str:
        """Why staff cannot send this file here, if they cannot."""
        limit = cls.max_file_bytes
        return f"{cls.title} takes files of up to {limit // 2**20} MB." if size > limit else ""

    @property
    def polled_as(self) -> str:
        """The name of the bot or mailbox to poll, or nothing where messages come by webhook."""
        return ""

    def poll(self, stopping: threading.Event, working: Callable[[], None]) -> None:
        """Take messages in until stopped, calling `working` after each good round. Raises ChannelError."""
        return

    def catch_up(self) -> None:
        """Fetch what a webhook missed, and what changed at the provider. Called every few minutes."""
        return

    def connect(self, *, replace: bool = False) -> str:
        """Start taking messages, and say what is left to do. With `replace`, even from another install.

        Raises ChannelError, or a UserError.
        """
        return ""

    def remove_webhook(self) -> None:
        """Stop the provider from calling us. One that leads elsewhere stays. Raises ChannelError."""
        return

    def check(self) -> list[Finding]:
        """Ask the provider whether the set-up works, changing nothing there. Raises ChannelError."""
        return []

    def routine_check(self) -> list[Finding]:
        """The periodic `check`. A channel may repeat its last answer if asking often does harm."""
        return self.check()

    def observations(self) -> list[Finding]:
        """Findings about the set-up that come from stored facts, without any request."""
        return []
