import io
import os
import shutil
import sys
import uuid
from contextlib import contextmanager
from dataclasses import dataclass

import pytest
from hypothesis import HealthCheck, settings
from hypothesis.internal.conjecture import providers
from sqlalchemy import create_engine, event, make_url

from bot.cli import main
from bot.core.app import App
from bot.core.config import Config
from bot.core.database import connect
from bot.core.database.postgres import CONNECT_ARGUMENTS
from bot.core.database.schema import migrate
from bot.core.jobs.memory import MemoryQueue
from bot.core.tuning import collect_seldom, compute_on_one_thread, freeze_heap
from tests import caches
from tests.end_to_end.install import clean_environment
from tests.standins.anthropic import AnthropicStandin
from tests.standins.meta import MetaStandin
from tests.standins.stripe import StripeStandin
from tests.standins.telegram import TelegramStandin
from tests.standins.twilio import TwilioStandin
from tests.support import Clock
from tests.waiting import PATIENCE, TIME_LIMITS

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")
# Hypothesis also draws constants from whichever modules are imported, so examples would vary with test order.
providers._get_local_constants = lambda: providers._local_constants


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome = "failed"
        report.longrepr = f"A skip is a failure in CI: {report.longrepr}"
    return report


def pytest_collection_modifyitems(items):
    """The long tests start first. Last, they would leave a core idle while they wait for their processes."""
    items.sort(key=lambda item: "end_to_end" not in item.path.parts)


@pytest.fixture(scope="session", autouse=True)
def generous_time_limits():
    with pytest.MonkeyPatch.context() as patch:
        for limit in TIME_LIMITS:
            patch.setattr(limit, PATIENCE)
        patch.setitem(CONNECT_ARGUMENTS, "connect_timeout", PATIENCE)
        yield


@pytest.fixture(scope="session", autouse=True)
def shared_caches(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        caches.keep_statements(patch)
        caches.keep_routes_and_templates(patch, tmp_path_factory.mktemp("templates"))
        caches.keep_passage_vectors(patch)
        caches.keep_certificates(patch)
        freeze_heap()
        yield


def _migrated(url):
    engine = connect(Config({"DATABASE_URL": url}).database_url)
    migrate(engine)
    engine.dispose()


@contextmanager
def postgres_database(template="template0"):
    if not os.environ.get("TEST_POSTGRES_URL"):
        pytest.skip("PostgreSQL is not installed, or TEST_POSTGRES_URL is not set")
    server = make_url(Config({"DATABASE_URL": os.environ["TEST_POSTGRES_URL"]}).database_url)
    name = f"test_{uuid.uuid4().hex}"
    admin = create_engine(server, isolation_level="AUTOCOMMIT")
    with admin.connect() as connection:
        connection.exec_driver_sql(f"CREATE DATABASE {name} TEMPLATE {template}")
        yield server.set(database=name).render_as_string(hide_password=False)
        connection.exec_driver_sql(f"DROP DATABASE {name} WITH (FORCE)")
    admin.dispose()


@pytest.fixture(scope="session")
def sqlite_template(tmp_path_factory):
    path = tmp_path_factory.mktemp("template") / "frontdesk.db"
    _migrated(f"sqlite:///{path}")
    return path


@pytest.fixture(scope="session")
def postgres_template():
    with postgres_database() as url:
        _migrated(url)
        yield make_url(url).database


@pytest.fixture
def database():
    """SQLite, unless the test is marked `on_both_databases`."""
    return "sqlite"


def pytest_configure(config):
    collect_seldom()
    compute_on_one_thread()
    config.addinivalue_line("markers", "soak: takes minutes, so `make soak` runs it and `make test` does not")
    config.addinivalue_line("markers", "on_both_databases: run on SQLite and on PostgreSQL")


def pytest_generate_tests(metafunc):
    if metafunc.definition.get_closest_marker("on_both_databases") and "database" in metafunc.fixturenames:
        metafunc.parametrize("database", ["sqlite", "postgresql"])


@pytest.fixture
def environment(database, tmp_path, request):
    """The variables of an install with an empty, migrated database. A test may add to them."""
    data = tmp_path / "data"
    data.mkdir()
    if database == "sqlite":
        shutil.copy(request.getfixturevalue("sqlite_template"), data)
        yield {"FRONTDESK_DATA": str(data)}
    else:
        with postgres_database(request.getfixturevalue("postgres_template")) as url:
            yield {"FRONTDESK_DATA": str(data), "DATABASE_URL": url, "FRONTDESK_ENCRYPTION_KEY": "k" * 32}


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
def app(environment, clock):
    config = Config(environment)
    engine = connect(config.database_url)
    if engine.dialect.name == "sqlite":  # no test cuts the power, so none need wait for the disk
        event.listen(engine, "connect", lambda opened, _: opened.execute("PRAGMA synchronous=OFF"))
    app = App(config, engine, MemoryQueue(), clock)
    yield app
    app.engine.dispose()


@pytest.fixture
def worker(app):
    """A worker's models and index."""
    from bot.agent.worker_context import WorkerContext
    from bot.plugins import PLUGINS

    worker = WorkerContext(app, PLUGINS)
    yield worker
    worker.close()


@pytest.fixture
def model(environment):
    with AnthropicStandin() as standin:
        environment.update(standin.environment)
        yield standin
    assert not standin.refused


@pytest.fixture
def telegram(environment, clock):
    with TelegramStandin(clock) as standin:
        environment.update(standin.environment)
        yield standin


@pytest.fixture
def meta(environment, clock):
    with MetaStandin(clock) as standin:
        environment.update(standin.environment)
        yield standin


@pytest.fixture
def whatsapp(environment, clock):
    with TwilioStandin(clock) as standin:
        environment.update(standin.environment)
        yield standin


@pytest.fixture
def stripe(environment, clock):
    with StripeStandin(clock) as standin:
        environment.update(standin.environment)
        yield standin


@dataclass
class Outcome:
    code: int
    out: str
    err: str


@pytest.fixture
def frontdesk(environment, tmp_path, monkeypatch, capsys):
    """The command, run in this process so that the models load once."""
    monkeypatch.chdir(tmp_path)
    for name in os.environ.keys() - clean_environment().keys():
        monkeypatch.delenv(name)

    def run(*arguments, stdin=""):
        for name, value in environment.items():
            monkeypatch.setenv(name, value)
        monkeypatch.setattr(sys, "argv", ["frontdesk", *map(str, arguments)])
        monkeypatch.setattr(sys, "stdin", io.StringIO(stdin))
        with pytest.raises(SystemExit) as ended:
            main()
        return Outcome(ended.value.code or 0, *capsys.readouterr())

    return run
