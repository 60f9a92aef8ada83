"""Keeping a model's answers while the database cannot store them, so as not to pay for them again."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from typing import Any

from sqlalchemy import inspect

from bot.agent.trace import Step, Trace
from bot.core.database.outages import DATABASE_AWAY

_salvaged: dict[int, tuple[int, datetime, list[dict[str, Any]]]] = {}
"""By chat: the turn's last message, its start (which is part of each request), and its unstored steps."""

_KEPT = [column.key for column in inspect(Step).column_attrs if column.key not in ("id", "turn_id")]


@contextmanager
def salvaging(trace: Trace) -> Iterator[None]:
    """Around a turn. It starts with what its last try could not store, and leaves the same for the next."""
    turn = trace.turn
    chat_id, message_id = turn.chat_id, turn.message_id
    if (earlier := _salvaged.pop(chat_id, None)) and earlier[0] == message_id:
        turn.started_at = earlier[1]
        stored = [step.detail for step in trace.steps]  # a commit can succeed and its answer be lost
        for step in (Step(**values) for values in earlier[2] if values["detail"] not in stored):
            trace.steps.append(step)
            if step.cost is not None:
                trace.add_cost(step.cost)
    started_at = turn.started_at
    try:
        yield
    except DATABASE_AWAY:
        unstored = [
            step
            for step in trace.steps
            if not inspect(step).has_identity and step.kind in ("model", "retrieve")
        ]
        calls = [
            {name: value for name in _KEPT if (value := getattr(step, name)) is not None} for step in unstored
        ]
        _salvaged[chat_id] = (message_id, started_at, calls)
        raise
