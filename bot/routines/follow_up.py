"""Asking "how was your visit?", once, and soon after it."""

from datetime import datetime, timedelta
from typing import get_args

from sqlalchemy import exists, select
from sqlalchemy.orm import Session

from bot.conversations.messages import Choice
from bot.language.opinions import Rating
from bot.language.translator import Translator
from bot.routines.outreach import Notice, Outreach, Recipient
from bot.routines.tables import Reason, Routine, RoutineContact
from business.calendar.away import STRANDED
from business.calendar.tables import Appointment
from business.settings.schema import Settings

NOT_BEFORE = timedelta(hours=2)
"""They are home by then, and staff have had time to mark a no-show."""
STALE_AFTER = timedelta(days=4)
"""Long enough for Monday's run to reach Friday morning's visits."""
BETWEEN_QUESTIONS = timedelta(days=6, hours=12)
"""Someone who comes every day is asked once a week."""

_ASKED = (RoutineContact.kind == "follow_up") & (RoutineContact.outcome == "messaged")
_NOT_A_VISIT: dict[str, Reason] = {"cancelled": "cancelled", "no_show": "no_show"}


class FollowUp(Outreach):
    def candidates(
        self, session: Session, routine: Routine, settings: Settings, now: datetime
    ) -> list[Recipient]:
        asked = exists().where(_ASKED, RoutineContact.appointment_id == Appointment.id)
        recent = select(Appointment.customer_id, Appointment.id, Appointment.status, asked).where(
            Appointment.business_id == routine.business_id,
            Appointment.starts_at.between(now - STALE_AFTER - timedelta(days=1), now),  # for the index
            Appointment.ends_at.between(now - STALE_AFTER, now - NOT_BEFORE),
            Appointment.status.in_(("booked", *_NOT_A_VISIT)),
            ~STRANDED,  # its person was away, so it never took place
        )
        found: dict[int, Recipient] = {}
        in_order = recent.order_by(Appointment.ends_at, Appointment.id)
        for customer_id, visit_id, status, was_asked in session.execute(in_order):
            # One for each customer: the latest visit that they came to.
            if status == "booked" or customer_id not in found:
                reason = "already_asked" if was_asked else _NOT_A_VISIT.get(status)
                found[customer_id] = Recipient(customer_id, visit_id, reason)
        return list(found.values())

    def repeats(self, session: Session, visit: Appointment, now: datetime) -> Reason | None:
        asked = select(RoutineContact.id).where(_ASKED).filter_by(customer_id=visit.customer_id).limit(1)
        if session.scalar(asked.where(RoutineContact.appointment_id == visit.id)):
            return "already_asked"
        recently = asked.where(RoutineContact.at > now - BETWEEN_QUESTIONS)
        return "asked_recently" if session.scalar(recently) else None

    def objection(self, session: Session, visit: Appointment, now: datetime) -> Reason | None:
        if visit.status != "booked":
            return _NOT_A_VISIT.get(visit.status, "cancelled")
        return None if now - STALE_AFTER <= visit.ends_at <= now else "stale"

    def notice(self, translator: Translator, visit: Appointment) -> Notice:
        day = translator.day(translator.settings.day_of(visit.starts_at))
        choices = [
            Choice(translator.say(f"follow_up.{rating}"), "rate_visit", {"visit": visit.id, "rating": rating})
            for rating in get_args(Rating)
        ]
        return Notice(translator.say("follow_up.question", day=day), choices, {"day": day})
