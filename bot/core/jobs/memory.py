"""A queue for one process that runs its own jobs: replay, and the tests."""

from collections import deque

from sqlalchemy import event
from sqlalchemy.orm import Session

from bot.core.jobs.job import Job, Lane


class MemoryQueue:
    def __init__(self) -> None:
        self.jobs: deque[Job] = deque()

    def add(self, session: Session, job: Job) -> None:
        event.listen(session, "after_commit", lambda _session: self.jobs.append(job), once=True)

    def wake(self, lane: Lane) -> None:
        """Nothing runs until the owner takes it from `jobs`."""
