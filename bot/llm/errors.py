"""What a provider's error response means. Its message is read but never repeated: it can quote the key."""

import math
import re
from collections.abc import Mapping, Sequence
from typing import Any

import httpx2

from bot.core.translatable import Translatable
from bot.llm.context import TOO_SMALL
from bot.llm.messages import Cause, ModelError

# Anthropic gives an empty balance the status and code of any bad request, so only its message tells.
_NO_CREDIT = re.compile(
    r"credit balance|usage limit|spend(ing)? limit|insufficient.(quota|balance|credit)|billing_", re.I
)
_BAD_KEY = re.compile(r"invalid.api.key|api.key.(is.)?(not.valid|invalid|expired)", re.I)
_TOO_LONG = re.compile(r"context.(length|size|window)", re.I)
_TOOL_NUMBER = re.compile(r"\btools[.\[](\d+)\]?\.(?!function_declarations)")


def explain_refusal(response: httpx2.Response, body: Any, model: str, tools: Sequence[str]) -> ModelError:
    """`tools` are the names in the request, in order."""
    status, code, said = response.status_code, _error_code(body), str(body)[:4000]
    cause = _cause(status, said, has_tools=bool(tools))
    if cause == "context":
        return ModelError(TOO_SMALL, temporary=False, cause=cause)
    temporary = (status in (408, 409, 429) or status >= 500) and cause is None
    temporary = {"true": True, "false": False}.get(response.headers.get("x-should-retry", ""), temporary)
    hint = _hint(status, cause, prefix=model.partition(":")[0].upper())
    answer = f"{status} {code}".rstrip()
    return ModelError(
        Translatable("{model} answered {status}: {hint}.", model=model, status=answer, hint=hint),
        temporary=temporary,
        retry_after=_retry_after(response.headers),
        cause=cause,
        tool=_named_tool(said, tools) if cause == "tools" else "",
    )


def _hint(status: int, cause: Cause | None, prefix: str) -> str:
    key, url = f"{prefix}_API_KEY", f"{prefix}_BASE_URL"
    hints: dict[Cause | int, str] = {
        "credit": Translatable(
            "the account's balance is used up, or its spending limit is reached. "
            "Add credit or raise the limit on the provider's billing page"
        ),
        "key": Translatable("check {key}", key=key),
        "tools": Translatable("it did not accept the tools"),
        400: Translatable("it did not accept the request"),
        403: Translatable("{key} may not use this model", key=key),
        404: Translatable("check the model's name and {url}", url=url),
        413: Translatable("the request is too large"),
        429: Translatable("the account's rate limit or quota is reached"),
    }
    if status >= 500 and not cause:
        return Translatable("the provider is in trouble")
    return hints.get(cause or status) or Translatable("it refused the request")


def _cause(status: int, said: str, *, has_tools: bool) -> Cause | None:
    if status == 402 or (status in (400, 403, 429) and _NO_CREDIT.search(said)):
        return "credit"
    if status == 401 or (status in (400, 403) and _BAD_KEY.search(said)):
        return "key"
    if status == 400 and _TOO_LONG.search(said):
        return "context"
    # llama.cpp answers 500 when it cannot turn a schema into a grammar.
    about_tools = {400: "schema|grammar|tool|function", 422: "schema|tool|function", 500: "schema|grammar"}
    if has_tools and status in about_tools and re.search(about_tools[status], said, re.I):
        return "tools"
    return None


def _named_tool(said: str, tools: Sequence[str]) -> str:
    if (number := _TOOL_NUMBER.search(said)) and int(number[1]) < len(tools):
        return tools[int(number[1])]
    quoted = re.search(r"(?i)(?:function|tool) \\?['\"`]([\w-]+)", said)
    return quoted[1] if quoted and quoted[1] in tools else ""


def _error_code(body: Any) -> str:
    """Only the provider's short code is safe to log."""
    error = body.get("error", body) if isinstance(body, dict) else None
    codes = (error.get("code"), error.get("type")) if isinstance(error, dict) else ()
    return next((code for code in codes if isinstance(code, str) and re.fullmatch("[a-z_]{1,40}", code)), "")


def _retry_after(headers: Mapping[str, str]) -> float | None:
    for name, per_second in (("retry-after-ms", 1000), ("retry-after", 1)):
        try:
            seconds = float(headers.get(name, "")) / per_second
        except ValueError:
            continue
        if 0 <= seconds < math.inf:
            return seconds
    return None
