"""What a routine would do, and what its runs did, in the shape that the pages show."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from bot.dashboard.context import current_application, current_business
from bot.dashboard.formats import current_translator, local
from bot.routines import digest, team
from bot.routines.customers import Letter, rehearse
from bot.routines.gate import waits
from bot.routines.tables import FOR_CUSTOMERS, ReportCopy, Routine, RoutineContact, Run
from business.customers import Customer

NAMED_FOR_EACH_REASON = 30


@dataclass
class Rehearsal:
    waits: bool
    letters: list[Letter] = field(default_factory=list)
    skipped: Counter[str] = field(default_factory=Counter)
    named: dict[str, list[Customer]] = field(default_factory=lambda: defaultdict(list))
    report: str = ""
    copies: list[ReportCopy] = field(default_factory=list)


def rehearsal(session: Session, routine: Routine) -> Rehearsal:
    app, business = current_application(), current_business()
    now = app.clock()
    tried = Rehearsal(waits(routine, business, now))
    if routine.kind == "digest":
        lines = list(digest.gather(session, business, now))
        with_names = business.settings.handoff.quote_in_alerts
        tried.report = digest.word(current_translator(), local(now).date(), lines, with_names=with_names)
        tried.copies = list(team.plan_copies(app, session, business, routine))
        return tried
    for customer_id, letter in rehearse(app, session, business, routine):
        if isinstance(letter, Letter):
            tried.letters.append(letter)
            continue
        tried.skipped[letter] += 1
        if tried.skipped[letter] <= NAMED_FOR_EACH_REASON:
            tried.named[letter].append(session.get_one(Customer, customer_id))
    return tried


def has_recipients(session: Session, routine: Routine) -> bool:
    """Whether anyone can receive the routine's messages."""
    copies = team.plan_copies(current_application(), session, current_business(), routine)
    return routine.kind in FOR_CUSTOMERS or any(copy.channel for copy in copies)


def tallies(session: Session, runs: Sequence[Run]) -> dict[int, Counter[str]]:
    """By run, how many got a message ("messages") and how many did not ("skipped")."""
    found = {run.id: Counter(skipped=sum(run.passed_over.values())) for run in runs}
    for table in (RoutineContact, ReportCopy):
        counts = select(table.run_id, table.outcome, func.count()).where(table.run_id.in_(found))
        for run_id, outcome, count in session.execute(counts.group_by(table.run_id, table.outcome)):
            assert run_id
            found[run_id]["skipped" if outcome in ("skipped", "withdrawn", "failed") else "messages"] += count
    return found
