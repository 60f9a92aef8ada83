"""The charts' geometry. Widths are percentages, so a chart fits any screen and its text keeps its size."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from math import ceil, floor, log10

from bot.staff.reports.period import Period

HEIGHT = 180
GRID_LINES = 4
MOST_LABELS = 6


@dataclass(frozen=True)
class Segment:
    series: str
    value: float
    top: float
    height: float


@dataclass(frozen=True)
class Bar:
    start: date
    left: float
    width: float
    pieces: list[Segment]
    is_labelled: bool

    @property
    def total(self) -> float:
        return sum(piece.value for piece in self.pieces)


@dataclass(frozen=True)
class Timeline:
    """Stacked columns, one for each day, week or month."""

    columns: list[Bar]
    grid: list[tuple[float, float]]
    """Each line's distance from the top, and its value."""
    height: int = HEIGHT


def timeline(period: Period, daily: Mapping[str, Mapping[date, float]], *, whole: bool = True) -> Timeline:
    sums: dict[date, dict[str, float]] = {}
    for day in period.days.each():
        bar = sums.setdefault(period.start_of_bar(day), dict.fromkeys(daily, 0))
        for series, values in daily.items():
            bar[series] += values.get(day, 0)
    step = _round_step(max(sum(bar.values()) for bar in sums.values()) / GRID_LINES, whole)
    scale, slot, every = HEIGHT / (step * GRID_LINES), 100 / len(sums), ceil(len(sums) / MOST_LABELS)
    width = min(slot * 0.7, 9)
    columns = []
    for at, (start, bar) in enumerate(sums.items()):
        top, pieces = float(HEIGHT), []
        for series, value in bar.items():
            top -= value * scale
            pieces.append(Segment(series, value, round(top, 2), round(value * scale, 2)))
        left = round(slot * (at + 0.5) - width / 2, 3)
        columns.append(Bar(start, left, round(width, 3), pieces, at % every == every // 2))
    return Timeline(columns, [(HEIGHT - line * step * scale, line * step) for line in range(GRID_LINES + 1)])


def _round_step(least: float, whole: bool) -> float:
    least = max(least, 1 if whole else 0.0001)
    power: float = 10 ** floor(log10(least))
    return next(times * power for times in (1, 2, 3, 4, 5, 6, 8, 10) if times * power >= least)


def in_bands(waits: Counter[int], limits: Sequence[int]) -> list[tuple[int | None, int]]:
    """How many waited less than each limit but not the one before, and then how many waited longer."""
    bands: dict[int | None, int] = dict.fromkeys([*limits, None], 0)
    for seconds, count in waits.items():
        bands[next((limit for limit in limits if seconds < limit), None)] += count
    return list(bands.items())
