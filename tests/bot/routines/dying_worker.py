"""`python -m tests.bot.routines.dying_worker TIME COUNT`: a worker that is killed in the middle of a run.

It dies after its COUNTth message is queued and before that commits, unless its parent kills it first.
"""

import os
import signal
import sys
from datetime import datetime
from itertools import count
from types import SimpleNamespace

from sqlalchemy import event, select

from bot.channels.sending import deliver
from bot.conversations.messages import Message
from bot.core.app import App
from bot.core.config import Config
from bot.core.database import connect
from bot.core.jobs.memory import MemoryQueue
from bot.handlers import NOTICE_RULES
from bot.routines.run import run_routine
from bot.routines.tables import Run
from tests.support import Clock

if __name__ == "__main__":
    config, queued = Config(os.environ), count(1)
    app = App(config, connect(config.database_url), MemoryQueue(), Clock(datetime.fromisoformat(sys.argv[1])))

    @event.listens_for(Message, "after_insert")
    def die(*_):
        if next(queued) == int(sys.argv[2]):
            os.kill(os.getpid(), signal.SIGKILL)

    with app.read() as session:
        run_id = session.scalar(select(Run.id))
    run_routine(SimpleNamespace(app=app), run_id)
    for job in list(app.queue.jobs):
        deliver(app, job.subject, NOTICE_RULES)
