"""Plans that change the calendar. Each goes through `StaffActions`, as the dashboard does."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from decimal import Decimal

from bot.appointments.cards import has_starting_price
from bot.appointments.news import Done
from bot.staff.callers import StaffRefusal
from bot.staff.execution import Acting, StaffPlan
from bot.staff.previews import UNTOLD, Effect, Fact, appointment_facts, span_facts
from business.calendar import booking, series
from business.calendar.tables import Appointment, Block
from business.calendar.visits import Visit, wanted_parts
from business.customers import add_customer
from business.db import find_owned
from tools.plans import SkippedDate


class StaffBookPlan(StaffPlan):
    customer_id: int | None = None
    new_name: str = ""
    """With `new_phone`, a customer who has no record yet."""
    new_phone: str = ""
    services: list[str]
    people: list[str]
    start: datetime
    later: list[tuple[datetime, list[str]]] = []
    """The other dates of a series, each with its people."""
    skipped: list[SkippedDate] = []
    variants: list[str] = []
    for_name: str = ""
    for_kind: str = ""
    also_for: list[str] = []
    note: str = ""
    tell: bool = True

    def execute(self, acting: Acting) -> list[Effect]:
        customer_id, effects = self.customer_id, []
        if not customer_id:
            added = add_customer(
                acting.session, acting.business, self.new_name, self.new_phone, acting.tx.now
            )
            phones = [Fact("Phone", address.label) for address in added.addresses if address.phone]
            effects.append(
                Effect("Add a customer", (Fact("Customer", added.label), *phones), added.id, tells=False)
            )
            customer_id = added.id
        parts = wanted_parts(acting.business.settings, self.services, variants=self.variants)
        visit = Visit(
            parts,
            customer_id,
            self.for_name,
            by_staff=True,
            for_kind=self.for_kind,
            also_for=tuple(self.also_for),
        )
        dates = [(visit.with_people(people), at) for at, people in [(self.start, self.people), *self.later]]
        done = acting.calendar(tell=self.tell).create_all(dates, note=self.note)
        note = [Fact("Note", self.note)] if self.note else []
        own = [(*_price_facts(acting, one), *note) for one in done.appointments]
        left_out = [
            Effect("This date is not free, and is left out", (Fact("When", at=one.start),))
            for one in self.skipped
        ]
        return [*effects, *effects_of(acting, Effect("Book an appointment"), done, own), *left_out]


class StaffMovePlan(StaffPlan):
    appointment_id: int
    people: list[str]
    start: datetime
    variants: list[str] = []
    tell: bool = True

    def execute(self, acting: Acting) -> list[Effect]:
        before = _Before(acting, self.appointment_id)
        calendar = acting.calendar(tell=self.tell)
        return before.moved(
            calendar.move(self.appointment_id, self.start, people=self.people, variants=self.variants)
        )


class MoveRestPlan(StaffPlan):
    appointment_id: int
    person: str
    start: datetime
    variants: list[str]
    tell: bool

    def execute(self, acting: Acting) -> list[Effect]:
        before = _Before(acting, self.appointment_id)
        calendar = acting.calendar(tell=self.tell)
        done = calendar.move_rest(self.appointment_id, self.start, person=self.person, variants=self.variants)
        staying = [acting.session.get_one(Appointment, one.visit.replaces) for one in done.skipped]
        return [*before.moved(done), *(_stays(acting, one) for one in staying)]


class _Before:
    """How an appointment and the rest of its series stood, for the card of a move."""

    def __init__(self, acting: Acting, appointment_id: int) -> None:
        self._acting, staff = acting, acting.business.settings.staff
        first = booking.get_appointment(acting.session, acting.business, appointment_id, customer_id=None)
        rest = [first, *series.rest_of(acting.session, first, acting.tx.now)]
        self._was = {
            one.id: Fact("Was", ", ".join(one.people) if staff else "", at=one.starts_at) for one in rest
        }
        self._prices = {one.id: _price_facts(acting, one) for one in rest}

    def moved(self, done: Done) -> list[Effect]:
        own = []
        for one in done.appointments:
            price = _price_facts(self._acting, one)
            own.append((self._was[one.id], *(price if price != self._prices[one.id] else ())))
        return effects_of(self._acting, Effect("Move an appointment"), done, own)


class StaffCancelPlan(StaffPlan):
    appointment_id: int
    message: str = ""
    rest: bool = False
    tell: bool = True

    def execute(self, acting: Acting) -> list[Effect]:
        done = acting.calendar(tell=self.tell).cancel(
            self.appointment_id, message=self.message, rest=self.rest
        )
        declined = done.appointment.status == "declined"
        return effects_of(
            acting, Effect("Decline a request") if declined else Effect("Cancel an appointment"), done
        )


class ApproveRequestPlan(StaffPlan):
    appointment_id: int
    rest: bool = False

    def execute(self, acting: Acting) -> list[Effect]:
        done = acting.calendar().approve(self.appointment_id, rest=self.rest)
        return effects_of(acting, Effect("Approve a request"), done)


class NoShowPlan(StaffPlan):
    appointment_id: int

    def execute(self, acting: Acting) -> list[Effect]:
        return effects_of(
            acting, Effect("Mark a no-show"), acting.calendar().mark_no_show(self.appointment_id)
        )


class ArrivalsPlan(StaffPlan):
    appointment_ids: list[int]

    def execute(self, acting: Acting) -> list[Effect]:
        marked = [acting.calendar().mark_arrived(one) for one in self.appointment_ids]
        return [effect for done in marked for effect in effects_of(acting, Effect("Mark who came"), done)]


class BlockTimePlan(StaffPlan):
    start: datetime
    end: datetime
    person: str = ""
    note: str = ""

    def execute(self, acting: Acting) -> list[Effect]:
        block, under = acting.calendar().block(self.start, self.end, person=self.person, note=self.note)
        facts = _block_facts(acting, block)
        blocked = Effect("Block time", facts) if self.person else Effect("Block time for everyone", facts)
        return [blocked, *(_stays(acting, appointment) for appointment in under)]


class UnblockTimePlan(StaffPlan):
    block_id: int

    def execute(self, acting: Acting) -> list[Effect]:
        if not (block := find_owned(acting.session, Block, acting.business.id, self.block_id)):
            raise StaffRefusal("There is no such blocked time.")
        if block.subscription_id:
            raise StaffRefusal("This comes from their own calendar, and can only be changed there.")
        effect = Effect("Unblock time", _block_facts(acting, block))
        acting.calendar().unblock(block.id)
        return [effect]


def effects_of(
    acting: Acting, effect: Effect, done: Done, own: Sequence[tuple[Fact, ...]] = ()
) -> list[Effect]:
    """The effect on each appointment, with its `own` facts if given. The one message goes under the last."""
    effects = [
        Effect(
            effect.action,
            (*appointment_facts(acting.business.settings, one), *(own[index] if own else ())),
            one.customer_id,
            tells=False,
        )
        for index, one in enumerate(done.appointments)
    ]
    untold = next((reason for reason in UNTOLD if reason == done.told), None)
    return [*effects[:-1], replace(effects[-1], untold=untold, tells=True)]


def _price_facts(acting: Acting, appointment: Appointment) -> tuple[Fact, ...]:
    if not (prices := [part.price for part in appointment.parts if part.price is not None]):
        return ()
    at_least = len(prices) < len(appointment.parts) or has_starting_price(
        acting.business.settings, appointment
    )
    total = sum(prices, Decimal())
    return (Fact("Starting price", price=total) if at_least else Fact("Price", price=total),)


def _stays(acting: Acting, appointment: Appointment) -> Effect:
    facts = appointment_facts(acting.business.settings, appointment)
    return Effect("This appointment stays booked", facts, appointment.customer_id)


def _block_facts(acting: Acting, block: Block) -> tuple[Fact, ...]:
    return (
        *([Fact("Person", block.resource.name)] if block.resource else []),
        *span_facts(acting.business.settings, block.starts_at, block.ends_at),
        *([Fact("Note", block.note)] if block.note else []),
    )
