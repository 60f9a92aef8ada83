"""Telling that the database is away or its disk is full, and waiting for it."""

import time
from collections.abc import Callable
from typing import TypeVar

from sqlalchemy.exc import OperationalError, TimeoutError

DATABASE_AWAY = (OperationalError, TimeoutError)
LONGEST_WAIT_SECONDS = 300

T = TypeVar("T")


def when_possible(transaction: Callable[[], T]) -> T:
    """Sit out an outage, to store something that only this thread knows, such as that a send went."""
    deadline = time.monotonic() + LONGEST_WAIT_SECONDS
    while True:
        try:
            return transaction()
        except DATABASE_AWAY:
            if time.monotonic() > deadline:
                raise
        time.sleep(1)
