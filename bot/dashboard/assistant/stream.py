"""An answer as server-sent events, read from what the worker stores.

A stream holds one of the web process's threads, which webhooks need too. So only a few stay open, and not
for long. The others get what is new and are closed, and the browser comes back with its Last-Event-ID.
"""

import json
import time
from collections.abc import Iterator
from itertools import count
from threading import BoundedSemaphore

from flask import get_template_attribute
from flask_babel import gettext as _
from sqlalchemy import select

from bot.core.app import App
from bot.core.leases import a_worker_is_alive
from bot.dashboard.assistant.wording import NO_WORKER
from bot.staff.assistant.tables import StaffEvent, StaffQuestion

MOST_OPEN = 3
"""Of a process's 16 threads."""
OPEN_SECONDS = 15
LOOK_SECONDS = 0.12
LOOKS_BETWEEN_BEATS = 8
RETRY_MILLISECONDS = 700

_places = BoundedSemaphore(MOST_OPEN)


def follow(app: App, user_id: int, question_id: int, after: int) -> Iterator[str]:
    has_place = _places.acquire(blocking=False)
    try:
        until = time.monotonic() + (OPEN_SECONDS if has_place else 0)
        yield f"retry: {RETRY_MILLISECONDS}\n\n"
        for look in count():
            if (events := _news(app, user_id, question_id, after)) is None:
                yield _frame("end", {})
                return
            for event in events:
                after = event.id
                yield f"id: {after}\n{_shown(event)}"
            if look % LOOKS_BETWEEN_BEATS == 0:  # writing is also how a closed page is noticed
                yield _frame("beat", {"trouble": "" if a_worker_is_alive(app) else _(NO_WORKER)})
            if time.monotonic() >= until:
                return
            time.sleep(LOOK_SECONDS)
    finally:
        if has_place:
            _places.release()


def _news(app: App, user_id: int, question_id: int, after: int) -> list[StaffEvent] | None:
    """None once it has ended, and for a question that is not this login's."""
    with app.read() as session:
        question = session.scalar(select(StaffQuestion).filter_by(id=question_id, user_id=user_id, key=None))
        if not question or question.outcome_at(app.clock()):
            return None
        new = select(StaffEvent).filter_by(question_id=question_id).where(StaffEvent.id > after)
        return list(session.scalars(new.where(StaffEvent.kind.in_(("text", "tool"))).order_by(StaffEvent.id)))


def _shown(event: StaffEvent) -> str:
    if event.kind == "text":
        return _frame("text", event.detail)
    return _frame("step", {"html": get_template_attribute("assistant/step.html", "step")(event.detail)})


def _frame(name: str, data: dict[str, object]) -> str:
    return f"event: {name}\ndata: {json.dumps(data)}\n\n"
