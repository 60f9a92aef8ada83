"""What a customer gets, and what staff learn, when staff change an appointment outside WhatsApp's window."""

from datetime import timedelta

import pytest

from bot.appointments.reminders import send_reminders
from bot.appointments.staff import StaffActions
from bot.channels.delivery.parts import sent_templates, was_reworded
from bot.handlers import review_notices
from business.calendar import booking, waitlist
from business.calendar.visits import Visit, wanted_parts
from business.errors import UserError
from business.when import When
from tests.support import MONDAY

THURSDAY = MONDAY + timedelta(days=3, hours=1)
HOUR = timedelta(hours=1)
ILL = "Ana is ill.\nWe will refund your deposit."


@pytest.fixture(autouse=True)
def window_closed(office, whatsapp, clock):
    whatsapp.say("hello")
    clock.advance(hours=25)


def staff(office, tell=True):
    return StaffActions(office.app, office.business, None, tell=tell)


def book(office, tell=True, start=THURSDAY):
    done = staff(office, tell).create(office.chat.customer.id, ["Cleaning"], start)
    office.deliver()
    return done


def approve_all_but_the_note(office, whatsapp):
    office.approve_templates(whatsapp)
    whatsapp.review_templates("pending", only="appointment_note")
    office.channel("whatsapp").refresh_templates()


def after_they_write(office, whatsapp):
    seen = len(whatsapp.texts())
    whatsapp.say("hello again")
    office.deliver()
    return whatsapp.texts()[seen:]


def test_staff_s_sentence_goes_too_and_the_record_holds_what_went(office, whatsapp):
    office.approve_templates(whatsapp)
    done = staff(office).cancel(book(office, tell=False).appointment.id, message=ILL)
    notice = office.deliver()
    cancelled, note = whatsapp.texts()
    assert "has been cancelled" in cancelled and "Ana is ill. We will refund your deposit." in note
    assert (done.told, done.reads) == ("told", f"{cancelled}\n\n{note}")
    assert (notice.status, was_reworded(notice), sent_templates(notice)) == ("sent", True, [cancelled, note])


@pytest.mark.parametrize("then", ["they write", "it is approved"])
def test_a_sentence_that_no_template_carries_is_held_and_not_shown_as_sent(office, whatsapp, then):
    approve_all_but_the_note(office, whatsapp)
    done = staff(office).cancel(book(office, tell=False).appointment.id, message=ILL)
    notice = office.deliver()
    assert (done.told, notice.status, was_reworded(notice)) == ("held", "held", False)
    assert whatsapp.texts() == [done.reads] == sent_templates(notice)

    whatsapp.say("why?") if then == "they write" else office.approve_templates(whatsapp)
    notice = office.deliver()
    assert len(whatsapp.texts()) == 2 and "We will refund your deposit." in whatsapp.texts()[1]
    assert (notice.status, was_reworded(notice)) == ("sent", then == "it is approved")


def test_a_template_that_fails_is_not_recorded_as_gone(office, whatsapp):
    office.approve_templates(whatsapp)
    book(office)
    whatsapp.report(whatsapp.seen[0].id, "failed", 63024)
    assert (office.outbound[0].status, sent_templates(office.outbound[0])) == ("failed", [])


@pytest.mark.parametrize("has_note_template", [True, False])
def test_a_service_s_preparation_is_not_dropped_in_silence(office, whatsapp, clock, has_note_template):
    office.change_settings(
        services=[{"name": "Cleaning", "minutes": 30, "preparation": "Do not eat."}], staff=[]
    )
    office.approve_templates(whatsapp) if has_note_template else approve_all_but_the_note(office, whatsapp)
    assert book(office).told == ("told" if has_note_template else "held")
    clock.now = THURSDAY - 23 * HOUR
    send_reminders(office.app, office.business)
    assert office.deliver().status == "sent"
    assert sum("Do not eat." in text for text in whatsapp.texts()) == 2 * has_note_template


