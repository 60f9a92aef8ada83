"""The text that describes an appointment to a customer. No model writes it."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal
from itertools import zip_longest

from bot.conversations.messages import Choice
from bot.language.translator import Translator
from business.calendar.away import is_stranded
from business.calendar.prices import is_starting_price
from business.calendar.refusals import Refused
from business.calendar.tables import ACTIVE, Appointment, with_variant
from business.settings.schema import Service, Settings
from business.settings.section import in_language
from tools.plans import BookPlan, Proposal, SeriesPlan


@dataclass(frozen=True)
class _Entry:
    """One attendee on one date."""

    title: str
    start: datetime
    people: tuple[str, ...]
    for_name: str
    prices: tuple[Decimal | None, ...]
    price_from: bool
    deposit: Decimal | None
    deposit_line: str
    """The key of the text that says how the deposit stands. Empty where there is nothing to say."""


def plan_details(translator: Translator, plan: BookPlan, old: Appointment | None = None) -> str:
    details = _details(translator, _planned(translator, plan, old))
    details = details if old else "\n".join([details, *_answers(translator, plan)])
    return with_refund_rule(translator, details) if plan.deposit else details


def series_details(translator: Translator, plan: SeriesPlan, moving: Sequence[Appointment] = ()) -> str:
    """Every date with its price, and then those that are not free, each with the reason."""
    first = plan.dates[0]
    old: dict[int | None, Appointment] = {one.id: one for one in moving}
    entries = [entry for one in plan.dates for entry in _planned(translator, one, old.get(one.replaces))]
    details = _details(translator, entries)
    if not first.replaces:
        details = "\n".join([details, *_answers(translator, first)])
    if any(one.deposit for one in plan.dates):
        details = with_refund_rule(translator, details)
    skipped = [(one.start, one.refusal) for one in plan.skipped]
    return "\n\n".join(filter(None, [details, not_free(translator, skipped, moving=bool(first.replaces))]))


def with_refund_rule(translator: Translator, details: str) -> str:
    rule = in_language(translator.settings.deposits.refund_rule, translator.language)
    return f"{details}\n\n{rule or translator.say('deposit.no_rule')}"


def deposit_terms(translator: Translator, services: Sequence[Service]) -> str:
    """Which of these need a deposit, and the refund rule."""
    lines = []
    for service in services:
        amounts = {one.name: service.deposit_of(one) for one in service.variants}
        if len(set(amounts.values())) < 2:
            amounts = {"": service.deposit_of(next(iter(service.variants), None))}
        lines += [
            f"- {with_variant(service.name, variant)}: {translator.price(amount)}"
            for variant, amount in amounts.items()
            if amount
        ]
    if not lines:
        return translator.say("deposit.none_for", services=translator.join([one.name for one in services]))
    return with_refund_rule(translator, "\n".join([translator.say("deposit.terms"), *lines]))


def not_free(translator: Translator, dates: Sequence[tuple[datetime, Refused]], *, moving: bool) -> str:
    lines = [f"- {translator.moment(start)}: {_briefly(translator, refusal)}" for start, refusal in dates]
    return (
        "\n".join([translator.say("several.stay" if moving else "several.skipped"), *lines]) if lines else ""
    )


def appointment_details(
    translator: Translator, appointment: Appointment, start: datetime | None = None, keys: Sequence[str] = ()
) -> str:
    """The details as they are or, given a `start`, as they would be then with the people of these `keys`."""
    return _details(translator, [_booked(translator, appointment, start, keys)])


def joint_details(translator: Translator, appointments: Sequence[Appointment]) -> str:
    """The details of one appointment or several, such as the dates of a series or places in a class."""
    return _details(translator, [_booked(translator, one) for one in appointments])


def appointment_line(translator: Translator, appointment: Appointment) -> str:
    line = f"{appointment.title}, {translator.moment(appointment.starts_at)}"
    if translator.settings.staff:
        line += " " + translator.say("card.with_inline", people=translator.join(appointment.people))
    if appointment.for_name:
        line += f" ({appointment.for_name})"
    if appointment.status == "requested":
        line += " " + translator.say("card.awaiting_approval")
    if appointment.status == "awaiting_payment":
        line += " " + translator.say("deposit.awaited")
    if is_stranded(appointment):
        line += " " + translator.say("absence.mark")
    return line


def moments(translator: Translator, starts: Sequence[datetime], most: int = 4) -> str:
    """Several times in one line, which counts those that it has no room for."""
    distinct = sorted(set(starts))
    named = [translator.moment(start) for start in distinct[:most]]
    if len(distinct) > most:
        named[-1] = translator.say("several.more", count=len(distinct) - most + 1)
    return translator.join(named)


def names_of(translator: Translator, keys: Sequence[str]) -> list[str]:
    return list(dict.fromkeys(person.name for key in keys if (person := translator.settings.person(key))))


def preparation(translator: Translator, appointment: Appointment) -> str:
    services = (translator.settings.service(part.service.key) for part in appointment.parts)
    return "\n".join(service.preparation for service in services if service and service.preparation)


def has_starting_price(settings: Settings, appointment: Appointment) -> bool:
    return any(
        is_starting_price(settings, part.starts_at, part.service.key, part.variant, part.person.key)
        for part in appointment.parts
    )


def card_choices(
    translator: Translator, proposal: Proposal, yes: str = "button.confirm", no: str = "button.no"
) -> list[Choice]:
    return [
        Choice(translator.say(yes), "confirm", {"proposal": proposal.id}, means="yes"),
        Choice(translator.say(no), "decline", {"proposal": proposal.id}, means="no"),
    ]


def explain(translator: Translator, refusal: Refused) -> str:
    return refusal.say or translator.say(f"refused.{refusal.code}", **refusal.values)


def _briefly(translator: Translator, refusal: Refused) -> str:
    if refusal.code in ("taken", "closed", "full", "called_off", "already_yours"):
        return translator.say(f"several.{refusal.code}")
    return explain(translator, refusal)


def _answers(translator: Translator, plan: BookPlan) -> list[str]:
    answers = [f"{question.rstrip('?:')}: {answer}" for question, answer in plan.answers.items()]
    return [*answers, translator.say("card.note", note=plan.note)] if plan.note else answers


def _planned(translator: Translator, plan: BookPlan, old: Appointment | None) -> list[_Entry]:
    settings, people = translator.settings, tuple(names_of(translator, plan.people))
    parts = zip_longest(plan.services, plan.variants, plan.people, fillvalue="")
    price_from = any(is_starting_price(settings, plan.start, *part) for part in parts)
    title, prices = plan.title(settings), tuple(plan.prices)
    deposit = plan.deposit, "deposit.on_card"
    # A move keeps its deposit, but one that is unpaid may fall with another service.
    if old and (old.status != "awaiting_payment" or old.title == title):
        deposit = old.deposit, _deposit_line(old)
    return [
        _Entry(title, plan.start, people, name, prices, price_from, *deposit)
        for name in (plan.for_name, *plan.also_for)
    ]


def _booked(
    translator: Translator, appointment: Appointment, start: datetime | None = None, keys: Sequence[str] = ()
) -> _Entry:
    people = names_of(translator, keys) if start else appointment.people
    price_from = has_starting_price(translator.settings, appointment)
    prices = tuple(part.price for part in appointment.parts)
    start = start or appointment.starts_at
    deposit = appointment.deposit, _deposit_line(appointment)
    return _Entry(appointment.title, start, tuple(people), appointment.for_name, prices, price_from, *deposit)


def _deposit_line(appointment: Appointment) -> str:
    if appointment.status == "awaiting_payment":
        return "deposit.to_pay"
    if not (payment := appointment.payment) or not payment.refundable:
        return ""
    if appointment.status in ACTIVE:
        return "deposit.paid"
    return "deposit.with_staff" if payment.for_staff else ""


def _details(translator: Translator, entries: Sequence[_Entry]) -> str:
    dates: dict[datetime, list[_Entry]] = {}
    for entry in sorted(entries, key=lambda entry: entry.start):
        dates.setdefault(entry.start, []).append(entry)
    alike = (
        len({entry.title for entry in entries}) == 1
        and len({frozenset(entry.for_name for entry in those) for those in dates.values()}) == 1
        and all(len({entry.people for entry in those}) == 1 for those in dates.values())
    )
    if not alike:
        return "\n\n".join(_details(translator, [entry]) for entry in entries)
    first, staff = next(iter(dates.values())), translator.settings.staff
    one_team = len({entry.people for entry in entries}) == 1
    lines = [first[0].title]
    if len(dates) == 1:
        lines.append(_capitalised(translator.moment(first[0].start)))
    if staff and one_team:
        lines.append(translator.say("card.with", people=translator.join(first[0].people)))
    if any(entry.for_name for entry in first):
        names = [entry.for_name or translator.say("several.you") for entry in first]
        lines.append(translator.say("card.for", name=translator.join(names)))
    for start, those in dates.items() if len(dates) > 1 else ():
        line = f"- {_capitalised(translator.moment(start))}"
        if staff and not one_team:
            line += " " + translator.say("card.with_inline", people=translator.join(those[0].people))
        lines.append(": ".join(filter(None, [line, _price(translator, those)])))
    if total := _price(translator, entries):
        if len(first) > 1 and len({entry.prices for entry in entries}) == 1:
            lines.append(translator.say("several.each", price=_price(translator, first[:1])))
        lines.append(translator.say("several.total" if len(entries) > 1 else "card.price", price=total))
    deposits: dict[str, Decimal] = defaultdict(Decimal)
    for entry in entries:
        if entry.deposit and entry.deposit_line:
            deposits[entry.deposit_line] += entry.deposit
    lines += [translator.say(key, amount=translator.price(amount)) for key, amount in deposits.items()]
    return "\n".join(lines)


def _price(translator: Translator, entries: Sequence[_Entry]) -> str:
    prices = [price for entry in entries for price in entry.prices]
    if not (known := [price for price in prices if price is not None]):
        return ""
    at_least = len(known) < len(prices) or any(entry.price_from for entry in entries)
    return translator.price(sum(known, Decimal()), at_least=at_least)


def _capitalised(text: str) -> str:
    return text[0].upper() + text[1:]
