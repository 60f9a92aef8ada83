"""A run that loses its permission, its worker or its turn."""

import os
import signal
import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from types import SimpleNamespace

import pytest
from sqlalchemy import event

from bot.channels.health import check_channels
from bot.channels.registry import open_channel
from bot.channels.sending import deliver, retry
from bot.channels.telegram.channel import Telegram
from bot.channels.whatsapp.twilio import templates
from bot.conversations import outbox
from bot.conversations.chats import lock_chat
from bot.conversations.messages import Message
from bot.conversations.receive import Incoming, receive
from bot.core.app import App
from bot.core.config import Config
from bot.core.database import connect
from bot.core.jobs.memory import MemoryQueue
from bot.handlers import NOTICE_RULES, review_notices
from bot.routines import manage
from bot.routines import run as running
from bot.routines.run import run_routine
from bot.routines.sweep import watch_routines
from bot.routines.tables import ReportCopy
from business.customers import Address
from tests.bot.routines.practice import link_telegram
from tests.forks import finish, fork
from tests.waiting import wait_until

ENDINGS = ["revoked", "paused", "owner_removed", "owner_demoted", "expired"]


def on_telegram(practice, telegram, how_many):
    customers = practice.visitors(how_many, channel="telegram")
    for customer_id in customers:
        practice.update(practice.rows(Address, customer_id=customer_id)[0], address=str(7000 + customer_id))
        telegram.inbound("hello", 7000 + customer_id)
    return customers


@pytest.mark.parametrize(
    ("database", "how"), [*(("sqlite", how) for how in ENDINGS), ("postgresql", "owner_removed")]
)
def test_a_run_that_loses_its_permission_halfway_sends_nothing_more(practice, app, how):
    customers, routine = practice.visitors(4), practice.routine("follow_up")
    steps = []

    def between_customers(lane):
        """The desk calls it after each commit that queued a message."""
        if lane == "sends" and len(steps) < 3:
            steps.append(lane)
            if len(steps) < 3:
                practice.work("deliver")
            else:  # the third is queued, and has not left
                practice.end(how, routine)

    app.queue.wake = between_customers
    practice.tick("03-01 10:00")
    assert practice.outcomes() == dict(zip(customers, ["messaged", "messaged", how], strict=False))
    assert [(run.status, run.reason) for run in practice.runs] == [("stopped", how)]
    practice.tick("03-02 10:00")
    assert len(practice.delivered) == 2


@pytest.mark.parametrize(("database", "how"), [("sqlite", "owner_removed"), ("postgresql", "revoked")])
def test_a_message_that_waits_for_a_retry_is_withdrawn_and_staff_cannot_send_it(practice, telegram, app, how):
    [maria], routine = on_telegram(practice, telegram, 1), practice.routine("follow_up")
    telegram.failures.append((429, "Too Many Requests", 60))
    practice.tick("03-01 10:00")
    assert practice.sent(maria)[0].due_at
    practice.end(how, routine)
    practice.tick("03-01 10:05")
    [message] = practice.sent(maria)
    with app.transaction() as tx:
        retry(tx, lock_chat(tx.session, message.chat_id), tx.session.get(Message, message.id))
    practice.work("deliver")
    assert (telegram.seen, practice.outcomes()) == ([], {maria: how})


@pytest.mark.parametrize("how", [None, "revoked", "deleted"])
def test_a_message_caught_by_the_quiet_hours_waits_for_the_morning_and_for_its_permission(practice, app, how):
    [maria], routine = practice.visitors(1), practice.routine("follow_up", "20:59")
    practice.tick("03-01 20:59", jobs=["run_routine"])
    practice.tick("03-01 21:01")
    chat_id = practice.chat(maria).id
    with app.transaction() as tx:
        outbox.send(tx, lock_chat(tx.session, chat_id), "A reply does not wait behind it.")
    practice.tick("03-02 07:59")
    assert [message.status for message in practice.sent(maria)] == ["held", "sent"]
    if how:
        practice.manage(manage.revoke if how == "revoked" else manage.delete, routine)
    practice.tick("03-02 08:00")
    assert practice.sent(maria)[0].status == ("failed" if how else "sent")


