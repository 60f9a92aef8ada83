"""Alerts that are about no chat: the model is not working, a mail was set aside, or a channel has stopped."""

import logging
from datetime import datetime, time, timedelta
from functools import partial
from typing import Literal

from bot.channels.alerts.team import RETRY_SECONDS, notify_team
from bot.channels.alerts.wording import Alert, paragraphs
from bot.channels.email.tables import mail_to_alert_of
from bot.channels.lockouts import lockouts
from bot.core.app import App
from bot.core.jobs.job import Job, JobName
from bot.language.translator import Translator
from business.businesses import Business, lock_business

log = logging.getLogger(__name__)

Trouble = Literal[
    "business_budget",
    "customer_budget",
    "model_down",
    "no_credit",
    "key_refused",
    "small_context",
    "tool_rejected",
]
MODEL_WARNING_LASTS = timedelta(hours=1)
WARNING_JOBS: dict[Trouble, JobName] = {
    "business_budget": "warn_of_business_budget",
    "customer_budget": "warn_of_customer_budget",
    "model_down": "warn_of_model_down",
    "no_credit": "warn_of_no_credit",
    "key_refused": "warn_of_key_refused",
    "small_context": "warn_of_small_context",
    "tool_rejected": "warn_of_tool_rejected",
}


def warn_owners(app: App, business_id: int, warning: Trouble) -> None:
    """Raise the banner and enqueue the alert, unless the same warning still stands."""
    with app.transaction() as tx:
        business = lock_business(tx.session, business_id)
        if warning in business.warnings_at(tx.now):
            return
        zone = business.settings.zone
        midnight = datetime.combine(tx.now.astimezone(zone).date() + timedelta(days=1), time(), zone)
        is_outage = warning in ("model_down", "no_credit", "key_refused", "small_context")
        until = tx.now + MODEL_WARNING_LASTS if is_outage else midnight
        business.warnings = business.warnings | {warning: until.isoformat()}
        tx.enqueue(Job(WARNING_JOBS[warning], business_id))
    log.warning("The owners of %s are warned: %s", business.slug, warning)


def send_warning(warning: Trouble, app: App, business_id: int) -> None:
    def compose(translator: Translator) -> Alert:
        return Alert(translator.say("warnings.subject"), translator.say(f"warnings.{warning}"))

    with app.read() as session:
        business = session.get_one(Business, business_id)
    until = business.warnings.get(warning)
    if notify_team(app, business, compose, topic=f"warning:{warning}", occasion=until, owners_only=True):
        app.enqueue(Job(WARNING_JOBS[warning], business_id, RETRY_SECONDS))


def alert_of_mail(app: App, business_id: int) -> None:
    """Tell the team that a mail which may be a customer's has been set aside."""

    def compose(translator: Translator) -> Alert:
        headline, public_url = translator.say("alerts.mail_set_aside"), app.config.public_url(business.slug)
        link = public_url and f"{public_url}/mail"
        return Alert(f"[{business.settings.name}] {headline}", paragraphs(headline, link))

    with app.read() as session:
        business, mail_id = session.get_one(Business, business_id), mail_to_alert_of(session, business_id)
    if mail_id and notify_team(app, business, compose, topic="alert:mail", occasion=mail_id):
        app.enqueue(Job("alert_of_mail", business_id, RETRY_SECONDS))


def alert_of_lockout(app: App, business_id: int) -> None:
    """Tell the team that a channel has stopped. It may be their only route, but a banner says it too."""

    def compose(title: str, translator: Translator) -> Alert:
        text = translator.say("warnings.locked_out", channel=title)
        public_url = app.config.public_url(business.slug)
        return Alert(business.settings.name, paragraphs(text, public_url and f"{public_url}/connections"))

    with app.read() as session:
        business = session.get_one(Business, business_id)
    try_again = False
    for title, since in lockouts(app, business).items():
        topic, occasion = f"alert:lockout:{title}", since.isoformat()
        try_again |= notify_team(app, business, partial(compose, title), topic=topic, occasion=occasion)
    if try_again:
        app.enqueue(Job("alert_of_lockout", business_id, RETRY_SECONDS))
