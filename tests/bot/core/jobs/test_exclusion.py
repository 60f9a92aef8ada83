"""Which jobs wait for each other, on the real engine. Each scenario has a process, as DBOS is a singleton."""

import threading
import time
from collections import Counter
from unittest.mock import patch

import pytest
from dbos import DBOS
from sqlalchemy import text

from bot.core.config import Config
from bot.core.jobs import runner
from bot.core.jobs.job import Job
from bot.core.leases import WORKER_PREFIX, hold_lease, release_lease
from bot.startup import open_app
from tests.forks import FORKS, finish, fork
from tests.waiting import PATIENCE, wait_until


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

    def enqueue(self, name, subject=7):
        with self.app.transaction() as tx:
            tx.enqueue(Job(name, subject))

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

    # The older worker relies on partitions, which cost the order, so they last only as long as it does.
    assert DBOS.retrieve_queue("turns").partition_concurrency == 1
    release_lease(worker.app, WORKER_PREFIX + "older", "older")
    wait_until(lambda: DBOS.retrieve_queue("turns").partition_concurrency is None)


def a_flood_during_a_long_turn(worker):
    """It holds up no other chat, shrinks to one waiting job, and that job runs afterwards."""
    runner.LANES["turns"] = (3, 0.05)
    worker.runner.start()
    worker.enqueue("turn")
    wait_until(lambda: worker.began)
    for _message in range(8):
        worker.enqueue("turn")
    worker.enqueue("end_pause", 8)
    unfinished = "SELECT count(*) FROM {jobs} WHERE queue_partition_key = '7' AND status != 'SUCCESS'"
    wait_until(lambda: worker.began["end_pause"] and worker.sql(unfinished) == 2)
    assert worker.began["turn"] == 1
    worker.let_go.set()
    wait_until(lambda: worker.sql(unfinished) == 0)
    assert worker.ended["turn"] >= 2


def play(scenario, environment):
    worker = Worker(environment)
    try:
        scenario(worker)
    finally:
        worker.let_go.set()
        worker.runner.stop()


@pytest.mark.on_both_databases
@pytest.mark.parametrize(
    "scenario", [unrelated_jobs, jobs_from_before_the_upgrade, a_flood_during_a_long_turn]
)
def test_a_job_waits_only_for_its_own_kind_on_the_same_row(environment, scenario):
    finish(fork(play, scenario, environment))


def answer_chats(environment, written, answered, running, overlaps, ready, stopping):
    """A worker whose turn answers all that its chat had written when the turn began."""

    def handle(name, chat):
        if name == "turn":
            with running.get_lock():
                running[chat] += 1
                overlaps.value += running[chat] > 1
            seen = written[chat]
            time.sleep(0.03)
            with running.get_lock():
                answered[chat] = seen
                running[chat] -= 1

    worker = runner.Runner(open_app(Config(environment)), handle)
    worker.start()
    ready.release()
    stopping.wait()
    worker.stop()


@pytest.mark.on_both_databases
def test_two_workers_never_share_a_chat_and_miss_no_message(environment):
    app = open_app(Config(environment), migrating=True)
    written, answered, running = (FORKS.Array("i", 3) for _ in range(3))
    overlaps, ready, stopping = FORKS.Value("i"), FORKS.Semaphore(0), FORKS.Event()
    shared = (environment, written, answered, running, overlaps, ready, stopping)
    workers = [fork(answer_chats, *shared) for _ in range(2)]
    try:
        assert all(ready.acquire(timeout=PATIENCE) for _ in workers)
        for message in range(120):
            written[message % 3] += 1
            with app.transaction() as tx:
                tx.enqueue(Job("turn", message % 3))
            time.sleep(0.015)
        wait_until(lambda: answered[:] == written[:])
    finally:
        stopping.set()
        app.engine.dispose()
        finish(*workers)
    assert overlaps.value == 0
