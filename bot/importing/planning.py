"""What each row would add, given who and what is stored already. It is all worked out in memory."""

from collections import defaultdict
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from sqlalchemy import or_, select
from sqlalchemy.orm import Session

from bot.importing.problems import Problem
from bot.importing.rows import Booking, Who, same_name
from business.businesses import Business, catalog
from business.calendar.intervals import Interval, from_minute, to_minute
from business.calendar.records import Appointment, Occupancy, Part
from business.calendar.visits import Placement, rooms_for
from business.customers import Address, Customer, fold_name
from business.phones import same_phone
from business.settings import Service

Key = tuple[datetime, str, int, bool]
"""What tells a customer's appointments apart: when, for whom, the service, and whether it is off."""


@dataclass(eq=False)
class Contact:
    """A customer who is stored, or will be."""

    id: int | None = None
    name: str = ""
    """Only one that staff gave: anyone can put any name on their profile."""
    phone: str = ""
    email: str = ""
    starts: set[Key] = field(default_factory=set)


@dataclass
class Addition:
    contact: Contact
    is_new: bool
    who: Who
    """Only what is to be added to the customer."""
    for_name: str = ""
    placements: list[Placement] = field(default_factory=list)
    """Empty unless there is an appointment to add."""
    occupied: list[tuple[int, Interval]] = field(default_factory=list)


