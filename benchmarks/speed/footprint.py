"""What an install costs to start, to leave idle, and to keep running."""

import subprocess
import sys
import time
from statistics import median

from benchmarks.speed.load import run_load
from benchmarks.speed.outside import Outside, outside_world
from benchmarks.speed.systems import System, baseline, frontdesk
from benchmarks.speed.tables import print_heading, print_row
from tests.end_to_end.install import FRONTDESK, status_of

IDLE_SECONDS = 45  # three sweeps
SAMPLES = 10


def measure_idle() -> None:
    print_heading("Starting, and idle", "", "Frontdesk", "LangGraph")
    columns = []
    for open_system in (frontdesk, lambda outside: baseline(outside, retrieve_first=True)):
        with outside_world(0) as outside, open_system(outside) as system:
            columns.append(_start_and_idle(system, outside))
    names = ["Accepts a webhook after", "Has answered it after", "Memory, all processes", "Idle, of a core"]
    for row in zip(names, *columns, strict=True):
        print_row(row)
    commands = ([FRONTDESK, "--help"], [sys.executable, "-m", "flask", "--help"])
    print_row(["`--help`, beside Flask's", *(f"{_seconds_to_run(one):.2f} s" for one in commands)])


def measure_growth(turns: int) -> None:
    print_heading("Memory under load", "After turns", "Worker", "Web", "All processes")
    with outside_world(1.0) as outside, frontdesk(outside) as system:
        system.start()

        def sample(done: int) -> None:
            if done % (turns // SAMPLES) == 0:
                worker, master, web = _megabytes(system)
                print_row([f"{done:,}", *(f"{size:,} MB" for size in (worker, web, worker + master + web))])

        sample(0)
        load = run_load(system, outside, turns, sample)
    print(f"\n{load.describe()}")


def _start_and_idle(system: System, outside: Outside) -> list[str]:
    started = time.perf_counter()
    system.start(until="/healthz")
    customer = outside.customer(0)
    written = customer.write("Is there somewhere to park?")
    assert written.status == 200
    answered = customer.await_reply(written, 120).replied_at
    assert answered and status_of(f"{system.url}/readyz") == 200
    time.sleep(5)
    before = system.cpu_seconds()
    time.sleep(IDLE_SECONDS)
    share = (system.cpu_seconds() - before) / IDLE_SECONDS
    times = [f"{moment - started:.1f} s" for moment in (written.acknowledged_at, answered)]
    return [*times, f"{sum(_megabytes(system)):,} MB", f"{share:.1%}"]


def _megabytes(system: System) -> list[int]:
    """Resident, with shared libraries counted in full for each process."""
    return [round(process.memory_info().rss / 1e6) for process in system.processes()]


def _seconds_to_run(command: list) -> float:
    seconds = []
    for _ in range(11):
        started = time.perf_counter()
        subprocess.run(command, capture_output=True, check=True)
        seconds.append(time.perf_counter() - started)
    return median(seconds)
