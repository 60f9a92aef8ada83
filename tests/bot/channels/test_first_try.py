"""A reply that is sent straight from its turn."""

import pytest
from sqlalchemy import event

from bot.agent.run import run_turns
from bot.channels.sending import deliver, resume_deliveries
from bot.channels.whatsapp.twilio.channel import Twilio
from bot.handlers import NOTICE_RULES
from tests.bot.channels.office import crash_in_send
from tests.chatting import PARKING, open_clinic
from tests.standins.model import call
from tests.support import run_jobs

QUESTION = "Is there parking?"


@pytest.fixture
def take_turn(office, worker):
    open_clinic(office.app, assistant={"burst_seconds": 0})

    def take_turn():
        (job,) = office.jobs("turn")
        office.app.queue.jobs.remove(job)
        run_turns(worker, job.subject)

    return take_turn


def test_a_reply_goes_with_no_job_of_its_own(office, phone, take_turn):
    phone.say(QUESTION)
    take_turn()
    (text,) = phone.texts()
    assert PARKING in text
    assert not office.jobs("deliver")
    assert "with_turn" not in office.outbound[0].details


@pytest.mark.on_both_databases
@pytest.mark.parametrize("after", [False, True], ids=["before the request", "after it"])
@pytest.mark.parametrize("job_is_lost", [False, True])
def test_after_a_crash_in_mid_send_it_arrives_exactly_once(
    office, whatsapp, worker, clock, take_turn, after, job_is_lost
):
    whatsapp.say(QUESTION)
    with crash_in_send(Twilio, after=after):
        take_turn()
    if job_is_lost:
        clock.advance(seconds=31)
        resume_deliveries(office.app, office.business)
    else:
        run_turns(worker, office.chat.id)
    run_jobs(worker)
    (text,) = whatsapp.texts()
    assert PARKING in text


@pytest.mark.on_both_databases
def test_what_is_queued_meanwhile_waits_behind_it_unless_urgent(office, whatsapp, take_turn, monkeypatch):
    def send_slowly(channel, message, piece):
        monkeypatch.setattr(Twilio, "send", real)
        office.queue("From staff.")
        office.queue("Call an ambulance.", details={"urgent": True})
        office.app.queue.jobs.clear()
        deliver(office.app, office.chat.id, NOTICE_RULES)
        return real(channel, message, piece)

    real = Twilio.send
    monkeypatch.setattr(Twilio, "send", send_slowly)
    whatsapp.say(QUESTION)
    take_turn()
    office.deliver()
    urgent, reply, later = whatsapp.texts()
    assert (urgent, later) == ("Call an ambulance.", "From staff.")
    assert PARKING in reply


def test_a_reply_does_not_overtake_an_earlier_message(office, whatsapp, take_turn):
    whatsapp.say("hello")
    office.queue("Earlier.")
    office.app.queue.jobs.clear()
    whatsapp.say(QUESTION)
    take_turn()
    office.deliver()
    earlier, reply = whatsapp.texts()
    assert earlier == "Earlier." and PARKING in reply


def test_a_refused_first_try_is_repeated_later(office, telegram, take_turn):
    telegram.say(QUESTION)
    telegram.failures.append((429, "Too Many Requests", 5))
    take_turn()
    assert not telegram.texts()
    office.deliver()
    (text,) = telegram.texts()
    assert PARKING in text


def assert_costs_at_most(app, work, *, statements, transactions):
    """Only transactions that write are counted."""
    ran = []

    def note(_connection, _cursor, statement, *_):
        ran.append(statement)

    event.listen(app.engine, "before_cursor_execute", note)
    work()
    event.remove(app.engine, "before_cursor_execute", note)
    writes = ran.count("BEGIN IMMEDIATE")
    assert 0 < writes <= transactions
    assert len(ran) - writes <= statements, "\n".join(ran)


def test_the_statements_of_a_webhook_and_of_a_turn_do_not_creep_up(office, telegram, take_turn):
    telegram.say("hello")
    take_turn()
    assert_costs_at_most(office.app, lambda: telegram.say(QUESTION), statements=12, transactions=1)
    assert_costs_at_most(office.app, take_turn, statements=34, transactions=2)
    assert PARKING in telegram.texts()[-1]


def test_nor_do_those_of_a_turn_with_a_model_and_its_verifier(office, model, telegram, take_turn):
    reply = call("reply_to_customer", parts=[{"type": "courtesy", "text": "Glad to help."}])
    model.respond_with(lambda _request: reply)
    telegram.say("hello")
    take_turn()
    telegram.say(QUESTION)
    assert_costs_at_most(office.app, take_turn, statements=46, transactions=6)
    assert telegram.texts()[-1] == "Glad to help." and len(model.verifications) == 2
