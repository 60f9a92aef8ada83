"""What earlier versions wrote opens whole. Each folder here is one format, as `make.py` wrote it."""

import gzip
import json
import sqlite3
from contextlib import closing, nullcontext
from datetime import datetime
from pathlib import Path
from zipfile import ZipFile

import httpx
import pytest
from dbos import DBOSClient
from sqlalchemy import select
from sqlalchemy.exc import IntegrityError

from bot.agent.turn import find_overlooked
from bot.business_folder import load_business
from bot.config import Config
from bot.conversations.chats import Chat
from bot.database import connect
from bot.handlers import HANDLERS
from bot.jobs.memory import MemoryQueue
from bot.jobs.queue import APPLICATION, VERSION, WORKFLOW
from bot.records.backups import restore_backup, write_backup
from bot.startup import open_desk
from bot.web import create_app
from bot.workbench import Workbench
from business.businesses import get_business
from business.calendar.records import Occupancy
from business.customers import Address
from tests.chatting import INSURANCE, PARKING, Customer
from tests.conftest import postgres_database
from tests.end_to_end.dashboard import Dashboard
from tests.formats.make import exports
from tests.support import Clock

pytestmark = pytest.mark.parametrize(
    "fixture", sorted(Path(__file__).parent.glob("[0-9]*")), ids=lambda folder: folder.name
)


def unpack_database(fixture, folder):
    folder.mkdir()
    (folder / "frontdesk.db").write_bytes(gzip.decompress((fixture / "frontdesk.db.gz").read_bytes()))
    return folder / "frontdesk.db"


def rows_in_backup(path):
    with ZipFile(path) as archive:
        names = [name for name in archive.namelist() if name.endswith(".jsonl")]
        return {name: [json.loads(line) for line in archive.read(name).splitlines()] for name in names}


def assert_kept(old, new):
    """A later format may add tables and fields. One that renames or rewrites any must say how, here."""
    for table, rows in old.items():
        assert len(new[table]) == len(rows), table
        assert [
            {name: now[name] for name in then} for then, now in zip(rows, new[table], strict=True)
        ] == rows


@pytest.fixture(params=["database", "backup into sqlite", "backup into postgresql"])
def opened(request, fixture, tmp_path):
    with postgres_database() if "postgresql" in request.param else nullcontext("") as url:
        config = Config({"FRONTDESK_DATA": str(tmp_path / "data"), "DATABASE_URL": url})
        if request.param == "database":
            unpack_database(fixture, config.data)
        else:
            restore_backup(engine := connect(config.database_url), fixture / "backup.zip")
            engine.dispose()
        desk = open_desk(config, migrating=True)
        desk.queue = MemoryQueue()
        yield desk
        desk.engine.dispose()


def customer_at(bench, business, address):
    customer = Customer(bench, business)
    with bench.desk.read() as session:
        customer.chat_id = session.scalar(select(Chat.id).join(Address).where(Address.address == address))
    customer.address = address
    return customer


def test_stored_data_opens_whole_and_the_work_goes_on(fixture, opened, tmp_path):
    facts, desk = json.loads((fixture / "facts.json").read_text(encoding="utf-8")), opened
    desk.clock = Clock(datetime.fromisoformat(facts["now"]))
    with desk.read() as session:
        business = get_business(session, "aurora")
        taken = session.scalars(select(Occupancy).where(Occupancy.appointment_id.is_not(None))).first()

    write_backup(desk.engine, tmp_path / "now.zip")
    assert_kept(rows_in_backup(fixture / "backup.zip"), rows_in_backup(tmp_path / "now.zip"))
    assert_kept(facts["exports"], exports(desk, business))

    with pytest.raises(IntegrityError, match="no_overlaps"), desk.change() as change:
        place = {name: getattr(taken, name) for name in ("business_id", "resource_id", "end_minute")}
        change.session.add(Occupancy(**place, start_minute=taken.start_minute + 1))

    with closing(Workbench(desk)) as bench:
        deciding = customer_at(bench, business, facts["deciding"])
        assert "You're booked" in deciding.tap("Confirm")
        assert deciding.appointments == [("Whitening", "Ana", "Wed 10:00", "booked")]
        desk.clock.advance(minutes=2)
        find_overlooked(desk, business)
        assert INSURANCE in customer_at(bench, business, facts["waiting"]).wait()

    dashboard = Dashboard("http://localhost", *facts["login"], httpx.WSGITransport(create_app(desk)))
    assert "Zoë" in dashboard.page("/customers").text_content()


def test_a_job_that_was_queued_is_still_one_that_a_worker_takes(fixture, tmp_path):
    path = unpack_database(fixture, tmp_path / "data")
    open_desk(Config({"FRONTDESK_DATA": str(path.parent)}), migrating=True).engine.dispose()
    client = DBOSClient(system_database_url=f"sqlite:///{path}", application_name=APPLICATION)
    (job,) = client.list_workflows(status="ENQUEUED")
    client.destroy()
    assert (job.name, job.app_version, job.queue_name) == (WORKFLOW, VERSION, "turns")
    assert job.input["args"][0] in HANDLERS
    with closing(sqlite3.connect(path)) as database:
        assert database.execute("PRAGMA foreign_key_check").fetchall() == []


def test_the_business_folder_loads_and_answers(fixture, desk, bench):
    business, _ = load_business(desk, fixture / "business")
    customer = Customer(bench, business)
    assert PARKING in customer.say("do you have parking?")
    assert "$250.50" in customer.say("book a whitening on wednesday at 10")
