"""Which job runs next, on the real engine. Each scenario has a process, as DBOS is a singleton."""

import queue
import random
import threading
import time

import pytest

from bot.core.config import Config
from bot.core.jobs.job import Job
from bot.core.jobs.runner import LANES, Runner
from bot.startup import open_app
from tests.forks import finish, fork
from tests.waiting import PATIENCE


def serve_waiting_chats(environment):
    app = open_app(Config(environment), migrating=True)
    chats = random.Random(1).sample(range(1, 200), 12)
    for chat in chats:
        app.enqueue(Job("turn", chat))
        time.sleep(0.002)  # the engine's clock counts milliseconds

    LANES["turns"] = (1, 0.02)  # one job at a time makes the order exact
    served = queue.Queue()
    runner = Runner(app, lambda name, chat: name == "turn" and served.put(chat))
    runner.start()
    try:
        order = [served.get(timeout=PATIENCE) for _ in chats]
    finally:
        runner.stop()
    assert order == chats, f"They wrote in the order {chats}, and were served in the order {order}."


@pytest.mark.on_both_databases
def test_a_busy_worker_serves_the_chat_that_has_waited_longest(environment):
    finish(fork(serve_waiting_chats, environment))


def sync_behind_imports(environment):
    app = open_app(Config(environment), migrating=True)
    for subject in range(LANES["chores"][0]):
        app.enqueue(Job("index_documents", subject))
    app.enqueue(Job("sync_calendar", 1))
    synced = threading.Event()
    runner = Runner(app, lambda name, _: synced.set() if name == "sync_calendar" else synced.wait())
    runner.start()
    try:
        assert synced.wait(PATIENCE)
    finally:
        runner.stop()


def test_long_imports_hold_up_no_calendar_sync(environment):
    finish(fork(sync_behind_imports, environment))
