"""One paid call: within the budgets, on the first model that works, recorded at once, never paid twice."""

import hashlib
import logging
import time
from collections.abc import Callable, Collection
from dataclasses import replace
from datetime import timedelta
from functools import partial
from typing import Literal

from pydantic import TypeAdapter

from bot.agent.model import budgets
from bot.agent.trace import Recorder
from bot.agent.worker_context import WorkerContext
from bot.channels.alerts.warnings import Trouble, warn_owners
from bot.core.app import App
from bot.core.variables import Variables
from bot.llm.choose import choose_model, model_names, sees_images, small_model_beside
from bot.llm.messages import (
    AssistantMessage,
    Cause,
    Model,
    ModelError,
    Request,
    Response,
    ToolSpec,
    UserMessage,
)
from bot.llm.rejected_tools import send_until_accepted, without
from business.businesses import Business

log = logging.getLogger(__name__)

TRIES = 2
"""For each model in a turn, where the error may pass."""
LONGEST_PAUSE_SECONDS = 3
"""A provider that asks for a longer wait is treated as down."""
REJECTION_LASTS = timedelta(days=1)
"""How long a tool stays out of the requests after its schema was rejected, unless the schema changes."""

_REQUEST = TypeAdapter(Request)
_RESPONSE = TypeAdapter(Response)


Silence = Literal[
    "model_down",
    "no_credit",
    "key_refused",
    "small_context",
    "request_refused",
    "budget_spent",
    "limit_reached",
    "operator_paused",
]
Send = Callable[[Model, float, str], Response]
"""Makes one call, given the model, the time by which it must end and the hash of the request."""
_SILENCES: dict[Cause | None, Silence] = {
    "credit": "no_credit",
    "key": "key_refused",
    "context": "small_context",
}


def models_of(app: App, business: Business) -> list[Model]:
    """The business's model and its second one, where their keys are set."""
    variables, names = Variables(app, business), model_names(business.settings.assistant)
    return [model for name in names if (model := choose_model(variables, name))]


