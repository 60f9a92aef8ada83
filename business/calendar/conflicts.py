"""Upcoming appointments that do not fit the settings, as they are or as they would be after a change."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Literal

from sqlalchemy.orm import Session

from business.businesses import Business, catalog, match_entries
from business.calendar.occupancy import is_open_for
from business.calendar.tables import ACTIVE, Appointment, AppointmentPart, ending_after, with_customers
from business.calendar.visits import rooms_for
from business.settings.schema import Named, Service, Settings, Staff

Reason = Literal[
    "closed",
    "not_working",
    "person_removed",
    "service_removed",
    "not_offered",
    "no_room",
    "room_removed",
    "length",
]
REASONS: dict[Reason, str] = {
    "closed": "The business is closed then.",
    "not_working": "It falls in a break, in time off or outside that person's hours.",
    "person_removed": "The person who was to do it is no longer on the staff.",
    "service_removed": "Its service is no longer offered.",
    "not_offered": "That person no longer does this service.",
    "no_room": "It is not booked in a room that its service needs.",
    "room_removed": "Its room is removed.",
    "length": "It keeps its old length.",
}
_CALENDAR_SETTINGS = ("timezone", "hours", "closed_days", "services", "staff", "rooms")


@dataclass(frozen=True)
class Conflict:
    appointment: Appointment
    reasons: list[Reason]
    """Empty where only the time zone changes."""


class Checker:
    """Checks appointments against a business's settings, or against ones that are not saved yet."""

    def __init__(self, session: Session, business: Business, settings: Settings | None = None) -> None:
        self._settings = settings or business.settings
        matched = match_entries(catalog(session, business).values(), self._settings)
        self._listed: dict[int, Named] = {entry.id: named for _, named, entry in matched if entry}

    def reasons(self, appointment: Appointment) -> list[Reason]:
        return list(dict.fromkeys(reason for part in appointment.parts for reason in self._reasons(part)))

    def conflicts(self, appointments: Iterable[Appointment], now: datetime) -> list[Conflict]:
        """The upcoming appointments that staff should act on. An unusual length alone is no conflict."""
        coming = (one for one in appointments if one.status in ACTIVE and one.ends_at > now)
        found = (Conflict(one, [why for why in self.reasons(one) if why != "length"]) for one in coming)
        return [conflict for conflict in found if conflict.reasons]

    def minutes(self, appointment: Appointment) -> list[int]:
        """How long each of its services takes in these settings."""
        services = (self._listed.get(part.service_id) for part in appointment.parts)
        return [service.minutes for service in services if isinstance(service, Service)]

    def _reasons(self, part: AppointmentPart) -> Iterator[Reason]:
        settings = self._settings
        service, person = self._listed.get(part.service_id), self._listed.get(part.person_id)
        if not is_open_for(settings, part.starts_at, part.ends_at):
            yield "closed"
        elif isinstance(person, Staff) and not is_open_for(settings, part.starts_at, part.ends_at, person):
            yield "not_working"
        if not isinstance(person, Staff):
            yield "person_removed"
        if not isinstance(service, Service):
            yield "service_removed"
            return
        if isinstance(person, Staff) and not person.offers(service):
            yield "not_offered"
        room = self._listed.get(part.room_id or 0)
        if service.rooms and not (room and room.key in rooms_for(settings, service)):
            yield "no_room"
        elif not room and part.room and not part.room.archived:  # so only before the removal is saved
            yield "room_removed"
        if part.ends_at - part.starts_at != timedelta(minutes=service.minutes):
            yield "length"


def upcoming_appointments(session: Session, business: Business, now: datetime) -> list[Appointment]:
    coming = ending_after(business.id, now).where(Appointment.status.in_(ACTIVE))
    return list(session.scalars(with_customers(coming)))


def affected_by(session: Session, business: Business, new: Settings, now: datetime) -> list[Conflict]:
    """What saving these settings would do to appointments. A new time zone affects them all."""
    old = business.settings
    if all(getattr(old, name) == getattr(new, name) for name in _CALENDAR_SETTINGS):
        return []
    # Hours are compared on the clock that the appointments were booked by, and without any closure.
    same_zone = Settings.model_validate(new.model_dump(mode="json") | {"timezone": old.timezone})
    before, after = Checker(session, business, old.with_closure(None)), Checker(session, business, same_zone)
    affected = []
    for appointment in upcoming_appointments(session, business, now):
        known = set(before.reasons(appointment))
        if before.minutes(appointment) != after.minutes(appointment):
            known.discard("length")
        reasons = [reason for reason in after.reasons(appointment) if reason not in known]
        if reasons or shows_another_time(appointment.starts_at, old, new):
            affected.append(Conflict(appointment, reasons))
    return affected


def shows_another_time(moment: datetime, old: Settings, new: Settings) -> bool:
    return moment.astimezone(old.zone).utcoffset() != moment.astimezone(new.zone).utcoffset()
