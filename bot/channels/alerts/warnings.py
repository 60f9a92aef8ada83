"""Telling the owners that the assistant is working without its model: a banner, and one alert."""

import logging
from datetime import datetime, time, timedelta
from functools import partial
from typing import Any, Literal

from sqlalchemy.orm import Session

from bot.channels.alerts.attempts import RETRY_FOR, RETRY_SECONDS, Sender, attempt
from bot.channels.alerts.preferences import preferences_of
from bot.channels.alerts.wording import translator_of
from bot.channels.email.channel import Email
from bot.channels.state import recall, remember
from bot.channels.telegram.channel import Telegram
from bot.core.app import App
from bot.core.jobs.job import Job
from business.businesses import Business, lock_business
from business.users import User, team

log = logging.getLogger(__name__)

Trouble = Literal[
    "business_budget", "customer_budget", "model_down", "no_credit", "key_refused", "tool_rejected"
]
MODEL_WARNING_LASTS = timedelta(hours=1)


def warn_owners(app: App, business_id: int, warning: Trouble) -> None:
    """Does nothing while the same warning stands. One about a budget stands until midnight."""
    with app.transaction() as tx:
        business = lock_business(tx.session, business_id)
        if warning in business.warnings_at(tx.now):
            return
        zone = business.settings.zone
        midnight = datetime.combine(tx.now.astimezone(zone).date() + timedelta(days=1), time(), zone)
        is_outage = warning in ("model_down", "no_credit", "key_refused")
        until = tx.now + MODEL_WARNING_LASTS if is_outage else midnight
        business.warnings = business.warnings | {warning: until.isoformat()}
        tx.enqueue(Job(f"warn_of_{warning}", business_id))
    log.warning("The owners of %s are warned: %s", business.slug, warning)


def send_warning(warning: Trouble, app: App, business_id: int) -> None:
    """Tell each owner once by each of their channels, and come back for those that fail for now."""
    with app.read() as session:
        business = session.get_one(Business, business_id)
        owners = [user for user in team(session, business) if user.role == "owner"]
        due = [
            (user.id, channel, send)
            for user in owners
            for channel, send in _senders(app, session, business, user, warning).items()
        ]
    # A warning is known by when it ends, so a later one of the same kind starts afresh.
    where, until = (app, business_id, f"warning:{warning}"), business.warnings.get(warning)
    before = recall(*where)
    fresh: dict[str, Any] = {"until": until, "since": app.clock().isoformat(), "told": []}
    progress = before.value if before and before.value["until"] == until else fresh
    try_again = False
    for user_id, channel, send in due:
        if [user_id, channel] not in progress["told"]:
            outcome = attempt(app, user_id, channel, send)
            try_again |= outcome.try_again
            progress["told"] += [] if outcome.try_again else [[user_id, channel]]
            remember(*where, **progress)
    if try_again and app.clock() - datetime.fromisoformat(progress["since"]) < RETRY_FOR:
        with app.transaction() as tx:
            tx.enqueue(Job(f"warn_of_{warning}", business_id, RETRY_SECONDS))


def _senders(
    app: App, session: Session, business: Business, user: User, warning: Trouble
) -> dict[str, Sender]:
    wants, translator = preferences_of(session, user), translator_of(business, user)
    text, senders = translator.say(f"warnings.{warning}"), dict[str, Sender]()
    if wants.by_telegram and wants.telegram_id and (telegram := Telegram.open(app, business)):
        senders["telegram"] = partial(telegram.send_alert, wants.telegram_id, text)
    if wants.by_email and (email := Email.open(app, business)):
        senders["email"] = partial(email.send_plain, user.email, translator.say("warnings.subject"), text)
    return senders
