"""Claims, in an answer to staff, that something was done. The model itself does nothing."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from bot.agent.check.claims import REASONS, claim_problems
from bot.agent.check.passage import Passage
from bot.agent.check.problem import Case, Problem
from business.text import fold, words

NOT_BY_YOU = "You change and send nothing yourself. Make a card for it, or say whose approval did it."
NOT_SHOWN = (
    "No tool result shows this. A change needs a card, and only the card's Approve button makes it. "
    "If you mean an appointment that a tool showed so, give its customer and its time."
)

_STEMS = r"(?:re)?agend|reserv|cancel|(?:des)?bloque|apro[bv]|envi|avis|reprogram"
_NOT_DENIED = r"(?<!\bno )(?<!\bno l[aeo] )"
_OWN_DEED = re.compile(
    r"\bI(?:['’]ve| have)? (?:(?:just|now|already|also|successfully|gone ahead and) )*"
    r"(?:(?:re)?booked|(?:re)?scheduled|moved|cancell?ed|declined|approved|(?:un)?blocked|resolved|"
    r"sent|messaged|texted|emailed|notified|replied)\b"
    rf"|(?<!não ){_NOT_DENIED}\b(?:{_STEMS}|(?:re|des)marqu)(?:ei|é)\b"
    rf"|{_NOT_DENIED}\bhe (?:{_STEMS})ado\b",
    re.IGNORECASE,
)
_QUOTATION = re.compile(r'"[^"]*"|“[^”]*”|«[^»]*»')

_CANCELLED = r"cancell?ed|declined|(?:cancel|desmarc|anul)(?:ad[oa]s?|o)"
_MOVED = r"moved|rescheduled|rebooked|(?:remarc|reagend|reprogram)(?:ad[oa]s?|o)|movid[oa]s?"
_BOOKED = r"booked|scheduled|(?:agend|reserv|marc)ad[oa]s?"
# The customers' check knows "your appointment has been moved". Staff read "hers has", or "they have".
_PASSIVE = re.compile(
    r"\b(?:been|was|were|(?:is|are) now|foi|foram|ficou|fue|fueron|sido|quedo|se|se han?) (?:\w+ )?"
    rf"(?:{_CANCELLED}|{_MOVED}|{_BOOKED})\b|\b(?:is|are|esta|estao|estan) (?:{_CANCELLED}|{_MOVED})\b"
)
_UNASSERTED = re.compile(r"\b(?:none|nobody|if|once|when|until|nenhuma?|ningun[oa]?|quando|cuando|caso|si)\b")
# Each kind of claim, and what a tool's line on an appointment then has.
_SHOWN_BY = {
    _CANCELLED: r"[,:] (?:cancelled|declined)\b",
    _MOVED: r": (?:moved to another time|accepted the offer)",
    r"confirm\w+ (?:by|pel[oa]|por)": r", confirmed by the customer",
}
_NOT_BOOKED = re.compile(r"[,:] (?:cancelled|declined|awaiting approval)\b")
_APPOINTMENT = re.compile(r"Appointment \d+: \w+ [\d-]+ (\d\d):(\d\d)-(.*)")
_CUSTOMERS_WORDS = re.compile(r"<customer_text>(.*?)</customer_text>")
_DONE_CARD = re.compile(r"Card \d+: done\.")


@dataclass(frozen=True)
class _Read:
    """An appointment, as a tool wrote it."""

    minute: int
    name: frozenset[str]
    state: str


def own_deeds(text: str) -> list[Problem]:
    """A tool's result can show that an appointment was cancelled, but never that the model did it."""
    return [Problem("claim", deed, NOT_BY_YOU) for deed in _OWN_DEED.findall(_QUOTATION.sub("", text))]


def unshown_changes(text: str, case: Case, evidence: Sequence[str]) -> Iterator[Problem]:
    """That an appointment was booked, moved or cancelled, where no tool showed it so."""
    if any(map(_DONE_CARD.match, evidence)):
        return
    read = [_read(found) for line in evidence if (found := _APPOINTMENT.match(line))]
    reply = Passage(_QUOTATION.sub("", text), case.reply.language, None, generous=False)
    problems = claim_problems(replace(case, reply=reply))
    claimed = {problem.quote for problem in problems if REASONS["change"] in problem.reason}
    for sentence in reply.sentences:
        quote = reply.quote(sentence)
        if any(one.kind == "number" for one in reply.mentions_in(sentence)):
            continue  # "2 were cancelled" is a count, and is checked as one
        is_passive = not reply.text.startswith("?", sentence.end) and any(
            _PASSIVE.search(reply.words(clause))
            and not (reply.denies(clause) or _UNASSERTED.search(reply.words(clause)))
            for clause in reply.clauses(sentence)
        )
        if not is_passive and quote not in claimed:
            continue
        said = Passage(quote, reply.language, None, generous=False)
        if not _is_shown(fold(quote), read, [said, reply, case.question]):
            yield Problem("claim", quote, NOT_SHOWN)


def _read(line: re.Match[str]) -> _Read:
    names = " ".join(_CUSTOMERS_WORDS.findall(line[3].partition("; ")[0]))
    name = frozenset(word for word in words(names) if len(word) > 2)
    return _Read(int(line[1]) * 60 + int(line[2]), name, _CUSTOMERS_WORDS.sub("", line[3]))


def _is_shown(claim: str, meant: list[_Read], passages: list[Passage]) -> bool:
    """It must hold for each appointment that could be meant. The passages narrow those, the nearest first."""
    has_its_time = False
    for passage in passages:
        times = {minute for mention in passage.mentions for minute in mention.values("time")}
        meant = [one for one in meant if one.name & set(words(passage.text))] or meant
        timed = [one for one in meant if one.minute in times]
        meant, has_its_time = timed or meant, has_its_time or bool(timed)
    for verb, state in _SHOWN_BY.items():
        if re.search(rf"\b(?:{verb})\b", claim):
            return bool(meant) and all(re.search(state, one.state) for one in meant)
    # Any other says "booked", and a customer's older appointment must not pass for the new one.
    return has_its_time and not all(_NOT_BOOKED.search(one.state) for one in meant)
