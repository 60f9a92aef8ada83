"""Writes the fixture of the present format beside this file: python -m tests.formats.make

Run it once for each released format, and never again for that one. Every later version must open the result.
Its business, customers and secrets are made up.
"""

import gzip
import io
import json
import shutil
import sqlite3
import sys
from contextlib import closing
from datetime import timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

from sqlalchemy import func, select

from bot.alerts.preferences import AlertPreferences, SentAlert
from bot.appointments.reminders import send_reminders
from bot.appointments.subscriptions import watch_calendars
from bot.business_folder import load_business
from bot.channels.facts import remember
from bot.config import Config
from bot.conversations import ownership
from bot.conversations.drafts import save_draft
from bot.conversations.parts import MessagePart
from bot.conversations.receive import IncomingFile
from bot.database import stored_revision
from bot.exporting import write_export
from bot.jobs.memory import MemoryQueue
from bot.outside.listings import Listing
from bot.outside.records import OutsideCall
from bot.owner import trials
from bot.owner.grouping import group_questions
from bot.records.backups import write_backup
from bot.secrets import generated_secret
from bot.startup import open_desk
from bot.tables import metadata
from bot.telemetry.counting import totals_of
from bot.telemetry.outbox import Export
from bot.throttle import begin_attempt
from bot.workbench import Workbench
from business import audit
from business.businesses import catalog
from business.calendar import booking, feeds, waitlist
from business.calendar.visits import Visit, wanted_parts
from business.documents import Website
from business.invitations import invite
from business.saved_replies import SavedReply
from business.users import add_user
from business.when import When
from tests.chatting import FAQ, PARKING, Customer
from tests.standins.anthropic import AnthropicStandin
from tests.standins.model import say
from tests.support import MONDAY, Clock, run_jobs

HERE = Path(__file__).parent
EMAIL, PASSWORD = "owner@aurora.example", "a made-up password"
SETTINGS = """\
slug = "aurora"
name = "Aurora Dental"
timezone = "America/New_York"
languages = ["en", "pt", "es"]
currency = "USD"
address = "120 Larkspur Lane"

[hours]
mon = ["09:00-12:00", "13:00-18:00"]
tue = ["09:00-18:00"]
wed = ["09:00-18:00"]
fri = ["09:00-17:00"]

[[services]]
name = "Cleaning"
minutes = 30
price = "90.00"
aliases = ["limpeza", "limpieza"]
rooms = ["Room 1"]

[[services]]
id = "whitening"
name = "Whitening"
minutes = 60
price = "250.50"
price_from = true
buffer_after = 15

[[staff]]
name = "Ana"

[[staff]]
name = "Bruno"
services = ["Cleaning"]
calendars = ["https://calendar.example/bruno.ics"]

[[rooms]]
name = "Room 1"

[booking]
step_minutes = 15
notice_minutes = 60
horizon_days = 90
cancel_cutoff_hours = 2

[assistant]
tone = "Warm and brief."
burst_seconds = 0

[retention]
traces_days = 3650
"""


def exports(desk, business):
    found = {}
    with desk.read() as session:
        for table in ("messages", "handoffs", "appointments"):
            write_export(session, business, table, out := io.StringIO(), as_csv=False)
            found[table] = [json.loads(line) for line in out.getvalue().splitlines()]
    return found


def _write_folder(folder):
    (folder / "knowledge").mkdir(parents=True)
    (folder / "business.toml").write_text(SETTINGS)
    (folder / "knowledge" / "faq.csv").write_text(FAQ)
    (folder / "knowledge" / "visits.md").write_text(
        "# First visits\n\nBring a photo ID and your medicines.\n"
    )
    return folder


def _converse(bench, business, variables):
    """Returns a customer who is waiting for staff."""
    desk = bench.desk
    booked, cancelled, curious = (Customer(bench, business, name) for name in ("Zoë", "João", "Kim"))
    assert "You're booked" in booked.say("book a cleaning tomorrow at 3pm", "yes")
    cancelled.say("quero marcar uma limpeza na sexta às 10h", "sim", "quero cancelar minha consulta", "sim")
    assert cancelled.appointments[0][-1] == "cancelled"
    with AnthropicStandin() as model:
        variables |= model.script(say(PARKING)).environment
        assert PARKING in curious.say("do you have parking? 🚗")
        for name in model.environment:
            del variables[name]
    curious.say("do you sell electric scooters?")
    curious.say("", kind="media", files=[IncomingFile("application/pdf", "scan.pdf", data=b"%PDF\x00\xff")])
    curious.say("I want to talk to a person")
    curious.staff(ownership.add_note, "Rang back; no answer.")
    curious.staff(ownership.staff_reply, "Hello from the desk")
    desk.clock.advance(hours=6, minutes=30)
    send_reminders(desk, business)
    run_jobs(bench)
    group_questions(desk, business.id)
    return curious


