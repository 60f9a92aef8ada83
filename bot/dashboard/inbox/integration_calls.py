"""Staff's say in the calls to a business's own tools."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from flask import Blueprint
from flask.typing import ResponseReturnValue
from flask_babel import gettext as _
from sqlalchemy.orm import object_session

from bot.channels.alerts.wording import voice_of
from bot.conversations.chats import Chat, lock_chat
from bot.core.app import Change
from bot.dashboard.context import audit, current_desk, current_user, owned
from bot.dashboard.inbox.actions import done
from bot.dashboard.languages import N_
from bot.integrations.approvals import clear_up, decide
from bot.integrations.tables import WITH_STAFF, OutsideCall, Status, calls_in
from bot.integrations.wording import details
from business.errors import Mistake

pages = Blueprint("approvals", __name__, url_prefix="/calls/<int:call_id>")


@pages.app_template_global()
def calls_for_staff(chat: Chat) -> list[dict[str, Any]]:
    session, voice = object_session(chat), voice_of(chat.business, current_user())
    assert session
    calls = calls_in(session, chat.id, *WITH_STAFF)
    return [{"call": call, "details": details(voice, call)} for call in calls]


@contextmanager
def _deciding(call_id: int, expected: Status, action: str) -> Iterator[tuple[Change, Chat, OutsideCall]]:
    with current_desk().change() as change:
        call = owned(change.session, OutsideCall, call_id)
        chat = lock_chat(change.session, call.chat_id)
        change.session.refresh(call)
        if call.status != expected:
            raise Mistake(_("Someone has already dealt with that request. Nothing more was done."))
        yield change, chat, call
        audit(change, action, chat=chat.id, tool=call.tool)


@pages.post("/approve")
def approve(call_id: int) -> ResponseReturnValue:
    with _deciding(call_id, "waiting", N_("Approved a tool's call")) as locked:
        decide(*locked, approved=True)
    return done()


@pages.post("/reject")
def reject(call_id: int) -> ResponseReturnValue:
    with _deciding(call_id, "waiting", N_("Rejected a tool's call")) as locked:
        decide(*locked, approved=False)
    return done()


@pages.post("/happened")
def happened(call_id: int) -> ResponseReturnValue:
    with _deciding(call_id, "unknown", N_("Found that a tool's call went through")) as locked:
        clear_up(*locked, happened=True)
    return done()


@pages.post("/did-not-happen")
def did_not_happen(call_id: int) -> ResponseReturnValue:
    with _deciding(call_id, "unknown", N_("Found that a tool's call did not go through")) as locked:
        clear_up(*locked, happened=False)
    return done()
