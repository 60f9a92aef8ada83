"""The errors that mean that the database is unreachable or its disk is full, and retrying after them."""

import time
from collections.abc import Callable
from typing import TypeVar

from sqlalchemy.exc import OperationalError, TimeoutError

DATABASE_AWAY = (OperationalError, TimeoutError)
LONGEST_WAIT_SECONDS = 300

T = TypeVar("T")


def when_possible(transaction: Callable[[], T]) -> T:
    """Retry through an outage, to store what only this thread knows, such as that a message was sent."""
    deadline = time.monotonic() + LONGEST_WAIT_SECONDS
    while True:
        try:
            return transaction()
        except DATABASE_AWAY:
            if time.monotonic() > deadline:
                raise
        time.sleep(1)
