import csv
from datetime import UTC, date, datetime
from decimal import Decimal
from io import StringIO
from zoneinfo import ZoneInfo

import pytest
from lxml import html
from sqlalchemy import func, select

from benchmarks.reports import fill
from bot.agent.trace import TurnRecord
from bot.conversations.messages import Message
from bot.replay.local_chat import LocalChat
from bot.staff.reports.figures import build_report
from bot.staff.reports.period import Period
from business.calendar.tables import Appointment
from business.hours import Days
from tests.dashboard.chats import assistant_says, customer_says, pass_on
from tests.dashboard.support import text_of
from tests.support import NEW_YORK, add_business

MARCH = Days(date(2027, 3, 1), date(2027, 3, 31))


def talk(app, business, name, *outcomes, channel="telegram", wait=2, cost=None):
    for outcome in outcomes:
        chat_id = customer_says(app, business, name, "words", channel)
        with app.transaction() as tx:
            asked = tx.session.scalar(select(func.max(Message.id)))
            turn = TurnRecord(business_id=business.id, chat_id=chat_id, message_id=asked, started_at=tx.now)
            turn.outcome, turn.cost = outcome, cost
            tx.session.add(turn)
        app.clock.advance(seconds=wait)
        if outcome != "silent":
            assistant_says(app, chat_id, "words", turn_id=turn.id)
    return chat_id


def report_of(app, business, days=MARCH, zone=NEW_YORK, **options):
    with app.read() as session:
        return build_report(session, business.id, Period(days, zone), app.clock(), **options)


def endings(report):
    return {ending: days.total() for ending, days in report.conversations.items()}


@pytest.mark.on_both_databases
def test_only_thanks_for_an_answer_with_no_handoff_counts_as_confirmed(app, business, clock, staff):
    talk(app, business, "answered", "answered", "thanked")
    talk(app, business, "booked", "proposal", "booked", "dropped", "thanked")
    talk(app, business, "silent", "answered")
    talk(app, business, "polite", "answered", "clarifying", "thanked")
    pass_on(app, talk(app, business, "passed on", "answered", "thanked"))
    staff.post(f"/chats/{talk(app, business, 'taken', 'answered', 'thanked')}/reply", data={"text": "Hi"})
    talk(app, business, "tester", "answered", channel="web")
    talk(app, add_business(app, slug="other"), "stranger", "answered")
    clock.advance(hours=1)
    talk(app, business, "just now", "answered")
    assert endings(report_of(app, business)) == {"confirmed": 2, "left": 2, "staff": 2, "going": 1}
    assert endings(report_of(app, business, with_tests=True))["left"] == 3


def test_thanks_that_a_model_replied_to_counts_too(app, business):
    talk(app, business, "Maria", "answered", "answered")
    with app.transaction() as tx:
        tx.session.get_one(TurnRecord, 1).feedback = "thanked"
    assert endings(report_of(app, business)) == {"confirmed": 1}


def test_real_turns_are_counted(app, business, worker, clock):
    for texts in (["How much is a cleaning?", "Thanks!"], ["When are you open?"], ["I want a person"]):
        chat = LocalChat(worker, business, "Maria")
        for text in texts:
            chat.say(text)
    clock.advance(hours=1)
    report = report_of(app, business, with_tests=True)
    assert endings(report) == {"confirmed": 1, "left": 1, "staff": 1}
    assert (report.handoffs, report.assistant_waits.total()) == ({"customer_request": 1}, 3)


@pytest.mark.on_both_databases
def test_days_are_the_businesss_own_across_a_change_of_the_clocks(app, business, clock):
    for day, hour in [(1, 0), (13, 23), (14, 0), (14, 23), (15, 0), (31, 23)]:
        minute, second, micro = (59, 59, 999_900) if hour else (0, 0, 0)
        clock.now = datetime(2027, 3, day, hour, minute, second, micro, NEW_YORK)
        talk(app, business, f"{day} {hour}", "answered", cost=Decimal("0.1"))
    clock.now = datetime(2027, 4, 1, 4, tzinfo=UTC)
    talk(app, business, "April", "answered")
    clock.advance(days=1)
    report = report_of(app, business)
    by_day = {day.day: count for day, count in report.conversations["left"].items()}
    assert (by_day, report.cost) == ({1: 1, 13: 1, 14: 2, 15: 1, 31: 1}, Decimal("0.6"))
    assert (
        report_of(app, business, zone=ZoneInfo("Asia/Kolkata")).conversations["left"][date(2027, 3, 15)] == 2
    )


@pytest.mark.on_both_databases
def test_the_assistants_and_staffs_first_replies_are_timed_apart(app, business, clock, staff):
    talk(app, business, "quick", "answered", wait=1)
    talk(app, business, "quick", "answered", wait=50)
    chat_id = pass_on(app, talk(app, business, "waits", "handoff", wait=4))
    pass_on(app, talk(app, business, "forgotten", "handoff", wait=9), "emergency")
    for _twice in range(2):
        clock.advance(seconds=591)
        staff.post(f"/chats/{chat_id}/reply", data={"text": "Hello"})
    report = report_of(app, business)
    assert (report.assistant_waits, report.staff_waits) == ({1: 1, 4: 1, 9: 1}, {600: 1})
    assert (report.assistant_waits.percentile(0.5), report.assistant_waits.percentile(0.9)) == (4, 9)
    assert report.handoffs == {"customer_request": 1, "emergency": 1}


@pytest.mark.on_both_databases
def test_the_charts_tables_add_up_to_the_records(app, business, owner):
    fill(app, business, 60, days=80)
    with app.read() as session:
        bookings = session.scalar(select(func.count(Appointment.id)))
    for days in (90, 365):
        page = html.fromstring(owner.get(f"/reports?days={days}").text)
        tables = [table.xpath(".//td/text()") for table in page.find_class("numbers")]
        assert [sum(map(int, cells)) for cells in tables[:2]] == [60, bookings]


def test_an_impossible_period_is_explained(owner):
    for query in ("from=2027-03-02&to=2027-03-01", "from=x", "from=0001-01-01&to=9999-12-31"):
        assert "Choose a period" in text_of(owner.get(f"/reports?{query}")), query


def test_an_export_keeps_a_customers_words_as_text(app, business, owner):
    pass_on(app, customer_says(app, business, "Maria", "=1+1, não"), summary="@sum")
    for table, column, cell in [("messages", "text", "'=1+1, não"), ("handoffs", "summary", "'@sum")]:
        data = owner.post("/reports/export", data={"table": table}).data
        assert [row[column] for row in csv.DictReader(StringIO(data.decode("utf-8-sig")))] == [cell]
    assert b"service,staff,start" in owner.post("/reports/export", data={"table": "appointments"}).data
