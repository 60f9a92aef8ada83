"""A restored copy sends nothing by itself that the original may have sent, and staff can see all of it."""

from contextlib import ExitStack
from types import SimpleNamespace

import pytest
from sqlalchemy import select

from bot.admin.restored_copy import hold_unfinished
from bot.channels.health import check_channels
from bot.channels.sending import retry
from bot.conversations.chats import Chat, lock_chat
from bot.conversations.handoffs import Handoff
from bot.conversations.messages import Message
from bot.core.config import Config
from bot.core.database import connect
from bot.handlers import sweep
from bot.integrations.tables import IntegrationCall, record_call
from bot.routines.tables import Run
from tests.bot.routines.practice import Practice
from tests.conftest import postgres_database
from tests.support import run_jobs


@pytest.fixture
def back_up_and_restore(frontdesk, app, environment, tmp_path, database):
    """Runs both commands, and points the desk at the copy."""

    def run():
        assert frontdesk("backup", "all.zip").code == 0
        url = stack.enter_context(postgres_database()) if database == "postgresql" else ""
        environment.update(FRONTDESK_DATA=str(tmp_path / "copy"), DATABASE_URL=url)
        assert "waits for staff" in frontdesk("restore", "all.zip").err
        app.engine.dispose()
        app.queue.jobs.clear()
        app.__init__(app.config, connect(Config(environment).database_url), app.queue, app.clock)

    with ExitStack() as stack:
        yield run


def mark_as_restored(app):
    """What `restore` does to the rows once it has copied them. A backup holds no jobs."""
    with app.transaction() as tx:
        hold_unfinished(tx)
    app.queue.jobs.clear()


def work(app, minutes=0):
    """Sweep and run the jobs, of which none may be a turn."""
    app.clock.advance(minutes=minutes)
    sweep(app)
    assert not [job for job in app.queue.jobs if job.name == "turn"]
    run_jobs(SimpleNamespace(app=app))


@pytest.mark.on_both_databases
def test_what_was_under_way_waits_for_staff_who_can_send_it(office, telegram, back_up_and_restore):
    telegram.say("Hello")
    for text in ("queued", "sending", "held"):
        office.queue(text)
    telegram.send_file(b"%PDF", "application/pdf", "Is this my bill?")
    with office.app.transaction() as tx:
        for message in tx.session.scalars(select(Message).filter_by(direction="out")):
            message.status = message.text
        record_call(tx, lock_chat(tx.session, office.chat.id), message.id, "refund", {}, "queued")
    back_up_and_restore()
    for _ in range(2):
        work(office.app, minutes=10)

    assert not telegram.texts()
    assert {each.failure_code for each in office.outbound} == {"restored"}
    assert [each.status for each in office.rows(select(IntegrationCall))] == ["unknown"]
    assert {each.reason for each in office.handoffs} == {"restored", "delivery_failed", "assistant_error"}
    assert office.chat.waiting_since and office.inbound[-1].attachments[0].data == b"%PDF"
    office.retry(office.outbound[0])
    assert telegram.texts() == ["queued"]


def test_mail_that_came_since_the_backup_is_kept_but_only_newer_mail_is_answered(office, mail):
    mark_as_restored(office.app)
    mail.on_arrival = lambda: None  # the original reads these two
    mail.say("I cannot breathe")
    mail.say("Please don't write to me again", who="ana@example.org")
    office.poll_once("email")
    work(office.app)
    assert [each.text for each in office.inbound] == ["I cannot breathe", "Please don't write to me again"]
    assert [each.reason for each in office.handoffs] == ["restored", "restored", "emergency"]
    assert office.chat.address.opted_out_at and not mail.mails
    mail.say("Is there parking?")
    office.poll_once("email")
    assert len(office.jobs("turn")) == 1


def test_twilio_is_caught_up_with_but_only_what_came_after_the_cutover_is_answered(office, whatsapp, clock):
    office.channel("whatsapp").connect()
    clock.advance(minutes=1)
    whatsapp.inbound("Book a cleaning")  # its webhook went to the original
    mark_as_restored(office.app)
    work(office.app, minutes=60)
    assert [each.text for each in office.inbound] == ["Book a cleaning"]
    assert [each.reason for each in office.handoffs] == ["restored"] and not whatsapp.texts()
    clock.advance(minutes=1)
    whatsapp.inbound("The webhook missed this one")
    clock.advance(minutes=1)
    check_channels(office.app, office.business.id)
    assert len(office.jobs("turn")) == 1


@pytest.mark.on_both_databases
def test_reminders_and_routines_that_fell_due_are_left_to_staff_and_later_ones_go(app):
    practice = Practice(app)
    soon, later, visitor = (practice.writer(name) for name in ("Soon", "Later", "Visitor"))
    practice.book("03-03 10:00", customer=soon)
    practice.book("03-04 10:00", customer=later)
    practice.visited(visitor)
    for kind in ("follow_up", "digest"):
        practice.routine(kind, "11:00")
    mark_as_restored(app)
    app.clock.now = practice.at("03-02 12:00")
    work(app)
    assert not practice.delivered
    assert [(run.status, run.reason) for run in practice.rows(Run)] == [("stopped", "restored")] * 2
    assert [chat.address.customer_id for chat in practice.rows(Chat, state="waiting")] == [soon, visitor]

    with app.transaction() as tx:
        (question,) = practice.sent(visitor)
        retry(tx, lock_chat(tx.session, question.chat_id), tx.session.merge(question))
    work(app)
    app.clock.now = practice.at("03-03 11:00")
    work(app)
    sent = [[each.status for each in practice.sent(one)] for one in (soon, later, visitor)]
    assert sent == [["failed"], ["sent"], ["sent"]]


def test_a_time_that_was_free_in_the_backup_is_not_offered_to_the_waitlist(app):
    practice = Practice(app, hours={"wed": "10:00-10:30"})
    taken, waiter = practice.book("03-03 10:00"), practice.writer()
    practice.wait(waiter, "03-03")
    practice.cancel(taken)
    mark_as_restored(app)
    work(app)
    assert not practice.sent(waiter)
    assert "waitlist" in practice.rows(Handoff, chat_id=practice.chat(waiter).id)[0].summary
