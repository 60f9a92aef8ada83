"""Approving an integration's call, and recording the outcome of one that is in doubt."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from flask import Blueprint
from flask.typing import ResponseReturnValue
from flask_babel import gettext as _
from sqlalchemy.orm import object_session

from bot.channels.alerts.wording import translator_of
from bot.conversations.chats import Chat, lock_chat
from bot.core.app import Transaction
from bot.dashboard.context import audit, current_application, current_user, owned
from bot.dashboard.languages import N_
from bot.dashboard.responses import done
from bot.integrations.approvals import clear_up, decide
from bot.integrations.tables import WITH_STAFF, IntegrationCall, Status, calls_in
from bot.integrations.wording import details
from business.errors import UserError

pages = Blueprint("approvals", __name__, url_prefix="/calls/<int:call_id>")


@pages.app_template_global()
def calls_for_staff(chat: Chat) -> list[dict[str, Any]]:
    session, translator = object_session(chat), translator_of(chat.business, current_user())
    assert session
    calls = calls_in(session, chat.id, *WITH_STAFF)
    return [{"call": call, "details": details(translator, call)} for call in calls]


@contextmanager
def _deciding(
    call_id: int, expected: Status, action: str
) -> Iterator[tuple[Transaction, Chat, IntegrationCall]]:
    with current_application().transaction() as tx:
        call = owned(tx.session, IntegrationCall, call_id)
        chat = lock_chat(tx.session, call.chat_id)
        tx.session.refresh(call)
        if call.status != expected:
            raise UserError(_("Someone has already dealt with that request. Nothing more was done."))
        yield tx, chat, call
        audit(tx, action, chat=chat.id, tool=call.tool)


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
