"""What earlier versions wrote opens whole. Each folder here is one released format, as `make.py` wrote it."""

import gzip
import json
import shutil
import sqlite3
from contextlib import ExitStack, closing, nullcontext
from datetime import datetime
from functools import cache
from pathlib import Path
from zipfile import ZipFile

import httpx
import pytest
from dbos import DBOSClient
from pyotp import TOTP
from sqlalchemy import make_url, select
from sqlalchemy.exc import IntegrityError
from sqlalchemy.orm import Session

from bot.admin.backup import restore_backup, write_backup
from bot.admin.second_factor import use_code
from bot.admin.setup.business_folder import load_business
from bot.agent.run import find_overlooked
from bot.agent.trace import Step
from bot.agent.worker_context import WorkerContext
from bot.conversations.chats import Chat
from bot.core.config import Config
from bot.core.database import connect
from bot.core.jobs.crashes import Crash
from bot.core.jobs.memory import MemoryQueue
from bot.core.jobs.queue import APPLICATION, VERSION, WORKFLOW
from bot.core.variables import Variables
from bot.handlers import HANDLERS
from bot.payments.staff import DepositActions, version_of
from bot.plugins import PLUGINS
from bot.routines.sweep import watch_routines
from bot.routines.tables import Routine, Run
from bot.staff.mcp.holders import BadToken, holder_of
from bot.staff.tables import Approval
from bot.startup import open_app
from bot.web import create_app
from business.businesses import get_business
from business.calendar.tables import Appointment, Occupancy, Payment
from business.customers import Address, add_customer
from business.preferences import Preference
from business.users import logins_at, users_of
from tests.bot.staff.office import at
from tests.chatting import INSURANCE, PARKING, Customer
from tests.conftest import postgres_database
from tests.dashboard.support import signed_in_client
from tests.end_to_end.dashboard import Dashboard
from tests.formats.dog_school import SLUG, STOPPED
from tests.formats.make import exports
from tests.support import Clock

FIXTURES = sorted(Path(__file__).parent.glob("[0-9]*"))


def facts_of(fixture):
    return json.loads((fixture / "facts.json").read_text(encoding="utf-8"))


def formats_with(fact):
    having = [fixture for fixture in FIXTURES if fact in facts_of(fixture)]
    assert having, fact
    return pytest.mark.parametrize("fixture", having, ids=lambda folder: folder.name)


every_format = formats_with("now")
not_from_a_backup = pytest.mark.parametrize("way", ["database"])


def unpack_database(fixture, folder):
    folder.mkdir()
    (folder / "frontdesk.db").write_bytes(gzip.decompress((fixture / "frontdesk.db.gz").read_bytes()))
    return folder / "frontdesk.db"


def rows_in_backup(path):
    with ZipFile(path) as archive:
        names = [name for name in archive.namelist() if name.endswith(".jsonl")]
        return {name: [json.loads(line) for line in archive.read(name).splitlines()] for name in names}


def assert_kept(stored_as, old, new):
    """A later format may add tables and fields. One that renames or rewrites any must say how, here."""
    if "staff_calls.jsonl" in old:
        old, new = assert_staff_calls_became_steps(dict(old), dict(new))
    if "users.jsonl" in old and "logins.jsonl" not in old:  # a user's password moved to a login of its own
        hashes = {login["id"]: login["password_hash"] for login in new["logins.jsonl"]}
        users = [user | {"password_hash": hashes.pop(user["login_id"])} for user in new["users.jsonl"]]
        new = new | {"users.jsonl": users}
    if stored_as < "0020" and "gap_askings.jsonl" in old:  # it emptied their vectors, which are made again
        old = old | {"gap_askings.jsonl": [row | {"vector": None} for row in old["gap_askings.jsonl"]]}
    for table, rows in old.items():
        assert len(new[table]) == len(rows), table
        assert [
            {name: now[name] for name in then} for then, now in zip(rows, new[table], strict=True)
        ] == rows


