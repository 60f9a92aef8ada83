"""Enqueueing on DBOS, inside the caller's own transaction."""

from dbos import DBOS, DBOSClient, EnqueueOptions
from sqlalchemy import Engine
from sqlalchemy.orm import Session

from bot.core.jobs.job import Job, Lane

APPLICATION = "frontdesk"
VERSION = "1"
"""Fixed, or a deploy would strand the work in flight. Safe, as a job has no checkpoints and may repeat."""
WORKFLOW = "job"


class DurableQueue:
    def __init__(self, engine: Engine) -> None:
        self._client = DBOSClient(
            system_database_engine=engine,
            application_name=APPLICATION,
            lazy=True,
            retry_connection_errors=False,  # an outage must fail a webhook, not hang it
        )
        self.runs_here = False

    def add(self, session: Session, job: Job) -> None:
        options: EnqueueOptions = {
            "queue_name": job.lane,
            "workflow_name": WORKFLOW,
            "queue_partition_key": job.key,
            "app_version": VERSION,
        }
        if job.delay:
            options["delay_seconds"] = job.delay
        self._client.enqueue_in_transaction(session, options, job.name, job.subject)

    def wake(self, lane: Lane) -> None:
        if self.runs_here:
            DBOS.wake_queue(lane)


def migrate_engine(database_url: str) -> None:
    DBOS.migrate(database_url)
