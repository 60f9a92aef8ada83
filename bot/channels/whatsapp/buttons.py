"""Choices as WhatsApp's quick replies or list.

Twilio shows buttons only from a stored template, and a template's variables cannot hold a line break. So a
template is made for each shape of message, with a variable for each line and label. Shapes are few and
are reused, and no customer's words stay behind in Twilio's template store.
"""

import hashlib
import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from bot.channels.text import shorten, width
from bot.conversations.messages import Message
from bot.language.translator import Translator

MAX_BODY = 1024
MAX_LINES = 20
MAX_QUICK_REPLIES, MAX_TITLE = 3, 20
MAX_ITEMS, MAX_ITEM, MAX_DESCRIPTION = 10, 24, 72


@dataclass(frozen=True)
class Content:
    types: dict[str, Any]
    variables: dict[str, str]

    @property
    def shape(self) -> str:
        return fingerprint(self.types)


def fingerprint(types: dict[str, Any]) -> str:
    return hashlib.sha256(json.dumps(types, sort_keys=True).encode()).hexdigest()[:10]


def as_buttons(message: Message, translator: Translator) -> Content | None:
    """Lay a message out as quick replies or a list. None if WhatsApp could not show all of it so."""
    text, labels = message.text.strip(), [choice.label for choice in message.choices]
    variables: dict[str, str] = {}

    def slot(value: str) -> str:
        variables[str(len(variables) + 1)] = value
        return "{{" + str(len(variables)) + "}}"

    text_fits = 0 < width(text) <= MAX_BODY and text.count("\n") < MAX_LINES
    if not (text_fits and 0 < len(labels) <= MAX_ITEMS):
        return None
    if not all(_fits_a_variable(label) for label in labels) or len(set(labels)) < len(labels):
        return None
    body = "\n".join(line and slot(line) for line in text.split("\n"))
    if len(labels) <= MAX_QUICK_REPLIES and max(map(width, labels)) <= MAX_TITLE:
        actions = [{"title": slot(label), "id": slot(message.payload(n))} for n, label in enumerate(labels)]
        types: dict[str, Any] = {"twilio/quick-reply": {"body": body, "actions": actions}}
    elif max(map(width, labels)) <= MAX_DESCRIPTION:
        items = [
            {name: slot(value) for name, value in (row | {"id": message.payload(n)}).items()}
            for n, row in enumerate(_rows(labels, translator))
        ]
        button = slot(translator.say("channels.list_button"))
        types = {"twilio/list-picker": {"body": body, "button": button, "items": items}}
    else:
        return None
    return Content(types, variables) if all(map(_fits_a_variable, variables.values())) else None


def _rows(labels: Sequence[str], translator: Translator) -> list[dict[str, str]]:
    if max(map(width, labels)) <= MAX_ITEM:
        # Twilio requires a description.
        return [
            {"item": label, "description": translator.say("channels.option", number=number)}
            for number, label in enumerate(labels, 1)
        ]
    # Numbered, because long labels often start alike.
    return [
        {"item": shorten(f"{number}. {label}", MAX_ITEM), "description": label}
        for number, label in enumerate(labels, 1)
    ]


def _fits_a_variable(value: str) -> bool:
    return bool(value.strip()) and not re.search(r"[\n\r\t]| {5}|\{\{", value)
