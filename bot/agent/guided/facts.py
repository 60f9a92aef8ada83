"""Answers about hours, services and prices, written from the settings so that they cannot go stale."""

from collections.abc import Sequence
from datetime import date, datetime, timedelta

from bot.agent.guided.buttons import MOST_BUTTONS
from bot.agent.moves import Say, cite_setting
from bot.conversations.messages import Choice
from bot.documents.clashes.opening_hours import spans, weekly_hours
from bot.language.translator import Translator
from business.hours import WEEKDAYS, Days
from business.settings.schema import Service, Staff

CLOSURES_TOLD_AHEAD = timedelta(days=31)


def hours(translator: Translator, today: date, days: Days | None = None) -> Say:
    settings = translator.settings
    if days and days.last - days.first < timedelta(days=7):
        lines = [_hours_on(translator, day) for day in days.each()]
        if not any(map(settings.hours_on, days.each())):
            lines += ["", *_week(translator, today)]
    else:
        lines = _week(translator, today)
    return _answer("hours", "\n".join(dict.fromkeys(lines)))


def open_now(translator: Translator, now: datetime) -> Say:
    opens = translator.settings.next_open(now)
    if opens and opens > now:
        return _answer("hours", translator.say("facts.closed_now", when=translator.moment(opens)))
    today = now.astimezone(translator.settings.zone).date()
    return _answer(
        "hours", f"{translator.say('facts.open_now') if opens else ''} {_hours_on(translator, today)}".strip()
    )


def team(translator: Translator) -> Say:
    people = translator.join([person.name for person in translator.settings.staff])
    return _answer("staff", translator.say("facts.team", people=people))


def working_days(translator: Translator, person: Staff, *, can_book: bool) -> Say:
    week = translator.settings.hours
    own = week if person.hours is None else person.hours
    days = [
        translator.weekday(number) for number, day in enumerate(WEEKDAYS) if week.get(day) and own.get(day)
    ]
    choices = [Choice(translator.say("button.book"), "book", {"person": person.key})] if can_book else []
    return _answer(
        "staff", translator.say("facts.works_on", person=person.name, days=translator.join(days)), choices
    )


def services(translator: Translator, listed: Sequence[Service], *, can_book: bool, together: bool) -> Say:
    """Describe the services. With `together`, the button books them all; otherwise it asks which."""
    bookable = [service for service in listed if can_book and service.access != "staff"]
    if len(listed) == 1:
        lines = [service_line(translator, listed[0]), _who(translator, listed[0]), listed[0].description]
    else:
        heading = translator.say("facts.services") if len(listed) == len(translator.settings.services) else ""
        lines = [heading, *(f"- {service_line(translator, one)}" for one in listed)]
    text = "\n".join(filter(None, lines))
    value = {"services": [one.key for one in listed]} if together and len(listed) == len(bookable) else {}
    return _answer(
        "services", text, [Choice(translator.say("button.book"), "book", value)] if bookable else []
    )


def service_line(translator: Translator, service: Service) -> str:
    length = translator.say("facts.minutes", minutes=service.minutes)
    if service.price is None:
        return f"{service.name}: {length}"
    return f"{service.name}: {translator.price(service.price, at_least=service.price_from)} ({length})"


def service_choices(listed: Sequence[Service]) -> list[Choice]:
    return [Choice(service.name, "service", {"services": [service.key]}) for service in listed[:MOST_BUTTONS]]


def address(translator: Translator) -> Say:
    return _answer("address", translator.say("facts.address", address=translator.settings.address))


def phone(translator: Translator) -> Say:
    return _answer("phone", translator.say("facts.phone", phone=translator.settings.phone))


def _answer(name: str, text: str, choices: Sequence[Choice] = ()) -> Say:
    return Say(text, choices, [cite_setting(name, text)], "answered")


def _who(translator: Translator, service: Service) -> str:
    able = [person.name for person in translator.settings.staff if person.offers(service)]
    return translator.say("card.with", people=translator.join(able, "or")) if able else ""


def _hours_on(translator: Translator, day: date) -> str:
    if open_spans := translator.settings.hours_on(day):
        return translator.say("facts.open_on", day=translator.day(day), hours=spans(translator, open_spans))
    return translator.say("facts.closed_on", day=translator.day(day))


def _week(translator: Translator, today: date) -> list[str]:
    settings = translator.settings
    lines = weekly_hours(translator)
    touched = list(settings.closure.days(settings.zone).each()) if settings.closure else []
    changed = [
        day for day in touched if settings.hours_on(day) != settings.hours.get(WEEKDAYS[day.weekday()], [])
    ]
    lines += [_hours_on(translator, day) for day in changed if day >= today and settings.hours_on(day)]
    shut = [day for day in changed if not settings.hours_on(day)]
    for closed in sorted([*settings.closed_days, *([Days(shut[0], shut[-1])] if shut else [])]):
        if today <= closed.last and closed.first <= today + CLOSURES_TOLD_AHEAD:
            first, last = translator.day(closed.first), translator.day(closed.last)
            one_day = closed.first == closed.last
            lines.append(
                translator.say("facts.closed_on" if one_day else "facts.closed_from", day=first, last=last)
            )
    return lines
