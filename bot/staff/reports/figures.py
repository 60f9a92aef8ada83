"""Building a report. The database does the counting, so that only totals are read."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from datetime import date, datetime, timedelta
from decimal import Decimal
from typing import Any

from sqlalchemy import BigInteger, ColumnElement, Float, Row, Select, case, cast, exists, func, select, true
from sqlalchemy.orm import Session, aliased

from bot.agent.moves import TurnOutcome
from bot.agent.trace import Traced, TurnRecord
from bot.conversations.chats import TEST_CHANNEL, Chat
from bot.conversations.handoffs import Handoff
from bot.conversations.messages import NOT_SEEN, Message
from bot.documents.gaps import first_staff_reply
from bot.staff.questions import StaffQuestion
from bot.staff.reports.deposits import DepositTotals, deposit_totals
from bot.staff.reports.period import Moment, Period, seconds_between
from business.businesses import CatalogEntry
from business.calendar.tables import ACTIVE, Appointment, AppointmentPart
from business.customers import Address

HELPFUL: tuple[TurnOutcome, ...] = (
    "answered",
    "booked",
    "moved",
    "cancelled",
    "requested",
    "awaiting_payment",
)
"""The outcomes of a turn that gave an answer or a receipt."""
NOT_SAID: tuple[TurnOutcome, ...] = ("dropped", "suggested")
"""Turns that the customer saw nothing of."""
STILL_GOING_FOR = timedelta(minutes=30)
_PARTS_OF_A_DOLLAR = 10**8


class Daily(defaultdict[str, Counter[date]]):
    """For each series, a count for each day."""

    def __init__(self) -> None:
        super().__init__(Counter)

    def total(self, *series: str) -> int:
        return sum(self[name].total() for name in series or list(self))


class Waits(Counter[int]):
    """How many waited each number of seconds."""

    def percentile(self, share: float) -> int | None:
        left = share * self.total()
        for seconds in sorted(self):
            if (left := left - self[seconds]) <= 0:
                return seconds
        return None


@dataclass
class Report:
    conversations: Daily = field(default_factory=Daily)
    """By how they ended: "confirmed", "left", "staff" or, not yet, "going"."""
    handoffs: Counter[str] = field(default_factory=Counter)
    assistant_waits: Waits = field(default_factory=Waits)
    staff_waits: Waits = field(default_factory=Waits)
    bookings: Daily = field(default_factory=Daily)
    """By who made them: "customer" or "staff"."""
    booking_states: Counter[str] = field(default_factory=Counter)
    services: Counter[str] = field(default_factory=Counter)
    deposits: dict[str, DepositTotals] = field(default_factory=dict)
    """By currency."""
    costs: dict[date, Decimal] = field(default_factory=dict)
    staff_cost: Decimal = Decimal(0)
    """The part of the costs that is for what staff and routines asked."""

    @property
    def cost(self) -> Decimal:
        return sum(self.costs.values(), Decimal(0))


def build_report(
    session: Session, business_id: int, period: Period, now: datetime, *, with_tests: bool = False
) -> Report:
    report, scope = Report(), _Scope(business_id, period, with_tests)
    for day, ending, wait, count in _tally(session, _conversations(scope, now)):
        report.conversations[ending][date.fromordinal(day)] += count
        if wait is not None:
            report.assistant_waits[max(wait, 0)] += count
    for reason, wait, count in _tally(session, _handoffs(scope)):
        report.handoffs[reason] += count
        if wait is not None:
            report.staff_waits[wait] += count
    made = select(period.day_of(Appointment.created_at), Appointment.source, Appointment.status)
    for day, source, status, count in _tally(session, made.where(scope.bookings)):
        report.bookings[source][date.fromordinal(day)] += count
        report.booking_states[status] += count
    booked = (
        select(CatalogEntry.name)
        .join(AppointmentPart, AppointmentPart.service_id == CatalogEntry.id)
        .join(Appointment)
    )
    for name, count in _tally(session, booked.where(scope.bookings, Appointment.status.in_(ACTIVE))):
        report.services[name] = count
    report.deposits = deposit_totals(session, business_id, period, with_tests=with_tests)
    report.costs = _costs(session, scope, TurnRecord)
    for paid_on, cost in _costs(session, scope, StaffQuestion).items():
        report.costs[paid_on] = report.costs.get(paid_on, 0) + cost
        report.staff_cost += cost
    return report


@dataclass(frozen=True)
class _Scope:
    """Which rows a report covers."""

    business_id: int
    period: Period
    with_tests: bool

    @property
    def _is_test(self) -> ColumnElement[bool]:
        return (Address.business_id == self.business_id) & (Address.channel == TEST_CHANNEL)

    def chats(self, chat_id: Moment) -> ColumnElement[bool]:
        tests = select(Chat.id).join(Address).where(self._is_test)
        return true() if self.with_tests else chat_id.not_in(tests)

    @property
    def bookings(self) -> ColumnElement[bool]:
        testers = select(Address.customer_id).where(self._is_test)
        return (
            (Appointment.business_id == self.business_id)
            & self.period.holds(Appointment.created_at)
            & (Appointment.source != "import")
            & (true() if self.with_tests else Appointment.customer_id.not_in(testers))
        )


def _tally(session: Session, rows: Select[*tuple[Any, ...]]) -> list[Row[*tuple[Any, ...]]]:
    """Each distinct row, and how often it occurs."""
    # Materialised, or SQLite works out each column twice: to sort by it, and to return it.
    each = rows.cte().prefix_with("MATERIALIZED")
    return list(session.execute(select(*each.c, func.count()).group_by(*each.c)))


def _conversations(scope: _Scope, now: datetime) -> Select[int, str, int]:
    """A row for each customer and day: the day, how it ended, and the wait for the assistant's reply."""
    period, earlier = scope.period, aliased(TurnRecord)
    before = (
        select(earlier.outcome)
        .where(
            earlier.chat_id == TurnRecord.chat_id,
            earlier.id < TurnRecord.id,
            earlier.outcome.not_in(NOT_SAID),
        )
        .order_by(earlier.id.desc())
        .limit(1)
        .scalar_subquery()
    )
    # A model words its own "you're welcome", so there the thanks shows only as feedback on the answer.
    thanked = case(
        (TurnRecord.feedback == "thanked", 1),
        (TurnRecord.outcome != "thanked", 0),
        (before.in_(HELPFUL), 1),
        else_=0,
    )
    day = period.day_of(TurnRecord.started_at).label("day")
    turns = (
        select(
            TurnRecord.chat_id,
            day,
            func.min(TurnRecord.id).label("first_turn"),
            func.min(TurnRecord.message_id).label("first_message"),
            func.min(TurnRecord.started_at).label("started_at"),
            func.max(TurnRecord.started_at).label("ended_at"),
            func.max(thanked).label("thanked"),
            func.max(case((TurnRecord.outcome.in_(("handoff", "drafted")), 1), else_=0)).label("handed_off"),
            func.max(case((TurnRecord.outcome == "silent", 1), else_=0)).label("went_unanswered"),
        )
        .where(TurnRecord.business_id == scope.business_id, period.holds(TurnRecord.started_at))
        .where(TurnRecord.outcome.not_in(NOT_SAID), scope.chats(TurnRecord.chat_id))
        .group_by(TurnRecord.chat_id, "day")
        .subquery()
        .c
    )
    was_still_open = Handoff.resolved_at.is_(None) | (Handoff.resolved_at >= turns.started_at)
    handoff = exists().where(
        Handoff.chat_id == turns.chat_id,
        period.day_of(Handoff.opened_at) <= turns.day,
        (Handoff.opened_at >= turns.started_at) | ((turns.went_unanswered == 1) & was_still_open),
    )
    later = (
        (Message.chat_id == turns.chat_id) & (Message.id > turns.first_message) & (Message.direction == "out")
    )
    staff_wrote = exists().where(later, Message.author == "staff", period.day_of(Message.at) == turns.day)
    ending = case(
        ((turns.handed_off == 1) | handoff | staff_wrote, "staff"),
        (turns.thanked == 1, "confirmed"),
        (turns.ended_at > now - STILL_GOING_FOR, "going"),
        else_="left",
    )
    asked = aliased(Message)
    wait = (
        select(seconds_between(asked.at, func.coalesce(Message.sent_at, Message.at)))
        .join_from(Message, asked, asked.id == turns.first_message)
        .where(later, Message.turn_id == turns.first_turn, Message.author == "assistant")
        .where(Message.status.not_in(NOT_SEEN))
        .order_by(Message.id)
        .limit(1)
        .correlate_except(Message, asked)
        .scalar_subquery()
    )
    return select(turns.day, ending, wait)


def _handoffs(scope: _Scope) -> Select[str, int]:
    wait = seconds_between(Handoff.opened_at, first_staff_reply(Message.at))
    return select(Handoff.reason, wait).where(
        Handoff.business_id == scope.business_id,
        scope.period.holds(Handoff.opened_at),
        scope.chats(Handoff.chat_id),
    )


def _costs(session: Session, scope: _Scope, table: type[Traced]) -> dict[date, Decimal]:
    """Each day's model costs, test chats included. Summed in whole numbers, since SQLite has no decimals."""
    parts = cast(func.round(cast(table.cost, Float) * _PARTS_OF_A_DOLLAR), BigInteger)
    daily = (
        select(scope.period.day_of(table.started_at).label("day"), func.sum(parts))
        .where(table.business_id == scope.business_id, scope.period.holds(table.started_at))
        .where(table.cost.is_not(None))
        .group_by("day")
    )
    return {
        date.fromordinal(day): Decimal(total) / _PARTS_OF_A_DOLLAR for day, total in session.execute(daily)
    }
