"""The slow part of a process's start, done once for all of `tests.forks`.

Nothing here may start a thread, which a fork would lose. So each process opens its own database, index
and models.
"""

import gc
from importlib import import_module

from bot.core.tuning import collect_seldom, compute_on_one_thread
from tests.waiting import TIME_LIMITS

PRODUCT = ("bot.cli", "bot.startup", "bot.web", "bot.worker", "bot.llm.anthropic")
LIBRARIES = ("chromadb", "gunicorn.app.wsgiapp", "psycopg", "pytest")

collect_seldom()
compute_on_one_thread()
for name in (*PRODUCT, *LIBRARIES, *(limit.rpartition(".")[0] for limit in TIME_LIMITS)):
    import_module(name)
import_module("sqlalchemy.orm").configure_mappers()
import_module("knowledge.models.weights").piece_ids("")  # reads the vocabulary
gc.freeze()
