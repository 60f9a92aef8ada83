"""What the messaging stand-ins share: a customer's view of the chat, scripted failures, and webhooks."""

import threading
from collections import defaultdict, deque
from dataclasses import dataclass, field
from datetime import UTC, datetime
from urllib.parse import urlsplit

import httpx

from tests.standins.server import Standin
from tests.waiting import PATIENCE

LOST_REQUEST = "lost request"  # the connection drops, and nothing is sent
LOST_ANSWER = "lost answer"  # the message is sent, and then the connection drops


@dataclass
class Seen:
    """One message on a customer's screen."""

    id: str
    to: str
    text: str
    buttons: dict[str, str] = field(default_factory=dict)  # each label's payload
    files: list = field(default_factory=list)
    template: str = ""


def utf16_length(text):
    return len(text.encode("utf-16-le")) // 2


class Messenger(Standin):
    """Give it `point_at(app)`, then `say`, `tap`, `inbox` and `next_message` act as a customer would."""

    customer = None  # the default one

    def __init__(self, clock=None):
        super().__init__()
        self.clock = clock or (lambda: datetime.now(UTC))
        self.seen: list[Seen] = []
        self.failures = deque()  # what the next sends get instead of success
        self.lock = threading.RLock()
        self.target = None
        self.slug = "aurora"
        self._read = defaultdict(int)

    def point_at(self, target, slug="aurora"):
        """`target` is a Flask app, or the loopback address of a running server."""
        assert not isinstance(target, str) or urlsplit(target).hostname in ("127.0.0.1", "localhost")
        self.target, self.slug = target, slug
        return self

    def call_app(self, method, path, body=b"", headers=None):
        if isinstance(self.target, str):
            # It is plain HTTP, and loading certificates to verify would cost more than the request.
            url = self.target + path
            return httpx.request(method, url, content=body, headers=headers, timeout=PATIENCE, verify=False)
        with httpx.Client(transport=httpx.WSGITransport(self.target, raise_app_exceptions=False)) as client:
            return client.request(method, f"http://localhost{path}", content=body, headers=headers)

    def inbox(self, who=None):
        return [message for message in self.seen if message.to == str(who or self.customer)]

    def texts(self, who=None):
        return [message.text for message in self.inbox(who)]

    def next_message(self, who=None, timeout=PATIENCE):
        """Waits for the first message that this method has not yet returned."""
        who = str(who or self.customer)
        unread = self.wait_for(lambda: self.inbox(who)[self._read[who] :], timeout)
        self._read[who] += 1
        return unread[0]

    def button(self, label, who=None):
        """The latest message with such a button, and the button's payload."""
        offers = [message for message in self.inbox(who) if label in message.buttons]
        assert offers, f"No button says {label!r}. On screen: {self.inbox(who)[-2:]}"
        return offers[-1], offers[-1].buttons[label]
