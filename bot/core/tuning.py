"""Memory, garbage collection and NumPy, tuned for many threads and large libraries."""

import ctypes
import gc
import os
import platform

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -3, -8


def collect_seldom() -> None:
    """Collect garbage rarely during the slow imports, where it would take a quarter of the time."""
    gc.set_threshold(200_000)


def compute_on_one_thread() -> None:
    """Keep NumPy from starting threads of its own. Call it before NumPy is imported.

    Our matrices are small, and after each product those threads spin, which adds a third to a turn's cost.
    """
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


def reuse_freed_memory() -> None:
    """Have all threads share one heap, and give large blocks back. Call it before any thread starts.

    By default glibc keeps what a thread has freed for that thread, so each grows to the most it ever needed.
    """
    if platform.libc_ver()[0] == "glibc":
        for option, value in ((_M_ARENA_MAX, 1), (_M_MMAP_THRESHOLD, 2**21), (_M_TRIM_THRESHOLD, 2**23)):
            ctypes.CDLL(None).mallopt(option, value)


def freeze_heap() -> None:
    """Call it once everything is loaded, or each full collection walks a million objects that stay."""
    gc.collect()
    gc.freeze()
    gc.set_threshold(10_000)
