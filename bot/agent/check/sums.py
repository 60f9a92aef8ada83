"""Figures that a reply works out from others that it shows. Those are checked in their own right."""

import re
from decimal import Decimal
from itertools import combinations
from typing import cast

from bot.agent.check.mentions import Mention
from bot.agent.check.problem import Case
from bot.agent.check.vocabulary import CURRENCIES
from business.text import fold

MOST_TERMS = 8
LARGEST_COUNT = 12

_TOTAL = re.compile(
    r"\b(?:total\w*|together|both|combined|altogether|in all|all in|juntos?|juntas|amb[oa]s|ao todo|soma\w*|"
    r"suma\w*)\b"
)
_THEREFORE = re.compile(
    r"(?:\b(?:so|comes? to|makes|making|that's|that is|would be|entao|ou seja|dando|da|asi que|o sea|"
    r"serian?)\b|=)"
    r"[^\0,;]{0,25}$"
)
_BOTH = re.compile(r"\b(?:both|pair|amb[oa]s|par)\b")


def worked_out(case: Case) -> set[Mention]:
    """Sums, and a price times a count, where the reply says that that is what they are."""
    reply = case.reply
    figures = [each for each in reply.mentions if each.kind in ("money", "duration")][:40]
    results: set[Mention] = set()
    for mention in reversed(figures):
        others = [each for each in figures if each.kind == mention.kind and each not in {mention, *results}]
        if _is_a_result(case, mention, others):
            results.add(mention)
    return results


def _is_a_result(case: Case, mention: Mention, others: list[Mention]) -> bool:
    reply, kind = case.reply, mention.kind
    if mention.unit in CURRENCIES and case.settings.currency not in CURRENCIES[mention.unit]:
        return False
    sentence = reply.sentence_at(mention.start)
    is_total = _TOTAL.search(reply.words(sentence))
    # "So the combo is $95" gives a service's price, which is not ours to work out.
    follows = _THEREFORE.search(reply.prose, sentence.start, mention.start) and not _named(
        case, reply.words(reply.clause_at(mention.start)), kind
    )
    if not is_total and not follows:
        return False
    shown = [value for each in others for value in cast(set[Decimal], each.values(kind))][:MOST_TERMS]
    named = _named(case, f"{reply.text} {case.question.text}", kind)[:MOST_TERMS] if is_total else []
    sums = {
        sum(some) for terms in (shown, named) for count in (2, 3, 4) for some in combinations(terms, count)
    }
    multiples = {value * count for value in shown for count in _counts(case)}
    return bool((sums | multiples) & mention.values(kind))


def _named(case: Case, text: str, kind: str) -> list[Decimal]:
    return [
        service.price or Decimal(0) if kind == "money" else Decimal(service.minutes)
        for service in case.settings.services
        if any(fold(name) in text for name in (service.name, *service.aliases))
    ]


def _counts(case: Case) -> set[Decimal]:
    """How many the customer asked for."""
    counts = {each.figure for each in case.question.mentions if each.kind in ("number", "duration")}
    both = {Decimal(2)} if _BOTH.search(f"{case.question.prose} {case.reply.prose}") else set()
    return both | {count for count in counts if count and 1 < count <= LARGEST_COUNT}
