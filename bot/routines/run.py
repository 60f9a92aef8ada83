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

from bot.agent.worker_context import Workbench
from bot.appointments.reach import lock_chats
from bot.core.app import Change, Desk
from bot.core.leases import hold_lease, release_lease
from bot.routines import digest, instruction, team
from bot.routines.customers import OUTREACH, write_to
from bot.routines.gate import waits
from bot.routines.manage import withdraw_cards
from bot.routines.permissions import halt_now, halt_of
from bot.routines.tables import FOR_CUSTOMERS, Contact, Copy, Line, Reason, Run
from business.businesses import Business, lock_business

LEASE = timedelta(minutes=2)
"""How long a run that shows no sign of life is left to the worker that had it."""
REPORT_STALE_AFTER = timedelta(hours=6)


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
            return
        if kind == "digest":
            worker.write_digest()
        else:
            worker.follow_instruction(bench)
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

    def keep_hold(self, longer: timedelta = timedelta()) -> None:
        if (now := self.desk.clock()) >= self._renew_at or longer:
            if not hold_lease(self.desk, *self._lease, (LEASE + longer).total_seconds()):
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
            elif not waits(run.routine, business, change.now):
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
            self._report(change, business, run, lines)

    def follow_instruction(self, bench: Workbench) -> None:
        with self.step() as (change, business, run):
            if run.reported_at:
                return
            copies = team.plan_copies(self.desk, change.session, business, run.routine)
            left = run.permission.most_messages - sum(copy.outcome == "waiting" for copy in copies)
        self.keep_hold(longer=instruction.longest_answer(business))
        trouble = instruction.carry_out(bench, business, run, left)
        with self.step() as (change, business, run):
            if trouble or run.is_dry:
                _finish(change, run, trouble)
            else:
                self._report(change, business, run, [])

    def _report(self, change: Change, business: Business, run: Run, lines: list[Line]) -> None:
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
            copy.outcome, text = "unconfirmed", team.word_report(session, business, run, copy)
        error = team.send_copy(self.desk, business, run, copy, address, text)
        with self.desk.change() as change:
            if stored := change.session.get(Copy, copy_id):
                team.settle_copy(stored, run, error, change.now)


def _staleness(run: Run, change: Change) -> Reason | None:
    """Yesterday's digest is no use. A customer's message is judged by itself."""
    is_stale = run.routine.kind not in FOR_CUSTOMERS and change.now - run.started_at > REPORT_STALE_AFTER
    return "stale" if is_stale else None


def _finish(change: Change, run: Run, reason: Reason | None = None) -> None:
    run.status, run.reason, run.finished_at = "stopped" if reason else "done", reason, change.now
    if halt_of(run.routine, run.permission, change.now):  # cards may have been made as it ended
        withdraw_cards(change, run.permission)
    unsent = update(Copy).filter_by(run_id=run.id, outcome="waiting")
    change.session.execute(unsent.values(outcome="skipped", reason=reason))
