"""Finding each item of a price list that is written as lines, bullets or cards."""

import re
from dataclasses import dataclass, replace
from itertools import pairwise

from knowledge.blocks import Item, Paragraph, Prose
from knowledge.lines import (
    count_words,
    ends_sentence,
    has_price,
    is_only_price,
    is_title,
    priced_thing,
    without_leaders,
)

_MAX_DESCRIPTION_WORDS = 60


@dataclass(frozen=True)
class PricedItem:
    name: str
    intro: str
    """The words that introduce its list."""
    text: str
    page: int | None


def take_priced_items(blocks: list[Prose]) -> tuple[list[PricedItem], list[Prose]]:
    """Split the blocks into priced items and the rest. A single price stays in its prose."""
    lines = _with_names([line for block in blocks for line in _lines(block)])
    names = [_name(line) for line in lines]
    if sum(map(bool, names)) < 2:
        return [], blocks
    # Where most items are followed by a line without a price, such a line describes its item.
    gaps = [b - a for a, b in pairwise(at for at, name in enumerate(names) if name)]
    described = sum(gap > 1 for gap in gaps) > len(gaps) / 2
    items: list[PricedItem] = []
    rest: list[Prose] = []
    intro = ""
    priced: Prose | None = None
    for at, (line, name) in enumerate(zip(lines, names, strict=True)):
        if name:
            items.append(PricedItem(name, intro, without_leaders(line.text), line.page))
            priced = line
        elif any(names[at + 1 : at + 2]) and _introduces(line, lines[at + 1], described):
            intro, priced = line.text, None
        elif (
            priced
            and _describes(line, priced, described)
            and count_words(items[-1].text) < _MAX_DESCRIPTION_WORDS
        ):
            marker = "- " if isinstance(line, Item) else ""
            items[-1] = replace(items[-1], text=f"{items[-1].text}\n{marker}{line.text}")
            priced = priced if _depth(line) > _depth(priced) or not ends_sentence(line.text) else None
        else:
            rest.append(line)
            intro, priced = intro if isinstance(line, Item) else "", None
    return items, rest


def _lines(block: Prose) -> list[Prose]:
    lines = [line for line in block.text.splitlines() if line]
    if isinstance(block, Paragraph) and any(map(has_price, lines)):
        return [replace(block, text=line) for line in lines]
    if len(lines) > 1 and is_only_price(lines[-1]) and not any(map(has_price, lines[:-1])):
        return [replace(block, text="\n".join([f"{lines[0].rstrip(':')}: {lines[-1]}", *lines[1:-1]]))]
    if lines[1:] and is_only_price(lines[1]):
        return [replace(block, text=re.sub(r":?\n", ": ", block.text, count=1))]
    return [block]


def _with_names(lines: list[Prose]) -> list[Prose]:
    """Put each price that stands on a line of its own beside the name that it belongs to."""
    prices = [at for at, line in enumerate(lines) if is_only_price(line.text)]
    distance = _distance(prices, len(lines))
    joined = dict(enumerate(lines))
    for at in prices:
        near = [at - distance] if distance else [at - 1, at - 2, at - 3]
        for other in near:
            if other not in joined or has_price(joined[other].text):
                break
            if is_title(name := joined[other].text.rstrip(":")):
                joined[other] = replace(joined[other], text=f"{name}: {joined.pop(at).text}")
                break
    return list(joined.values())


def _distance(prices: list[int], count: int) -> int:
    """In a list of like cards, how many lines above its price each name is. 0 if that cannot be told."""
    periods = {b - a for a, b in pairwise(prices)}
    if len(periods) != 1:
        return 0
    period = periods.pop()
    if prices[0] == 0:
        return -1
    return prices[0] if prices[0] < period else period - 1 if prices[-1] == count - 1 else 0


def _name(line: Prose) -> str:
    text = without_leaders(line.text)
    name = priced_thing(text)
    is_labelled = text.startswith(name) and re.match(" ?[:–—(-]", text[len(name) :])
    if isinstance(line, Paragraph) and ends_sentence(text) and not is_labelled:
        return ""  # a sentence that mentions a price
    return "" if is_only_price(text) else name


def _depth(line: Prose) -> int:
    return line.depth if isinstance(line, Item) else -1


def _describes(line: Prose, priced: Prose, described: bool) -> bool:
    if isinstance(line, Item) and _depth(line) > _depth(priced):
        return True
    return described and isinstance(line, Paragraph) and count_words(line.text) < _MAX_DESCRIPTION_WORDS


def _introduces(line: Prose, priced: Prose, described: bool) -> bool:
    if count_words(line.text) > 25 or has_price(line.text):
        return False
    if line.text.endswith(":"):
        return True
    return is_title(line.text) and (_depth(line) < _depth(priced) or (_depth(line) < 0 and not described))
