"""One paid call: inside the turn's deadline, recorded at once, and never paid for twice."""

import hashlib
import logging
import time
from decimal import Decimal

from pydantic import TypeAdapter

from bot.agent.situation import Situation
from bot.channels.presence import show_typing
from bot.llm.messages import Model, ModelError, Request, Response
from bot.llm.prices import cost

log = logging.getLogger(__name__)

RETRIES = 1
LONGEST_PAUSE_SECONDS = 3
"""A provider that asks for a longer wait is treated as down: the guided responder answers at once."""

_REQUEST = TypeAdapter(Request)
_RESPONSE = TypeAdapter(Response)


def ask_model(situation: Situation, model: Model, request: Request, deadline: float) -> Response | None:
    trace = situation.trace
    sent = _REQUEST.dump_python(request, mode="json")
    key = hashlib.sha256(ascii((model.name, sent)).encode()).hexdigest()
    earlier = [step.detail for step in trace.steps if step.kind == "model"]
    for detail in earlier:
        if detail["key"] == key and "response" in detail:  # recorded before a crash
            return _RESPONSE.validate_python(detail["response"])
    if not earlier:
        show_typing(situation.desk, situation.chat.id)

    failures = sum("error" in detail for detail in earlier)
    while (seconds_left := deadline - time.monotonic()) > 0:
        try:
            return _call(situation, model, request, seconds_left, key=key, request_json=sent)
        except ModelError as error:
            log.warning("%s failed for %s: %s", model.name, situation.business.slug, error)
            pause = error.retry_after or 0.3
            if not error.temporary or (failures := failures + 1) > RETRIES or pause > LONGEST_PAUSE_SECONDS:
                break
            time.sleep(pause)
    return None


def _call(
    situation: Situation, model: Model, request: Request, timeout: float, *, key: str, request_json: object
) -> Response:
    trace = situation.trace
    with trace.step("model", model=model.name, key=key, request=request_json) as step:
        try:
            response = model.complete(request, timeout)
        except ModelError as error:
            step.detail["error"] = str(error)
            raise
        usage = response.usage
        step.input_tokens = usage.input_tokens + usage.cache_read_tokens + usage.cache_write_tokens
        step.output_tokens = usage.output_tokens
        step.detail["response"] = _RESPONSE.dump_python(response, mode="json")
    if (price := cost(model.name, usage)) is not None:
        trace.turn.cost = (trace.turn.cost or Decimal()) + price
    with situation.desk.change() as change:
        trace.store(change)
    return response
