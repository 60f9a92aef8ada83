"""The web process: webhooks, health checks and the dashboard. It loads no model and opens no index."""

import logging

from flask import Flask
from sqlalchemy.exc import OperationalError, TimeoutError
from werkzeug.middleware.proxy_fix import ProxyFix

from bot import dashboard
from bot.channels.webhooks import webhooks
from bot.config import Config
from bot.desk import Desk
from bot.leases import a_worker_is_alive
from bot.right_of_way import give_webhooks_right_of_way
from bot.startup import configure_logging, open_desk
from bot.telemetry.metrics import metrics_route

log = logging.getLogger(__name__)


def create_app(desk: Desk | None = None) -> Flask:
    if desk is None:
        config = Config.from_environment()
        configure_logging(config)
        desk = open_desk(config)
    app = Flask(__name__, static_folder=None)
    if desk.config.public_url():
        app.wsgi_app = ProxyFix(app.wsgi_app)  # type: ignore[method-assign]
    give_webhooks_right_of_way(app)
    for routes in webhooks(desk):
        app.register_blueprint(routes)
    app.register_blueprint(metrics_route(desk))

    @app.get("/healthz")
    def healthz() -> str:
        return "ok\n"

    @app.get("/readyz")
    def readyz() -> tuple[str, int]:
        return ("ready\n", 200) if a_worker_is_alive(desk) else ("no worker is running yet\n", 503)

    @app.errorhandler(OperationalError)
    @app.errorhandler(TimeoutError)
    def database_away(error: Exception) -> tuple[str, int]:
        log.error("The database is not available: %s", error)
        return "The database is not available. Try again shortly.\n", 503

    dashboard.register(app, desk)
    return app
