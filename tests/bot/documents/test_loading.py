import pytest

from bot.core.jobs.job import Job
from bot.documents.folders import overwritten_edits
from bot.documents.reindex import read_again
from bot.documents.uploads import index_documents, put_document, remove_document
from bot.documents.warnings import warnings_about
from business.documents import find_document, list_documents
from business.errors import UserError
from knowledge.passage_vectors import Encoder
from knowledge.readers import MAX_FILE_BYTES
from tests.knowledge.readers.files import pdf, picture

FREE, PAID = "Parking is free behind the building.", "Parking costs $5 an hour."
FAQ = "id,question,answer\npets,Can I bring my dog?,Guide dogs only.\nwifi,Is there wifi?,Yes.\n"


@pytest.fixture
def put(app, business):
    def put(name, text):
        with app.transaction() as tx:
            put_document(tx, business, name, text.encode())

    return put


@pytest.fixture
def remove(app, business):
    def remove(name):
        with app.transaction() as tx:
            remove_document(tx, business, name)

    return remove


@pytest.fixture
def statuses(app, business):
    def statuses():
        with app.read() as session:
            return {document.name: document.status for document in list_documents(session, business.id)}

    return statuses


@pytest.mark.on_both_databases
def test_the_next_search_sees_a_load_and_never_the_old_text(load, quoted):
    assert load({"visit/parking.txt": FREE, ".DS_Store": "x"}).added == ["visit/parking.txt"]
    assert quoted("where do I park?") == [FREE]
    assert load({"visit/parking.txt": PAID}).changed == ["visit/parking.txt"]
    assert quoted("where do I park?") == [PAID]
    assert load({"visit/parking.txt": None}).removed == ["visit/parking.txt"]
    assert quoted("where do I park?") == []


def test_only_new_words_are_embedded(load, embedded):
    load({"faq.csv": FAQ})
    embedded.clear()
    assert load().unchanged == ["faq.csv"]
    load({"faq.csv": None, "questions.csv": FAQ})
    assert embedded == []
    load({"questions.csv": FAQ.replace("Yes.", "No.")})
    assert embedded == ["Is there wifi? No.", "Is there wifi?"]


def test_a_failed_file_keeps_its_earlier_version_and_the_others_load(load, quoted, statuses, folder):
    load({"parking.txt": FREE})
    (folder / "knowledge" / "link.md").symlink_to(folder / "gone.md")
    report = load({"parking.txt": "", "faq.csv": FAQ})
    assert report.added == ["faq.csv"]
    assert "empty" in report.failures["parking.txt"]
    assert "links to one that is gone" in report.failures["link.md"]
    assert quoted("where do I park?")[0] == FREE
    assert statuses()["parking.txt"] == "failed"

    (folder / "knowledge" / "link.md").unlink()
    assert not load({"parking.txt": FREE}).failures
    assert statuses() == {"faq.csv": "ready", "parking.txt": "ready"}


def test_scanned_pages_and_prices_that_disagree_are_warned_of(app, business, load, folder):
    (folder / "knowledge" / "guide.pdf").write_bytes(pdf([(60, 300, "Hello there.")], picture))
    load(
        {
            "new.csv": "Item;Price\nCleaning;90,00 €\nWhitening;$260\nCrown;$1,250\nFloss;$3\nFloss;$5",
            "old.md": "- crown: $1.100,5\n- Floss: $5\n# Cleaning\nA missed one costs $40.",
        }
    )
    load()
    with app.read() as session:
        assert [warning.rsplit(". ", 1)[0] for warning in warnings_about(session, business)] == [
            "guide.pdf: page 2 holds a picture",
            '"Whitening" has different prices: 250.00 in business.toml, 260.00 in new.csv',
            '"Crown" has different prices: 1250.00 in new.csv, 1100.50 in old.md',
        ]


def test_the_folder_may_be_capitalised(load, folder):
    load({"parking.txt": FREE})
    (folder / "knowledge").rename(folder / "Knowledge")
    assert load().unchanged == ["parking.txt"]


