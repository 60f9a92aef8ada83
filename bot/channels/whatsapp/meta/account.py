"""Asking Meta whether the number can carry messages, and pointing its webhook here."""

from dataclasses import dataclass

from bot.channels.base import ChannelError, Finding
from bot.channels.whatsapp.meta.api import Graph
from bot.channels.whatsapp.meta.errors import ABOUT_THE_ACCOUNT, NO_SUCH_OBJECT
from bot.channels.whatsapp.meta.fields import Json, object_at, objects_at, text_at
from bot.core.translatable import Translatable

WEBHOOK_FIELDS = (
    "messages",
    "message_template_status_update",
    "template_category_update",
    "user_preferences",
)
ECHOES = "smb_message_echoes"
_OBJECT = "whatsapp_business_account"
_NOT_VERIFIED = "2200"


@dataclass(frozen=True)
class Number:
    shown: str
    """As Meta displays it."""
    status: str
    webhook: str
    """Where its messages go: to the number's own address, or else to its account's, or else to the app's."""
    is_in_the_app: bool
    """It is in the WhatsApp Business app too."""


def fetch_number(graph: Graph, number_id: str, account: str) -> Number:
    """Raises ChannelError unless the token, the secret and both ids belong together."""
    no_number = Translatable(
        "Meta shows this token no number with META_PHONE_NUMBER_ID. Copy the id, not the phone number, from "
        "API Setup, and give the system user the WhatsApp account."
    )
    no_account = Translatable(
        "META_WABA_ID is not the account that holds this number. Copy it from API Setup."
    )
    try:
        found = graph.get(number_id, fields="display_phone_number,status,webhook_configuration,is_on_biz_app")
    except ChannelError as error:
        raise _as_wrong_id(error, no_number) from None
    try:
        if all(text_at(each, "id") != number_id for each in graph.every(account, "phone_numbers")):
            raise ChannelError("permanent", NO_SUCH_OBJECT, no_account)
    except ChannelError as error:
        raise _as_wrong_id(error, no_account) from None
    hooks = object_at(found, "webhook_configuration")
    webhook = text_at(hooks, "phone_number") or text_at(hooks, _OBJECT) or text_at(hooks, "application")
    shown, status = text_at(found, "display_phone_number"), text_at(found, "status")
    return Number(shown, status, webhook, found.get("is_on_biz_app") is True)


def _as_wrong_id(error: ChannelError, reason: str) -> ChannelError:
    # An id of another kind of object gives a plain 100, as it lacks the fields that we ask for.
    return (
        ChannelError("permanent", NO_SUCH_OBJECT, reason) if error.code in ("100", NO_SUCH_OBJECT) else error
    )


def findings(graph: Graph, number: Number, account: str, webhook_url: str, slug: str) -> list[Finding]:
    found = []
    if number.status == "PENDING":
        found.append(Finding("fault", ABOUT_THE_ACCOUNT["133010"]))
    elif number.status not in ("CONNECTED", "UNKNOWN", ""):
        text = Translatable(
            "Meta lists the number as {status}. WhatsApp Manager says why.", status=number.status
        )
        still_works = number.status in ("FLAGGED", "RESTRICTED", "RATE_LIMITED")
        found.append(Finding("warning" if still_works else "fault", text))
    if not webhook_url:
        return found
    if number.webhook and number.webhook != webhook_url:
        text = Translatable(
            "Meta sends this number's messages to {address}. Connect again to get them here.",
            address=number.webhook,
        )
        found.append(Finding("fault", text, f"frontdesk connect {slug} --replace"))
    elif not (number.webhook and _is_subscribed(graph, account, _app_id(graph))):
        text = Translatable("Meta sends no messages here yet. Connect again to set its webhook.")
        found.append(Finding("fault", text, f"frontdesk connect {slug}"))
    return found


def subscribe(graph: Graph, number_id: str, account: str, webhook_url: str, verify_token: str) -> None:
    """Have Meta send the number's events here. It calls the address meanwhile, so a server must be running.

    An app has one address, which may be another business's. That stays, and this number gets its own.
    """
    app_id, number = _app_id(graph), fetch_number(graph, number_id, account)
    if not _is_subscribed(graph, account, app_id):  # doing it again would drop an address set for the account
        graph.post(account, "subscribed_apps")
    current = _app_webhook(graph.as_app(app_id), app_id)
    fields = {text_at(each, "name") for each in objects_at(current, "fields")}
    try:
        if "messages" not in fields or text_at(current, "callback_url") == webhook_url:
            fields |= {*WEBHOOK_FIELDS, ECHOES} if number.is_in_the_app else {*WEBHOOK_FIELDS}
            form = {"object": _OBJECT, "callback_url": webhook_url, "verify_token": verify_token}
            graph.as_app(app_id).post(
                app_id, "subscriptions", data=form | {"fields": ",".join(sorted(fields))}
            )
        if fetch_number(graph, number_id, account).webhook != webhook_url:
            own = {"override_callback_uri": webhook_url, "verify_token": verify_token}
            graph.post(number_id, json={"webhook_configuration": own})
    except ChannelError as error:
        if error.code != _NOT_VERIFIED:
            raise
        reason = Translatable(
            "Meta could not reach {address}. Frontdesk must be running there, with a certificate that "
            "browsers trust. Then connect again.",
            address=webhook_url,
        )
        raise ChannelError("permanent", error.code, reason) from None


def unsubscribe(graph: Graph, number_id: str, account: str, webhook_url: str) -> None:
    """Have Meta send the number's events here no more. The app's address stays, as others may rely on it."""
    if fetch_number(graph, number_id, account).webhook != webhook_url:
        return
    graph.post(number_id, json={"webhook_configuration": {"override_callback_uri": ""}})
    if [text_at(each, "id") for each in graph.every(account, "phone_numbers")] == [number_id]:
        graph.delete(account, "subscribed_apps")
    elif fetch_number(graph, number_id, account).webhook == webhook_url:
        raise ChannelError("permanent", "shared", "The account's other numbers need the app's webhook.")


def _app_id(graph: Graph) -> str:
    return text_at(graph.get("app"), "id")


def _is_subscribed(graph: Graph, account: str, app_id: str) -> bool:
    apps = graph.every(account, "subscribed_apps")
    return any(text_at(each, "whatsapp_business_api_data", "id") == app_id for each in apps)


def _app_webhook(app: Graph, app_id: str) -> Json:
    hooks = objects_at(app.get(app_id, "subscriptions"), "data")
    return next((each for each in hooks if each.get("object") == _OBJECT and each.get("active")), {})
