"""The JSON Schema of an integration's tool, and validating a model's arguments against it."""

import json
import re
from collections.abc import Collection, Mapping
from typing import Any

from business.settings.integrations import Parameter

LONGEST_TEXT = 500
LONGEST_ARGUMENTS = 2000
"""Short enough for a card to show them whole."""
LONGEST_SCHEMA = 20_000
MOST_FAULTS = 5


def declared_schema(parameters: Mapping[str, Parameter]) -> dict[str, Any]:
    return {
        "type": "object",
        "properties": {name: _property(parameter) for name, parameter in parameters.items()},
        "required": [name for name, parameter in parameters.items() if parameter.required],
        "additionalProperties": False,
    }


def _property(parameter: Parameter) -> dict[str, Any]:
    schema: dict[str, Any] = {"type": parameter.type}
    if parameter.type == "text":
        schema = {"type": "string", "minLength": 1, "maxLength": LONGEST_TEXT}
    elif parameter.type == "date":
        schema = {"type": "string", "format": "date"}
    pattern = parameter.pattern and f"^(?:{parameter.pattern})$"
    limits = {"description": parameter.description, "enum": parameter.choices, "pattern": pattern}
    return schema | {keyword: value for keyword, value in limits.items() if value}


def served_schema(schema: dict[str, Any], hidden: Collection[str]) -> dict[str, Any]:
    """A server's schema, closed, and without the arguments that code fills in."""
    kept = {keyword: schema[keyword] for keyword in ("$defs", "definitions") if keyword in schema}
    return kept | {
        "type": "object",
        "properties": {name: one for name, one in schema.get("properties", {}).items() if name not in hidden},
        "required": [name for name in schema.get("required", []) if name not in hidden],
        "additionalProperties": False,
    }


def is_usable(schema: dict[str, Any]) -> bool:
    """Whether the schema is valid and small enough. A provider refuses a whole request over a broken one."""
    from jsonschema import Draft202012Validator

    checker = Draft202012Validator(Draft202012Validator.META_SCHEMA)
    return len(json.dumps(schema)) <= LONGEST_SCHEMA and checker.is_valid(schema)


def faults_in(arguments: dict[str, Any], schema: dict[str, Any]) -> list[str]:
    """What is wrong with the arguments, in words for the model."""
    from jsonschema import Draft202012Validator, FormatChecker
    from referencing import Registry
    from referencing.exceptions import Unresolvable

    try:
        written = json.dumps(arguments, ensure_ascii=False, allow_nan=False)
        written.encode()
    except (ValueError, RecursionError):
        return ["They must be plain JSON, with whole characters and finite numbers."]
    if len(written) > LONGEST_ARGUMENTS:
        return [f"Together they are over {LONGEST_ARGUMENTS:,} characters."]
    # With a registry of its own, a "$ref" to a web address is never fetched.
    checker = Draft202012Validator(schema, registry=Registry(), format_checker=FormatChecker(["date"]))
    try:
        errors = list(checker.iter_errors(arguments))[:MOST_FAULTS]
    except (Unresolvable, RecursionError, re.error):
        return ["This tool's schema is broken, so it cannot be used. Call hand_off instead."]
    return [f"{'.'.join(map(str, error.path)) or 'arguments'}: {error.message[:200]}" for error in errors]
