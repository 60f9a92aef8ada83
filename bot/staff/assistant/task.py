"""The agent loop for a member of staff: their tools, their check, and an end on words or on plans."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from bot.agent.check import Problem
from bot.agent.model import loop
from bot.agent.model.caller import Caller
from bot.agent.model.replies import as_plain_text
from bot.agent.worker_context import WorkerContext
from bot.llm.messages import AssistantMessage, ToolCall
from bot.staff.assistant.check import check_answer
from bot.staff.assistant.history import cards_of
from bot.staff.assistant.journal import Journal
from bot.staff.assistant.prompt import brief, earlier_questions
from bot.staff.assistant.tables import Outcome, StaffQuestion
from bot.staff.execution import StaffPlan
from bot.staff.registry import StaffHost
from business.businesses import Business
from business.users import User
from tools.host import Observation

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
        self.host, self._settings, self._question = host, settings, question
        self._journal = Journal(app, question)
        self.caller = Caller(
            worker,
            business,
            self._journal,
            seconds=settings.budget.seconds_per_turn * PATIENCE,
            on_text=None if question.key else self._journal.show,
        )
        with app.read() as session:
            briefing = brief(session, settings, user, question, now)
            earlier = reversed(earlier_questions(session, question))
            last_cards = next(filter(None, (cards_of(session, one) for one in earlier)), [])
        self.system, self.messages, self._evidence = briefing.system, briefing.messages, briefing.evidence
        self._follows_a_done_card = any(card.status == "done" for card in last_cards)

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
            result = Observation(step["result"], step["refused"], facts=step["facts"])
        else:
            result = self.run_tool(call)
        if not step:
            self._journal.show("")
            self._journal.add_step(_as_step(call, result))
        if isinstance(result, Observation):
            self._evidence += result.facts.splitlines()
        return result

    def end_on(self, said: AssistantMessage, results: list[StaffPlan | Observation]) -> Ending | None:
        if self._journal.is_closed:
            return Ending("stopped")
        if not (plans := [result for result in results if isinstance(result, StaffPlan)]):
            return None
        self._follows_a_done_card = False
        text = as_plain_text(said.text)
        is_partial = any(isinstance(result, Observation) and result.is_error for result in results)
        return Ending("proposed", "" if self.check(text) else text, plans=plans, is_partial=is_partial)

    def check(self, text: str) -> list[Problem]:
        if self._journal.is_closed or not text:
            return []
        return check_answer(
            text,
            self._evidence,
            settings=self._settings,
            today=self._question.asked_at.astimezone(self._settings.zone).date(),
            question=self._question.detail("asked")["text"],
            follows_a_done_card=self._follows_a_done_card,
        )

    def reply(self, text: str) -> Ending:
        return Ending("answered", text)


def _as_step(call: ToolCall, result: StaffPlan | Observation) -> dict[str, Any]:
    seen = result if isinstance(result, Observation) else Observation("")
    return {
        "call": call.id,
        "name": call.name,
        "arguments": call.arguments,
        "result": seen.text,
        "facts": seen.facts,
        "refused": seen.is_error,
        "proposes": isinstance(result, StaffPlan),
    }
