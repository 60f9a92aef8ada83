"""The agent loop: call the model, run its tools through the host, and check what it wants to say.

What differs between a customer's turn (`responder.py`) and a question from staff
(`bot/staff/assistant/`) is in their `Task`.
"""

import json
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Generic, Literal, TypeVar

from bot.agent.check import Problem
from bot.agent.model.caller import Caller, Silence
from bot.agent.model.replies import as_plain_text
from bot.llm.markup import has_markup, has_spilled
from bot.llm.messages import AssistantMessage, Request, ToolCall, ToolResult, ToolSpec, UserMessage
from tools.host import Host, IntegrationTool, Observation

MOST_REPAIRS = 2
MOST_TOOL_CALLS_AT_ONCE = 6
_GARBLED = Problem(
    kind="markup",
    quote="(all of it)",
    reason="It holds markup or a tool's name. A call written as text is not run, and a reply is plain words.",
)

Returned = TypeVar("Returned")
"""What a tool gives where it gives no observation, such as a plan."""
Ending = TypeVar("Ending")


@dataclass(frozen=True)
class GaveUp:
    why: Silence | Literal["unusable", "repeating", "unbacked"]
    text: str = ""
    """The last reply, where it never passed the check."""
    problems: Sequence[Problem] = ()


class Task(ABC, Generic[Returned, Ending]):
    """Whom the loop works for: what the model is told, what it may call, and how the work ends."""

    reader: str
    """Who reads the reply, as the model is told when it must write it again."""
    caller: Caller
    host: Host[Any, Returned | Observation]
    system: str
    messages: Sequence[UserMessage | AssistantMessage]

    @abstractmethod
    def use_tool(self, call: ToolCall) -> Returned | Observation:
        """Call `run_tool`, and keep what a reply may rely on."""

    @abstractmethod
    def end_on(self, said: AssistantMessage, results: list[Returned | Observation]) -> Ending | None:
        """A card or a handoff ends the work, with no further call. None if all results are observations."""

    @abstractmethod
    def check(self, text: str) -> list[Problem]:
        """Why this reply must be written again."""

    @abstractmethod
    def reply(self, text: str) -> Ending:
        """End on a reply that passed the check."""

    def run_tool(self, call: ToolCall) -> Returned | Observation:
        with self.caller.trace.step("tool", name=call.name, arguments=call.arguments) as step:
            result = self.host.call(call.name, call.arguments)
            step.detail["result"] = result.text if isinstance(result, Observation) else repr(result)
            step.detail["refused"] = isinstance(result, Observation) and result.is_error
        return result


def run(task: Task[Returned, Ending]) -> Ending | GaveUp:
    specs = tuple(ToolSpec(tool.name, tool.description, tool.parameters) for tool in task.host.tools.values())
    outside = [tool.name for tool in task.host.tools.values() if isinstance(tool, IntegrationTool)]
    # Only ever appended to: thinking blocks are signed over all that came before them.
    messages = list(task.messages)
    made_calls: set[str] = set()
    repairs = 0
    while response := task.caller.ask(Request(task.system, tuple(messages), specs), outside):
        if response.stop in ("cut_off", "refused", "invalid"):
            return GaveUp("unusable")
        said = response.message
        messages.append(said)
        is_garbled = has_markup(said.text, task.host.tools)
        if said.calls:
            runnable = said.calls[:MOST_TOOL_CALLS_AT_ONCE]  # asking again for the others is no repetition
            calls = {json.dumps([call.name, call.arguments], sort_keys=True) for call in runnable}
            if calls <= made_calls:
                return GaveUp("repeating")
            made_calls |= calls
            results = [_result_of(task, call, position) for position, call in enumerate(said.calls)]
            if (ending := task.end_on(replace(said, text="") if is_garbled else said, results)) is not None:
                return ending
            messages.append(UserMessage(results=tuple(map(_observed, said.calls, results))))
        elif response.stop != "paused":
            if not (text := as_plain_text(said.text)):
                return GaveUp("unusable")
            if not (problems := [_GARBLED] if is_garbled else task.check(text)):
                return task.reply(text)
            if (repairs := repairs + 1) > MOST_REPAIRS:
                return GaveUp("unusable") if is_garbled else GaveUp("unbacked", text, problems)
            messages.append(UserMessage(_ask_for_repair(problems, task.reader)))
    return GaveUp(task.caller.silence)


def _result_of(task: Task[Returned, Ending], call: ToolCall, position: int) -> Returned | Observation:
    if position >= MOST_TOOL_CALLS_AT_ONCE:
        return Observation("Too many calls at once. This one was not run.", is_error=True)
    if has_spilled(call.arguments):
        return Observation("Its arguments hold markup, so it was not run. Call it again.", is_error=True)
    return task.use_tool(call)


def _observed(call: ToolCall, result: object) -> ToolResult:
    assert isinstance(result, Observation)
    return ToolResult(call.id, result.text, result.is_error)


def _ask_for_repair(problems: list[Problem], reader: str) -> str:
    faults = "\n".join(f'- "{problem.quote}": {problem.reason}' for problem in problems)
    return (
        f"<system_check>\nThat reply was not sent:\n{faults}\n"
        f"Write it again for {reader}, without mentioning this check, or call a tool.\n</system_check>"
    )
