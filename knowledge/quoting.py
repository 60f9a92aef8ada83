"""Which words of a passage are sent: the sentences that answer, with what they need to be understood."""

import re
from collections.abc import Sequence

from business.text import fold, languages_of
from business.text.languages import compiler, table
from knowledge.lines import bullet
from knowledge.passage_vectors import sentences_of
from knowledge.passages import Passage

SHORT = 150
"""A quote of fewer characters takes in a neighbour in its paragraph, where a condition mostly stands."""
ROOM = 500
"""A further sentence that may be the answer is added while the quote stays within this."""
AS_GOOD = 0.3
"""A sentence may be the answer if it scores within this of the best."""


def quote(passage: Passage, scores: Sequence[float]) -> str:
    """`scores` has one for each of `sentences_of(passage)`. Without them, the passage is quoted whole."""
    text, spans = passage.text, sentences_of(passage)
    if not spans or len(spans) != len(scores):  # the settings may have rewritten it since it was scored
        return text
    # The first line is the heading, which may say to whom all the rest applies.
    first_line = text.partition("\n")[0]
    lead = first_line if passage.heading and first_line.endswith(passage.title) else ""
    spans = tuple((max(start, len(lead)), end) for start, end in spans)
    sentences = [text[start:end].strip() for start, end in spans]
    needs = _needs(sentences, text)

    def size(chosen: set[int]) -> int:
        return sum(len(sentences[at]) for at in chosen)

    best, *others = sorted(range(len(spans)), key=lambda at: -scores[at])
    chosen = _with_needs(best, needs)
    if sentences[best].endswith(":") or not sentences[best]:
        return text
    for at in others[:2]:
        wider = chosen | _with_needs(at, needs)
        if scores[at] >= scores[best] - AS_GOOD and size(wider) <= ROOM:
            chosen = wider
    beside = [at for at in (best + 1, best - 1) if 0 <= at < len(spans)]
    beside = [
        at for at in beside if "\n\n" not in text[spans[min(at, best)][1] : spans[max(at, best)][0] + 1]
    ]
    if size(chosen) < SHORT and beside:
        wider = chosen | _with_needs(beside[0], needs)
        chosen = wider if size(wider) <= ROOM else chosen
    for at in range(len(spans)):  # one sentence between two others is not worth leaving out
        if {at - 1, at + 1} <= chosen and size(wider := chosen | _with_needs(at, needs)) <= ROOM:
            chosen = wider

    body = ""
    for at in sorted(chosen):
        if at - 1 in chosen:
            body += text[spans[at - 1][1] : spans[at][1]]
        else:
            body += ("\n" if bullet(sentences[at])[0] else " … ") * bool(body) + sentences[at]
    return f"{lead}\n{body.strip()}".strip()


def opens_with_yes_or_no(answer: str) -> bool:
    pattern = compiler(table("words", "pointing", *languages_of(answer)))
    return bool(pattern(r"\W*<answer> ?(?:[^\w ']|$)").match(fold(answer)))


def quote_rows(rows: Sequence[Passage]) -> str:
    """Rows of one list, with the lines that open them all only once."""
    lines = [row.text.splitlines() for row in rows]
    shared = 0
    while all(len(own) > shared + 1 and own[shared] == lines[0][shared] for own in lines):
        shared += 1
    gap = "\n\n" if any(len(own) > shared + 1 for own in lines) else "\n"
    return "\n".join([*lines[0][:shared], gap.join("\n".join(own[shared:]) for own in lines)])


def _needs(sentences: Sequence[str], text: str) -> list[set[int]]:
    """For each sentence, those that it must not be quoted without."""
    pattern = compiler(table("words", "pointing", *languages_of(text)))
    points_back, limits = pattern(r"\W*(?:\w+\W+){0,2}<sentence>\b"), pattern(r"\W*<condition>\b")
    needs: list[set[int]] = [set() for _ in sentences]
    introduction = None
    for at, sentence in enumerate(map(fold, sentences)):
        if bullet(sentence)[0]:
            if introduction is not None:
                needs[at].add(introduction)
                needs[introduction].add(at)
        elif at and limits.match(sentence):
            needs[at].add(at - 1)
            needs[at - 1].add(at)
        elif at and points_back.match(sentence):
            needs[at].add(at - 1)
        if re.search(r":\s*$", sentence):
            introduction = at
    return needs


def _with_needs(at: int, needs: Sequence[set[int]]) -> set[int]:
    found = {at}
    while more := set().union(*(needs[one] for one in found)) - found:
        found |= more
    return found
