import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from dbos import DBOS

from bot.core.config import Config
from bot.core.jobs.job import Job
from bot.core.jobs.runner import Runner
from bot.startup import open_app
from tests.end_to_end.servers import Postgres, postgres_programs
from tests.forks import finish, fork
from tests.waiting import PATIENCE


def work_through_an_outage(folder):
    with Postgres() as postgres, ThreadPoolExecutor() as threads:
        app = open_app(Config({"DATABASE_URL": postgres.url, "FRONTDESK_DATA": folder}), migrating=True)
        answered = threading.Event()
        runner = Runner(app, lambda name, _chat: name == "turn" and answered.set())
        runner.start()
        try:
            with postgres.stopped(), pytest.raises(ConnectionError):
                threads.submit(DBOS.cancel_workflows, ["any"]).result(PATIENCE)
            with app.transaction() as tx:
                tx.enqueue(Job("turn", 1))
            assert answered.wait(PATIENCE)
        finally:
            runner.stop()


@pytest.mark.skipif(not postgres_programs(), reason="PostgreSQL is not installed")
def test_the_engine_does_not_back_off_in_an_outage_and_works_after_it(tmp_path):
    """Its own retries would leave a worker idle for up to 90 seconds after the database is back."""
    finish(fork(work_through_an_outage, str(tmp_path)))
