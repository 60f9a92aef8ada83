"""Crashes, outages and floods."""

from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest

from bot.channels import base
from bot.channels.delivery.failures import RETRY_SECONDS
from bot.channels.sending import deliver, resume_deliveries
from bot.channels.telegram.channel import Telegram
from bot.channels.whatsapp.twilio.channel import Twilio
from bot.conversations.rate_limit import end_forgotten_pauses, end_pause
from bot.core.database import outages
from bot.handlers import GIVE_UPS, NOTICE_RULES
from tests.standins.mail import free_port
from tests.standins.server import json_response
from tests.support import refuse_next_commit


@pytest.mark.on_both_databases
@pytest.mark.parametrize("after", [False, True])
def test_after_a_crash_in_mid_send_the_sweep_delivers_exactly_once(office, whatsapp, clock, after):
    whatsapp.say("hello")
    office.queue("First.")
    office.queue("Second.")
    office.crash_while_delivering(Twilio, after=after)
    clock.advance(seconds=31)
    resume_deliveries(office.app, office.business)
    office.deliver()
    assert whatsapp.texts() == ["First.", "Second."]


def test_after_a_crash_where_nobody_can_look_a_reply_is_marked_as_a_possible_duplicate(office, telegram):
    telegram.say("hello")
    office.queue("Hello!")
    office.crash_while_delivering(Telegram, after=True)
    deliver(office.app, office.chat.id, NOTICE_RULES)
    assert office.outbound[0].details["maybe_duplicate"]


def test_a_worker_that_was_taken_for_dead_in_mid_send_counts_its_copy_and_stops(
    office, whatsapp, monkeypatch
):
    def send_late(channel, message, piece):
        monkeypatch.setattr(Twilio, "send", real)
        # Whoever took over finds nothing at Twilio, and sends.
        deliver(office.app, office.chat.id, NOTICE_RULES)
        office.queue("Second.")
        return real(channel, message, piece)

    whatsapp.say("hello")
    office.queue("First.")
    real = Twilio.send
    monkeypatch.setattr(Twilio, "send", send_late)
    deliver(office.app, office.chat.id, NOTICE_RULES)
    assert whatsapp.texts() == ["First.", "First."]
    first, second = office.outbound
    assert (first.status, first.details["maybe_duplicate"], second.status) == ("sent", True, "queued")


def test_a_send_that_ends_during_an_outage_is_not_made_again(office, telegram, monkeypatch):
    def send(channel, message, piece):
        refuse_next_commit(office.app)
        return real(channel, message, piece)

    telegram.say("hello")
    real = Telegram.send
    monkeypatch.setattr(Telegram, "send", send)
    monkeypatch.setattr(outages, "time", SimpleNamespace(monotonic=lambda: 100.0, sleep=lambda _: None))
    assert office.reply("Hello!").status == "sent"
    assert telegram.texts() == ["Hello!"]


def test_a_message_that_kills_its_worker_goes_to_staff_and_the_next_is_sent(office, telegram):
    telegram.say("hello")
    office.queue("Poison.")
    office.queue("Second.")
    GIVE_UPS["deliver"](office.app, office.chat.id, office.clock())
    office.deliver()
    assert telegram.texts() == ["Second."]
    assert [handoff.reason for handoff in office.handoffs] == ["delivery_failed"]


def test_the_sweep_does_not_hurry_a_message_that_is_backing_off(office, telegram, clock):
    telegram.say("hello")
    telegram.failures.append((429, "Too Many Requests", 300))
    office.queue("First.")
    office.queue("Second.")
    office.deliver(wait=False)
    office.app.queue.jobs.clear()
    clock.advance(seconds=60)
    resume_deliveries(office.app, office.business)
    assert not office.jobs("deliver")


