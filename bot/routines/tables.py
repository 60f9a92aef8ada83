"""The tables of routines, their permissions and their runs."""

from datetime import date, datetime, time, timedelta
from typing import Any, Literal
from zoneinfo import ZoneInfo

from sqlalchemy import ForeignKey, Index, String, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column, relationship

from bot.appointments.reach import Unreachable
from bot.conversations.messages import Message
from bot.language.opinions import Rating
from business.customers import Customer
from business.db import Owned, belongs_to
from business.users import User

Kind = Literal["digest", "follow_up", "recall", "instruction"]
FOR_CUSTOMERS: tuple[Kind, ...] = ("follow_up", "recall")
Audience = Literal["team", "owners", "granter"]

Ending = Literal["revoked", "replaced", "expired", "owner_removed", "owner_demoted"]
Halt = Literal[Ending, "paused", "not_permitted"]
"""Why a routine may not act."""
Reason = Literal[
    Halt,
    Unreachable,
    "stale",
    "over_limit",
    "window_closed",
    "with_staff",
    "in_conversation",
    "cancelled",
    "no_show",
    "already_asked",
    "asked_recently",
    "no_consent",
    "has_appointment",
    "seen_since",
    "already_recalled",
    "alerts_off",
    "refused",
    "restored",
    "no_model",
    "no_answer",
]
"""Why someone got no message, or a run did not reach its end."""


class Routine(Owned):
    __tablename__ = "routines"

    kind: Mapped[Kind] = mapped_column(String(16))
    name: Mapped[str] = mapped_column(default="")
    """Empty goes by its kind."""
    at: Mapped[time]
    """On the business's own clock."""
    days: Mapped[list[str]]
    months: Mapped[int]
    """Of a recall: how long a customer has been away."""
    audience: Mapped[Audience] = mapped_column(String(16))
    """Of a digest or an instruction: who on the team gets it."""
    instruction: Mapped[str] = mapped_column(default="")
    paused: Mapped[bool] = mapped_column(default=False)
    settled_until: Mapped[datetime]
    """No scheduled time up to this one is still owed a run."""
    created_at: Mapped[datetime]

    permissions: Mapped[list["Permission"]] = relationship(
        order_by="Permission.id", lazy="selectin", passive_deletes="all"
    )

    @property
    def permission(self) -> "Permission":
        """The latest, which may have ended."""
        return self.permissions[-1]


class Permission(Owned):
    """What an owner allows a routine. A change ends it and grants another, so each run shows its own."""

    __tablename__ = "routine_permissions"

    routine_id: Mapped[int] = belongs_to("routines", index=True)
    granted_by_id: Mapped[int] = mapped_column(ForeignKey("users.id"))
    granted_at: Mapped[datetime]
    tools: Mapped[list[str]]
    most_messages: Mapped[int]
    """In one run."""
    until: Mapped[datetime]
    ended_at: Mapped[datetime | None]
    ending: Mapped[Ending | None] = mapped_column(String(16))

    granted_by: Mapped[User] = relationship(lazy="joined", innerjoin=True)

    def last_day(self, zone: ZoneInfo) -> date:
        return (self.until - timedelta(seconds=1)).astimezone(zone).date()


class Run(Owned):
    __tablename__ = "routine_runs"
    __table_args__ = (UniqueConstraint("routine_id", "due_at"), Index(None, "business_id", "status"))

    routine_id: Mapped[int] = belongs_to("routines")
    permission_id: Mapped[int] = belongs_to("routine_permissions")
    asked_by_id: Mapped[int | None] = mapped_column(ForeignKey("users.id"))
    """Whoever pressed "Run now"."""
    is_dry: Mapped[bool] = mapped_column(default=False)
    """Only of an instruction, which takes a worker. The other kinds' dry runs are stored nowhere."""
    status: Mapped[Literal["running", "done", "stopped"]] = mapped_column(String(16), default="running")
    reason: Mapped[Reason | None] = mapped_column(String(32))
    due_at: Mapped[datetime]
    started_at: Mapped[datetime]
    enqueued_at: Mapped[datetime]
    reported_at: Mapped[datetime | None]
    """When its lines were written."""
    finished_at: Mapped[datetime | None]
    passed_over: Mapped[dict[str, Any]] = mapped_column(default=dict)
    """By reason, how many were left out for something that would list them again in every run."""

    routine: Mapped[Routine] = relationship()
    permission: Mapped[Permission] = relationship()
    asked_by: Mapped[User | None] = relationship()
    copies: Mapped[list["ReportCopy"]] = relationship(order_by="ReportCopy.id", viewonly=True)

    @property
    def reached_nobody(self) -> bool:
        """Whether it ended with a report that went to no member of the team."""
        went = any(copy.outcome in ("sent", "unconfirmed") for copy in self.copies)
        return self.status == "done" and self.reported_at is not None and not went


class RoutineContact(Owned):
    """What a run did about one customer. It is also how later runs know not to write again."""

    __tablename__ = "routine_contacts"
    __table_args__ = (UniqueConstraint("run_id", "appointment_id"),)

    run_id: Mapped[int | None] = mapped_column(ForeignKey("routine_runs.id", ondelete="SET NULL"))
    kind: Mapped[Kind] = mapped_column(String(16))
    customer_id: Mapped[int] = belongs_to("customers", index=True)
    appointment_id: Mapped[int] = belongs_to("appointments", index=True)
    """The visit that was asked about, or the last one before a recall."""
    outcome: Mapped[Literal["messaged", "skipped", "withdrawn"]] = mapped_column(String(16))
    """It is "withdrawn" only if none of the message left."""
    reason: Mapped[Reason | None] = mapped_column(String(32))
    message_id: Mapped[int | None] = mapped_column(ForeignKey("messages.id", ondelete="SET NULL"), index=True)
    rating: Mapped[Rating | None] = mapped_column(String(16))
    at: Mapped[datetime]

    run: Mapped[Run | None] = relationship()
    customer: Mapped[Customer] = relationship()
    message: Mapped[Message | None] = relationship()


class RunLine(Owned):
    """One item of a run's report. Each is a row, so that erasing a customer takes theirs out."""

    __tablename__ = "routine_lines"

    run_id: Mapped[int] = belongs_to("routine_runs", index=True)
    customer_id: Mapped[int | None] = belongs_to("customers", index=True)
    section: Mapped[str] = mapped_column(String(16))
    details: Mapped[dict[str, Any]]
    """In no language, as each reader gets it in their own."""


class ReportCopy(Owned):
    """A run's report on its way to one member of the team, by one channel."""

    __tablename__ = "routine_copies"
    __table_args__ = (UniqueConstraint("run_id", "user_id", "channel"),)

    run_id: Mapped[int] = belongs_to("routine_runs")
    user_id: Mapped[int] = belongs_to("users")
    channel: Mapped[str]
    outcome: Mapped[Literal["waiting", "unconfirmed", "sent", "skipped", "failed"]] = mapped_column(
        String(16)
    )
    """It is "unconfirmed" from just before the request, so that a crash cannot send it again."""
    reason: Mapped[Reason | None] = mapped_column(String(32))

    user: Mapped[User] = relationship(lazy="joined", innerjoin=True)
