"""The inbox's pages."""

import json
import re
from io import BytesIO
from typing import Any

from flask import Blueprint, abort, render_template, request, send_file, url_for
from flask_babel import gettext as _
from sqlalchemy.orm import Session
from werkzeug import Response

from bot.agent.trace import TurnRecord
from bot.channels.delivery.parts import sent_templates, was_reworded
from bot.channels.health import channel_health
from bot.conversations.chats import Chat
from bot.conversations.files import UNKNOWN_TYPE, Attachment
from bot.conversations.messages import Message
from bot.dashboard.context import current_application, current_business, owned
from bot.dashboard.inbox import labels, search
from bot.dashboard.inbox.queue import NEEDS_REPLY, Filter, list_regions
from bot.dashboard.inbox.thread import composer, depth, sought, thread_regions
from bot.dashboard.live import Regions, answer_poll, draw
from bot.dashboard.responses import as_download
from bot.replay.save import as_test
from business.users import team

pages = Blueprint("inbox", __name__)
pages.add_app_template_filter(search.excerpt)
pages.add_app_template_filter(search.highlighted)
pages.add_app_template_global(sent_templates)
pages.add_app_template_global(was_reworded)

# None of these can hold a script. SVG, HTML and PDF can, so they are only ever downloaded.
_SHOWN_IN_PLACE = re.compile(r"image/(jpeg|png|gif|webp)|audio/[a-z0-9-]+|video/(mp4|webm|3gpp)")


@pages.app_template_filter()
def shown_as(attachment: Attachment) -> str:
    """How to show an attachment: as an "image", "audio", "video" or "file"."""
    is_safe = _SHOWN_IN_PLACE.fullmatch(attachment.content_type)
    return attachment.content_type.partition("/")[0] if is_safe else "file"


@pages.get("/")
@pages.get("/chats/<int:chat_id>")
def index(chat_id: int | None = None) -> str:
    wanted = Filter.from_request()
    with current_application().read() as session:
        opened = composer(session, owned(session, Chat, chat_id)) if chat_id is not None else {}
        return render_template(
            "inbox/index.html",
            regions=draw(*_regions(session, wanted, chat_id)),
            live_url=url_for(".poll", chat_id=chat_id, depth=depth(), at=sought(), **wanted.args()),
            wanted=wanted,
            choices=_filter_choices(session),
            **opened,
        )


@pages.get("/live/inbox")
@pages.get("/live/chats/<int:chat_id>")
def poll(chat_id: int | None = None) -> dict[str, Any]:
    with current_application().read() as session:
        return answer_poll(session, _regions(session, Filter.from_request(), chat_id))


@pages.get("/live")
def pulse() -> dict[str, Any]:
    """The poll of every other page: the badge, the sound and the banners."""
    with current_application().read() as session:
        return answer_poll(session)


def _regions(session: Session, wanted: Filter, chat_id: int | None) -> list[Regions]:
    thread = [thread_regions(session, chat_id)] if chat_id is not None else []
    return [*thread, list_regions(session, wanted, chat_id), Regions(("health",), None, _health)]


def _filter_choices(session: Session) -> dict[str, list[tuple[object, str]]]:
    users = team(session, current_business())
    return {
        "state": [(NEEDS_REPLY, _("Needs reply")), *((key, _(text)) for key, text in labels.STATES.items())],
        "reason": [(key, _(text)) for key, (text, _colour) in labels.REASONS.items()],
        "channel": [(key, _(text)) for key, (text, _icon) in labels.CHANNELS.items()],
        "owner": [("none", _("Unassigned")), *((user.id, user.label) for user in users)],
    }


def _health() -> dict[str, Any]:
    return {"channels": channel_health(current_application(), current_business())}


@pages.get("/messages/<int:message_id>")
def whole_message(message_id: int) -> str:
    with current_application().read() as session:
        message = owned(session, Message, message_id)
        return render_template("inbox/whole_message.html", message=message, wanted=Filter.from_request())


@pages.get("/turns/<int:turn_id>")
def turn(turn_id: int) -> str:
    with current_application().read() as session:
        turn = owned(session, TurnRecord, turn_id)
        steps, messages = turn.outline(), turn.messages(session)
        ends = [step.offset + step.milliseconds for step in steps]
        if turn.ended_at:
            ends.append(round((turn.ended_at - turn.started_at).total_seconds() * 1000))
        length = max(ends, default=0)
        html = render_template("inbox/turn.html", turn=turn, steps=steps, messages=messages, length=length)
    return html.encode(errors="replace").decode()  # a model may write half an emoji


@pages.app_template_global()
def readable(value: object, indent: int | None = None) -> str:
    return value if isinstance(value, str) else json.dumps(value, indent=indent, ensure_ascii=False)


@pages.get("/files/<int:attachment_id>")
def file(attachment_id: int) -> Response:
    with current_application().read() as session:
        attachment = owned(session, Attachment, attachment_id)
        data = attachment.data or abort(404)
    in_place = shown_as(attachment) != "file" and "download" not in request.args
    response = send_file(
        BytesIO(data),
        attachment.content_type if in_place else UNKNOWN_TYPE,
        as_attachment=not in_place,
        download_name=attachment.name,
    )
    response.headers["Content-Security-Policy"] = "sandbox; default-src 'none'; frame-ancestors 'none'"
    return response


@pages.get("/chats/<int:chat_id>/test.yaml")
def as_test_file(chat_id: int) -> Response:
    with current_application().read() as session:
        return as_download(f"chat-{chat_id}.yaml", as_test(session, owned(session, Chat, chat_id)).encode())
