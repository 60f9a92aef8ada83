"""How long writers wait for SQLite's write lock, and how often one is overtaken by a later one.

Run it as `python -m benchmarks.speed.write_lock`. Each write holds the lock for 5 ms of processor time.
"""

import multiprocessing
import os
import statistics
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor

from sqlalchemy.exc import OperationalError

from bot.core.database import WRITING, connect, sqlite
from bot.worker import NICENESS

SECONDS = 15
HOLD_SECONDS = 0.005
# For each process: its role, its threads, and the seconds that a thread rests between writes.
CASES = {
    "Five equal processes": [("writer", 10, 0)] * 5,
    "A busy worker and two web processes": [("worker", 40, 0), ("webhook", 2, 0.4), ("webhook", 2, 0.4)],
}


def write(url, role, threads, rest, ready, results):
    if role == "worker":
        os.nice(NICENESS)
        sqlite.WriteQueue.gives_way = True
    engine = connect(url).execution_options(**{WRITING: True})

    def keep_writing(_):
        writes = []
        while (asked := time.monotonic()) < end:
            try:
                with engine.begin() as connection:
                    writes.append((role, asked, time.monotonic(), False))
                    connection.exec_driver_sql("UPDATE counter SET n = n + 1")
                    until = time.thread_time() + HOLD_SECONDS
                    while time.thread_time() < until:
                        pass
            except OperationalError:
                writes.append((role, asked, time.monotonic(), True))
            time.sleep(rest)
        return writes

    ready.wait()
    end = time.monotonic() + SECONDS
    with ThreadPoolExecutor(threads) as pool:
        results.put([each for writes in pool.map(keep_writing, range(threads)) for each in writes])


def measure(processes):
    with tempfile.TemporaryDirectory() as folder:
        url = f"sqlite:///{folder}/frontdesk.db"
        engine = connect(url)
        with engine.begin() as connection:
            connection.exec_driver_sql("CREATE TABLE counter AS SELECT 0 AS n")
        engine.dispose()
        fork = multiprocessing.get_context("fork")
        ready, results = fork.Barrier(len(processes)), fork.Queue()
        for each in processes:
            fork.Process(target=write, args=(url, *each, ready, results)).start()
        return [each for _ in processes for each in results.get()]


def main():
    for case, processes in CASES.items():
        writes = measure(processes)
        print(f"{case}, at a load average of {os.getloadavg()[0]:.1f}")
        for role in dict.fromkeys(role for role, _, _ in processes):
            own = [each[1:] for each in writes if each[0] == role]
            waits = sorted(served - asked for asked, served, _ in own)
            overtaken = max(
                sum(asked < later and sooner < served for _, later, sooner, _ in writes)
                for asked, served, _ in own
            )
            print(
                f"  {role}: {len(own)} writes, {sum(refused for *_, refused in own)} refused; waits: median "
                f"{statistics.median(waits):.3f} s, 99th percentile {waits[len(waits) * 99 // 100]:.3f} s, "
                f"longest {waits[-1]:.3f} s; one was overtaken {overtaken} times"
            )


if __name__ == "__main__":
    main()
