"""Warning the owners that the assistant is working without its model: a banner, and one alert."""

import logging
from datetime import datetime, time, timedelta
from typing import Literal

from bot.channels.alerts.team import notify_team, retry_later
from bot.channels.alerts.wording import Alert
from bot.core.app import App
from bot.core.jobs.job import Job, JobName
from bot.language.translator import Translator
from business.businesses import Business, lock_business

log = logging.getLogger(__name__)

Trouble = Literal[
    "business_budget", "customer_budget", "model_down", "no_credit", "key_refused", "tool_rejected"
]
MODEL_WARNING_LASTS = timedelta(hours=1)
_JOBS: dict[Trouble, JobName] = {
    "business_budget": "warn_of_business_budget",
    "customer_budget": "warn_of_customer_budget",
    "model_down": "warn_of_model_down",
    "no_credit": "warn_of_no_credit",
    "key_refused": "warn_of_key_refused",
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
        is_outage = warning in ("model_down", "no_credit", "key_refused")
        until = tx.now + MODEL_WARNING_LASTS if is_outage else midnight
        business.warnings = business.warnings | {warning: until.isoformat()}
        tx.enqueue(Job(_JOBS[warning], business_id))
    log.warning("The owners of %s are warned: %s", business.slug, warning)


def send_warning(warning: Trouble, app: App, business_id: int) -> None:
    def compose(translator: Translator) -> Alert:
        return Alert(translator.say("warnings.subject"), translator.say(f"warnings.{warning}"))

    with app.read() as session:
        business = session.get_one(Business, business_id)
    until = business.warnings.get(warning)
    if notify_team(app, business, compose, topic=f"warning:{warning}", occasion=until, owners_only=True):
        retry_later(app, _JOBS[warning], business_id)
