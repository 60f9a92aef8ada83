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

from bot.config import Config
from bot.conversations.delivery import deliver
from bot.conversations.messages import Message
from bot.database import connect
from bot.desk import Desk
from bot.jobs.memory import MemoryQueue
from bot.routines.records import Run
from bot.routines.running import run_routine
from tests.support import Clock

if __name__ == "__main__":
    config, queued = Config(os.environ), count(1)
    desk = Desk(
        config, connect(config.database_url), MemoryQueue(), Clock(datetime.fromisoformat(sys.argv[1]))
    )

    @event.listens_for(Message, "after_insert")
    def die(*_):
        if next(queued) == int(sys.argv[2]):
            os.kill(os.getpid(), signal.SIGKILL)

    with desk.read() as session:
        run_id = session.scalar(select(Run.id))
    run_routine(SimpleNamespace(desk=desk), run_id)
    for job in list(desk.queue.jobs):
        deliver(desk, job.subject)
