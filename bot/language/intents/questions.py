"""Whether a message is a question or a follow-up, and the separate requests in it."""

import re
from bisect import bisect_right, insort
from itertools import pairwise

from bot.language.intents.courtesies import without_courtesies
from bot.language.intents.phrasebook import pattern
from business.text import aligned, clauses, sentence_spans, words

_LEAD = r"\W*(?:(?:<and>|<question.aside>),? ){0,3}"
_SHORT = 8
_REACH = 300
"""How far a rule looks back, in characters. The bound keeps the cost of a long message linear."""


def is_question(text: str) -> bool:
    if "?" in text or "¿" in text:
        return True
    return any(
        pattern(_LEAD + "<question.opens>").match(clause) or pattern("<question.within>").search(clause)
        for clause in clauses(aligned(without_courtesies(text)))
    )


def split_requests(text: str) -> list[str]:
    """The separate questions or requests in a message. What only gives context stays with its question."""
    text = without_courtesies(text)
    requests: list[list[int]] = []
    waiting = None  # where context began that has no question yet
    pieces = _pieces(text)
    questions = {start for start, end in pieces if is_question(text[start:end])}
    last_question = max(questions, default=-1)
    for start, end in pieces:
        piece = text[start:end]
        before = text[max(requests[-1][0], start - _REACH) : start] if requests else ""
        if requests and waiting is None and _only_adds(piece, before):
            requests[-1][1] = end
        elif start in questions or _is_an_order(piece, followed=start < last_question):
            if waiting is not None and start - waiting > _REACH:  # so much context would bury the question
                requests.append([waiting, start])
                waiting = None
            requests.append([start if waiting is None else waiting, end])
            waiting = None
        elif waiting is None:
            waiting = start
    if not requests:
        return [text] if text else []
    if waiting is not None and len(text) - waiting > _REACH:
        requests.append([waiting, len(text)])
    elif waiting is not None:
        requests[-1][1] = len(text)
    parts = (text[start:end].strip(" ,;\n") for start, end in requests)
    return [part[_lead_length(part) :] if place else part for place, part in enumerate(parts)]


def is_follow_up(text: str) -> bool:
    plain = aligned(without_courtesies(text)).strip()
    length = len(plain.split())
    if pattern(r"\W*<follow_up.opens>").match(plain) and not pattern(r"\W*<follow_up.complete>").match(plain):
        return length <= _SHORT
    if pattern(r"\W*(?:<and> )?<follow_up.bare>\W*").fullmatch(plain):
        return True
    if not pattern("<follow_up.pronoun>").search(plain) or pattern("<follow_up.empty_it>").search(plain):
        return False
    return len(clauses(plain)) == 1 and length <= _SHORT and is_question(text)


def _pieces(text: str) -> list[tuple[int, int]]:
    plain = aligned(text)
    cuts = [0, *(semicolon.end() for semicolon in re.finditer(r";\s+", text))]
    opening = pattern(_LEAD + "(?:<question.opens>|<question.request>)")
    for (_, end), (start, _) in pairwise(sentence_spans(text)):
        # A burst can break anywhere: "do you have" / "parking?"
        if text[end - 1] in ".!?" or opening.match(plain, start):
            insort(cuts, start)
    joint = r"(?:,? <and>|,| <question.aside>) (?:<question.aside>,? )? ?(?=<question.second>)"
    for match in pattern(joint).finditer(plain):
        # "When and where is it?" is one question, and so is "if I cancel, do I pay?"
        start = cuts[bisect_right(cuts, match.start()) - 1]
        first = plain[start : match.start()][:_REACH]
        leads_in = pattern(r"\W*(?:<question.condition>.*|<question.lead_in>)").fullmatch(first)
        if len(first.split()) > 1 and not leads_in:
            insort(cuts, match.start())
    return list(pairwise(dict.fromkeys([*cuts, len(text)])))


def _only_adds(piece: str, before: str) -> bool:
    """Whether it is part of the request before it, like "Or Amex?", or has no subject but that one's."""
    plain = aligned(piece)
    if pattern(r"\W*(?:<question.alternative>|(?:<and> )?<question.how_to>\W*$)").match(plain):
        return True
    # After a booking, "how much is it?" is a question besides.
    return bool(pattern(r"\W*<question.about_it>\W*$").match(plain)) and not _is_booking_talk(before)


def _is_an_order(piece: str, *, followed: bool) -> bool:
    """Before a question, a wish that is about no appointment only says what the question is about."""
    wishes = pattern(_LEAD + "<question.request>").match(aligned(piece))
    return bool(wishes) and (not followed or _is_booking_talk(piece))


def _is_booking_talk(text: str) -> bool:
    plain = " ".join(words(aligned(text).replace("'", "")))
    return bool(pattern("<when>|<anywhere.book>|<anywhere.reschedule>|<anywhere.cancel>").search(plain))


def _lead_length(part: str) -> int:
    rule = r"(?:(?:<and>|<question.aside>),? )+(?= ?(?:<question.second>|<question.request>))"
    lead = pattern(rule).match(aligned(part))
    return lead.end() if lead else 0
