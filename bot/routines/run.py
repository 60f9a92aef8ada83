"""Carrying out a run.

A run is many short transactions. Each takes the business's lock, looks at the permission afresh and deals
with one recipient. So a run can be stopped, killed or repeated between any two, and nobody is messaged twice.
"""

import uuid
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

from sqlalchemy import select, update

from bot.agent.worker_context import WorkerContext
from bot.appointments.reach import lock_chats
from bot.channels.alerts.team import routes_to, send_alert
from bot.core.app import App, Transaction
from bot.core.leases import hold_lease, release_lease
from bot.routines import digest, instruction, team
from bot.routines.customers import OUTREACH, write_to
from bot.routines.gate import waits
from bot.routines.manage import withdraw_cards
from bot.routines.permissions import halt_now, halt_of
from bot.routines.tables import FOR_CUSTOMERS, Reason, ReportCopy, RoutineContact, Run, RunLine
from business.businesses import Business, lock_business

LEASE = timedelta(minutes=2)
"""How long a run that shows no sign of life is left to the worker that had it."""
REPORT_STALE_AFTER = timedelta(hours=6)


def run_routine(worker: WorkerContext, run_id: int) -> None:
    """Carry a run on as far as it can go now. If it stays unfinished, the sweep enqueues it again."""
    app = worker.app
    with app.read() as session:
        run = session.get(Run, run_id)
        if not run or run.status != "running":
            return
        kind, execution = run.routine.kind, _Execution(app, run)
    try:
        if kind in FOR_CUSTOMERS:
            execution.write_to_customers()
        elif kind == "digest":
            execution.write_digest()
            execution.tell_team()
        else:
            execution.follow_instruction(worker)
            execution.tell_team()
    except _Stop:
        pass
    finally:
        release_lease(app, *execution.lease)


class _Stop(Exception):
    """This worker has no more to do on the run, for now or for good."""


class _Execution:
    """One worker's part in a run, which it holds by a lease."""

    def __init__(self, app: App, run: Run) -> None:
        self.app, self.run_id, self.business_id = app, run.id, run.business_id
        self.lease = (f"routine_run:{run.id}", uuid.uuid4().hex)
        self._renew_at = app.clock()

    def renew_lease(self, longer: timedelta = timedelta()) -> None:
        if (now := self.app.clock()) >= self._renew_at or longer:
            if not hold_lease(self.app, *self.lease, (LEASE + longer).total_seconds()):
                raise _Stop
            self._renew_at = now + LEASE / 4

    @contextmanager
    def step(self, *customer_ids: int) -> Iterator[tuple[Transaction, Business, Run]]:
        """Open a transaction in which the run may act, or raise _Stop if it may not."""
        self.renew_lease()
        with self.app.transaction() as tx:
            lock_chats(tx, *customer_ids)
            business = lock_business(tx.session, self.business_id)
            run = tx.session.get(Run, self.run_id)
            if not run or run.status != "running":
                raise _Stop
            # A late report is of no use. A message to a customer has its own rule.
            is_stale = run.routine.kind not in FOR_CUSTOMERS and tx.now - run.started_at > REPORT_STALE_AFTER
            reason: Reason | None = halt_now(tx.session, run, tx.now) or ("stale" if is_stale else None)
            if reason:
                _finish(tx, run, reason)
            elif not waits(run.routine, business, tx.now):
                yield tx, business, run
                return
        raise _Stop  # out here, so that the end of the run is committed

    def write_to_customers(self) -> None:
        with self.step() as (_, business, run):
            routine = run.routine
        with self.app.read() as session:
            outreach = OUTREACH[routine.kind]
            everyone = outreach.candidates(session, routine, business.settings, self.app.clock())
            done = set(session.scalars(select(RoutineContact.customer_id).filter_by(run_id=self.run_id)))
        passed_over: Counter[Reason] = Counter()
        for candidate in (one for one in everyone if one.customer_id not in done):
            if candidate.ruled_out or passed_over["over_limit"]:
                passed_over[candidate.ruled_out or "over_limit"] += 1
                continue
            with self.step(candidate.customer_id) as (tx, business, run):
                if write_to(self.app, tx, business, run, candidate) == "over_limit":
                    passed_over["over_limit"] += 1
        with self.step() as (tx, _, run):
            run.passed_over = {str(reason): count for reason, count in passed_over.items()}
            _finish(tx, run)

    def write_digest(self) -> None:
        with self.app.read() as session:
            business = session.get_one(Business, self.business_id)
            lines = list(digest.gather(session, business, self.app.clock()))
        with self.step() as (tx, business, run):
            self._report(tx, business, run, lines)

    def follow_instruction(self, worker: WorkerContext) -> None:
        with self.step() as (tx, business, run):
            if run.reported_at:
                return
            copies = team.plan_copies(self.app, tx.session, business, run.routine)
            left = run.permission.most_messages - sum(copy.outcome == "waiting" for copy in copies)
        self.renew_lease(longer=instruction.longest_answer(business))
        trouble = instruction.carry_out(worker, business, run, left)
        with self.step() as (tx, business, run):
            if trouble or run.is_dry:
                _finish(tx, run, trouble)
            else:
                self._report(tx, business, run, [])

    def _report(self, tx: Transaction, business: Business, run: Run, lines: list[RunLine]) -> None:
        if not run.reported_at:
            run.reported_at = tx.now
            copies = team.plan_copies(self.app, tx.session, business, run.routine)
            rows: list[RunLine | ReportCopy] = [*lines, *copies]
            for row in rows:
                row.run_id = run.id
            tx.session.add_all(rows)

    def tell_team(self) -> None:
        waiting = select(ReportCopy.id).filter_by(run_id=self.run_id, outcome="waiting")
        with self.app.read() as session:
            copy_ids = session.scalars(waiting.order_by(ReportCopy.id)).all()
        for copy_id in copy_ids:
            self._send(copy_id)
        with self.step() as (tx, _, run):
            if not tx.session.scalar(waiting.limit(1)):
                _finish(tx, run)

    def _send(self, copy_id: int) -> None:
        with self.step() as (tx, business, run):
            session = tx.session
            copy = session.get_one(ReportCopy, copy_id)
            if copy.outcome != "waiting":
                return
            readers = [user for user in team.audience(session, business, run.routine) if user == copy.user]
            routes = routes_to(self.app, session, business, readers)
            if not (route := next((one for one in routes if one.channel.name == copy.channel), None)):
                copy.outcome, copy.reason = "skipped", "alerts_off"
                return
            copy.outcome, report = "unconfirmed", team.word_report(self.app, session, run, route)
        status = send_alert(route, report, run.reported_at or tx.now, at_most_once=True).status
        stored = update(ReportCopy).filter_by(id=copy_id)
        self.app.execute(stored.values(outcome=status, reason="refused" if status == "failed" else None))


def _finish(tx: Transaction, run: Run, reason: Reason | None = None) -> None:
    run.status, run.reason, run.finished_at = "stopped" if reason else "done", reason, tx.now
    if halt_of(run.routine, run.permission, tx.now):  # cards may have been made as it ended
        withdraw_cards(tx, run.permission)
    unsent = update(ReportCopy).filter_by(run_id=run.id, outcome="waiting")
    tx.session.execute(unsent.values(outcome="skipped", reason=reason))
