"""Running jobs on DBOS, and taking over those of a worker that died.

DBOS gives queues, delays and recovery. The order of a chat's messages and a job's progress come from our
own rows, so a job has no checkpoints, and its history holds nothing but a name and an id.
"""

import contextvars
import logging
import threading
import time
import uuid
from collections.abc import Callable, Iterable
from dataclasses import replace
from datetime import datetime, timedelta
from itertools import count
from typing import Any

from dbos import DBOS, WorkflowStatus
from sqlalchemy import Engine

from bot.core.app import App
from bot.core.database import sqlite
from bot.core.database.outages import DATABASE_AWAY
from bot.core.database.postgres import CONNECT_ARGUMENTS
from bot.core.jobs.crashes import GiveUp, Handle, Suspects
from bot.core.jobs.exclusion import KeyLock
from bot.core.jobs.job import Job, JobName, Lane
from bot.core.jobs.liveness import DEAD_AFTER_SECONDS, HEARTBEAT_SECONDS, Heartbeat
from bot.core.jobs.queue import APPLICATION, VERSION, WORKFLOW, DurableQueue
from bot.core.jobs.waking import Waker
from bot.core.leases import WORKER_PREFIX, known_workers, release_lease

log = logging.getLogger(__name__)

# Jobs at once, and the least seconds between two looks for new ones. A turn mostly waits for a model.
LANES: dict[Lane, tuple[int, float]] = {
    "turns": (40, 0.1),
    "sends": (8, 0.5),
    "requests": (4, 0.4),
    "chores": (3, 2.0),
    "staff": (4, 0.5),  # a model's long answer holds up neither customers nor the sweep
    "calendars": (4, 2.0),  # a long import holds up no sync, and a calendar that hangs no chore
}
POLL_SECONDS = 5
"""Of a lane that nothing wakes."""
ENGINE_CONNECTIONS = 10
"""DBOS's own, on PostgreSQL. It holds one only while it claims a job or stores its end."""
RETRY_SECONDS = (1, 2, 4)
POSTPONED_SECONDS = 0.5
DRAIN_SECONDS = 20
SWEEP_SCHEDULE = "*/15 * * * * *"
ROUNDS_BETWEEN_PRUNINGS = 5
HISTORY_KEPT = timedelta(hours=1)
PRUNED_AT_ONCE = 500
"""Few enough that SQLite's write lock is soon free again."""
MOST_PRUNED = 5000
"""In one go, which is over 300 jobs a second. A turn is one or two."""
ID_PREFIX = "k"
"""Starts the id of a worker that has a `KeyLock`. Earlier versions' ids are hexadecimal."""


