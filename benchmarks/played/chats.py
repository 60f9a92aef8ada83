"""Running one scripted conversation through the real turn, on an empty calendar at a fixed time."""

import uuid
from datetime import UTC, datetime
from io import BytesIO
from pathlib import Path

from PIL import Image, ImageDraw
from sqlalchemy import delete, select

import bot.admin.metadata  # noqa: F401
from bot.admin.setup.business_folder import load_business
from bot.agent.model.budgets import Spending
from bot.agent.run import run_turns
from bot.agent.trace import Step
from bot.agent.worker_context import WorkerContext
from bot.channels.sending import deliver
from bot.conversations.handoffs import Handoff
from bot.conversations.messages import Message
from bot.conversations.receive import Incoming, IncomingFile, receive
from bot.core.app import App
from bot.core.config import Config
from bot.core.database import connect
from bot.core.database.schema import migrate
from bot.core.jobs.memory import MemoryQueue
from bot.plugins import PLUGINS
from business.calendar.tables import Appointment
from business.customers import Customer

HERE = Path(__file__).parent
FOLDERS = [HERE.parents[1] / "bot" / "sample", *sorted((HERE / "businesses").glob("*/"))]
NOW = datetime(2027, 3, 1, 10)
"""A Monday, by each business's own clock."""


class Install:
    def __init__(self, data: str, environment: dict[str, str]) -> None:
        config = Config({"FRONTDESK_DATA": data} | environment)
        migrate(engine := connect(config.database_url))
        self.app = App(config, engine, MemoryQueue())
        self.worker = WorkerContext(self.app, PLUGINS)
        loaded = (load_business(self.app, folder)[0] for folder in FOLDERS)
        self.businesses = {business.slug: business for business in loaded}

    def converse(self, slug: str, turns: list[str | dict], must_stop) -> dict:
        """A turn is a text, or {"text", "photo"}, where the photo is of a sheet with those words on it."""
        app, business = self.app, self.businesses[slug]
        app.clock = lambda: NOW.replace(tzinfo=business.settings.zone).astimezone(UTC)
        for turn in turns:
            if must_stop():
                break
            text, photo = (turn, None) if isinstance(turn, str) else (turn["text"], turn["photo"])
            fields = {"kind": "media", "files": [_photo_of(photo)]} if photo else {}
            incoming = Incoming("web", "customer", uuid.uuid4().hex, text, name="Test Customer", **fields)
            chat_id = receive(app, business.id, incoming).chat_id
            run_turns(self.worker, chat_id, patient=False)
            deliver(app, chat_id, rules={})
        with app.transaction() as tx:
            result = _result(tx.session, business.settings.zone)
            tx.session.execute(delete(Customer))  # and all that is theirs
            tx.session.execute(delete(Spending))
        self.worker.breakers.clear()
        app.queue.jobs.clear()
        return result


def _result(session, zone) -> dict:
    def rows(table):
        return session.scalars(select(table).order_by(table.id)).all()

    return {
        "chat": [
            {"from": one.author, "text": one.text, "buttons": [choice.label for choice in one.choices]}
            for one in rows(Message)
            if one.direction in ("in", "out")
        ],
        "handoffs": [f"{one.reason}: {one.summary}" for one in rows(Handoff)],
        "appointments": [
            f"{one.title}, {one.starts_at.astimezone(zone):%a %d %b %H:%M}, "
            f"{one.status}, for {one.for_name or 'self'}"
            for one in rows(Appointment)
        ],
        "problems": [one for step in rows(Step) for one in step.detail.get("problems", [])],
        "calls": [step.purpose for step in rows(Step) if step.kind == "model"],
    }


def _photo_of(words: str) -> IncomingFile:
    sheet = Image.new("RGB", (900, 600), "white")
    ImageDraw.Draw(sheet).multiline_text((40, 40), words, fill="black", font_size=32)
    sheet.save(saved := BytesIO(), "JPEG")
    return IncomingFile("image/jpeg", data=saved.getvalue())