def assert_staff_calls_became_steps(old, new):
    """Format 0017 moved them, and the tool calls among staff's events. Returns the rest of both backups."""
    moved = [step for step in new["steps.jsonl"] if not step["turn_id"]]
    new["steps.jsonl"] = [step for step in new["steps.jsonl"] if step["turn_id"]]
    calls = old.pop("staff_calls.jsonl")
    tools = [event for event in old["staff_events.jsonl"] if event["kind"] == "tool"]
    old["staff_events.jsonl"] = [event for event in old["staff_events.jsonl"] if event not in tools]
    expected = [{**call, "kind": "model", "name": call["model"]} for call in calls] + tools
    assert calls and tools
    for then, now in zip(expected, moved, strict=True):
        assert all(now[name] == then[name] for name in then.keys() - {"id", "model"})
    return old, new


@pytest.fixture
def facts(fixture):
    return facts_of(fixture)


@pytest.fixture(params=["database", "backup into sqlite", "backup into postgresql"])
def way(request):
    return request.param


def config_of(fixture, data, url):
    key = facts_of(fixture).get("key", "")
    return Config({"FRONTDESK_DATA": str(data), "DATABASE_URL": url, "FRONTDESK_ENCRYPTION_KEY": key})


@pytest.fixture(scope="module")
def upgrade(tmp_path_factory):
    """Upgrades a format only once in each way, as that takes seconds. Gives its data folder and its URL."""
    with ExitStack() as databases:

        @cache
        def upgrade(fixture, way):
            data = tmp_path_factory.mktemp("upgraded") / "data"
            url = databases.enter_context(postgres_database()) if "postgresql" in way else ""
            config = config_of(fixture, data, url)
            if way == "database":
                unpack_database(fixture, data)
            else:
                restore_backup(engine := connect(config.database_url), fixture / "backup.zip")
                engine.dispose()
            open_app(config, migrating=True).engine.dispose()
            return data, url

        yield upgrade


@pytest.fixture
def opened(upgrade, fixture, way, facts, tmp_path):
    """The test's own copy of the upgraded install."""
    data, url = upgrade(fixture, way)
    if data.exists():
        shutil.copytree(data, tmp_path / "data")
    with postgres_database(make_url(url).database) if url else nullcontext("") as copy:
        app = open_app(config_of(fixture, tmp_path / "data", copy))
        app.queue, app.clock = MemoryQueue(), Clock(datetime.fromisoformat(facts["now"]))
        yield app
        app.engine.dispose()


@pytest.fixture
def upgraded(opened):
    with closing(WorkerContext(opened, PLUGINS)) as worker:
        yield worker


def sign_in(app, facts):
    return Dashboard("http://localhost", *facts["login"], httpx.WSGITransport(create_app(app)))


def customer_at(worker, address, slug="aurora"):
    with worker.app.read() as session:
        customer = Customer(worker, get_business(session, slug))
        customer.chat_id = session.scalar(select(Chat.id).join(Address).where(Address.address == address))
    customer.address = address
    customer.wait()  # so that only what comes from now on is new
    return customer


@every_format
def test_stored_data_opens_whole_and_the_work_goes_on(fixture, facts, opened, tmp_path):
    app = opened
    with app.read() as session:
        business = get_business(session, "aurora")
        taken = session.scalars(select(Occupancy).where(Occupancy.appointment_id.is_not(None))).first()

    write_backup(app.engine, tmp_path / "now.zip")
    assert_kept(fixture.name, rows_in_backup(fixture / "backup.zip"), rows_in_backup(tmp_path / "now.zip"))
    assert_kept(fixture.name, facts["exports"], exports(app, business))

    with pytest.raises(IntegrityError, match="no_overlaps"), app.transaction() as tx:
        place = {name: getattr(taken, name) for name in ("business_id", "resource_id", "end_minute")}
        tx.session.add(Occupancy(**place, start_minute=taken.start_minute + 1))

    with closing(WorkerContext(app, PLUGINS)) as worker:
        deciding = customer_at(worker, facts["deciding"])
        assert "You're booked" in deciding.tap("Confirm")
        assert deciding.appointments == [("Whitening", "Ana", "Wed 10:00", "booked")]
        waiting = customer_at(worker, facts["waiting"])
        app.clock.advance(minutes=2)
        find_overlooked(app, business)
        assert INSURANCE in waiting.wait()

    assert "Zoë" in sign_in(app, facts).page("/customers").text_content()


