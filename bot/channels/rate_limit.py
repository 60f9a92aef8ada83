"""Keeping under a provider's rate limit. Each process counts for itself; a 429 covers the rest."""

import threading
import time

_lock = threading.Lock()
_free_at: dict[str, float] = {}


def keep_pace(sender: str, per_second: float) -> None:
    """Sleep until this sender may send again."""
    with _lock:
        now = time.monotonic()
        turn = max(now, _free_at.get(sender, 0))
        _free_at[sender] = turn + 1 / per_second
    time.sleep(turn - now)
