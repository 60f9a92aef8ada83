"""The "alert_staff" job."""

from datetime import datetime, timedelta
from functools import partial

from sqlalchemy import select
from sqlalchemy.orm import Session

from bot.channels.alerts.attempts import RETRY_FOR, RETRY_SECONDS, Sender, attempt
from bot.channels.alerts.preferences import SentAlert, preferences_of
from bot.channels.alerts.undelivered import report_undelivered
from bot.channels.alerts.wording import Alert, alert_reason, translator_of, word_alert
from bot.channels.email.channel import Email
from bot.channels.telegram.channel import Telegram
from bot.conversations.chats import Chat
from bot.conversations.messages import Message
from bot.core.app import App
from bot.core.jobs.job import Job
from bot.language.translator import Translator
from business.users import User, team

IN_CONVERSATION_FOR = timedelta(minutes=10)


def send_alerts(app: App, chat_id: int) -> None:
    """Send what is due about a chat, and come back for whatever could not be sent yet."""
    if report_undelivered(app, chat_id) | _alert_team(app, chat_id):
        with app.transaction() as tx:
            tx.enqueue(Job("alert_staff", chat_id, RETRY_SECONDS))


def _alert_team(app: App, chat_id: int) -> bool:
    """Tell the chat's owner, or else everyone, that it needs a reply. Nobody is told the same thing twice.

    Returns whether an alert is left to try again.
    """
    with app.read() as session:
        chat = session.get(Chat, chat_id)
        if not (chat and chat.waiting_since and chat.alerted_at):
            return False
        alerted_at = chat.alerted_at
        sent = select(SentAlert.user_id, SentAlert.channel).filter_by(chat_id=chat_id, alerted_at=alerted_at)
        already = {(user_id, channel) for user_id, channel in session.execute(sent)}
        due = [
            (
                user.id,
                _senders(app, session, chat, user),
                _is_in_conversation(session, chat, user, app.clock()),
            )
            for user in _recipients(session, chat)
        ]

    try_again = False
    for user_id, senders, spare_the_email in due:
        for channel, send in senders.items():
            if (user_id, channel) in already or (channel == "email" and spare_the_email):
                continue
            outcome = attempt(app, user_id, channel, send)
            try_again |= outcome.try_again
            spare_the_email &= outcome.was_sent  # if Telegram fails, the email is all that they get
            if outcome.was_sent:
                record = SentAlert(business_id=chat.business_id, chat_id=chat_id, user_id=user_id)
                record.channel, record.alerted_at, record.reference = channel, alerted_at, outcome.reference
                with app.transaction() as tx:
                    tx.session.add(record)
    return try_again and app.clock() - alerted_at < RETRY_FOR


def _recipients(session: Session, chat: Chat) -> list[User]:
    if not chat.owner or chat.reason == "emergency":
        return team(session, chat.business)
    latest = select(Message).filter_by(chat_id=chat.id).order_by(Message.id.desc()).limit(1)
    last = session.scalars(latest).one()
    took_it_just_now = last.kind == "event" and last.text == "claimed"
    return [] if took_it_just_now else [chat.owner]


def _senders(app: App, session: Session, chat: Chat, user: User) -> dict[str, Sender]:
    wants, translator, now = preferences_of(session, user), translator_of(chat.business, user), app.clock()
    alert = word_alert(session, translator, chat, now, app.config.public_url(chat.business.slug))
    senders: dict[str, Sender] = {}
    if wants.by_telegram and wants.telegram_id and (telegram := Telegram.open(app, chat.business)):
        senders["telegram"] = partial(_by_telegram, telegram, wants.telegram_id, translator, alert)
    if wants.by_email and (email := Email.open(app, chat.business)):
        senders["email"] = partial(_by_email, email, user.email, translator, alert)
    return senders


def _is_in_conversation(session: Session, chat: Chat, user: User, now: datetime) -> bool:
    """A mail for each line of a live conversation would bury the ones that matter."""
    replies = select(Message.id).filter_by(chat_id=chat.id, direction="out", user_id=user.id)
    recent = replies.where(Message.at > now - IN_CONVERSATION_FOR).limit(1)
    is_routine = chat.owner_id == user.id and alert_reason(session, chat) == "yours"
    return is_routine and session.scalar(recent) is not None


def _by_telegram(telegram: Telegram, to: str, translator: Translator, alert: Alert) -> str:
    text = "\n\n".join([alert.headline, *alert.paragraphs, translator.say("alerts.reply_here")])
    return telegram.send_alert(to, text)


def _by_email(email: Email, to: str, translator: Translator, alert: Alert) -> None:
    text = "\n\n".join([alert.headline, *alert.paragraphs, translator.say("alerts.mail_footer")])
    email.send_plain(to, f"[{translator.settings.name}] {alert.headline}", text)
