"""Writes the fixture of the present format beside this file: python -m tests.formats.make

Run it once for each released format, and never again for that one. Every later version must open the result.
Its business, customers and secrets are made up.
"""

import gzip
import io
import json
import shutil
import sqlite3
import sys
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from sqlalchemy import func, select

from bot.admin.backup import write_backup
from bot.admin.export import write_export
from bot.admin.metadata import metadata
from bot.admin.setup.business_folder import load_business
from bot.agent.worker_context import Workbench
from bot.core.config import Config
from bot.core.database.schema import stored_revision
from bot.core.jobs.crashes import Suspects
from bot.core.jobs.memory import MemoryQueue
from bot.handlers import GIVE_UPS
from bot.startup import open_desk
from tests.chatting import Customer
from tests.formats import back_office, front_desk
from tests.support import Clock

HERE = Path(__file__).parent


def exports(desk, business):
    found = {}
    with desk.read() as session:
        for table in ("messages", "handoffs", "appointments"):
            write_export(session, business, table, out := io.StringIO(), as_csv=False)
            found[table] = [json.loads(line) for line in out.getvalue().splitlines()]
    return found


def make(scratch):
    variables = {"FRONTDESK_DATA": str(scratch / "data")}
    desk = open_desk(Config(variables), migrating=True)
    with desk.engine.connect() as connection:
        target = HERE / stored_revision(connection)
    if target.exists():
        sys.exit(f"{target.name} is there already. A released format's fixture is never written again.")
    durable, desk.queue, desk.clock = desk.queue, MemoryQueue(), Clock()
    business, _ = load_business(desk, front_desk.write_folder(scratch / "business"))
    bench = Workbench(desk)
    visitors = back_office.book_todays_visits(bench, business)
    owner = front_desk.fill_the_rest(desk, business, front_desk.converse(bench, business, variables))
    facts = back_office.work(bench, business, owner, visitors, variables)
    deciding, waiting = Customer(bench, business, "Ade"), Customer(bench, business, "Mika")
    assert "Nothing is booked yet" in deciding.say("book a whitening on wednesday at 10")
    desk.queue = durable  # so that the engine's own tables hold a job too
    waiting.send("do you accept insurance?")
    Suspects(desk, GIVE_UPS).note_crash("made-up", [("turn", waiting.chat_id)])
    facts["crashed"] = ["turn", waiting.chat_id]
    bench.close()

    shutil.copytree(scratch / "business", target / "business")
    write_backup(desk.engine, target / "backup.zip")
    (target / "backup.zip").chmod(0o644)
    with closing(sqlite3.connect(scratch / "data" / "frontdesk.db")) as database:
        database.execute("VACUUM INTO ?", [str(scratch / "copy.db")])
    (target / "frontdesk.db.gz").write_bytes(gzip.compress((scratch / "copy.db").read_bytes(), mtime=0))
    facts |= {"now": desk.clock().isoformat(), "deciding": deciding.address, "waiting": waiting.address}
    facts |= {"login": [front_desk.EMAIL, front_desk.PASSWORD], "exports": exports(desk, business)}
    (target / "facts.json").write_text(json.dumps(facts, indent=1, ensure_ascii=False) + "\n")
    with desk.read() as session:
        empty = [
            name
            for name, table in metadata.tables.items()
            if not session.scalar(select(func.count()).select_from(table))
        ]
    print(f"Wrote {target.name}. Tables with no rows: {', '.join(sorted(empty))}")


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        make(Path(folder))
