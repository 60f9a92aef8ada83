"""How an appointment is spelled out to a customer. Only code writes these."""

from collections.abc import Sequence
from datetime import datetime
from decimal import Decimal

from bot.conversations.messages import Choice
from bot.language.translator import Voice
from business.calendar.away import is_stranded
from business.calendar.refusals import Refused
from business.calendar.tables import Appointment
from business.settings.schema import Service
from tools.plans import BookPlan, Proposal


def plan_details(voice: Voice, plan: BookPlan, old: Appointment | None = None) -> str:
    settings = voice.settings
    services = [service for key in plan.services if (service := settings.service(key))]
    people = names_of(voice, plan.people)
    agreed = {part.service.key: part.price for part in old.parts} if old else {}
    prices = [agreed.get(key, price) for key, price in zip(plan.services, plan.prices, strict=True)]
    title = " + ".join(service.name for service in services)
    details = _details(voice, title, plan.start, people, plan.for_name, services, prices)
    answers = (
        [] if old else [f"{question.rstrip('?:')}: {answer}" for question, answer in plan.answers.items()]
    )
    return "\n".join([details, *answers])


def appointment_details(voice: Voice, appointment: Appointment) -> str:
    return _details(
        voice,
        appointment.title,
        appointment.starts_at,
        [part.person.name for part in appointment.parts],
        appointment.for_name,
        _services(voice, appointment),
        [part.price for part in appointment.parts],
    )


def moved_details(voice: Voice, appointment: Appointment, start: datetime, people: Sequence[str]) -> str:
    """As it would be at another time, or with the people who have these keys."""
    return _details(
        voice,
        appointment.title,
        start,
        names_of(voice, people),
        appointment.for_name,
        _services(voice, appointment),
        [part.price for part in appointment.parts],
    )


def appointment_line(voice: Voice, appointment: Appointment) -> str:
    line = f"{appointment.title}, {voice.moment(appointment.starts_at)}"
    if voice.settings.staff:
        people = list(dict.fromkeys(part.person.name for part in appointment.parts))
        line += " " + voice.say("card.with_inline", people=voice.join(people))
    if appointment.for_name:
        line += f" ({appointment.for_name})"
    if appointment.status == "requested":
        line += " " + voice.say("card.awaiting_approval")
    if is_stranded(appointment):
        line += " " + voice.say("absence.mark")
    return line


def names_of(voice: Voice, keys: Sequence[str]) -> list[str]:
    return list(dict.fromkeys(person.name for key in keys if (person := voice.settings.person(key))))


def preparation(voice: Voice, appointment: Appointment) -> str:
    return "\n".join(service.preparation for service in _services(voice, appointment) if service.preparation)


def card_choices(
    voice: Voice, proposal: Proposal, yes: str = "button.confirm", no: str = "button.no"
) -> list[Choice]:
    return [
        Choice(voice.say(yes), "confirm", {"proposal": proposal.id}, means="yes"),
        Choice(voice.say(no), "decline", {"proposal": proposal.id}, means="no"),
    ]


def explain(voice: Voice, refusal: Refused) -> str:
    return voice.say(f"refused.{refusal.code}", **refusal.values)


def _services(voice: Voice, appointment: Appointment) -> list[Service]:
    return [service for part in appointment.parts if (service := voice.settings.service(part.service.key))]


def _details(
    voice: Voice,
    title: str,
    start: datetime,
    people: Sequence[str],
    for_name: str,
    services: Sequence[Service],
    prices: Sequence[Decimal | None],
) -> str:
    when = voice.moment(start)
    lines = [title, when[0].upper() + when[1:]]
    if voice.settings.staff:
        lines.append(voice.say("card.with", people=voice.join(list(dict.fromkeys(people)))))
    if for_name:
        lines.append(voice.say("card.for", name=for_name))
    if known := [price for price in prices if price is not None]:
        at_least = len(known) < len(prices) or any(service.price_from for service in services)
        lines.append(voice.say("card.price", price=voice.price(sum(known, Decimal()), at_least=at_least)))
    return "\n".join(lines)
