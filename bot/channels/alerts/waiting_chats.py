"""Alerts about a chat: that it needs a person, or that a reply written on Telegram did not go."""

from datetime import datetime, timedelta

from sqlalchemy import select
from sqlalchemy.orm import Session

from bot.channels.alerts.preferences import SentAlert, preferences_of
from bot.channels.alerts.team import RETRY_SECONDS, Route, routes_to, send_alert
from bot.channels.alerts.wording import Alert, alert_reason, chat_alert, customer_label, cut, paragraphs
from bot.channels.telegram.channel import Telegram
from bot.conversations.chats import Chat, lock_chat
from bot.conversations.messages import Message, in_status
from bot.core.app import App, Transaction
from bot.core.jobs.job import Job
from business.users import User, team

IN_CONVERSATION_FOR = timedelta(minutes=10)


def send_alerts(app: App, chat_id: int) -> None:
    """Send the alerts that are due about a chat, and schedule a retry of those that could not go yet."""
    if _report_undelivered(app, chat_id) | _alert_team(app, chat_id):
        app.enqueue(Job("alert_staff", chat_id, RETRY_SECONDS))


def _alert_team(app: App, chat_id: int) -> bool:
    """Tell the chat's owner, or else everyone, that it needs a reply. Return whether to try again."""
    with app.read() as session:
        chat = session.get(Chat, chat_id)
        if not (chat and chat.waiting_since and (alerted_at := chat.alerted_at)):
            return False
        sent = select(SentAlert.user_id, SentAlert.channel).filter_by(chat_id=chat_id, alerted_at=alerted_at)
        already = {(user_id, channel) for user_id, channel in session.execute(sent)}
        due = [
            (route, chat_alert(app, session, route.translator, chat, route.channel.name))
            for route in routes_to(app, session, chat.business, _recipients(session, chat))
            if (route.user.id, route.channel.name) not in already
        ]
        needs_no_email = chat.owner_id if _owner_is_chatting(session, chat, app.clock()) else None

    try_again = False
    for route, alert in due:
        if route.channel.name == "email" and route.user.id == needs_no_email:
            continue
        outcome = send_alert(route, alert, alerted_at)
        try_again |= outcome.status == "waiting"
        if outcome.status == "sent":
            with app.transaction() as tx:
                _record_sent(tx, chat, route, alerted_at, outcome.reference)
        elif route.user.id == needs_no_email:
            needs_no_email = None  # Telegram failed, so the email is all that they get
    return try_again


def _recipients(session: Session, chat: Chat) -> list[User]:
    if not chat.owner or chat.reason == "emergency":
        return team(session, chat.business)
    latest = select(Message).filter_by(chat_id=chat.id).order_by(Message.id.desc()).limit(1)
    last = session.scalars(latest).one()
    took_it_just_now = last.kind == "event" and last.text == "claimed"
    return [] if took_it_just_now else [chat.owner]


def _owner_is_chatting(session: Session, chat: Chat, now: datetime) -> bool:
    """Whether the owner has just replied. A mail for each line would bury the ones that matter."""
    replies = select(Message.id).filter_by(chat_id=chat.id, direction="out", user_id=chat.owner_id)
    recent = replies.where(Message.at > now - IN_CONVERSATION_FOR).limit(1)
    return alert_reason(session, chat) == "yours" and session.scalar(recent) is not None


def _report_undelivered(app: App, chat_id: int) -> bool:
    """Tell whoever replied from Telegram that the reply failed or is held. Return whether to try again."""
    with app.read() as session:
        due = [
            (reply, route, _undelivered_alert(route, reply))
            for reply in [*in_status(session, chat_id, "failed"), *in_status(session, chat_id, "held")]
            if reply.details.get("told_on_telegram", reply.status) != reply.status
            and (route := _route_to_writer(app, session, reply))
        ]
    try_again = False
    for reply, route, alert in due:
        outcome = send_alert(route, alert, reply.chat.alerted_at or reply.at)
        if outcome.status == "waiting":
            try_again = True
            continue
        with app.transaction() as tx:
            chat, stored = lock_chat(tx.session, chat_id), tx.session.get_one(Message, reply.id)
            stored.details = stored.details | {"told_on_telegram": reply.status}
            if outcome.status == "sent":
                # It also counts as the alert about the failure, unless the customer has written since.
                has_news = chat.last_inbound_at and chat.last_inbound_at > reply.at
                alerted_at = reply.at if has_news else chat.alerted_at or reply.at
                _record_sent(tx, chat, route, alerted_at, outcome.reference)
    return try_again


def _route_to_writer(app: App, session: Session, reply: Message) -> Route | None:
    """Their Telegram, even if they have turned alerts off there, as this answers what they wrote."""
    user, telegram = reply.user, Telegram.open(app, reply.chat.business)
    if telegram and user and not user.removed_at and (address := preferences_of(session, user).telegram_id):
        return Route(user, telegram, address)
    return None


def _undelivered_alert(route: Route, reply: Message) -> Alert:
    translator, has_failed = route.translator, reply.status == "failed"
    key = "alerts.not_delivered" if has_failed else "alerts.held"
    headline = translator.say(key, customer=customer_label(translator, reply.chat))
    why = reply.failure_reason if has_failed else ""
    return Alert(headline, paragraphs(headline, f"“{cut(reply.text)}”", why))


def _record_sent(tx: Transaction, chat: Chat, route: Route, alerted_at: datetime, reference: str) -> None:
    sent = SentAlert(business_id=chat.business_id, chat_id=chat.id, user_id=route.user.id)
    sent.channel, sent.alerted_at, sent.reference = route.channel.name, alerted_at, reference
    tx.session.add(sent)
