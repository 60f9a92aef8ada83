"""The staff dashboard. `areas.py` lists its pages."""

from flask import Flask

from bot.core.app import Desk
from bot.dashboard import errors, formats, idempotency, languages, layout, security
from bot.dashboard.areas import BLUEPRINTS


def register(app: Flask, desk: Desk) -> None:
    """Add the dashboard. The app's other routes, such as webhooks, are left as they are."""
    app.extensions["desk"] = desk
    app.jinja_env.trim_blocks = app.jinja_env.lstrip_blocks = True
    languages.install(app)
    formats.install(app)
    layout.install(app)
    security.install(app, desk, BLUEPRINTS)
    idempotency.install(app, BLUEPRINTS)
    errors.install(app, BLUEPRINTS)
    for blueprint in BLUEPRINTS:
        app.register_blueprint(blueprint)
