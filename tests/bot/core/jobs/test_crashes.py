"""Jobs that kill their worker. Here a death is an exception that nothing catches."""

import uuid
from itertools import count

import pytest
from sqlalchemy import select, update

from bot.conversations.messages import Message
from bot.conversations.receive import IncomingFile
from bot.core.jobs.crashes import SUSPECT_AFTER, TRIALS, Crash, Suspects
from bot.documents import uploads
from bot.handlers import GIVE_UPS, HANDLERS
from business.documents import Document, list_documents
from tests.chatting import FAQ, PARKING, Customer, open_clinic
from tests.support import add_business

FATAL = SUSPECT_AFTER + TRIALS


class Death(BaseException):
    pass


def die(*_):
    raise Death


def new_worker(app):
    return Suspects(app, GIVE_UPS)


def deaths_until_it_ends(app, name, subject, handle, most=20):
    for deaths in range(most):
        try:
            new_worker(app).run(name, subject, handle)
            return deaths
        except Death:
            worker = uuid.uuid4().hex
            for _each_survivor in range(2):
                new_worker(app).note_crash(worker, [(name, subject)])
    return most


def crashes(app):
    with app.read() as session:
        return session.scalars(select(Crash)).all()


@pytest.mark.on_both_databases
@pytest.mark.parametrize("name", ["turn", "deliver", "index_documents", "read_calendar"])
def test_a_crash_that_another_worker_counted_is_forgotten_when_the_job_ends(app, name):
    worker, ran = new_worker(app), []
    for dead in range(2 * FATAL):
        new_worker(app).note_crash(str(dead), [(name, 1)])
        worker.run(name, 1, lambda *job: ran.append(job))
        assert crashes(app) == []
    assert len(ran) == 2 * FATAL


@pytest.mark.on_both_databases
def test_a_job_that_outlives_a_few_kills_starts_afresh(app):
    ran = []
    for _twice in range(2):
        assert deaths_until_it_ends(app, "read_calendar", 1, die, most=FATAL - 1) == FATAL - 1
        new_worker(app).run("read_calendar", 1, lambda *job: ran.append(job))
    assert (len(ran), crashes(app)) == (2, [])


@pytest.mark.on_both_databases
def test_a_chore_that_always_kills_rests_twice_as_long_each_time_until_it_works(app, clock):
    assert deaths_until_it_ends(app, "read_calendar", 1, die) == FATAL
    for hours in (1, 2, 4):
        clock.advance(hours=hours, minutes=-1)
        assert deaths_until_it_ends(app, "read_calendar", 1, die) == 0
        clock.advance(minutes=2)
        assert deaths_until_it_ends(app, "read_calendar", 1, die) == 1
    clock.advance(hours=9)
    new_worker(app).run("read_calendar", 1, lambda *_: None)
    assert crashes(app) == []


def test_giving_up_is_not_tried_for_ever_if_that_kills_too(app, monkeypatch):
    monkeypatch.setitem(GIVE_UPS, "turn", die)
    assert deaths_until_it_ends(app, "turn", 1, die) == FATAL + 1


def test_only_the_suspect_on_trial_is_blamed_and_other_jobs_are_not_held_up(app, clock):
    def meanwhile(*_):
        assert not worker.run("turn", 2, note)
        assert worker.run("turn", 3, note)
        assert {crash.subject: crash.trials for crash in crashes(app)} == {1: 1, 2: 0}
        clock.advance(minutes=2)  # as in a long crawl
        assert worker.run("turn", 2, note)

    def note(_name, subject):
        ran.append(subject)

    for worker_id in range(SUSPECT_AFTER):
        new_worker(app).note_crash(str(worker_id), [("turn", 1), ("turn", 2)])
    worker, ran = new_worker(app), []
    worker.run("turn", 1, meanwhile)
    assert (ran, crashes(app)) == ([3, 2], [])


def test_a_file_that_kills_its_turn_goes_to_staff_and_the_text_beside_it_is_answered(
    worker, app, monkeypatch
):
    monkeypatch.setattr("bot.channels.media.attachments.transcribe", die)
    customer = Customer(worker, open_clinic(app))
    customer.send("do you have parking?")
    customer.send("", kind="media", files=[IncomingFile("audio/ogg", data=b"OggS")])
    deaths = deaths_until_it_ends(app, "turn", customer.chat_id, lambda name, on: HANDLERS[name](worker, on))
    assert (deaths, customer.reasons) == (FATAL, ["assistant_error"])
    assert PARKING in customer.wait()


@pytest.mark.parametrize(("kills", "reasons"), [(FATAL - 1, []), (100, ["assistant_error"])])
def test_a_message_is_not_blamed_for_a_crash_before_it_was_written(worker, app, clock, kills, reasons):
    def handle(name, subject):
        if next(tries) < kills and not customer.reasons:
            raise Death
        HANDLERS[name](worker, subject)

    tries = count()
    customer = Customer(worker, open_clinic(app))
    customer.send("hello")
    customer.wait()
    new_worker(app).note_crash("a worker that died as that turn ended", [("turn", customer.chat_id)])
    clock.advance(seconds=10)
    customer.send("do you have parking?")

    assert deaths_until_it_ends(app, "turn", customer.chat_id, handle) < 2 * FATAL
    assert customer.reasons == reasons


def test_an_upload_that_kills_its_reader_fails_and_the_others_are_read(app, monkeypatch):
    embed_file, business = uploads.embed_file, add_business(app)
    monkeypatch.setattr(
        uploads, "embed_file", lambda *given: die() if "m.csv" in given else embed_file(*given)
    )
    with app.transaction() as tx:
        for name in ("z.csv", "m.csv", "a.csv"):
            uploads.put_document(tx, business, name, FAQ.encode())
    job = ("index_documents", business.id)
    assert deaths_until_it_ends(app, *job, lambda _, on: uploads.index_documents(app, on)) == FATAL
    with app.read() as session:
        states = {document.name: document.status for document in list_documents(session, business.id)}
    assert states == {"a.csv": "ready", "m.csv": "failed", "z.csv": "ready"}


def test_a_reply_and_an_upload_are_not_given_up_for_crashes_before_they_existed(worker, app, clock):
    customer, first_crash = Customer(worker, open_clinic(app)), clock()
    clock.advance(seconds=10)
    customer.send("do you have parking?")
    HANDLERS["turn"](worker, customer.chat_id)
    with app.transaction() as tx:
        uploads.put_document(tx, customer.business, "new.csv", FAQ.encode())

    def after_giving_up(since):
        GIVE_UPS["deliver"](app, customer.chat_id, since)
        GIVE_UPS["index_documents"](app, customer.business.id, since)
        return customer.reasons, customer.rows(Document, name="new.csv")[0].status

    with app.transaction() as tx:  # as on a channel that sends through a provider
        tx.session.execute(update(Message).filter_by(direction="out").values(status="queued"))
    assert after_giving_up(first_crash) == ([], "pending")
    assert after_giving_up(clock()) == (["delivery_failed"], "failed")
