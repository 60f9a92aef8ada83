import os
import signal
import sqlite3
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from types import SimpleNamespace

import pytest
from sqlalchemy import event, text
from sqlalchemy.exc import IntegrityError, OperationalError

from bot.core.database import sqlite
from business.businesses import Business, lock_business
from tests.forks import FORKS, finish, fork
from tests.support import add_business
from tests.waiting import PATIENCE, wait_until


def write_letter(database, letter, patience, queued):
    def first_sleep(_seconds):
        """It sleeps only once it has a place in the queue."""
        time.sleep = sleep
        queued.release()

    sqlite.SKIP_AFTER_SECONDS = patience
    sleep, time.sleep = time.sleep, first_sleep
    connection = sqlite3.connect(database, factory=sqlite.Connection)
    connection.cursor().execute("INSERT INTO letters VALUES (?)", [letter])
    connection.commit()


@pytest.fixture
def queue_writer(app):
    def start(letter, patience=900):
        queued = FORKS.Semaphore(0)
        process = fork(write_letter, app.engine.url.database, letter, patience, queued)
        stack.callback(process.kill)
        assert queued.acquire(timeout=PATIENCE)
        return process

    with app.transaction() as tx:
        tx.session.execute(text("CREATE TABLE letters (letter TEXT)"))
    with ExitStack() as stack:
        yield start


def letters(app):
    with app.read() as session:
        return "".join(session.scalars(text("SELECT letter FROM letters ORDER BY rowid")))


def count_once(app, business):
    with app.transaction() as tx:
        lock_business(tx.session, business.id).knowledge_version += 1
        time.sleep(0.002)


def counted(app, business):
    with app.read() as session:
        return session.get_one(Business, business.id).knowledge_version - business.knowledge_version


def test_the_writers_of_one_process_never_meet_at_the_lock(app):
    business = add_business(app)
    event.listen(app.engine, "checkout", lambda raw, *_: raw.execute("PRAGMA busy_timeout=0"))
    with ThreadPoolExecutor(30) as threads:
        list(threads.map(lambda _: count_once(app, business), range(90)))
    assert counted(app, business) == 90


def test_a_writer_gives_up_behind_one_that_never_ends_and_a_failed_one_lets_the_next_in(app, monkeypatch):
    business = add_business(app)
    monkeypatch.setattr(sqlite, "WAIT_SECONDS", 0.05)
    with app.transaction() as tx:
        lock_business(tx.session, business.id)
        with pytest.raises(OperationalError, match="locked"):
            count_once(app, business)
    with pytest.raises(IntegrityError), app.transaction() as tx:
        tx.session.execute(text("INSERT INTO businesses (id) VALUES (1)"))
    count_once(app, business)
    assert counted(app, business) == 1


def test_processes_write_in_the_order_that_they_came(app, queue_writer):
    with app.transaction() as tx:
        tx.session.connection()
        writers = [queue_writer(letter) for letter in "abcdef"]
    finish(*writers)
    assert letters(app) == "abcdef"


@pytest.mark.parametrize(("seconds", "order"), [(0, "ab"), (900, "ba")])
def test_within_its_slice_a_process_serves_its_own_threads_first(
    app, queue_writer, monkeypatch, seconds, order
):
    monkeypatch.setattr(sqlite.WriteQueue, "slice_seconds", seconds)
    with ThreadPoolExecutor(1) as threads, app.transaction() as tx:
        queue = tx.session.connection().connection.queue
        other = queue_writer("a")
        threads.submit(app.execute, text("INSERT INTO letters VALUES ('b')"))
        wait_until(lambda: len(queue._threads) == 2)
    finish(other)
    assert letters(app) == order


@pytest.mark.parametrize("mishap", [signal.SIGKILL, signal.SIGSTOP])
def test_a_process_that_dies_or_is_suspended_in_the_queue_holds_up_nobody(app, queue_writer, mishap):
    with app.transaction() as tx:
        tx.session.connection()
        os.kill(queue_writer("a").pid, mishap)
        behind = queue_writer("b", patience=sqlite.SKIP_AFTER_SECONDS)
    finish(behind)
    assert letters(app) == "b"


def test_nobody_gives_up_in_a_long_line_that_moves(app, monkeypatch):
    def write_slowly(_):
        with app.transaction() as tx:
            lock_business(tx.session, business.id).knowledge_version += 1
            clock.now += 0.6 * sqlite.WAIT_SECONDS
            time.sleep(0.03)

    business = add_business(app)
    clock = SimpleNamespace(now=0, monotonic=lambda: clock.now, time=time.time, sleep=time.sleep)
    monkeypatch.setattr(sqlite, "time", clock)
    monkeypatch.setattr(sqlite, "WAIT_SECONDS", 0.05)
    with ThreadPoolExecutor(10) as threads:
        list(threads.map(write_slowly, range(10)))
    assert counted(app, business) == 10
