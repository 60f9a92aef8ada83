"""A calendar to book on, with each call in a transaction of its own."""

from contextlib import contextmanager
from datetime import datetime

import pytest
from sqlalchemy import select

from business.calendar import blocks, booking, waitlist
from business.calendar.conflicts import Checker, upcoming_appointments
from business.calendar.refusals import Refused
from business.calendar.search import free_times
from business.calendar.visits import Visit, moved_visit, wanted_parts
from business.customers import add_customer
from business.when import When
from tests.support import add_business
from tools.host import ToolContext
from tools.plans import carry_out, pending_proposal


@contextmanager
def refused(code):
    with pytest.raises(Refused) as raised:
        yield
    assert raised.value.code == code


class Salon:
    """Times are written "03-02 10:00", in 2027 and in the business's zone. The 1st of March is a Monday."""

    def __init__(self, app, **settings):
        self.app = app
        self._settings = {}
        self.configure(**settings)

    def configure(self, **settings):
        self._settings |= settings
        self.business = add_business(self.app, **self._settings)

    def at(self, when):
        if isinstance(when, datetime):
            return when
        return datetime.fromisoformat(f"2027-{when}").replace(tzinfo=self.business.settings.zone)

    def do(self, action, *arguments, **options):
        """Call a function that takes the session and the business."""
        with self.app.transaction() as tx:
            return action(tx.session, self.business, *arguments, **options)

    def rows(self, table, **filters):
        with self.app.read() as session:
            return session.scalars(select(table).filter_by(**filters).order_by(table.id)).all()

    def customer(self, name="Maria", phone=""):
        return self.do(add_customer, name, phone, self.app.clock()).id

    def visit(self, *services, person="", variants=(), customer=None, **fields):
        parts = wanted_parts(self.business.settings, services or ["Cleaning"], person, variants)
        return Visit(parts, customer, **fields)

    def as_customer(self, customer, action, *arguments, **options):
        """Call a function that takes a `ToolContext`."""
        with self.app.transaction() as tx:
            context = ToolContext(tx.session, self.business, customer, self.app.clock(), "en")
            return action(context, *arguments, **options)

    def confirm(self, customer):
        """Say yes to the customer's open card."""
        return self.as_customer(
            customer, lambda context: carry_out(context, pending_proposal(context.session, customer))
        )

    def conflicts(self):
        def find(session, business):
            coming = upcoming_appointments(session, business, self.app.clock())
            return [one.reasons for one in Checker(session, business).conflicts(coming, self.app.clock())]

        return self.do(find)

    def book(self, when, *services, customer=None, **fields):
        visit = self.visit(*services, customer=customer or self.customer(), **fields)
        return self.do(booking.book, visit, self.at(when), self.app.clock())

    def hold(self, when, *services, customer, **fields):
        visit = self.visit(*services, customer=customer, **fields)
        return self.do(booking.hold_all, [(visit, self.at(when))], self.app.clock(), minutes=10)[0]

    def move(self, appointment, when, person="", by_staff=False):
        visit = moved_visit(self.business.settings, appointment, person, by_staff=by_staff)
        return self.do(booking.book, visit, self.at(when), self.app.clock())

    def cancel(self, appointment, by_staff=False):
        customer_id = None if by_staff else appointment.customer_id
        return self.do(booking.cancel_all, [appointment.id], self.app.clock(), customer_id=customer_id)[0]

    def block(self, start, end, person=""):
        return self.do(blocks.block_time, self.at(start), self.at(end), person=person)

    def wait(self, customer, day, *services, times=None, **fields):
        when = When(day and self.at(day).date(), **times or {})
        return self.do(
            waitlist.join, self.visit(*services, customer=customer, **fields), when, self.app.clock()
        )

    def starts(self, day, visit):
        with self.app.read() as session:
            return free_times(session, self.business, visit, When(self.at(day).date()), self.app.clock())

    def free(self, day, *services, **fields):
        return [f"{start:%H:%M}" for start in self.starts(day, self.visit(*services, **fields))]
