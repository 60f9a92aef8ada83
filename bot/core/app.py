"""What every process holds: the configuration, the database, the clock and the job queue."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import UTC, datetime

from sqlalchemy import Engine, Executable
from sqlalchemy.orm import Session

from bot.core.config import Config
from bot.core.database import WRITING, connect
from bot.core.jobs.job import Job, Queue

Clock = Callable[[], datetime]


def system_clock() -> datetime:
    return datetime.now(UTC)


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

    def with_own_connections(self, count: int) -> "App":
        """The same application with a separate pool, for threads that must not wait behind the jobs."""
        return App(self.config, connect(self.config.database_url, count), self.queue, self.clock)

    def read(self) -> Session:
        """A session for reading. Use it as a context manager; loaded rows stay readable after it closes."""
        return Session(self.engine, autoflush=False)

    @contextmanager
    def transaction(self) -> Iterator[Transaction]:
        """A write transaction. On SQLite it holds the only write lock: call no model or network in it."""
        with Session(self._writer, expire_on_commit=False) as session, session.begin():
            tx = Transaction(session, self.clock())
            yield tx
            for job in tx.jobs:
                self.queue.add(session, job)
        for lane in {job.lane for job in tx.jobs if not job.delay}:
            self.queue.wake(lane)

    def execute(self, statement: Executable) -> None:
        """Make one write, in a transaction of its own."""
        with self.transaction() as tx:
            tx.session.execute(statement)

    def enqueue(self, *jobs: Job) -> None:
        """Enqueue jobs that go with no other write."""
        with self.transaction() as tx:
            for job in jobs:
                tx.enqueue(job)
