"""An emergency reply waits for no other message."""

import pytest

from bot.channels.sending import give_up_delivery, resume_deliveries
from bot.channels.telegram.channel import Telegram
from bot.channels.whatsapp.twilio.channel import Twilio
from tests.standins.messaging import LOST_ANSWER, LOST_REQUEST

CALL = "Call 911 now."


def queue_urgent(office, text=CALL):
    office.queue(text, details={"urgent": True})


@pytest.fixture
def backing_off(office, telegram):
    """The first of two replies waits 120 seconds for its retry."""
    telegram.say("hello")
    telegram.failures.append((429, "Too Many Requests", 120))
    office.queue("First.")
    office.queue("Second.")
    office.deliver(wait=False)


def test_it_overtakes_a_retry_and_the_others_keep_their_order(office, telegram, clock, backing_off):
    began = clock()
    queue_urgent(office)
    office.queue("Third.")
    office.deliver(wait=False)
    assert (telegram.texts(), clock()) == ([CALL], began)
    office.deliver()
    assert telegram.texts() == [CALL, "First.", "Second.", "Third."]


def test_it_does_not_wait_for_an_earlier_emergency_reply(office, telegram):
    telegram.say("hello")
    telegram.failures.append((502, "Bad Gateway"))
    queue_urgent(office, "Earlier.")
    office.deliver(wait=False)
    queue_urgent(office)
    office.deliver(wait=False)
    assert telegram.texts() == [CALL]
    office.deliver()
    assert telegram.texts() == [CALL, "Earlier."]


@pytest.mark.on_both_databases
def test_the_sweep_sends_it_though_the_chat_is_backing_off(office, telegram, clock, backing_off):
    queue_urgent(office)
    office.app.queue.jobs.clear()
    clock.advance(seconds=31)
    resume_deliveries(office.app, office.business)
    office.deliver(wait=False)
    assert telegram.texts() == [CALL]
    resume_deliveries(office.app, office.business)
    assert not office.jobs("deliver")


@pytest.mark.parametrize("older", [LOST_ANSWER, LOST_REQUEST])
@pytest.mark.parametrize("urgent", [None, LOST_ANSWER, LOST_REQUEST])
def test_overtaking_a_message_in_doubt_sends_each_exactly_once(office, whatsapp, older, urgent):
    whatsapp.say("hello")
    whatsapp.failures.extend([older, urgent])
    office.notify(labels=(), wait=False)
    queue_urgent(office)
    office.deliver()
    notice, _ = office.outbound
    assert sorted(whatsapp.texts()) == [CALL, notice.text]
    assert [each.status for each in office.outbound] == ["sent", "sent"]


def test_a_send_that_a_crash_cut_off_is_still_found_after_it(office, whatsapp):
    whatsapp.say("hello")
    office.queue("First.")
    office.crash_while_delivering(Twilio, after=True)
    queue_urgent(office)
    office.deliver()
    assert whatsapp.texts() == ["First.", CALL]


def test_it_is_not_blamed_for_the_message_that_kills_the_worker(office, telegram, clock):
    telegram.say("hello")
    office.queue("Poison.")
    office.crash_while_delivering(Telegram, after=False)
    queue_urgent(office)
    give_up_delivery(office.app, office.chat.id, clock())
    office.deliver()
    assert telegram.texts() == [CALL]
