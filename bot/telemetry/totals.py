"""Running totals for /metrics. A scrape reads only the rows since the last one, whichever process took it."""

import json
from collections import Counter
from datetime import datetime, timedelta

from sqlalchemy import ColumnElement, ForeignKey, SQLColumnExpression, select
from sqlalchemy.orm import Mapped, Session, mapped_column
from sqlalchemy.types import JSON

from bot.agent.trace import Step, TurnRecord
from bot.conversations.handoffs import Handoff
from bot.core.app import App
from business.businesses import lock_business
from business.db import Base

TURN_SECONDS = (0.1, 0.25, 0.5, 1, 2.5, 5, 10, 20, 40, 80)
NANO = 1_000_000_000
SETTLED_AFTER = timedelta(minutes=2)
"""No transaction is open for this long, so no row can still appear with an earlier time."""
FURTHEST_BACK = timedelta(days=1)
"""What the first scrape counts, or one after a long gap."""


class Totals(Base):
    """A business's counters, each keyed by the JSON of its name and labels."""

    __tablename__ = "totals"

    business_id: Mapped[int] = mapped_column(
        ForeignKey("businesses.id", ondelete="CASCADE"), primary_key=True
    )
    until: Mapped[datetime]
    settled: Mapped[dict[str, int]] = mapped_column(JSON)
    """Of the rows before `until`, which are never read again."""
    shown: Mapped[dict[str, int]] = mapped_column(JSON)
    """The highest so far. Erasing a customer must not lower a counter: Prometheus would see a restart."""


def totals_of(app: App, business_id: int) -> dict[tuple[str, ...], int]:
    """Bring the stored counters up to date, and return them by name and labels."""
    now = app.clock()
    with app.read() as session:
        known = session.get(Totals, business_id)
        since = max(known.until, now - FURTHEST_BACK) if known else now - FURTHEST_BACK
        until, settled = since, Counter(known.settled if known else {})
        if since < now - 2 * SETTLED_AFTER:
            until = now - SETTLED_AFTER
            settled += _count(session, business_id, since, until)
        shown = (settled + _count(session, business_id, until, None)) | Counter(known.shown if known else {})
    if not known or (until, dict(shown)) != (known.until, known.shown):
        with app.transaction() as tx:
            if not known:  # there is no row of its own to lock yet
                lock_business(tx.session, business_id)
            row = tx.session.get(Totals, business_id, with_for_update=True)
            row = row or Totals(business_id=business_id, until=until, shown={})
            if until >= row.until:
                row.until, row.settled = until, dict(settled)
            shown |= Counter(row.shown)
            row.shown = dict(shown)
            tx.session.add(row)
    return {tuple(json.loads(key)): amount for key, amount in shown.items()}


def _count(session: Session, business_id: int, since: datetime, until: datetime | None) -> Counter[str]:
    counts: Counter[tuple[str, ...]] = Counter()

    def within(moment: SQLColumnExpression[datetime | None]) -> ColumnElement[bool]:
        return (moment >= since) & (moment < until) if until else moment >= since

    turns = select(TurnRecord.outcome, TurnRecord.started_at, TurnRecord.ended_at)
    turns = turns.where(TurnRecord.business_id == business_id, within(TurnRecord.ended_at))
    for outcome, start, end in session.execute(turns):
        assert outcome and end
        seconds = (end - start).total_seconds()
        counts["turns", outcome] += 1
        counts["turn_milliseconds",] += round(seconds * 1000)
        counts.update(("turns_within", str(bound)) for bound in TURN_SECONDS if seconds <= bound)

    columns = (Step.kind, Step.purpose, Step.name, Step.failed, Step.input_tokens, Step.output_tokens)
    steps = select(*columns, Step.cost).where(Step.business_id == business_id, within(Step.at))
    # Of an answer to staff, only the model calls count.
    steps = steps.where(Step.turn_id.is_not(None) | (Step.kind == "model"))
    for kind, purpose, name, failed, read, written, cost in session.execute(steps):
        if kind == "model":
            counts["model_calls", name] += 1
            counts["model_errors", name] += failed
            counts["model_tokens", name, "input"] += read
            counts["model_tokens", name, "output"] += written
            counts["model_cost_dollars", name] += (nanos := round((cost or 0) * NANO))
            counts["model_purpose_calls", str(purpose)] += 1
            counts["model_purpose_cost_dollars", str(purpose)] += nanos
        elif kind == "check":
            counts["checks", "failed" if failed else "passed"] += 1
        elif kind == "tool":
            counts["tool_calls", "refused" if failed else "ran"] += 1
        elif kind == "skipped":
            counts["model_calls_skipped",] += 1

    reasons = select(Handoff.reason).where(Handoff.business_id == business_id, within(Handoff.opened_at))
    counts.update(("handoffs", reason) for reason in session.scalars(reasons))
    return Counter({json.dumps(key): amount for key, amount in counts.items()})
