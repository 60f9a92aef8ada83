"""Previewing and importing a file. Bad rows are left out, and importing again adds only what is new."""

import uuid
from dataclasses import dataclass, field
from typing import Literal

from sqlalchemy import delete
from sqlalchemy.exc import IntegrityError

from bot.desk import Change, Desk
from bot.importing.planning import Addition, Planner
from bot.importing.problems import Problem
from bot.importing.rows import Booking, Sheet, Who
from bot.leases import hold_lease, release_lease
from business.businesses import Business, catalog
from business.calendar.booking import lock_calendar, parts_at
from business.calendar.records import Appointment, Occupancy
from business.customers import Address, Customer, NotAPhone, rename, whatsapp_address
from business.errors import Mistake
from knowledge.readers import UnreadableFile, read_tables

ROWS_AT_ONCE = 200
"""In one transaction, so that customers' messages are not kept waiting."""
_LEASE_SECONDS = 120


@dataclass
class Line:
    """One row, and what comes of it."""

    sheet: str
    number: int
    note: str
    who: Who | None = None
    booking: Booking | None = None
    addition: Addition | None = None
    problem: Problem | NotAPhone | None = None

    @property
    def outcome(self) -> Literal["new", "known", "problem"]:
        if not self.addition:
            return "problem"
        adds = self.addition.is_new or self.addition.placements or self.addition.who != Who("", "", "")
        return "new" if adds else "known"


@dataclass
class Report:
    lines: list[Line] = field(default_factory=list)
    unused_columns: list[str] = field(default_factory=list)
    skipped_tables: list[str] = field(default_factory=list)

    @property
    def customers(self) -> int:
        return sum(line.addition.is_new for line in self.lines if line.addition)

    @property
    def appointments(self) -> int:
        return sum(bool(line.addition.placements) for line in self.lines if line.addition)

    def having(self, outcome: str) -> list[Line]:
        return [line for line in self.lines if line.outcome == outcome]


def preview(
    desk: Desk, business: Business, name: str, data: bytes, *, day_first: bool | None = None
) -> Report:
    """Writes nothing. Raises the Problem "order" if it needs to be told `day_first`."""
    report = _read(business, name, data, day_first)
    _plan(desk, business, report.lines)
    return report


def import_file(
    desk: Desk, business: Business, name: str, data: bytes, *, day_first: bool | None = None
) -> Report:
    """Sends nothing to anyone."""
    report = _read(business, name, data, day_first)
    lease = (desk, f"import:{business.id}", uuid.uuid4().hex)
    if not hold_lease(*lease, _LEASE_SECONDS):
        raise Problem("busy")
    try:
        left, retries = report.lines, 5
        _plan(desk, business, left)
        while left:
            try:
                with desk.change() as change:
                    _write(change, business, left[:ROWS_AT_ONCE])
                left = left[ROWS_AT_ONCE:]
            except (
                IntegrityError
            ):  # someone has just booked one of these times, or written for the first time
                if not (retries := retries - 1):
                    raise
                _plan(desk, business, left)
            hold_lease(*lease, _LEASE_SECONDS)
    finally:
        release_lease(*lease)
    return report


def _read(business: Business, name: str, data: bytes, day_first: bool | None) -> Report:
    try:
        tables = [Sheet(table, business.settings) for table in read_tables(name, data)]
    except UnreadableFile as error:
        raise Mistake(str(error)) from None
    # Lists of customers come first, as a list of appointments may give only their names.
    sheets = sorted((sheet for sheet in tables if sheet.has_customers), key=lambda one: one.has_appointments)
    if not sheets:
        raise Problem("no_columns")
    shown = {order for sheet in sheets for order in sheet.orders_shown() if order is not None}
    if day_first is None and len(shown) == 1:
        day_first = shown.pop()
    report = Report(
        unused_columns=list(dict.fromkeys(title for sheet in sheets for title in sheet.unused)),
        skipped_tables=[one.table.sheet or one.table.title for one in tables if not one.has_customers],
    )
    for sheet in sheets:
        for row in sheet.table.rows:
            if sheet.is_remark(row):
                continue
            line = Line(sheet.table.sheet if len(sheets) > 1 else "", row.line, sheet.note(row))
            report.lines.append(line)
            try:
                line.who = sheet.who(row)
                line.booking = sheet.booking(row, day_first)
            except (Problem, NotAPhone) as problem:
                if isinstance(problem, Problem) and problem.code == "order":
                    raise
                line.problem = problem
    return report


def _plan(desk: Desk, business: Business, lines: list[Line]) -> None:
    with desk.read() as session:
        planner = Planner(session, business, desk.clock())
    for line in lines:
        line.addition = None
        if line.who and not line.problem:
            try:
                line.addition = planner.add(line.who, line.booking)
            except Problem as problem:
                line.problem = problem
    for line in lines:
        if line.addition:
            planner.add_buffers(line.addition)


def _write(change: Change, business: Business, lines: list[Line]) -> None:
    session, now = change.session, change.now
    lock_calendar(session, business)
    session.execute(
        delete(Occupancy).where(Occupancy.business_id == business.id, Occupancy.held_until <= now)
    )
    entries = catalog(session, business)
    for line in lines:
        if not (addition := line.addition) or (line.outcome == "known" and (line.booking or not line.note)):
            continue
        customer = _customer(change, business, addition)
        if not line.booking and line.note not in customer.note:
            customer.note = f"{customer.note}\n{line.note}".strip()
        if not line.booking or not addition.placements:
            continue
        appointment = Appointment(
            business_id=business.id,
            customer_id=customer.id,
            for_name=addition.for_name,
            note=line.note,
            status=line.booking.status,
            starts_at=line.booking.start,
            ends_at=line.booking.end,
            source="import",
            imported_start=None if line.booking.status == "cancelled" else line.booking.start,
            created_at=now,
            placed_at=now,
            parts=parts_at(entries, addition.placements),
        )
        session.add(appointment)
        session.flush()
        session.add_all(
            Occupancy(
                business_id=business.id,
                appointment_id=appointment.id,
                resource_id=resource_id,
                start_minute=start,
                end_minute=end,
            )
            for resource_id, (start, end) in addition.occupied
        )


def _customer(change: Change, business: Business, addition: Addition) -> Customer:
    session, contact, who = change.session, addition.contact, addition.who
    customer = session.get(Customer, contact.id) if contact.id else None
    customer = customer or Customer(business_id=business.id, name="", note="", created_at=change.now)
    session.add(customer)
    if who.name:
        rename(customer, who.name)
    if who.phone:
        session.add(whatsapp_address(business, customer, who.phone))
    if who.email:
        session.add(Address(business_id=business.id, customer=customer, channel="email", address=who.email))
    if not customer.id:
        session.flush()
    contact.id = customer.id
    return customer
