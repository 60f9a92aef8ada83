"""What every process holds: the configuration, the database, the clock and the job queue."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Literal, Protocol

from sqlalchemy import Engine
from sqlalchemy.orm import Session

from bot.core.config import Config
from bot.core.database import WRITING

Clock = Callable[[], datetime]
Lane = Literal["turns", "sends", "requests", "chores", "staff"]


def system_clock() -> datetime:
    return datetime.now(UTC)


@dataclass(frozen=True)
class Job:
    """Work for a worker. It runs at least once, so its handler must be safe to repeat."""

    name: str
    """A key of `bot.handlers.HANDLERS`."""
    subject: int
    """The id of the row to work on. Jobs carry nothing else, so the engine stores nobody's words."""
    lane: Lane
    delay: float = 0

    @property
    def key(self) -> str:
        """Within a lane, jobs with the same key run one at a time.

        In the lanes of turns and sends that is all the jobs of a chat. Elsewhere, it is the same job on the
        same row: ids of different tables have nothing to do with each other.
        """
        return str(self.subject) if self.lane in ("turns", "sends") else f"{self.name}:{self.subject}"


class Queue(Protocol):
    def add(self, session: Session, job: Job) -> None:
        """The job exists only if the session's transaction commits."""

    def wake(self, lane: Lane) -> None:
        """Look for work now, if this process runs any."""


@dataclass
class Transaction:
    """One write transaction, with the jobs that it causes."""

    session: Session
    now: datetime
    jobs: list[Job] = field(default_factory=list)

    def enqueue(self, job: Job) -> None:
        if job not in self.jobs:
            self.jobs.append(job)


class App:
    def __init__(self, config: Config, engine: Engine, queue: Queue, clock: Clock = system_clock) -> None:
        self.config = config
        self.engine = engine
        self.queue = queue
        self.clock = clock
        self._writer = engine.execution_options(**{WRITING: True})

    def read(self) -> Session:
        """Use as a context manager. Rows that were loaded stay readable after it closes."""
        return Session(self.engine, autoflush=False)

    @contextmanager
    def transaction(self) -> Iterator[Transaction]:
        """On SQLite this holds the only write lock: call no model and no network inside it."""
        with Session(self._writer, expire_on_commit=False) as session, session.begin():
            tx = Transaction(session, self.clock())
            yield tx
            for job in tx.jobs:
                self.queue.add(session, job)
        for lane in {job.lane for job in tx.jobs if not job.delay}:
            self.queue.wake(lane)
