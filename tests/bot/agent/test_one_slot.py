"""Fifty customers confirm one time at once, from several processes."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from bot.agent.run import run_turns
from bot.agent.worker_context import WorkerContext
from bot.core.app import App
from bot.core.config import Config
from bot.core.database import connect
from bot.core.jobs.memory import MemoryQueue
from bot.language import intents
from bot.plugins import PLUGINS
from business.calendar.tables import Appointment
from tests.chatting import Customer
from tests.forks import FORKS, finish, fork

PROCESSES, CUSTOMERS = 5, 50


def work(environment, now, chat_ids, all_ready):
    config = Config(environment)
    worker = WorkerContext(App(config, connect(config.database_url), MemoryQueue(), lambda: now), PLUGINS)
    intents.warm_up()  # as a worker does
    together = threading.Barrier(len(chat_ids), action=all_ready.wait)

    def confirm(chat_id):
        together.wait()
        run_turns(worker, chat_id)

    with ThreadPoolExecutor(len(chat_ids)) as pool:
        list(pool.map(confirm, chat_ids))


@pytest.mark.on_both_databases
def test_one_gets_it_and_the_rest_get_other_times(customer_of, worker, environment, clock):
    business = customer_of(staff=[{"name": "Ana"}], booking={"hold_minutes": 1}).business
    customers = [Customer(worker, business) for _ in range(CUSTOMERS)]
    for customer in customers:
        assert "Nothing is booked yet" in customer.say("book a cleaning on friday at 3pm")
        clock.advance(minutes=2)  # its hold lapses, so the next customer is shown the same time
    for customer in customers:
        customer.send("", kind="tap", details={"payload": customer.payload("Confirm")})

    all_ready = FORKS.Barrier(PROCESSES)
    shares = [[customer.chat_id for customer in customers[first::PROCESSES]] for first in range(PROCESSES)]
    finish(*(fork(work, environment, clock(), share, all_ready) for share in shares))

    replies = [customer.last for customer in customers]
    assert len(customers[0].rows(Appointment)) == 1
    assert sum("You're booked" in reply.text for reply in replies) == 1
    assert sum("just gone" in reply.text and len(reply.choices) >= 3 for reply in replies) == CUSTOMERS - 1
