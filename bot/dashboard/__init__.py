"""The staff dashboard. `areas.py` lists its pages."""

from flask import Flask

from bot.core.app import App
from bot.dashboard import errors, formats, idempotency, languages, layout, security
from bot.dashboard.areas import BLUEPRINTS


def register(flask_app: Flask, app: App) -> None:
    """Add the dashboard. The app's other routes, such as webhooks, are left as they are."""
    flask_app.extensions["frontdesk"] = app
    flask_app.jinja_env.trim_blocks = flask_app.jinja_env.lstrip_blocks = True
    languages.install(flask_app)
    formats.install(flask_app)
    layout.install(flask_app)
    security.install(flask_app, app, BLUEPRINTS)
    idempotency.install(flask_app, BLUEPRINTS)
    errors.install(flask_app, BLUEPRINTS)
    for blueprint in BLUEPRINTS:
        flask_app.register_blueprint(blueprint)