def test_messages_held_overnight_cost_the_sweep_no_query_each_and_no_write(practice, app):
    practice.visitors(10)
    practice.routine("follow_up", "20:59")
    practice.tick("03-01 20:59", jobs=["run_routine"])
    practice.tick("03-01 21:01")
    assert len(practice.rows(Message, status="held")) == 10
    statements = []
    event.listen(app.engine, "before_cursor_execute", lambda *given: statements.append(given[2]))
    review_notices(app, practice.business)
    watch_routines(app, practice.business)
    assert sum(one.startswith("SELECT") for one in statements) < 10 and "BEGIN IMMEDIATE" not in statements


def test_a_run_waits_while_the_assistant_is_paused(practice):
    practice.visitors(1)
    practice.routine("follow_up")
    practice.tick("03-01 10:00", jobs=[])
    practice.business = practice.update(practice.business, paused=True)
    practice.tick("03-01 10:05")
    assert (practice.runs[0].status, practice.delivered) == ("running", [])
    practice.business = practice.update(practice.business, paused=False)
    practice.tick("03-01 10:10")
    assert (practice.runs[0].status, len(practice.delivered)) == ("done", 1)


def test_the_facts_are_looked_at_again_before_a_message_leaves(practice):
    absent, withdrew, booked = practice.writer(), practice.lapsed(), practice.lapsed()
    visit = practice.visited(absent)
    practice.routine("follow_up")
    practice.routine("recall")
    practice.tick("03-01 10:00", jobs=["run_routine"])
    practice.update(visit, status="no_show")
    practice.consent(withdrew, "withdrawn")
    practice.book("03-05 10:00", customer=booked)
    practice.work("deliver")
    assert practice.delivered == []
    assert practice.outcomes(practice.runs[0]) == {absent: "no_show"}
    assert practice.outcomes(practice.runs[1]) == {withdrew: "no_consent", booked: "has_appointment"}


def writes(practice, whatsapp):
    form = whatsapp.inbound("hello")
    incoming = Incoming("whatsapp", whatsapp.customer, form["MessageSid"], "hello", answered=True)
    receive(practice.app, practice.business.id, incoming)
    return practice.rows(Address)[0].customer_id


def approve_templates(practice, whatsapp):
    templates.submit(open_channel(practice.app, practice.business, "whatsapp").client, ["en"], "Aurora")
    whatsapp.review_templates()
    practice.app.clock.advance(minutes=20)
    check_channels(practice.app, practice.business.id)


def test_outside_whatsapps_window_it_takes_an_approved_template(practice, whatsapp):
    whatsapp.customer = "whatsapp:+5511987650000"
    maria = writes(practice, whatsapp)
    practice.visited(maria, days=200)
    practice.consent(maria, "given")
    practice.routine("recall")
    practice.tick("03-03 10:00")
    assert (practice.outcomes(), practice.sent(maria)) == ({maria: "window_closed"}, [])
    approve_templates(practice, whatsapp)
    practice.tick("03-04 10:00")
    [seen] = whatsapp.seen
    assert list(seen.buttons) == ["Book an appointment", "Don't remind me"]
    assert whatsapp.contents[seen.template]["approval_requests"]["category"] == "MARKETING"


def test_a_recall_skips_a_us_number_which_no_marketing_template_reaches(practice, whatsapp):
    maria = writes(practice, whatsapp)
    practice.visited(maria, days=200)
    practice.consent(maria, "given")
    practice.routine("recall")
    approve_templates(practice, whatsapp)
    practice.tick("03-03 10:00")
    assert (practice.outcomes(), practice.sent(maria)) == ({maria: "window_closed"}, [])


