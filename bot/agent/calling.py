"""One paid call: within the budgets, on the first model that works, recorded at once, never paid twice."""

import hashlib
import logging
import time
from decimal import Decimal
from typing import Any

from pydantic import TypeAdapter

from bot.agent import budgets
from bot.agent.situation import Situation
from bot.alerts.warnings import warn_owners
from bot.channels.presence import show_typing
from bot.llm.choose import choose_model
from bot.llm.messages import Model, ModelError, Request, Response

log = logging.getLogger(__name__)

TRIES = 2
"""For each model in a turn, where the error may pass."""
LONGEST_PAUSE_SECONDS = 3
"""A provider that asks for a longer wait is treated as down."""

_REQUEST = TypeAdapter(Request)
_RESPONSE = TypeAdapter(Response)


class Caller:
    """The models of one turn."""

    def __init__(self, situation: Situation) -> None:
        assistant = situation.settings.assistant
        names = [assistant.model, assistant.second_model or "none"] if assistant.model != "none" else []
        chosen = (choose_model(situation.desk.config, situation.business.slug, name) for name in names)
        self.models = [model for model in chosen if model]
        self.deadline = time.monotonic() + situation.settings.budget.seconds_per_turn
        self._situation = situation
        self._trace = situation.trace
        self._failures: dict[str, int] = {}

    def ask(self, request: Request) -> Response | None:
        """None when no model answered, or a budget is spent."""
        sent = _REQUEST.dump_python(request, mode="json")
        key = hashlib.sha256(ascii(sent).encode()).hexdigest()
        for step in self._trace.steps:
            if step.kind == "model" and step.detail["key"] == key and "response" in step.detail:
                return _RESPONSE.validate_python(step.detail["response"])  # recorded before a crash
        try:
            while self.models:
                if response := self._try(self.models[0], request, {"key": key, "request": sent}):
                    return response
                self.models.pop(0)
        except budgets.Spent as spent:
            self._skip(str(spent))
        return None

    def _try(self, model: Model, request: Request, detail: dict[str, Any]) -> Response | None:
        situation = self._situation
        breaker, now = situation.bench.breakers[situation.business.id, model.name], situation.desk.clock
        if not breaker.allows(now()):
            self._skip(f"{model.name} is being rested after repeated failures")
            return None
        # A model that hangs must leave time for the second one.
        until = time.monotonic() + (self.deadline - time.monotonic()) / len(self.models)
        while True:
            try:
                response = self._call(model, request, until - time.monotonic(), detail)
            except ModelError as error:
                log.warning("%s failed for %s: %s", model.name, situation.business.slug, error)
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
                    warn_owners(situation.desk, situation.business.id, "model_down")
                return None
            breaker.worked()
            return response

    def _call(self, model: Model, request: Request, timeout: float, detail: dict[str, Any]) -> Response:
        situation, trace = self._situation, self._trace
        reservation = budgets.reserve(situation, model.name, request, timeout)
        if not any(step.kind == "model" for step in trace.steps):
            show_typing(situation.desk, situation.chat.id)
        price = None
        try:
            with trace.step("model", model=model.name, **detail) as step:
                try:
                    response = model.complete(request, timeout)
                except ModelError as error:
                    step.detail["error"] = str(error)
                    raise
                usage = response.usage
                step.input_tokens = usage.input_tokens + usage.cache_read_tokens + usage.cache_write_tokens
                step.output_tokens = usage.output_tokens
                step.detail["response"] = _RESPONSE.dump_python(response, mode="json")
            if (price := budgets.price_of(situation.settings, model.name, usage)) is not None:
                step.cost = price
                trace.turn.cost = (trace.turn.cost or Decimal()) + price
        finally:
            with situation.desk.change() as change:
                budgets.settle(change, reservation, price)
                trace.store(change)
        return response

    def _skip(self, why: str) -> None:
        with self._trace.step("skipped", why=why):
            log.info("No model was called for %s: %s", self._situation.business.slug, why)
