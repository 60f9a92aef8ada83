"""A person's appointments as the calendar on their phone gets them, by an ICS feed or by sync."""

import secrets
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from business.businesses import Business, CatalogEntry, lock_business
from business.calendar.intervals import to_minute
from business.calendar.tables import ACTIVE, Appointment, AppointmentPart, Feed, with_customers
from business.calendar.timetable import ClassSession, sessions
from business.db import add_row
from business.hours import Days
from business.settings.schema import Settings
from business.text.languages import load

HISTORY = timedelta(days=30)
PRODUCT = "-//Frontdesk//Appointments//EN"


@dataclass(frozen=True)
class Words:
    """All that an outside calendar learns, beside the times. It has no phone, note or answer."""

    summary: str
    description: str = ""
    location: str = ""
    is_firm: bool = True


@dataclass(frozen=True)
class Entry:
    key: str
    """It stays the same through a move."""
    start: datetime
    end: datetime
    words: Words
    about: Appointment | ClassSession


def own_mark(settings: Settings) -> str:
    """The suffix of this business's event ids, by which they are recognised in a subscribed calendar."""
    return f"@{settings.slug}.frontdesk"


def publish(session: Session, business: Business, person: CatalogEntry) -> Feed:
    """Create a secret feed address for the person. Their earlier one stops working."""
    revoke(session, business, person)
    token = secrets.token_urlsafe(32)
    return add_row(session, Feed(business_id=business.id, resource_id=person.id, token=token))


def revoke(session: Session, business: Business, person: CatalogEntry) -> None:
    lock_business(session, business.id)
    session.execute(delete(Feed).filter_by(business_id=business.id, resource_id=person.id))


def revoke_all(session: Session, business_id: int) -> list[str]:
    """Revoke every address. Returns the names of the people whose address worked until now."""
    lock_business(session, business_id)
    published = session.scalars(select(Feed).filter_by(business_id=business_id).order_by(Feed.id))
    names = [feed.resource.name for feed in published if not feed.resource.archived]
    session.execute(delete(Feed).filter_by(business_id=business_id))
    return names


def revoke_archived(session: Session, business_id: int) -> None:
    """Revoke the addresses of those who have left, or they would work again for a newcomer of that name."""
    archived = select(CatalogEntry.id).filter_by(business_id=business_id, archived=True)
    session.execute(delete(Feed).where(Feed.resource_id.in_(archived)))


def write_feed(session: Session, token: str, now: datetime) -> bytes | None:
    """The ICS feed. None if it was revoked, or its person has left."""
    from icalendar import Calendar, Event  # slow to import, and rarely needed

    feed = session.scalar(select(Feed).filter_by(token=token))
    if not feed or feed.resource.archived:
        return None
    business = session.get_one(Business, feed.business_id)
    calendar = Calendar()
    calendar.add("prodid", PRODUCT)
    calendar.add("version", "2.0")
    calendar.add("x-wr-calname", " · ".join(dict.fromkeys((feed.resource.name, business.settings.name))))
    calendar.add("x-published-ttl", "PT15M")
    for entry in entries_of(session, business, feed.resource, now):
        event, visit = Event(), entry.about if isinstance(entry.about, Appointment) else None
        event.add("uid", entry.key + own_mark(business.settings))
        event.add("dtstamp", visit.placed_at if visit else now)
        event.add("dtstart", entry.start)
        event.add("dtend", entry.end)
        event.add("summary", entry.words.summary)
        if visit:
            event.add("sequence", max(0, int((visit.placed_at - visit.created_at).total_seconds())))
            event.add("status", "CONFIRMED" if entry.words.is_firm else "TENTATIVE")
        if entry.words.description:
            event.add("description", entry.words.description)
        if entry.words.location:
            event.add("location", entry.words.location)
        calendar.add_component(event)
    return bytes(calendar.to_ical())


def entries_of(session: Session, business: Business, person: CatalogEntry, now: datetime) -> Iterator[Entry]:
    """What a person's calendar is told: each date of their classes, and their part of each visit."""
    settings = business.settings
    theirs = select(Appointment).where(
        Appointment.business_id == business.id,
        Appointment.starts_at > now - HISTORY,
        Appointment.status.in_(ACTIVE),
        Appointment.parts.any(AppointmentPart.person_id == person.id),
    )
    appointments, in_classes = list(session.scalars(with_customers(theirs))), set[Appointment]()
    for one, places in _taught(session, business, person.key, appointments, now):
        names = filter(
            None, (_marked(settings, each, each.for_name or each.customer.name) for each in places)
        )
        room = next((each.name for each in settings.rooms if each.key == one.room), "")
        words = Words(f"{one.name} ({len(places)}/{one.places})", "\n".join(names), _place(settings, room))
        key = f"{one.key}-{to_minute(one.timetabled_at)}"
        yield Entry(key, one.start.astimezone(UTC), one.end.astimezone(UTC), words, one)
        in_classes.update(places)
    for appointment in appointments:
        for number, part in enumerate(appointment.parts):
            if part.person_id != person.id or appointment in in_classes:
                continue
            who = appointment.for_name or appointment.customer.name
            title = " ".join((f"{part.title}: {who}" if who else part.title).split())
            words = Words(
                _marked(settings, appointment, title),
                location=_place(settings, part.room.name if part.room else ""),
                is_firm=appointment.status == "booked" and not appointment.lapses_at,
            )
            yield Entry(f"{appointment.id}-{number}", part.starts_at, part.ends_at, words, appointment)


def _marked(settings: Settings, appointment: Appointment, text: str) -> str:
    """An unpaid hold says so in words, as a place in a class has no status of its own."""
    if appointment.status != "awaiting_payment":
        return text
    return f"{text} {load('texts', settings.languages[0])['deposit.awaited']}".strip()


def _place(settings: Settings, room: str) -> str:
    return ", ".join(filter(None, (room, settings.address)))


def _taught(
    session: Session, business: Business, person: str, appointments: list[Appointment], now: datetime
) -> Iterator[tuple[ClassSession, list[Appointment]]]:
    """The person's classes with their places. An empty one counts only if it is still to go ahead."""
    settings, places = business.settings, defaultdict(list)
    for appointment in appointments:
        if len(appointment.parts) == 1:
            places[appointment.parts[0].service.key, to_minute(appointment.starts_at)].append(appointment)
    days = Days(settings.day_of(now - HISTORY), settings.bookable_days(now).last)
    for one in sessions(session, business, days, now):
        booked = places[one.key, one.interval[0]]
        if one.person == person and (booked or (one.state == "open" and one.end > now)):
            yield one, booked
