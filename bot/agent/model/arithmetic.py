"""Working out a model's calculation, so that it never does arithmetic itself."""

import ast
import re
from dataclasses import dataclass
from datetime import time
from decimal import Decimal, DecimalException
from math import inf

LARGEST_COUNT = 30
"""A whole multiplier or divisor up to this needs no source: "two of us", "split in three"."""
MINUTES_A_DAY = 24 * 60
HOW = "Write numbers, percentages or HH:MM times, joined by + - * / and brackets: (90 + 70) - 10%"

_ONLY_ARITHMETIC = re.compile(r"[0-9 .:%+*/()×−$€£-]+")
_OPERAND = re.compile(r"(\d{1,2}):([0-5]\d)|(\d{1,12}(?:\.\d{1,4})?)(\s?%)?")


@dataclass(frozen=True)
class _Value:
    amount: Decimal
    unit: str = ""
    """"%", or "time" for minutes after midnight."""


@dataclass(frozen=True)
class Calculation:
    result: Decimal | time
    operands: list[str]
    """Those that a source must give."""
    counts: list[str]
    """Small multipliers and divisors, which a message may only imply."""


def calculate(expression: str) -> Calculation:
    """As on a calculator, "250 - 10%" takes off a tenth. A time adds minutes. Raises ValueError."""
    if not _ONLY_ARITHMETIC.fullmatch(expression):  # the working is shown, so it may carry no words
        raise ValueError(HOW)
    written: dict[str, re.Match[str]] = {}

    def name(operand: re.Match[str]) -> str:
        written[f"n{len(written)}"] = operand
        return f" n{len(written) - 1} "

    operands: list[str] = []
    counts: list[str] = []

    def size(node: ast.expr) -> float:
        """Of two whole numbers that are multiplied, the smaller is taken for the count."""
        operand = written.get(node.id) if isinstance(node, ast.Name) else None
        return int(operand[0]) if operand and operand[0].isdecimal() else inf

    def work_out(node: ast.expr, *, may_be_a_count: bool = False) -> _Value:
        if isinstance(node, ast.Name) and (operand := written.get(node.id)):
            is_count = may_be_a_count and 0 < size(node) <= LARGEST_COUNT
            (counts if is_count else operands).append(operand[0])
            if operand[3]:
                return _Value(Decimal(operand[3]), "%" if operand[4] else "")
            return _Value(Decimal(int(operand[1]) * 60 + int(operand[2])), "time")
        if not isinstance(node, ast.BinOp):
            raise ValueError(HOW)
        left_counts = isinstance(node.op, ast.Mult) and size(node.left) < size(node.right)
        left = work_out(node.left, may_be_a_count=left_counts)
        right = work_out(
            node.right, may_be_a_count=isinstance(node.op, ast.Mult | ast.Div) and not left_counts
        )
        return _combine(left, node.op, right)

    try:
        named = _OPERAND.sub(name, re.sub("[$€£]", "", expression).replace("×", "*").replace("−", "-"))
        value = work_out(ast.parse(named.strip(), mode="eval").body)
        rounded = value.amount.quantize(Decimal("0.01"), "ROUND_HALF_UP")
    except (SyntaxError, DecimalException, RecursionError):
        raise ValueError(HOW) from None
    if len(written) < 2 or value.unit == "%":
        raise ValueError(HOW)
    if value.unit == "time":
        return Calculation(time(*divmod(int(rounded % MINUTES_A_DAY) % MINUTES_A_DAY, 60)), operands, counts)
    if rounded < 0:
        raise ValueError("The result is below zero. Subtract the smaller from the larger.")
    return Calculation(rounded, operands, counts)


def _combine(left: _Value, operator: ast.operator, right: _Value) -> _Value:
    sign = {ast.Add: 1, ast.Sub: -1}.get(type(operator), 0)
    match left.unit, right.unit:
        case "", "%" if sign:
            return _Value(left.amount * (1 + sign * right.amount / 100))
        case (("" | "time"), "") if sign:
            return _Value(left.amount + sign * right.amount, left.unit)
        case "time", "time" if sign < 0:
            return _Value(left.amount - right.amount)
        case ("", "%") | ("%", "") if isinstance(operator, ast.Mult):
            return _Value(left.amount * right.amount / 100)
        case "", "" if isinstance(operator, ast.Mult):
            return _Value(left.amount * right.amount)
        case "", "" if isinstance(operator, ast.Div):
            return _Value(left.amount / right.amount)
    raise ValueError(HOW)
