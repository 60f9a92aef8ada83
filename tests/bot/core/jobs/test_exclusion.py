"""Which jobs wait for each other, on the real engine. Each scene has a process, as DBOS is a singleton."""

import multiprocessing
import threading
from collections import Counter
from unittest.mock import patch

import pytest
from sqlalchemy import text

from bot.core.config import Config
from bot.core.jobs import runner
from bot.core.jobs.job import Job
from bot.core.leases import WORKER_PREFIX, hold_lease
from bot.startup import open_app
from tests.waiting import wait_until


class Worker:
    """Its jobs run until they are let go."""

    def __init__(self, environment):
        self.app = open_app(Config(environment), migrating=True)
        self.began, self.ended, self.let_go = Counter(), Counter(), threading.Event()
        self.table = "workflow_status" if self.app.engine.dialect.name == "sqlite" else "dbos.workflow_status"
        runner.LANES.update({lane: (at_once, 0.05) for lane, (at_once, _) in runner.LANES.items()})
        runner.POSTPONED_SECONDS = 0.1
        self.runner = runner.Runner(self.app, self.handle)

    def handle(self, name, _subject):
        if name != "sweep":
            self.began[name] += 1
            self.let_go.wait()
            self.ended[name] += 1

    def enqueue(self, name):
        with self.app.transaction() as tx:
            tx.enqueue(Job(name, 7))

    def enqueue_as_format_0008(self, name):
        with patch.object(Job, "key", "7"):
            self.enqueue(name)

    def sql(self, statement):
        with self.app.transaction() as tx:
            result = tx.session.execute(text(statement.format(jobs=self.table)))
            return result.scalar() if result.returns_rows else None


def unrelated_jobs(worker):
    for _twice in range(2):
        worker.enqueue("refresh_websites")
        worker.enqueue("turn")
    worker.enqueue("end_pause")
    worker.enqueue("run_routine")
    worker.enqueue("suggest_reply")
    worker.enqueue("alert_staff")
    worker.runner.start()
    wait_until(lambda: len(worker.began) >= 5)
    assert worker.began.total() == 5 and len(worker.began.keys() & {"turn", "end_pause"}) == 1
    worker.let_go.set()
    wait_until(lambda: worker.ended.total() == 8)


def jobs_from_before_the_upgrade(worker):
    # An older worker, still alive, is running this one.
    worker.enqueue_as_format_0008("send_outside_call")
    hold_lease(worker.app, WORKER_PREFIX + "older", "older", 3600)
    worker.sql("UPDATE {jobs} SET status = 'PENDING', executor_id = 'older'")
    worker.enqueue("send_outside_call")
    for name, _lane in (("run_routine", "chores"), ("turn", "turns")):
        worker.enqueue_as_format_0008(name)
        worker.enqueue(name)
    worker.runner.start()

    postponed = "SELECT count(*) FROM {jobs} WHERE queue_partition_key = 'send_outside_call:7'"
    wait_until(lambda: len(worker.began) >= 2 and (worker.sql(postponed) > 2 or len(worker.began) > 2))
    assert worker.began == {"run_routine": 1, "turn": 1}
    worker.sql("UPDATE {jobs} SET status = 'SUCCESS' WHERE executor_id = 'older'")
    worker.let_go.set()
    wait_until(lambda: worker.ended == {"run_routine": 2, "turn": 2, "send_outside_call": 1})


def play(commit, environment):
    worker = Worker(environment)
    try:
        commit(worker)
    finally:
        worker.let_go.set()
        worker.runner.stop()


@pytest.mark.on_both_databases
@pytest.mark.parametrize("scene", [unrelated_jobs, jobs_from_before_the_upgrade])
def test_a_job_waits_only_for_its_own_kind_on_the_same_row(environment, commit):
    process = multiprocessing.get_context("spawn").Process(
        target=play, args=(commit, environment), daemon=True
    )
    process.start()
    process.join()
    assert process.exitcode == 0
