"""The panel's routes: ask a question, follow its answer and stop it. The model runs in a worker."""

from typing import Any

from flask import Blueprint, Response, render_template, request, stream_with_context
from flask_babel import gettext as _

from bot.core.leases import a_worker_is_alive
from bot.dashboard.assistant.screen import screen_at
from bot.dashboard.assistant.stream import follow
from bot.dashboard.assistant.wording import NO_WORKER, STEPS, TROUBLES
from bot.dashboard.context import current_application, current_user, model_in_use
from bot.staff.assistant import history
from bot.staff.registry import TOOLS
from business.errors import UserError

pages = Blueprint("assistant", __name__)

MOST_SHOWN = 30


@pages.get("/assistant")
def conversation() -> dict[str, Any]:
    with current_application().read() as session:
        questions = history.conversation(session, current_user().id, MOST_SHOWN)
        html = render_template(
            "assistant/conversation.html",
            exchanges=[(question, history.cards_of(session, question)) for question in questions],
            troubles=TROUBLES,
            has_model=bool(model_in_use()),
        )
        return {"html": html, "about": screen_at(session, request.args.get("page", "")).label}


@pages.post("/assistant/ask")
def ask() -> dict[str, int]:
    app = current_application()
    if not model_in_use():
        raise UserError(TROUBLES["no_model"])
    if not a_worker_is_alive(app):
        raise UserError(NO_WORKER)
    with app.read() as session:
        screen = screen_at(session, request.form.get("page", ""))
    with app.transaction() as tx:
        return {"id": history.ask(tx, current_user(), request.form.get("text", ""), screen).id}


@pages.get("/live/assistant")
def events() -> Response:
    cursor = request.headers.get("Last-Event-ID") or request.args.get("after", "")
    last_event, _dash, last_step = cursor.partition("-")
    ids = map(_number, (request.args.get("question", ""), last_event, last_step))
    frames = follow(current_application(), current_user().id, *ids)
    unbuffered = {"X-Accel-Buffering": "no"}  # nginx would hold the events back
    return Response(stream_with_context(frames), mimetype="text/event-stream", headers=unbuffered)


@pages.post("/assistant/stop")
def stop() -> dict[str, Any]:
    with current_application().transaction() as tx:
        for question in history.conversation(tx.session, current_user().id, 1):
            history.close(tx.session, question.id, "stopped")
    return {}


@pages.post("/assistant/new")
def start_afresh() -> dict[str, Any]:
    with current_application().transaction() as tx:
        history.delete_conversation(tx.session, current_user())
    return {}


@pages.app_template_global()
def assistant_step(name: str) -> str:
    """The label of a call to the tool of this name."""
    if name in TOOLS and TOOLS[name].risk == "confirm":
        return str(_("Prepare a card"))
    return str(_(STEPS[name])) if name in STEPS else name.replace("_", " ").capitalize()[:60]


def _number(typed: str) -> int:
    return int(typed) if typed.isascii() and typed.isdigit() and len(typed) < 10 else 0
