"""Our appointments in a person's own calendar."""

from datetime import timedelta

import pytest
from icalendar import Calendar

from bot.admin.backup import restore_backup, write_backup
from bot.admin.businesses import delete_business
from bot.admin.privacy import erase_customer
from bot.calendar_sync import remote
from bot.calendar_sync.sync import sync
from bot.calendar_sync.tables import Copy, Link
from bot.core.app import App
from bot.core.config import Config
from bot.core.database import connect
from business.businesses import catalog
from business.calendar import feeds
from business.calendar.busy_times import read_busy_times
from business.calendar.tables import Appointment, Block
from business.hours import Days
from tests.standins.server import HttpResponse
from tests.studio import STUDIO


class Killed(BaseException):
    pass


@pytest.mark.parametrize(("kind", "database"), [("google", "sqlite"), ("caldav", "postgresql")])
def test_an_appointment_appears_and_follows_a_move_another_person_and_a_cancellation(desk):
    maria, other = desk.book("03-02 10:00"), desk.book("03-02 11:00", customer=desk.customer("Bo, <b>; Li"))
    desk.sync()
    assert desk.shown() == ["03-02 10:00 Cleaning: Maria", "03-02 11:00 Cleaning: Bo, <b>; Li"]
    assert desk.events()[0].end == desk.at("03-02 10:30")

    desk.staff.move(maria.id, desk.at("03-03 15:00"))
    desk.staff.move(other.id, other.starts_at, person="Bruno")
    desk.sync()
    assert desk.shown() == ["03-03 15:00 Cleaning: Maria"]

    desk.staff.cancel(maria.id)
    desk.staff.move(other.id, other.starts_at, person="Ana")  # under a name that was deleted there
    desk.sync()
    assert desk.shown() == ["03-02 11:00 Cleaning: Bo, <b>; Li"]
    assert not desk.rows(Block) and "Changes to approve" not in desk.review()


def test_what_is_put_back_does_not_look_older_than_a_phones_change(caldav):
    desk = caldav.connected()
    desk.book("03-02 10:00")
    desk.sync()
    [written] = Calendar.from_ical(desk.service.writes()[-1].body).events
    assert 1000 < written["SEQUENCE"] < 2**31


def test_no_name_can_break_the_calendar_or_add_to_it(caldav):
    desk = caldav.connected()
    desk.configure(classes=STUDIO["classes"], booking={"horizon_days": 7})
    desk.book("03-03 17:00", "Reformer", for_name="Zoë\x01\uffff\r\nEND:VEVENT\r\nBEGIN:VEVENT ]]>")
    desk.sync()
    [event] = desk.events()
    assert event.description.startswith("Zoë\nEND:VEVENT") and not desk.rows(Link)[0].problem


def test_with_no_news_a_sync_writes_nothing_and_makes_one_request(desk):
    desk.book("03-02 10:00")
    desk.sync()
    desk.service.received.clear()
    assert (desk.sync(10), desk.sync(10), len(desk.service.received)) == (0, 1, 1)
    assert not desk.service.writes()


def test_it_holds_what_the_feed_does_for_a_series_a_request_and_a_class(desk):
    asking = {"name": "Check", "minutes": 30, "access": "request", "questions": ["Why?"]}
    desk.configure(
        services=[asking], classes=STUDIO["classes"], staff=[{"name": "Ana"}], booking={"horizon_days": 7}
    )
    maria = desk.customer("Maria", "+1 212 555 0142")
    visit = desk.visit("Check", customer=maria, by_staff=True, answers={"Why?": "toothache"})
    desk.staff.create_all([(visit, desk.at(f"03-{day} 10:00")) for day in ("02", "09")], note="owes money")
    desk.book("03-04 10:00", "Check", answers={"Why?": "toothache"})
    desk.book("03-03 17:00", "Reformer", customer=maria)
    desk.sync()

    token = desk.do(feeds.publish, desk.do(catalog)["person", "ana"]).token
    published = Calendar.from_ical(
        desk.do(lambda session, _: feeds.write_feed(session, token, desk.app.clock()))
    )
    assert [(one.start, one.end, one.title, one.description, one.status) for one in desk.events()] == sorted(
        (
            one.start,
            one.end,
            one["SUMMARY"],
            one.get("DESCRIPTION", ""),
            one.get("STATUS", "confirmed").lower(),
        )
        for one in published.events
    )
    assert [one.status for one in desk.events()] == ["confirmed", "confirmed", "tentative", "confirmed"]
    assert not any(word in desk.service.everything(desk.calendar) for word in ("0142", "toothache", "owes"))

    desk.staff.call_off_class("reformer", desk.at("03-03 17:00"))
    desk.sync()
    assert len(desk.events()) == 3


