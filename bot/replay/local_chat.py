"""A customer on the `web` channel whose turns run in this process: replay, and the terminal chat."""

import uuid

from sqlalchemy import select

from bot.agent.run import run_turns
from bot.agent.worker_context import WorkerContext
from bot.channels.sending import deliver
from bot.conversations.chats import TEST_CHANNEL
from bot.conversations.messages import Message
from bot.conversations.receive import Incoming, receive
from business.businesses import Business


class LocalChat:
    def __init__(self, worker: WorkerContext, business: Business, name: str) -> None:
        self._worker = worker
        self._business = business
        self._name = name
        self._address = uuid.uuid4().hex[:12]
        self._chat_id = 0
        self._last_seen = 0

    def say(self, text: str) -> Message:
        """Each text is a turn of its own, with no waiting for more."""
        app = self._worker.app
        incoming = Incoming(TEST_CHANNEL, self._address, uuid.uuid4().hex, text, name=self._name)
        message = receive(app, self._business.id, incoming)
        assert message
        self._chat_id = message.chat_id
        run_turns(self._worker, self._chat_id, patient=False)
        deliver(app, self._chat_id, rules={})  # a turn queues replies, never notices
        return message

    def new_replies(self) -> list[Message]:
        outbound = select(Message).filter_by(chat_id=self._chat_id, direction="out").order_by(Message.id)
        with self._worker.app.read() as session:
            replies = list(session.scalars(outbound.where(Message.id > self._last_seen)))
        self._last_seen = replies[-1].id if replies else self._last_seen
        return replies
