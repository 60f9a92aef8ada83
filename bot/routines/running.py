"""Starting the runs that are due, and carrying one out.

A run is many short transactions. Each takes the business's lock, looks at the permission afresh and deals
with one recipient. So a run can be stopped, killed or repeated between any two, and nobody is messaged twice.
"""

import uuid
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

from sqlalchemy import select, update

from bot.appointments.reach import lock_chats
from bot.desk import Change, Desk, Job
from bot.leases import hold_lease, release_lease
from bot.routines import digest, team
from bot.routines.customers import OUTREACH, write_to
from bot.routines.gate import must_wait, review_unsent
from bot.routines.managing import end, start_run
from bot.routines.permissions import ending_of, halt_now, halt_of, routines_of
from bot.routines.records import FOR_CUSTOMERS, Contact, Copy, Line, Reason, Routine, Run
from bot.routines.schedule import owed_time
from bot.workbench import Workbench
from business.audit import record
from business.businesses import Business, lock_business

LEASE = timedelta(minutes=2)
"""How long a run that shows no sign of life is left to the worker that had it."""
NUDGE_EVERY = timedelta(minutes=1)
REPORT_STALE_AFTER = timedelta(hours=6)


def watch_routines(desk: Desk, business: Business) -> None:
    """The sweep."""
    now = desk.clock()
    with desk.read() as session:
        routines = routines_of(session, business.id)
        running = select(Run).filter_by(business_id=business.id, status="running")
        idle = [
            run.id
            for run in session.scalars(running.where(Run.enqueued_at <= now - NUDGE_EVERY)).all()
            if halt_of(run.routine, run.permission, now) or not _waits(run.routine, business, desk)
        ]
    for routine in routines:
        has_lapsed = not routine.permission.ending and ending_of(routine.permission, now)
        if has_lapsed or _is_due(routine, business, desk):
            _start_or_end(desk, business.id, routine.id)
    if idle:  # their worker died, or they were waiting for the morning or for another try
        with desk.change() as change:
            change.session.execute(update(Run).where(Run.id.in_(idle)).values(enqueued_at=change.now))
            for run_id in idle:
                change.enqueue(Job("run_routine", run_id, "chores"))
    review_unsent(desk, business)


def _waits(routine: Routine, business: Business, desk: Desk) -> bool:
    return routine.kind in FOR_CUSTOMERS and must_wait(business, desk.clock())


def _is_due(routine: Routine, business: Business, desk: Desk) -> bool:
    if halt_of(routine, routine.permission, desk.clock()) or _waits(routine, business, desk):
        return False
    return owed_time(routine, business.settings, desk.clock()) is not None


def _start_or_end(desk: Desk, business_id: int, routine_id: int) -> None:
    with desk.change() as change:
        business = lock_business(change.session, business_id)
        if not (routine := change.session.get(Routine, routine_id)):
            return
        permission = routine.permission
        if not permission.ending and (ending := ending_of(permission, change.now)):
            end(change, permission, ending)
            details = {"routine": routine.id, "name": routine.name or routine.kind, "why": ending}
            by = permission.granted_by
            record(
                change.session, business_id, by, change.now, "Their routine lost its permission", **details
            )
        elif _is_due(routine, business, desk) and (due := owed_time(routine, business.settings, change.now)):
            start_run(change, routine, due)


def run_routine(bench: Workbench, run_id: int) -> None:
    """The job. A run that returns unfinished is enqueued again by the sweep."""
    desk = bench.desk
    with desk.read() as session:
        run = session.get(Run, run_id)
        if not run or run.status != "running":
            return
        kind, worker = run.routine.kind, _Worker(desk, run)
    try:
        if kind in FOR_CUSTOMERS:
            worker.write_to_customers()
        else:
            worker.write_digest()
            worker.tell_team()
    except _Over:
        pass
    finally:
        worker.let_go()


class _Over(Exception):
    """This worker has no more to do on the run, for now or for good."""


