"""The agent loop for a member of staff: their tools, their check, and an end on words or on plans."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from bot.agent.check import Checker, Problem, Statement, Unverified
from bot.agent.model import loop
from bot.agent.model.caller import Caller
from bot.agent.worker_context import WorkerContext
from bot.llm.messages import ToolCall, ToolSpec
from bot.staff.assistant.journal import Journal
from bot.staff.assistant.prompt import build_prompt
from bot.staff.execution import StaffPlan
from bot.staff.questions import Outcome, StaffQuestion
from bot.staff.registry import StaffHost
from business.businesses import Business
from business.text import language_of, sentences
from business.users import User
from tools.host import Observation
from tools.sources import Source, echoes_in

PATIENCE = 4
"""Staff watch the steps, so an answer may take this many times as long as a customer's turn."""


@dataclass(frozen=True)
class Ending:
    outcome: Outcome
    text: str = ""
    doubts: Sequence[str] = ()
    plans: Sequence[StaffPlan] = ()
    is_partial: bool = False
    """Some calls beside the plans were refused or not run."""


class StaffTask(loop.Task[StaffPlan, Ending]):
    reader = "the member of staff"

    def __init__(
        self, worker: WorkerContext, business: Business, user: User, question: StaffQuestion, host: StaffHost
    ) -> None:
        app, settings, now = worker.app, business.settings, worker.app.clock()
        self.host = host
        self._journal = Journal(app, question)
        self.caller = Caller(
            worker,
            business,
            self._journal,
            seconds=settings.budget.seconds_per_turn * PATIENCE,
            on_text=None if question.key else self._journal.show,
        )
        with app.read() as session:
            prompt = build_prompt(session, settings, user, question, now)
        self.system, self.messages, self._sources = prompt.system, prompt.messages, prompt.sources
        self.specs = tuple(ToolSpec(one.name, one.description, one.parameters) for one in host.tools.values())
        today = question.asked_at.astimezone(settings.zone).date()
        self._checker = Checker(
            settings, today, self._sources, prompt.asked, self.caller.verify, self._journal, prompt.last_reply
        )
        self._language = language_of(prompt.asked.text, settings.languages, settings.languages[0])

    def run(self) -> Ending:
        if not self.caller.models:
            return Ending("no_model")
        ending = loop.run(self)
        if isinstance(ending, loop.GaveUp):
            return Ending(ending.why, ending.text, [problem.quote for problem in ending.problems])
        return ending

    def use_tool(self, call: ToolCall) -> StaffPlan | Observation:
        step = self._journal.earlier_step(call)
        result: StaffPlan | Observation
        if step and not step["proposes"]:  # the same words again, so that the next call is found recorded too
            result = Observation(step["result"], step["refused"])
        else:
            result = self.run_tool(call)
        if not step:
            self._journal.show("")
            self._journal.add_step(_as_step(call, result))
        called = f"{call.name}, called with {json.dumps(call.arguments, ensure_ascii=False)}"
        if isinstance(result, Observation):
            echoes = (called, *(echoes_in(call.arguments) if result.is_error else ()))
            self._sources.add(Source("record", f"{called}, gave:\n{result.text}", echoes=echoes))
        else:
            self._sources.add(Source("card", f"Beneath the answer, a card waits for approval: {called}"))
        return result

    def describe(self, result: StaffPlan | Observation) -> str:
        assert isinstance(result, Observation)  # a plan ends the answer
        return result.text

    def conclude(self, text: str, results: list[StaffPlan | Observation]) -> Ending | loop.Again:
        if self._journal.is_closed:
            return Ending("stopped")
        if plans := [result for result in results if isinstance(result, StaffPlan)]:
            is_partial = any(isinstance(result, Observation) and result.is_error for result in results)
            return Ending("proposed", self._if_it_passes(text), plans=plans, is_partial=is_partial)
        if results:
            return loop.Again()
        return loop.Again(problems, text) if (problems := self._problems(text)) else Ending("answered", text)

    def _if_it_passes(self, text: str) -> str:
        """The cards speak for themselves, so words beside them are not worth a repair."""
        try:
            return text if text and not self._problems(text) else ""
        except Unverified:
            return ""

    def _problems(self, text: str) -> list[Problem]:
        return self._checker.check([Statement(one) for one in sentences(text)], self._language).problems


def _as_step(call: ToolCall, result: StaffPlan | Observation) -> dict[str, Any]:
    seen = result if isinstance(result, Observation) else Observation("")
    return {
        "call": call.id,
        "name": call.name,
        "arguments": call.arguments,
        "result": seen.text,
        "refused": seen.is_error,
        "proposes": isinstance(result, StaffPlan),
    }
