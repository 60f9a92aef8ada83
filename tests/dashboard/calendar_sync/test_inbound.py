"""A person's other events, and what they do to ours."""

import itertools
import json
import re
import sqlite3
import threading
from contextlib import closing
from datetime import date, timedelta
from zoneinfo import ZoneInfo

import pytest
from sqlalchemy.event import listen

from bot.appointments.absences.offers import carry_out_absence
from bot.appointments.absences.plan import plan_absence
from bot.appointments.absences.tables import Rebooking
from bot.calendar_sync.before_booking import look_again
from bot.calendar_sync.schedule import watch_links
from bot.calendar_sync.tables import Link
from bot.channels.alerts.preferences import AlertPreferences
from bot.staff.approvals import approve, propose
from bot.staff.plans.calendar import StaffMovePlan
from business.calendar.tables import Block
from tests.chatting import Customer
from tests.dashboard.support import PHONE, text_of
from tests.standins.google_calendar import error
from tests.standins.server import HttpResponse
from tests.studio import STUDIO

TUESDAY = "03-02 00:00"


@pytest.fixture
def alerts(app, owner, telegram):
    """Gives the texts that the owner has got."""
    with app.transaction() as tx:
        ours = {"business_id": owner.user.business_id, "user_id": owner.user.id}
        tx.session.add(
            AlertPreferences(**ours, by_telegram=True, by_email=False, by_sound=False, telegram_id="700")
        )
    telegram.inbound("Hello", "700")  # or the bot may not write first
    return lambda: [message.text for message in telegram.inbox("700")]


def is_listing(request):
    return request.method == "REPORT" or "timeMin" in request.query


def test_other_events_block_that_person_until_they_go(desk):
    usual = desk.free(TUESDAY)
    lunch = desk.add("03-02 10:00")
    desk.add("03-02 14:00", free=True), desk.add("03-02 16:00", declined=True)
    desk.sync()
    assert set(usual) - set(desk.free(TUESDAY)) == {one for one in usual if "09:30" < one < "11:00"}
    assert desk.free(TUESDAY, "Bruno") == usual
    desk.remove(lunch)
    desk.sync()
    assert desk.free(TUESDAY) == usual


def test_a_series_keeps_its_own_time_zone_and_a_whole_day_is_the_businesss(desk):
    desk.add(desk.at("03-09 10:00").astimezone(ZoneInfo("Europe/Berlin")), weeks=2)
    desk.service.add(desk.calendar, date(2027, 3, 3), date(2027, 3, 5))
    desk.sync()
    assert sorted((one.starts_at, one.ends_at) for one in desk.rows(Block)) == [
        (desk.at("03-03 00:00"), desk.at("03-05 00:00")),
        (desk.at("03-09 10:00"), desk.at("03-09 11:00")),
        (desk.at("03-16 11:00"), desk.at("03-16 12:00")),  # New York's clocks have changed, and Berlin's not
    ]


def test_days_that_come_into_view_are_read_though_nothing_changed(google):
    desk = google.connected()
    desk.add(desk.at("03-02 10:00") + timedelta(days=375))
    desk.sync()
    assert not desk.rows(Block)
    desk.sync(timedelta(days=10).total_seconds())
    assert desk.rows(Block)


def test_an_event_added_a_moment_before_the_yes_is_not_booked_over(desk, worker):
    customer = Customer(worker, desk.business)
    customer.say("book a whitening tomorrow at 3pm")
    desk.add("03-02 15:30")
    assert "booked" not in customer.say("yes") and customer.appointments == []
    customer.say("book a whitening tomorrow at 10am")
    assert "You're booked" in customer.say("yes") and len(desk.rows(Block)) == 1


def test_no_lock_is_held_while_a_yes_waits_for_the_calendar(google, worker):
    desk, was_free = google.connected(), threading.Event()
    customer = Customer(worker, desk.business)
    customer.say("book a whitening tomorrow at 3pm")

    def try_the_lock(_request, answer):
        with closing(sqlite3.connect(desk.app.engine.url.database, timeout=0)) as database:
            database.execute("BEGIN IMMEDIATE")  # raises if it is held
        was_free.set()
        return answer()

    desk.service.interfere = try_the_lock
    assert "You're booked" in customer.say("yes") and was_free.is_set()


