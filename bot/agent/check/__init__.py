"""The check step: a model's reply may hold nothing that the business did not say and code did not do."""

from collections.abc import Sequence
from datetime import date

from bot.agent.check.advice import advice_problems
from bot.agent.check.claims import LAST_CHANGE, STAFF_ASKED, claim_problems
from bot.agent.check.contacts import contact_problems
from bot.agent.check.days import day_problems
from bot.agent.check.figures import figure_problems
from bot.agent.check.passage import Passage, read_evidence
from bot.agent.check.problem import Case, Problem
from bot.agent.check.subjects import subject_problems
from business.settings.schema import Settings

__all__ = ["LAST_CHANGE", "STAFF_ASKED", "Problem", "check_reply", "warm_up"]

LONGEST_REPLY = 10_000
LONGEST_QUESTION = 2_000
MOST_EARLIER = 3
MOST_PROBLEMS = 10
CHECKS = (claim_problems, advice_problems, contact_problems, figure_problems, subject_problems, day_problems)


def warm_up(settings: Settings) -> None:
    """Compile the patterns before a customer is waiting."""
    reply = "It costs $90 and takes two hours, on Tuesday 2 March at 3pm."
    check_reply(reply, [reply], settings=settings, today=date(2027, 3, 1), question="can I cancel?")


def check_reply(
    reply: str,
    evidence: Sequence[str],
    *,
    settings: Settings,
    today: date,
    question: str = "",
    earlier: Sequence[str] = (),
) -> list[Problem]:
    """Why the reply must not be sent. The customer's question and `earlier` messages back nothing."""
    if len(reply) > LONGEST_REPLY:
        return [Problem("length", reply[:80], "The reply is far too long. Answer in a few sentences.")]
    usual = settings.languages[0]
    asked = Passage(question[-LONGEST_QUESTION:], usual, None, generous=True)
    case = Case(
        Passage(reply, asked.language, None, generous=False),
        [read_evidence(text, usual, settings.day_first) for text in dict.fromkeys(evidence)],
        asked,
        settings,
        today,
        [Passage(text[-LONGEST_QUESTION:], usual, None, generous=True) for text in earlier[-MOST_EARLIER:]],
    )
    problems: dict[str, Problem] = {}
    for check in CHECKS:
        for problem in check(case):
            problems.setdefault(problem.quote, problem)
            if len(problems) == MOST_PROBLEMS:
                return list(problems.values())
    return list(problems.values())
