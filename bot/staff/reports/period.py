"""A report's period, and the SQL that finds a timestamp's local day on both databases."""

from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from functools import cached_property
from typing import Any, Literal
from zoneinfo import ZoneInfo

from sqlalchemy import ColumnElement, Float, Integer, SQLColumnExpression, case, cast, extract, func
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.compiler import SQLCompiler
from sqlalchemy.sql.functions import FunctionElement

from business.errors import UserError
from business.hours import Days

Moment = SQLColumnExpression[Any]
LONGEST = timedelta(days=3 * 366)
_DAY = 24 * 60 * 60


class Seconds(FunctionElement[float]):
    """SQL for a timestamp's seconds since 1970, with their fraction."""

    type = Float()
    inherit_cache = True


@compiles(Seconds)
def _seconds(element: Seconds, compiler: SQLCompiler, **options: Any) -> str:
    return f"date_part('epoch', {compiler.process(element.clauses, **options)})"


@compiles(Seconds, "sqlite")
def _seconds_on_sqlite(element: Seconds, compiler: SQLCompiler, **options: Any) -> str:
    return f"((julianday({compiler.process(element.clauses, **options)}) - 2440587.5) * 86400)"


class WholeSeconds(FunctionElement[int]):
    """SQL for a timestamp's seconds since 1970, rounded down."""

    type = Integer()
    inherit_cache = True


@compiles(WholeSeconds)
def _whole_seconds(element: WholeSeconds, compiler: SQLCompiler, **options: Any) -> str:
    return f"CAST(floor({_seconds(Seconds(*element.clauses), compiler, **options)}) AS BIGINT)"


@compiles(WholeSeconds, "sqlite")
def _whole_seconds_on_sqlite(element: WholeSeconds, compiler: SQLCompiler, **options: Any) -> str:
    return compiler.process(extract("epoch", func.substr(*element.clauses, 1, 19)), **options)


def seconds_between(start: Moment, end: Moment) -> ColumnElement[int]:
    return cast(func.round(Seconds(end) - Seconds(start)), Integer)


@dataclass(frozen=True)
class Period:
    days: Days
    zone: ZoneInfo

    def __post_init__(self) -> None:
        first, last = self.days
        if not (date(2000, 1, 1) <= first <= last < date(2100, 1, 1)) or last - first > LONGEST:
            raise UserError("Choose a period of up to three years, with the earlier day first.")

    def holds(self, moment: Moment) -> ColumnElement[bool]:
        end = self._midnight(self.days.last + timedelta(days=1))
        return (moment >= self._midnight(self.days.first)) & (moment < end)

    def day_of(self, moment: Moment) -> ColumnElement[int]:
        """The local day, as `date.toordinal` gives it. SQLite knows no zones, so each offset is listed."""
        (_, offset), *changes = self._offsets
        later = [(moment >= since, seconds) for since, seconds in reversed(changes)]
        local = WholeSeconds(moment) + (case(*later, else_=offset) if later else offset)
        return local // _DAY + date(1970, 1, 1).toordinal()

    @property
    def unit(self) -> Literal["day", "week", "month"]:
        """What one bar of a chart covers."""
        length = (self.days.last - self.days.first).days
        return "day" if length < 45 else "week" if length < 200 else "month"

    def start_of_bar(self, day: date) -> date:
        starts = {"day": day, "week": day - timedelta(days=day.weekday()), "month": day.replace(day=1)}
        return max(starts[self.unit], self.days.first)

    def _midnight(self, day: date) -> datetime:
        return datetime.combine(day, time(), self.zone).astimezone(UTC)

    @cached_property
    def _offsets(self) -> list[tuple[datetime, int]]:
        """Each offset from UTC in seconds, with the moment from which it holds."""
        moment = self._midnight(self.days.first)
        offsets = [(moment, self._offset(moment))]
        while moment < self._midnight(self.days.last + timedelta(days=1)):
            is_steady = self._offset(moment + timedelta(days=1)) == offsets[-1][1]
            moment += timedelta(days=1) if is_steady else timedelta(minutes=15)
            if self._offset(moment) != offsets[-1][1]:
                offsets.append((moment, self._offset(moment)))
        return offsets

    def _offset(self, moment: datetime) -> int:
        return int((moment.astimezone(self.zone).utcoffset() or timedelta()).total_seconds())
