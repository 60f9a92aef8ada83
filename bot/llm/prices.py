"""What a call costs, by the providers' list prices of December 2026."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from decimal import Decimal

from bot.llm.messages import Usage


@dataclass(frozen=True)
class Price:
    """US dollars for a million tokens."""

    input: Decimal
    output: Decimal
    cache_read: Decimal
    cache_write: Decimal
    long_prompt: int | None = None
    """Past this many prompt tokens, the whole call costs `LONG_PROMPT_FACTOR` times as much."""


LONG_PROMPT_FACTOR = 5


def _claude(input: str, output: str, long_prompt: int | None = None) -> Price:
    # Some models read the cache for less than a tenth. For a budget, too high is the safe side.
    base = Decimal(input)
    return Price(base, Decimal(output), base / 10, base * Decimal("1.25"), long_prompt)


def _gpt(input: str, output: str, cache_read: str) -> Price:
    return Price(Decimal(input), Decimal(output), Decimal(cache_read), Decimal(input))


PRICES = {
    "anthropic:claude-fable-5-2": _claude("8", "40"),
    "anthropic:claude-opus-5-6": _claude("4", "20"),
    "anthropic:claude-opus-5-5": _claude("4", "20"),
    "anthropic:claude-sonnet-5-6": _claude("2", "10"),
    "anthropic:claude-sonnet-5-5": _claude("2", "10"),
    "anthropic:claude-sonnet-5": _claude("2", "10"),
    "anthropic:claude-haiku-5-5": _claude("0.10", "0.50", long_prompt=100_000),
    "anthropic:claude-haiku-4-5": _claude("1", "5"),
    "openai:gpt-5.4": _gpt("2.50", "15", "0.25"),
    "openai:gpt-5.4-mini": _gpt("0.75", "4.50", "0.075"),
    "openai:gpt-5.2": _gpt("1.75", "14", "0.175"),
    "openai:gpt-5": _gpt("1.25", "10", "0.125"),
    "openai:gpt-5-mini": _gpt("0.25", "2", "0.025"),
    "openai:gpt-4.1": _gpt("2", "8", "0.50"),
    "openai:gpt-4o": _gpt("2.50", "10", "1.25"),
    "openai:gpt-4o-mini": _gpt("0.15", "0.60", "0.075"),
}


def cost(model_name: str, usage: Usage, prices: Mapping[str, Price] = PRICES) -> Decimal | None:
    """US dollars, or None for a model with no known price. A dated snapshot costs what its model does."""
    price = prices.get(model_name) or prices.get(re.sub(r"-\d{4}-?\d\d-?\d\d$", "", model_name))
    if price is None:
        return None
    total = (
        usage.input_tokens * price.input
        + usage.output_tokens * price.output
        + usage.cache_read_tokens * price.cache_read
        + usage.cache_write_tokens * price.cache_write
    )
    prompt = usage.input_tokens + usage.cache_read_tokens + usage.cache_write_tokens
    if price.long_prompt is not None and prompt > price.long_prompt:
        total *= LONG_PROMPT_FACTOR
    return total / 1_000_000
