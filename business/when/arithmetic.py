"""Counting days on the calendar."""

from calendar import monthrange
from datetime import date, timedelta


def real_date(year: int, month: int, day: int) -> date | None:
    try:
        return date(year, month, day)
    except ValueError:
        return None


def monday_of(day: date) -> date:
    return day - timedelta(day.weekday())


def on_or_after(day: date, weekday: int) -> date:
    return day + timedelta((weekday - day.weekday()) % 7)


def month_end(day: date) -> date:
    return day.replace(day=monthrange(day.year, day.month)[1])


def months_on(day: date, months: int) -> date:
    year, month = divmod(day.year * 12 + day.month - 1 + months, 12)
    last = month_end(date(year, month + 1, 1))
    return last.replace(day=min(day.day, last.day))


def coming_days_numbered(today: date, number: int, months: int) -> list[date]:
    starts = (months_on(today.replace(day=1), ahead) for ahead in range(months))
    dates = (real_date(start.year, start.month, number) for start in starts)
    return [day for day in dates if day and day >= today]
