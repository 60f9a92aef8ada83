"""The address that Telegram calls."""

import hmac
import json

from flask import Blueprint, abort, request

from bot.channels.telegram.channel import Telegram
from bot.channels.telegram.inbound import accept_update
from bot.channels.webhooks import called_channel
from bot.core.app import App


def telegram_webhooks(app: App) -> Blueprint:
    routes = Blueprint("telegram", __name__)

    @routes.post("/webhooks/telegram/<slug>")
    def update(slug: str) -> str:
        channel = called_channel(app, Telegram, slug)
        given = request.headers.get("X-Telegram-Bot-Api-Secret-Token", "")
        if not hmac.compare_digest(given.encode(), channel.secret.encode()):
            abort(403)
        try:
            payload = json.loads(request.get_data())
        except (ValueError, RecursionError):
            payload = None  # refusing it would only bring it back, ahead of the chat's later messages
        accept_update(app, channel.business, channel.bot, payload)
        return ""

    return routes
