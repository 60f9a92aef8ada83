"""Jobs that kill their worker. Here a death is an exception that nothing catches."""

import uuid
from itertools import count

import pytest
from sqlalchemy import event, select

from bot.conversations.receive import IncomingFile
from bot.handlers import GIVE_UPS, HANDLERS
from bot.jobs.crashes import SUSPECT_AFTER, TRIALS, Crash, Suspects
from bot.library import uploads
from business.documents import list_documents
from tests.chatting import FAQ, PARKING, Customer, open_clinic
from tests.support import add_business

FATAL = SUSPECT_AFTER + TRIALS


class Death(BaseException):
    pass


def die(*_):
    raise Death


def new_worker(desk):
    suspects = Suspects(desk, GIVE_UPS)
    suspects.refresh()
    return suspects


def deaths_until_it_ends(desk, name, subject, handle, most=20):
    for deaths in range(most):
        try:
            new_worker(desk).run(name, subject, handle)
            return deaths
        except Death:
            worker = uuid.uuid4().hex
            for _each_survivor in range(2):
                new_worker(desk).note_crash(worker, [(name, subject)])
    return most


def crashes(desk):
    with desk.read() as session:
        return session.scalars(select(Crash)).all()


def test_an_ordinary_job_costs_no_query(desk):
    worker, statements, ran = new_worker(desk), [], []
    event.listen(desk.engine, "before_cursor_execute", lambda *arguments: statements.append(arguments[2]))
    worker.run("turn", 1, lambda *job: ran.append(job))
    assert (ran, statements) == ([("turn", 1)], [])


@pytest.mark.on_both_databases
def test_a_job_that_outlives_a_few_kills_starts_afresh(desk):
    ran = []
    for _twice in range(2):
        assert deaths_until_it_ends(desk, "read_calendar", 1, die, most=FATAL - 1) == FATAL - 1
        new_worker(desk).run("read_calendar", 1, lambda *job: ran.append(job))
    assert (len(ran), crashes(desk)) == (2, [])


@pytest.mark.on_both_databases
def test_a_chore_that_always_kills_rests_twice_as_long_each_time_until_it_works(desk, clock):
    assert deaths_until_it_ends(desk, "read_calendar", 1, die) == FATAL
    for hours in (1, 2, 4):
        clock.advance(hours=hours, minutes=-1)
        assert deaths_until_it_ends(desk, "read_calendar", 1, die) == 0
        clock.advance(minutes=2)
        assert deaths_until_it_ends(desk, "read_calendar", 1, die) == 1
    clock.advance(hours=9)
    new_worker(desk).run("read_calendar", 1, lambda *_: None)
    assert crashes(desk) == []


def test_giving_up_is_not_tried_for_ever_if_that_kills_too(desk, monkeypatch):
    monkeypatch.setitem(GIVE_UPS, "turn", die)
    assert deaths_until_it_ends(desk, "turn", 1, die) == FATAL + 1


def test_only_the_suspect_on_trial_is_blamed_and_other_jobs_are_not_held_up(desk, clock):
    def meanwhile(*_):
        assert not worker.run("turn", 2, note)
        assert worker.run("turn", 3, note)
        assert {crash.subject: crash.trials for crash in crashes(desk)} == {1: 1, 2: 0}
        clock.advance(minutes=2)  # as in a long crawl
        assert worker.run("turn", 2, note)

    def note(_name, subject):
        ran.append(subject)

    for worker_id in range(SUSPECT_AFTER):
        new_worker(desk).note_crash(str(worker_id), [("turn", 1), ("turn", 2)])
    worker, ran = new_worker(desk), []
    worker.run("turn", 1, meanwhile)
    assert (ran, crashes(desk)) == ([3, 2], [])


def test_a_file_that_kills_its_turn_goes_to_staff_and_the_text_beside_it_is_answered(
    bench, desk, monkeypatch
):
    monkeypatch.setattr("bot.conversations.attachments.transcribe", die)
    customer = Customer(bench, open_clinic(desk))
    customer.send("do you have parking?")
    customer.send("", kind="media", files=[IncomingFile("audio/ogg", data=b"OggS")])
    deaths = deaths_until_it_ends(desk, "turn", customer.chat_id, lambda name, on: HANDLERS[name](bench, on))
    assert (deaths, customer.reasons) == (FATAL, ["assistant_error"])
    assert PARKING in customer.wait()


@pytest.mark.parametrize(("kills", "reasons"), [(FATAL - 1, []), (100, ["assistant_error"])])
def test_a_message_is_not_blamed_for_a_crash_before_it_was_written(bench, desk, clock, kills, reasons):
    def handle(name, subject):
        if next(tries) < kills and not customer.reasons:
            raise Death
        HANDLERS[name](bench, subject)

    tries = count()
    customer = Customer(bench, open_clinic(desk))
    customer.send("hello")
    customer.wait()
    new_worker(desk).note_crash("a worker that died as that turn ended", [("turn", customer.chat_id)])
    clock.advance(seconds=10)
    customer.send("do you have parking?")

    assert deaths_until_it_ends(desk, "turn", customer.chat_id, handle) < 2 * FATAL
    assert customer.reasons == reasons


def test_an_upload_that_kills_its_reader_fails_and_the_others_are_read(desk, monkeypatch):
    embed_file, business = uploads.embed_file, add_business(desk)
    monkeypatch.setattr(
        uploads, "embed_file", lambda *given: die() if "m.csv" in given else embed_file(*given)
    )
    with desk.change() as change:
        for name in ("z.csv", "m.csv", "a.csv"):
            uploads.put_document(change, business, name, FAQ.encode())
    job = ("index_documents", business.id)
    assert deaths_until_it_ends(desk, *job, lambda _, on: uploads.index_documents(desk, on)) == FATAL
    with desk.read() as session:
        states = {document.name: document.status for document in list_documents(session, business.id)}
    assert states == {"a.csv": "ready", "m.csv": "failed", "z.csv": "ready"}
