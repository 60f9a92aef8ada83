"""One attempt to tell one person by one channel. Its failure never stops the next attempt."""

import logging
from collections.abc import Callable
from dataclasses import dataclass
from datetime import timedelta

from bot.channels.alerts.preferences import unlink_telegram
from bot.channels.base import ChannelError
from bot.core.app import App

log = logging.getLogger(__name__)

RETRY_SECONDS = 60
RETRY_FOR = timedelta(minutes=10)

Sender = Callable[[], str | None]
"""Sends one alert, and returns the reference by which a reply to it is known, if it can have one."""


@dataclass(frozen=True)
class Outcome:
    was_sent: bool
    reference: str = ""
    try_again: bool = False


def attempt(app: App, user_id: int, channel: str, send: Sender) -> Outcome:
    try:
        return Outcome(True, send() or "")
    except ChannelError as error:
        log.warning("Could not alert login %d by %s: %s", user_id, channel, error.code)
        if channel == "telegram" and error.code == "blocked":
            with app.transaction() as tx:
                unlink_telegram(tx.session, user_id)
        return Outcome(False, try_again=error.outlook != "permanent")
    except Exception as error:  # such as an address that the mail library rejects
        log.error("Alerting login %d by %s raised %s", user_id, channel, type(error).__name__)
        return Outcome(False)
