"""The check: code compares each statement's figures with its sources, and then the verifier reads it."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, dataclass, field
from datetime import date
from textwrap import shorten

from bot.agent.check.figures import FigureCheck
from bot.agent.check.verifier import ALWAYS_SHOWN, Statement, Verdict, Verification
from bot.agent.trace import Recorder
from bot.llm.messages import Image, Request, Response
from business.settings.schema import Settings
from tools.sources import Source, Sources

LONGEST_REPLY = 10_000
MOST_STATEMENTS = 120
MOST_PROBLEMS = 10


@dataclass(frozen=True)
class Problem:
    kind: str
    quote: str
    """The words at fault."""
    reason: str
    """For the model: what is wrong, and what to do."""


@dataclass
class Checked:
    problems: list[Problem] = field(default_factory=list)
    sources: list[Source] = field(default_factory=list)
    """Those that back what is stated."""
    admits_unknown: bool = False
    """It says that the answer is not known."""
    ends_on_no_claim: bool = False


class Unverified(Exception):
    """The verifier gave no clear verdict, so writing the reply again would not help."""

    def __init__(self, text: str, problems: list[Problem]) -> None:
        self.text, self.problems = text, problems


@dataclass(frozen=True)
class Checker:
    settings: Settings
    today: date
    sources: Sources
    asked: Source
    """The reader's last messages."""
    verify: Callable[[Request], Response | None]
    trace: Recorder
    last_reply: str
    """What the latest of those messages may refer to. It backs nothing."""
    images: Sequence[Image] = ()
    """The reader's photos."""

    def check(
        self, statements: Sequence[Statement], language: str, found: Sequence[Problem] = (), beside: str = ""
    ) -> Checked:
        """Judge a reply, in which the caller may have `found` problems already. Raises Unverified.

        `beside` is what code writes in the same reply.
        """
        text = " ".join(statement.text for statement in statements)
        checked = Checked(list(found)) if found else self._check(statements, language, text, beside)
        problems = list(dict.fromkeys(checked.problems))[:MOST_PROBLEMS]
        # Not around the verifier's call, which is stored at once and must not outlive a step that holds it.
        with self.trace.step("check", reply=text, problems=[asdict(problem) for problem in problems]):
            checked.problems = problems
        if any(problem.kind == "unverified" for problem in problems):
            raise Unverified(text, problems)
        return checked

    def _check(self, statements: Sequence[Statement], language: str, text: str, beside: str) -> Checked:
        if len(text) > LONGEST_REPLY or len(statements) > MOST_STATEMENTS:
            return Checked([Problem("length", text[:80], "That is far too long. Give the main points.")])
        figures, checked = FigureCheck(self.settings, language, self.today, self.asked), Checked()
        cited = [source for statement in statements for source in statement.sources or ()]
        given = [source for source in self.sources if source.kind in ALWAYS_SHOWN]
        for statement in statements:  # before the verifier is paid
            sources = (
                list(self.sources) if statement.sources is None else [*(statement.sources or cited), *given]
            )
            checked.problems += self._unbacked(figures, statement.text, sources, bool(statement.sources))
        if checked.problems or not statements:
            return checked

        context = {"last_reply": self.last_reply, "also_sent": beside}
        call = Verification(statements, self.sources, self.asked, context, self.images)
        if not (verdicts := call.read(self.verify(call.request))):
            start = shorten(text, 80, placeholder="…")
            return Checked([Problem("unverified", start, "The verifier gave no clear verdict.")])
        checked.ends_on_no_claim = verdicts[-1].verdict == "no_claim"
        for statement, verdict in zip(statements, verdicts, strict=True):
            checked.admits_unknown |= verdict.verdict == "unknown"
            if verdict.verdict == "unsupported":
                reason = f"No source backs this. {(verdict.why or '')[:300]}".strip()
                checked.problems.append(Problem("unsupported", statement.text, reason))
            elif verdict.verdict == "supported":
                backing = statement.sources or self._named(verdict)
                if not statement.sources:
                    checked.problems += self._unbacked(figures, statement.text, [*backing, *given], True)
                if not backing:
                    checked.problems.append(Problem("unsupported", statement.text, "Name its sources."))
                checked.sources += [source for source in backing if source not in checked.sources]
        return checked

    def _named(self, verdict: Verdict) -> list[Source]:
        return [source for source in map(self.sources.get, verdict.sources or ()) if source]

    def _unbacked(
        self, figures: FigureCheck, text: str, sources: Sequence[Source], states_a_fact: bool
    ) -> Iterator[Problem]:
        for kind, quote in figures.unbacked(text, sources, states_a_fact=states_a_fact):
            if kind == "weekday":
                yield Problem(kind, quote, "That weekday and that date do not go together.")
            else:
                yield Problem(kind, quote, "Its sources do not give this. Copy it from one, or leave it out.")
