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

from bot.agent.trace import Step
from bot.core.app import App
from bot.core.leases import a_worker_is_alive
from bot.dashboard.assistant.wording import NO_WORKER
from bot.staff.questions import StaffEvent, StaffQuestion, is_shown

MOST_OPEN = 3
"""Of a process's 16 threads."""
OPEN_SECONDS = 15
POLL_SECONDS = 0.12
POLLS_BETWEEN_BEATS = 8
RETRY_MILLISECONDS = 700

_slots = BoundedSemaphore(MOST_OPEN)


def follow(app: App, user_id: int, question_id: int, last_event: int, last_step: int = 0) -> Iterator[str]:
    """The frames of an answer, from after the event and the step with these ids."""
    has_slot = _slots.acquire(blocking=False)
    try:
        until = time.monotonic() + (OPEN_SECONDS if has_slot else 0)
        yield f"retry: {RETRY_MILLISECONDS}\n\n"
        for poll in count():
            if (rows := _new_rows(app, user_id, question_id, last_event, last_step)) is None:
                yield _frame("end", {})
                return
            for row in rows:
                if isinstance(row, Step):
                    html = get_template_attribute("assistant/step.html", "step")(row.detail)
                    last_step, frame = row.id, _frame("step", {"html": html})
                else:
                    last_event, frame = row.id, _frame("text", row.detail)
                yield f"id: {last_event}-{last_step}\n{frame}"
            if poll % POLLS_BETWEEN_BEATS == 0:  # writing is also how a closed page is noticed
                yield _frame("beat", {"trouble": "" if a_worker_is_alive(app) else _(NO_WORKER)})
            if time.monotonic() >= until:
                return
            time.sleep(POLL_SECONDS)
    finally:
        if has_slot:
            _slots.release()


def _new_rows(
    app: App, user_id: int, question_id: int, last_event: int, last_step: int
) -> list[Step | StaffEvent] | None:
    """None once the question has ended, and for one that is not this login's."""
    with app.read() as session:
        question = session.scalar(select(StaffQuestion).filter_by(id=question_id, user_id=user_id, key=None))
        if not question or question.outcome_at(app.clock()):
            return None
        steps = select(Step).filter_by(question_id=question_id, kind="tool").where(Step.id > last_step)
        text = select(StaffEvent).filter_by(question_id=question_id, kind="text")
        return [
            *filter(is_shown, session.scalars(steps.order_by(Step.id))),
            *session.scalars(text.where(StaffEvent.id > last_event).order_by(StaffEvent.id)),
        ]


def _frame(name: str, data: dict[str, object]) -> str:
    return f"event: {name}\ndata: {json.dumps(data)}\n\n"
