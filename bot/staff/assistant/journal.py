"""Storing an answer to staff as it happens, for the browser that follows it and a worker that takes over."""

from typing import Any

from sqlalchemy import inspect

from bot.agent.trace import Recorder, Step
from bot.core.app import App, Transaction
from bot.llm.messages import ToolCall
from bot.staff.questions import StaffQuestion, add_event, lock_question


class Journal(Recorder):
    """The recorder of an answer to staff, which can be stopped or deleted while it is being written."""

    def __init__(self, app: App, question: StaffQuestion) -> None:
        super().__init__(question, app.clock())
        self.is_closed = False
        """Stopped or deleted meanwhile. Only model calls are still stored, without their words."""
        self.tool_steps = question.tool_calls
        self._app, self._draft = app, question.draft

    def show(self, text: str) -> None:
        """Store the answer so far. One that does not go on from the last replaces it."""
        if text != self._draft and not self.is_closed:
            afresh = not text.startswith(self._draft)
            with self._app.transaction() as tx:
                question = self._lock(tx)
                if not self.is_closed:
                    added = text if afresh else text[len(self._draft) :]
                    add_event(tx.session, question, "text", add=added, afresh=afresh)
            self._draft = text

    def earlier_step(self, call: ToolCall) -> dict[str, Any] | None:
        """The detail of this very call, if it was made before a crash."""
        same = (call.id, call.name, call.arguments)
        return next(
            (one for one in self.tool_steps if (one["call"], one["name"], one["arguments"]) == same), None
        )

    def add_step(self, detail: dict[str, Any]) -> None:
        """Add to the tool step that has just ended, and store it for the panel to show."""
        self.steps[-1].detail |= detail
        self.tool_steps.append(detail)
        with self._app.transaction() as tx:
            self.store(tx)

    def _attach(self, tx: Transaction, steps: list[Step]) -> None:
        question = self._lock(tx)
        # Added to the locked row, as a worker that was taken for dead may still be paying too.
        for step in steps:
            step.question_id = question.id
            if step.cost is not None:
                question.cost = (question.cost or 0) + step.cost
        if self.is_closed:
            # Copies, as the loop still reads the details of its own steps.
            kept = [column.key for column in inspect(Step).column_attrs if column.key != "detail"]
            calls = [step for step in steps if step.kind == "model"]
            steps = [Step(**{key: getattr(step, key) for key in kept}, detail={}) for step in calls]
        tx.session.add_all(steps)

    def _lock(self, tx: Transaction) -> StaffQuestion:
        question = lock_question(tx.session, self._record.id)
        self.is_closed = question.outcome is not None
        return question
