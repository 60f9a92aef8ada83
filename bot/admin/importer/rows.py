"""Reading a table's rows as customers and appointments. Nothing here looks at the database."""

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from itertools import product
from typing import TypeVar

from bot.admin.importer.columns import LENGTHS, ImportColumn, check_unused, columns_by_meaning, kind_of
from bot.admin.importer.dates import (
    TimeCell,
    has_date,
    moment_text,
    order_shown,
    read_clocks,
    read_day,
    read_length,
)
from bot.admin.importer.headers import HeadedTable
from bot.admin.importer.lines import ImportedVisit, Line, Who
from bot.admin.importer.names import is_part_of
from bot.admin.importer.problems import ImportProblem, ImportQuestion
from bot.admin.importer.vocabulary import pattern, read_cancelled, read_status, says
from bot.admin.importer.zones import check_title, read_zone
from business.calendar.tables import Status
from business.customers import fold_name
from business.phones import NotAPhone, parse_phone, same_phone
from business.settings.catalog import Variant
from business.settings.schema import Named, Service, Settings, Staff, names_of
from business.text import words
from knowledge.blocks import Row

Entry = TypeVar("Entry", bound=Named)

_MOMENTS = ("date", "time", "end")
_BLANK = re.compile(r"[-–—?.\s]*|#?n/[ad]|null|none|nan|nat|\\N", re.IGNORECASE)
_TOTAL = pattern(
    r"(?:<cell.before_total> ?)?<title.total>(?: <cell.after_total>)?"
    r"(?:(?: [^\W\d]+){0,3}:.*|[\s\d.,]*)"
)
_REMARK = pattern(r"#(?!\d)|<remark> |<clutter.page> \d")
_JOINER = pattern(r"([+;,/|&\n]| (?-i:<joining.and>) )")
_FORMAT = pattern(r"\b(?:(<day_letter>{1,2})|mm?)[/.-](?:<day_letter>{1,2}|mm?)[/.-]<year_letter>")
_MOST_PIECES = 9
_EMAIL = re.compile(r"[^@\s<>,;:]+@[^@\s<>,;]+\.\w+")


