"""The changes that a customer can confirm, and the stored proposals that wait for their yes."""

from datetime import datetime
from decimal import Decimal
from typing import Any, Literal, Self

from sqlalchemy import ForeignKey, String, select
from sqlalchemy.orm import Mapped, Session, mapped_column

from business.businesses import lock_business
from business.calendar import booking
from business.calendar.tables import Appointment
from business.calendar.visits import Visit, wanted_parts
from business.db import Owned, add_row, belongs_to
from tools.host import Plan, ToolContext


class BookPlan(Plan):
    """A new appointment or, with `replaces`, a move."""

    services: list[str]
    people: list[str]
    prices: list[Decimal | None]
    start: datetime
    for_name: str = ""
    answers: dict[str, str] = {}
    replaces: int | None = None

    @classmethod
    def arranged(cls, context: ToolContext, visit: Visit, start: datetime) -> Self:
        """Plan the visit at this time, with its people and prices. Raises Refused."""
        placements = booking.arrange(context.session, context.business, visit, start, context.now)
        return cls(
            services=[placed.service.key for placed in placements],
            people=[placed.person.key for placed in placements],
            prices=[placed.service.price for placed in placements],
            start=placements[0].start,
            for_name=visit.for_name,
            answers=visit.answers,
            replaces=visit.replaces,
        )

    def visit(self, context: ToolContext) -> Visit:
        parts = wanted_parts(context.business.settings, self.services)
        visit = Visit(parts, context.customer_id, self.for_name, self.answers, replaces=self.replaces)
        return visit.with_people(self.people)

    def reserve(self, context: ToolContext, minutes: int) -> None:
        visit = self.visit(context)
        booking.hold(context.session, context.business, visit, self.start, context.now, minutes=minutes)

    def execute(self, context: ToolContext) -> Appointment:
        old = context.session.get(Appointment, self.replaces) if self.replaces else None
        agreed = {part.service.key for part in old.parts} if old else set()
        booked = booking.book(context.session, context.business, self.visit(context), self.start, context.now)
        # The card's price holds, though the settings may have changed since.
        for part, price in zip(booked.parts, self.prices, strict=True):
            if part.service.key not in agreed:
                part.price = price
        return booked


class CancelPlan(Plan):
    appointment_id: int

    def check(self, context: ToolContext) -> Appointment:
        appointment = booking.get_appointment(
            context.session, context.business, self.appointment_id, customer_id=context.customer_id
        )
        booking.check_changeable(context.business, appointment, context.now, by_staff=False)
        return appointment

    def reserve(self, context: ToolContext, minutes: int) -> None:
        self.check(context)

    def execute(self, context: ToolContext) -> Appointment:
        return booking.cancel(
            context.session,
            context.business,
            self.appointment_id,
            context.now,
            customer_id=context.customer_id,
        )


# Stored proposals name these keys, so a key is never renamed.
_PLANS: dict[str, type[Plan]] = {"book": BookPlan, "cancel": CancelPlan}


class Proposal(Owned):
    """A stored plan. A customer has at most one that is pending."""

    __tablename__ = "proposals"

    customer_id: Mapped[int] = belongs_to("customers", index=True)
    kind: Mapped[str]
    arguments: Mapped[dict[str, Any]]
    status: Mapped[Literal["pending", "done", "declined", "withdrawn"]] = mapped_column(String(16))
    appointment_id: Mapped[int | None] = mapped_column(ForeignKey("appointments.id", ondelete="SET NULL"))
    """The appointment that it made, moved or cancelled."""
    created_at: Mapped[datetime]

    @property
    def plan(self) -> Plan:
        return _PLANS[self.kind].model_validate(self.arguments)


def pending_proposal(session: Session, customer_id: int) -> Proposal | None:
    return session.scalar(select(Proposal).filter_by(customer_id=customer_id, status="pending").limit(1))


def last_carried_out(session: Session, customer_id: int, since: datetime) -> Proposal | None:
    done = select(Proposal).filter_by(customer_id=customer_id, status="done")
    return session.scalar(done.where(Proposal.created_at > since).order_by(Proposal.id.desc()).limit(1))


def propose(context: ToolContext, plan: Plan, *, hold_minutes: int | None = None) -> Proposal:
    """Store a plan in place of any other that the customer has open. Raises Refused."""
    lock_business(context.session, context.business.id)
    plan.reserve(context, hold_minutes or context.business.settings.booking.hold_minutes)
    if earlier := pending_proposal(context.session, context.customer_id):
        if earlier.plan == plan:  # the same card again: the first one's buttons stay good
            return earlier
        earlier.status = "withdrawn"
    if not isinstance(plan, BookPlan):
        booking.release_hold(context.session, context.customer_id)
    proposal = Proposal(
        business_id=context.business.id,
        customer_id=context.customer_id,
        kind=next(kind for kind, plan_type in _PLANS.items() if isinstance(plan, plan_type)),
        arguments=plan.model_dump(mode="json"),
        status="pending",
        created_at=context.now,
    )
    return add_row(context.session, proposal)


def locked_proposal(context: ToolContext, proposal_id: int) -> Proposal:
    """Lock the calendar, and read the customer's proposal again."""
    lock_business(context.session, context.business.id)
    own = select(Proposal).filter_by(id=proposal_id, customer_id=context.customer_id)
    return context.session.scalars(own.execution_options(populate_existing=True)).one()


def carry_out(context: ToolContext, proposal: Proposal) -> Appointment:
    """Execute exactly what was proposed, and use the proposal up. Raises Refused."""
    assert proposal.status == "pending"
    appointment = proposal.plan.execute(context)
    proposal.status, proposal.appointment_id = "done", appointment.id
    return appointment


def withdraw(context: ToolContext, status: Literal["declined", "withdrawn"] = "withdrawn") -> None:
    """Drop the customer's open proposal, if there is one, and free the time that it held."""
    pending = pending_proposal(context.session, context.customer_id)
    if pending and locked_proposal(context, pending.id).status == "pending":
        pending.status = status
        booking.release_hold(context.session, context.customer_id)