class Runner:
    """A worker's job threads, and a thread that recovers lost jobs and prunes the history."""

    def __init__(self, app: App, handle: Handle, give_ups: dict[JobName, GiveUp] | None = None) -> None:
        assert isinstance(app.queue, DurableQueue)
        self.id = ID_PREFIX + uuid.uuid4().hex
        self._app = app
        self._queue = app.queue
        self._handle = handle
        self._heartbeat = Heartbeat(app, self.id)
        self._suspects = Suspects(app, give_ups or {})
        self._keys = KeyLock(app, app.queue, self.id)
        rests = {lane: seconds for lane, (_, seconds) in LANES.items()}
        self._waker = Waker(app.engine, app.queue.wake, rests)
        self._postponing = threading.Lock()
        self._partitioned: bool | None = None
        self._stopped = threading.Event()
        self._watch = threading.Thread(target=self._keep_watch, name="watch", daemon=True)
        # Ids of workflows: those whose handler is running, those that were ours and idle at the last
        # look, and those that were then put back as new jobs.
        self._guard = threading.Lock()
        self._running: set[str] = set()
        self._idle: set[str] = set()
        self._replaced: set[str] = set()

    def start(self) -> None:
        DBOS(
            config={
                "name": APPLICATION,
                # Not our engine: DBOS would deadlock on SQLite's write lock.
                "system_database_url": self._app.config.database_url,
                "db_engine_kwargs": _engine_options(self._app.engine),
                "application_version": VERSION,
                "executor_id": self.id,
                "sys_db_idle_transaction_timeout_sec": DEAD_AFTER_SECONDS,  # a lost worker's locks
                "use_listen_notify": False,
                "log_level": "WARNING",
            }
        )
        logging.getLogger("dbos").addFilter(_NoRepeats())
        sweep = self._register_workflows()
        self._heartbeat.start()
        DBOS.launch()
        self._register_lanes()
        DBOS.apply_schedules([{"schedule_name": "sweep", "workflow_fn": sweep, "schedule": SWEEP_SCHEDULE}])
        self._queue.runs_here = True
        self._waker.start()
        self._watch.start()

    def stop(self) -> bool:
        """Let running jobs finish. False if some did not: end the process, as another worker takes them."""
        self._queue.runs_here = False
        self._stopped.set()
        self._waker.stop()
        self._watch.join(HEARTBEAT_SECONDS)
        DBOS.destroy(workflow_completion_timeout_sec=DRAIN_SECONDS)
        try:
            self._heartbeat.stop()
        except DATABASE_AWAY:
            log.warning("The database is away, so this worker's lease is left to run out")
        return not self._running

    def _register_lanes(self) -> None:
        """Partition them only while a worker of an earlier version, which relies on that, is left."""
        partitioned = any(not worker.startswith(ID_PREFIX) for worker in known_workers(self._app))
        if partitioned == self._partitioned:
            return
        for lane, (at_once, _) in LANES.items():
            DBOS.register_queue(
                lane,
                partition_concurrency=1 if partitioned else None,
                worker_concurrency=at_once,
                polling_interval_sec=POLL_SECONDS,
                on_conflict="always_update",
            )
        self._partitioned = partitioned

    def _register_workflows(self) -> Callable[[datetime, object], None]:
        @DBOS.workflow(name=WORKFLOW)
        def job(name: JobName, subject: int) -> None:
            workflow_id = str(DBOS.workflow_id)
            with self._guard:
                if workflow_id in self._replaced:
                    return
                self._running.add(workflow_id)
            try:
                # Outside the engine's context, where only a step may enqueue. A step costs another write.
                contextvars.Context().run(self._run, Job(name, subject))
            finally:
                with self._guard:
                    self._running.discard(workflow_id)
                    self._idle.discard(workflow_id)

        @DBOS.step(name="start_sweep")
        def start_sweep() -> None:
            self._app.enqueue(Job("sweep", 0))

        @DBOS.workflow(name="sweep")
        def sweep(_scheduled: datetime, _context: object) -> None:
            start_sweep()

        return sweep

    def _run(self, job: Job) -> None:
        """Run the job, and try again after an error. An outage, however long, uses up only one try."""
        for pause in RETRY_SECONDS:
            try:
                return self._attempt(job)
            except DATABASE_AWAY:
                log.warning("The job %s on %d waits for the database", job.name, job.subject)
                self._heartbeat.wait_for_database()
            except Exception as error:
                log.warning("The job %s on %d raised %s", job.name, job.subject, type(error).__name__)
                time.sleep(pause)
        return self._attempt(job)

    def _attempt(self, job: Job) -> None:
        with self._keys.try_hold(job) as is_held:
            if is_held and self._suspects.run(job.name, job.subject, self._handle):
                return
        with self._postponing:
            # A copy that has not started will see all that this one would, so one copy is enough.
            if not self._queue.is_postponed(job):
                self._app.enqueue(replace(job, delay=POSTPONED_SECONDS, requeued=True))

    def _keep_watch(self) -> None:
        """Recover and prune jobs. This is a plain thread, because DBOS refuses recovery inside a workflow."""
        for round_ in count():
            try:
                self._take_over()
                self._replace_stranded()
                self._register_lanes()
                if round_ % ROUNDS_BETWEEN_PRUNINGS == 0:
                    self._prune()
            except Exception as error:
                if not self._stopped.is_set():
                    log.warning("Looking after the jobs failed, and will be tried again: %s", error)
            if self._stopped.wait(HEARTBEAT_SECONDS):
                return

    def _take_over(self) -> None:
        for worker_id in self._heartbeat.dead_workers():
            if unfinished := _claimed_by(worker_id):
                log.warning("Taking over %d jobs from worker %s", len(unfinished), worker_id)
                self._count_crash(worker_id, unfinished)
                DBOS.recover_workflows([worker_id])
            # Recovery swallows its errors, so the lease stays until nothing names that worker.
            if not _claimed_by(worker_id):
                release_lease(self._app, WORKER_PREFIX + worker_id, worker_id)

    def _count_crash(self, worker_id: str, unfinished: list[WorkflowStatus]) -> None:
        if not (jobs := _jobs_of(unfinished)):
            return
        self._suspects.note_crash(worker_id, [(job.name, job.subject) for job in jobs.values()])
        # Another worker may have been quicker to take them over, and have finished some before this count.
        for ended in DBOS.list_workflows(workflow_ids=list(jobs), status="SUCCESS", load_output=False):
            job = jobs[ended.workflow_id]
            self._suspects.withdraw_crash(job.name, job.subject)

    def _replace_stranded(self) -> None:
        """Requeue jobs whose start or end DBOS could not store. They would stay claimed for good."""
        claimed = {workflow.workflow_id: workflow for workflow in _claimed_by(self.id)}
        with self._guard:
            idle = claimed.keys() - self._running
            stranded, self._idle = idle & self._idle, idle
            self._replaced |= stranded
        if not stranded:
            return
        log.warning("Starting %d jobs again whose progress could not be stored", len(stranded))
        jobs = _jobs_of(claimed[workflow_id] for workflow_id in stranded)
        self._app.enqueue(*(replace(job, requeued=True) for job in jobs.values()))
        DBOS.cancel_workflows(list(stranded))

    def _prune(self) -> None:
        before = (self._app.clock() - HISTORY_KEPT).isoformat()
        for _batch in range(MOST_PRUNED // PRUNED_AT_ONCE):
            old = DBOS.list_workflows(
                completed_before=before, limit=PRUNED_AT_ONCE, load_input=False, load_output=False
            )
            if old:
                DBOS.delete_workflows([workflow.workflow_id for workflow in old])
            if len(old) < PRUNED_AT_ONCE or self._stopped.wait(0.1):
                return


def _claimed_by(worker_id: str) -> list[WorkflowStatus]:
    return DBOS.list_workflows(executor_id=worker_id, status="PENDING", load_output=False)


class _EngineConnection(sqlite.Connection):
    """Does not wait for the disk. If a power cut undoes a job's start or end, the job only runs again."""

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.execute("PRAGMA synchronous=NORMAL")


def _engine_options(engine: Engine) -> dict[str, Any]:
    """The options with which DBOS opens its own connections to the same database."""
    if engine.dialect.name == "sqlite":
        return {"connect_args": {"factory": _EngineConnection}, "pool_use_lifo": True}
    arguments, options = engine.dialect.create_connect_args(engine.url)

    def connect() -> object:
        try:
            return engine.dialect.connect(*arguments, **{**options, **CONNECT_ARGUMENTS})
        except engine.dialect.loaded_dbapi.OperationalError as error:
            # DBOS retries the driver's errors with pauses of up to 90 seconds, and would idle that long after
            # an outage. After any other error it just polls again, and `_replace_stranded` does the rest.
            raise ConnectionError(str(error)) from None

    return {"creator": connect, "pool_use_lifo": True, "pool_size": ENGINE_CONNECTIONS}


def _jobs_of(workflows: Iterable[WorkflowStatus]) -> dict[str, Job]:
    """The jobs among these workflows, by workflow id. The schedule's own ticks are left out."""
    jobs = (one for one in workflows if one.name == WORKFLOW)
    return {one.workflow_id: Job(*one.input["args"]) for one in jobs if one.input}


class _NoRepeats(logging.Filter):
    """Logs each warning at most every ten seconds. In an outage, DBOS warns at every poll."""

    def __init__(self) -> None:
        super().__init__()
        self._said_at: dict[tuple[str, int], float] = {}

    def filter(self, record: logging.LogRecord) -> bool:
        if record.levelno != logging.WARNING:
            return True
        line = (record.pathname, record.lineno)
        if record.created - self._said_at.get(line, 0) < 10:
            return False
        self._said_at[line] = record.created
        return True
