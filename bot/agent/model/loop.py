"""The agent loop: call the model, run its tools through the host, and check what it wants to say.

What differs between a customer's turn (`responder.py`) and a question from staff
(`bot/staff/assistant/`) is in their `Task`.
"""

import json
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Generic, Literal, Protocol, TypeVar

from bot.agent.check import Problem, Unverified
from bot.agent.model.caller import Caller, Silence
from bot.agent.model.plain_text import as_plain_text
from bot.llm.markup import has_markup, has_spilled
from bot.llm.messages import AssistantMessage, Request, ToolCall, ToolResult, ToolSpec, UserMessage
from tools.host import IntegrationTool, Observation, Tool
from tools.sources import as_data

MOST_REPAIRS = 2
MOST_TOOL_CALLS_AT_ONCE = 6
_GARBLED = Problem(
    kind="markup",
    quote="(all of it)",
    reason="It holds markup or a tool's name. A call written as text is not run, and a reply is plain words.",
)

Returned = TypeVar("Returned")
Given = TypeVar("Given", covariant=True)
"""What a tool gives where it gives no observation, such as a plan."""
Ending = TypeVar("Ending")


@dataclass(frozen=True)
class GaveUp:
    why: Silence | Literal["unusable", "repeating", "unbacked"]
    text: str = ""
    """The last reply, where it never passed the check."""
    problems: Sequence[Problem] = ()


@dataclass(frozen=True)
class Again:
    """The work is not over. The model gets its tools' results, and any problems with its `text`."""

    problems: Sequence[Problem] = ()
    text: str = ""


class ToolHost(Protocol[Given]):
    """Tools as the loop calls them: a `Host`, or a routine's guard around one."""

    @property
    def tools(self) -> Mapping[str, Tool[Any, Given] | IntegrationTool[Given]]: ...

    def call(self, name: str, arguments: dict[str, Any] | None) -> Given | Observation: ...


class Task(ABC, Generic[Returned, Ending]):
    """Whom the loop works for: what the model is told, what it may call, and how the work ends."""

    reader: str
    """Who reads the reply, as the model is told when it must write it again."""
    final_tool = ""
    """The tool that ends the work, if there is one. Calling it again is no sign of a loop."""
    caller: Caller
    host: ToolHost[Returned | Observation]
    specs: tuple[ToolSpec, ...]
    system: str
    messages: Sequence[UserMessage | AssistantMessage]

    @abstractmethod
    def use_tool(self, call: ToolCall) -> Returned | Observation:
        """Call `run_tool`, and keep what a reply may rely on."""

    @abstractmethod
    def describe(self, result: Returned | Observation) -> str:
        """A tool's result as the model reads it."""

    @abstractmethod
    def conclude(self, text: str, results: list[Returned | Observation]) -> Ending | Again:
        """Judge one response, by its text and the results of its calls. Raises Unverified."""

    def run_tool(self, call: ToolCall) -> Returned | Observation:
        with self.caller.trace.step("tool", name=call.name, arguments=call.arguments) as step:
            result = self.host.call(call.name, call.arguments)
            step.detail["result"] = self.describe(result) if isinstance(result, Observation) else repr(result)
            step.detail["refused"] = _is_error(result)
        return result


def run(task: Task[Returned, Ending]) -> Ending | GaveUp:
    optional = [tool.name for tool in task.host.tools.values() if isinstance(tool, IntegrationTool)]
    # Only ever appended to: thinking blocks are signed over all that came before them.
    messages = list(task.messages)
    made_calls: set[str] = set()
    repairs = 0
    while response := task.caller.ask(Request(task.system, tuple(messages), task.specs), optional):
        said = response.message
        messages.append(said)
        if response.stop == "paused":
            continue
        is_garbled = has_markup(said.text, task.host.tools)
        text = "" if is_garbled else as_plain_text(said.text)
        if response.stop in ("cut_off", "refused", "invalid") or not (text or said.calls or is_garbled):
            return GaveUp("unusable")
        runnable = said.calls[:MOST_TOOL_CALLS_AT_ONCE]  # asking again for the others is no repetition
        calls = {json.dumps([one.name, one.arguments], sort_keys=True) for one in runnable}
        if calls and calls <= made_calls and all(call.name != task.final_tool for call in runnable):
            return GaveUp("repeating")
        made_calls |= calls
        results = [_result_of(task, call, position) for position, call in enumerate(said.calls)]
        try:
            step = task.conclude(text, results) if text or results else Again([_GARBLED])
        except Unverified as unverified:
            return GaveUp("unbacked", unverified.text, unverified.problems)
        if not isinstance(step, Again):
            return step
        if step.problems and (repairs := repairs + 1) > MOST_REPAIRS:
            return GaveUp("unbacked", step.text, step.problems) if step.text else GaveUp("unusable")
        answers = [
            ToolResult(call.id, task.describe(result), _is_error(result))
            for call, result in zip(said.calls, results, strict=True)
        ]
        repair = _ask_for_repair(step.problems, task.reader) if step.problems else ""
        messages.append(UserMessage(repair, tuple(answers)))
    return GaveUp(task.caller.silence)


def _result_of(task: Task[Returned, Ending], call: ToolCall, position: int) -> Returned | Observation:
    if position >= MOST_TOOL_CALLS_AT_ONCE:
        return Observation("Too many calls at once. This one was not run.", is_error=True)
    if has_spilled(call.arguments):
        return Observation("Its arguments hold markup, so it was not run. Call it again.", is_error=True)
    return task.use_tool(call)


def _is_error(result: object) -> bool:
    return isinstance(result, Observation) and result.is_error


def _ask_for_repair(problems: Sequence[Problem], reader: str) -> str:
    faults = "\n".join(f'- "{as_data(problem.quote)}": {as_data(problem.reason)}' for problem in problems)
    return (
        f"<system_check>\nThat reply was not sent:\n{faults}\n"
        f"Write it again for {reader}, without mentioning this check, or call a tool.\n</system_check>"
    )
