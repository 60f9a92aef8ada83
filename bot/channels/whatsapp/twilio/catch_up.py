"""Fetching from Twilio's message list whatever the webhook missed."""

import logging
import re
from dataclasses import replace
from datetime import datetime, timedelta
from typing import Any

from bot.channels.base import ChannelError
from bot.channels.state import read_fact, save_fact
from bot.channels.whatsapp.customers import external_user_id, recognise
from bot.channels.whatsapp.erased import LONGEST_OUTAGE, erased_ids
from bot.channels.whatsapp.twilio.api import API_ORIGIN, readable_answer
from bot.channels.whatsapp.twilio.inbound import read_message
from bot.conversations.cutover import CUTOVER
from bot.conversations.messages import Message
from bot.conversations.receive import Incoming, find_inbound, receive
from bot.core.app import App
from bot.core.jobs.job import Job

log = logging.getLogger(__name__)

WEBHOOK_TIME = timedelta(seconds=20)  # the webhook says more than the list, so it gets the first chance
OVERLAP = timedelta(minutes=5)  # the list may lag
MISSED = "whatsapp:missed"
_CURSOR = "whatsapp:cursor:"


def start_cursor(app: App, business_id: int, number: str) -> None:
    """Note when the number was connected. Earlier messages are not ours to answer."""
    if not read_fact(app, business_id, _CURSOR + number):
        now = app.clock().isoformat()
        save_fact(app, business_id, _CURSOR + number, connected=now, until=now)


def fetch_missed(app: App, business_id: int, client: Any, number: str) -> None:
    now, cursor_name = app.clock(), _CURSOR + number
    if not (cursor := read_fact(app, business_id, cursor_name)):
        start_cursor(app, business_id, number)
        return
    connected, until = (datetime.fromisoformat(cursor.value[name]) for name in ("connected", "until"))
    since = max(connected.replace(microsecond=0), until - OVERLAP, now - LONGEST_OUTAGE)

    with readable_answer():
        listed = client.messages.list(to=number, date_sent_after=since, page_size=1000)
        inbound = [
            each for each in listed[::-1] if each.direction == "inbound" and each.date_created >= since
        ]
    erased = erased_ids(app, business_id)
    with app.read() as session:
        missed = [
            each
            for each in inbound
            if each.sid not in erased and not find_inbound(session, business_id, "whatsapp", each.sid)
        ]
    overdue = [each for each in missed if each.date_created <= now - WEBHOOK_TIME]
    read = map(_read, sorted(overdue, key=lambda each: each.date_created))
    count = sum(bool(_take_in(app, business_id, incoming)) for incoming in read if incoming)
    save_fact(app, business_id, cursor_name, connected=connected.isoformat(), until=now.isoformat())
    if count:
        log.warning("Fetched %d WhatsApp messages that the webhook missed", count)
        save_fact(app, business_id, MISSED, count=count)
    if len(overdue) < len(missed):
        app.enqueue(Job("check_channels", business_id, WEBHOOK_TIME.total_seconds()))


def _take_in(app: App, business_id: int, incoming: Incoming) -> Message | None:
    cutover = read_fact(app, business_id, CUTOVER)
    if cutover and (cutover.value["pending"] or (incoming.sent_at and incoming.sent_at < cutover.at)):
        incoming.details["restored"] = True  # the install that the backup came from may have answered it
    known = recognise(app, business_id, incoming, external_user_id(incoming.address))
    return receive(app, business_id, known or incoming)


def _read(listed: Any) -> Incoming | None:
    form = {"MessageSid": listed.sid, "From": listed.from_, "Body": listed.body or ""}
    # Of a tap on a list, only the item's id is listed. It ends in one digit, unlike a typed "10:30".
    if re.fullmatch(r"[0-9]{1,9}:[0-9]", form["Body"]):
        form["ListId"] = form["Body"]
    try:
        with readable_answer("permanent"):
            for index, media in enumerate(listed.media.list(limit=10) if int(listed.num_media or 0) else []):
                form[f"MediaUrl{index}"] = API_ORIGIN + media.uri.removesuffix(".json")
                form[f"MediaContentType{index}"] = media.content_type
    except ChannelError as error:
        if error.kind != "permanent":
            raise
        log.warning("A missed message comes without its files: %s", error.code)  # or it would block the rest
    incoming = read_message(form)
    return incoming and replace(incoming, sent_at=listed.date_created)
