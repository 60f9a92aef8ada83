import json
import zipfile
from contextlib import nullcontext

import pytest
from sqlalchemy import select

from bot.admin.backup import MANIFEST
from bot.admin.metadata import metadata
from bot.agent.trace import Step, TurnRecord
from bot.agent.worker_context import WorkerContext
from bot.appointments.merge_customers import join_customers
from bot.conversations.files import Attachment
from bot.conversations.ownership import add_note, resolve
from bot.conversations.receive import IncomingFile
from bot.core.app import App
from bot.core.config import Config
from bot.core.database import connect
from bot.core.jobs.memory import MemoryQueue
from bot.handlers import sweep
from bot.plugins import PLUGINS
from business.audit import AuditEntry
from business.customers import Address
from tests.bot.appointments.front import Front
from tests.bot.staff.office import Office, at
from tests.chatting import PARKING, Customer, open_clinic
from tests.conftest import postgres_database
from tests.studio import STUDIO, march

MARK = "Xanthippe"


def everything(engine):
    with engine.connect() as connection:
        return {
            table.name: connection.execute(select(table).order_by(*table.primary_key)).all()
            for table in metadata.sorted_tables
        }


@pytest.fixture
def empty_database(request):
    with postgres_database() if request.param == "postgresql" else nullcontext("") as url:
        yield url


@pytest.fixture
def customer(worker, app):
    """With their name in every kind of thing that is stored about them."""
    customer = Customer(worker, open_clinic(app), MARK)
    customer.say(f"book a cleaning for my son {MARK} tomorrow at 3pm", "yes", f"do you sell {MARK} scooters?")
    customer.say(
        "", kind="media", files=[IncomingFile("application/pdf", f"{MARK}.pdf", data=f"%PDF {MARK}".encode())]
    )
    customer.staff(add_note, f"{MARK} rang")
    return customer


def book_at_a_studio(app):
    """A class, and a series for a dog. Returns the first appointment of the series."""
    front = Front(app, slug="studio", **STUDIO)
    maria = front.writer()
    front.staff.create(maria, ["Reformer"], march(3, 17))
    groom = front.visit(
        "Groom", variants=["Large dog"], person="Ana", customer=maria, for_name="Milo", by_staff=True
    )
    return front.staff.create_all([(groom, march(day, 10)) for day in (2, 9)]).appointment


@pytest.mark.on_both_databases
def test_classes_variants_and_series_are_exported(frontdesk, app):
    first = book_at_a_studio(app)
    rows = map(json.loads, frontdesk("export", "studio", "appointments").out.splitlines())
    assert [(row["service"], row["variant"], row["series"], row["price"]) for row in rows] == [
        ("Groom", "Large dog", first.id, "75.00"),
        ("Reformer", "", None, "20.00"),
        ("Groom", "Large dog", first.id, "75.00"),
    ]


@pytest.mark.parametrize(
    ("database", "empty_database"),
    [("sqlite", "sqlite"), ("sqlite", "postgresql"), ("postgresql", "sqlite")],
    indirect=["empty_database"],
)
def test_a_backup_restores_whole_into_either_database_and_the_chat_goes_on(
    frontdesk, customer, app, environment, tmp_path, clock, empty_database
):
    customer.say("book a whitening on friday at 10")
    book_at_a_studio(app)
    stored = everything(app.engine)
    assert all(stored[table] for table in ("class_sessions", "class_places", "dependants"))
    assert frontdesk("backup", "all.zip").code == 0
    assert (tmp_path / "all.zip").stat().st_mode & 0o077 == 0
    environment.update(FRONTDESK_DATA=str(tmp_path / "new"), DATABASE_URL=empty_database)
    assert frontdesk("restore", "all.zip", "--resume").code == 0

    config = Config(environment)
    restored = App(config, connect(config.database_url), MemoryQueue(), clock)
    assert everything(restored.engine) == stored
    customer.worker, customer.app = WorkerContext(restored, PLUGINS), restored
    assert "You're booked" in customer.say("yes")
    assert PARKING in customer.say("do you have parking?")
    customer.worker.close()
    restored.engine.dispose()


