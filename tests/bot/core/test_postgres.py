from contextlib import ExitStack
from types import SimpleNamespace

import pytest
from sqlalchemy import text

from bot import web
from bot.core.database import CONNECTIONS
from bot.core.jobs.liveness import DEAD_AFTER_SECONDS, Heartbeat
from bot.core.jobs.runner import LANES
from bot.core.leases import known_workers
from tests.standins.telegram import TelegramStandin
from tests.support import add_business
from tests.waiting import wait_until

pytestmark = pytest.mark.parametrize("database", ["postgresql"])


def test_a_webhook_that_gets_no_answer_gives_503_and_spares_those_behind_it(app, environment, monkeypatch):
    add_business(app)
    monkeypatch.setattr(web, "WEBHOOK_PATIENCE_SECONDS", 1.1)
    with TelegramStandin() as telegram:
        environment.update(telegram.environment)
        telegram.point_at(web.create_app(app))
        update = telegram.inbound("hello")
        with app.transaction() as tx:
            tx.session.execute(text("LOCK TABLE businesses"))
            before = web.time.monotonic()
            assert telegram.post(update).status_code == 503
            monkeypatch.setattr(web, "time", SimpleNamespace(monotonic=lambda: before))
        assert telegram.post(update).status_code == 503  # without asking the database, which is free again
        monkeypatch.undo()
        wait_until(lambda: telegram.post(update).status_code == 200)


def test_connections_that_the_server_closed_are_replaced_unnoticed(app):
    backend = text("SELECT pg_backend_pid()")
    with app.read() as killer:
        killer.connection()
        with app.read() as session:
            closed = session.scalar(backend)
        assert killer.scalar(text("SELECT pg_terminate_backend(:pid, 60000)"), {"pid": closed})
        with app.read() as session:
            assert session.scalar(backend) != closed


def test_the_server_is_told_to_notice_a_machine_that_has_vanished(app):
    """Or it would keep that worker's locks for hours."""
    with app.read() as session:
        idle, interval, count = (
            int(session.scalar(text(f"SHOW tcp_keepalives_{name}"))) for name in ("idle", "interval", "count")
        )
    assert 0 < idle + interval * count <= DEAD_AFTER_SECONDS


def test_the_heartbeat_and_other_threads_go_on_while_jobs_hold_every_connection(app):
    assert sum(threads for threads, _ in LANES.values()) < CONNECTIONS
    heartbeat, background = Heartbeat(app, "busy"), app.with_own_connections(1)
    with ExitStack() as held:
        for _ in range(CONNECTIONS):
            held.enter_context(app.engine.connect())
        heartbeat.start()
        assert known_workers(background) == {"busy": True}
        heartbeat.stop()
    background.engine.dispose()
