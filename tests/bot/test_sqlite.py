import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlalchemy import event, text
from sqlalchemy.exc import IntegrityError, OperationalError

from bot.database import sqlite
from business.businesses import Business, lock_business
from tests.support import add_business


def count_once(desk, business):
    with desk.change() as change:
        lock_business(change.session, business.id).knowledge_version += 1
        time.sleep(0.002)


def counted(desk, business):
    with desk.read() as session:
        return session.get_one(Business, business.id).knowledge_version - business.knowledge_version


def test_the_writers_of_one_process_never_meet_at_the_lock(desk):
    business = add_business(desk)
    event.listen(desk.engine, "checkout", lambda raw, *_: raw.execute("PRAGMA busy_timeout=0"))
    with ThreadPoolExecutor(30) as threads:
        list(threads.map(lambda _: count_once(desk, business), range(90)))
    assert counted(desk, business) == 90


def test_a_writer_gives_up_behind_one_that_never_ends_and_a_failed_one_lets_the_next_in(desk, monkeypatch):
    business = add_business(desk)
    monkeypatch.setattr(sqlite, "WAIT_SECONDS", 0.05)
    with desk.change() as change:
        lock_business(change.session, business.id)
        with pytest.raises(OperationalError, match="locked"):
            count_once(desk, business)
    with pytest.raises(IntegrityError), desk.change() as change:
        change.session.execute(text("INSERT INTO businesses (id) VALUES (1)"))
    count_once(desk, business)
    assert counted(desk, business) == 1
