"""What a customer is told. It never says why the person is away."""

from collections.abc import Sequence
from datetime import datetime

from bot.appointments import cards
from bot.appointments.absences.tables import Rebooking
from bot.conversations.messages import Choice
from bot.language.translator import Voice
from business.calendar.tables import Appointment


def offer_text(
    voice: Voice, appointment: Appointment, away: str, start: datetime | None, people: Sequence[str]
) -> str:
    """`away` is the absent person's name, and `people` the keys of those on offer."""
    named = f"{appointment.title} ({appointment.for_name})" if appointment.for_name else appointment.title
    opening = voice.say("absence.opening", service=named, when=voice.moment(appointment.starts_at))
    if voice.settings.staff:
        opening += " " + voice.say("absence.who", person=away)
    if not start:
        return f"{opening}\n\n{voice.say('absence.choose')}"
    lead = voice.say("absence.same_time" if start == appointment.starts_at else "absence.other_time")
    details = cards.moved_details(voice, appointment, start, people)
    return "\n\n".join([opening, lead, details, voice.say("absence.question")])


def offer_choices(voice: Voice, rebooking: Rebooking) -> list[Choice]:
    value = {"rebooking": rebooking.id, "appointment": rebooking.appointment_id}
    cancel = Choice(voice.say("reminder.cancel"), "cancel", value)
    if not rebooking.start:
        return [Choice(voice.say("absence.others"), "rebook", value, means="yes"), cancel]
    return [
        Choice(voice.say("absence.accept"), "confirm", value, means="yes"),
        Choice(voice.say("absence.others"), "rebook", value, means="no"),
        cancel,
    ]
