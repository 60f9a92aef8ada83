"""A business's settings as lines for a model. Each line is also evidence for the check."""

from bot.language.translator import Translator
from business.hours import WEEKDAYS
from business.settings.schema import Service, Settings


def business_facts(settings: Settings) -> list[str]:
    translator, rules = Translator(settings, "en"), settings.booking
    facts = [f"Name: {settings.name}"]
    facts += [f"Address: {settings.address}"] if settings.address else []
    facts += [f"Phone: {settings.phone}"] if settings.phone else []
    if line := settings.emergency.urgent_line_in(settings.languages[0]):
        facts.append(f"For something that cannot wait, also while closed: {line}")
    if settings.hours:
        facts.append("Opening hours:")
        for number, day in enumerate(WEEKDAYS):
            facts.append(
                f"{translator.weekday(number)}: "
                f"{', '.join(map(str, settings.hours.get(day, []))) or 'closed'}"
            )
    for closed in settings.closed_days:
        facts.append(f"Closed: {' to '.join(f'{day:%A %Y-%m-%d}' for day in dict.fromkeys(closed))}")
    if settings.services:
        facts += ["Services:", *(_service_fact(translator, service) for service in settings.services)]
    facts += _staff_facts(translator)
    named = [
        f"{one.name} ({', '.join(one.aliases)})"
        for one in (*settings.services, *settings.staff)
        if one.aliases
    ]
    facts += [f"Other names that customers use: {'; '.join(named)}"] if named else []
    if settings.takes_bookings and rules.cancel_cutoff_hours:
        facts.append(
            f"Within {rules.cancel_cutoff_hours:g} hours of an appointment, only staff can move or cancel it."
        )
    return facts


def _service_fact(translator: Translator, service: Service) -> str:
    able = [person.name for person in translator.settings.staff if person.offers(service)]
    details = [
        f"{service.minutes} minutes",
        "no listed price"
        if service.price is None
        else translator.price(service.price, at_least=service.price_from),
        f"with {' or '.join(able)}" if able else "",
    ]
    notes = [
        service.description,
        {"open": "", "request": "Staff approve each booking.", "staff": "Only staff can book it."}[
            service.access
        ],
        f"Before booking, ask: {' '.join(f'“{question}”' for question in service.questions)}"
        if service.questions
        else "",
        f"Preparation: {service.preparation}" if service.preparation else "",
    ]
    return " ".join(filter(None, [f"{service.name}: {', '.join(filter(None, details))}.", *notes]))


def _staff_facts(translator: Translator) -> list[str]:
    """Only the days: free times are for a tool to give, and why someone is away is nobody's business."""
    settings, facts = translator.settings, []
    open_days = [day for day in WEEKDAYS if settings.hours.get(day)]
    for person in settings.staff:
        days = [day for day in open_days if person.hours is None or person.hours.get(day)]
        if days and days != open_days:
            names = translator.join([translator.weekday(WEEKDAYS.index(day)) for day in days])
            facts.append(f"{person.name} works only on {names}.")
    return facts
