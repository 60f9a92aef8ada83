"""Real processes that start at once, as each is forked from one that has imported `tests.preloaded`.

A test that is about how the product starts, or about what it imports, needs a new Python instead.
"""

import multiprocessing
from importlib import import_module

from tests.waiting import PATIENCE, TIME_LIMITS

FORKS = multiprocessing.get_context("forkserver")
"""It also makes the barriers and values that these processes share."""
FORKS.set_forkserver_preload(["tests.preloaded"])
GENEROUS_LIMITS = dict.fromkeys(TIME_LIMITS, PATIENCE)


def set_constants(constants):
    """Such as {"bot.core.jobs.runner.DRAIN_SECONDS": 2}."""
    for name, value in constants.items():
        module, _, constant = name.rpartition(".")
        assert hasattr(import_module(module), constant), name
        setattr(import_module(module), constant, value)


def _call(function, arguments):
    set_constants(GENEROUS_LIMITS)
    function(*arguments)


def fork(function, *arguments):
    """Start a process that calls the function, which must be at the top level of its module."""
    process = FORKS.Process(target=_call, args=(function, arguments), daemon=True)
    process.start()
    return process


def finish(*processes, exit_code=0):
    """Wait for them to end. The traceback of one that failed is in the captured standard error."""
    try:
        for process in processes:
            process.join(PATIENCE)
            assert process.exitcode == exit_code, f"A process has the exit code {process.exitcode}."
    finally:
        for process in processes:
            process.kill()
