"""The worker process: it holds the models and the index, and runs the jobs."""

import logging
import threading

from bot.channels.pollers import Pollers
from bot.desk import Desk
from bot.handlers import HANDLERS
from bot.jobs.runner import Runner
from bot.workbench import Workbench
from business.errors import Mistake
from knowledge.weights import ModelUnavailable

log = logging.getLogger(__name__)


def run_worker(desk: Desk, stopping: threading.Event) -> None:
    log.info("Loading the language models")
    bench = Workbench(desk)
    try:
        bench.warm_up()
    except ModelUnavailable as error:
        raise Mistake(str(error)) from None
    if stopping.is_set():
        return
    runner = Runner(desk, lambda name, subject: HANDLERS[name](bench, subject))
    runner.start()
    pollers = Pollers(desk)
    pollers.start()
    log.info("Ready to answer")
    stopping.wait()
    pollers.stop()
    runner.stop()
    bench.close()
