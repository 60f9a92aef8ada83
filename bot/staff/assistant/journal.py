"""Writing an answer down as it happens: for the browser that follows it, and for a worker that takes over."""

from decimal import Decimal
from typing import Any

from sqlalchemy.orm import Session

from bot.agent.trace import Recorder, Step
from bot.core.app import App, Transaction
from bot.llm.messages import ToolCall
from bot.staff.assistant.tables import Kind, StaffCall, StaffQuestion, add_event, lock_question

_KEPT_OF_A_CALL = ("offset", "milliseconds", "input_tokens", "output_tokens")


class Journal(Recorder):
    def __init__(self, app: App, question: StaffQuestion) -> None:
        calls = [Step(kind="model", **detail) for detail in question.details("model")]
        super().__init__(question.business_id, calls)
        self.is_closed = False
        """Stopped or forgotten meanwhile. Nothing more is stored, but for what it costs."""
        self.tool_steps = question.details("tool")
        self._app, self._question_id = app, question.id
        self._draft = question.draft
        self._unstored_cost: Decimal | None = None

    def add_cost(self, price: Decimal) -> None:
        self._unstored_cost = (self._unstored_cost or Decimal()) + price

    def store(self, tx: Transaction) -> None:
        question = lock_question(tx.session, self._question_id)
        if self._unstored_cost is not None:
            question.cost = (question.cost or Decimal()) + self._unstored_cost
        for step in self.steps[self._stored :]:
            if step.kind == "model":
                detail = {name: value for name, value in step.detail.items() if name != "request"}
                counts = {name: getattr(step, name) for name in _KEPT_OF_A_CALL}
                self._add(tx.session, "model", detail=detail, **counts)
                tx.session.add(
                    StaffCall(
                        business_id=question.business_id,
                        at=tx.now,
                        model=step.name,
                        failed=step.failed,
                        input_tokens=step.input_tokens,
                        output_tokens=step.output_tokens,
                        cost=step.cost,
                    )
                )
        self._stored, self._unstored_cost = len(self.steps), None

    def show(self, text: str) -> None:
        """The answer so far. One that does not go on from the last replaces it."""
        if text != self._draft and not self.is_closed:
            afresh = not text.startswith(self._draft)
            with self._app.transaction() as tx:
                self._add(tx.session, "text", add=text if afresh else text[len(self._draft) :], afresh=afresh)
            self._draft = text

    def earlier_step(self, call: ToolCall) -> dict[str, Any] | None:
        """This very call, if it was made before a crash."""
        same = (call.id, call.name, call.arguments)
        return next(
            (one for one in self.tool_steps if (one["call"], one["name"], one["arguments"]) == same), None
        )

    def add_step(self, step: dict[str, Any]) -> None:
        self.tool_steps.append(step)
        with self._app.transaction() as tx:
            self._add(tx.session, "tool", **step)

    def _add(self, session: Session, kind: Kind, /, **detail: Any) -> None:
        question = lock_question(session, self._question_id)
        self.is_closed = question.outcome is not None
        if not self.is_closed:
            add_event(session, question, kind, **detail)
