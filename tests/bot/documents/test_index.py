"""The questions share no word with their answers, so only a working index can find them."""

import shutil
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from types import SimpleNamespace

import pytest
from sqlalchemy import select

from bot.documents import DocumentSearch
from bot.documents import search as searching
from bot.documents.uploads import index_documents, put_document, watch_documents
from business.documents import Document, StoredPassage
from knowledge import index
from knowledge.passage_vectors import pack, unpack
from tests.end_to_end.servers import Chroma
from tests.support import add_business, run_jobs
from tests.waiting import PATIENCE

FAQ = "id,question,answer\nparking,Is there parking?,Behind the building.\npets,Are dogs allowed?,No.\n"


def best(library, business, question="tem estacionamento?"):
    return next((hit.passage.name for hit in library.search(business, question).hits), None)


def test_a_business_with_no_documents_knows_nothing(library, business):
    found = library.search(business, "is there parking?")
    assert (found.verdict, found.hits, found.choices) == ("none", [], [])


@pytest.mark.parametrize("shared_up_to", [0, 1000])
def test_one_business_never_sees_anothers(app, load, library, business, monkeypatch, shared_up_to):
    monkeypatch.setattr(index, "SHARED_UP_TO", shared_up_to)
    load({"faq.csv": FAQ})
    other = add_business(app, slug="other")
    with app.transaction() as tx:
        put_document(tx, other, "own.txt", b"Leave your car in the street.")
    index_documents(app, other.id)
    assert best(library, business) == "parking"
    assert [hit.passage.file for hit in library.search(other, "tem estacionamento?").hits] == ["own.txt"]
    assert library.passage(other, "parking") is None


def test_each_worker_has_its_own_folder_and_embeds_nothing_again(app, load, library, business, embedded):
    load({"faq.csv": FAQ})
    embedded.clear()
    assert best(library, business) == "parking"
    for _ in range(2):
        with closing(DocumentSearch(app)) as second:
            assert best(second, business) == "parking"
    assert sorted(path.name for path in (app.config.data / "index").glob("*/")) == ["1", "2"]
    assert embedded == []


@pytest.mark.parametrize("damage", ["delete", "garble"])
def test_a_damaged_index_heals(app, load, business, damage):
    load({"faq.csv": FAQ})
    with closing(DocumentSearch(app)) as library:
        library.search(business, "parking")
    if damage == "delete":
        shutil.rmtree(app.config.data / "index")
    else:
        (app.config.data / "index" / "1" / "chroma.sqlite3").write_bytes(b"not a database" * 100)
    with closing(DocumentSearch(app)) as library:
        assert best(library, business) == "parking"


def test_an_index_deleted_under_a_running_worker_heals(app, load, library, business):
    load({"faq.csv": FAQ})
    best(library, business)
    shutil.rmtree(app.config.data / "index")
    load({"faq.csv": FAQ + "kids,Do you see children?,Yes.\n"})
    assert best(library, business, "atendem crianças?") == "kids"


def test_threads_search_while_documents_change(load, library, business):
    load({"faq.csv": FAQ})
    with ThreadPoolExecutor(4) as threads:
        searches = [threads.submit(best, library, business) for _ in range(24)]
        for number in range(3):
            load({"note.txt": f"We have {number + 2} chairs."})
        assert {search.result() for search in searches} == {"parking"}


def test_vectors_of_an_earlier_format_answer_until_a_job_replaces_them(app, load, business, embedded, worker):
    load({"faq.csv": FAQ, "note.txt": "We sell gift cards at reception. Members only. They last a year."})
    with app.transaction() as tx:
        for document in tx.session.scalars(select(Document)):
            document.recipe = "1" + document.recipe[1:]
        for passage in tx.session.scalars(select(StoredPassage)):
            passage.fingerprint = passage.fingerprint[::-1]
            if not passage.questions:
                passage.vectors = pack(unpack(passage.vectors)[:1])
    embedded.clear()
    with closing(DocumentSearch(app)) as library:
        assert best(library, business) == "parking"
        assert "gift cards" in library.search(business, "do you sell gift cards?").quote
        assert not any("park" in text.lower() for text in embedded)
        watch_documents(app, business)
        run_jobs(worker)
        assert any("park" in text.lower() for text in embedded)
        assert best(library, business) == "parking"


def test_a_renamed_business_keeps_its_knowledge(app, load, library, business):
    load({"faq.csv": FAQ})
    best(library, business)
    assert best(library, add_business(app, name="Borealis")) == "parking"


@pytest.fixture
def chroma(tmp_path, environment):
    with Chroma(tmp_path / "chroma") as server:
        environment["CHROMA_URL"] = server.url
        yield server


def test_workers_share_a_server_and_go_by_words_while_it_hangs(chroma, app, load, business, monkeypatch):
    monkeypatch.setattr(searching, "SERVER_REST_SECONDS", PATIENCE)
    load({"faq.csv": FAQ})
    with closing(DocumentSearch(app)) as one, closing(DocumentSearch(app)) as other:
        assert best(one, business) == best(other, business) == "parking"
        assert not (app.config.data / "index").exists()
        chroma.process.send_signal(signal.SIGSTOP)
        with monkeypatch.context() as patch:  # the time limit is short only while the server hangs
            patch.setattr(index, "SERVER_SECONDS", 1)
            assert best(one, business, "is there parking?") == "parking"
        with monkeypatch.context() as patch:  # the next customers do not wait for it again
            patch.setattr(index.Index, "_connect", lambda _index: pytest.fail("It was asked again."))
            assert best(one, business, "any parking?") == "parking"
        chroma.process.send_signal(signal.SIGCONT)
        later = time.monotonic() + searching.SERVER_REST_SECONDS
        monkeypatch.setattr(searching, "time", SimpleNamespace(monotonic=lambda: later))
        assert best(one, business) == "parking"


def test_workers_outlive_a_server_that_is_restarted_emptied_or_away(chroma, app, load, business, monkeypatch):
    monkeypatch.setattr(searching, "SERVER_REST_SECONDS", 0)
    load({"faq.csv": FAQ})
    with closing(DocumentSearch(app)) as one, closing(DocumentSearch(app)) as other:
        assert best(one, business) == best(other, business) == "parking"
        with chroma.stopped(emptied=True):
            pass
        assert best(one, business) == best(other, business) == "parking"

        with chroma.stopped(), closing(DocumentSearch(app)) as newcomer:
            newcomer.warm_up()
            load({"faq.csv": FAQ + "card,Can I pay by card?,Yes.\n"})
            assert best(one, business, "can I pay by card?") == best(newcomer, business, "by card?") == "card"
        assert best(one, business, "aceitam cartão?") == best(other, business, "aceitam cartão?") == "card"
