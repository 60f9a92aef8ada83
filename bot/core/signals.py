"""Stopping cleanly. Light to import, so that it is in place before the slow imports begin."""

import signal
import threading


def stop_on_signals() -> threading.Event:
    stopping = threading.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: stopping.set())
    return stopping
