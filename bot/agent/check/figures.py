"""Every price, number, duration, date and time must be one that the evidence holds."""

import re
from collections import defaultdict
from collections.abc import Iterator
from datetime import date, timedelta
from decimal import Decimal
from itertools import pairwise
from typing import cast

import phonenumbers

from bot.agent.check.days import DateParts, dates_meant, days_of_times, find_days, named_twice
from bot.agent.check.echoes import is_an_echo
from bot.agent.check.mentions import COUNTED, Mention, Reading
from bot.agent.check.problem import Case, Problem
from bot.agent.check.sums import worked_out
from bot.agent.check.vocabulary import CURRENCIES, OFFER_WORDS, PRICE_WORDS
from tools.host import ANSWERED, DONE

KINDS = {"money": "price", "percent": "percentage", "duration": "duration", "date": "date", "time": "time"}
ADVICE = {
    "date": "Give only dates that a source or a tool gave.",
    "time": "Give only opening hours from the sources, and free times that a tool listed in this turn.",
}
LONGEST_RANGE = 62  # days

_LISTED = re.compile(
    r" (?:\w+ )?(?:options?|choices?|slots?|times(?! a| per| daily)|openings?|spots?|things?|ways?|"
    r"questions?|steps?|details?|"
    r"appointments?|of (?:them|these|those)|opc\w+|horarios?|vagas?|huecos?|coisas?|cosas?|formas?|"
    r"maneiras?|maneras?|"
    r"perguntas?|preguntas?|passos?|pasos?|agendamentos?|citas?|consultas? (?:marc|agend)\w+)\b"
)
_CHOOSING = re.compile(
    r"\b(?:reply|type|press|option|step|responda|responde|digite|escribe|opcao|opcion)\b[^.!?]{0,25}$"
)
_CALL = re.compile(r"\b(?:call|dial|ring|lig\w+|disque|llam\w+|marc\w+|samu|emergenc\w+)\b")
_OPEN = re.compile(r"\b(?:open|abert[oa]s?|abiert[oa]s?|funciona\w*)\b")


def figure_problems(case: Case) -> Iterator[Problem]:
    known, results = _Known(case), worked_out(case)
    for mention in case.reply.mentions:
        if (
            mention.kind in ("link", "email", "phone")
            or known.backs(mention)
            or mention in results
            or _is_excused(case, known, mention)
        ):
            continue
        quote = case.reply.quote(mention)
        if mention.kind not in ("time", "date") and (other := known.written.get(mention.figure)):
            reason = f'No source has "{quote}", only "{other}". Keep to a source\'s own unit and currency.'
            yield Problem("wrong_unit", quote, reason)
        else:
            kind = KINDS.get(mention.kind, "number")
            advice = ADVICE.get(kind, "Copy it from a source, look it up with a tool, or leave it out.")
            yield Problem(kind, quote, f'The {kind} "{quote}" is in none of this turn\'s sources. {advice}')


class _Known:
    def __init__(self, case: Case) -> None:
        self.currency = case.settings.currency
        self.reply = case.reply
        self.readings: set[Reading] = set()
        self.counts: set[Decimal | None] = set()
        self.currencies: dict[Decimal | None, set[str]] = defaultdict(set)
        self.written: dict[Decimal | None, str] = {}
        for passage in case.evidence:
            # A tool's prices come with their currency, so that a quantity beside one is not another.
            is_record = passage.plain.original.startswith((f"{ANSWERED}[", f"{DONE}["))
            has_prices = not is_record and re.search(rf"\b{PRICE_WORDS}\b", passage.prose)
            for mention in passage.mentions:
                self.readings |= mention.readings
                around = passage.text[max(0, mention.start - 2) : mention.end + 2]
                if mention.kind == "number" and re.search(r"^: |(?: [a-z]|x\W?)$", around):
                    self.counts.add(mention.figure)
                if mention.kind == "money" or (mention.kind == "number" and has_prices):
                    self.currencies[mention.figure] |= self._currencies(mention.unit) or {self.currency}
                if mention.figure is not None and mention.kind != "time":
                    self.readings.add(("number", mention.figure))
                    if mention.kind != "number":
                        self.written.setdefault(mention.figure, passage.quote(mention))
                if mention.kind == "number" and re.search(
                    r"(?:\bmin\w*|dura\w+|length)\)?: $",
                    passage.prose[max(0, mention.start - 20) : mention.start],
                ):
                    self.readings.add(("duration", mention.figure))  # a table's column gives the unit
                if mention.kind == "number" and re.search(
                    r"\b(?:ages?|aged|under|over|idade|edad)\b",
                    passage.words(passage.clause_at(mention.start))[:200],
                ):
                    self.readings.add(("duration", (mention.figure or 0) * 360 * 24 * 60))
                for parts in cast(set[DateParts], mention.values("date")):
                    self._add_date(*parts)
                    if parts[1] and not parts[0]:
                        for meant in dates_meant(mention, case.today):
                            self._add_date(meant.year, meant.month, meant.day)
            for first, last in pairwise(passage.mentions):
                if (first.kind, first.edge, last.edge) == ("date", "from", "to"):
                    self._add_range(dates_meant(first, case.today), dates_meant(last, case.today))
        if ("duration", 360 * 24 * 60) in self.readings:
            self.readings.add(("duration", 365 * 24 * 60))

    def backs(self, mention: Mention) -> bool:
        if mention.kind == "money":
            said = self._currencies(mention.unit)
            return mention.figure == 0 or bool(
                said & self.currencies[mention.figure] if said else self.currencies[mention.figure]
            )
        is_small = mention.kind == "number" and not mention.unit and (mention.figure or 0) <= 12
        if is_small and COUNTED.match(self.reply.text, mention.end):
            return mention.figure in self.counts  # "Suite 2" says nothing of "two visits"
        return bool(mention.readings & self.readings)

    def _currencies(self, unit: str) -> frozenset[str]:
        """In a Mexican business "$" means pesos, and in an American one, dollars."""
        meant = CURRENCIES.get(unit, frozenset())
        return meant & {self.currency} or meant

    def _add_date(self, year: int | None, month: int | None, day: int | None) -> None:
        forms = [
            (year, month, day),
            (None, month, day),
            (None, None, day),
            (year, month, None),
            (None, month, None),
        ]
        self.readings |= {("date", form) for form in forms}
        if year:
            self.readings.add(("number", year))

    def _add_range(self, firsts: list[date], lasts: list[date]) -> None:
        for first, last in zip(firsts, lasts, strict=False):
            for ahead in range(min((last - first).days, LONGEST_RANGE)):
                day = first + timedelta(days=ahead)
                self._add_date(day.year, day.month, day.day)


