"""What an alert says."""

from dataclasses import dataclass
from datetime import timedelta

from sqlalchemy.orm import Session

from bot.conversations.chats import Chat
from bot.conversations.handoffs import open_handoffs
from bot.conversations.messages import history
from bot.core.app import App
from bot.language.translator import Translator
from business.businesses import Business
from business.users import User

MAX_QUOTE = 400  # four of them, in emoji, still fit one Telegram message
MESSAGES_QUOTED = 3


@dataclass(frozen=True)
class Alert:
    subject: str
    """Only email shows it."""
    text: str


def paragraphs(*texts: str | None) -> str:
    return "\n\n".join(filter(None, texts))


def translator_of(business: Business, user: User) -> Translator:
    return Translator(business.settings, user.language or business.settings.languages[0])


def customer_label(translator: Translator, chat: Chat) -> str:
    """The customer's name, or a number if the business keeps customers' words out of alerts."""
    name = " ".join(chat.customer.name.split()) if translator.settings.handoff.quote_in_alerts else ""
    return name or translator.say("alerts.customer", number=chat.id)


def alert_reason(session: Session, chat: Chat) -> str:
    """Why staff are alerted now. In a chat that someone has taken, mostly just that the customer wrote."""
    if chat.state != "staff" or chat.reason == "emergency":
        return chat.reason or "waiting"
    latest = history(session, chat.id, 1)
    has_failed = any(each.status == "failed" or each.details.get("unconfirmed") for each in latest)
    return "delivery_failed" if has_failed else "yours"


def chat_alert(app: App, session: Session, translator: Translator, chat: Chat, channel: str) -> Alert:
    """The alert about a chat that is waiting for a person."""
    reason, public_url = alert_reason(session, chat), app.config.public_url(chat.business.slug)
    headline = translator.say(f"alerts.{reason}", customer=customer_label(translator, chat))
    minutes = (app.clock() - (chat.waiting_since or app.clock())) // timedelta(minutes=1)
    text = paragraphs(
        headline,
        translator.say("alerts.waited", minutes=minutes) if minutes > 0 else "",
        *(_quotes(session, chat, reason) if translator.settings.handoff.quote_in_alerts else []),
        public_url and f"{public_url}/chats/{chat.id}",
        translator.say("alerts.reply_here" if channel == "telegram" else "alerts.mail_footer"),
    )
    return Alert(f"[{translator.settings.name}] {headline}", text)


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
