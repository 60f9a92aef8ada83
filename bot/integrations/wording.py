"""The texts that customers and staff read about an integration call. No model writes any."""

import json
import re
from contextlib import suppress
from datetime import date
from typing import Any

from bot.integrations.call import declared_tools
from bot.integrations.tables import ONLY_A_TEST, IntegrationCall
from bot.language.translator import Translator
from business.settings.integrations import PLACEHOLDER, HttpTool, placeholders
from business.settings.section import in_language
from tools.integrations.access import as_text

LONGEST_FIELD = 1000


def title(translator: Translator, call: IntegrationCall) -> str:
    tool = declared_tools(translator.settings).get(call.tool)
    return (tool and in_language(tool.title, translator.language)) or _as_words(call.tool)


def details(translator: Translator, call: IntegrationCall) -> str:
    """The title, then every argument on a line of its own, which no value can break out of."""
    tool = declared_tools(translator.settings).get(call.tool)
    parameters = tool.parameters if isinstance(tool, HttpTool) else {}
    lines = [title(translator, call)]
    for name, value in call.arguments.items():
        label = in_language(parameters[name].label, translator.language) if name in parameters else ""
        lines.append(f"{label or _as_words(name)}: {' '.join(_shown(translator, value).split())}")
    return "\n".join(lines)


def status_text(translator: Translator, call: IntegrationCall) -> str:
    """How the call stands now, for the customer."""
    status = "only_a_test" if call.result == ONLY_A_TEST else call.status
    if status == "done" and (receipt := _receipt(translator, call)):
        return receipt
    return translator.say(
        f"outside.{status}", title=title(translator, call), details=details(translator, call)
    )


def _receipt(translator: Translator, call: IntegrationCall) -> str:
    """The owner's receipt, filled from the answer, or "" if the answer lacks one of its fields."""
    tool = declared_tools(translator.settings).get(call.tool)
    template = in_language(tool.receipt, translator.language) if tool else ""
    fields = {name: _field(call.result, name.split(".")[1:]) for name in placeholders(template)}
    values = {name: _shown(translator, value)[:LONGEST_FIELD] for name, value in fields.items()}
    return PLACEHOLDER.sub(lambda found: values[found[1]], template) if all(values.values()) else ""


def _field(answer: str, path: list[str]) -> Any:
    value: Any = answer
    with suppress(ValueError, RecursionError):
        value = json.loads(answer)
    for step in path:
        value = value.get(step) if isinstance(value, dict) else None
    return value


def _shown(translator: Translator, value: Any) -> str:
    """Format a value. A date gets its weekday, so that the customer can see if the model got it wrong."""
    if isinstance(value, bool):
        return translator.say("outside.yes" if value else "outside.no")
    text = as_text(value)
    if re.fullmatch(r"\d{4}-\d\d-\d\d", text):
        with suppress(ValueError):
            return f"{translator.day(date.fromisoformat(text))} ({text[:4]})"
    return text


def _as_words(name: str) -> str:
    return re.sub(r"[_-]+|(?<=[a-z])(?=[A-Z])", " ", name).strip().capitalize()