@pytest.mark.on_both_databases
def test_of_several_held_notices_only_the_last_goes(office, whatsapp):
    booked, other = book(office), book(office, start=THURSDAY + 5 * HOUR)
    staff(office).move(booked.appointment.id, THURSDAY + HOUR)
    office.deliver()
    staff(office).cancel(booked.appointment.id)
    office.deliver()
    assert (booked.told, booked.reads, other.told) == ("held", "", "held")
    assert [each.failure_code for each in office.outbound] == ["expired", "window_closed"] * 2
    first, second = after_they_write(office, whatsapp)
    assert "3:00" in first and "has cancelled" in second and not office.handoffs


def test_two_held_moves_are_told_as_one_from_the_time_that_the_customer_knows(office, whatsapp):
    booked = book(office, tell=False).appointment
    for hours in (1, 4, 5):
        staff(office).move(booked.id, THURSDAY + hours * HOUR)
        office.deliver()
    (told,) = after_they_write(office, whatsapp)
    assert "10:00" in told and "3:00" in told and "2:00" not in told


@pytest.mark.parametrize("swept", [True, False])
@pytest.mark.parametrize("reason", ["moved in silence", "cancelled elsewhere", "past"])
def test_a_held_notice_that_is_no_longer_true_does_not_go(office, whatsapp, clock, reason, swept):
    booked = book(office).appointment
    if reason == "moved in silence":
        staff(office, tell=False).move(booked.id, THURSDAY + HOUR)
    elif reason == "past":
        clock.advance(days=3)
    else:
        with office.app.transaction() as tx:
            booking.cancel_all(tx.session, office.business, [booked.id], tx.now, customer_id=None)
    if swept:
        review_notices(office.app, office.business)
        assert office.outbound[0].failure_code == "expired"
    assert after_they_write(office, whatsapp) == []
    with pytest.raises(UserError, match="out of date"):
        office.retry(office.outbound[0])


@pytest.mark.parametrize(("hours", "goes"), [(1, True), (30, False)])
def test_a_held_cancellation_still_goes_to_someone_who_came_in_vain(office, whatsapp, clock, hours, goes):
    staff(office).cancel(book(office, tell=False).appointment.id)
    office.deliver()
    clock.now = THURSDAY + hours * HOUR
    review_notices(office.app, office.business)
    assert len(after_they_write(office, whatsapp)) == goes


def test_trying_a_failed_notice_again_does_not_send_an_old_time(office, whatsapp):
    whatsapp.say("hello")
    whatsapp.failures.append((401, 20003))
    staff(office).move(book(office).appointment.id, THURSDAY + HOUR)
    office.deliver()
    office.retry(office.outbound[0])
    assert len(whatsapp.texts()) == 1 and "has moved" in whatsapp.texts()[0]


@pytest.mark.parametrize("is_approved", [True, False])
def test_a_class_s_waitlist_is_told_by_template_or_not_at_all_once_the_date_is_past(
    office, whatsapp, clock, is_approved
):
    office.change_settings(
        classes=[{"name": "Yoga", "minutes": 50, "places": 1, "staff": "Ana", "times": {"thu": ["17:00"]}}]
    )
    start = THURSDAY.astimezone(office.business.settings.zone).replace(hour=17, minute=0)
    visit = Visit(wanted_parts(office.business.settings, ["Yoga"]), office.chat.customer.id)
    with office.app.transaction() as tx:
        waitlist.join(tx.session, office.business, visit, When(start.date(), at=start.time()), tx.now)
    if is_approved:
        office.approve_templates(whatsapp)
    staff(office).call_off_class("Yoga", start, message=ILL)
    office.deliver()
    clock.advance(days=3)
    assert after_they_write(office, whatsapp) == []
    told = ["called off Yoga" in text and "Ana is ill." in text for text in whatsapp.texts()]
    assert told == [True] * is_approved
