"""Runs of whole days, as staff give them."""

from datetime import date, datetime
from functools import partial

import pytest

from business.errors import UserError
from business.when import read_days, read_days_so_far, read_when

NOW = datetime(2027, 3, 3, 9)  # a Wednesday
READ = partial(read_when, now=NOW)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("all day on Friday", "2027-03-05"),
        ("this week", "2027-03-03..2027-03-07"),
        ("os últimos 3 dias", "2027-03-01..2027-03-03"),
        ("los próximos 2 días", "2027-03-03..2027-03-04"),
        ("hasta el viernes", "2027-03-03..2027-03-05"),
        ("since yesterday", "2027-03-02..2027-03-03"),
        ("from 2026-12-30 to yesterday", "2026-12-30..2027-03-02"),
        ("between Thursday and Saturday", "2027-03-04..2027-03-06"),
    ],
)
def test_a_run_of_days_is_read(text, expected):
    assert str(read_days(text, NOW.date(), READ)) == expected


@pytest.mark.parametrize(
    "text", ["Monday and Friday", "a partir de sexta", "Friday at 3", "every Friday", ""]
)
def test_what_is_only_partly_a_run_of_days_is_refused(text):
    with pytest.raises(UserError):
        read_days(text, NOW.date(), READ)


def test_figures_count_a_week_from_its_monday():
    assert read_days_so_far("esta semana até agora", NOW.date(), READ) == (date(2027, 3, 1), NOW.date())