class Sheet:
    """A table whose columns have been understood. Raises ImportQuestion where they cannot be."""

    def __init__(self, table: HeadedTable, settings: Settings, zone: tzinfo | None) -> None:
        self.table = table
        self._settings = settings
        self.has_appointments = self._has_appointments()
        check_unused(table.columns, self.has_appointments)
        self._check_unused_names()
        self._columns = columns_by_meaning(table.columns, self.has_appointments)
        self._is_zone_chosen = bool(zone)
        named = zone or self._zone_of("time", "date")
        if self.has_appointments and not named and not self._columns["zone"]:
            for row in table.headings:
                check_title(" ".join(row.cells), settings.zone)
        self.zone = named or settings.zone
        self._end_zone = zone or self._zone_of("end")
        self._width = len(table.header.cells) if table.header else 0
        self._is_even = sum(len(row.cells) <= self._width for row in table.rows) > len(table.rows) / 2

    def orders_shown(self) -> set[bool]:
        """Whether the day comes first, by each date that can be read in only one way, and by the header."""
        shown = {order_shown(cell) for row in self.table.rows for cell in self._cells(row, *_MOMENTS)}
        for column in self._columns["date"]:
            if hint := _FORMAT.search(column.qualifier):
                shown.add(bool(hint[1]))
        return {order for order in shown if order is not None}

    def read(self, row: Row, line: Line, day_first: bool | None) -> None:
        """Fill in the line. Raises what is wrong with the row."""
        is_included = "include" in line.decisions
        if not is_included and _is_remark(row):
            line.skipped = True
            return line.tell("remark", "include", value=" ".join(filter(None, row.cells)))
        if 0 < self._width < len(row.cells) and (self._is_even or any(row.cells[self._width :])):
            raise ImportProblem("too_wide")
        line.who = self._who(row, line)
        if not is_included and (row.struck or self.table.hidden):
            return line.refuse("struck" if row.struck else "hidden_sheet", "include")
        if row.hidden:
            line.tell("hidden", "skip")
        if self._cells(row, "date", "time", "end", "service"):
            line.booking = self._booking(row, line, day_first)
        note, about_them = self._note(row, "note"), self._note(row, "customer_note")
        line.note = note if line.booking else ""
        theirs = ("" if line.booking else note, about_them, line.customer_note)
        line.customer_note = "\n".join(filter(None, theirs))
        return None

    def _has_appointments(self) -> bool:
        """Whether the rows are appointments. A list of customers may have a "Date" of another meaning."""
        meanings = {column.meaning for column in self.table.columns}
        dates = [column for column in self.table.columns if column.meaning == "date"]
        timed = any(one.chosen or ":" in "".join(one.samples[:20]) for one in dates)
        return "time" in meanings or timed or (bool(dates) and "service" in meanings)

    def _check_unused_names(self) -> None:
        """Raises ImportQuestion if an unknown column may be the missing one of staff or of names."""
        meanings = {column.meaning for column in self.table.columns}
        staff = self._settings.staff
        for column in (one for one in self.table.columns if one.is_unknown):
            cells = [cell for cell in column.samples[:50] if not _is_blank(cell, column)]
            if sum(bool(_people_called(staff, cell)) for cell in cells) > len(cells) / 2:
                if self.has_appointments and "staff" not in meanings:
                    raise ImportQuestion("staff_column", value=column.label)
            elif not meanings & {"name", "last_name"} and sum(map(_may_be_name, cells)) > len(cells) / 2:
                raise ImportQuestion("name_column", value=column.label)

    def _zone_of(self, *meanings: str) -> tzinfo | None:
        qualifiers = (column.qualifier for meaning in meanings for column in self._columns[meaning])
        return next(filter(None, (read_zone(text, self._settings.zone) for text in qualifiers)), None)

    def _filled(self, row: Row, *meanings: str) -> list[tuple[ImportColumn, str]]:
        cells = []
        for column in (
            one for meaning in meanings for one in self._columns[meaning] if one.at < len(row.cells)
        ):
            if column.meaning in _MOMENTS and (moment := row.moments[column.at]) is not None:
                cells.append((column, moment_text(moment)))
            elif not _is_blank(row.cells[column.at], column):
                cells.append((column, row.cells[column.at].strip()))
        return cells

    def _cells(self, row: Row, *meanings: str) -> list[str]:
        return [cell for _, cell in self._filled(row, *meanings)]

    def _cell(self, row: Row, meaning: str) -> str:
        return next(iter(self._cells(row, meaning)), "")

    def _note(self, row: Row, meaning: str) -> str:
        """The row's notes. A cell such as "Nuts" keeps its header, "Allergies"."""
        return "\n".join(
            cell if kind_of(column.title) == "note" or not column.title else f"{column.title}: {cell}"
            for column, cell in self._filled(row, meaning)
        )

    def _who(self, row: Row, line: Line) -> Who:
        first, last = self._cell(row, "name"), self._cell(row, "last_name")
        name = " ".join(
            (first if f" {first}".endswith(f" {last}") and " " in first else f"{first} {last}").split()
        )
        phones, emails = self._filled(row, "phone"), self._filled(row, "email")
        numbers = [(column, number) for column, cell in phones for number in self._numbers(cell)]
        addresses = [
            (column, found.lower()) for column, cell in emails for found in _EMAIL.findall(cell[:1000])
        ]
        if phones and not numbers:
            raise NotAPhone(phones[0][1])
        if emails and not addresses:
            raise ImportProblem("email", value=emails[0][1])
        who = Who(name[:120], numbers[0][1] if numbers else "", addresses[0][1] if addresses else "")
        if not (fold_name(who.name) or who.addresses):
            raise ImportProblem("nobody")
        line.labels = (numbers[0][0].title if numbers else "", addresses[0][0].title if addresses else "")
        main = who.addresses[:1]
        spare = [(one, cell) for one, cell in phones if [*map(same_phone, self._numbers(cell))] != main]
        spare += [(one, cell) for one, cell in emails if _EMAIL.findall(cell[:1000].lower()) != [who.email]]
        for _, cell in spare:
            line.tell("spare_address", value=cell)
        line.customer_note = "\n".join(f"{column.title}: {cell}".removeprefix(": ") for column, cell in spare)
        return who

    def _numbers(self, cell: str) -> list[str]:
        """The phone numbers in a cell, which may hold two."""
        for pieces in ([cell], pattern(r"[/;,|\n]| <joining.or> ").split(cell[:200])):
            numbers = []
            for typed in pieces:
                number = re.sub(r"(?<=\d{7})[.,]0+$", "", typed.strip())  # stored as a decimal
                with suppress(NotAPhone):
                    numbers.append(parse_phone(number, self._settings.country))
            if numbers:
                return numbers
        return []

    def _booking(self, row: Row, line: Line, day_first: bool | None) -> ImportedVisit:
        zone = self.zone
        if not self._is_zone_chosen and (named := self._cell(row, "zone")):
            zone = read_zone(named, self._settings.zone) or zone
        day, clocks = self._day_and_clocks(row, zone, day_first)
        start = self._moment(day, clocks[0], zone)
        if start.astimezone(zone).hour != clocks[0].at.hour:
            line.tell("afternoon", value=f"{clocks[0].at.hour}:{clocks[0].at:%M}")
        parts = self._services(self._cell(row, "service"))
        services, person = [service for service, _ in parts], self._person(self._cell(row, "staff"))
        for service, variant in parts:
            if service.variants and not variant:
                line.tell("no_variant", value=service.name, known=names_of(service.variants))
        ending, end_zone = "", self._end_zone or zone
        day = start.astimezone(end_zone).date()
        for cell in self._cells(row, "end"):  # its date and its time may each have a column
            if has_date(cell):
                day, cell = read_day(cell, end_zone, day_first, row.line)
            ending = ending or cell
        lengths = self._filled(row, *LENGTHS)
        if ends := (read_clocks(ending) if ending else clocks[1:]):
            end = self._moment(day, ends[0], end_zone, after=start)
        elif lengths:
            end = start + timedelta(minutes=read_length(lengths[0][1], lengths[0][0].meaning))
        else:
            weekday = self._settings.weekday_of(start)
            end = start + timedelta(
                minutes=sum(one.terms(variant, person, weekday).minutes for one, variant in parts)
            )
        if not timedelta(minutes=len(services)) <= end - start <= timedelta(days=1):
            raise ImportProblem("backwards")
        return ImportedVisit(
            services,
            person,
            start,
            end,
            self._status(row, line),
            gives_end=bool(ends or lengths),
            gives_status=bool(self._columns["status"] or self._columns["cancelled"]),
            reference=self._cell(row, "reference")[:100],
            variants=[variant for _, variant in parts],
        )

    def _day_and_clocks(self, row: Row, zone: tzinfo, day_first: bool | None) -> tuple[date, list[TimeCell]]:
        day_cell, clock = self._cell(row, "date"), self._cell(row, "time")
        if not (dated := clock if has_date(clock) else day_cell):
            raise ImportProblem("no_date")
        day, rest = read_day(dated, zone, day_first, row.line)
        if not (clock := rest if dated == clock or not clock else clock):
            raise ImportProblem("no_time")
        return day, read_clocks(clock)

    def _moment(self, day: date, clock: TimeCell, zone: tzinfo, after: datetime | None = None) -> datetime:
        """The time in UTC. A bare 2:30 is in the afternoon where the business opens only later than that."""
        moment, is_local = datetime.combine(day, clock.at, zone), zone == self._settings.zone
        opens = min((span.start for spans in self._settings.hours.values() for span in spans), default=8 * 60)
        too_early = moment <= after if after else clock.at.hour * 60 + clock.at.minute < opens - 60
        later, night = moment + timedelta(hours=12), moment + timedelta(days=bool(after))
        may_be_later = not clock.certain and (later > after if after else not self._settings.is_closed(later))
        if is_local and too_early and not may_be_later and self._is_in_the_night(night, after):
            moment = night
        elif not clock.certain and too_early and is_local:
            moment = later
        elif after and moment <= after and (clock.at == time() or not is_local):
            moment += timedelta(days=1)
        if moment.utcoffset() != moment.replace(fold=1).utcoffset():
            raise ImportProblem("clock_change", value=f"{moment:%Y-%m-%d %H:%M}")
        return moment.astimezone(UTC)

    def _is_in_the_night(self, moment: datetime, start: datetime | None) -> bool:
        """Whether a time after midnight is in hours that began the day before, as the `start` is if given."""
        settings, inside = self._settings, moment - timedelta(minutes=bool(start))
        night = settings.opening_day(inside)
        return night < moment.date() and (not start or settings.opening_day(start) == night)

    def _services(self, cell: str) -> list[tuple[Service, Variant | None]]:
        listed = self._settings.offered
        if not cell and len(listed) == 1:
            return [(listed[0], None)]
        if whole := _service_named(listed, cell):
            return [whole]
        # Names alternate with joiners. A name may hold a joiner, so the longest known run is taken.
        pieces, services = _JOINER.split(cell), []
        while pieces:
            for end in reversed(range(1, min(len(pieces), _MOST_PIECES) + 1, 2)):
                if service := _service_named(listed, "".join(pieces[:end])):
                    break
            else:
                code = "service" if cell else "no_service"
                raise ImportProblem(code, value=pieces[0].strip(), known=names_of(listed))
            services.append(service)
            del pieces[: end + 1]
        return services

    def _person(self, cell: str) -> Staff | None:
        staff = self._settings.staff
        if not staff or says("|<anyone>", cell):
            return None
        if len(people := _people_called(staff, cell)) == 1:
            return people[0]
        raise ImportProblem("person", value=cell, known=names_of(staff))

    def _status(self, row: Row, line: Line) -> Status:
        said, ticked = self._cell(row, "status"), self._cell(row, "cancelled")
        status, by_tick = read_status(said), "cancelled" if has_date(ticked) else read_cancelled(ticked)
        if not status or not by_tick:
            raise ImportProblem("status", value=ticked if status else said)
        if says("<status.rescheduled>", said):
            line.tell("rescheduled", "skip", value=said)
        return "cancelled" if by_tick == "cancelled" else status


