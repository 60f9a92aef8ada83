"""The web process: webhooks, health checks and the dashboard. It loads no model and opens no index."""

import logging
import sys
import time
from threading import Condition

from flask import Flask, g, request
from werkzeug.middleware.proxy_fix import ProxyFix

from bot import dashboard
from bot.appointments.merge_customers import join_customers
from bot.channels.telegram.webhooks import telegram_webhooks
from bot.channels.whatsapp.meta.webhooks import meta_webhooks
from bot.channels.whatsapp.twilio.webhooks import twilio_webhooks
from bot.core.app import App
from bot.core.config import Config
from bot.core.database.outages import DATABASE_AWAY
from bot.core.database.postgres import answer_within
from bot.core.database.sqlite import WriteQueue
from bot.core.leases import a_worker_is_alive
from bot.core.tuning import freeze_heap
from bot.payments.webhooks import stripe_webhooks
from bot.startup import open_app
from bot.telemetry.logs import configure_logging
from bot.telemetry.metrics import metrics_route

log = logging.getLogger(__name__)

WEBHOOK_PATIENCE_SECONDS = 4
REFUSING_SECONDS = 1
LONGEST_YIELD_SECONDS = 0.25
WRITING_SLICE_SECONDS = 0.5
"""Longer than a worker's, or in a rush the webhooks pile up behind its slow writes to SQLite."""
AWAY = ("The database is not available. Try again shortly.\n", 503)


def create_app(app: App | None = None) -> Flask:
    if app is None:
        config = Config.from_environment()
        configure_logging(config)
        app = open_app(config)
        freeze_heap()
        WriteQueue.slice_seconds = WRITING_SLICE_SECONDS
        sys.setswitchinterval(0.0002)  # a webhook must not wait for a page being drawn
    flask_app = Flask(__name__, static_folder=None)
    if app.config.public_url():
        flask_app.wsgi_app = ProxyFix(flask_app.wsgi_app)  # type: ignore[method-assign]
    _fail_quickly(flask_app)
    _serve_webhooks_first(flask_app)
    whatsapp = (meta_webhooks(app, join_customers), twilio_webhooks(app, join_customers))
    for routes in (*whatsapp, telegram_webhooks(app), stripe_webhooks(app), metrics_route(app)):
        flask_app.register_blueprint(routes)

    @flask_app.get("/healthz")
    def healthz() -> str:
        return "ok\n"

    @flask_app.get("/readyz")
    def readyz() -> tuple[str, int]:
        return ("ready\n", 200) if a_worker_is_alive(app) else ("no worker is running yet\n", 503)

    dashboard.register(flask_app, app)
    return flask_app


def _fail_quickly(flask_app: Flask) -> None:
    """Answer 503 soon when the database is away. Providers retry then, while a hang holds up the rest."""
    refusing_until = 0.0

    @flask_app.before_request
    def limit_waiting() -> tuple[str, int] | None:
        g.arrived = time.monotonic()
        hurried = request.path.startswith(("/webhooks/", "/readyz"))
        answer_within.set(WEBHOOK_PATIENCE_SECONDS if hurried else None)
        return AWAY if hurried and g.arrived < refusing_until else None

    @flask_app.teardown_request
    def lift_limit(_error: BaseException | None) -> None:
        answer_within.set(None)

    def database_away(error: Exception) -> tuple[str, int]:
        nonlocal refusing_until
        log.error("The database is not available: %s", error)
        # Where finding out is slow, the requests that queued up meanwhile need not each do it again.
        if time.monotonic() - g.get("arrived", 0) > REFUSING_SECONDS:
            refusing_until = time.monotonic() + REFUSING_SECONDS
        return AWAY

    for kind in DATABASE_AWAY:
        flask_app.register_error_handler(kind, database_away)


def _serve_webhooks_first(flask_app: Flask) -> None:
    """Hold the dashboard's polls briefly while a webhook is served, as providers give up on a slow one."""
    changed = Condition()
    in_flight = 0

    @flask_app.before_request
    def arrive() -> None:
        nonlocal in_flight
        with changed:
            if request.path.startswith("/webhooks/"):
                in_flight, g.is_webhook = in_flight + 1, True
            elif request.path.startswith("/live"):
                changed.wait_for(lambda: not in_flight, LONGEST_YIELD_SECONDS)

    @flask_app.teardown_request
    def leave(_error: BaseException | None) -> None:
        nonlocal in_flight
        if g.pop("is_webhook", False):
            with changed:
                in_flight -= 1
                changed.notify_all()
