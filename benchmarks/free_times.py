"""How long it takes to find every free time of 20 staff over 30 days, among 100,000 appointments.

    python -m benchmarks.free_times [--database URL]

URL must name an empty PostgreSQL database. Without it, SQLite is used in a temporary folder.
The baseline reads the same month in one query, and tests each start against each person's bookings that day.
"""

import argparse
import gc
import random
import tempfile
import time
from collections import defaultdict
from datetime import UTC, datetime, timedelta
from statistics import median

from sqlalchemy import insert, select, text
from sqlalchemy.orm import Session

from bot.core.config import Config
from bot.core.database import connect
from bot.core.database.schema import migrate
from business.businesses import catalog, save_settings
from business.calendar.intervals import to_minute
from business.calendar.search import free_times
from business.calendar.tables import Appointment, AppointmentPart, Occupancy
from business.calendar.visits import Visit, wanted_parts
from business.customers import Customer
from business.hours import Days
from business.settings.schema import Settings
from business.when import When

APPOINTMENTS = 100_000
CUSTOMERS = 5_000
NOW = datetime(2027, 3, 1, 12, tzinfo=UTC)
MONTH = Days(NOW.date(), NOW.date() + timedelta(days=29))
SETTINGS = {
    "slug": "busy",
    "name": "Busy Salon",
    "timezone": "America/New_York",
    "hours": dict.fromkeys(("mon", "tue", "wed", "thu", "fri", "sat", "sun"), "09:00-18:00"),
    "services": [{"name": "Cut", "minutes": 30}, {"name": "Colour", "minutes": 90}],
    "staff": [{"name": f"Stylist {number}"} for number in range(20)],
}


def bookings(business, people):
    """Days that are three quarters full, from the horizon backwards."""
    chance, settings = random.Random(4), business.settings
    for back in range(10_000):
        day = NOW.date() + timedelta(days=settings.booking.horizon_days - back)
        opens, _ = settings.hours_on(day)[0].on(day, settings.zone)
        for person in people:
            for slot in range(18):
                if chance.random() < 0.75:
                    yield person, opens + timedelta(minutes=30 * slot)


def fill(session):
    business = save_settings(session, Settings.model_validate(SETTINGS), NOW)
    entries = catalog(session, business)
    people = [entry.id for (kind, _), entry in entries.items() if kind == "person"]
    rows, own = defaultdict(list), {"business_id": business.id}
    rows[Customer] = [own | {"id": number + 1, "created_at": NOW} for number in range(CUSTOMERS)]
    for number, (person, start) in zip(range(1, APPOINTMENTS + 1), bookings(business, people), strict=False):
        times = {"starts_at": start, "ends_at": start + timedelta(minutes=30)}
        made = {"status": "booked", "source": "staff", "created_at": NOW, "placed_at": NOW}
        rows[Appointment].append(own | times | made | {"id": number, "customer_id": number % CUSTOMERS + 1})
        of = own | {"appointment_id": number}
        rows[AppointmentPart].append(
            of | times | {"service_id": entries["service", "cut"].id, "person_id": person}
        )
        minute = to_minute(start)
        rows[Occupancy].append(
            of | {"resource_id": person, "start_minute": minute, "end_minute": minute + 30}
        )
    for table, values in rows.items():
        session.execute(insert(table), values[::-1])  # oldest first, as they would have been made
    if session.bind.dialect.name == "postgresql":
        session.execute(text("ANALYZE"))  # as autovacuum would have
    session.commit()
    return business


def ours(session, business, service):
    visit = Visit(wanted_parts(business.settings, [service]))
    return free_times(session, business, visit, When(MONTH.first, MONTH.last), NOW, days=30)


def naive(session, business, service):
    settings = business.settings
    length = timedelta(minutes=settings.service(service).minutes)
    month = select(AppointmentPart.person_id, AppointmentPart.starts_at, AppointmentPart.ends_at).join(
        Appointment
    )
    month = month.where(
        Appointment.business_id == business.id,
        Appointment.status == "booked",
        Appointment.starts_at.between(NOW, NOW + timedelta(days=31)),
    )
    taken = defaultdict(list)
    for person, start, end in session.execute(month):
        taken[person, start.astimezone(settings.zone).date()].append((start, end))
    people = [entry.id for (kind, _), entry in catalog(session, business).items() if kind == "person"]
    found = []
    for day in MONTH.each():
        start, closes = settings.hours_on(day)[0].on(day, settings.zone)
        while start + length <= closes:
            if any(
                all(end <= start or start + length <= begin for begin, end in taken[person, day])
                for person in people
            ):
                found.append(start)
            start += timedelta(minutes=settings.booking.step_minutes)
    return found


def measure(search, engine, business, service):
    spent, worked = [], []
    gc.collect()  # of what came before, which is not this search's cost
    for _ in range(15):
        began, cpu = time.perf_counter(), time.process_time()
        with Session(engine) as session:
            found = search(session, business, service)
        spent.append((time.perf_counter() - began) * 1000)
        worked.append((time.process_time() - cpu) * 1000)
    return (
        found,
        f"median {median(spent):4.0f} ms, slowest {max(spent):4.0f} ms, median CPU {median(worked):4.0f} ms",
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--database", default="", metavar="URL")
    with tempfile.TemporaryDirectory() as folder:
        variables = {"FRONTDESK_DATA": folder, "DATABASE_URL": parser.parse_args().database}
        engine = connect(Config(variables).database_url)
        migrate(engine)
        with Session(engine, expire_on_commit=False) as session:
            business = fill(session)
        print(f"{engine.dialect.name}, {APPOINTMENTS:,} appointments, 20 staff, 30 days")
        for service in ("Cut", "Colour"):
            found, our_time = measure(ours, engine, business, service)
            expected, naive_time = measure(naive, engine, business, service)
            if found != expected:
                raise SystemExit(f"{service}: the two searches disagree")
            print(
                f"{service}, {len(found):,} free starts\n  Frontdesk  {our_time}\n  baseline   {naive_time}"
            )
        engine.dispose()


if __name__ == "__main__":
    main()
