"""The channels with the real assistant behind them."""

import logging

import numpy as np
import pytest
from sqlalchemy import select

from bot.agent import guided
from bot.channels.health import check_channels
from bot.channels.media import speech
from bot.telemetry.logs import TextFormatter
from business.calendar.tables import Appointment
from tests.chatting import PARKING, open_clinic
from tests.standins.speech import ESPEAK, ogg_opus, spoken
from tests.standins.twilio import Refusal
from tests.support import run_jobs
from tools.plans import Proposal


@pytest.fixture
def answer(office, worker, environment):
    """`answer(phone)` lets the worker run, and returns the last thing that the customer was told."""
    environment["FRONTDESK_WHISPER_MODEL"] = "openai/whisper-tiny"
    open_clinic(office.app, assistant={"burst_seconds": 1.5})

    def answer(phone, who=None):
        run_jobs(worker)
        return phone.texts(who)[-1]

    return answer


@pytest.mark.skipif(not ESPEAK, reason="espeak-ng is not installed")
def test_a_spoken_question_gets_the_right_answer(office, whatsapp, answer):
    note = spoken("Do you have parking for patients?")
    whatsapp.send_file(note, "audio/ogg")
    assert PARKING in answer(whatsapp)
    (message,) = office.inbound
    assert "parking" in message.text.lower() and message.details["transcribed"]
    assert (message.attachments[0].transcript, message.attachments[0].data) == (message.text, note)


@pytest.mark.parametrize(
    ("trouble", "unreadable"),
    [("damaged", "audio"), ("silent", "audio"), ("long", "too_long"), ("turned off", "audio")],
)
def test_a_voice_note_without_a_transcript_is_kept_and_marked(
    office, whatsapp, environment, monkeypatch, trouble, unreadable
):
    monkeypatch.setattr(speech, "MAX_SECONDS", 2)
    environment["FRONTDESK_WHISPER_MODEL"] = "none" if trouble == "turned off" else "openai/whisper-tiny"
    seconds = 1 if trouble == "silent" else 3
    note = b"OggS broken" if trouble == "damaged" else ogg_opus(np.zeros(16_000 * seconds), 16_000)
    whatsapp.send_file(note, "audio/ogg")
    message = office.prepare()
    assert (message.text, message.details["unreadable"], message.attachments[0].data) == (
        "",
        unreadable,
        note,
    )


def test_three_fragments_get_one_reply(phone, answer, clock):
    for fragment in ("hi", "quick question", "do you open saturdays"):
        phone.say(fragment)
        clock.advance(seconds=0.6)
    assert "Saturday" in answer(phone)
    assert len(phone.inbox()) == 1


def test_a_photo_gets_a_helpful_reply(phone, answer):
    phone.send_file(b"\xff\xd8 photo", "image/jpeg")
    assert "photo" in answer(phone)


def test_a_sender_with_no_phone_number_can_book_and_a_lone_cancel_is_about_that(office, whatsapp, answer):
    whatsapp.customer = "whatsapp:US.1234567890123456789"
    whatsapp.say("Book a cleaning tomorrow at 3pm")
    answer(whatsapp)
    whatsapp.tap(next(iter(whatsapp.seen[-1].buttons)))
    answer(whatsapp)
    assert office.rows(select(Appointment.status)) == ["booked"]

    whatsapp.say("cancel")
    assert "Cleaning" in answer(whatsapp) and not office.chat.address.opted_out_at


def test_a_booking_by_mail_is_confirmed_only_by_a_reply_to_the_card(office, mail, answer):
    mail.say("Book a cleaning tomorrow at 3pm", Subject="")
    answer(mail)
    mail.say("yes", Subject="")
    answer(mail)
    assert not office.rows(select(Appointment))

    mail.answer("Yes\n\nThanks,\nSam")
    answer(mail)
    assert office.rows(select(Appointment.status)) == ["booked"]


def test_a_flood_costs_few_replies_and_its_last_question_is_answered(telegram, answer):
    for _ in range(60):
        telegram.say("hello")
    telegram.say("Do you have parking?")
    assert PARKING in answer(telegram)
    assert len(telegram.inbox()) == 3


def test_a_yes_that_is_fetched_late_confirms_no_card_that_came_after_it(office, whatsapp, answer, clock):
    check_channels(office.app, office.business.id)
    whatsapp.inbound("ok")  # its webhook is lost
    clock.advance(seconds=30)
    whatsapp.say("Book a cleaning tomorrow at 3pm")
    answer(whatsapp)
    clock.advance(minutes=1)
    check_channels(office.app, office.business.id)
    answer(whatsapp)
    assert len(office.inbound) == 2 and not office.rows(select(Appointment))


def test_a_yes_to_a_card_still_books_when_it_is_fetched_late(office, whatsapp, answer, clock):
    check_channels(office.app, office.business.id)
    whatsapp.say("Book a cleaning tomorrow at 3pm")
    answer(whatsapp)
    clock.advance(seconds=5)
    whatsapp.inbound("yes")
    clock.advance(minutes=1)
    check_channels(office.app, office.business.id)
    assert "You're booked" in answer(whatsapp)


@pytest.mark.parametrize(
    ("text", "told", "reasons"),
    [
        ("/help my son can't breathe", "emergency", ["emergency"]),
        ("/human my last bill is wrong", "our team", ["customer_request"]),
        ("/book cleaning tomorrow at 3pm", "3:00", []),
        ("/help do you have parking?", PARKING, []),
    ],
)
def test_the_words_after_a_command_are_kept_and_read(office, telegram, answer, text, told, reasons):
    telegram.say(text)
    assert told in answer(telegram)
    assert (office.inbound[0].text, [each.reason for each in office.handoffs]) == (text, reasons)


def test_a_webhook_repeated_during_a_slow_turn_gets_one_reply(office, whatsapp, answer, monkeypatch):
    def slow(turn):
        assert whatsapp.post(form).status_code == 200
        return real(turn)

    real, form = guided.respond, whatsapp.inbound("Book a cleaning tomorrow at 3pm")
    monkeypatch.setattr(guided, "respond", slow)
    whatsapp.post(form)
    answer(whatsapp)
    assert len(office.inbound) == len(whatsapp.inbox()) == len(office.rows(select(Proposal))) == 1


def test_a_missed_message_whose_file_is_gone_holds_up_no_other(office, whatsapp, answer, clock, monkeypatch):
    def route(request):
        if request.path.endswith("/Media.json"):
            raise Refusal(404, 20404)
        return real(request)

    real = whatsapp._route
    monkeypatch.setattr(whatsapp, "_route", route)
    check_channels(office.app, office.business.id)
    whatsapp.inbound("", file=(b"photo", "image/jpeg"))
    whatsapp.inbound("Do you have parking?")
    clock.advance(minutes=1)
    check_channels(office.app, office.business.id)
    assert len(office.inbound) == 2 and PARKING in answer(whatsapp)


def test_an_error_that_quotes_the_customer_is_logged_without_their_words(
    office, telegram, answer, monkeypatch, caplog
):
    monkeypatch.setattr(guided, "respond", lambda turn: int(turn.text))
    caplog.set_level(logging.INFO, "bot")
    telegram.say("Do you treat gingivitis?")
    answer(telegram)
    (record,) = [each for each in caplog.records if each.exc_info]
    record.exc_text = None  # as pytest's own formatter left it
    logged = TextFormatter(office.app.config).format(record)
    assert "ValueError" in logged and "_run_turn" in logged and "gingivitis" not in logged