def test_progress_rises_to_the_end(load):
    shares = []
    load({"faq.csv": FAQ, "parking.txt": FREE}, progress=lambda name, share: shares.append(share))
    assert shares == [0, 0.5, 0.5, 1]


def test_two_files_may_use_one_id(load, library, business):
    load({"a.csv": FAQ, "b.csv": "id,question,answer\npets,Do you sell toothbrushes?,At the desk.\n"})
    for question, answer in [("can my dog come?", "Guide dogs only."), ("toothbrushes?", "At the desk.")]:
        name = library.search(business, question).hits[0].passage.name
        assert library.passage(business, name).text == answer
    assert library.passage(business, "unknown") is None


@pytest.mark.on_both_databases
def test_an_upload_answers_once_its_job_has_run(app, business, put, remove, quoted, statuses):
    put("parking.txt", FREE)
    assert list(app.queue.jobs) == [Job("index_documents", business.id)]
    assert (statuses(), quoted("parking?")) == ({"parking.txt": "pending"}, [])
    index_documents(app, business.id)
    assert (statuses(), quoted("parking?")) == ({"parking.txt": "ready"}, [FREE])
    remove("parking.txt")
    assert (statuses(), quoted("parking?")) == ({}, [])
    with pytest.raises(UserError, match="no document"):
        remove("parking.txt")


def test_a_bad_upload_says_why_and_loses_neither_version(app, business, load, put, quoted):
    load({"parking.txt": FREE})
    put("parking.txt", " ")
    index_documents(app, business.id)
    with app.read() as session:
        document = find_document(session, business.id, "parking.txt")
        assert (document.status, document.data, document.content) == ("failed", FREE.encode(), b" ")
    assert "empty" in document.error
    assert quoted("parking?") == [FREE]


def test_an_edit_made_while_embedding_is_not_lost(app, business, put, quoted, monkeypatch):
    put("parking.txt", FREE)
    encode = Encoder.encode
    with monkeypatch.context() as patch:
        patch.setattr(Encoder, "encode", lambda self, texts: put("parking.txt", PAID) or encode(self, texts))
        index_documents(app, business.id)
    index_documents(app, business.id)
    assert quoted("parking?") == [PAID]


@pytest.mark.parametrize("name", ["", "../a.txt", "/a.txt", "C:\\a.txt", ".a.txt", "a\n.txt", "a" * 300])
def test_a_name_must_fit_inside_a_folder(put, name):
    with pytest.raises(UserError, match="name"):
        put(name, FREE)


def test_an_upload_over_the_limit_is_refused(put):
    with pytest.raises(UserError, match="limit of 50 MB"):
        put("big.txt", "a" * (MAX_FILE_BYTES + 1))


def test_a_load_undoes_dashboard_changes_only_by_force(
    app, business, folder, load, put, remove, statuses, quoted
):
    load({"parking.txt": FREE, "faq.csv": FAQ})
    put("parking.txt", PAID)
    put("own.txt", "We speak Italian.")
    remove("faq.csv")
    index_documents(app, business.id)
    with app.read() as session:
        assert overwritten_edits(session, business.id, folder) == ["faq.csv", "parking.txt"]
    with pytest.raises(UserError, match="--force"):
        load({"new.txt": "We sell floss."})
    assert statuses().keys() == {"own.txt", "parking.txt"}

    load(force=True)
    assert statuses().keys() == {"faq.csv", "new.txt", "own.txt", "parking.txt"}
    assert quoted("parking?")[0] == FREE


def test_a_folder_that_holds_the_edits_needs_no_force(load, put, remove, quoted, statuses):
    load({"parking.txt": FREE, "faq.csv": FAQ})
    put("parking.txt", PAID)
    remove("faq.csv")
    load({"parking.txt": PAID, "faq.csv": None})
    assert (statuses(), quoted("parking?")) == ({"parking.txt": "ready"}, [PAID])


def test_reindex_reads_the_stored_files_again(app, business, load, folder, quoted):
    load({"parking.txt": FREE})
    (folder / "knowledge" / "parking.txt").unlink()
    assert read_again(app, business.id).changed == ["parking.txt"]
    assert quoted("parking?") == [FREE]
