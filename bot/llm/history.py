"""Mends a history into the shape that every provider accepts.

The start of a history is mended the same way however the history grows, because thinking signatures and
caches are bound to it.
"""

import re
from collections.abc import Sequence
from dataclasses import replace

from bot.llm.messages import AssistantMessage, ToolCall, ToolResult, UserMessage

OPENING = "(The conversation begins.)"
CARRY_ON = "(Carry on.)"
NOT_RUN = "This call was not run."
NO_OUTPUT = "(No output.)"

AnyMessage = UserMessage | AssistantMessage


def tidy(messages: Sequence[AnyMessage]) -> list[AnyMessage]:
    """No empty message, the user first and last, and exactly one result after each call.

    Only a message with `raw` blocks may stay last: it is a paused one, sent back to be continued.
    """
    turns: list[AnyMessage] = []
    for message in messages:
        last = turns[-1] if turns else None
        if isinstance(message, UserMessage):
            if isinstance(last, UserMessage):
                turns[-1] = UserMessage(
                    _join(last.text, message.text),
                    last.results + message.results,
                    last.images + message.images,
                )
            elif message.text.strip() or message.results:
                turns.append(replace(message, text=_join(message.text)))
        elif message.text.strip() or message.calls:
            if last is None or (isinstance(last, AssistantMessage) and last.calls):
                turns.append(UserMessage())
            turns.append(replace(message, text=_join(message.text)))
    if not turns or (isinstance(turns[-1], AssistantMessage) and (turns[-1].calls or not turns[-1].raw)):
        turns.append(UserMessage())

    calls: tuple[ToolCall, ...] = ()
    for index, turn in enumerate(turns):
        if isinstance(turn, UserMessage):
            results = _one_result_each(calls, turn.results)
            filler = "" if results else CARRY_ON if index else OPENING
            turns[index] = UserMessage(turn.text or filler, results, turn.images)
        calls = turn.calls if isinstance(turn, AssistantMessage) else ()
    return turns


def tidy_without_pause(messages: Sequence[AnyMessage]) -> list[AnyMessage]:
    """As `tidy`, for a provider that cannot continue a paused message: the user always comes last."""
    turns = tidy(messages)
    if isinstance(turns[-1], AssistantMessage):
        turns = tidy([*turns[:-1], AssistantMessage(turns[-1].text)])
    return turns


def sendable(text: str) -> str:
    """Half an emoji, as left by a careless cut, cannot be encoded."""
    return re.sub("[\ud800-\udfff]", "\ufffd", text)


def fresh_id(proposed: object, used: set[str]) -> str:
    """The model's id for a call, unless it is missing or was used before. Adds it to `used`."""
    candidate, number = proposed if isinstance(proposed, str) else "", len(used)
    while not candidate or candidate in used:
        number += 1
        candidate = f"call{number:05}"  # nine letters and digits, which the pickiest servers ask for
    used.add(candidate)
    return candidate


def call_ids(messages: Sequence[AnyMessage]) -> set[str]:
    return {call.id for turn in messages if isinstance(turn, AssistantMessage) for call in turn.calls}


def _join(*texts: str) -> str:
    return sendable("\n\n".join(text for text in texts if text.strip()))


def _one_result_each(calls: Sequence[ToolCall], results: Sequence[ToolResult]) -> tuple[ToolResult, ...]:
    given = {
        result.call_id: replace(result, content=_join(result.content) or NO_OUTPUT) for result in results
    }
    return tuple(given.get(call.id) or ToolResult(call.id, NOT_RUN, is_error=True) for call in calls)
