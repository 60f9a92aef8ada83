"""The owner's own instruction: one answer of the staff assistant, held to the routine's permission."""

from collections.abc import Sequence
from datetime import timedelta
from functools import partial
from typing import Any

from sqlalchemy import select
from sqlalchemy.orm import Session, selectinload

from bot.agent.worker_context import WorkerContext
from bot.channels.alerts.wording import translator_of
from bot.core.app import App
from bot.language.translator import Translator
from bot.routines.permissions import halt_now
from bot.routines.tables import Reason, Run, RunLine
from bot.staff import approvals
from bot.staff.assistant.history import close
from bot.staff.assistant.run import run_instruction
from bot.staff.assistant.task import PATIENCE
from bot.staff.execution import Acting, StaffPlan, try_out
from bot.staff.questions import StaffQuestion
from bot.staff.registry import StaffHost, staff_host
from bot.staff.tables import EFFECT, Approval
from bot.staff.tools.common import StaffResult
from business.businesses import Business
from business.customers import Customer
from business.errors import UserError
from tools.host import Observation

OVER_LIMIT = "It would send more messages than the routine's permission allows."
NOT_PERMITTED = "The routine is paused, or its permission has ended."


def longest_answer(business: Business) -> timedelta:
    return timedelta(seconds=business.settings.budget.seconds_per_turn * PATIENCE)


def question_of(session: Session, run: Run) -> StaffQuestion | None:
    """The staff question that holds a run's answer. Erasure and retention look for a model's words there."""
    found = select(StaffQuestion).filter_by(business_id=run.business_id, key=_key(run))
    return session.scalar(found.options(selectinload(StaffQuestion.events)))


def carry_out(worker: WorkerContext, business: Business, run: Run, messages_left: int) -> Reason | None:
    """Run the instruction. Return why it gave nothing, if so. A repeat neither pays nor proposes twice."""
    app, routine, user = worker.app, run.routine, run.permission.granted_by
    host = staff_host(app, business, user, only=run.permission.tools, library=worker.library)
    via = routine.name or translator_of(business, user).say("routine.instruction")

    def make_card(acting: Acting, plan: StaffPlan) -> Approval | None:
        nonlocal messages_left
        session, now, effects = acting.session, acting.tx.now, try_out(acting, plan)
        if (messages := sum(bool(effect.sending) for effect in effects)) > messages_left:
            raise UserError(OVER_LIMIT)
        if halt_now(session, run, now):
            raise UserError(NOT_PERMITTED)
        messages_left -= messages
        line = partial(RunLine, business_id=business.id, run_id=run.id)
        if run.is_dry:
            for effect in effects:
                shown = EFFECT.dump_python(effect, mode="json", exclude={"customer_id"})
                # A customer that the plan would add was undone with the trial.
                known = effect.customer_id and session.get(Customer, effect.customer_id)
                session.add(line(customer_id=known.id if known else None, section="effect", details=shown))
            return None
        lasts = min(approvals.LASTS, run.permission.until - now)
        card = approvals.add_approval(acting, plan, "routine", via=via, lasts=lasts)
        session.add(line(section="card", details={"id": card.id}))
        return card

    permitted = _Permitted(app, run, host)
    outcome = run_instruction(worker, user, routine.instruction, permitted, _key(run), make_card)
    if outcome in ("answered", "proposed", "unbacked"):
        return None
    return "no_model" if outcome == "no_model" else "no_answer"


def word(translator: Translator, question: StaffQuestion | None, lines: Sequence[RunLine]) -> str:
    """Write the team's report. It quotes the model, which names customers, only where alerts may quote."""
    answer = question.detail("answer") if question else {}
    paragraphs = []
    if translator.settings.handoff.quote_in_alerts and answer.get("text"):
        paragraphs.append(answer["text"])
        if answer["doubts"]:
            paragraphs.append(translator.say("routine.doubts", figures=", ".join(answer["doubts"])))
    if count := sum(line.section == "card" for line in lines):
        paragraphs.append(translator.say("routine.cards", count=count))
    if refusals := answer.get("refusals"):
        paragraphs.append(translator.say("routine.refusals", count=len(refusals)))
    return "\n\n".join(paragraphs) or translator.say("routine.ready")


class _Permitted:
    """A `StaffHost` that checks the routine's permission before it passes each call on."""

    def __init__(self, app: App, run: Run, host: StaffHost) -> None:
        self.tools = host.tools
        self._app, self._run, self._host = app, run, host

    def call(self, name: str, arguments: dict[str, Any] | None) -> StaffResult:
        with self._app.read() as session:
            halt = halt_now(session, self._run, self._app.clock())
        if not halt:
            return self._host.call(name, arguments)
        with self._app.transaction() as tx:  # so that the loop pays for no further call
            if question := question_of(tx.session, self._run):
                close(tx.session, question.id, "not_allowed")
        return Observation(NOT_PERMITTED, is_error=True)


def _key(run: Run) -> str:
    """The key of the run's question. It holds the time, as SQLite gives a deleted run's id to the next."""
    return f"routine:{run.id}:{run.started_at.timestamp()}"
