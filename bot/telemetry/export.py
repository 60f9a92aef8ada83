"""The job that sends queued traces and scores to their receivers."""

import logging
import time
from collections.abc import Sequence
from datetime import timedelta

from sqlalchemy import delete, select, update
from sqlalchemy.orm import Session

from bot.agent.trace import TurnRecord
from bot.core.app import App
from bot.core.jobs.job import Job
from bot.staff.questions import StaffQuestion
from bot.telemetry import receivers, scores
from bot.telemetry.outbox import Export, Kind, is_wanted
from bot.telemetry.receivers import NotTaken
from business.businesses import Business
from business.errors import UserError

log = logging.getLogger(__name__)

EVERY_BUSINESS = -1
"""The job's one subject. So one worker exports at a time, and a hanging receiver holds one thread at most."""
TRACES_AT_ONCE = 20
SECONDS_FOR_EACH = 5
"""Then the next receiver has its go, and the rest waits for the next sweep."""
RETRY_AFTER = timedelta(minutes=1)
GIVE_UP_AFTER = timedelta(days=3)


def watch_exports(app: App) -> None:
    """The sweep that enqueues the job when an export is due."""
    if not receivers.uses_any(app.config):
        return
    with app.read() as session:
        is_due = session.scalar(select(Export.id).where(Export.due_at <= app.clock()).limit(1))
    if is_due:
        app.enqueue(Job("export_traces", EVERY_BUSINESS))


def export_traces(app: App) -> None:
    with app.transaction() as tx:
        too_old = delete(Export).where(Export.created_at < tx.now - GIVE_UP_AFTER).returning(Export.id)
        if lost := tx.session.scalars(too_old).all():
            log.warning(
                "Gave up on %d exports that no receiver took. The dashboard still has them", len(lost)
            )
    with app.read() as session:
        due = select(Business.id, Business.slug, Export.kind).join(Export).where(Export.due_at <= app.clock())
        queues = session.execute(due.distinct()).all()
    for business_id, slug, kind in queues:
        until = time.monotonic() + SECONDS_FOR_EACH
        while _export_some(app, business_id, slug, kind) and time.monotonic() < until:
            pass


def _export_some(app: App, business_id: int, slug: str, kind: Kind) -> bool:
    """Send one batch. Returns whether it was taken."""
    waiting = (Export.business_id == business_id) & (Export.kind == kind) & (Export.due_at <= app.clock())
    with app.read() as session:
        in_order = select(Export).where(waiting).order_by(Export.attempts, Export.id)
        rows = session.scalars(in_order.limit(TRACES_AT_ONCE)).all()
    if not rows:
        return False
    # What has failed goes last and alone, so that one trace that is refused holds up no others.
    batch = [row for row in rows if not row.attempts] or rows[:1]
    these = Export.id.in_([row.id for row in batch])
    try:
        if is_wanted(app.config, slug, kind):
            _send(app, slug, kind, batch)
    except Exception as error:
        if isinstance(error, UserError | NotTaken):
            log.warning("The %s export of %s failed, and will be tried again: %s", kind, slug, error)
        else:
            log.exception("The %s export of %s failed, and will be tried again", kind, slug)
        with app.transaction() as tx:
            tx.session.execute(update(Export).where(these).values(attempts=Export.attempts + 1))
            tx.session.execute(update(Export).where(waiting).values(due_at=tx.now + RETRY_AFTER))
        return False
    app.execute(delete(Export).where(these))
    return True


def _send(app: App, slug: str, kind: Kind, batch: Sequence[Export]) -> None:
    config = app.config
    if kind in ("checks", "feedback"):
        receiver = receivers.langfuse(config, slug, "scores")
        scores_of = scores.check_scores if kind == "checks" else scores.feedback_scores
        with app.read() as session:
            found = [score for record in _records(session, batch) for score in scores_of(record)]
        scores.send_scores(receiver, found, receivers.environment(config, slug))
        return

    from bot.telemetry.spans import send_spans, spans_of

    receiver = receivers.for_spans(config, slug, kind)
    with app.read() as session:
        spans = [span for one in _records(session, batch) for span in spans_of(config, session, slug, one)]
    if spans:
        send_spans(receiver, spans)


def _records(session: Session, batch: Sequence[Export]) -> list[TurnRecord | StaffQuestion]:
    """The turns and questions of a batch, but for those that have been deleted meanwhile."""
    found = (
        session.get(TurnRecord, row.turn_id) if row.turn_id else session.get(StaffQuestion, row.question_id)
        for row in batch
    )
    return [record for record in found if record]
