"""Previewing and importing a file. Bad rows are left out, and importing again adds only what is new."""

import time
import uuid
from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal

from sqlalchemy import delete, select
from sqlalchemy.exc import IntegrityError
from sqlalchemy.orm import Session

from bot.desk import Change, Desk
from bot.importing.planning import Addition, Contact, Planner
from bot.importing.problems import Problem
from bot.importing.rows import Booking, Sheet, Who
from bot.leases import hold_lease, release_lease
from business.businesses import Business, catalog, lock_business
from business.calendar.booking import parts_at
from business.calendar.records import Appointment, Occupancy
from business.customers import Address, Customer, rename, whatsapp_address
from business.errors import Mistake
from business.phones import NotAPhone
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
            except IntegrityError:
                # Someone has just booked one of these times, or written for the first time.
                if not (retries := retries - 1):
                    raise
                _plan(desk, business, left)
            hold_lease(*lease, _LEASE_SECONDS)
            if left and desk.engine.dialect.name == "sqlite":
                time.sleep(0.1)  # or the web process, which polls for the lock, would never get it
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
    if not report.lines:
        raise Problem("no_rows")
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
    lock_business(session, business.id)
    session.execute(
        delete(Occupancy).where(Occupancy.business_id == business.id, Occupancy.held_until <= now)
    )
    entries = catalog(session, business)
    adding = [(line, line.addition) for line in lines if line.addition]
    stored = select(Customer).where(Customer.id.in_({one.contact.id for _, one in adding if one.contact.id}))
    by_id = {customer.id: customer for customer in session.scalars(stored)}
    customers: dict[Contact, Customer] = {}
    appointments = []
    for line, addition in adding:
        if not (customer := customers.get(addition.contact) or by_id.get(addition.contact.id or 0)):
            customer = Customer(business_id=business.id, name="", note="", created_at=now)
            session.add(customer)
        customers[addition.contact] = customer
        _fill_in(session, business, customer, addition.who, "" if line.booking else line.note)
        if line.booking and addition.placements:
            appointment = _appointment(line.booking, customer, now)
            appointment.for_name, appointment.note = addition.for_name, line.note
            appointment.parts = parts_at(entries, addition.placements)
            session.add(appointment)
            appointments.append((appointment, addition.occupied))
    session.flush()
    session.add_all(
        Occupancy(
            business_id=business.id,
            appointment_id=appointment.id,
            resource_id=resource_id,
            start_minute=start,
            end_minute=end,
        )
        for appointment, occupied in appointments
        for resource_id, (start, end) in occupied
    )
    for contact, customer in customers.items():
        contact.id = customer.id


def _fill_in(session: Session, business: Business, customer: Customer, who: Who, note: str) -> None:
    if who.name:
        rename(customer, who.name)
    if who.phone:
        session.add(whatsapp_address(business, customer, who.phone))
    if who.email:
        session.add(Address(business_id=business.id, customer=customer, channel="email", address=who.email))
    if note not in customer.note:
        customer.note = f"{customer.note}\n{note}".strip()


def _appointment(booking: Booking, customer: Customer, now: datetime) -> Appointment:
    return Appointment(
        business_id=customer.business_id,
        customer=customer,
        status=booking.status,
        starts_at=booking.start,
        ends_at=booking.end,
        source="import",
        imported_start=None if booking.status == "cancelled" else booking.start,
        created_at=now,
        placed_at=now,
    )
