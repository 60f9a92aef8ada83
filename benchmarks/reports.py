"""How long the reports take over a made-up year. `python -m benchmarks.reports [CONVERSATIONS]`

It uses a throwaway SQLite file, or the empty database in REPORTS_DATABASE_URL.
"""

import os
import random
import sys
import tempfile
import time
from collections import defaultdict
from datetime import timedelta
from decimal import Decimal
from statistics import median

from sqlalchemy import func, insert, select

from bot.agent.trace import TurnRecord
from bot.conversations.chats import Chat
from bot.conversations.handoffs import REASONS, Handoff
from bot.conversations.messages import Message
from bot.core.config import Config
from bot.staff.reports.figures import build_report
from bot.staff.reports.period import Period
from bot.startup import open_app
from business.businesses import catalog, save_settings
from business.calendar.tables import Appointment, AppointmentPart
from business.customers import Address, Customer
from business.hours import Days
from business.settings.schema import Settings

SCRIPTS = [
    (["answered"], 30),
    (["answered", "thanked"], 20),
    (["greeted", "answered", "answered"], 10),
    (["asking", "proposal", "booked"], 10),
    (["asking", "proposal", "booked", "thanked"], 12),
    (["answered", "handoff"], 18),
]
REASON_WEIGHTS = (1, 8, 30, 1, 2, 0, 2, 10, 46)
TABLES = (Customer, Address, Chat, Message, TurnRecord, Handoff, Appointment, AppointmentPart)


def fill(app, business, conversations, days=365):
    """A customer for each conversation, in a database that has none."""
    chance, now, rows = random.Random(1), app.clock(), defaultdict(list)
    with app.read() as session:
        entries = catalog(session, business).values()
    services, people = (
        [entry.id for entry in entries if entry.kind == kind] for kind in ("service", "person")
    )

    def add(table, **columns):
        rows[table].append({"id": len(rows[table]) + 1, "business_id": business.id, **columns})
        return len(rows[table])

    def say(chat, author, at, turn=None):
        way = {"direction": "in", "kind": "text", "status": "handled"}
        if author != "customer":
            way = {"direction": "out", "kind": "reply", "status": "read"}
        return add(Message, chat_id=chat, author=author, text="Some words. " * 8, at=at, turn_id=turn, **way)

    for ago in sorted((chance.uniform(0.01, days) for _ in range(conversations)), reverse=True):
        at = now - timedelta(days=ago)
        customer = add(Customer, created_at=at)
        address = add(Address, customer_id=customer, channel="telegram", address=str(customer))
        times = {"created_at": at, "updated_at": at, "last_message_at": at}
        chat = add(Chat, address_id=address, language="en", state="resolved", **times)
        for outcome in chance.choices(*zip(*SCRIPTS, strict=True))[0]:
            asked, cost = say(chat, "customer", at), Decimal(chance.randrange(500, 9000)) / 10**6
            turn = add(TurnRecord, chat_id=chat, message_id=asked, started_at=at, outcome=outcome, cost=cost)
            say(chat, "assistant", at + timedelta(seconds=1 + chance.lognormvariate(0.8, 0.7)), turn)
            at += timedelta(seconds=40)
        if outcome == "handoff":
            reason, replied = chance.choices(REASONS, REASON_WEIGHTS)[0], chance.lognormvariate(2.3, 1.4)
            add(Handoff, chat_id=chat, reason=reason, evidence={}, summary="", opened_at=at)
            say(chat, "staff", at + timedelta(minutes=replied))
        elif chance.random() < 0.3:
            span = {"starts_at": at + timedelta(days=3), "ends_at": at + timedelta(days=3, minutes=30)}
            how = {
                "status": chance.choices(("booked", "cancelled", "no_show"), (85, 11, 4))[0],
                "source": chance.choices(("customer", "staff"), (4, 1))[0],
            }
            visit = add(Appointment, customer_id=customer, created_at=at, placed_at=at, **span, **how)
            who = {"service_id": min(chance.choices(services, k=2)), "person_id": chance.choice(people)}
            add(AppointmentPart, appointment_id=visit, **span, **who)
    with app.transaction() as tx:
        for table in TABLES:
            tx.session.execute(insert(table.__table__), rows[table])
        if app.engine.dialect.name == "postgresql":
            tx.session.connection().exec_driver_sql("ANALYZE")  # as its autovacuum soon would


def milliseconds(work):
    times = []
    for _ in range(3):
        started = time.perf_counter()
        work()
        times.append(time.perf_counter() - started)
    return round(median(times) * 1000)


def measure(app, business, days):
    now, zone = app.clock(), business.settings.zone
    today = now.astimezone(zone).date()
    period = Period(Days(today - timedelta(days=days - 1), today), zone)
    turns = select(TurnRecord.chat_id, TurnRecord.started_at, TurnRecord.outcome, TurnRecord.cost).filter_by(
        business_id=business.id
    )
    with app.read() as session:
        found = build_report(session, business.id, period, now).conversations.total()
        report = milliseconds(lambda: build_report(session, business.id, period, now))
        baseline = milliseconds(
            lambda: session.execute(turns.where(period.holds(TurnRecord.started_at))).all()
        )
    print(
        f"{days:3} days, {found:6} conversations: report {report} ms; only fetching the turns {baseline} ms"
    )


def main():
    conversations = int(sys.argv[1]) if sys.argv[1:] else 100_000
    with tempfile.TemporaryDirectory() as folder:
        config = Config(
            {"FRONTDESK_DATA": folder, "DATABASE_URL": os.environ.get("REPORTS_DATABASE_URL", "")}
        )
        app = open_app(config, migrating=True)
        services = [{"name": name, "minutes": 30} for name in ("Cleaning", "Filling")]
        settings = Settings(slug="made-up", name="Made up", timezone="America/New_York", services=services)
        with app.transaction() as tx:
            business = save_settings(tx.session, settings, tx.now)
        fill(app, business, conversations)
        with app.read() as session:
            print(f"{app.engine.dialect.name}, {session.scalar(select(func.count(Message.id)))} messages")
        for days in (7, 30, 90, 365):
            measure(app, business, days)
        app.engine.dispose()


if __name__ == "__main__":
    main()
