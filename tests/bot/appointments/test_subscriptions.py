import re

import pytest

from business.businesses import CatalogEntry
from business.calendar import feeds
from business.calendar.tables import Block, Subscription
from tests.business.calendar.ics import calendar, event
from tests.standins.server import HttpResponse, Standin

SECRET = "private-0123456789"


class Calendars(Standin):
    response = HttpResponse(body=calendar(event("DTSTART:20270302T140000Z", "DTEND:20270302T220000Z")))

    def handle(self, request):
        # As Exchange Online does.
        is_browser = re.match(r"Mozilla/5.0 .*(Chrome|Firefox)/\d", request.headers["User-Agent"])
        return self.response if is_browser else HttpResponse(500)


@pytest.fixture
def server(front, environment):
    environment["FRONTDESK_ALLOW_PRIVATE_URLS"] = "1"
    with Calendars() as standin:
        front.configure(staff=[{"name": "Ana", "calendars": f"{standin.url}/{SECRET}.ics"}])
        yield standin


@pytest.mark.on_both_databases
def test_busy_times_follow_the_calendar_and_go_with_it(front, server):
    front.sweep()
    assert front.free("03-02") == ["17:00", "17:15", "17:30"]
    server.response = HttpResponse(body=calendar(event("DTSTART:20270302T143000Z", "DTEND:20270302T230000Z")))
    assert front.sweep("03-01 09:09") == []
    front.sweep("03-01 09:10")
    assert front.free("03-02") == ["09:00"]
    front.configure(staff=[{"name": "Ana"}])
    front.sweep()
    assert front.rows(Block) == front.rows(Subscription) == []


@pytest.mark.parametrize("failure", [HttpResponse(500), HttpResponse(body=b"<html>Sign in</html>"), None])
def test_a_failing_calendar_keeps_its_busy_times_and_its_address_out_of_the_log(
    front, server, caplog, failure
):
    front.sweep()
    working, server.response = server.response, failure
    front.sweep("03-01 09:10")
    [subscription] = front.rows(Subscription)
    assert subscription.problem
    assert subscription.problem in caplog.text
    assert SECRET not in caplog.text
    assert front.free("03-02")[0] == "17:00"
    server.response = working
    front.sweep("03-01 09:20")
    assert not front.rows(Subscription)[0].problem


def test_a_google_address_says_whose_declined_invitations_do_not_block(front, server):
    hours = ("DTSTART:20270302T140000Z", "DTEND:20270302T220000Z")
    server.response = HttpResponse(
        body=calendar(event(*hours, "ATTENDEE;PARTSTAT=DECLINED:mailto:ana@example.com"))
    )
    for owner, first_free in (("bo", "17:00"), ("ana", "09:00")):
        url = f"{server.url}/calendar/ical/{owner}%40example.com/{SECRET}/basic.ics"
        front.configure(staff=[{"name": "Ana", "calendars": url}])
        front.sweep()
        assert front.free("03-02")[0] == first_free


def test_a_private_address_is_read_only_if_that_is_allowed(front, server, environment):
    del environment["FRONTDESK_ALLOW_PRIVATE_URLS"]
    front.configure(staff=[{"name": "Ana", "calendars": [server.url, server.url.replace("http", "webcal")]}])
    front.sweep()
    assert ["private address" in one.problem for one in front.rows(Subscription)] == [True, True]
    assert server.connections == 0
    environment["FRONTDESK_ALLOW_PRIVATE_URLS__AURORA"] = "1"
    front.configure(staff=[{"name": "Ana", "calendars": server.url}])
    front.sweep("03-01 09:10")
    assert [one.problem for one in front.rows(Subscription)] == [""]


def test_an_appointment_that_comes_back_through_a_calendar_does_not_block_its_own_time(front, server, app):
    booked = front.book("03-02 10:00")
    feed = front.do(feeds.publish, front.rows(CatalogEntry, kind="person")[0])
    with app.read() as session:
        server.response = HttpResponse(body=feeds.write_feed(session, feed.token, app.clock()))
    assert b"DTSTART:20270302T150000Z" in server.response.body
    front.sweep()
    assert front.rows(Subscription)[0].read_at
    front.cancel(booked)
    assert "10:00" in front.free("03-02")