@pytest.mark.parametrize("done_there", ["nothing", "moved", "deleted"])
def test_erasing_a_customer_reaches_it_whatever_was_done_there(desk, done_there):
    desk.configure(classes=STUDIO["classes"], booking={"horizon_days": 7})
    erased = desk.customer("Xanthippe")
    desk.book("03-02 10:00", customer=erased)
    for customer in (erased, desk.customer("Bo")):
        desk.book("03-03 17:00", "Reformer", customer=customer)
    desk.sync()
    assert desk.service.everything(desk.calendar).count("Xanthippe") == 2
    for event in desk.events():
        if done_there == "moved":
            desk.drag(event, event.start - timedelta(hours=1))
        elif done_there == "deleted":
            desk.remove(event.name)
    erase_customer(desk.app, desk.business, erased)
    desk.sync()
    assert "Xanthippe" not in desk.service.everything(desk.calendar)
    left = {"nothing": ["03-03 17:00 Reformer (1/3)"], "moved": ["03-03 16:00 Reformer (1/3)"], "deleted": []}
    assert desk.shown() == left[done_there]
    assert ("Changes to approve" in desk.review()) == (done_there != "nothing")


def test_the_past_is_not_written_and_leaves_when_the_feed_drops_it(google):
    google.book("03-01 14:00"), google.book("03-03 10:00")
    google.app.clock.advance(days=1)
    desk = google.connected()
    desk.sync(timedelta(days=29).total_seconds())
    assert desk.shown() == ["03-03 10:00 Cleaning: Maria"]
    desk.sync(timedelta(days=3).total_seconds())
    assert (desk.shown(), desk.rows(Copy)) == ([], [])


@pytest.mark.parametrize("how", ["lost answers", "kills"])
def test_a_write_in_doubt_is_never_doubled_or_taken_for_somebodys_change(desk, monkeypatch, how):
    def in_doubt():
        """A sync whose first event is written, and which never learns of it."""
        writes = ("POST", "PUT", "DELETE")
        with monkeypatch.context() as patch:
            exchange = remote.exchange

            def die(method, *arguments, **options):
                answer = exchange(method, *arguments, **options)
                if method in writes and answer.status < 300:
                    raise Killed
                return answer

            def lose(request, answer):
                response = answer()
                return None if request.method in writes and response.status < 300 else response

            if how == "kills":
                patch.setattr(remote, "exchange", die)
                with pytest.raises(Killed):
                    desk.sync(300)
            else:
                patch.setattr(desk.service, "interfere", lose)
                desk.sync(300)

    def settles_at(time):
        desk.sync(300)
        assert desk.shown() == [f"03-02 {time} Cleaning: Maria"]
        assert not desk.rows(Block) and not desk.rows(Link)[0].to_check

    maria = desk.book("03-02 10:00")
    in_doubt()
    settles_at("10:00")

    desk.staff.move(maria.id, desk.at("03-02 11:00"))
    in_doubt()
    assert desk.shown() == ["03-02 11:00 Cleaning: Maria"]
    desk.staff.move(maria.id, desk.at("03-02 10:00"))
    settles_at("10:00")

    desk.staff.move(maria.id, maria.starts_at, person="Bruno")
    in_doubt()
    assert desk.shown() == []
    desk.staff.move(maria.id, maria.starts_at, person="Ana")
    settles_at("10:00")

    desk.book("03-02 15:00")
    in_doubt()
    desk.staff.cancel(desk.rows(Appointment)[-1].id)
    settles_at("10:00")


