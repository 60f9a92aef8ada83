"""The clock, the queue and the businesses that tests are built from."""

from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

from sqlalchemy import event, select
from sqlalchemy.exc import OperationalError

from business.businesses import save_settings
from business.settings.schema import Settings

NEW_YORK = ZoneInfo("America/New_York")
MONDAY = datetime(2027, 3, 1, 9, 0, tzinfo=NEW_YORK)

WEEKDAY_HOURS = {day: ["09:00-12:00", "13:00-18:00"] for day in ("mon", "tue", "wed", "thu", "fri")}
CLINIC = {
    "slug": "aurora",
    "name": "Aurora Dental",
    "timezone": "America/New_York",
    "hours": WEEKDAY_HOURS | {"sat": ["09:00-13:00"]},
    "services": [
        {"name": "Cleaning", "minutes": 30, "price": "90.00", "aliases": ["limpeza", "limpieza"]},
        {"name": "Whitening", "minutes": 60, "price": "250.00"},
    ],
    "staff": [{"name": "Ana"}, {"name": "Bruno", "services": ["Cleaning"]}],
    "assistant": {"burst_seconds": 0},
}


class Clock:
    def __init__(self, now=MONDAY):
        self.now = now

    def __call__(self):
        return self.now.astimezone(ZoneInfo("UTC"))

    def advance(self, **duration):
        self.now = self() + timedelta(**duration)


def add_business(app, **changes):
    """Store the test clinic, with these settings replaced."""
    changes["budget"] = {"seconds_per_turn": 600} | changes.get("budget", {})  # however slow the machine
    with app.transaction() as tx:
        return save_settings(tx.session, Settings.model_validate(CLINIC | changes), tx.now)


def refuse_next_commit(app):
    """As a full disk does."""
    refusals = [OperationalError("COMMIT", None, Exception("database or disk is full"))]

    @event.listens_for(app.engine, "commit")
    def refuse(connection):
        if refusals:
            connection.connection.rollback()
            raise refusals.pop()


def run_jobs(worker, lanes=("turns", "sends", "requests", "chores", "staff", "calendars")):
    """Be the worker: run what is queued, moving the clock on to the jobs that were delayed."""
    from bot.handlers import HANDLERS

    app = worker.app
    for _ in range(500):
        if not (ready := [job for job in app.queue.jobs if job.lane in lanes]):
            return
        job = min(ready, key=lambda job: job.delay)
        app.queue.jobs.remove(job)
        app.clock.advance(seconds=job.delay)
        HANDLERS[job.name](worker, job.subject)
    raise AssertionError("The jobs never end.")


def everything_of(app, business):
    """Its rows, by table."""
    from bot.admin.metadata import metadata

    with app.read() as session:
        return {
            name: session.execute(
                select(table).where(table.c.get("business_id", table.c.get("id")) == business.id)
            ).all()
            for name, table in metadata.tables.items()
            if "business_id" in table.c or name == "businesses"
        }
