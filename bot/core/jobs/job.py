"""A job: its name, the row that it works on, and the lane that it waits in."""

from dataclasses import dataclass
from typing import Literal, Protocol, get_args

from sqlalchemy.orm import Session

Lane = Literal["turns", "sends", "requests", "chores", "staff", "calendars"]

# Stored jobs hold these names, so a name is never changed. `bot.handlers` has the function for each.
TurnJob = Literal["turn", "end_pause", "screen_restored"]
SendJob = Literal["deliver"]
RequestJob = Literal[
    "alert_of_lockout",
    "alert_of_mail",
    "alert_staff",
    "screen",
    "send_outside_call",
    "send_reset_links",
    "settle_payment",
    "suggest_reply",
    "sweep",  # not a chore, as a long crawl or a slow export would then hold it up
    "try_question",
    "warn_of_business_budget",
    "warn_of_customer_budget",
    "warn_of_key_refused",
    "warn_of_model_down",
    "warn_of_no_credit",
    "warn_of_small_context",
    "warn_of_tool_rejected",
]
ChoreJob = Literal[
    "check_channels",
    "check_clashes",
    "check_up",
    "export_traces",
    "fetch_files",
    "group_questions",
    "index_documents",
    "list_mcp_tools",
    "offer_freed_times",
    "read_calendar",
    "refresh_websites",
    "run_routine",
]
StaffJob = Literal["answer_staff"]
CalendarJob = Literal["sync_calendar"]
JobName = TurnJob | SendJob | RequestJob | ChoreJob | StaffJob | CalendarJob

_NAMES: dict[Lane, object] = {
    "turns": TurnJob,
    "sends": SendJob,
    "requests": RequestJob,
    "chores": ChoreJob,
    "staff": StaffJob,
    "calendars": CalendarJob,
}
LANE_OF: dict[JobName, Lane] = {name: lane for lane, names in _NAMES.items() for name in get_args(names)}


@dataclass(frozen=True)
class Job:
    """Work for a worker. It runs at least once, so its handler must be safe to repeat."""

    name: JobName
    subject: int
    """The id of the row to work on. Jobs carry nothing else, so the engine stores nobody's words."""
    delay: float = 0
    requeued: bool = False
    """It has already waited its turn once, so it goes ahead of new jobs."""

    @property
    def lane(self) -> Lane:
        return LANE_OF[self.name]

    @property
    def key(self) -> str:
        """Within a lane, jobs with the same key run one at a time.

        In the lanes of turns and sends that is all the jobs of a chat. Elsewhere, it is the same job on the
        same row: ids of different tables have nothing to do with each other.
        """
        return str(self.subject) if self.lane in ("turns", "sends") else f"{self.name}:{self.subject}"


class Queue(Protocol):
    def add(self, session: Session, job: Job) -> None:
        """Enqueue the job. It exists only if the session's transaction commits."""

    def wake(self, lane: Lane) -> None:
        """Look for work now, if this process runs any."""
