"""A calendar whose customers can be written to. Their channel is the web chat, which needs no provider."""

from itertools import count

from bot.appointments.reminders import send_reminders
from bot.appointments.staff import StaffActions
from bot.appointments.subscriptions import read_calendar, watch_calendars
from bot.appointments.waitlist_offers import offer_freed_times, watch_waitlist
from bot.channels.sending import deliver
from bot.conversations.chats import Chat, chat_at
from bot.conversations.messages import Message
from bot.handlers import NOTICE_RULES, review_notices
from business.customers import add_address
from tests.business.calendar.salon import Salon

JOBS = {"offer_freed_times": offer_freed_times, "read_calendar": read_calendar}


class Front(Salon):
    def __init__(self, app, **settings):
        super().__init__(app, **{"staff": [{"name": "Ana"}]} | settings)
        self._addresses = count()

    @property
    def staff(self):
        return StaffActions(self.app, self.business, None)

    def writer(self, name="Maria", language="en", channel="web"):
        """A customer who has a chat."""
        with self.app.transaction() as tx:
            business = tx.session.merge(self.business)
            where = (tx.session, business, channel, f"address-{next(self._addresses)}")
            address = add_address(*where, name=name, phone=None, now=tx.now)
            chat_at(tx, business, address).language = language
            return address.customer_id

    def chat(self, customer_id):
        return next(chat for chat in self.rows(Chat) if chat.address.customer_id == customer_id)

    def sent(self, customer_id, template=None):
        messages = self.rows(Message, chat_id=self.chat(customer_id).id, direction="out")
        return [message for message in messages if template in (None, message.details.get("template"))]

    def deliver(self, customer_id):
        """What a worker does with their unsent messages: sweep the held ones, and send the queued."""
        review_notices(self.app, self.business)
        deliver(self.app, self.chat(customer_id).id, NOTICE_RULES)

    def update(self, row, **values):
        with self.app.transaction() as tx:
            stored = tx.session.get_one(type(row), row.id)
            for name, value in values.items():
                setattr(stored, name, value)
        return stored

    def sweep(self, when=None):
        """Run the sweeps and the chores that they enqueue. Returns those chores' names."""
        if when:
            self.app.clock.now = self.at(when)
        self.app.queue.jobs.clear()
        for chore in (review_notices, send_reminders, watch_waitlist, watch_calendars):
            chore(self.app, self.business)
        jobs = [job for job in self.app.queue.jobs if job.name in JOBS]
        for job in jobs:
            JOBS[job.name](self.app, job.subject)
        return [job.name for job in jobs]
