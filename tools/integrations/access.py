"""What a call may use besides the model's arguments, and the ways in which it can end."""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import quote

from business.settings.integrations import KEY, PLACEHOLDER

MAX_ANSWER_BYTES = 2**20
LONGEST_REFUSAL = 1000


class Failure(Exception):
    """A call failed. The message holds no secret, so logs, staff and the model may see it."""


class NotSent(Failure):
    """We would not make the call."""


class Unreachable(NotSent):
    """The server never got it."""


class TurnedDown(Failure):
    """The server answered, and said no."""


class NoAnswer(Failure):
    """It was sent, and may or may not have been done."""


@dataclass(frozen=True)
class Access:
    """Fills a tool's placeholders, and remembers the secrets used so as to redact them from the answer."""

    secret: Callable[[str], str]
    """The value of a variable, or ""."""
    customer: Mapping[str, str] = field(default_factory=dict)
    """By placeholder, only what the channel vouches for."""
    key: str = ""
    """The idempotency key of a write."""
    allow_private: bool = False
    allow_commands: bool = False
    _used: set[str] = field(default_factory=set, repr=False)

    def value(self, name: str, arguments: Mapping[str, Any]) -> Any:
        """What a placeholder stands for. None for an optional argument that was left out."""
        if name == KEY:
            return self.key
        if name.startswith("env."):
            variable = name.removeprefix("env.")
            if not (secret := self.secret(variable)):
                raise NotSent(f"the variable {variable} is not set for this business.")
            if not (secret.isascii() and secret.isprintable()):
                raise NotSent(f"the variable {variable} must be one line of plain characters.")
            self._used.add(secret)
            return secret
        if name.startswith("customer."):
            if not (known := self.customer.get(name)):
                raise NotSent(
                    f"it needs the customer's {name.removeprefix('customer.')}, which this chat does not "
                    "vouch for. One that they type cannot stand in for it."
                )
            return known
        return arguments.get(name)

    def fill(
        self, template: str, arguments: Mapping[str, Any], escape: Callable[[str, str], str] | None = None
    ) -> str:
        """Replace the placeholders in one pass, so that braces inside a value are never read as one."""

        def filled(name: str) -> str:
            text = as_text(self.value(name, arguments))
            return escape(name, text) if escape else text

        return PLACEHOLDER.sub(lambda found: filled(found[1]), template)

    def readable(self, answer: str) -> str:
        """The answer with its JSON compacted, and any secret that the server echoed redacted."""
        try:
            answer = json.dumps(json.loads(answer), ensure_ascii=False)
        except (ValueError, RecursionError):
            answer = answer.strip()
        for secret in sorted(self._used, key=len, reverse=True):
            for form in (json.dumps(secret)[1:-1], quote(secret, safe=""), secret):
                answer = answer.replace(form, "[secret]")
        return answer.replace("\0", "").encode(errors="replace").decode()


def as_text(value: Any) -> str:
    if value is None or isinstance(value, str):
        return value or ""
    return json.dumps(value, ensure_ascii=False)
