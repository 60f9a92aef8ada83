"""The dashboard's chat page and the terminal chat, which read the replies from their rows."""

from sqlalchemy.orm import Session

from bot.channels.base import Channel, Piece, SendPlan, Sent
from bot.conversations.messages import Message


class Web(Channel):
    name = "web"
    title = "The chat page"

    def plan(self, session: Session, message: Message) -> SendPlan:
        return SendPlan([])

    def send(self, message: Message, piece: Piece) -> Sent:
        raise AssertionError("A web message has no pieces.")