class Planner:
    def __init__(self, session: Session, business: Business, now: datetime) -> None:
        self._settings, self._now = business.settings, now
        self._ids = {key: entry.id for key, entry in catalog(session, business).items()}
        self._by_name: dict[str, list[Contact]] = defaultdict(list)
        self._by_address: dict[str, Contact] = {}
        self._load_customers(session, business)
        self._taken: dict[int, set[int]] = defaultdict(set)
        coming = select(Occupancy).where(
            Occupancy.business_id == business.id,
            Occupancy.end_minute > to_minute(now - timedelta(days=1)),
            or_(Occupancy.held_until.is_(None), Occupancy.held_until > now),
        )
        for one in session.scalars(coming):
            self._taken[one.resource_id].update(range(one.start_minute, one.end_minute))

    def add(self, who: Who, booking: Booking | None) -> Addition:
        """Raises a Problem, having noted nothing."""
        known = self._find(who, booking)
        contact = known or Contact()
        # A parent's number often stands beside a child's name.
        same = not contact.name or not fold_name(who.name) or same_name(contact.name, who.name)
        addition = Addition(contact, not known, self._news(contact, who), "" if same else who.name)
        if booking and (key := self._key(booking, addition.for_name)) not in contact.starts:
            self._place(booking, addition)
            contact.starts.add(key)
        contact.name = contact.name or who.name
        contact.phone, contact.email = contact.phone or who.phone, contact.email or who.email
        for address in filter(None, (same_phone(who.phone), who.email)):
            self._by_address.setdefault(address, contact)
        if who.name and contact not in (namesakes := self._by_name[fold_name(who.name)]):
            namesakes.append(contact)
        return addition

    def add_buffers(self, addition: Addition) -> None:
        """As much of them as is free once every row has its place, as the old system may have had none."""
        for placed in addition.placements if addition.occupied else []:
            start, end, service = to_minute(placed.start), to_minute(placed.end), placed.service
            for resource in self._resources(placed):
                before = self._free_run(resource, range(start - 1, start - service.buffer_before - 1, -1))
                after = self._free_run(resource, range(end, end + service.buffer_after))
                for interval in ((start - before, start), (end, end + after)):
                    self._occupy(addition, resource, interval)

    def _find(self, who: Who, booking: Booking | None) -> Contact | None:
        if known := self._by_address.get(same_phone(who.phone)):
            return known
        # An email address does not join two people with different numbers.
        if (known := self._by_address.get(who.email)) and not (who.phone and known.phone):
            return known
        namesakes = [
            one
            for one in self._by_name.get(fold_name(who.name), [])
            if not (who.phone and one.phone) and not (who.email and one.email)
        ]
        if len(namesakes) < 2:
            return next(iter(namesakes), None)
        if not booking and not who.phone and not who.email:
            return namesakes[0]  # the row adds nothing to any of them
        for one in namesakes:
            if booking and self._key(booking, "") in one.starts:
                return one
        if who.phone or who.email:
            return None
        raise Problem("namesakes", value=who.name)

    def _key(self, booking: Booking, for_name: str) -> Key:
        service_id = self._ids["service", booking.services[0].key]
        return booking.start, fold_name(for_name), service_id, booking.status == "cancelled"

    def _news(self, contact: Contact, who: Who) -> Who:
        return Who(
            "" if contact.name else who.name,
            "" if same_phone(who.phone) in self._by_address else who.phone,
            "" if who.email in self._by_address else who.email,
        )

    def _place(self, booking: Booking, addition: Addition) -> None:
        """Hours, notice and skills are not checked: the appointment was agreed. Overlaps are."""
        occupies = booking.status == "booked" and booking.end > self._now
        start, end = to_minute(booking.start), to_minute(booking.end)
        usual, done = sum(service.minutes for service in booking.services), 0
        at = start
        for number, service in enumerate(booking.services, 1):
            done += service.minutes
            left = len(booking.services) - number
            until = min(max(at + 1, start + (end - start) * done // usual), end - left)
            addition.placements.append(self._placement(booking, service, (at, until), occupies))
            at = until
        for placed in addition.placements if occupies else []:
            for resource in self._resources(placed):
                self._occupy(addition, resource, (to_minute(placed.start), to_minute(placed.end)))

    def _placement(self, booking: Booking, service: Service, when: Interval, occupies: bool) -> Placement:
        everyone = self._settings.people
        able = [one for one in everyone if one.offers(service)] or everyone
        people = [booking.person] if booking.person else able
        rooms = rooms_for(self._settings, service)
        if occupies:
            people = [
                one for one in people if self._taken[self._ids["person", one.key]].isdisjoint(range(*when))
            ]
            rooms = [room for room in rooms if self._taken[self._ids["room", room]].isdisjoint(range(*when))]
        if not people or (service.rooms and not rooms):
            raise Problem("taken")
        return Placement(service, people[0], next(iter(rooms), None), *map(from_minute, when))

    def _resources(self, placed: Placement) -> list[int]:
        return [self._ids[resource] for resource in placed.resources]

    def _occupy(self, addition: Addition, resource: int, interval: Interval) -> None:
        if interval[0] < interval[1]:
            self._taken[resource].update(range(*interval))
            addition.occupied.append((resource, interval))

    def _free_run(self, resource: int, minutes: range) -> int:
        return next(
            (count for count, minute in enumerate(minutes) if minute in self._taken[resource]), len(minutes)
        )

    def _load_customers(self, session: Session, business: Business) -> None:
        contacts = {}
        customers = select(Customer.id, Customer.name, Customer.folded_name, Customer.named_by_staff)
        for customer_id, name, folded, by_staff in session.execute(
            customers.filter_by(business_id=business.id)
        ):
            contacts[customer_id] = Contact(customer_id, name if by_staff else "")
            if by_staff and folded:
                self._by_name[folded].append(contacts[customer_id])
        addresses = select(Address.customer_id, Address.channel, Address.address, Address.phone)
        for customer_id, channel, address, phone in session.execute(
            addresses.filter_by(business_id=business.id)
        ):
            contact = contacts.setdefault(customer_id, Contact(customer_id))
            if phone:
                self._by_address[phone], contact.phone = contact, phone
            elif channel == "email":
                self._by_address[address], contact.email = contact, address
        appointments = (
            select(
                Appointment.customer_id,
                Appointment.starts_at,
                Appointment.for_name,
                Appointment.status,
                Appointment.imported_start,
                Part.service_id,
            )
            .join(Part)
            .where(Appointment.business_id == business.id)
        )
        for customer_id, start, for_name, status, imported_start, service_id in session.execute(appointments):
            starts = contacts.setdefault(customer_id, Contact(customer_id)).starts
            starts.add((start, fold_name(for_name), service_id, status in ("cancelled", "declined")))
            if imported_start:  # one that has been moved or cancelled since must not come back
                starts.add((imported_start, fold_name(for_name), service_id, False))
