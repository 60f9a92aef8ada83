"""What every process does first."""

import bot.tables  # noqa: F401
from bot.config import Config
from bot.database import connect, is_current, migrate, reachable
from bot.desk import Desk
from bot.jobs.queue import DurableQueue, migrate_engine
from bot.telemetry.logs import configure_logging
from business.errors import Mistake

__all__ = ["configure_logging", "open_desk"]


def open_desk(config: Config, *, migrating: bool = False) -> Desk:
    engine = connect(config.database_url)
    with reachable(engine):
        if migrating:
            migrate(engine)
            migrate_engine(config.database_url)
        elif not is_current(engine):
            raise Mistake("The database is empty or out of date. Run `frontdesk migrate`.")
    return Desk(config, engine, DurableQueue(engine))