@formats_with("token")
def test_a_token_still_signs_in_and_a_revoked_one_does_not(facts, opened):
    token = holder_of(opened, facts["token"], "aurora").token
    assert (token.user.email, token.name, token.read_only) == ("desk@aurora.example", "Laptop", False)
    with pytest.raises(BadToken):
        holder_of(opened, facts["revoked_token"], "aurora")


@formats_with("card")
def test_a_pending_card_can_still_be_approved_and_the_assistant_still_has_its_conversation(facts, opened):
    dashboard = sign_in(opened, facts)
    conversation = dashboard.client.get("/assistant").text
    assert "Ana is off on Friday" in conversation and "Read the calendar" in conversation
    dashboard.post(f"/cards/{facts['card']}/approve", page="/cards")
    with opened.read() as session:
        card = session.get_one(Approval, facts["card"])
        assert card.status == "done", card.refusal
        visit = session.scalars(select(Appointment).filter_by(customer_id=card.customer_id)).one()
        assert (visit.customer.name, visit.starts_at, visit.status) == ("Rui Lopes", at(2, 11), "booked")


@pytest.mark.on_both_databases
def test_the_paid_call_of_an_open_staff_question_is_kept_once_for_its_resumption(database, tmp_path):
    detail = {"model": "anthropic:claude-sonnet-5-6", "key": "k", "response": {"text": "Half \ud83d\0"}}
    kept = {"detail": detail, "offset": 5, "milliseconds": 70, "input_tokens": 5389, "output_tokens": 57}
    event = {"id": 99, "business_id": 1, "question_id": 3, "kind": "model", "detail": kept}
    added = {"staff_events.jsonl": json.dumps(event | {"at": "2027-03-01T20:30:00+00:00"}).encode()}
    with ZipFile(Path(__file__).parent / "0008/backup.zip") as old, ZipFile(tmp_path / "b.zip", "w") as new:
        for name in old.namelist():
            new.writestr(name, old.read(name) + added.get(name, b""))
    with postgres_database() if database == "postgresql" else nullcontext(f"sqlite:///{tmp_path}/db") as url:
        engine = connect(Config({"DATABASE_URL": url}).database_url)
        restore_backup(engine, tmp_path / "b.zip")
        with Session(engine) as session:
            calls = session.scalars(select(Step).filter_by(turn_id=None, kind="model").order_by("id")).all()
        engine.dispose()
    assert [(call.question_id, call.detail) for call in calls] == [(None, {})] * 3 + [(3, detail)]
    assert (calls[3].offset, str(calls[3].cost)) == (5, "0.0018387")


@formats_with("unasked")
def test_routines_still_run_with_their_permissions_and_remember_whom_they_asked(facts, upgraded):
    asked, unasked = (customer_at(upgraded, facts[who]) for who in ("asked", "unasked"))
    before = len(asked.rows(Run))
    upgraded.app.clock.now = at(2, 10)
    watch_routines(upgraded.app, asked.business)
    assert "If you came, how was your visit?" in unasked.wait()
    assert asked.wait() == ""
    # The recall is due too, but its permission was revoked.
    kinds = {routine.id: routine.kind for routine in asked.rows(Routine)}
    ran = [(kinds[run.routine_id], run.status) for run in asked.rows(Run)[before:]]
    assert ran == [("follow_up", "done"), ("digest", "done")]


