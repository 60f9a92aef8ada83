"""The preview of a plan. It records a trial run, so that neither a model nor a plan can reword it."""

from dataclasses import dataclass, field
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from typing import Literal

from bot.appointments.reach import Unreachable
from business.calendar.tables import Appointment
from business.settings.schema import Settings
from tools.sources import as_data


@dataclass(frozen=True)
class Fact:
    label: str
    """English, and translated when it is shown."""
    text: str = ""
    at: datetime | None = None
    day: date | None = None
    price: Decimal | None = None


@dataclass(frozen=True)
class Sending:
    channel: str
    to: str
    text: str
    buttons: tuple[str, ...] = ()
    manner: Literal["plain", "template", "held"] = "plain"
    """Outside WhatsApp's window it goes as a template, or is held until the customer writes."""
    meanwhile: str = ""
    """What they get at once, if anything, while it is held."""


@dataclass(frozen=True)
class Effect:
    """One thing that a plan does. Whatever concerns a customer needs their id, so that it goes with them."""

    action: str
    """English, and translated when it is shown."""
    facts: tuple[Fact, ...] = ()
    customer_id: int | None = field(default=None, compare=False)
    untold: Unreachable | None = None
    """Why the customer cannot be told, if they should have been."""
    sending: Sending | None = None
    """Filled in by the trial run from the outbox, never by a plan."""
    tells: bool = field(default=True, compare=False)
    """Whether the customer's next message, if there is one, is shown under this effect."""


UNTOLD: dict[Unreachable, str] = {
    "no_address": "they have no phone number or address",
    "not_connected": "their channel is not set up",
    "opted_out": "they have asked not to get messages",
}
_MANNERS = {
    "plain": "",
    "template": " (as a template, since WhatsApp's 24-hour window is closed)",
    "held": " (held until they write, since WhatsApp's 24-hour window is closed)",
}


def appointment_facts(settings: Settings, appointment: Appointment) -> tuple[Fact, ...]:
    return (
        Fact("Customer", appointment.customer.label),
        *([Fact("For", appointment.for_name)] if appointment.for_name else []),
        Fact("Service", appointment.title),
        Fact("When", at=appointment.starts_at),
        *([Fact("With", ", ".join(appointment.people))] if settings.staff else []),
    )


def span_facts(settings: Settings, start: datetime, end: datetime) -> tuple[Fact, ...]:
    """Describe a span. Whole days are named as days, as "until Saturday, 12:00 AM" seems to include it."""
    start, end = start.astimezone(settings.zone), end.astimezone(settings.zone)
    if start.time() != time() or end.time() != time():
        return Fact("From", at=start), Fact("Until", at=end)
    first, last = start.date(), end.date() - timedelta(days=1)
    if first == last:
        return (Fact("All day", day=first),)
    return Fact("First day", day=first), Fact("Last day", day=last)


def in_plain_text(settings: Settings, effects: list[Effect]) -> str:
    """Write a preview in English, for a model or an MCP client, with its content marked as data."""
    lines = []
    for effect in effects:
        facts = "; ".join(f"{fact.label}: {_value(settings, fact)}" for fact in effect.facts)
        lines.append(f"{effect.action}. {facts}".strip())
        if effect.untold:
            lines.append(f"The customer cannot be told: {UNTOLD[effect.untold]}.")
        if sent := effect.sending:
            buttons = "".join(f" [{label}]" for label in sent.buttons)
            lines.append(f"By {sent.channel} to {sent.to}{_MANNERS[sent.manner]}:\n{sent.text}{buttons}")
            lines += [f"Meanwhile they get: {sent.meanwhile}"] if sent.meanwhile else []
    return "<preview>\n" + as_data("\n".join(lines)) + "\n</preview>"


def _value(settings: Settings, fact: Fact) -> str:
    if fact.day:
        return f"{fact.day:%A %Y-%m-%d}"
    if fact.at:
        return f"{fact.at.astimezone(settings.zone):%A %Y-%m-%d %H:%M} {fact.text}".strip()
    return fact.text if fact.price is None else f"{fact.price} {settings.currency}"
