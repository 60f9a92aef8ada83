"""The check step: a model's reply may hold nothing that the business did not say and code did not do."""

from collections.abc import Sequence
from datetime import date

from bot.agent.check.advice import advice_problems
from bot.agent.check.claims import claim_problems
from bot.agent.check.contacts import contact_problems
from bot.agent.check.days import day_problems
from bot.agent.check.figures import figure_problems
from bot.agent.check.passage import Passage, read_evidence
from bot.agent.check.problem import Case, Problem
from bot.agent.check.subjects import subject_problems
from business.settings import Settings

__all__ = ["Problem", "check_reply"]

LONGEST_REPLY = 10_000
LONGEST_QUESTION = 2_000
MOST_PROBLEMS = 10
CHECKS = (claim_problems, advice_problems, contact_problems, figure_problems, subject_problems, day_problems)


def check_reply(
    reply: str, evidence: Sequence[str], *, settings: Settings, today: date, question: str = ""
) -> list[Problem]:
    """Why the reply must not be sent. The question tells what the reply is about, and backs nothing."""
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
    )
    problems: dict[str, Problem] = {}
    for check in CHECKS:
        for problem in check(case):
            problems.setdefault(problem.quote, problem)
            if len(problems) == MOST_PROBLEMS:
                return list(problems.values())
    return list(problems.values())
