"""Actions that wait for a customer's yes: a booking change, a new time on offer, or an integration's call."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Protocol

from bot.agent.actions.confirm import PendingProposal, PendingRebooking
from bot.agent.actions.integration_cards import PendingCall
from bot.agent.moves import Act, Commit, ReadView, Say
from bot.agent.open_question import open_card
from bot.agent.turn import Turn


class PendingAction(Protocol):
    """It holds only ids. Buttons outlive their action, so each method first reads how it stands now."""

    def describe(self, view: ReadView) -> Say | None:
        """The card's text and buttons, or None if it no longer waits for a yes. Changes nothing."""

    def accept(self, commit: Commit) -> Say:
        """Do exactly what the card said, once. If it is too late, say how things stand."""

    def decline(self, commit: Commit) -> Say: ...

    def is_changed_by(self, turn: Turn, text: str) -> bool:
        """Whether the words that came with a yes differ from the card, which makes them a correction."""


@dataclass(frozen=True)
class Accept(Act):
    """The move that accepts a pending action. Nothing else calls `PendingAction.accept` for a customer."""

    action: PendingAction = field(kw_only=True)


def pending_action(value: Mapping[str, Any]) -> PendingAction:
    """The action behind a "confirm", "decline" or "rebook" button. The keys are stored, so never renamed."""
    if "call" in value:
        return PendingCall(value["call"])
    if "rebooking" in value:
        return PendingRebooking(value["rebooking"], value["appointment"])
    return PendingProposal(value["proposal"])


def pending_card(turn: Turn) -> Say | None:
    """The chat's open card, to show it again. It lacks whatever else was said in the card's message."""
    card = open_card(turn)
    for choice in card.choices if card else []:
        if choice.action == "confirm":
            with turn.view() as view:
                return pending_action(choice.value).describe(view)
    return None
