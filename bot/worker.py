"""The worker process: it holds the models and the index, and runs the jobs."""

import gc
import logging
import os
import threading
from contextlib import suppress

from bot.agent.worker_context import WorkerContext
from bot.channels.pollers import Pollers
from bot.core.app import App
from bot.core.database.outages import DATABASE_AWAY
from bot.core.jobs.runner import Runner
from bot.core.tuning import freeze_heap
from bot.handlers import GIVE_UPS, HANDLERS
from bot.plugins import PLUGINS
from business.errors import UserError
from knowledge.models.weights import ModelUnavailable, load_in_background

log = logging.getLogger(__name__)

BACKGROUND_CONNECTIONS = 3
"""For the pollers and the typing indicator, none of which holds one while it waits for a provider."""


def run_worker(app: App, stopping: threading.Event) -> None:
    """Run jobs until `stopping` is set. If some then fail to finish in time, this ends the process."""
    log.info("Loading the language models")
    gc.freeze()  # what is imported stays for good, and need not be searched for garbage
    load_in_background()
    worker = WorkerContext(app, PLUGINS, app.with_own_connections(BACKGROUND_CONNECTIONS))
    _warm_up(worker, stopping)
    if stopping.is_set():
        return
    freeze_heap()
    runner = Runner(app, lambda name, subject: HANDLERS[name](worker, subject), GIVE_UPS)
    runner.start()
    pollers = Pollers(worker.background)
    pollers.start()
    log.info("Ready to answer, as worker %s", runner.id)
    stopping.wait()
    with suppress(*DATABASE_AWAY):  # their leases then run out by themselves
        pollers.stop()
    if not runner.stop():
        # Python would wait for their threads, which would go on beside whoever takes the jobs over.
        log.warning("Some jobs did not finish in time, and are left to the next worker")
        os._exit(0)
    worker.close()


def _warm_up(worker: WorkerContext, stopping: threading.Event) -> None:
    while not stopping.is_set():
        try:
            worker.warm_up()
            return
        except ModelUnavailable as error:
            raise UserError(str(error)) from None
        except DATABASE_AWAY as error:
            log.warning("Waiting for the database: %s", error)
            stopping.wait(3)