@formats_with("offered")
def test_the_offer_of_an_absence_can_still_be_accepted(facts, upgraded):
    offered = customer_at(upgraded, facts["offered"])
    assert offered.appointments == [("Cleaning", "Ana", "Fri 14:00", "booked")]
    offered.tap("Yes, that works")
    assert offered.appointments == [("Cleaning", "Bruno", "Fri 14:00", "booked")]


@formats_with("regular")
def test_a_preference_is_still_used_and_a_refusal_to_be_remembered_still_holds(facts, upgraded):
    regular, private = (customer_at(upgraded, facts[who]) for who in ("regular", "private"))
    assert "With Bruno again?" in regular.say("book a cleaning on wednesday")
    regular.say("3pm", "yes")
    assert regular.appointments == [("Cleaning", "Bruno", "Wed 15:00", "booked")]
    assert "won't remember" in private.say("I prefer mornings")
    assert private.rows(Preference, customer_id=private.chat.customer.id) == []


@formats_with("shared_login")
def test_a_second_business_opens_whole_with_its_secrets_and_its_work_goes_on(fixture, facts, upgraded):
    app = upgraded.app
    walker, claiming = (customer_at(upgraded, facts[who], SLUG) for who in ("walker", "claiming"))
    school = walker.business
    assert_kept(fixture.name, facts["school_exports"], exports(app, school))
    assert Variables(app, school)["STRIPE_SECRET_KEY"] == facts["stripe_key"]

    with app.transaction() as tx:
        (login,) = logins_at(tx.session, facts["shared_login"])
        users = users_of(tx.session, login)
        assert add_customer(tx.session, school, "Pat", STOPPED, tx.now).addresses[0].opted_out_at
        assert [(user.role, user.login.is_operator) for user in users] == [("staff", True), ("owner", True)]
    assert use_code(app, login.id, TOTP(facts["totp_secret"]).at(app.clock()))
    assert use_code(app, login.id, facts["recovery_code"])

    (payment,) = claiming.rows(Payment, status="checking")
    DepositActions(app, school, users[1], payment.id, version_of(payment)).confirm()
    assert "You're booked" in claiming.wait()

    # The calendar's server is gone, so this is what the last sync stored.
    review = signed_in_client(create_app(app), users[1]).get("/calendar/sync")
    assert "Move it here too" in review.text
    replies = (Customer(upgraded, school).say(f"book a walk on wednesday at {hour}pm") for hour in (2, 3))
    assert ["Nothing is booked yet" in reply for reply in replies] == [False, True]

    assert "You're booked" in Customer(upgraded, school).say("book agility tomorrow at 6pm", "yes")
    assert "full" in Customer(upgraded, school).say("book agility tomorrow at 6pm")
    walker.say("cancel all my walks", "yes")
    assert [status for *_, status in walker.appointments] == ["cancelled"] * 3


@formats_with("crashed")
@not_from_a_backup
def test_the_database_still_counts_a_crash(facts, opened):
    """A backup leaves crashes out, so comparing backups says nothing of them."""
    with opened.read() as session:
        assert session.get_one(Crash, tuple(facts["crashed"])).count == 1


@every_format
@not_from_a_backup
def test_a_job_that_was_queued_is_still_one_that_a_worker_takes(opened):
    path = opened.engine.url.database
    client = DBOSClient(system_database_url=f"sqlite:///{path}", application_name=APPLICATION)
    (job,) = client.list_workflows(status="ENQUEUED")
    client.destroy()
    assert (job.name, job.app_version, job.queue_name) == (WORKFLOW, VERSION, "turns")
    assert job.input["args"][0] in HANDLERS
    with closing(sqlite3.connect(path)) as database:
        assert database.execute("PRAGMA foreign_key_check").fetchall() == []


@every_format
def test_the_business_folder_loads_and_answers(fixture, app, worker):
    business, _ = load_business(app, fixture / "business")
    customer = Customer(worker, business)
    assert PARKING in customer.say("do you have parking?")
    assert "$250.50" in customer.say("book a whitening on wednesday at 10")
