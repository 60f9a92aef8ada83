"""Reading one of Meta's messages, whether a customer sent it or the owner did from the Business app."""

import re
from dataclasses import replace
from datetime import UTC, datetime, timedelta

from bot.channels.whatsapp.buttons import OUR_PAYLOAD
from bot.channels.whatsapp.customers import external_user_id
from bot.channels.whatsapp.meta.fields import Json, object_at, objects_at, text_at
from bot.conversations.receive import Incoming, IncomingFile

LATE = timedelta(seconds=30)  # before that, our own clock orders messages better than Meta's whole seconds
_MEDIA = ("image", "video", "audio", "document", "sticker")
_ID = re.compile(r"[!-~]{1,200}")


def id_at(item: Json, *path: str) -> str:
    """An id that is safe to store and to look up, or ""."""
    found = text_at(item, *path)
    return found if _ID.fullmatch(found) else ""


def named(number: str, user_id: str) -> tuple[Incoming | None, str]:
    """An empty message under a customer's address, spelled as Twilio spells it, and their user id."""
    user_id = external_user_id(number, user_id)
    phone = "+" + number.removeprefix("+") if re.fullmatch(r"\+?[0-9]{6,15}", number) else None
    name = phone or user_id
    return (Incoming("whatsapp", f"whatsapp:{name}", "", phone=phone) if name else None), user_id


def read_message(item: Json, side: str, contacts: list[Json], now: datetime) -> tuple[Incoming | None, str]:
    """The message and its customer's user id. `side` is the field that names the customer: "from" or "to"."""
    number, user_id = text_at(item, side), text_at(item, f"{side}_user_id")
    theirs = (
        each
        for each in contacts
        if (number and text_at(each, "wa_id") == number) or (user_id and text_at(each, "user_id") == user_id)
    )
    contact = next(theirs, {})
    incoming, user_id = named(number or text_at(contact, "wa_id"), user_id or text_at(contact, "user_id"))
    if not incoming or not id_at(item, "id") or "group_id" in item:
        return None, ""
    name = text_at(contact, "profile", "name") or text_at(contact, "profile", "username")
    at = sent_at(item)
    incoming = replace(
        incoming, external_id=id_at(item, "id"), name=name, sent_at=at if at and at < now - LATE else None
    )
    return _with_content(incoming, object_at(item, "edit", "message") or item), user_id


def sent_at(item: Json) -> datetime | None:
    seconds = text_at(item, "timestamp")
    return datetime.fromtimestamp(int(seconds), UTC) if re.fullmatch(r"[0-9]{1,10}", seconds) else None


def _with_content(incoming: Incoming, item: Json) -> Incoming:
    kind = text_at(item, "type")
    content = object_at(item, kind)
    if kind in ("interactive", "button"):
        chosen = object_at(content, "button_reply") or object_at(content, "list_reply")
        payload = text_at(chosen, "id") or text_at(content, "payload")
        label = text_at(chosen, "title") or text_at(content, "text")
        if OUR_PAYLOAD.fullmatch(payload):
            return replace(incoming, kind="tap", text=label, details={"payload": payload})
        content = {"body": label}  # a button of some other program's message
    if kind in _MEDIA and (media_id := id_at(content, "id")):
        files = [IncomingFile(text_at(content, "mime_type"), text_at(content, "filename"), source=media_id)]
        if kind == "sticker":
            return replace(incoming, kind="sticker", files=files, details={"display": ""})
        return replace(incoming, kind="media", text=text_at(content, "caption"), files=files)
    if kind == "location":
        point = f"{text_at(content, 'latitude')}, {text_at(content, 'longitude')}"
        place = [text_at(content, "name"), text_at(content, "address"), point]
        return replace(incoming, kind="location", details={"display": " · ".join(filter(None, place))})
    if kind == "reaction":
        return replace(incoming, kind="reaction", details={"display": text_at(content, "emoji")})
    if kind == "contacts":
        return replace(incoming, kind="contact", details={"display": _names_and_numbers(item)})
    text = text_at(content, "body") or text_at(content, "caption")
    return replace(incoming, text=text) if text.strip() else replace(incoming, kind="unsupported")


def _names_and_numbers(item: Json) -> str:
    found = []
    for card in objects_at(item, "contacts"):
        found += [
            text_at(card, "name", "formatted_name"),
            *(text_at(each, "phone") for each in objects_at(card, "phones")),
        ]
    return " ".join(filter(None, found))[:300]