class _Worker:
    def __init__(self, desk: Desk, run: Run) -> None:
        self.desk, self.run_id, self.business_id = desk, run.id, run.business_id
        self._lease = (f"routine_run:{run.id}", uuid.uuid4().hex)
        self._renew_at = desk.clock()

    def keep_hold(self) -> None:
        if (now := self.desk.clock()) >= self._renew_at:
            if not hold_lease(self.desk, *self._lease, LEASE.total_seconds()):
                raise _Over
            self._renew_at = now + LEASE / 4

    def let_go(self) -> None:
        release_lease(self.desk, *self._lease)

    @contextmanager
    def step(self, *customer_ids: int) -> Iterator[tuple[Change, Business, Run]]:
        """A transaction in which the run may act."""
        self.keep_hold()
        with self.desk.change() as change:
            lock_chats(change, *customer_ids)
            business = lock_business(change.session, self.business_id)
            run = change.session.get(Run, self.run_id)
            if not run or run.status != "running":
                raise _Over
            if reason := halt_now(change.session, run, change.now) or _staleness(run, change):
                _finish(change, run, reason)
            elif not _waits(run.routine, business, self.desk):
                yield change, business, run
                return
        raise _Over  # out here, so that the end of the run is committed

    def write_to_customers(self) -> None:
        with self.step() as (_, business, run):
            routine = run.routine
        with self.desk.read() as session:
            everyone = OUTREACH[routine.kind].candidates(
                session, routine, business.settings, self.desk.clock()
            )
            done = set(session.scalars(select(Contact.customer_id).filter_by(run_id=self.run_id)))
        passed_over: Counter[Reason] = Counter()
        for candidate in (one for one in everyone if one.customer_id not in done):
            if candidate.ruled_out or passed_over["over_limit"]:
                passed_over[candidate.ruled_out or "over_limit"] += 1
                continue
            with self.step(candidate.customer_id) as (change, business, run):
                if write_to(self.desk, change, business, run, candidate) == "over_limit":
                    passed_over["over_limit"] += 1
        with self.step() as (change, _, run):
            run.passed_over = {str(reason): count for reason, count in passed_over.items()}
            _finish(change, run)

    def write_digest(self) -> None:
        with self.desk.read() as session:
            business = session.get_one(Business, self.business_id)
            lines = list(digest.gather(session, business, self.desk.clock()))
        with self.step() as (change, business, run):
            if not run.reported_at:
                run.reported_at = change.now
                copies = team.plan_copies(self.desk, change.session, business, run.routine)
                rows: list[Line | Copy] = [*lines, *copies]
                for row in rows:
                    row.run_id = run.id
                change.session.add_all(rows)

    def tell_team(self) -> None:
        waiting = select(Copy.id).filter_by(run_id=self.run_id, outcome="waiting").order_by(Copy.id)
        with self.desk.read() as session:
            copy_ids = session.scalars(waiting).all()
        for copy_id in copy_ids:
            self._send(copy_id)
        with self.step() as (change, _, run):
            if not change.session.scalar(waiting.limit(1)):
                _finish(change, run)

    def _send(self, copy_id: int) -> None:
        with self.step() as (change, business, run):
            session = change.session
            copy = session.get_one(Copy, copy_id)
            if copy.outcome != "waiting":
                return
            address = team.ways_to(self.desk, session, business, copy.user).get(copy.channel)
            if not address or copy.user not in team.audience(session, business, run.routine):
                copy.outcome, copy.reason = "skipped", "alerts_off"
                return
            copy.outcome, lines = "unconfirmed", team.lines_of(session, run)
        error = team.send_copy(self.desk, business, run, lines, copy, address)
        with self.desk.change() as change:
            if stored := change.session.get(Copy, copy_id):
                team.settle_copy(stored, run, error, change.now)


def _staleness(run: Run, change: Change) -> Reason | None:
    """Yesterday's digest is no use. A customer's message is judged by itself."""
    is_stale = run.routine.kind not in FOR_CUSTOMERS and change.now - run.started_at > REPORT_STALE_AFTER
    return "stale" if is_stale else None


def _finish(change: Change, run: Run, reason: Reason | None = None) -> None:
    run.status, run.reason, run.finished_at = "stopped" if reason else "done", reason, change.now
    unsent = update(Copy).filter_by(run_id=run.id, outcome="waiting")
    change.session.execute(unsent.values(outcome="skipped", reason=reason))
