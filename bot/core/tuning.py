"""Garbage collection and thread switching, tuned for a process with many threads and large libraries."""

import gc
import sys


def collect_seldom() -> None:
    """Collect garbage rarely during the slow imports, where it would take a quarter of the time."""
    gc.set_threshold(200_000)


def tune_interpreter(*, switch_seconds: float) -> None:
    """Set the switch interval and freeze the heap. Call it once everything is loaded."""
    # After each query a thread waits this long for any other that is computing, often while it holds a
    # database lock. The default is 5 ms.
    sys.setswitchinterval(switch_seconds)
    # Or each full collection would stop every thread to walk a million objects that stay for good.
    gc.collect()
    gc.freeze()
    gc.set_threshold(10_000)
