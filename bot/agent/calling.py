"""One paid call: within the budgets, on the first model that works, recorded at once, never paid twice."""

import hashlib
import logging
import time
from collections.abc import Callable
from typing import Any, Literal

from pydantic import TypeAdapter

from bot.agent import budgets
from bot.agent.trace import Recorder
from bot.alerts.warnings import warn_owners
from bot.desk import Desk
from bot.llm.choose import choose_model
from bot.llm.messages import Model, ModelError, Request, Response
from bot.workbench import Workbench
from business.businesses import Business

log = logging.getLogger(__name__)

TRIES = 2
"""For each model in a turn, where the error may pass."""
LONGEST_PAUSE_SECONDS = 3
"""A provider that asks for a longer wait is treated as down."""

_REQUEST = TypeAdapter(Request)
_RESPONSE = TypeAdapter(Response)


Silence = Literal["model_down", "budget_spent", "limit_reached"]


def models_of(desk: Desk, business: Business) -> list[Model]:
    """The business's model and its second one, where their keys are set."""
    assistant = business.settings.assistant
    names = [assistant.model, assistant.second_model or "none"] if assistant.model != "none" else []
    return [model for name in names if (model := choose_model(desk.config, business.slug, name))]


class Caller:
    """The models of one turn, or of one answer to staff, which has no `customer_id`."""

    def __init__(
        self,
        bench: Workbench,
        business: Business,
        trace: Recorder,
        *,
        seconds: float,
        customer_id: int | None = None,
        on_first_call: Callable[[], None] | None = None,
        on_text: Callable[[str], None] | None = None,
    ) -> None:
        self.models = models_of(bench.desk, business)
        self.deadline = time.monotonic() + seconds
        self.trace = trace
        self.silence: Silence = "model_down"
        """Why `ask` gave None."""
        self._desk, self._breakers, self._business = bench.desk, bench.breakers, business
        self._customer_id = customer_id
        self._on_first_call, self._on_text = on_first_call, on_text
        self._failures: dict[str, int] = {}

    def ask(self, request: Request) -> Response | None:
        """None when no model answered, or a budget is spent."""
        sent = _REQUEST.dump_python(request, mode="json")
        key = hashlib.sha256(ascii(sent).encode()).hexdigest()
        for step in self.trace.steps:
            if step.kind == "model" and step.detail["key"] == key and "response" in step.detail:
                return _RESPONSE.validate_python(step.detail["response"])  # recorded before a crash
        try:
            while self.models:
                if response := self._try(self.models[0], request, {"key": key, "request": sent}):
                    return response
                self.models.pop(0)
        except budgets.Spent as spent:
            self.silence = "budget_spent" if spent.for_the_day else "limit_reached"
            self._skip(str(spent))
        return None

    def _try(self, model: Model, request: Request, detail: dict[str, Any]) -> Response | None:
        breaker, now = self._breakers[self._business.id, model.name], self._desk.clock
        if not breaker.allows(now()):
            self._skip(f"{model.name} is being rested after repeated failures")
            return None
        # A model that hangs must leave time for the second one.
        until = time.monotonic() + (self.deadline - time.monotonic()) / len(self.models)
        while True:
            try:
                response = self._call(model, request, until - time.monotonic(), detail)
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
                if breaker.failed(now()):
                    warn_owners(self._desk, self._business.id, "model_down")
                return None
            breaker.worked()
            return response

    def _call(self, model: Model, request: Request, timeout: float, detail: dict[str, Any]) -> Response:
        desk, business, trace = self._desk, self._business, self.trace
        calls = [step for step in trace.steps if step.kind == "model"]
        reservation = budgets.reserve(desk, business, self._customer_id, calls, model.name, request, timeout)
        if self._on_first_call and not calls:
            self._on_first_call()
        price = None
        try:
            with trace.step("model", model=model.name, **detail) as step:
                try:
                    response = model.complete(request, timeout, self._on_text)
                except ModelError as error:
                    step.detail["error"] = str(error)
                    raise
                usage = response.usage
                step.input_tokens = usage.input_tokens + usage.cache_read_tokens + usage.cache_write_tokens
                step.output_tokens = usage.output_tokens
                step.detail["response"] = _RESPONSE.dump_python(response, mode="json")
            if (price := budgets.price_of(business.settings, model.name, usage)) is not None:
                step.cost = price
                trace.add_cost(price)
        finally:
            with desk.change() as change:
                budgets.settle(change, reservation, price)
                trace.store(change)
        return response

    def _skip(self, why: str) -> None:
        with self.trace.step("skipped", why=why):
            log.info("No model was called for %s: %s", self._business.slug, why)
