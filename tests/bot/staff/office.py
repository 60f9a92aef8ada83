"""The test clinic, with an owner, a member of staff and a customer who has written."""

from datetime import datetime

from sqlalchemy import select

from bot.appointments.staff import StaffActions
from bot.conversations.messages import Message
from bot.staff import approvals
from bot.staff.execution import StaffPlan
from bot.staff.registry import staff_host
from business.calendar import waitlist
from business.calendar.tables import Appointment
from business.calendar.visits import Visit, wanted_parts
from business.tokens import add_token, revoke_tokens
from business.when import When
from tests.dashboard.chats import customer_says, stored_chat
from tests.dashboard.support import add_login
from tests.support import NEW_YORK, add_business


def at(day, hour, minute=0):
    return datetime(2027, 3, day, hour, minute, tzinfo=NEW_YORK)


class Office:
    def __init__(self, app, **settings):
        self.app, self.business = app, add_business(app, **settings)
        self.owner = add_login(app, self.business, "owner@example.com", "owner", "Olivia")
        self.staff = add_login(app, self.business, "staff@example.com", "staff", "Sam")
        self.chat_id, self.maria = self.customer("Maria Silva")

    def customer(self, name, text="Hello"):
        chat_id = customer_says(self.app, self.business, name, text)
        return chat_id, stored_chat(self.app, chat_id).customer.id

    def book(self, start, customer_id=None, service="Cleaning", person="Ana", status="booked"):
        with self.app.transaction() as tx:
            actions = StaffActions(self.app, self.business, self.staff, tell=False, within=tx)
            booked = actions.create(customer_id or self.maria, [service], start, person=person).appointment
            booked.status = status
        return booked.id

    def join_waitlist(self, day):
        visit = Visit(wanted_parts(self.business.settings, ["Cleaning"], "Ana"), self.maria)
        with self.app.transaction() as tx:
            waitlist.join(tx.session, self.business, visit, When(day), tx.now)

    def call(self, tool, user=None, **arguments):
        return staff_host(self.app, self.business, user or self.staff).call(tool, arguments)

    def read(self, tool, user=None, **arguments):
        result = self.call(tool, user, **arguments)
        assert not result.is_error, result.text
        return result.text

    def refusal(self, tool, user=None, **arguments):
        result = self.call(tool, user, **arguments)
        assert result.is_error, (tool, arguments, result)
        return result.text

    def card(self, tool, user=None, **arguments):
        plan = self.call(tool, user, **arguments)
        assert isinstance(plan, StaffPlan), plan
        return approvals.propose(self.app, self.business, user or self.staff, plan, "panel")

    def approve(self, card, user=None):
        return approvals.approve(self.app, self.business, user or self.staff, card.id)

    def token(self, user, **options):
        with self.app.transaction() as tx:
            return add_token(tx.session, user, tx.now, **options)[1]

    def revoke_tokens(self, user):
        with self.app.transaction() as tx:
            revoke_tokens(tx.session, user)

    def rows(self, table, **where):
        with self.app.read() as session:
            return session.scalars(select(table).filter_by(**where).order_by(table.id)).all()

    def appointments(self):
        return [(one.starts_at, one.parts[0].person.name, one.status) for one in self.rows(Appointment)]

    def sent(self):
        return [message.text for message in self.rows(Message, direction="out")]
