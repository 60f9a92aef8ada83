from datetime import date

import pytest

from business.calendar.busy_times import read_busy_times
from business.calendar.intervals import from_minute
from business.errors import UserError
from business.hours import Days
from business.settings.schema import Settings
from tests.business.calendar.ics import calendar, event
from tests.support import CLINIC, NEW_YORK

HOUR = ("DTSTART:20270302T150000Z", "DURATION:PT1H")


def read(data):
    busy = read_busy_times(data, Settings.model_validate(CLINIC), Days(date(2027, 3, 1), date(2027, 3, 31)))
    return [" to ".join(f"{from_minute(at).astimezone(NEW_YORK):%d %H:%M}" for at in one) for one in busy]


def busy(*parts):
    return read(calendar(*parts))


def test_a_series_keeps_its_wall_clock_time_and_loses_its_moved_cancelled_and_excluded_dates():
    zone = ";TZID=America/New_York:"
    series = event(
        f"DTSTART{zone}20200107T100000",
        f"DTEND{zone}20200107T110000",
        "RRULE:FREQ=WEEKLY",
        f"EXDATE{zone}20270309T100000",
    )
    moved = event(f"RECURRENCE-ID{zone}20270323T100000", f"DTSTART{zone}20270324T140000", "DURATION:PT30M")
    cancelled = event(
        f"RECURRENCE-ID{zone}20270330T100000",
        f"DTSTART{zone}20270330T100000",
        "DURATION:PT1H",
        "STATUS:CANCELLED",
    )
    assert busy(series, moved, cancelled) == [
        "02 10:00 to 02 11:00",
        "16 10:00 to 16 11:00",
        "24 14:00 to 24 14:30",
    ]


def test_all_day_and_floating_events_are_in_the_businesss_zone():
    assert busy(
        event("DTSTART;VALUE=DATE:20270302"),
        event("DTSTART;VALUE=DATE:20270313", "DTEND;VALUE=DATE:20270316", uid="two"),
        event("DTSTART:20270320T090000", "DTEND:20270320T093000", uid="three"),
    ) == ["02 00:00 to 03 00:00", "13 00:00 to 16 00:00", "20 09:00 to 20 09:30"]


@pytest.mark.parametrize(
    "line", ["TRANSP:TRANSPARENT", "STATUS:CANCELLED", "X-MICROSOFT-CDO-BUSYSTATUS:FREE"]
)
def test_free_and_cancelled_events_do_not_count(line):
    assert busy(event(*HOUR, line)) == []
    assert busy(event(*HOUR, "STATUS:TENTATIVE"), event("SUMMARY:No date", uid="two")) == [
        "02 10:00 to 02 11:00"
    ]


def test_alarms_and_a_broken_event_of_long_ago_are_passed_over():
    alarm = ("BEGIN:VALARM", "TRIGGER:-PT30M", "DURATION:PT15M", "UID:alarm", "END:VALARM")
    broken = event("DTSTART:soon", "DTEND:20110302T150000Z", uid="old")
    assert busy(broken, event(*HOUR, *alarm)) == ["02 10:00 to 02 11:00"]


def test_our_own_events_do_not_count_when_they_come_back_but_another_businesss_do():
    ours = "7-0@aurora.frontdesk"
    assert busy(event(*HOUR, uid=ours), event(*HOUR, uid=f"0400000082{ours.encode().hex().upper()}00")) == []
    assert busy(event(*HOUR, uid="7-0@rival.frontdesk"))


@pytest.mark.parametrize(
    ("zone", "local"),
    [
        ("Pacific Standard Time", "12:00"),
        ("E. South America Standard Time", "08:00"),
        ('"(UTC-08:00) Pacific Time (US & Canada)"', "12:00"),
        ('"(UTC-07:00) Mountain Time (US & Canada)"', "11:00"),
        ('"(UTC-07:00) Arizona"', "12:00"),
        ('"(GMT+01:00) Amsterdam, Berlin, Bern, Rome"', "04:00"),
        ('"(UTC-03:00) Brasília"', "08:00"),
        ("/citadel.org/20190914_1/Europe/Lisbon", "05:00"),
        ("Nowhere", "09:00"),
    ],
)
def test_zones_are_known_by_the_names_that_windows_gives_them(zone, local):
    assert busy(event(f"DTSTART;TZID={zone}:20270316T090000", "DURATION:PT1H"))[0].startswith(f"16 {local}")