def test_a_calendar_that_hangs_delays_the_yes_only_a_little(google, worker, monkeypatch):
    desk, asked, let_go = google.connected(), threading.Event(), threading.Event()
    customer = Customer(worker, desk.business)
    customer.say("book a whitening tomorrow at 3pm")

    def hang(_request, answer):
        asked.set()
        let_go.wait()
        return answer()

    desk.service.interfere = hang
    monkeypatch.setattr("bot.calendar_sync.recheck.RECHECK_SECONDS", 0.3)
    assert "You're booked" in customer.say("yes")
    desk.service.wait_for(asked.is_set)
    let_go.set()


def test_staffs_bookings_moves_and_cards_look_again_too(google):
    desk = google.connected()
    maria = desk.book("03-02 09:00")
    plan = StaffMovePlan(appointment_id=maria.id, start=desk.at("03-02 16:00"), people=["ana"])
    card = propose(desk.app, desk.business, desk.owner.user, plan, "mcp")
    desk.add("03-02 16:00")
    assert approve(desk.app, desk.business, desk.owner.user, card.id).status == "refused"
    form = {"day": "2027-03-02", "person": "ana", "service": "cleaning", "customer": maria.customer_id}
    for address, time in (("/appointments/new", "10:00"), (f"/appointments/{maria.id}/move", "14:00")):
        in_the_way, sent = desk.add(f"03-02 {time}"), form | {"time": time, "form_key": time}
        assert "That time is taken" in text_of(desk.owner.post(address, data=sent))
        desk.remove(in_the_way)
        assert desk.owner.post(address, data=sent).status_code == 303  # a refused form can be sent again
    assert desk.appointments() == [("03-02 14:00", "booked"), ("03-02 10:00", "booked")]


def test_an_offer_that_staff_accept_for_a_customer_looks_again_too(google):
    desk = google.connected()
    desk.book("03-02 10:00", "Whitening")
    with desk.app.transaction() as tx:
        plan = plan_absence(
            desk.app, tx.session, desk.business, "Ana", *map(desk.at, (TUESDAY, "03-03 00:00"))
        )
        carry_out_absence(desk.app, tx, desk.business, plan, None)
    [offer] = desk.rows(Rebooking)
    desk.add(offer.start)
    desk.owner.post(f"/calendar/absences/offers/{offer.id}/accept")
    assert desk.appointments() == [("03-02 10:00", "booked")] and len(desk.rows(Block)) == 2


def test_a_listing_that_began_before_a_last_look_does_not_undo_it(caldav):
    desk = caldav.connected()
    desk.add("03-03 10:00")

    def overtake(request, answer):
        response = answer()
        if is_listing(request):
            desk.service.mend()
            desk.add("03-02 15:00")
            look_again(desk.app, desk.business, starts=[desk.at("03-02 15:00")])
        return response

    desk.service.interfere = overtake
    desk.sync()
    assert "15:00" not in desk.free(TUESDAY)


def test_a_later_clash_is_shown_and_told_once_and_cancels_nothing(google, alerts):
    desk = google.connected()
    maria = desk.book("03-02 10:00")
    clash = desk.add("03-02 10:15")
    desk.sync(), desk.sync()
    assert re.search("Appointments to check.*Maria", desk.review())
    for address in ("/calendar/conflicts", f"/appointments/{maria.id}"):
        assert "own calendar has something else at that time" in text_of(desk.owner.get(address))
    assert "Changes and clashes in staff calendars: 1." in text_of(desk.owner.get("/"))
    assert ["The calendar of Ana has a change" in text for text in alerts()] == [True]
    assert desk.appointments() == [("03-02 10:00", "booked")] and len(desk.shown()) == 1
    desk.remove(clash)
    desk.sync()
    assert "Maria" not in desk.review() and "clashes in staff" not in text_of(desk.owner.get("/"))


@pytest.mark.parametrize(("kind", "database"), [("google", "postgresql"), ("caldav", "sqlite")])
def test_a_move_there_waits_for_staff_who_approve_it_under_the_calendars_rules(desk):
    customer = desk.writer()
    desk.book("03-02 10:00", customer=customer), desk.book("03-02 15:00")
    desk.sync()
    event = desk.events()[0]
    for time, refusal in (("15:00", "That time is taken"), ("22:00", "closed")):
        desk.drag(event, desk.at(f"03-02 {time}"))
        desk.sync()
        outdated = desk.form("Move it here too")
        assert refusal in desk.press(form=outdated)
    desk.drag(event, desk.at("03-03 11:00"))
    desk.sync()
    assert "Not done" in desk.press(form=outdated)
    assert desk.appointments()[0] == ("03-02 10:00", "booked") and not desk.sent(customer)
    assert "10:00" not in desk.free(TUESDAY)

    colleagues = desk.form("Move it here too")
    assert "The appointment is moved" in desk.press("Move it here too")
    assert "Not done" in desk.press(form=colleagues)
    desk.sync()
    assert desk.appointments()[0] == ("03-03 11:00", "booked") and len(desk.sent(customer)) == 1
    assert desk.shown()[1] == "03-03 11:00 Cleaning: Maria" and "Changes to approve" not in desk.review()


