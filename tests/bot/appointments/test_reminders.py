from concurrent.futures import ThreadPoolExecutor

import pytest

from bot.appointments.reminders import Reminder, send_reminders
from bot.handlers import SWEEPS
from business.text.languages import LANGUAGES, load


@pytest.fixture
def maria(front):
    return front.writer()


def test_a_reminder_goes_a_day_before_with_its_notes_and_three_buttons(front, maria):
    front.configure(services=[{"name": "Cleaning", "minutes": 30, "preparation": "Bring your card."}])
    booked = front.book("03-03 15:00", customer=maria)
    front.sweep("03-02 14:59")
    assert front.sent(maria) == []
    front.sweep("03-02 15:00")
    front.sweep("03-03 10:00")
    [reminder] = front.sent(maria, "reminder")
    assert "Wednesday, March 3 at 3:00 PM" in reminder.text
    assert "Bring your card." in reminder.text
    assert [(one.action, one.means) for one in reminder.choices] == [
        ("attend", "yes"),
        ("reschedule", ""),
        ("cancel", "no"),
    ]
    assert reminder.choices[0].value == {"appointment": booked.id, "start": booked.starts_at.isoformat()}
    assert send_reminders in SWEEPS


@pytest.mark.parametrize("language", LANGUAGES)
def test_the_labels_fit_a_whatsapp_button(language):
    keys = (
        "reminder.attend",
        "reminder.reschedule",
        "reminder.cancel",
        "waitlist_offer.yes",
        "waitlist_offer.no",
    )
    assert max(len(load("texts", language)[key]) for key in keys) <= 20


@pytest.mark.on_both_databases
def test_workers_that_sweep_at_once_send_one_reminder(front, maria, app, clock):
    front.book("03-03 15:00", customer=maria)
    clock.now = front.at("03-02 15:00")
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(lambda _: send_reminders(app, front.business), range(6)))
    assert len(front.sent(maria)) == 1


@pytest.mark.parametrize(
    ("hours", "start", "not_yet", "due"),
    [
        (3, "03-03 09:00", "03-03 07:59", "03-03 08:00"),
        (3, "03-03 07:00", "03-02 20:29", "03-02 20:30"),
        (24, "03-03 22:00", "03-03 07:59", "03-03 08:00"),
        (3, "03-14 09:00", "03-14 07:59", "03-14 08:00"),
    ],
)
def test_one_due_in_quiet_hours_waits_for_the_morning_or_goes_the_evening_before(
    front, maria, hours, start, not_yet, due
):
    front.configure(hours={"wed": "07:00-23:00", "sun": "07:00-23:00"}, booking={"reminder_hours": hours})
    front.book(start, customer=maria)
    front.sweep(not_yet)
    assert front.sent(maria) == []
    front.sweep(due)
    assert len(front.sent(maria)) == 1


def test_a_worker_that_comes_back_at_night_sends_nothing_until_the_morning(front, maria):
    front.book("03-03 15:00", customer=maria)
    front.sweep("03-02 23:00")
    assert front.sent(maria) == []
    front.sweep("03-03 08:00")
    assert len(front.sent(maria)) == 1


def test_none_goes_for_a_late_booking_a_request_or_a_cancelled_or_past_appointment(front, maria):
    front.configure(
        services=[
            {"name": "Cleaning", "minutes": 30},
            {"name": "Implant", "minutes": 30, "access": "request"},
        ]
    )
    front.book("03-01 17:00", customer=maria)
    front.book("03-02 10:00", "Implant", customer=maria)
    front.cancel(front.book("03-02 11:00", customer=maria))
    front.book("03-04 11:00", customer=maria)
    for when in ("03-01 12:00", "03-02 09:00", "03-04 11:00"):
        front.sweep(when)
    assert front.sent(maria) == []


def test_none_goes_while_paused_or_switched_off(front, maria):
    front.book("03-03 15:00", customer=maria)
    front.configure(booking={"reminder_hours": 0})
    front.sweep("03-03 14:00")
    front.configure(booking={})
    front.business = front.update(front.business, paused=True)
    front.sweep()
    assert front.sent(maria) == []
    front.business = front.update(front.business, paused=False)
    front.sweep()
    assert len(front.sent(maria)) == 1


@pytest.mark.on_both_databases
@pytest.mark.parametrize("status", ["queued", "held"])
def test_one_that_has_not_left_is_withdrawn_by_a_move_and_the_new_time_gets_its_own(front, maria, status):
    booked = front.book("03-03 15:00", customer=maria)
    front.sweep("03-02 15:00")
    front.update(front.sent(maria)[0], status=status)
    front.staff.move(booked.id, front.at("03-05 10:00"))
    front.deliver(maria)
    assert front.sent(maria, "reminder")[0].status == "failed"
    front.sweep("03-04 10:00")
    assert "Friday, March 5" in front.sent(maria, "reminder")[1].text
    front.cancel(booked)
    front.deliver(maria)
    assert [message.failure_code for message in front.sent(maria, "reminder")] == ["expired", "expired"]


def test_a_customer_who_cannot_be_reached_is_noted_for_staff(front):
    front.book("03-03 15:00", customer=front.customer("Rita", "212 555 0101"))
    front.sweep("03-02 15:00")
    assert [(one.failed, one.unreachable) for one in front.rows(Reminder)] == [(True, "not_connected")]