def _fill_the_rest(desk, business, customer):
    chat, last = customer.chat, customer.received[0]
    with desk.change() as change:
        session, now, ours = change.session, change.now, {"business_id": business.id}
        owner = add_user(session, business, EMAIL, PASSWORD, "owner", now)
        invite(session, business, "new@aurora.example", "staff", now)
        audit.record(session, business.id, owner, now, "invited", email="new@aurora.example")
        feeds.publish(session, business, catalog(session, business)["person", business.settings.staff[0].key])
        booking.block_time(
            session, business, now + timedelta(days=7), now + timedelta(days=8), note="Painters"
        )
        visit = Visit(wanted_parts(business.settings, ["Cleaning"]), chat.customer.id)
        waitlist.join(session, business, visit, When(day=(MONDAY + timedelta(days=8)).date()), now)
        save_draft(change, session.get_one(type(chat), chat.id), "We are sorry, we do not.")
        trials.ask(change, business, "Is there parking?")
        # These come only from outside services, so they are written as they would be.
        call = {"tool": "order_status", "arguments": {"order": "A-17"}, "key": "made-up", "status": "done"}
        session.add_all(
            [
                SavedReply(**ours, title="Thanks", text="Thank you for waiting."),
                AlertPreferences(**ours, user_id=owner.id, by_email=True, by_telegram=False, by_sound=True),
                SentAlert(**ours, chat_id=chat.id, user_id=owner.id, channel="email", alerted_at=now),
                MessagePart(**ours, message_id=last.id, key="text1", provider_id="made-up", at=now),
                Website(**ours, url="https://aurora.example/", crawled_at=now),
                Listing(**ours, server="stock", fingerprint="made-up", tools={}, due_at=now),
                OutsideCall(
                    **ours, **call, chat_id=chat.id, message_id=last.id, created_at=now, changed_at=now
                ),
                Export(**ours, turn_id=last.turn_id, kind="otlp", created_at=now, due_at=now),
            ]
        )
    watch_calendars(desk, business)
    remember(desk, business.id, "whatsapp:missed", count=1)
    generated_secret(desk, "made-up")
    begin_attempt(desk, {"made-up": 5})
    totals_of(desk, business.id)
    desk.queue.jobs.clear()


def make(scratch):
    variables = {"FRONTDESK_DATA": str(scratch / "data")}
    desk = open_desk(Config(variables), migrating=True)
    with desk.engine.connect() as connection:
        target = HERE / stored_revision(connection)
    if target.exists():
        sys.exit(f"{target.name} is there already. A released format's fixture is never written again.")
    durable, desk.queue, desk.clock = desk.queue, MemoryQueue(), Clock()
    business, _ = load_business(desk, _write_folder(scratch / "business"))
    bench = Workbench(desk)
    _fill_the_rest(desk, business, _converse(bench, business, variables))
    deciding, waiting = Customer(bench, business, "Ade"), Customer(bench, business, "Mika")
    assert "Nothing is booked yet" in deciding.say("book a whitening on wednesday at 10")
    desk.queue = durable  # so that the engine's own tables hold a job too
    waiting.send("do you accept insurance?")
    bench.close()

    shutil.copytree(scratch / "business", target / "business")
    write_backup(desk.engine, target / "backup.zip")
    (target / "backup.zip").chmod(0o644)
    with closing(sqlite3.connect(scratch / "data" / "frontdesk.db")) as database:
        database.execute("VACUUM INTO ?", [str(scratch / "copy.db")])
    (target / "frontdesk.db.gz").write_bytes(gzip.compress((scratch / "copy.db").read_bytes(), mtime=0))
    facts = {"now": desk.clock().isoformat(), "deciding": deciding.address, "waiting": waiting.address}
    facts |= {"login": [EMAIL, PASSWORD], "exports": exports(desk, business)}
    (target / "facts.json").write_text(json.dumps(facts, indent=1, ensure_ascii=False) + "\n")
    with desk.read() as session:
        empty = [
            name
            for name, table in metadata.tables.items()
            if not session.scalar(select(func.count()).select_from(table))
        ]
    print(f"Wrote {target.name}. Tables with no rows: {', '.join(sorted(empty))}")


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        make(Path(folder))