def test_a_deletion_there_is_put_back_or_approved(desk):
    customer = desk.writer()
    desk.book("03-02 10:00", customer=customer)
    for button, left, status in (("Put it back", 1, "booked"), ("Cancel it here too", 0, "cancelled")):
        desk.sync()
        desk.remove(desk.events()[0].name)
        desk.sync(), desk.sync(3600)
        assert (desk.shown(), desk.appointments()[0][1]) == ([], "booked")
        desk.press(button)
        desk.sync(0)
        assert (len(desk.shown()), desk.appointments()[0][1], len(desk.sent(customer))) == (
            left,
            status,
            1 - left,
        )


def test_a_change_goes_when_it_is_undone_there_or_overtaken_here(desk):
    maria = desk.book("03-02 10:00")
    desk.sync()
    [event] = desk.events()
    desk.drag(event, event.start + timedelta(days=900))  # out of every listing
    desk.sync()
    assert "Moved to" in desk.review()
    desk.drag(event, event.start, minutes=45)
    desk.sync()
    assert "another length" in desk.review() and "Move it here too" not in desk.review()
    desk.drag(event, event.start)
    desk.sync()
    assert "Changes to approve" not in desk.review()

    desk.drag(event, desk.at("03-02 11:00"))
    desk.sync()
    desk.staff.move(maria.id, desk.at("03-02 16:00"))
    assert "Changes to approve" not in desk.review()
    desk.sync()
    assert desk.shown() == ["03-02 16:00 Cleaning: Maria"]


def test_a_whole_visit_moves_with_one_part_and_a_class_with_its_places(google):
    desk = google.connected()
    desk.configure(classes=STUDIO["classes"], booking={"horizon_days": 7})
    desk.book("03-02 10:00", "Cleaning", "Whitening"), desk.book("03-03 17:00", "Reformer")
    desk.sync()
    for event, start in zip(desk.events()[1:], ("03-02 15:30", "03-03 16:00"), strict=True):
        desk.drag(event, desk.at(start))
        desk.sync()
        desk.press("Move it here too")
    desk.sync()
    assert desk.appointments() == [("03-02 15:00", "booked"), ("03-03 16:00", "booked")]
    assert [one[6:11] for one in desk.shown()] == ["15:00", "15:30", "16:00"]
    desk.remove(desk.events()[2].name)
    desk.sync()
    assert "called off" in desk.press("Cancel it here too") and desk.appointments()[1][1] == "cancelled"


def test_an_expired_sync_token_changes_nothing_and_misses_nothing(google):
    desk = google.connected()
    desk.book("03-02 10:00")
    for hour in (13, 15, 17):
        desk.add(f"03-02 {hour}:00")
        desk.service.expire_sync_tokens()
        desk.sync()
    assert (len(desk.rows(Block)), len(desk.service.writes())) == (3, 1)
    assert not desk.rows(Link)[0].to_check and not desk.rows(Link)[0].problem


def test_a_listing_that_lacks_our_event_is_no_deletion(desk):
    desk.book("03-02 10:00")
    empty = {
        "google": HttpResponse(200, json.dumps({"accessRole": "owner", "items": []}).encode()),
        "caldav": HttpResponse(207, b'<multistatus xmlns="DAV:"/>'),
    }
    desk.service.interfere = lambda request, answer: empty[desk.kind] if is_listing(request) else answer()
    desk.sync()
    assert any(map(is_listing, desk.service.received)) and not desk.rows(Link)[0].problem
    assert len(desk.shown()) == 1 and "Changes to approve" not in desk.review()


