"""What small local models put in their text that no customer should see: thinking and tool calls."""

import re
from collections.abc import Collection
from typing import Any

from pydantic_core import from_json


def plain_content(content: str | list[dict[str, Any]] | None) -> str:
    """Some servers send a list of parts, with their thinking among them."""
    if isinstance(content, list):
        return "".join(part["text"] for part in content if isinstance(part.get("text"), str))
    return content or ""


def without_thinking(text: str) -> str:
    """The opening tag may be missing (the template wrote it), and so may the closing one (cut off)."""
    text = re.sub(r"(?is)<(think|thinking)>.*?(</\1>|\Z)", "", text)
    return re.split(r"(?i)</think(?:ing)?>", text)[-1].strip()


def json_object(arguments: Any) -> dict[str, Any] | None:
    """Arguments given as an object, as JSON, as JSON of JSON, or not at all."""
    if arguments is None or arguments == "":
        return {}
    for _ in range(2):
        if isinstance(arguments, str):
            arguments = _parse(arguments)
    return arguments if isinstance(arguments, dict) else None


def calls_in_text(text: str, tools: Collection[str]) -> tuple[str, list[tuple[str, Any]] | None]:
    """The text that is left, and each call's name and arguments. None for calls that cannot be read."""
    tagged = re.compile(r"(?s)(?:<tool_call>|\[TOOL_CALLS\]|<\|python_tag\|>)(.*?)(?:</tool_call>|\Z)")
    if pieces := tagged.findall(text):
        found = [_calls(piece) for piece in pieces]
        return tagged.sub("", text).strip(), [call for each in found for call in each] if all(found) else None
    start = re.search(r'(```(?:json)?\s{0,9})?(\[\s{0,9})?\{\s{0,9}"(name|type|function)"', text)
    if not start:
        return text, []
    if calls := _calls(text[start.start() :]):
        return text[: start.start()].strip(), calls
    return text, None if any(f'"{name}"' in text for name in tools) else []


def _calls(text: str) -> list[tuple[str, Any]]:
    value = _parse(text.strip().strip("`").removeprefix("json"))
    calls = []
    for each in value if isinstance(value, list) else [value]:
        call = each.get("function", each) if isinstance(each, dict) else None
        if not isinstance(call, dict) or not isinstance(call.get("name"), str):
            return []
        calls.append((call["name"], call.get("arguments", call.get("parameters"))))
    return calls


def _parse(text: str) -> Any:
    try:
        return from_json(text, allow_inf_nan=False)
    except ValueError:
        return None
