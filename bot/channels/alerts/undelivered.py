"""Telling someone who answered a customer from Telegram that their reply failed, or is held."""

from functools import partial

from sqlalchemy.orm import Session

from bot.channels.alerts.attempts import RETRY_FOR, attempt
from bot.channels.alerts.preferences import SentAlert, preferences_of
from bot.channels.alerts.wording import customer_label, cut, translator_of
from bot.channels.delivery.failures import TOLD_ON_TELEGRAM
from bot.channels.telegram.channel import Telegram
from bot.conversations.chats import lock_chat
from bot.conversations.messages import Message, in_status
from bot.core.app import App


def report_undelivered(app: App, chat_id: int) -> bool:
    """Report each of the chat's replies once. Returns whether a report is left to try again."""
    with app.read() as session:
        stopped = [*in_status(session, chat_id, "failed"), *in_status(session, chat_id, "held")]
        reports = [
            (reply, *report)
            for reply in stopped
            if reply.details.get(TOLD_ON_TELEGRAM, reply.status) != reply.status
            and (report := _word_report(app, session, reply))
        ]
    try_again = False
    for reply, telegram, to, text in reports:
        assert reply.user_id
        outcome = attempt(app, reply.user_id, "telegram", partial(telegram.send_alert, to, text))
        if outcome.try_again and app.clock() - (reply.chat.alerted_at or reply.at) < RETRY_FOR:
            try_again = True
        else:
            _record(app, reply, outcome.reference)
    return try_again


def _word_report(app: App, session: Session, reply: Message) -> tuple[Telegram, str, str] | None:
    """The bot, the writer's account there and the text. None if they can no longer be told there."""
    user, business = reply.user, reply.chat.business
    to = user and not user.removed_at and preferences_of(session, user).telegram_id
    if not (user and to and (telegram := Telegram.open(app, business))):
        return None
    translator, has_failed = translator_of(business, user), reply.status == "failed"
    paragraphs = [
        translator.say(
            "alerts.not_delivered" if has_failed else "alerts.held",
            customer=customer_label(translator, reply.chat),
        ),
        f"“{cut(reply.text)}”",
        reply.failure_reason if has_failed else "",
    ]
    return telegram, to, "\n\n".join(filter(None, paragraphs))


def _record(app: App, reply: Message, reference: str) -> None:
    with app.transaction() as tx:
        chat = lock_chat(tx.session, reply.chat_id)
        stored = tx.session.get_one(Message, reply.id)
        stored.details = stored.details | {TOLD_ON_TELEGRAM: reply.status}
        if reference:
            # It can be replied to like any alert. It is also the failure's own, unless there is other news.
            has_news = chat.last_inbound_at and chat.last_inbound_at > reply.at
            alerted_at = reply.at if has_news else chat.alerted_at or reply.at
            alert = SentAlert(business_id=chat.business_id, chat_id=chat.id, user_id=reply.user_id)
            alert.channel, alert.alerted_at, alert.reference = "telegram", alerted_at, reference
            tx.session.add(alert)
