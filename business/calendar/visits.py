"""A visit: the services that someone wants to book, and who may do them."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Self

from business.businesses import Kind
from business.calendar.intervals import Interval, to_minute
from business.calendar.refusals import Refused
from business.calendar.tables import Appointment
from business.settings.schema import Service, Settings, Staff, names_of


@dataclass(frozen=True)
class Wanted:
    service: Service
    people: tuple[Staff, ...]
    """Any one of them will do."""


@dataclass(frozen=True)
class Visit:
    parts: tuple[Wanted, ...]
    customer_id: int | None = None
    for_name: str = ""
    answers: dict[str, str] = field(default_factory=dict)
    by_staff: bool = False
    """Staff are not held to notice, horizon, step, cap, cut-off or access. Hours and overlaps bind all."""
    replaces: int | None = None
    """The appointment being moved, whose own time counts as free."""
    prefer: str = ""
    """The key of the person who gets it if they are free. It rules out no time."""

    @property
    def minutes(self) -> int:
        return sum(part.service.minutes for part in self.parts)

    @property
    def questions(self) -> list[str]:
        return list(dict.fromkeys(question for part in self.parts for question in part.service.questions))

    @property
    def needs_approval(self) -> bool:
        return not self.by_staff and any(part.service.access == "request" for part in self.parts)

    def check_access(self) -> None:
        for part in self.parts:
            if part.service.access == "staff" and not self.by_staff:
                raise Refused("staff_only", service=part.service.name)

    def under(self, settings: Settings) -> Self:
        """This visit with its services and people as the settings have them, less anyone who is gone."""
        services = {service.key: service for service in settings.services}
        people = {person.key: person for person in settings.people}
        parts = []
        for part in self.parts:
            if not (service := services.get(part.service.key)):
                raise Refused("unknown_service", name=part.service.name, known=names_of(settings.services))
            still_here = (people[one.key] for one in part.people if one.key in people)
            parts.append(Wanted(service, tuple(one for one in still_here if one.offers(service))))
        return replace(self, parts=tuple(parts))

    def with_people(self, keys: Sequence[str]) -> Self:
        """This visit narrowed to one given person for each part."""
        parts = []
        for part, key in zip(self.parts, keys, strict=True):
            if not (people := tuple(person for person in part.people if person.key == key)):
                raise Refused("not_working")
            parts.append(Wanted(part.service, people))
        return replace(self, parts=tuple(parts))


@dataclass(frozen=True)
class Placement:
    """One part of a visit, given its person, room and time."""

    service: Service
    person: Staff
    room: str | None
    start: datetime
    end: datetime

    @property
    def resources(self) -> list[tuple[Kind, str]]:
        person: tuple[Kind, str] = ("person", self.person.key)
        return [person, ("room", self.room)] if self.room else [person]

    @property
    def occupied(self) -> Interval:
        """The interval that it occupies, with its buffers."""
        start, end = to_minute(self.start), to_minute(self.end)
        return start - self.service.buffer_before, end + self.service.buffer_after


def person_called(settings: Settings, name: str) -> Staff:
    """Find a member of staff by name or id. Where there is only one, no name is needed."""
    found = settings.person(name) if name or len(settings.people) > 1 else settings.people[0]
    if not found:
        raise Refused("unknown_person", name=name, known=names_of(settings.people))
    return found


def wanted_parts(settings: Settings, services: Sequence[str], person: str = "") -> tuple[Wanted, ...]:
    """A visit's parts, from names or ids.

    A named person does each part that they can, and anyone the rest.
    """
    if not settings.takes_bookings:
        raise Refused("booking_off")
    named = person_called(settings, person) if person else None
    parts = []
    for name in services or [""]:
        if not (service := settings.service(name)):
            raise Refused("unknown_service", name=name, known=names_of(settings.services))
        able = tuple(one for one in settings.people if one.offers(service))
        if not able:
            raise Refused("nobody_offers", service=service.name)
        parts.append(Wanted(service, (named,) if named and named in able else able))
    if named and not any(named in part.people for part in parts):
        raise Refused("not_offered", person=named.name, service=parts[0].service.name)
    return tuple(parts)


def rooms_for(settings: Settings, service: Service) -> list[str]:
    return [room.key for room in settings.rooms if any(map(room.is_called, service.rooms))]


def moved_visit(settings: Settings, appointment: Appointment, person: str = "", *, by_staff: bool) -> Visit:
    """The visit that would take an appointment's place."""
    return Visit(
        wanted_parts(settings, [part.service.key for part in appointment.parts], person),
        appointment.customer_id,
        appointment.for_name,
        appointment.answers,
        by_staff,
        appointment.id,
    )
