"""What a worker process holds beyond the App: the document search, model health and the turn's plugins."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from typing import TYPE_CHECKING, Any

from sqlalchemy import select

from bot.agent.moves import Move
from bot.agent.trace import OnEnd
from bot.core.app import App, Transaction
from bot.core.variables import Variables
from bot.documents import DocumentSearch
from bot.language import detectors, intents
from bot.llm.breaker import Breaker
from bot.llm.choose import choose_model
from business.businesses import Business
from knowledge.models.embedding import download_models

if TYPE_CHECKING:  # a turn holds its worker, and a plugin is given the turn
    from bot.agent.turn import Turn


@dataclass(frozen=True)
class Plugins:
    """What the layers above the agent add to a turn. `bot.plugins` has the one instance.

    A triage step returns the turn's moves, or None to pass the message on.
    """

    early_triage: Sequence[Callable[[Turn], list[Move] | None]]
    """Steps that run even while staff have the chat. What they recognise is not read as an opt-out."""
    late_triage: Sequence[Callable[[Turn], list[Move] | None]]
    """Steps that run only if the assistant may speak, before it looks for a reason to hand off."""
    buttons: Mapping[str, Callable[[Turn, dict[str, Any]], list[Move]]]
    """More button actions, by the name that `Choice.action` stores."""
    after_booking: Sequence[Move]
    """Moves that follow a customer's confirmation of a booking."""
    on_commit: Callable[[Transaction, Turn, list[Move]], None]
    """Called in the turn's transaction, before its moves are applied."""
    on_trace_end: OnEnd
    """Called in the transaction that ends the trace of a turn, or of an answer to staff."""


class WorkerContext:
    def __init__(self, app: App, plugins: Plugins, background: App | None = None) -> None:
        self.app = app
        self.background = background or app
        """For threads that run beside the jobs. In a worker it has database connections of its own."""
        self.plugins = plugins
        self.library = DocumentSearch(app)
        self.breakers: dict[tuple[int, str], Breaker] = defaultdict(Breaker)
        """Circuit breakers, by business and model."""
        self.rejected_tools: dict[tuple[int, str, str], datetime] = {}
        """By business, model and tool: until when the tool is left out of requests."""

    def warm_up(self) -> None:
        """Load the local models and the providers' SDKs, so that the first customer need not wait."""
        download_models()  # first, as an export that the build has not made needs all the memory there is
        with self.app.read() as session:
            businesses = session.scalars(select(Business)).all()
        for business in businesses:
            if model := choose_model(Variables(self.app, business), business.settings.assistant.model):
                with suppress(Exception):  # the first call will fail in the same way, and say why
                    model.warm_up()
        self.library.warm_up()
        detectors.warm_up()
        intents.warm_up()

    def close(self) -> None:
        self.library.close()
