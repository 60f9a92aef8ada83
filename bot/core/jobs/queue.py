"""Enqueueing on DBOS, inside the caller's own transaction."""

import uuid
from datetime import UTC, datetime, timedelta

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
            "queue_partition_key": job.key,  # read by `workers_on_key`
            "app_version": VERSION,
        }
        if job.requeued:
            options["workflow_id"] = _requeued_prefix(job) + uuid.uuid4().hex
        else:
            options["priority"] = 1  # after those that have none
        if job.delay:
            options["delay_seconds"] = job.delay
        self._client.enqueue_in_transaction(session, options, job.name, job.subject)

    def wake(self, lane: Lane) -> None:
        if self.runs_here:
            DBOS.wake_queue(lane)

    def workers_on_key(self, job: Job) -> set[str | None]:
        """The workers that have claimed a job with the same key, and have not finished it."""
        claimed = self._client.list_workflows(
            status="PENDING", queue_name=job.lane, load_input=False, load_output=False
        )
        keys = (job.key, str(job.subject))  # database format 0008 keyed every job by its subject alone
        return {workflow.executor_id for workflow in claimed if workflow.queue_partition_key in keys}

    def is_postponed(self, job: Job) -> bool:
        """Whether a requeued copy of the job is still waiting for its delay to end."""
        recently = (datetime.now(UTC) - timedelta(minutes=1)).isoformat()  # spares a scan of the history
        copies = self._client.list_workflows(
            status="DELAYED", workflow_id_prefix=_requeued_prefix(job), start_time=recently, limit=1
        )
        return bool(copies)


def _requeued_prefix(job: Job) -> str:
    return f"{job.name}:{job.subject}:"


def migrate_engine(database_url: str) -> None:
    DBOS.migrate(database_url)
