"""What every process does first."""

import logging
import sys

from sqlalchemy.exc import OperationalError

import bot.tables  # noqa: F401
from bot.config import Config
from bot.database import connect, is_current, migrate
from bot.desk import Desk
from bot.jobs.queue import DurableQueue, migrate_engine
from business.errors import Mistake

# These log URLs that hold a bot token, or whole requests with the customer's words.
_TALKATIVE = ("httpx", "httpx2", "httpcore", "telegram", "twilio", "anthropic", "openai", "urllib3")


def configure_logging(config: Config) -> None:
    level = config.get("FRONTDESK_LOG_LEVEL").upper() or "INFO"
    if level not in logging.getLevelNamesMapping():
        raise Mistake(f'FRONTDESK_LOG_LEVEL is "{level}". Use DEBUG, INFO, WARNING or ERROR.')
    logging.basicConfig(stream=sys.stderr, format="%(asctime)s %(levelname)s %(name)s: %(message)s")
    logging.getLogger("bot").setLevel(level)
    for name in (*_TALKATIVE, "dbos"):
        logging.getLogger(name).setLevel(logging.WARNING)


def open_desk(config: Config, *, migrating: bool = False) -> Desk:
    engine = connect(config.database_url)
    try:
        if migrating:
            migrate(engine)
            migrate_engine(config.database_url)
        elif not is_current(engine):
            raise Mistake("The database is empty or out of date. Run `frontdesk migrate`.")
    except OperationalError as error:
        raise Mistake(f"Cannot open the database at {engine.url}: {error.orig}") from None
    return Desk(config, engine, DurableQueue(engine))
