"""What `frontdesk doctor` finds out about a business's language models, by calling each with its tools."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from bot.agent.model.budgets import unpriced_models
from bot.agent.model.toolset import built_in_tools, specs_of
from bot.channels.base import Finding
from bot.core.config import Config
from bot.integrations.specs import tool_specs
from bot.llm.choose import choose_model, model_names, small_model_beside
from bot.llm.messages import Model, ModelError, Request, UserMessage
from bot.llm.prices import CAUTIOUS
from bot.llm.rejected_tools import send_until_accepted, without
from business.businesses import Business
from knowledge.search import Found

CALL_SECONDS = 30
_PROBE = Request("Answer with one word.", (UserMessage("Ready?"),), max_tokens=16)


def check_models(
    config: Config, business: Business, listings: Mapping[str, dict[str, Any]]
) -> Iterator[Finding]:
    """`listings` holds the usable tools of each MCP server, by its name."""
    settings = business.settings
    may_act = settings.assistant.mode != "answers"
    can_book = settings.takes_bookings and may_act
    built_in = built_in_tools(settings, lambda _query: Found([], "none", []), can_book=can_book)
    own = list(tool_specs(settings, lambda server: listings[server.name], may_act=may_act))
    request = replace(_PROBE, tools=(*specs_of(built_in, settings), *own))
    named = (settings.assistant.model, settings.assistant.second_model)
    models = {name: choose_model(config, business.slug, name) for name in model_names(settings.assistant)}
    if not any(models.values()) and not models.keys() & named:
        yield Finding("ok", "None, so the guided responder answers.")
    for name, model in models.items():
        if model:
            yield from _call(model, request, [tool.name for tool in own])
        elif name in named:
            variable = f"{name.partition(':')[0].upper()}_API_KEY"
            yield Finding("fault", f"{name} needs {variable}, which is not set.")
    if first := next((name for name, model in models.items() if model), None):
        yield from _check_verifier(config, business, first)
    for name in unpriced_models(config, business):
        yield Finding(
            "warning",
            f"The price of {name} is unknown, so budgets and reports count it at a cautious "
            f"${CAUTIOUS.input} in and ${CAUTIOUS.output} out for a million tokens. "
            "Give its real price under [[model_prices]] in business.toml.",
        )


def _check_verifier(config: Config, business: Business, main: str) -> Iterator[Finding]:
    assistant = business.settings.assistant
    name = assistant.verifier_model or small_model_beside(config, business.slug, main)
    if name == main or (assistant.strict and not assistant.verifier_model):
        return
    instead = f"Until then {main} verifies its own replies, which costs more."
    if not (model := choose_model(config, business.slug, name)):
        yield Finding("warning", f"The verifier {name} needs its provider's key, which is not set. {instead}")
        return
    try:
        model.complete(_PROBE, CALL_SECONDS)
    except ModelError as error:
        yield Finding("warning", f"The verifier failed. {error} {instead}")
    else:
        yield Finding("ok", f"{name} answers, and verifies the replies.")


def _call(model: Model, request: Request, optional: Collection[str]) -> Iterator[Finding]:
    send = partial(model.complete, timeout=CALL_SECONDS)
    try:
        while True:
            accepted = send_until_accepted(send, request, optional)
            for name in accepted.rejected:
                yield Finding(
                    "fault",
                    f"{model.name} rejects the schema of the tool {name}, so the assistant works without it. "
                    "Mend the tool's parameters, or remove it from business.toml.",
                )
            request = without(request, accepted.rejected)
            if accepted.left_out == accepted.rejected:
                break
    except ModelError as error:
        yield Finding("fault", f"{error} Until then, customers are answered without it.")
    else:
        yield Finding("ok", f"{model.name} answers, and accepts {len(request.tools)} tools.")
