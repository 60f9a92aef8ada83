"""The business's side of a channel, with the test in the assistant's place."""

import threading
from contextlib import contextmanager
from pathlib import Path

import pytest
from sqlalchemy import select
from sqlalchemy.orm import selectinload, undefer

from bot.channels.health import channel_health, check_channels
from bot.channels.media.attachments import attach_file, fetch_files, prepare_inbound
from bot.channels.registry import open_channel
from bot.channels.sending import deliver, retry
from bot.conversations import outbox
from bot.conversations.chats import Chat, lock_chat
from bot.conversations.files import Attachment
from bot.conversations.handoffs import Handoff
from bot.conversations.messages import Choice, Message, unanswered
from bot.handlers import NOTICE_RULES
from tests.support import add_business

PAYLOADS = Path(__file__).parent / "payloads"
PUBLIC_URL = "https://desk.example.com"
WHEN = "Tuesday, March 2 at 3:00 PM"


def choices(*labels):
    return [Choice(label, "say") for label in labels]


class Crash(BaseException):
    pass


@contextmanager
def crash_in_send(kind, *, after):
    """The block must send on this kind of channel, and dies there, before the request or after it."""

    def send(channel, message, piece):
        if after:
            real(channel, message, piece)
        raise Crash

    real = kind.send
    with pytest.MonkeyPatch.context() as patch, pytest.raises(Crash):
        patch.setattr(kind, "send", send)
        yield


class Office:
    def __init__(self, app, clock):
        self.app, self.clock = app, clock
        self.business = add_business(app)

    def change_settings(self, **changes):
        self.business = add_business(self.app, **changes)

    def channel(self, name):
        return open_channel(self.app, self.business, name)

    def health(self, name):
        (health,) = [each for each in channel_health(self.app, self.business) if each.channel == name]
        return " ".join(finding.text for finding in health.findings)

    def approve_templates(self, whatsapp):
        channel = self.channel("whatsapp")
        channel.submit_templates()
        whatsapp.review_templates()
        channel.refresh_templates()

    def poll_once(self, name):
        stopping = threading.Event()
        self.channel(name).poll(stopping, stopping.set)

    def rows(self, query):
        with self.app.read() as session:
            return session.scalars(query).all()

    @property
    def chat(self):
        """The one that was last written in."""
        return self.rows(
            select(Chat).join(Message, Message.chat_id == Chat.id).order_by(Message.id.desc()).limit(1)
        )[0]

    def messages(self, direction):
        files = selectinload(Message.attachments).options(undefer(Attachment.data))
        return self.rows(select(Message).filter_by(direction=direction).options(files).order_by(Message.id))

    @property
    def inbound(self):
        return self.messages("in")

    @property
    def outbound(self):
        return self.messages("out")

    @property
    def handoffs(self):
        return self.rows(select(Handoff).order_by(Handoff.id))

    def jobs(self, name):
        return [job for job in self.app.queue.jobs if job.name == name]

    def prepare(self):
        prepare_inbound(self.app, self.chat.id)
        return self.inbound[-1]

    def fetch_waiting_files(self):
        """Run the worker's check and the fetches that it causes. Returns the last message's file."""
        check_channels(self.app, self.business.id)
        for job in self.jobs("fetch_files"):
            fetch_files(self.app, job.subject)
        return self.inbound[-1].attachments[0]

    def queue(self, text, options=(), file=None, **columns):
        chat_id = self.chat.id
        with self.app.transaction() as tx:
            for message in unanswered(tx.session, chat_id):
                message.status = "handled"
            message = outbox.send(tx, lock_chat(tx.session, chat_id), text, options, **columns)
            if file:
                attach_file(tx, message, *file)

    def reply(self, text, options=(), file=None):
        self.queue(text, options, file)
        return self.deliver()

    def notify(self, template="reminder", labels=("Confirm", "Reschedule", "Cancel"), wait=True):
        chat_id = self.chat.id
        with self.app.transaction() as tx:
            chat, text = lock_chat(tx.session, chat_id), f"Your Cleaning is on {WHEN}."
            outbox.notify(tx, chat, text, choices(*labels), template=template, service="Cleaning", when=WHEN)
        return self.deliver(wait)

    def retry(self, message):
        with self.app.transaction() as tx:
            chat = lock_chat(tx.session, message.chat_id)
            retry(tx, chat, tx.session.get_one(Message, message.id))
        return self.deliver()

    def crash_while_delivering(self, kind, *, after):
        """The worker dies, and its jobs are lost."""
        with crash_in_send(kind, after=after):
            deliver(self.app, self.chat.id, NOTICE_RULES)
        self.app.queue.jobs.clear()

    def deliver(self, wait=True):
        """Run the delivery jobs, moving the clock on to those that are delayed. Returns the last message."""
        while due := [job for job in self.jobs("deliver") if wait or not job.delay]:
            job = min(due, key=lambda job: job.delay)
            self.app.queue.jobs.remove(job)
            self.clock.advance(seconds=job.delay)
            deliver(self.app, job.subject, NOTICE_RULES)
        return self.outbound[-1] if self.outbound else None
