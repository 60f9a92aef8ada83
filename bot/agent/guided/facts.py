"""Hours, services and prices, straight from the settings, so that they cannot go stale."""

from collections.abc import Sequence
from datetime import date, datetime, timedelta

from bot.agent.guided.buttons import MOST_BUTTONS
from bot.agent.moves import Say, cite_setting
from bot.conversations.messages import Choice
from bot.documents.clashes.opening_hours import spans, weekly_hours
from bot.language.translator import Voice
from business.hours import WEEKDAYS, Days
from business.settings.schema import Service, Staff

CLOSURES_TOLD_AHEAD = timedelta(days=31)


def hours(voice: Voice, today: date, days: Days | None = None) -> Say:
    settings = voice.settings
    if days and days.last - days.first < timedelta(days=7):
        lines = [_hours_on(voice, day) for day in days.each()]
        if not any(map(settings.hours_on, days.each())):
            lines += ["", *_week(voice, today)]
    else:
        lines = _week(voice, today)
    return _answer("hours", "\n".join(dict.fromkeys(lines)))


def open_now(voice: Voice, now: datetime) -> Say:
    opens = voice.settings.next_open(now)
    if opens and opens > now:
        return _answer("hours", voice.say("facts.closed_now", when=voice.moment(opens)))
    today = now.astimezone(voice.settings.zone).date()
    return _answer(
        "hours", f"{voice.say('facts.open_now') if opens else ''} {_hours_on(voice, today)}".strip()
    )


def team(voice: Voice) -> Say:
    people = voice.join([person.name for person in voice.settings.staff])
    return _answer("staff", voice.say("facts.team", people=people))


def working_days(voice: Voice, person: Staff, *, can_book: bool) -> Say:
    week = voice.settings.hours
    own = week if person.hours is None else person.hours
    days = [voice.weekday(number) for number, day in enumerate(WEEKDAYS) if week.get(day) and own.get(day)]
    choices = [Choice(voice.say("button.book"), "book", {"person": person.key})] if can_book else []
    return _answer("staff", voice.say("facts.works_on", person=person.name, days=voice.join(days)), choices)


def services(voice: Voice, listed: Sequence[Service], *, can_book: bool, together: bool) -> Say:
    """With `together`, the button books all that are listed. Otherwise it asks which."""
    bookable = [service for service in listed if can_book and service.access != "staff"]
    if len(listed) == 1:
        lines = [service_line(voice, listed[0]), _who(voice, listed[0]), listed[0].description]
    else:
        heading = voice.say("facts.services") if len(listed) == len(voice.settings.services) else ""
        lines = [heading, *(f"- {service_line(voice, one)}" for one in listed)]
    text = "\n".join(filter(None, lines))
    value = {"services": [one.key for one in listed]} if together and len(listed) == len(bookable) else {}
    return _answer("services", text, [Choice(voice.say("button.book"), "book", value)] if bookable else [])


def service_line(voice: Voice, service: Service) -> str:
    length = voice.say("facts.minutes", minutes=service.minutes)
    if service.price is None:
        return f"{service.name}: {length}"
    return f"{service.name}: {voice.price(service.price, at_least=service.price_from)} ({length})"


def service_choices(listed: Sequence[Service]) -> list[Choice]:
    return [Choice(service.name, "service", {"services": [service.key]}) for service in listed[:MOST_BUTTONS]]


def address(voice: Voice) -> Say:
    return _answer("address", voice.say("facts.address", address=voice.settings.address))


def phone(voice: Voice) -> Say:
    return _answer("phone", voice.say("facts.phone", phone=voice.settings.phone))


def _answer(name: str, text: str, choices: Sequence[Choice] = ()) -> Say:
    return Say(text, choices, [cite_setting(name, text)], "answered")


def _who(voice: Voice, service: Service) -> str:
    able = [person.name for person in voice.settings.staff if person.offers(service)]
    return voice.say("card.with", people=voice.join(able, "or")) if able else ""


def _hours_on(voice: Voice, day: date) -> str:
    if open_spans := voice.settings.hours_on(day):
        return voice.say("facts.open_on", day=voice.day(day), hours=spans(voice, open_spans))
    return voice.say("facts.closed_on", day=voice.day(day))


def _week(voice: Voice, today: date) -> list[str]:
    settings = voice.settings
    lines = weekly_hours(voice)
    touched = list(settings.closure.days(settings.zone).each()) if settings.closure else []
    changed = [
        day for day in touched if settings.hours_on(day) != settings.hours.get(WEEKDAYS[day.weekday()], [])
    ]
    lines += [_hours_on(voice, day) for day in changed if day >= today and settings.hours_on(day)]
    shut = [day for day in changed if not settings.hours_on(day)]
    for closed in sorted([*settings.closed_days, *([Days(shut[0], shut[-1])] if shut else [])]):
        if today <= closed.last and closed.first <= today + CLOSURES_TOLD_AHEAD:
            first, last = voice.day(closed.first), voice.day(closed.last)
            one_day = closed.first == closed.last
            lines.append(
                voice.say("facts.closed_on" if one_day else "facts.closed_from", day=first, last=last)
            )
    return lines
