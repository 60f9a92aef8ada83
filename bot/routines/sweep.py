"""Starting the runs that are due, and picking up those that nobody is working on."""

from datetime import datetime, timedelta

from sqlalchemy import select, update

from bot.core.app import App
from bot.core.jobs.job import Job
from bot.routines.gate import waits
from bot.routines.manage import end, start_run
from bot.routines.permissions import ending_of, halt_of, routines_of
from bot.routines.schedule import owed_time
from bot.routines.tables import Routine, Run
from business.audit import record
from business.businesses import Business, lock_business

NUDGE_EVERY = timedelta(minutes=1)


def watch_routines(app: App, business: Business) -> None:
    """Start the runs that are due, end lapsed permissions, and enqueue the runs that are idle."""
    now = app.clock()
    with app.read() as session:
        routines = routines_of(session, business.id)
        running = select(Run).filter_by(business_id=business.id, status="running")
        idle = [
            run.id
            for run in session.scalars(running.where(Run.enqueued_at <= now - NUDGE_EVERY)).all()
            if halt_of(run.routine, run.permission, now) or not waits(run.routine, business, now)
        ]
    for routine in routines:
        has_lapsed = not routine.permission.ending and ending_of(routine.permission, now)
        if has_lapsed or _due_time(routine, business, now):
            _start_or_end(app, business.id, routine.id)
    if idle:  # their worker died, or they were waiting for the morning or for another try
        with app.transaction() as tx:
            tx.session.execute(update(Run).where(Run.id.in_(idle)).values(enqueued_at=tx.now))
            for run_id in idle:
                tx.enqueue(Job("run_routine", run_id))


def _due_time(routine: Routine, business: Business, now: datetime) -> datetime | None:
    if halt_of(routine, routine.permission, now) or waits(routine, business, now):
        return None
    return owed_time(routine, business.settings, now)


def _start_or_end(app: App, business_id: int, routine_id: int) -> None:
    with app.transaction() as tx:
        business = lock_business(tx.session, business_id)
        if not (routine := tx.session.get(Routine, routine_id)):
            return
        permission = routine.permission
        if not permission.ending and (ending := ending_of(permission, tx.now)):
            end(tx, permission, ending)
            details = {"routine": routine.id, "name": routine.name or routine.kind, "why": ending}
            by = permission.granted_by
            record(tx.session, business_id, by, tx.now, "Their routine lost its permission", **details)
        elif (due := _due_time(routine, business, tx.now)) and start_run(tx, routine, due):
            routine.settled_until = tx.now
