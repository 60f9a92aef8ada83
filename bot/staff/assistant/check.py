"""The parts of the reply check that fit an answer to staff: its figures, and its claims."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import date

from bot.agent.check import LONGEST_QUESTION, LONGEST_REPLY, MOST_PROBLEMS
from bot.agent.check.figures import figure_problems
from bot.agent.check.passage import Passage
from bot.agent.check.problem import Case, Problem
from bot.staff.assistant.claims import own_deeds, unshown_changes
from business.settings.schema import Settings

NO_TOOL_GAVE = "No tool result gives this. Use a tool's own figure, or leave it out."
_ID = re.compile(
    r"\b(appointment|customer|conversation|card|block|message|question) #?\d{1,9}\b(?![:.,/-]\d)",
    re.IGNORECASE,
)
"""Appointment 7 is no sign of 7 appointments."""


def check_answer(
    text: str,
    evidence: Sequence[str],
    *,
    settings: Settings,
    today: date,
    question: str,
    follows_a_done_card: bool,
) -> list[Problem]:
    if len(text) > LONGEST_REPLY:
        return [Problem("length", text[:80], "The answer is far too long. Give the main points.")]
    usual = settings.languages[0]
    asked = Passage(question[-LONGEST_QUESTION:], usual, None, generous=True)
    # Not through `read_evidence`, whose cache would keep an erased customer's words.
    known = [
        Passage(_ID.sub(r"\1", line), usual, settings.day_first, generous=True)
        for line in dict.fromkeys(evidence)
    ]
    said = Passage(_ID.sub(r"\1", text), asked.language, None, generous=False)
    case = Case(said, known, asked, settings, today)
    counts = list(_count_problems(case))
    # Staff's own word backs a day, a time or a price that the answer repeats, though never a count.
    others = [one for one in figure_problems(replace(case, evidence=[*known, asked])) if one.kind != "number"]
    problems = [replace(problem, reason=NO_TOOL_GAVE) for problem in [*counts, *others]]
    problems += own_deeds(text)
    if not follows_a_done_card:
        problems += unshown_changes(_ID.sub(r"\1", text), case, evidence)
    return list({problem.quote: problem for problem in problems}.values())[:MOST_PROBLEMS]


def _count_problems(case: Case) -> Iterator[Problem]:
    """A customer's "two options" needs no source, but staff's "2 appointments" does."""
    given = {one.figure for passage in case.evidence for one in passage.mentions if one.kind != "time"}
    unbacked = {problem.quote for problem in figure_problems(case)}
    for mention in case.reply.mentions:
        quote = case.reply.quote(mention)
        # In words, "one" is as often an article, so there the customers' rule decides.
        is_count = mention.kind == "number" and not mention.unit and (quote.isdigit() or mention.figure != 1)
        if mention.kind == "number" and mention.figure not in given and (is_count or quote in unbacked):
            yield Problem("number", quote, NO_TOOL_GAVE)
