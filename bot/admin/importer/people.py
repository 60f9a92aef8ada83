"""Which customer each row is about.

A number or an email address belongs to one customer, as whoever writes from it sees that customer's visits.
A row is that customer only if the name agrees too. Anyone else gets a record of their own.
"""

from collections import defaultdict
from datetime import datetime

from bot.admin.importer.choices import Choices
from bot.admin.importer.lines import Line, RowPlan, Who
from bot.admin.importer.names import could_be_relatives, is_same_person, name_key
from bot.admin.importer.stored import KnownPerson, State
from bot.admin.importer.visits import differs
from business.phones import same_phone, show_phone
from business.text import words


def match_people(contacts: list[KnownPerson], lines: list[Line], choices: Choices) -> None:
    """Give each line its plan's customer, or a problem."""
    people = _CustomerMatcher(contacts, choices.for_all("join"))
    # A row with a wrong date still shows whose number it is.
    named = [(line, line.who) for line in lines if line.who and not line.skipped]
    for line, who in sorted(named, key=lambda one: people.priority(*one)):
        if who.addresses or not line.problem:
            people.match(line, who)


def missing_lines(stored: str, note: str) -> list[str]:
    """The lines of a note that the stored one lacks."""
    known = {line.strip() for line in stored.splitlines()} if note else set()
    return [line for line in note.splitlines() if line.strip() and line.strip() not in known]


class _CustomerMatcher:
    def __init__(self, contacts: list[KnownPerson], joins_names: bool) -> None:
        self._joins_names = joins_names
        self._holders = {address: contact for contact in contacts for address in contact.addresses}
        self._known_as: dict[tuple[str, str], list[KnownPerson]] = defaultdict(list)
        self._linked = {(*pair, contact) for contact in contacts for pair in contact.known_as}
        self._named: dict[str, list[KnownPerson]] = defaultdict(list)
        self._booked: dict[tuple[str, datetime, str], list[tuple[KnownPerson, State]]] = defaultdict(list)
        self._unreachable: dict[str, list[KnownPerson]] = defaultdict(list)
        """By name, the stored customers with no address that no row of a list has been matched to."""
        self._groups: dict[str, list[KnownPerson]] = defaultdict(list)
        """By name, the records that hold appointments whose rows gave only that name."""
        for contact in contacts:
            self._index(contact)

    def _index(self, contact: KnownPerson) -> None:
        for pair in contact.known_as:
            self._known_as[pair].append(contact)
        imported = [visit for visit in contact.visits if visit.imported and not visit.for_name]
        shares = any(address for _, address in contact.known_as)
        for key in {name_key(contact.name), *(name for name, _ in contact.known_as)} - {""}:
            self._named[key].append(contact)
            if not contact.addresses and not shares:
                self._unreachable[key].append(contact)
                self._groups[key] += [contact] if imported else []
            for visit in imported:
                for start in visit.starts:
                    self._booked[key, start, visit.now.services[0]].append(
                        (contact, visit.imported or visit.now)
                    )

    def priority(self, line: Line, who: Who) -> tuple[bool, ...]:
        """The order of matching. The first row with an address gets it, so known owners go first."""
        holders = (self._holders[address] for address in who.addresses if address in self._holders)
        is_theirs = any(is_same_person(one.name or one.profile, who.name) for one in holders)
        return (
            "holder" not in line.decisions,
            not is_theirs,
            not who.addresses,
            not who.name,
            bool(line.booking),
        )

    def match(self, line: Line, who: Who) -> None:
        key = name_key(who.name)
        found = self._by_address(line, who, key) if who.addresses else self._by_name(line, key)
        person, reason, address = found or (None, "", "")
        holder = next((self._holders[one] for one in who.addresses if one in self._holders), None)
        namesakes = [one for one in self._named[key][:3] if one is not person]
        if "separate" in line.decisions:
            if holder and not key:
                return line.refuse("nobody")
            person = person if person and self._was_separated(person, line, who, key) else None
        else:
            earlier = None if person else self._possible_duplicate(line, who, key)
            offered = (
                [] if person and person.addresses else [named] if (named := earlier or holder) else namesakes
            )
            if offered and (
                "join" in line.decisions or (self._joins_names and not who.addresses and not found)
            ):
                if offered[1:]:
                    return line.refuse("namesakes", "separate", value=who.name)
                person, reason = offered[0], "joined"
            elif earlier:
                return line.refuse("which_customer", "join", "separate", customer=_describe(earlier))
        if person:
            line.tell(reason, "separate", customer=_describe(person), value=_show(address))
        if namesakes and not holder and (not person or (reason == "same_name" and not person.id)):
            line.tell("namesake", "join", customer="; ".join(map(_describe, namesakes)))
        person = person or self._add(line, who, key)
        line.plan = RowPlan(person, person)
        return self._assign_details(line, line.plan, who, key)

    def _by_address(self, line: Line, who: Who, key: str) -> tuple[KnownPerson, str, str] | None:
        found = []
        for address in who.addresses:
            holder = self._holders.get(address)
            fitting = [holder] if holder and _could_be(holder, line, who) else []
            for contact in (*fitting, *self._known_as[key, address]):
                # An email address does not join two people with different numbers.
                if address != who.email or not who.phone or not contact.has_phone:
                    found.append((contact, "same_address", address))
        if len({contact for contact, _, _ in found}) > 1:
            return max(found, key=lambda one: _has_row(one[0], line))
        if found:
            return found[0]
        earlier = self._booked_for(line, key)
        if earlier and not earlier.addresses and not any(one in self._holders for one in who.addresses):
            return earlier, "same_as_before", ""  # the row has been given a number since
        return None

    def _by_name(self, line: Line, key: str) -> tuple[KnownPerson, str, str] | None:
        """Match a row with no address: only to its earlier import, or to a record nobody can write from."""
        if line.booking:
            if earlier := self._booked_for(line, key):
                return earlier, "same_as_before", ""
            return (self._groups[key][0], "same_name", "") if len(self._groups[key]) == 1 else None
        for contact in (*self._unreachable[key], *(one for one in self._known_as[key, ""] if one.addresses)):
            if contact.id and not missing_lines(contact.note, line.customer_note):
                if not contact.addresses:
                    self._unreachable[key].remove(contact)
                return contact, "same_as_before", ""
        return None

    def _booked_for(self, line: Line, key: str) -> KnownPerson | None:
        """Whoever an earlier import gave this row's appointment. A namesake may have one at that time too."""
        if not (booking := line.booking):
            return None
        found = [
            (not differs(booking, state), (key, "") in contact.known_as, contact)
            for contact, state in self._booked[key, booking.start, booking.services[0].key]
            if not booking.person or booking.person.key in state.people or not contact.addresses
        ]
        return max(found, key=lambda one: one[:2])[2] if found else None

    def _possible_duplicate(self, line: Line, who: Who, key: str) -> KnownPerson | None:
        """A customer from an earlier import whom a new record would copy, were this the same person."""
        if who.addresses:
            return self._booked_for(line, key)
        earlier = [one for one in self._known_as[key, ""] if one.id and (one.addresses or line.booking)]
        if line.booking:
            return next((one for one in earlier if one.visits), None)
        return next((one for one in (*self._unreachable[key], *earlier) if (key, "") in one.known_as), None)

    def _was_separated(self, person: KnownPerson, line: Line, who: Who, key: str) -> bool:
        """Whether an earlier import gave the row its own record, as repeating one must add nothing."""
        is_apart = not set(who.addresses) & set(person.addresses) and len(self._named[key]) > 1
        is_sharer = any(self._holders.get(address, person) is not person for address in who.addresses)
        return bool(person.id) and (is_apart or is_sharer) and _has_row(person, line)

    def _add(self, line: Line, who: Who, key: str) -> KnownPerson:
        person = KnownPerson(first_row=line.id)
        if line.booking and not who.addresses and "separate" not in line.decisions:
            self._groups[key].append(person)
        return person

    def _assign_details(self, line: Line, plan: RowPlan, who: Who, key: str) -> None:
        """Give the person the row's name and its free addresses, and say who has the others."""
        person = plan.person
        if key and not person.name:
            person.name = person.new_name = who.name
            self._named[key].append(person)
        for address in (who.addresses or [""]) if key else []:
            if (key, address, person) not in self._linked:
                self._linked.add((key, address, person))
                self._known_as[key, address].append(person)
        given = zip((who.phone, who.email), (same_phone(who.phone), who.email), line.labels, strict=True)
        for typed, address, label in (one for one in given if one[0]):
            if address not in self._holders:
                self._holders[address] = person
                person.addresses.append(address)
                person.new_addresses.append(typed)
            elif (holder := self._holders[address]) is not person:
                plan.shares_with.append(holder)
                line.tell("shared", value=_show(address), customer=holder.name or _describe(holder))
                line.options += ["join"] if person.first_row == line.id else []
                line.options += ["holder"] if holder.new_name else []
                line.customer_note += "\n" + f"{label}: {_show(address)}".removeprefix(": ")
        if plan.shares_with and line.booking and not person.addresses and "separate" not in line.decisions:
            _book_under_relative(line, plan)