@pytest.mark.parametrize(
    ("channel", "variable"), [("whatsapp", "TWILIO_BASE_URL"), ("telegram", "TELEGRAM_BASE_URL")]
)
def test_a_provider_that_stays_down_is_tried_with_backoff_and_then_staff_are_told(
    office, request, environment, clock, channel, variable
):
    request.getfixturevalue(channel).say("hello")
    environment[variable] = f"http://127.0.0.1:{free_port()}"
    began = clock()
    message = office.reply("Hello!")
    assert (message.status, message.failure_code) == ("failed", "unreachable")
    assert (clock() - began).total_seconds() == sum(RETRY_SECONDS)
    assert [each.reason for each in office.handoffs] == ["delivery_failed"]


def test_a_reply_on_a_channel_that_was_disconnected_reaches_staff(office, telegram, environment):
    telegram.say("hello")
    del environment["TELEGRAM_BOT_TOKEN"]
    assert office.reply("Hello!").failure_code == "not_connected"
    assert office.handoffs


@pytest.mark.parametrize("step", ["plan", "send"])
def test_a_fault_of_our_own_reaches_staff_and_blocks_nothing(office, telegram, monkeypatch, step):
    def broken(channel, *arguments):
        if any(getattr(each, "text", "") == "First." for each in arguments):
            raise KeyError
        return real(channel, *arguments)

    real = getattr(Telegram, step)
    monkeypatch.setattr(Telegram, step, broken)
    telegram.say("hello")
    office.queue("First.")
    office.reply("Second.")
    assert telegram.texts() == ["Second."] and office.handoffs


def test_a_sender_s_messages_are_spaced_to_its_rate(monkeypatch):
    waits = []
    monkeypatch.setattr(base, "time", SimpleNamespace(monotonic=lambda: 100.0, sleep=waits.append))
    for sender in ("one", "one", "one", "another"):
        base.keep_pace(sender, per_second=4)
    assert waits == [0, 0.25, 0.5, 0]


def test_a_long_text_is_kept_whole(office, whatsapp):
    whatsapp.say("x" * 30_000)
    assert (len(office.inbound[0].text), office.inbound[0].details) == (30_000, {})


@pytest.mark.on_both_databases
def test_a_flood_is_slowed_told_once_and_answered_together(office, telegram, clock):
    for number in range(40):
        telegram.say(f"/help {number}" if number > 36 else str(number))
    flooder = office.chat.id
    office.deliver()
    assert len(office.jobs("turn")) == 30 and [job.delay for job in office.jobs("end_pause")] == [60]
    assert len(telegram.texts()) == 1 and "a lot of messages" in telegram.texts()[0]

    telegram.say("Is there parking?", who=42)
    assert office.jobs("turn")[-1].subject != flooder

    clock.advance(seconds=60)
    end_pause(office.app, flooder)
    assert [each.status for each in office.inbound[30:40]] == ["received"] * 7 + ["handled"] * 2 + [
        "received"
    ]
    assert len(office.jobs("turn")) == 32


def test_a_pause_whose_job_was_lost_still_ends(office, telegram, clock):
    for number in range(31):
        telegram.say(str(number))
    clock.advance(minutes=2)
    end_forgotten_pauses(office.app, office.business)
    assert office.inbound[-1].status == "received"


@pytest.mark.parametrize("status", [200, 404, 501])
def test_a_reply_in_doubt_does_not_wait_for_a_list_that_twilio_cannot_give(
    office, whatsapp, clock, monkeypatch, status
):
    monkeypatch.setattr(whatsapp, "_list_messages", lambda _: json_response({"a": 1, "b": 2}, status))
    whatsapp.say("hello")
    whatsapp.failures.append((500, 20500))
    began = clock()
    office.reply("Hello!")
    assert whatsapp.texts() == ["Hello!"] and (clock() - began).total_seconds() == RETRY_SECONDS[0]


@pytest.mark.on_both_databases
def test_a_new_customer_s_first_messages_and_their_twins_are_all_accepted(office, whatsapp):
    for number in range(5):
        forms = [whatsapp.inbound(text, f"whatsapp:+1555000222{number}") for text in ("one", "two", "three")]
        with ThreadPoolExecutor(9) as pool:
            assert {answer.status_code for answer in pool.map(whatsapp.post, forms * 3)} == {200}
    assert len(office.inbound) == 15
