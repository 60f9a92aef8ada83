"""The text and buttons of an absence's offer. It never says why the person is away."""

from collections.abc import Sequence
from datetime import datetime

from bot.appointments import cards
from bot.appointments.absences.tables import Rebooking
from bot.conversations.messages import Choice
from bot.language.translator import Translator
from business.calendar.tables import Appointment


def offer_text(
    translator: Translator, appointment: Appointment, away: str, start: datetime | None, people: Sequence[str]
) -> str:
    """Word an offer. `away` is the absent person's name, and `people` the keys of those on offer."""
    named = f"{appointment.title} ({appointment.for_name})" if appointment.for_name else appointment.title
    opening = translator.say("absence.opening", service=named, when=translator.moment(appointment.starts_at))
    if translator.settings.staff:
        opening += " " + translator.say("absence.who", person=away)
    if not start:
        return f"{opening}\n\n{translator.say('absence.choose')}"
    lead = translator.say("absence.same_time" if start == appointment.starts_at else "absence.other_time")
    details = cards.appointment_details(translator, appointment, start, people)
    return "\n\n".join([opening, lead, details, translator.say("absence.question")])


def offer_choices(translator: Translator, rebooking: Rebooking) -> list[Choice]:
    value = {"rebooking": rebooking.id, "appointment": rebooking.appointment_id}
    cancel = Choice(translator.say("reminder.cancel"), "cancel", value)
    if not rebooking.start:
        return [Choice(translator.say("absence.others"), "rebook", value, means="yes"), cancel]
    return [
        Choice(translator.say("absence.accept"), "confirm", value, means="yes"),
        Choice(translator.say("absence.others"), "rebook", value, means="no"),
        cancel,
    ]
