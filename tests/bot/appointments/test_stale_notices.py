"""A notice that has gone stale is stopped as it leaves, even if no sweep has run since."""

import pytest

from bot.appointments.waitlist_offers import remove_entry
from bot.channels.sending import deliver, retry
from bot.channels.whatsapp.templates import templates_in
from bot.conversations.chats import lock_chat
from bot.conversations.messages import Message
from bot.handlers import NOTICE_RULES
from business.calendar.tables import WaitlistEntry
from tests.bot.appointments.test_absences import carry_out, plan, with_ana


def fates(front, customer_id):
    deliver(front.app, front.chat(customer_id).id, NOTICE_RULES)
    return [message.failure_code or message.status for message in front.sent(customer_id)]


def test_every_notice_template_has_a_rule():
    not_notices = {"reply", "reply_waiting"}
    assert {template.purpose for template in templates_in(["en"])} - not_notices == set(NOTICE_RULES)


@pytest.mark.on_both_databases
def test_staff_cannot_resend_a_failed_reminder_once_its_person_is_away(front, app):
    booked = with_ana(front, "03-02 10:00")
    front.sweep("03-01 10:00")
    reminder = front.update(front.sent(booked.customer_id)[0], status="failed")
    carry_out(front, plan(front, decisions={booked.id: "leave_out"}))
    with app.transaction() as tx:
        retry(tx, lock_chat(tx.session, reminder.chat_id), tx.session.get(Message, reminder.id))
    assert fates(front, booked.customer_id) == ["expired"]


@pytest.mark.on_both_databases
@pytest.mark.parametrize(("then", "fate"), [("nothing", "sent"), ("cancel", "expired"), ("wait", "expired")])
def test_an_offer_of_another_time_goes_only_while_it_is_open(front, then, fate):
    booked = with_ana(front, "03-02 10:00")
    carry_out(front, plan(front))
    if then == "cancel":
        front.cancel(booked)
    elif then == "wait":
        front.app.clock.now = front.at("03-06 10:00")
    assert fates(front, booked.customer_id) == [fate]


@pytest.mark.on_both_databases
@pytest.mark.parametrize(("then", "fate"), [("nothing", "sent"), ("remove", "expired"), ("wait", "expired")])
def test_a_waitlist_offer_goes_only_while_it_stands(front, then, fate):
    maria = front.writer()
    front.wait(maria, "03-03")
    front.sweep()
    if then == "remove":
        remove_entry(front.app, front.business, front.rows(WaitlistEntry)[0].id)
    elif then == "wait":
        front.app.clock.advance(hours=5)
    assert fates(front, maria) == [fate]


@pytest.mark.parametrize(("sent_at", "fate"), [("08:59", "sent"), ("09:05", "expired")])
def test_a_waitlist_offer_of_a_near_time_does_not_go_after_its_own_deadline(front, sent_at, fate):
    front.configure(hours={"wed": "10:00-10:30"})
    maria = front.writer()
    front.wait(maria, "03-03")
    front.sweep("03-03 08:50")
    assert "until 9:00 AM" in front.sent(maria)[0].text
    front.app.clock.now = front.at(f"03-03 {sent_at}")
    assert fates(front, maria) == [fate]
