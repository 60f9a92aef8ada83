"""Batching the requests that several threads make of one model."""

from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor

from knowledge.models.weights import Vectors

Rows = list[list[int]]

# One thread for all models: more would only fight the turns for the cores and for Python's lock.
_thread = ThreadPoolExecutor(1, "models")


class Batcher:
    """Runs concurrent requests as one batch: whatever came while the last one ran, so nothing waits.

    A short text costs little more than reading the model's weights, so eight cost a third as much each.
    """

    def __init__(self, run: Callable[[Rows], Vectors]) -> None:
        self._run = run
        self._waiting: deque[tuple[Rows, Future[Vectors]]] = deque()

    def run(self, rows: Rows) -> Vectors:
        result: Future[Vectors] = Future()
        self._waiting.append((rows, result))
        _thread.submit(self._run_waiting)
        return result.result()

    def _run_waiting(self) -> None:
        if not (batch := [self._waiting.popleft() for _ in range(len(self._waiting))]):
            return
        try:
            found = self._run([row for rows, _ in batch for row in rows])
        except Exception as error:
            for _, result in batch:
                result.set_exception(error)
            return
        for rows, result in batch:
            result.set_result(found[: len(rows)])
            found = found[len(rows) :]