class Caller:
    """The models of one turn, or of one answer to staff, which has no `customer_id`."""

    def __init__(
        self,
        worker: WorkerContext,
        business: Business,
        trace: Recorder,
        *,
        seconds: float,
        customer_id: int | None = None,
        on_first_call: Callable[[], None] | None = None,
        on_text: Callable[[str], None] | None = None,
    ) -> None:
        self.models = models_of(worker.app, business)
        self.deadline = time.monotonic() + seconds
        self.trace = trace
        self.silence: Silence = "model_down"
        """Why `ask` gave None."""
        self._worker, self._app, self._business = worker, worker.app, business
        self._customer_id = customer_id
        self._on_first_call, self._on_text = on_first_call, on_text
        self._verifiers: list[Model] | None = None
        self._failures: dict[str, int] = {}
        self._left_out: dict[str, list[str]] = {}
        """For each model that has answered. Its tools then stay the same, as thinking is signed over them."""

    def ask(self, request: Request, optional_tools: Collection[str] = ()) -> Response | None:
        """None when no model answered, or a budget is spent. A rejected optional tool is left out."""
        return self._first_answer(self.models, request, partial(self._send, request, optional_tools))

    def verify(self, request: Request) -> Response | None:
        """Ask the verifier's model or, if that fails, those that write the replies."""
        if self._verifiers is None:
            variables, name = (
                Variables(self._app, self._business),
                self._business.settings.assistant.verifier_model,
            )
            own = choose_model(variables, name) if name else None
            small = choose_model(variables, small_model_beside(variables, self.models[0].name))
            self._verifiers = [model for model in dict.fromkeys([own or small, *self.models]) if model]
        return self._first_answer(self._verifiers, request, partial(self._call, request, purpose="verify"))

    def _first_answer(self, models: list[Model], request: Request, send: Send) -> Response | None:
        """A model that fails is taken off the list for the rest of the turn."""
        sent = _REQUEST.dump_python(request, mode="json")
        key = hashlib.sha256(ascii(sent).encode()).hexdigest()
        for step in self.trace.steps:
            if step.kind == "model" and step.detail["key"] == key and "response" in step.detail:
                return _RESPONSE.validate_python(step.detail["response"])  # recorded before a crash
        if self._business.paused_by_operator:
            self.silence = "operator_paused"
            self._skip("an operator has paused the business")
            return None
        try:
            while models:
                # A model that hangs must leave time for the second one. The verifier gets all that is left,
                # which may be little: cutting it short would only pay for its answer twice.
                shares = len(models) if models is self.models else 1
                until = time.monotonic() + (self.deadline - time.monotonic()) / shares
                if response := self._try(models[0], send, until, key):
                    return response
                models.pop(0)
        except budgets.Spent as spent:
            self.silence = "budget_spent" if spent.for_the_day else "limit_reached"
            self._skip(str(spent))
        return None

    def _try(self, model: Model, send: Send, until: float, key: str) -> Response | None:
        breaker, now = self._worker.breakers[self._business.id, model.name], self._app.clock
        if not breaker.allows(now()):
            self._skip(f"{model.name} is being rested after repeated failures")
            self._note_failure(breaker.last_error)
            return None
        while True:
            try:
                response = send(model, until, key)
            except ModelError as error:
                log.warning("%s failed for %s: %s", model.name, self._business.slug, error)
                failures = self._failures[model.name] = self._failures.get(model.name, 0) + 1
                pause = error.retry_after or 0.3
                if (
                    error.temporary
                    and failures < TRIES
                    and pause < min(LONGEST_PAUSE_SECONDS, until - time.monotonic())
                ):
                    time.sleep(pause)
                    continue
                is_resting = breaker.failed(now(), error)
                if model not in self.models:  # only the verifier's, and the business's own model steps in
                    return None
                self._note_failure(error)
                if error.cause == "credit":
                    warn_owners(self._app, self._business.id, "no_credit")
                elif error.cause == "context":
                    warn_owners(self._app, self._business.id, "small_context")
                elif is_resting:
                    trouble: Trouble = "key_refused" if error.cause == "key" else "model_down"
                    warn_owners(self._app, self._business.id, trouble)
                return None
            breaker.worked()
            return response

    def _note_failure(self, error: ModelError | None) -> None:
        """Of two models' failures, the first that waiting will not mend is the one to tell."""
        if error and not error.temporary and self.silence == "model_down":
            self.silence = _SILENCES.get(error.cause, "request_refused")

    def _send(
        self, request: Request, optional: Collection[str], model: Model, until: float, key: str
    ) -> Response:
        """Call the model without the tools that its provider rejects."""

        def call(shorter: Request) -> Response:
            return self._call(shorter, model, until, key)

        def identity(tool: ToolSpec) -> tuple[int, str, str]:
            return self._business.id, model.name, repr(tool)

        if model.name in self._left_out:
            return call(without(request, self._left_out[model.name]))
        now = self._app.clock()
        tools = [tool for tool in request.tools if tool.name in optional]
        known = [tool.name for tool in tools if self._worker.rejected_tools.get(identity(tool), now) > now]
        accepted = send_until_accepted(call, without(request, known), optional)
        self._left_out[model.name] = known + accepted.left_out
        for tool in tools:
            if tool.name in accepted.rejected:
                log.warning("%s rejects the tool %s of %s", model.name, tool.name, self._business.slug)
                self._worker.rejected_tools[identity(tool)] = now + REJECTION_LASTS
                warn_owners(self._app, self._business.id, "tool_rejected")
        return accepted.response

    def _call(
        self, request: Request, model: Model, until: float, key: str, purpose: str = "reply"
    ) -> Response:
        app, business, trace, timeout = self._app, self._business, self.trace, until - time.monotonic()
        if not sees_images(business.settings.assistant, model.name):
            request = replace(request, messages=tuple(map(_without_images, request.messages)))
        calls = [step for step in trace.steps if step.kind == "model"]
        counted = [step for step in calls if step.detail.get("cause") != "tools"]
        reservation = budgets.reserve(app, business, self._customer_id, counted, model.name, request, timeout)
        if self._on_first_call and not calls:
            self._on_first_call()
        price, sent = None, _REQUEST.dump_python(request, mode="json")
        try:
            with trace.step("model", model=model.name, purpose=purpose, key=key, request=sent) as step:
                try:
                    response = model.complete(request, timeout, self._on_text if purpose == "reply" else None)
                except ModelError as error:
                    step.detail.update(error=str(error), cause=error.cause)
                    raise
                usage = response.usage
                step.input_tokens = usage.input_tokens + usage.cache_read_tokens + usage.cache_write_tokens
                step.output_tokens = usage.output_tokens
                step.detail["response"] = _RESPONSE.dump_python(response, mode="json")
                if not budgets.known_price(app, business, model.name):
                    step.detail["price_assumed"] = True
            step.cost = price = budgets.cost_of(app, business, model.name, usage)
            trace.add_cost(price)
        finally:
            with app.transaction() as tx:
                budgets.settle(tx, reservation, price)
                trace.store(tx)
        return response

    def _skip(self, why: str) -> None:
        with self.trace.step("skipped", why=why):
            log.info("No model was called for %s: %s", self._business.slug, why)


def _without_images(message: UserMessage | AssistantMessage) -> UserMessage | AssistantMessage:
    if isinstance(message, UserMessage) and message.images:
        return replace(message, text=f"{message.text}\n(You cannot see the photos after all.)", images=())
    return message