@pytest.mark.parametrize("revoked", [False, True])
def test_a_message_held_for_whatsapps_window_still_needs_its_permission(practice, whatsapp, revoked):
    practice.visited(writes(practice, whatsapp))
    routine = practice.routine("follow_up", "08:30", days=["tue"])
    practice.tick("03-02 08:30", jobs=["run_routine"])
    practice.tick("03-02 09:30")
    assert len(practice.rows(Message, status="held")) == 1
    if revoked:
        practice.end("revoked", routine)
    approve_templates(practice, whatsapp)
    practice.work("deliver")
    assert len(whatsapp.seen) == (0 if revoked else 1)


def work_on_run(environment, clock, run_id, dies_at=None):
    """A worker, which dies after it has queued that many messages and before the last one commits."""
    config, queued = Config(environment), count(1)
    app = App(config, connect(config.database_url), MemoryQueue(), clock)

    @event.listens_for(Message, "after_insert")
    def die(*_):
        if next(queued) == dies_at:
            os.kill(os.getpid(), signal.SIGKILL)

    run_routine(SimpleNamespace(app=app), run_id)
    for job in list(app.queue.jobs):
        deliver(app, job.subject, NOTICE_RULES)


def test_a_run_that_is_killed_resumes_and_messages_nobody_twice(practice, telegram, environment, clock):
    customers = on_telegram(practice, telegram, 6)
    practice.routine("follow_up")
    practice.tick("03-01 10:00", jobs=[])
    practice.app.queue.jobs.clear()
    [run] = practice.runs
    finish(fork(work_on_run, environment, clock, run.id, 4), exit_code=-signal.SIGKILL)
    assert (practice.runs[0].status, len(practice.outcomes())) == ("running", 3)

    def take_the_second_message_in_silence(request):
        response = handle(request)
        return response if len(telegram.seen) < 2 else telegram.closing.wait() and None

    clock.advance(minutes=3)
    handle, telegram.handle = telegram.handle, take_the_second_message_in_silence
    worker = fork(work_on_run, environment, clock, run.id)
    wait_until(lambda: len(telegram.seen) == 2)
    worker.kill()
    finish(worker, exit_code=-signal.SIGKILL)
    telegram.handle = handle
    practice.tick("03-01 10:06")
    assert [run.status for run in practice.runs] == ["done"]
    assert sorted(seen.to for seen in telegram.seen) == [str(7000 + one) for one in customers]


def test_a_digest_that_breaks_off_reaches_the_rest_and_nobody_twice(practice, telegram, monkeypatch):
    team, send = link_telegram(practice, telegram, 4), Telegram.send_alert
    practice.routine("digest")

    def send_and_die(*given):
        key = send(*given)
        return sys.exit() if telegram.seen[1:] else key

    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(Telegram, "send_alert", send_and_die)
        practice.tick("03-01 10:00")
    practice.tick("03-01 10:03")
    assert [seen.to for seen in telegram.seen] == team
    assert [copy.outcome for copy in practice.rows(ReportCopy)] == ["sent", "unconfirmed", "sent", "sent"]


@pytest.mark.parametrize(("database", "leases_hold"), [("sqlite", True), ("postgresql", False)])
def test_workers_that_race_make_one_run_and_one_message_each(
    practice, telegram, clock, monkeypatch, leases_hold
):
    if not leases_hold:  # as when a worker stalls for longer than its lease, and then carries on
        monkeypatch.setattr(running, "hold_lease", lambda *_: True)
    team, _ = link_telegram(practice, telegram, 3), practice.visitors(8)
    practice.routine("follow_up", most_messages=6)
    practice.routine("digest")
    clock.now = practice.at("03-01 10:00")

    def work(_):
        watch_routines(practice.app, practice.business)
        for run in practice.runs:
            run_routine(practice.worker, run.id)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, range(4)))
    practice.work("deliver")
    assert [run.status for run in practice.runs] == ["done", "done"]
    assert len({message.chat_id for message in practice.delivered}) == len(practice.delivered) == 6
    assert sorted(seen.to for seen in telegram.seen) == team
