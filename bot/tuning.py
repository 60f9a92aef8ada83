"""Python's defaults suit a script. These suit a process with many threads and large libraries."""

import gc
import sys

SWITCH_SECONDS = 0.0005


def tune_interpreter() -> None:
    """Call it once everything is loaded."""
    # After each query a thread waits this long for any other that is computing, often while it holds a
    # database lock. The default is 5 ms.
    sys.setswitchinterval(SWITCH_SECONDS)
    # Or each full collection would stop every thread to walk a million objects that stay for good.
    gc.collect()
    gc.freeze()
    gc.set_threshold(10_000)