def _is_excused(case: Case, known: _Known, mention: Mention) -> bool:
    """Whether a figure that is in no source states nothing new."""
    excuses = {
        "number": _is_no_fact,
        "date": _is_on_the_calendar,
        "time": _follows_from_hours,
    }
    return is_an_echo(case, mention) or (
        mention.kind in excuses and excuses[mention.kind](case, known, mention)
    )


def _is_no_fact(case: Case, _: _Known, mention: Mention) -> bool:
    reply, figure = case.reply, mention.figure or Decimal(0)
    sentence = reply.sentence_at(mention.start)
    before, after = reply.text[sentence.start : mention.start], reply.text[mention.end : sentence.end]
    if (
        _CALL.search(before)
        and phonenumbers.is_emergency_number(str(figure), case.settings.country)
        and figure < 1000
    ):
        return True
    if figure > 10:
        return False
    if mention.unit == "nth":
        return not re.match(r"[ -](?:floor|andar|piso|planta|av|st)", after)
    if _LISTED.match(after) or _CHOOSING.search(before):
        return True
    if figure == 2 and re.search(r"\b(?:the|these|those|os|as|dos|das|los|las) $", before):
        return True  # "the two" is "both"
    listed = re.match(r"(?: [a-z]+){1,3} ?[:,(—-](.+)", after)  # "two dentists, Ana and Bruno"
    return bool(listed and len(re.split(r",? (?:and|or|e|y|ou) |,", listed[1])) == figure > 1)


def _is_on_the_calendar(case: Case, _: _Known, mention: Mention) -> bool:
    """The date of tomorrow, or of the coming weekday that the customer asked about."""
    asked = {day.weekday for each in find_days(case.question, case.today) for day in each.days}
    for pair in named_twice(case.reply, find_days(case.reply, case.today)):
        if any(each.written_date == mention for each in pair):
            name = next(each.days[0] for each in pair if not each.written_date)
            for meant in dates_meant(mention, case.today):
                is_coming = 0 <= (meant - case.today).days < 14 and name.weekday in asked
                if meant == name.on or (is_coming and not name.on and meant.weekday() == name.weekday):
                    return True
    return False


def _follows_from_hours(case: Case, known: _Known, mention: Mention) -> bool:
    """The end of an appointment that starts at a known time, or "yes, we are open at 10"."""
    reply, minutes = case.reply, cast(set[int], mention.values("time"))
    words = reply.words(reply.sentence_at(mention.start))
    at = reply.mentions.index(mention)
    if at and (mention.edge == "to" or re.search(r"\b(?:done|finish\w*|ends?|termin\w+|acab\w+)\b", words)):
        starts = cast(set[int], {value for each in reply.mentions[:at] for value in each.values("time")})
        slots = {
            value
            for passage in case.evidence
            for each in passage.mentions
            if not each.edge
            for value in each.values("time")
        }
        lengths = {service.minutes for service in case.settings.services}
        if not _OPEN.search(words) and any(
            end - start in lengths for end in minutes for start in starts & slots
        ):
            return True
    was_asked = any(minutes & each.values("time") for each in case.question.mentions)
    says_at = re.search(
        r"\b(?:we're|we are|still|be|estamos|estaremos|so|entao|asi que)\b.{0,60}\b(?:at|as|las?) $",
        reply.prose[max(0, mention.start - 80) : mention.start],
    )
    if not was_asked or not says_at or not _OPEN.search(words) or re.search(rf"\b{OFFER_WORDS}\b", words):
        return False
    named = [each for group in days_of_times(reply, case.today).get(mention, []) for each in group]
    days = [day for each in named or find_days(case.question, case.today) for day in each.days]
    weekdays = [
        day.on or case.today + timedelta(days=(day.weekday - case.today.weekday()) % 7) for day in days
    ]
    return all(
        any(span.start <= minute < span.end for span in case.settings.hours_on(day) for minute in minutes)
        for day in weekdays or [case.today]
    )
