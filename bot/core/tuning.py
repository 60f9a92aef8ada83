"""Python's defaults suit a script. These suit a process with many threads and large libraries."""

import gc
import sys


def collect_seldom() -> None:
    """Call it before the slow imports, a quarter of whose time would go to looking for garbage in them."""
    gc.set_threshold(200_000)


def tune_interpreter(*, switch_seconds: float) -> None:
    """Call it once everything is loaded."""
    # After each query a thread waits this long for any other that is computing, often while it holds a
    # database lock. The default is 5 ms.
    sys.setswitchinterval(switch_seconds)
    # Or each full collection would stop every thread to walk a million objects that stay for good.
    gc.collect()
    gc.freeze()
    gc.set_threshold(10_000)
