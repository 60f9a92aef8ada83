"""Asking Twilio whether the account and its WhatsApp sender can carry messages."""

from types import SimpleNamespace
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from bot.channels.base import ChannelError, Finding
from bot.channels.whatsapp.twilio import api
from bot.core.translatable import Translatable

RETRY_FRAGMENT = "#rc=3&rp=all"
TRIAL = Finding(
    "warning",
    Translatable(
        "This is a trial account. A new one can send no free text, so customers would get no reply "
        "(Twilio error 21654). Upgrade it in Twilio's console."
    ),
)


def account_type(client: Any) -> str:
    """Return "Trial" or "Full", or "" if these credentials may not read the account."""
    try:
        with api.readable_answer():
            return str(client.api.v2010.accounts(client.account_sid).fetch().type or "")
    except ChannelError:
        return ""


def find_sender(client: Any, number: str) -> Any:
    """Return None if the account has no such sender. Raises ChannelError, as not all may list theirs."""
    with api.readable_answer():
        senders = client.messaging.v2.channels_senders.list(channel="whatsapp")
        return next((each for each in senders if each.sender_id == number), None)


def register_webhook(client: Any, number: str, webhook_url: str, *, replace: bool) -> bool:
    """Point the sender at us, unless it calls another address. Return whether it now calls ours."""
    try:
        with api.readable_answer():
            if not (sender := find_sender(client, number)):
                return False
            if _address_called(sender) not in ("", webhook_url) and not replace:
                return False
            _point(client, sender, webhook_url + RETRY_FRAGMENT, f"{webhook_url}/status{RETRY_FRAGMENT}")
    except ChannelError:
        return False  # it can still be pasted into Twilio's console
    return True


def remove_webhook(client: Any, number: str, webhook_url: str) -> None:
    with api.readable_answer():
        if (sender := find_sender(client, number)) and _address_called(sender) == webhook_url:
            _point(client, sender, "", "")


def _address_called(sender: Any) -> str:
    return str((sender.webhook or {}).get("callback_url") or "").partition("#")[0]


def _point(client: Any, sender: Any, messages_url: str, status_url: str) -> None:
    webhook = {
        "callback_url": messages_url,
        "callback_method": "POST",
        "status_callback_url": status_url,
        "status_callback_method": "POST",
    }
    # The SDK's own request class adds a null for everything that is not being changed.
    change = SimpleNamespace(to_dict=lambda: {"webhook": webhook})
    client.messaging.v2.channels_senders(sender.sid).update(change)


def check_sender(client: Any, number: str, webhook_url: str) -> list[Finding]:
    """Check that the sender is online and calls `webhook_url`, if there is one."""
    try:
        with api.readable_answer():
            if not (sender := find_sender(client, number)):
                return [Finding("fault", api.REASONS["63007"])]
            hook = (sender.webhook or {}).get("callback_url")
            is_online = (sender.status or "ONLINE").startswith("ONLINE")  # also "ONLINE:UPDATING"
    except ChannelError:
        return []  # not every account may list its senders
    if not is_online:
        reasons = [
            each.get("message") if isinstance(each, dict) else each for each in sender.offline_reasons or []
        ]
        text = Translatable(
            "The sender is {status}, so no message comes or goes. {why}"
            "See WhatsApp senders in Twilio's console.",
            status=sender.status,
            why="".join(f"{each} " for each in reasons if each),
        )
        return [Finding("fault", text)]
    if not (hook and webhook_url):
        return []
    wanted = webhook_url + RETRY_FRAGMENT
    if hook.partition("#")[0] != webhook_url:
        text = Translatable(
            "Twilio sends messages to {url}. Set the sender's webhook to {ours}", url=hook, ours=wanted
        )
        return [Finding("fault", text)]
    if not _retries_errors(hook):
        text = Translatable("Twilio will not retry a failed webhook. Set it to {ours}", ours=wanted)
        return [Finding("warning", text)]
    return []


def _retries_errors(hook: str) -> bool:
    """Whether Twilio retries the 503 of an outage. By default it retries only a failed connection."""
    overrides = dict(parse_qsl(urlsplit(hook).fragment))
    return overrides.get("rc") != "0" and bool({"all", "5xx"} & set(overrides.get("rp", "").split(",")))