def test_two_calendars_may_each_define_a_zone_of_the_same_name():
    for offset, local in (("-0300", "07:00"), ("+0100", "03:00")):
        rule = f"DTSTART:16010101T000000\r\nTZOFFSETFROM:{offset}\r\nTZOFFSETTO:{offset}"
        standard = f"BEGIN:STANDARD\r\n{rule}\r\nEND:STANDARD"
        zone = f"BEGIN:VTIMEZONE\r\nTZID:Customized Time Zone\r\n{standard}\r\nEND:VTIMEZONE"
        found = busy(zone, event("DTSTART;TZID=Customized Time Zone:20270302T090000", "DURATION:PT1H"))
        assert found[0].startswith(f"02 {local}")


@pytest.mark.parametrize(
    ("data", "reason"),
    [
        (b"<html>Sign in</html>", "not a calendar"),
        (b"", "not a calendar"),
        (calendar(event(*HOUR))[:-20], "cut short"),
        (calendar(event(*HOUR, "RRULE:FREQ=SECONDLY")), "every minute"),
        (calendar(event("DTSTART:soon", "SUMMARY:Private")), "cannot be read"),
    ],
)
def test_what_cannot_be_read_is_refused_rather_than_taken_as_free(data, reason):
    with pytest.raises(UserError, match=reason):
        read(data)


OWNER = "X-WR-CALNAME:Ana@example.com"


def guest(address, answer):
    return f"ATTENDEE;CUTYPE=INDIVIDUAL;PARTSTAT={answer};CN={address}:mailto:{address}"


@pytest.mark.parametrize(
    ("lines", "is_busy"),
    [
        ([guest("ana@example.com", "DECLINED"), guest("bo@example.com", "ACCEPTED")], False),
        (['ATTENDEE;CN="Ana: front; desk";partstat=declined:MAILTO:ANA@exam', " ple.com"], False),
        (["ATTENDEE;EMAIL=ana@example.com;PARTSTAT=DECLINED:/123/principal/"], False),
        ([guest("ana@example.com", "ACCEPTED"), guest("bo@example.com", "DECLINED")], True),
        ([guest("ana@example.com", "NEEDS-ACTION")], True),
        ([guest("ana@example.com", "TENTATIVE")], True),
        ([guest("joana@example.com", "DECLINED")], True),
        (['ATTENDEE;X-RESPONSE-COMMENT="ask ana@example.com";PARTSTAT=DECLINED:mailto:bo@example.com'], True),
        (
            ['ATTENDEE;X-RESPONSE-COMMENT="not;PARTSTAT=DECLINED";PARTSTAT=ACCEPTED:mailto:ana@example.com'],
            True,
        ),
        (["ATTENDEE;;ana@example.com"], True),
    ],
)
def test_only_the_owners_own_declining_frees_the_time(lines, is_busy):
    assert bool(busy(OWNER, event(*HOUR, *lines))) == is_busy


def test_where_the_owner_is_unknown_a_declined_invitation_stays_busy():
    assert busy("X-WR-CALNAME:Work", event(*HOUR, guest("ana@example.com", "DECLINED")))


@pytest.mark.parametrize(
    ("usually", "once", "days"), [("ACCEPTED", "DECLINED", ["02", "16"]), ("DECLINED", "ACCEPTED", ["09"])]
)
def test_one_date_of_a_series_can_have_its_own_answer(usually, once, days):
    series = event(*HOUR, "RRULE:FREQ=WEEKLY;COUNT=3", guest("ana@example.com", usually))
    date_ = ("RECURRENCE-ID:20270309T150000Z", "DTSTART:20270309T150000Z", "DURATION:PT1H")
    assert [one[:2] for one in busy(OWNER, series, event(*date_, guest("ana@example.com", once)))] == days
