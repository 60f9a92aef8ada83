"""Inviting back the customers who agreed to it: once for each long gap."""

from datetime import datetime, time, timedelta

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from bot.conversations.consent import agreeing_customers, agrees_to_recalls
from bot.conversations.messages import Choice
from bot.language.translator import Translator
from bot.routines.outreach import Notice, Outreach, Recipient
from bot.routines.tables import Reason, Routine, RoutineContact
from business.calendar.away import STRANDED
from business.calendar.booking import upcoming
from business.calendar.tables import Appointment
from business.settings.schema import Settings
from business.when.arithmetic import months_on

_RECALLED = (RoutineContact.kind == "recall") & (RoutineContact.outcome == "messaged")
_VISIT = (Appointment.status == "booked") & ~STRANDED
"""One whose person was away never took place."""


class Recall(Outreach):
    def candidates(
        self, session: Session, routine: Routine, settings: Settings, now: datetime
    ) -> list[Recipient]:
        last_day = months_on(settings.day_of(now), -routine.months)
        cutoff = datetime.combine(last_day + timedelta(days=1), time(), settings.zone)
        place = func.row_number().over(
            partition_by=Appointment.customer_id, order_by=(Appointment.ends_at.desc(), Appointment.id)
        )
        visits = (
            select(Appointment.customer_id, Appointment.id, Appointment.ends_at, place.label("place"))
            .where(Appointment.business_id == routine.business_id, _VISIT, Appointment.ends_at <= now)
            .subquery()
        )
        recalled = select(RoutineContact.id).where(
            _RECALLED,
            RoutineContact.customer_id == visits.c.customer_id,
            RoutineContact.at > visits.c.ends_at,
        )
        away = (
            select(visits.c.customer_id, visits.c.id, recalled.exists())
            .where(visits.c.place == 1, visits.c.ends_at < cutoff)
            .order_by(visits.c.ends_at.desc(), visits.c.id)
        )
        agreeing = agreeing_customers(session, routine.business_id)
        return [
            Recipient(customer_id, visit_id, "already_recalled" if was_recalled else None)
            if customer_id in agreeing
            else Recipient(customer_id, visit_id, "no_consent")
            for customer_id, visit_id, was_recalled in session.execute(away)
        ]

    def repeats(self, session: Session, visit: Appointment, now: datetime) -> Reason | None:
        since = select(RoutineContact.id).where(
            _RECALLED, RoutineContact.customer_id == visit.customer_id, RoutineContact.at > visit.ends_at
        )
        return "already_recalled" if session.scalar(since.limit(1)) else None

    def objection(self, session: Session, visit: Appointment, now: datetime) -> Reason | None:
        if not agrees_to_recalls(session, visit.customer_id):
            return "no_consent"
        if upcoming(session, visit.customer_id, now):  # also under an absence, as another time is on offer
            return "has_appointment"
        later = select(Appointment.id).where(Appointment.customer_id == visit.customer_id, _VISIT)
        return "seen_since" if session.scalar(later.where(Appointment.ends_at > visit.ends_at)) else None

    def notice(self, translator: Translator, visit: Appointment) -> Notice:
        """The invitation. It names no service: months later, someone else may have the phone."""
        return Notice(
            translator.say("recall.invitation"),
            [
                Choice(translator.say("button.book"), "book", means="yes"),
                Choice(translator.say("recall.stop"), "recall_consent", {"agrees": False}),
            ],
        )
