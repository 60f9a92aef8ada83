"""What a tool's answer can back. JSON keeps a number's unit in its name, where the check does not look."""

import json
import re
from collections.abc import Iterator
from decimal import Decimal
from typing import Any

from babel.numbers import is_currency

from business.text import words
from tools.integrations.access import as_text

DEEPEST = 12

_MONEY = re.compile(
    r"(?:price|cost|fee|charge|total|subtotal|amount|balance|deposit|paid|due|owed|estimate|quote|refund|"
    r"preco|custo|taxa|valor|saldo|sinal|orcamento|frete|precio|coste|costo|importe|monto|presupuesto)s?"
)
_CENTS = {"cents", "pence", "centavos", "centimos"}
_UNITS = re.compile(
    r"minutes|mins?|hours|days|weeks|months|years|minutos|horas|dias|meses|percent|kg|km|miles"
)
_NOT_MONEY = {"id", "count", "qty", "quantity", "items", "results", "pages", "number", "year", "date", "at"}


def facts_in(answer: str, arguments: dict[str, Any], currency: str) -> list[str]:
    """A line for each record. Echoed arguments are left out, or a made-up price would come back as a fact."""
    try:
        lines = list(_records(json.loads(answer), "", currency, DEEPEST))
    except (ValueError, RecursionError):
        lines = [answer]
    text = "\n".join(lines)
    for phrase in _phrases(arguments):
        text = text.replace(json.dumps(phrase, ensure_ascii=False)[1:-1], "").replace(phrase, "")
    return [line for line in text.splitlines() if line.strip()]


def _records(value: Any, name: str, currency: str, depth: int) -> Iterator[str]:
    if not depth or not isinstance(value, dict | list):
        yield _field(name, value, currency)
        return
    fields = list(value.items()) if isinstance(value, dict) else [(name, part) for part in value]
    for key, part in fields:
        if key.lower() in ("currency", "moeda", "moneda") and is_currency(str(part).upper()):
            currency = part.upper()
    yield " ".join(_field(key, part, currency) for key, part in fields if not isinstance(part, dict | list))
    for key, part in fields:
        if isinstance(part, dict | list):
            yield from _records(part, key, currency, depth - 1)


def _field(name: str, value: Any, currency: str) -> str:
    parts = words(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name))
    return f"[{' '.join(parts)}: {_with_unit(as_text(value), parts, currency)}]"


def _with_unit(text: str, parts: list[str], currency: str) -> str:
    if not re.fullmatch(r"\d{1,12}(?:\.\d{1,2})?", text):
        return text
    if unit := next(filter(_UNITS.fullmatch, parts), ""):
        return f"{text} {unit}"
    code = parts[-1].upper() if len(parts) > 1 and is_currency(parts[-1].upper()) else ""
    is_money = code or _CENTS & set(parts) or any(map(_MONEY.fullmatch, parts))
    if not is_money or _NOT_MONEY & set(parts):
        return text
    return f"{code or currency} {Decimal(text) / (100 if _CENTS & set(parts) else 1)}"


def _phrases(value: Any) -> Iterator[str]:
    """The texts among the arguments, except for bare codes and dates."""
    if isinstance(value, dict | list):
        for part in value.values() if isinstance(value, dict) else value:
            yield from _phrases(part)
    elif isinstance(value, str) and not re.fullmatch(r"[\w-]*", value):
        yield value
