"""Waiting for conditions, so that no test depends on the machine's speed."""

import os
import time

PATIENCE = int(os.environ.get("TEST_PATIENCE", 600))
"""Seconds after which a wait counts as a hang. Lower it to see a failing test fail sooner."""

TIME_LIMITS = (
    "bot.agent.model.integration_tools.FIRST_LISTING_SECONDS",
    "bot.appointments.subscriptions.TIMEOUT_SECONDS",
    "bot.calendar_sync.links.CLEARING_SECONDS",
    "bot.calendar_sync.outbound.WRITING_SECONDS",
    "bot.calendar_sync.recheck.RECHECK_SECONDS",
    "bot.calendar_sync.remote.TIMEOUT_SECONDS",
    "bot.channels.email.servers.TIMEOUT_SECONDS",
    "bot.channels.telegram.api.TIMEOUT_SECONDS",
    "bot.channels.telegram.channel.POLL_SECONDS",
    "bot.channels.whatsapp.meta.api.TIMEOUT_SECONDS",
    "bot.channels.whatsapp.twilio.api.TIMEOUT_SECONDS",
    "bot.connections.checkup.models.CALL_SECONDS",
    "bot.connections.checkup.probes.LISTING_SECONDS",
    "bot.connections.checkup.probes.PROBE_SECONDS",
    "bot.connections.waiting.TEST_SECONDS",
    "bot.connections.waiting.WORK_SECONDS",
    "bot.dashboard.access.account.TELEGRAM_SECONDS",
    "bot.core.database.postgres.PING_SECONDS",
    "bot.core.database.sqlite.WAIT_SECONDS",
    "bot.integrations.listings.LISTING_SECONDS",
    "bot.oauth.client.TIMEOUT_SECONDS",
    "bot.oauth.grant.WAIT_SECONDS",
    "bot.payments.stripe_account.TIMEOUT_SECONDS",
    "bot.staff.tools.documents.SEARCH_SECONDS",
    "bot.telemetry.export.SECONDS_FOR_EACH",
    "bot.web.WEBHOOK_PATIENCE_SECONDS",
    "knowledge.index.SERVER_SECONDS",
    "knowledge.website.PAGE_SECONDS",
)
"""The product's own limits in real seconds. Tests raise them to `PATIENCE`, and a test of one lowers it."""


def wait_until(condition, seconds=PATIENCE):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"Waited {seconds} s in vain."
        time.sleep(0.1)
    return value


def time_out_after_arrival(call, has_arrived):
    """The error of `call(timeout)` to a server that hangs, with a timeout long enough to reach it."""
    timeout = 1
    while timeout < PATIENCE:
        try:
            call(timeout)
        except Exception as error:
            if has_arrived():
                return error
        timeout *= 2
    raise AssertionError("The call never both arrived and timed out.")