def _book_under_relative(line: Line, plan: RowPlan) -> None:
    """Book the visit under the number's holder, for reminders, unless that may be a stranger."""
    holder, person = plan.shares_with[0], plan.person
    if "family" in line.decisions or (could_be_relatives(holder.name, person.name) and not person.visits):
        plan.account = holder
        line.tell("family", "separate", customer=_describe(holder))
    else:
        line.options.append("family")


def _could_be(holder: KnownPerson, line: Line, who: Who) -> bool:
    """Whether the row may be the holder. A one-word profile may be a nickname: too little for a note."""
    if not words(who.name) or is_same_person(holder.name or holder.profile, who.name):
        return True
    said, has_note = words(holder.profile), bool(line.note or line.customer_note)
    return not holder.name and (not said or said[0] == words(who.name)[0] or not (said[1:] or has_note))


def _has_row(contact: KnownPerson, line: Line) -> bool:
    if booking := line.booking:
        return any(booking.start in visit.starts for visit in contact.visits)
    return not missing_lines(contact.note, line.customer_note)


def _describe(contact: KnownPerson) -> str:
    """The customer's name, with enough to tell them from a namesake."""
    address = next((_show(one) for one in contact.addresses if not one.startswith("@")), "")
    where = address or (f"#{contact.id}" if contact.id else "")
    name = contact.name or contact.profile
    return f"{name} ({where})" if name and where else name or where


def _show(address: str) -> str:
    return address if "@" in address else show_phone(address)
