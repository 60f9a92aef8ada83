"""The routes that providers call. They are verified by signature, and need no sign-in or CSRF token."""

from flask import Blueprint

from bot.channels.telegram.webhooks import telegram_webhooks
from bot.channels.whatsapp.webhooks import twilio_webhooks
from bot.desk import Desk


def webhooks(desk: Desk) -> list[Blueprint]:
    return [twilio_webhooks(desk), telegram_webhooks(desk)]
