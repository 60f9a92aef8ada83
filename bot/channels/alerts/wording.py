"""What an alert says."""

from dataclasses import dataclass
from datetime import datetime

from sqlalchemy.orm import Session

from bot.conversations.chats import Chat
from bot.conversations.handoffs import open_handoffs
from bot.conversations.messages import history
from bot.language.translator import Translator
from business.businesses import Business
from business.users import User

MAX_QUOTE = 400  # four of them, in emoji, still fit one Telegram message
MESSAGES_QUOTED = 3


@dataclass(frozen=True)
class Alert:
    headline: str
    paragraphs: list[str]


def translator_of(business: Business, user: User) -> Translator:
    return Translator(business.settings, user.language or business.settings.languages[0])


def customer_label(translator: Translator, chat: Chat) -> str:
    """A business that keeps customers' words out of alerts keeps their names out too."""
    name = " ".join(chat.customer.name.split()) if translator.settings.handoff.quote_in_alerts else ""
    return name or translator.say("alerts.customer", number=chat.id)


def alert_reason(session: Session, chat: Chat) -> str:
    """Why staff are alerted now. In a chat that someone has taken, mostly just that the customer wrote."""
    if chat.state != "staff" or chat.reason == "emergency":
        return chat.reason or "waiting"
    latest = history(session, chat.id, 1)
    has_failed = any(each.status == "failed" or each.details.get("unconfirmed") for each in latest)
    return "delivery_failed" if has_failed else "yours"


def word_alert(session: Session, translator: Translator, chat: Chat, now: datetime, public_url: str) -> Alert:
    reason = alert_reason(session, chat)
    headline = translator.say(f"alerts.{reason}", customer=customer_label(translator, chat))
    paragraphs = []
    if minutes := int((now - (chat.waiting_since or now)).total_seconds() // 60):
        paragraphs.append(translator.say("alerts.waited", minutes=minutes))
    if translator.settings.handoff.quote_in_alerts:
        paragraphs += _quotes(session, chat, reason)
    if public_url:
        paragraphs.append(f"{public_url}/chats/{chat.id}")
    return Alert(headline, paragraphs)


def _quotes(session: Session, chat: Chat, reason: str) -> list[str]:
    """The handoff's summary while it is news, and what the customer has said since."""
    handoffs = [each for each in open_handoffs(session, chat.id) if each.reason in (chat.reason, reason)]
    said: list[str] = []
    for message in history(session, chat.id, 20):
        if message.author == "staff":
            said = []
            handoffs = [each for each in handoffs if each.opened_at > message.at]
        elif message.direction == "in" and chat.waiting_since:
            # Whatever opened the handoff came just before the wait began.
            said = [*said, message.text] if message.at > chat.waiting_since else [message.text]
    summary = handoffs[-1].summary if handoffs else ""
    quotes = [f"“{cut(text)}”" for text in said[-MESSAGES_QUOTED:] if text not in summary]
    return [cut(summary), *quotes] if summary else quotes


def cut(text: str) -> str:
    return text if len(text) <= MAX_QUOTE else text[:MAX_QUOTE] + "…"