def _is_blank(cell: str, column: ImportColumn) -> bool:
    """Whether the cell says nothing. Programs write "NaN" and "NaT" so, but Nan and Nat are names."""
    is_word = cell.istitle() and column.meaning in ("name", "last_name", "staff") and cell != "None"
    return bool(_BLANK.fullmatch(cell)) and not (is_word and cell.isalpha())


def _is_remark(row: Row) -> bool:
    """A line of totals, or a word from the program that wrote the file. Neither has an address or a date."""
    first, *rest = (cell for cell in row.cells if cell)
    if _TOTAL.fullmatch(first[:200]):
        return not any(
            "@" in cell or has_date(cell) or re.fullmatch(r"[+\d ()-]{10,}", cell) for cell in rest
        )
    return not rest and bool(_REMARK.match(first))


def _named(entries: Sequence[Entry], name: str) -> Entry | None:
    wanted = fold_name(name)
    by_name = (one for one in entries if wanted in (fold_name(one.name), fold_name(one.key)))
    by_alias = (one for one in entries if wanted in map(fold_name, one.aliases))
    return (next(by_name, None) or next(by_alias, None)) if wanted else None


def _service_named(services: Sequence[Service], name: str) -> tuple[Service, Variant | None] | None:
    """A service, or one with a variant's name before or after its own, as in "Groom (Large dog)"."""
    if service := _named(services, name):
        return service, None
    said = words(name)
    for service in services:
        for variant in service.variants:
            for own, label in product((service.name, *service.aliases), (variant.name, *variant.aliases)):
                if said in (words(f"{own} {label}"), words(f"{label} {own}")):
                    return service, variant
    return None


def _people_called(staff: Sequence[Staff], name: str) -> list[Staff]:
    if person := _named(staff, name):
        return [person]
    return [one for one in staff if is_part_of(name, one.name)]


def _may_be_name(cell: str) -> bool:
    return len(cell.split()) <= 6 and bool(fold_name(cell)) and not re.search(r"[\d@]", cell)
