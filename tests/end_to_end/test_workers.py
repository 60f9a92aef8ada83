"""What happens to work in flight when real processes are stopped, crash, or cannot write."""

import os
import signal
import sys
import threading
import time
from datetime import UTC, datetime, timedelta

import pytest
from sqlalchemy import select, text, update

from benchmarks.chaos import clinic
from bot.admin.setup.business_folder import load_business
from bot.conversations.handoffs import Handoff
from bot.conversations.messages import Message
from bot.conversations.receive import Incoming, receive
from bot.core.config import Config
from bot.core.jobs.crashes import Crash
from bot.startup import open_app
from business.businesses import get_business
from business.calendar.booking import book
from business.calendar.tables import Appointment
from business.calendar.visits import Visit, wanted_parts
from business.customers import Address
from tests.end_to_end.cluster import Cluster, Witness
from tests.forks import GENEROUS_LIMITS
from tests.standins.anthropic import AnthropicStandin
from tests.standins.model import hang
from tests.standins.telegram import TelegramStandin
from tests.waiting import PATIENCE, wait_until

QUESTION, ANSWER = next(iter(clinic.ANSWERS.items()))
SUSPECT_AFTER = 1  # fewer than it really takes, as each death costs a worker's start


@pytest.fixture
def telegram():
    with TelegramStandin() as standin:
        yield standin


@pytest.fixture
def model():
    with AnthropicStandin() as standin:
        yield standin.respond_with(clinic.receptionist)


@pytest.fixture
def app(environment, tmp_path):
    """With the real clock and queue, as the workers have."""
    app = open_app(Config(environment), migrating=True)
    load_business(app, clinic.write_folder(tmp_path / "aurora", timeout=600))
    yield app
    app.engine.dispose()


@pytest.fixture
def cluster(app, environment, tmp_path, telegram, model):
    """On SQLite, with a bot that is polled."""
    variables = environment | telegram.environment | model.environment
    with Cluster(tmp_path, variables, GENEROUS_LIMITS) as cluster:
        yield cluster


def rows(app, query):
    with app.read() as session:
        return session.scalars(query).all()


def book_for_reminding(app, who):
    with app.transaction() as tx:
        business = get_business(tx.session, "aurora")
        address = tx.session.scalars(select(Address).filter_by(address=str(who))).one()
        visit = Visit(wanted_parts(business.settings, ["Cleaning"]), address.customer_id)
        start = (tx.now + timedelta(hours=5)).replace(minute=0, second=0, microsecond=0)
        book(tx.session, business, visit, start, tx.now)
        tx.session.execute(update(Appointment).values(placed_at=tx.now - timedelta(days=3)))


ENGINE_TABLES = ("workflow_status", "workflow_input", "workflow_output")


def add_history(app, count, age):
    """Copies of a finished job, in every table that the engine writes for one."""
    ended = int((datetime.now(UTC) - age).timestamp() * 1000)
    with app.transaction() as tx:
        run = tx.session.connection().exec_driver_sql
        finished = "SELECT workflow_uuid FROM workflow_status WHERE status = 'SUCCESS' AND name = 'job'"
        original = run(finished).scalar()
        for table in ENGINE_TABLES:
            row = dict(run(f"SELECT * FROM {table} WHERE workflow_uuid = ?", (original,)).mappings().one())
            row |= {"completed_at": ended} if table == "workflow_status" else {}
            copies = [tuple((row | {"workflow_uuid": f"{age}-{n}"}).values()) for n in range(count)]
            run(f"INSERT INTO {table} VALUES ({', '.join('?' * len(row))})", copies)


def history(app, age):
    counts = (
        text(f"SELECT count(*) FROM {table} WHERE workflow_uuid LIKE '{age}-%'") for table in ENGINE_TABLES
    )
    return {rows(app, count)[0] for count in counts}


