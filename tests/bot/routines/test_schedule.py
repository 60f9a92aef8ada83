from datetime import UTC, date, datetime, time, timedelta

import pytest

from bot.handlers import SWEEPS
from bot.routines import manage
from bot.routines.schedule import owed_time
from bot.routines.sweep import watch_routines
from bot.routines.tables import Routine
from business.errors import UserError
from business.hours import WEEKDAYS
from business.settings.schema import Settings
from business.users import User
from tests.support import CLINIC, NEW_YORK


def starts(practice):
    return [
        f"{run.started_at.astimezone(practice.business.settings.zone):%m-%d %H:%M}" for run in practice.runs
    ]


def test_it_runs_once_at_its_time_on_its_days(practice):
    practice.routine("digest", "08:30", days=["tue", "thu"])
    for when in ("03-01 09:01", "03-02 08:29", "03-02 08:30", "03-02 08:31", "03-03 08:30", "03-04 08:30"):
        practice.tick(when)
    assert starts(practice) == ["03-02 08:30", "03-04 08:30"]
    for when in ("03-26 14:00", "03-26 14:01"):  # after three weeks of downtime
        practice.tick(when)
    assert starts(practice)[2:] == ["03-26 14:00"]
    assert watch_routines in SWEEPS


def walk(kind, at, since, back, hours):
    """When runs start, if the sweep comes every quarter of an hour from `back` on."""
    settings, found = Settings.model_validate(CLINIC), []
    settled, now = (
        datetime.fromisoformat(f"2027-{one}").replace(tzinfo=NEW_YORK).astimezone(UTC)
        for one in (since, back)
    )
    routine = Routine(kind=kind, at=time.fromisoformat(at), days=WEEKDAYS, settled_until=settled)
    for _ in range(4 * hours):
        if owed_time(routine, settings, now):
            routine.settled_until = now
            found.append(f"{now.astimezone(NEW_YORK):%m-%d %H:%M}")
        now += timedelta(minutes=15)
    return found


@pytest.mark.parametrize(
    ("first", "at", "expected"),
    [
        ("03-13", "08:00", ["03-13 08:00", "03-14 08:00", "03-15 08:00"]),
        ("03-13", "02:30", ["03-13 02:30", "03-14 03:30", "03-15 02:30"]),  # the clocks skip it
        ("11-06", "01:30", ["11-06 01:30", "11-07 01:30", "11-08 01:30"]),  # and here they repeat it
    ],
)
def test_it_follows_the_local_clock_through_daylight_saving(first, at, expected):
    assert walk("digest", at, f"{first} 00:00", f"{first} 00:00", hours=60) == expected


@pytest.mark.parametrize(
    ("back", "expected"),
    [
        ("03-20 14:00", "03-20 14:00"),
        ("03-20 03:00", "03-20 10:00"),  # the day's own run does for the missed ones
        ("03-20 22:00", "03-21 10:00"),  # a late one wakes nobody
    ],
)
@pytest.mark.parametrize("kind", ["digest", "recall"])
def test_the_times_missed_in_downtime_are_owed_one_run(kind, back, expected):
    assert walk(kind, "10:00", "03-01 09:00", back, hours=15) == [expected]


def test_a_pause_is_not_caught_up_on(practice):
    routine = practice.routine("digest")
    practice.manage(manage.pause, routine)
    practice.tick("03-03 12:00")
    practice.manage(manage.resume, routine)
    practice.tick("03-03 12:01")
    practice.tick("03-04 10:00")
    assert starts(practice) == ["03-04 10:00"]


def test_a_permission_lasts_to_the_end_of_its_last_day(practice):
    practice.routine("digest", "23:30", last_day=date(2027, 3, 2))
    for day in (1, 2, 3):
        practice.tick(f"03-0{day} 23:30")
    assert starts(practice) == ["03-01 23:30", "03-02 23:30"]


@pytest.mark.parametrize("how", ["owner_removed", "owner_demoted"])
def test_a_permission_does_not_come_back_with_its_owner_but_another_can_grant_it(practice, how):
    routine = practice.routine("digest")
    practice.end(how, routine)
    practice.tick()
    with pytest.raises(UserError, match="Only an owner"):
        practice.manage(manage.grant, routine, practice.terms("digest"), by=practice.owner)
    practice.update(practice.rows(User, id=practice.owner.id)[0], role="owner", removed_at=None)
    practice.tick("03-02 10:00")
    assert practice.runs == []
    practice.manage(manage.grant, routine, practice.terms("digest"))
    practice.tick("03-03 10:00")
    assert starts(practice) == ["03-03 10:00"]


def test_a_permission_that_lacks_a_tool_lets_nothing_run(practice):
    practice.visitors(1)
    practice.update(practice.routine("follow_up").permission, tools=["read_calendar"])
    practice.tick("03-01 10:00")
    assert practice.runs == []


def test_bad_terms_are_refused_with_the_cause(practice):
    for terms, cause in (
        ({"days": []}, "day of the week"),
        ({"at": "23:00"}, "quiet hours"),
        ({"most_messages": 0}, "number of messages"),
        ({"months": 0}, "number of months"),
        ({"last_day": date(2027, 2, 28)}, "last day"),
        ({"last_day": date(2027, 3, 1) + timedelta(days=800)}, "last day"),
    ):
        with pytest.raises(UserError, match=cause):
            practice.routine("recall", **terms)