def test_a_damaged_listing_keeps_the_last_busy_times(desk):
    desk.add("03-02 10:00")
    damages = {
        "cut short": lambda whole: HttpResponse(whole.status, whole.body[:-9]),
        "a web page": lambda _whole: HttpResponse(200, b"<p>"),
        "no answer": lambda _whole: None,
    }
    for name, spoil in damages.items():
        desk.service.mend()
        desk.sync(3600)
        assert not desk.rows(Link)[0].problem, name
        desk.service.interfere = lambda request, answer, spoil=spoil: (
            spoil(answer()) if is_listing(request) else answer()
        )
        desk.sync(3600)
        assert desk.rows(Link)[0].problem and len(desk.rows(Block)) == 1, name


@pytest.mark.parametrize("failure", [HttpResponse(503), None], ids=["error", "no answer"])
def test_a_listing_of_many_pages_gets_through_a_service_that_often_fails(google, failure):
    desk = google.connected()
    for hour in range(10, 16):
        desk.add(f"03-02 {hour}:00")
    fails = itertools.cycle([True, False])
    desk.service.interfere = lambda _request, answer: failure if next(fails) else answer()
    desk.sync()
    assert not desk.rows(Link)[0].problem and "15:00" not in desk.free(TUESDAY)


def test_an_answer_of_an_unforeseen_shape_is_a_fault_that_staff_see(google):
    desk = google.connected()
    desk.service.interfere = lambda *_: HttpResponse(200, b'{"accessRole": "owner", "items": [7]}')
    desk.sync()
    assert "could not be read" in desk.review()


def test_an_outage_keeps_the_busy_times_warns_after_a_while_and_is_caught_up(google, alerts):
    desk = google.connected()
    desk.add("03-02 10:00")
    desk.sync()
    desk.service.go_down()
    desk.book("03-02 15:00")
    desk.sync()
    assert not alerts() and "sync is failing" not in text_of(desk.owner.get("/"))
    assert sum(desk.sync(60) for _ in range(30)) < 20
    assert "Calendar sync is failing for Ana." in text_of(desk.owner.get("/")) and len(alerts()) == 1
    assert "out of order (503)" in desk.review() and "10:00" not in desk.free(TUESDAY)
    desk.service.mend()
    desk.sync(300)
    assert len(desk.shown()) == 1 and "sync is failing" not in text_of(desk.owner.get("/"))


def test_googles_rate_limit_is_an_outage_and_a_revoked_grant_a_fault_until_the_next_sign_in(google, alerts):
    desk = google.connected()
    desk.add("03-02 10:00"), desk.book("03-02 15:00")
    desk.service.oauth.end_access_tokens()
    desk.sync()
    desk.service.interfere = lambda *_: error(403, "userRateLimitExceeded")
    desk.sync()
    assert "busy or out of order" in desk.review() and not alerts()
    desk.service.mend()
    desk.service.oauth.revoke()
    desk.sync()
    assert "An owner must sign in again" in desk.review() and "is not being synced" in alerts()[0]
    assert "10:00" not in desk.free(TUESDAY) and desk.appointments() == [("03-02 15:00", "booked")]
    desk.connected()
    assert "sign in again" not in desk.review() and len(desk.shown()) == 1


def test_a_calendar_that_is_deleted_whole_deletes_no_appointment(caldav):
    desk = caldav.connected()
    desk.add("03-02 10:00"), desk.book("03-02 15:00")
    desk.sync()
    desk.service.remove_calendar(desk.calendar)
    desk.sync()
    assert "has no calendar at that address" in desk.review() and "Changes to approve" not in desk.review()
    assert len(desk.rows(Block)) == 1


def test_with_no_calendar_a_sweep_and_a_yes_make_one_query_and_no_job(app, business):
    queries = []
    listen(app.engine, "before_cursor_execute", lambda _c, _cursor, sql, *_: queries.append(sql))
    watch_links(app, business)
    look_again(app, business)
    assert [sql.split()[0] for sql in queries if not sql.startswith("BEGIN")] == ["SELECT"] * 2
    assert not app.queue.jobs


def test_on_a_phone_the_banner_leads_to_a_change_that_one_tap_approves(google, staff, open_page):
    desk = google.connected()
    desk.book("03-02 10:00")
    desk.sync()
    desk.drag(desk.events()[0], desk.at("03-02 11:00"))
    desk.sync()
    page = open_page(staff, "/calendar", PHONE)
    page.get_by_role("link", name="Review").click()
    approve_button = page.get_by_role("button", name="Move it here too")
    approve_button.wait_for()
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
    approve_button.click()
    page.get_by_text("The appointment is moved").wait_for()
    assert desk.appointments() == [("03-02 11:00", "booked")]
