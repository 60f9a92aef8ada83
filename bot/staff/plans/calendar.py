"""Plans that change the calendar. Each goes through `StaffActions`, as the dashboard does."""

from datetime import datetime
from decimal import Decimal

from bot.appointments.staff import Done
from bot.staff.callers import StaffRefusal
from bot.staff.execution import Acting, StaffPlan
from bot.staff.previews import UNTOLD, Effect, Fact, appointment_facts, span_facts
from business.calendar import booking
from business.calendar.tables import Appointment, Block
from business.customers import add_customer
from business.db import find_owned


class StaffBookPlan(StaffPlan):
    customer_id: int | None = None
    new_name: str = ""
    """With `new_phone`, a customer who has no record yet."""
    new_phone: str = ""
    services: list[str]
    people: list[str]
    start: datetime
    for_name: str = ""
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
        done = acting.calendar(tell=self.tell).create(
            customer_id, self.services, self.start, people=self.people, for_name=self.for_name, note=self.note
        )
        prices = [part.price for part in done.appointment.parts if part.price is not None]
        services = filter(None, map(acting.business.settings.service, self.services))
        at_least = len(prices) < len(self.services) or any(service.price_from for service in services)
        total = sum(prices, Decimal())
        fact = Fact("Starting price", price=total) if at_least else Fact("Price", price=total)
        facts = [fact] if prices else []
        facts += [Fact("Note", self.note)] if self.note else []
        return [*effects, _about(acting, Effect("Book an appointment", tuple(facts)), done)]


class StaffMovePlan(StaffPlan):
    appointment_id: int
    people: list[str]
    start: datetime
    tell: bool = True

    def execute(self, acting: Acting) -> list[Effect]:
        old = booking.get_appointment(acting.session, acting.business, self.appointment_id, customer_id=None)
        was = Fact("Was", ", ".join(old.people) if acting.business.settings.staff else "", at=old.starts_at)
        done = acting.calendar(tell=self.tell).move(self.appointment_id, self.start, people=self.people)
        return [_about(acting, Effect("Move an appointment", (was,)), done)]


class StaffCancelPlan(StaffPlan):
    appointment_id: int
    message: str = ""
    tell: bool = True

    def execute(self, acting: Acting) -> list[Effect]:
        done = acting.calendar(tell=self.tell).cancel(self.appointment_id, message=self.message)
        declined = done.appointment.status == "declined"
        return [
            _about(acting, Effect("Decline a request") if declined else Effect("Cancel an appointment"), done)
        ]


class ApproveRequestPlan(StaffPlan):
    appointment_id: int

    def execute(self, acting: Acting) -> list[Effect]:
        return [_about(acting, Effect("Approve a request"), acting.calendar().approve(self.appointment_id))]


class NoShowPlan(StaffPlan):
    appointment_id: int

    def execute(self, acting: Acting) -> list[Effect]:
        return [_about(acting, Effect("Mark a no-show"), acting.calendar().mark_no_show(self.appointment_id))]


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


def _about(acting: Acting, effect: Effect, done: Done) -> Effect:
    facts = (*appointment_facts(acting.business.settings, done.appointment), *effect.facts)
    untold = next((reason for reason in UNTOLD if reason == done.told), None)
    return Effect(effect.action, facts, done.appointment.customer_id, untold)


def _stays(acting: Acting, appointment: Appointment) -> Effect:
    facts = appointment_facts(acting.business.settings, appointment)
    return Effect("This appointment stays booked", facts, appointment.customer_id)


def _block_facts(acting: Acting, block: Block) -> tuple[Fact, ...]:
    return (
        *([Fact("Person", block.resource.name)] if block.resource else []),
        *span_facts(acting.business.settings, block.starts_at, block.ends_at),
        *([Fact("Note", block.note)] if block.note else []),
    )