def test_a_deploy_drains_what_it_can_strands_nothing_and_prunes_old_history(cluster, app, telegram, model):
    quick, slow, reminded = 1, 2, 3
    cluster.constants |= {
        "bot.core.jobs.runner.DRAIN_SECONDS": PATIENCE,
        "bot.core.jobs.runner.SWEEP_SCHEDULE": "*/2 * * * * *",
    }
    old = cluster.start_worker()
    telegram.say(QUESTION, reminded)
    assert ANSWER in telegram.next_message(reminded).text

    telegram.failures.append((429, "Too Many Requests", 6))
    book_for_reminding(app, reminded)
    wait_until(lambda: rows(app, select(Message).filter_by(kind="notice", failure_code="rate_limited")))

    def answer_after_sigterm(request):
        old.terminate()
        return hang(1.5, clinic.receptionist(request))

    model.script(answer_after_sigterm, hang(3600))
    telegram.say(QUESTION, quick)
    assert old.wait() == 0
    assert "left to the next worker" not in old.output
    inbound = select(Message.status).filter_by(direction="in").order_by(Message.id)
    assert rows(app, inbound) == ["handled", "handled"]

    cluster.constants["bot.core.jobs.runner.DRAIN_SECONDS"] = 1
    hurried = cluster.start_worker()
    assert ANSWER in telegram.next_message(quick).text
    assert "Cleaning" in telegram.next_message(reminded).text
    wait_until(lambda: not rows(app, select(Message).where(Message.status.in_(["queued", "sending"]))))
    telegram.say(QUESTION, slow)
    model.wait_for(lambda: len(model.requests) == 3)
    hurried.terminate()
    assert hurried.wait() == 0
    assert "left to the next worker" in hurried.output
    assert rows(app, inbound) == ["handled", "handled", "received"]

    # Two and a half times what 15 turns a second, of three jobs each, leave between two prunings.
    stale, recent = timedelta(minutes=61), timedelta(minutes=50)
    add_history(app, 1700, stale)
    add_history(app, 10, recent)
    cluster.constants |= {"bot.core.jobs.runner.ROUNDS_BETWEEN_PRUNINGS": 10**6}  # so it prunes only once
    cluster.constants["bot.core.jobs.runner.DRAIN_SECONDS"] = PATIENCE
    new = cluster.start_worker()
    assert ANSWER in telegram.next_message(slow).text
    wait_until(lambda: history(app, stale) == {0})
    assert history(app, recent) == {10}

    new.terminate()
    assert new.wait() == 0
    assert (len(telegram.seen), len(model.requests)) == (4, 4)  # only the call that hung was made again
    assert "Traceback" not in old.output + hurried.output + new.output


def test_a_message_that_kills_every_worker_goes_to_staff_and_harms_nobody_else(cluster, app, model):
    def write(who, words):
        return receive(app, business_id, Incoming("web", who, f"{who} {words}", words)).chat_id

    def replies(chat_id):
        return rows(app, select(Message.text).filter_by(chat_id=chat_id, direction="out").order_by("id"))

    def receptionist(request):
        words, _ = clinic.asked_in(request)
        early = len(workers) <= SUSPECT_AFTER
        if "qqq" in words:
            if early:  # not before the others are in flight beside it
                wait_until(lambda: len(model.requests) == 3 * len(workers))
            os.kill(workers[-1].pid, signal.SIGKILL)
        return hang(3600) if early else clinic.receptionist(request)

    cluster.constants |= {
        "bot.core.jobs.crashes.TRIALS": 1,
        "bot.core.jobs.crashes.SUSPECT_AFTER": SUSPECT_AFTER,
    }
    model.respond_with(receptionist)
    with app.read() as session:
        business_id = get_business(session, "aurora").id
    culprit = write("culprit", f"{QUESTION} (ref qqq)")
    bystanders = [write(who, QUESTION) for who in ("one", "other")]

    workers = [cluster.start_worker()]
    while not rows(app, select(Handoff)):
        assert len(workers) <= SUSPECT_AFTER + 2
        if workers[-1].exit_code is not None:
            workers.append(cluster.start_worker())
        time.sleep(0.1)

    write("culprit", QUESTION)
    wait_until(lambda: len(replies(culprit)) == 2 and all(map(replies, bystanders)))
    assert "something went wrong" in replies(culprit)[0]
    assert all(ANSWER in replies(chat_id)[-1] for chat_id in (culprit, *bystanders))
    assert [(each.chat_id, each.reason) for each in rows(app, select(Handoff))] == [
        (culprit, "assistant_error")
    ]
    assert [each.exit_code for each in workers] == [-signal.SIGKILL] * (SUSPECT_AFTER + 1) + [None]
    wait_until(lambda: not rows(app, select(Crash).filter_by(job="turn")))


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux can limit a running process")
def test_after_a_full_disk_the_poller_the_engine_and_the_turn_in_flight_resume(cluster, app, telegram, model):
    def answer_once_it_is_full(request):
        is_full.wait(PATIENCE)
        return clinic.receptionist(request)

    def polls():
        return sum(request.path.endswith("/getUpdates") for request in telegram.received)

    is_full, stranded = threading.Event(), cluster.folder / "stranded"
    cluster.constants |= {
        "bot.core.jobs.runner.RETRY_SECONDS": (),  # so the engine has an outcome to store
        "bot.core.jobs.runner.log": Witness("bot.core.jobs.runner", "could not be stored", stranded),
        "bot.agent.run.OVERLOOKED_AFTER": timedelta(days=1),  # so the watchdog mends nothing
    }
    worker = cluster.start_worker()
    model.script(answer_once_it_is_full)
    telegram.say(QUESTION, 1)
    model.wait_for(lambda: model.requests and not telegram.pending)
    with cluster.disk_full():
        is_full.set()
        before = polls()
        telegram.say(QUESTION, 2)
        wait_until(lambda: stranded.exists() and polls() > before)
        assert not telegram.seen and telegram.pending
    for who in (1, 2):
        assert ANSWER in telegram.next_message(who).text
    assert len(model.requests) == 2
    assert "whose progress could not be stored" in worker.output
