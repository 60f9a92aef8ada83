"""The plan for a sick day."""

from datetime import datetime
from typing import Literal

from bot.appointments.absences.offers import carry_out_absence
from bot.appointments.absences.plan import Offer, plan_absence
from bot.appointments.absences.slots import Slot
from bot.staff.execution import Acting, StaffPlan
from bot.staff.previews import Effect, Fact, appointment_facts, span_facts
from business.calendar.tables import Appointment


class AbsenceReportPlan(StaffPlan):
    person: str
    start: datetime
    end: datetime
    decisions: dict[int, Slot | Literal["ask", "leave_out"]]
    """By appointment. It names no customer, so that erasing one leaves nothing of them here."""

    def execute(self, acting: Acting) -> list[Effect]:
        app, business = acting.app, acting.business
        plan = plan_absence(
            app, acting.session, business, self.person, self.start, self.end, decisions=self.decisions
        )
        carry_out_absence(app, acting.tx, business, plan, acting.user)
        away = (Fact("Person", plan.person_name), *span_facts(business.settings, self.start, self.end))
        return [
            Effect("Block time for an absence", away),
            *(_offered(acting, offer) for offer in plan.offers),
        ]


def _offered(acting: Acting, offer: Offer) -> Effect:
    settings = acting.business.settings
    appointment = acting.session.get_one(Appointment, offer.appointment_id)
    facts, customer_id = appointment_facts(settings, appointment), appointment.customer_id
    if offer.left_out:
        return Effect("Leave this one for staff to ring", facts, customer_id, tells=False)
    if not offer.slot:
        return Effect("Ask them to choose another time", facts, customer_id, offer.unreachable)
    names = dict.fromkeys(person.name for key in offer.slot.people if (person := settings.person(key)))
    offered = Fact("Offer", ", ".join(names) if settings.staff else "", at=offer.slot.start)
    return Effect(
        "Offer a change, which waits for their yes", (*facts, offered), customer_id, offer.unreachable
    )
