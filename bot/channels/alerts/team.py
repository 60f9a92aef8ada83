"""Sending to the team: choosing each person's channels, sending one copy, and deciding whether to retry.

Every alert, warning and report goes through `routes_to` and `send_alert`. `notify_team` adds a record of who
has been told, for senders that have no table for that.
"""

import logging
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any, Literal

from sqlalchemy import update
from sqlalchemy.orm import Session

from bot.channels.alerts.preferences import AlertPreferences, preferences_of
from bot.channels.alerts.wording import Alert, translator_of
from bot.channels.base import ChannelError
from bot.channels.email.channel import Email
from bot.channels.state import read_fact, save_fact
from bot.channels.telegram.channel import Telegram
from bot.core.app import App
from bot.language.translator import Translator
from business.businesses import Business
from business.users import User, team

log = logging.getLogger(__name__)

RETRY_SECONDS = 60
RETRY_FOR = timedelta(minutes=30)


@dataclass(frozen=True)
class Route:
    """One way to reach one member of the team."""

    user: User
    channel: Telegram | Email
    address: str

    @property
    def translator(self) -> Translator:
        return translator_of(self.channel.business, self.user)


@dataclass(frozen=True)
class Outcome:
    status: Literal["sent", "waiting", "unconfirmed", "failed"]
    """With "waiting", the caller should try again."""
    reference: str = ""
    """How a reply to the alert is recognized, on a channel that takes replies."""


def routes_to(app: App, session: Session, business: Business, users: Iterable[User]) -> list[Route]:
    """The routes that these people have turned on and the business has set up. Telegram comes first."""
    telegram, email, routes = Telegram.open(app, business), Email.open(app, business), []
    for user in users:
        wants = preferences_of(session, user)
        if telegram and wants.by_telegram and wants.telegram_id:
            routes.append(Route(user, telegram, wants.telegram_id))
        if email and wants.by_email:
            routes.append(Route(user, email, user.email))
    return routes


def send_alert(route: Route, alert: Alert, since: datetime, *, at_most_once: bool = False) -> Outcome:
    """Make one attempt, outside any transaction. A failure is returned, so that other routes still go.

    Retries end RETRY_FOR after `since`. With `at_most_once`, an attempt that may have arrived is the last.
    """
    app, where = route.channel.app, (route.user.id, route.channel.name)
    try:
        return Outcome("sent", route.channel.send_alert(route.address, alert.subject, alert.text))
    except ChannelError as error:
        log.warning("Could not alert login %d by %s: %s", *where, error.code)
        if error.opt_out == "blocked":  # their account page then shows that Telegram is not linked
            app.execute(update(AlertPreferences).filter_by(user_id=route.user.id).values(telegram_id=None))
        if at_most_once and error.kind in ("unlikely", "unknown"):
            return Outcome("unconfirmed")
        may_retry = error.kind != "permanent" and app.clock() - since < RETRY_FOR
        return Outcome("waiting" if may_retry else "failed")
    except Exception as error:  # such as an address that the mail library rejects
        log.error("Alerting login %d by %s raised %s", *where, type(error).__name__)
        return Outcome("failed")


def notify_team(
    app: App,
    business: Business,
    compose: Callable[[Translator], Alert],
    *,
    topic: str,
    occasion: object,
    owners_only: bool = False,
) -> bool:
    """Send an alert once by each route. Return whether any is left to try again.

    Progress is stored under `topic`, and starts afresh when `occasion` differs from the stored one.
    """
    with app.read() as session:
        users = [user for user in team(session, business) if user.role == "owner" or not owners_only]
        routes = routes_to(app, session, business, users)
    stored = read_fact(app, business.id, topic)
    fresh: dict[str, Any] = {"until": occasion, "since": app.clock().isoformat(), "told": []}
    progress = stored.value if stored and stored.value["until"] == occasion else fresh
    since, try_again = datetime.fromisoformat(progress["since"]), False
    for route in routes:
        if (key := [route.user.id, route.channel.name]) not in progress["told"]:
            if send_alert(route, compose(route.translator), since).status == "waiting":
                try_again = True
            else:
                progress["told"].append(key)
            save_fact(app, business.id, topic, **progress)
    return try_again
