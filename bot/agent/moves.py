"""What a responder can decide. A turn is a short list of moves, which commit joins into one message."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from bot.agent.chat_state import ChatState
from bot.conversations.chats import Chat
from bot.conversations.handoffs import Reason
from bot.conversations.messages import Choice
from bot.core.app import Transaction
from bot.language.translator import Translator
from knowledge.passages import Passage
from tools.host import Plan, ToolContext


@dataclass(frozen=True)
class ReadView:
    """Enough to look at the calendar and word a reply."""

    context: ToolContext
    translator: Translator
    memory: ChatState


@dataclass(frozen=True)
class Commit(ReadView):
    """Inside the commit, with the chat locked."""

    tx: Transaction
    chat: Chat
    text: str
    """What the customer wrote."""


@dataclass(frozen=True)
class Say:
    text: str
    choices: Sequence[Choice] = ()
    sources: Sequence[dict[str, Any]] = ()
    outcome: str = "replied"
    urgent: bool = False
    """It leads the reply, which goes ahead of any that waits to be tried again."""


@dataclass(frozen=True)
class Propose:
    """Show a card, and hold its time."""

    plan: Plan


@dataclass(frozen=True)
class Escalate:
    reason: Reason
    evidence: dict[str, Any] = field(default_factory=dict)
    summary: str = ""
    """Left out, code writes one."""
    lead: str = ""
    """Said to the customer in place of the reason's usual first sentence."""


@dataclass(frozen=True)
class Act:
    """Change something inside the commit, and say what happened."""

    effect: Callable[[Commit], Say | None]
    binding: bool = True
    """It is what the customer told us to do, so no later message or change of owner drops it."""


Move = Say | Propose | Escalate | Act


def cite(passage: Passage, score: float | None = None) -> dict[str, Any]:
    return {
        "name": passage.name,
        "file": passage.file,
        "heading": passage.questions[0] if passage.questions else passage.heading,
        "page": passage.page,
        "text": passage.text,
        "score": None if score is None else round(float(score), 3),
    }


def cite_setting(name: str, text: str) -> dict[str, Any]:
    return cite(Passage(f"settings:{name}", "business.toml", text, heading=name))
