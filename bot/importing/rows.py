"""Reading a table's rows as customers and appointments. Nothing here looks at the database."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from typing import TypeVar

from bot.importing.columns import read_header
from bot.importing.moments import Clock, has_date, order_shown, read_clocks, read_day, read_length, spell_out
from bot.importing.problems import Problem
from business.calendar.records import Status
from business.customers import fold_name
from business.phones import NotAPhone, parse_phone
from business.settings import Named, Service, Settings, Staff
from business.text import words
from knowledge.blocks import Row, Table

Entry = TypeVar("Entry", bound=Named)

_ABOUT_CUSTOMERS = ("name", "last_name", "phone", "email", "note")
_TITLES = {"dr", "dra", "mr", "mrs", "ms", "sr", "sra"}
_BLANK = re.compile(r"[-–—?.\s]*|#?n/[ad]|null|none", re.IGNORECASE)
_REMARK = re.compile(
    r"#|(?:grand |sub)?total\b|(?:exported|generated|gerado|generado|exportado) ", re.IGNORECASE
)
_EMAIL = re.compile(r"[^@\s<>,;]+@[^@\s<>,;]+\.\w+")
_STATUSES: dict[Status, str] = {
    "no_show": r"no ?show|missed|did not \w+|falt\w+|nao (?:compareceu|veio)|ausente"
    r"|no (?:asistio|vino|se presento)",
    "cancelled": r"(?:late )?cancel.*|desmarcad.|anulad.|declined|deleted|rescheduled|remarcad.|reprogramad.",
    "booked": r"|(?:not |un|nao |no |sin |a |por )?confirm\w+|booked|scheduled|new|ok|active|accepted"
    r"|pend\w+|done|paid|complet\w+|arrived|started|attended|checked \w+|aguardando.*|compareceu|asistio|pago"
    r"|(?:agendad|marcad|reservad|programad|realizad|atendid|concluid|finalizad|pagad|ac?tiv)[oa]",
}


@dataclass(frozen=True)
class Who:
    name: str
    phone: str
    email: str


@dataclass(frozen=True)
class Booking:
    services: list[Service]
    person: Staff | None
    start: datetime
    end: datetime
    status: Status


class Sheet:
    """A table whose header has been understood."""

    def __init__(self, table: Table, settings: Settings) -> None:
        self.table = table
        self._settings = settings
        self._columns = read_header(table)
        kinds = self._columns.keys()
        self.has_customers = bool(kinds & {"name", "phone", "email"})
        # A list of customers may well have a "Date" of some other meaning.
        self.has_appointments = bool(kinds & {"day", "time"}) and self._has_times()
        if not self.has_appointments:
            self._columns = {kind: at for kind, at in self._columns.items() if kind in _ABOUT_CUSTOMERS}

    @property
    def unused(self) -> list[str]:
        used = {at for found in self._columns.values() for at in found}
        return [title for at, title in enumerate(self.table.header) if title and at not in used]

    def orders_shown(self) -> set[bool | None]:
        return {order_shown(self._cell(row, "day") or self._cell(row, "time")) for row in self.table.rows}

    def is_remark(self, row: Row) -> bool:
        """A line of totals, or a word from the program that wrote the file."""
        filled = [cell for cell in row.cells if cell]
        return len(filled) < 3 and bool(_REMARK.match(filled[0]))

    def note(self, row: Row) -> str:
        return "\n".join(self._cells(row, "note"))

    def who(self, row: Row) -> Who:
        name = " ".join(f"{self._cell(row, 'name')} {self._cell(row, 'last_name')}".split())[:120]
        email = self._cell(row, "email")
        address = _EMAIL.search(email.removeprefix("mailto:"))
        if email and not address:
            raise Problem("email", value=email)
        who = Who(name, self._phone(row), address[0].lower() if address else "")
        if not (fold_name(who.name) or who.phone or who.email):
            raise Problem("nobody")
        return who

    def booking(self, row: Row, day_first: bool | None) -> Booking | None:
        """None for a row that holds only a customer."""
        if not any(self._cell(row, kind) for kind in ("day", "time", "service")):
            return None
        day, clocks = self._day_and_clocks(row, day_first)
        start = self._moment(day, clocks[0])
        services = self._services(self._cell(row, "service"))
        ending = ""
        for cell in self._cells(row, "end"):  # its date and its time may each have a column
            if has_date(cell):
                day, cell = read_day(cell, self._settings.zone, day_first, row.line)
            ending = ending or cell
        if ends := (read_clocks(ending) if ending else clocks[1:]):
            end = self._moment(day, ends[0], after=start)
        elif length := self._cell(row, "length"):
            end = start + timedelta(minutes=read_length(length))
        else:
            end = start + timedelta(minutes=sum(service.minutes for service in services))
        if not timedelta(minutes=len(services)) <= end - start <= timedelta(days=1):
            raise Problem("backwards")
        return Booking(services, self._person(self._cell(row, "person")), start, end, self._status(row))

    def _has_times(self) -> bool:
        if self._columns.keys() & {"time", "service"}:
            return True
        return any(":" in self._cell(row, "day") for row in self.table.rows[:20])

    def _cells(self, row: Row, kind: str) -> list[str]:
        cells = []
        for at in self._columns.get(kind, []):
            if kind in ("day", "time", "end") and (moment := row.moments[at]) is not None:
                cells.append(spell_out(moment))
            elif not _BLANK.fullmatch(row.cells[at]):
                cells.append(row.cells[at].strip())
        return cells

    def _cell(self, row: Row, kind: str) -> str:
        return next(iter(self._cells(row, kind)), "")

    def _phone(self, row: Row) -> str:
        """The first real number: a cell may hold two, and a row several cells."""
        cells = self._cells(row, "phone")
        for cell in cells:
            for typed in (cell, *re.split(r"[/;,|\n]| ou | or | o ", cell)):
                number = re.sub(r"(?<=\d{7})[.,]0+$", "", typed.strip())  # stored as a decimal
                with suppress(NotAPhone):
                    return parse_phone(number, self._settings.country)
        if cells:
            raise NotAPhone(cells[0])
        return ""

    def _day_and_clocks(self, row: Row, day_first: bool | None) -> tuple[date, list[Clock]]:
        days, clock = self._cells(row, "day"), self._cell(row, "time")
        dated = next(filter(has_date, [clock, *days]), None) or next(iter(days), "")
        if not dated:
            raise Problem("no_date")
        day, rest = read_day(dated, self._settings.zone, day_first, row.line)
        if not (clock := rest if dated == clock or not clock else clock):
            raise Problem("no_time")
        return day, read_clocks(clock)

    def _moment(self, day: date, clock: Clock, after: datetime | None = None) -> datetime:
        """ "2:30" is in the afternoon where the business opens only later than that."""
        moment = datetime.combine(day, clock.at, self._settings.zone)
        opens = min((span.start for spans in self._settings.hours.values() for span in spans), default=8 * 60)
        too_early = moment <= after if after else clock.at.hour * 60 + clock.at.minute < opens - 60
        if not clock.certain and too_early:
            moment += timedelta(hours=12)
        elif after and clock.at == time():
            moment += timedelta(days=1)
        return moment.astimezone(UTC)

    def _services(self, cell: str) -> list[Service]:
        listed = self._settings.services
        if not cell and len(listed) == 1:
            return listed
        if whole := _named(listed, cell):
            return [whole]
        services = []
        for name in re.split(r"[+;,/|&\n]| (?:and|e|y) ", cell):
            if not (service := _named(listed, name)):
                raise Problem("service" if cell else "no_service", value=name.strip(), known=_names(listed))
            services.append(service)
        return services

    def _person(self, cell: str) -> Staff | None:
        staff = self._settings.staff
        if not staff or fold_name(cell) in ("", "any", "anyone", "qualquer", "cualquiera"):
            return None
        alike = [one for one in staff if same_name(cell, one.name)]
        if person := _named(staff, cell) or (alike[0] if len(alike) == 1 else None):
            return person
        raise Problem("person", value=cell, known=_names(staff))

    def _status(self, row: Row) -> Status:
        cell = self._cell(row, "status")
        for status, pattern in _STATUSES.items():
            if re.fullmatch(pattern, fold_name(cell)):
                return status
        raise Problem("status", value=cell)


def _named(entries: Sequence[Entry], name: str) -> Entry | None:
    wanted = fold_name(name)
    by_name = (one for one in entries if wanted in (fold_name(one.name), fold_name(one.key)))
    by_alias = (one for one in entries if wanted in map(fold_name, one.aliases))
    return (next(by_name, None) or next(by_alias, None)) if wanted else None


def same_name(one: str, other: str) -> bool:
    """Whether one is the other with words left out, as "Ana" is of "Dr. Ana Lima"."""
    ours, theirs = (set(words(name)) - _TITLES for name in (one, other))
    return bool(ours and theirs) and (ours <= theirs or theirs <= ours)


def _names(entries: Sequence[Named]) -> str:
    return ", ".join(entry.name for entry in entries)
