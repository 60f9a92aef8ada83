"""Format 0008 held notices without naming their appointment, and sent them all when the customer wrote."""

import json
from datetime import datetime, timedelta
from pathlib import Path
from zipfile import ZipFile

import pytest

from bot.admin.backup import restore_backup
from bot.appointments.notices import still_true
from bot.conversations.messages import Message
from bot.core.config import Config
from bot.core.database import connect
from bot.startup import open_app
from tests.conftest import postgres_database
from tests.formats.test_formats import rows_in_backup

BACKUP = Path(__file__).parents[2] / "formats" / "0008" / "backup.zip"


def backup_with_held_notices(path):
    """Staff booked an appointment, and then moved it. Returns the time of the move."""
    tables = rows_in_backup(BACKUP)
    reminder = next(row for row in tables["messages.jsonl"] if row["details"].get("template") == "reminder")
    about = {"appointment": reminder["choices_json"][0]["value"]["appointment"]}
    (appointment,) = [row for row in tables["appointments.jsonl"] if row["id"] == about["appointment"]]
    moved_at = datetime.fromisoformat(appointment["placed_at"])
    for number, template, hours_before in ((901, "appointment_booked", 1), (902, "appointment_changed", 0)):
        row = {"id": number, "at": (moved_at - timedelta(hours=hours_before)).isoformat()}
        tables["messages.jsonl"].append(
            reminder | row | {"status": "held", "details": {"template": template}}
        )
        tables["audit_log.jsonl"].append(tables["audit_log.jsonl"][0] | row | {"details": about})
    with ZipFile(BACKUP) as old, ZipFile(path, "w") as new:
        for name in old.namelist():
            lines = "".join(json.dumps(row) + "\n" for row in tables.get(name, ()))
            new.writestr(name, lines if name in tables else old.read(name))
    return moved_at


@pytest.fixture(params=["sqlite", "postgresql"])
def config(request, tmp_path):
    if request.param == "sqlite":
        yield Config({"FRONTDESK_DATA": str(tmp_path)})
    else:
        with postgres_database() as url:
            yield Config({"FRONTDESK_DATA": str(tmp_path), "DATABASE_URL": url})


def test_after_the_upgrade_only_a_held_notice_that_is_still_true_can_go(config, tmp_path):
    now = backup_with_held_notices(tmp_path / "backup.zip")
    restore_backup(engine := connect(config.database_url), tmp_path / "backup.zip")
    engine.dispose()
    app = open_app(config, migrating=True)
    with app.read() as session:
        booked, moved = session.get_one(Message, 901), session.get_one(Message, 902)
        assert (booked.failure_code, moved.status) == ("expired", "held")
        assert still_true(session, [moved], now)
        assert not still_true(session, [moved], now + timedelta(days=30))
    app.engine.dispose()