def test_nothing_is_overwritten_and_a_bad_backup_restores_nothing(
    frontdesk, environment, tmp_path, monkeypatch
):
    def as_on_a_usb_stick(*_):
        raise PermissionError(1, "Operation not permitted")

    monkeypatch.setattr("os.link", as_on_a_usb_stick)
    assert frontdesk("backup", "all.zip").code == 0
    assert "is there already" in frontdesk("backup", "all.zip").err
    assert "in use" in frontdesk("restore", "all.zip").err

    environment["FRONTDESK_DATA"] = str(tmp_path / "new")
    with zipfile.ZipFile(tmp_path / "all.zip") as whole:
        manifest = json.loads(whole.read(MANIFEST))
    for changed, cause in (({}, "damaged"), ({"format": "9999"}, "newer Frontdesk")):
        with zipfile.ZipFile(tmp_path / "bad.zip", "w") as without_tables:
            without_tables.writestr(MANIFEST, json.dumps(manifest | changed))
        assert cause in frontdesk("restore", "bad.zip").err
    assert frontdesk("restore", "all.zip").code == 0


@pytest.mark.on_both_databases
def test_one_customer_is_exported_and_erased_everywhere_and_nobody_else_is(frontdesk, customer, worker, app):
    other = Customer(worker, customer.business, "Somebody Else")
    other.say("book a cleaning on friday at 10", "yes")
    exported = frontdesk("customer", "export", "aurora", customer.address).out
    assert {"messages", "attachments", "handoffs", "appointments"} <= json.loads(exported).keys()
    assert MARK in exported and "Somebody Else" not in exported

    assert frontdesk("customer", "erase", "aurora", customer.address, stdin="n\n").code == 1
    assert MARK in repr(everything(app.engine))
    assert frontdesk("customer", "erase", "aurora", customer.address, "--yes").code == 0
    assert MARK.lower() not in repr(everything(app.engine)).lower()
    assert not any(MARK.encode() in path.read_bytes() for path in app.config.data.glob("frontdesk.db*"))
    assert [one.action for one in customer.rows(AuditEntry)] == [
        "Downloaded a customer's data",
        "Erased a customer",
    ]
    assert "No customer" in frontdesk("customer", "export", "aurora", customer.address).err
    other.say("book a cleaning tomorrow at 3pm with Ana", "yes")
    assert len(other.appointments) == 2


@pytest.mark.on_both_databases
def test_each_kind_of_record_goes_after_its_own_period_but_not_while_a_reply_is_owed(customer, app, clock):
    def days_later(days):
        clock.advance(days=days)
        sweep(app)

    open_clinic(app, retention={"traces_days": 10, "files_days": 20, "messages_days": 30})
    days_later(9)
    assert customer.rows(Step)
    days_later(2)
    assert not customer.rows(Step) and customer.rows(TurnRecord) and customer.rows(Attachment)
    days_later(10)
    assert not customer.rows(Attachment)
    days_later(10)
    assert customer.received
    customer.staff(resolve)
    days_later(31)
    assert not customer.received and not customer.handoffs
    assert len(everything(app.engine)["appointments"]) == 1


def test_an_exported_appointment_has_every_address_of_a_joined_customer(frontdesk, app):
    office = Office(app)
    _, other = office.customer("Maria at work")
    office.book(at(2, 10), other)
    with app.transaction() as tx:
        join_customers(tx, office.business, office.maria, other)
    row = json.loads(frontdesk("export", "aurora", "appointments").out)
    both = [{"channel": one.channel, "address": one.address} for one in office.rows(Address)]
    assert len(both) == 2 and row["addresses"] == both and row["address"] == both[0]["address"]