def test_one_refused_event_holds_up_no_other_and_no_reading(desk):
    desk.book("03-02 10:00", customer=desk.customer("Refused")), desk.book("03-02 11:00")
    desk.add("03-02 15:00")
    desk.service.interfere = lambda request, answer: (
        HttpResponse(400) if b"Refused" in request.body else answer()
    )
    desk.sync()
    assert desk.shown() == ["03-02 11:00 Cleaning: Maria"] and "15:00" not in desk.free("03-02 00:00")
    assert "The calendar refused an appointment (400)" in desk.review()
    desk.service.mend()
    desk.sync()
    assert len(desk.shown()) == 2 and "refused" not in desk.review()


def test_a_long_first_sync_reads_busy_times_between_its_writes(google, monkeypatch):
    desk = google.connected()
    monkeypatch.setattr("bot.calendar_sync.outbound.WRITING_SECONDS", 0)
    desk.book("03-03 10:00"), desk.book("03-02 10:00")
    desk.add("03-02 15:00")
    desk.sync()
    assert desk.shown() == ["03-02 10:00 Cleaning: Maria"] and desk.rows(Block)
    desk.sync(0)
    assert len(desk.shown()) == 2


def test_our_events_block_nothing_when_the_same_calendar_is_also_read_by_its_ics_address(caldav):
    desk = caldav.connected()
    desk.book("03-02 10:00")
    desk.sync()
    day, text = desk.at("03-02 10:00").date(), desk.service.everything(desk.calendar)
    assert "Maria" in text and read_busy_times(text.encode(), desk.business.settings, Days(day, day)) == []


def test_a_restored_copy_doubles_nothing_and_books_nothing_over_what_it_lacks(google, tmp_path, environment):
    desk = google.connected()
    moved = desk.book("03-02 10:00")
    desk.sync()
    write_backup(desk.app.engine, tmp_path / "backup.zip")
    desk.staff.move(moved.id, desk.at("03-02 11:00"))
    desk.book("03-02 15:00", customer=desk.customer("Later"))
    desk.sync()

    config = Config(environment | {"DATABASE_URL": f"sqlite:///{tmp_path}/restored.db"})
    engine = connect(config.database_url)
    restore_backup(engine, tmp_path / "backup.zip")
    desk.app = App(config, engine, desk.app.queue, desk.app.clock)
    desk.book("03-02 16:00", customer=desk.customer("New"))  # with the id that the lost one had
    desk.sync()
    assert [one[6:] for one in desk.shown()] == [
        "11:00 Cleaning: Maria",
        "15:00 Cleaning: Later",
        "16:00 Cleaning: New",
    ]
    assert "15:00" not in desk.free("03-02 00:00")
    assert [copy.change for copy in desk.rows(Copy)] == ["moved", ""]
    engine.dispose()


def test_deleting_the_business_takes_its_appointments_out_and_leaves_the_persons_own(desk):
    desk.book("03-02 10:00"), desk.add("03-02 15:00")
    desk.sync()
    [link] = desk.rows(Link)
    desk.app.clock.advance(hours=2)  # so that a token must be renewed
    delete_business(desk.app, desk.business, "")
    sync(desk.app, link.id)
    assert [one.title for one in desk.service.events(desk.calendar)] == ["Private matter"]


def test_someone_who_leaves_the_staff_keeps_no_appointment(google):
    desk = google.connected()
    desk.book("03-02 10:00")
    desk.sync()
    desk.configure(staff=[{"name": "Bruno"}])
    desk.sync()
    assert desk.shown() == [] and "no longer on the staff" in desk.owner.get(desk.page()).text
