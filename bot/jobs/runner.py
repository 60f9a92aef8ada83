"""Running jobs on DBOS, and taking over those of a worker that died.

The engine gives exclusion, delays and recovery. Order and progress come from our own rows,
so a job is a single step, and its history holds nothing but a name and an id.
"""

import logging
import threading
import uuid
from collections.abc import Callable
from datetime import datetime, timedelta
from itertools import count

from dbos import DBOS
from sqlalchemy import select

from bot.desk import Desk, Job, Lane
from bot.jobs.liveness import expire_dead_workers, sign_of_life
from bot.jobs.queue import APPLICATION, VERSION, WORKFLOW, DurableQueue
from bot.leases import WORKER_PREFIX, Lease, hold_lease, release_lease

log = logging.getLogger(__name__)

# Jobs at once, and seconds between polls. Every poll costs idle CPU, and a worker wakes its own lanes.
LANES: dict[Lane, tuple[int, float]] = {
    "turns": (24, 0.08),
    "sends": (16, 0.5),
    "requests": (4, 0.4),
    "chores": (3, 2.0),
    "staff": (4, 0.5),  # a model's long answer holds up neither customers nor the sweep
}
HEARTBEAT_SECONDS = 3
DEAD_AFTER_SECONDS = 15
DRAIN_SECONDS = 20
SWEEP_SCHEDULE = "*/15 * * * * *"
BEATS_BETWEEN_PRUNINGS = 5
HISTORY_KEPT = timedelta(hours=1)


class Runner:
    def __init__(self, desk: Desk, handle: Callable[[str, int], object]) -> None:
        assert isinstance(desk.queue, DurableQueue)
        self.id = uuid.uuid4().hex
        self._desk = desk
        self._queue = desk.queue
        self._handle = handle
        self._stopped = threading.Event()

    def start(self) -> None:
        DBOS(
            config={
                "name": APPLICATION,
                # Not our engine: DBOS would deadlock on SQLite's write lock.
                "system_database_url": self._desk.config.database_url,
                "application_version": VERSION,
                "executor_id": self.id,
                "use_listen_notify": False,
                "log_level": "WARNING",
            }
        )
        sweep = self._register_workflows()
        expire_dead_workers(self._desk)
        self._sign_of_life = sign_of_life(self._desk, self.id)
        self._beat(DEAD_AFTER_SECONDS)
        DBOS.launch()
        for lane, (at_once, interval) in LANES.items():
            DBOS.register_queue(
                lane,
                partition_concurrency=1,
                worker_concurrency=at_once,
                polling_interval_sec=interval,
                on_conflict="always_update",
            )
        DBOS.apply_schedules([{"schedule_name": "sweep", "workflow_fn": sweep, "schedule": SWEEP_SCHEDULE}])
        self._queue.runs_here = True
        threading.Thread(target=self._keep_watch, name="heartbeat", daemon=True).start()

    def stop(self) -> None:
        """Let running jobs finish. Any that do not are taken over by the next worker."""
        self._queue.runs_here = False
        DBOS.destroy(workflow_completion_timeout_sec=DRAIN_SECONDS)
        self._stopped.set()
        self._beat(0)

    def _register_workflows(self) -> Callable[[datetime, object], None]:
        @DBOS.step(name="handle", retries_allowed=True, max_attempts=4)
        def handle(name: str, subject: int) -> None:
            self._handle(name, subject)

        @DBOS.workflow(name=WORKFLOW)
        def job(name: str, subject: int) -> None:
            handle(name, subject)

        @DBOS.step(name="start_sweep")
        def start_sweep() -> None:
            with self._desk.change() as change:
                # Not among the chores, where a long crawl or a slow export would hold up the watchdog.
                change.enqueue(Job("sweep", 0, "requests"))

        @DBOS.workflow(name="sweep")
        def sweep(_scheduled: datetime, _context: object) -> None:
            start_sweep()

        return sweep

    def _beat(self, seconds: float) -> None:
        hold_lease(self._desk, WORKER_PREFIX + self.id, self.id, seconds)

    def _keep_watch(self) -> None:
        """A plain thread, because DBOS refuses to recover workflows from inside one."""
        for beat in count():
            try:
                self._beat(DEAD_AFTER_SECONDS)
                self._take_over()
                if beat % BEATS_BETWEEN_PRUNINGS == 0:
                    self._prune()
            except Exception as error:
                if self._queue.runs_here:
                    log.warning("The heartbeat failed, and will be tried again: %s", error)
            if self._stopped.wait(HEARTBEAT_SECONDS):
                return

    def _take_over(self) -> None:
        expired = Lease.name.startswith(WORKER_PREFIX) & (Lease.expires_at <= self._desk.clock())
        with self._desk.read() as session:
            dead = session.scalars(select(Lease.holder).where(expired, Lease.holder != self.id)).all()
        for worker_id in dead:
            DBOS.recover_workflows([worker_id])
            # Recovery swallows its errors, so the lease stays until nothing names that worker.
            if not DBOS.list_workflows(executor_id=worker_id, status="PENDING", limit=1):
                release_lease(self._desk, WORKER_PREFIX + worker_id, worker_id)

    def _prune(self) -> None:
        old = DBOS.list_workflows(
            completed_before=(self._desk.clock() - HISTORY_KEPT).isoformat(),
            limit=2000,
            load_input=False,
            load_output=False,
        )
        if old:
            DBOS.delete_workflows([workflow.workflow_id for workflow in old])
