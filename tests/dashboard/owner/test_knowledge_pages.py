from io import BytesIO

import pytest
from sqlalchemy import func, select

from bot.conversations.chats import Chat
from bot.core.jobs.job import Job
from bot.documents.faq import all_answers
from business.documents import Document, Website
from tests.dashboard.owner.support import OpenForm, documents_of, entry_path, save, stored, upload
from tests.dashboard.support import text_of
from tests.support import run_jobs

PARKING = b"# Parking\n\nThere is free parking behind the clinic, off Alder Street.\n"


def answers_of(app, business):
    with app.read() as session:
        return [(answer.questions, answer.text) for _, answer in all_answers(session, business)]


def tried(owner, worker, question):
    address = owner.post("/knowledge/try", data={"question": question}).location
    assert "data-pending" in owner.get(address).text
    run_jobs(worker, ["requests"])
    return text_of(owner.get(address))


def test_a_document_is_uploaded_read_shown_downloaded_and_deleted(app, business, owner, worker):
    files = [(BytesIO(PARKING), "Files/guide.md"), (BytesIO(b"old"), "prices.doc")]
    assert "Being read" in text_of(
        owner.post("/knowledge/upload", data={"files": files}, follow_redirects=True)
    )
    run_jobs(worker)
    listing = text_of(owner.get("/knowledge"))
    assert "guide.md 1 passage" in listing
    assert "prices.doc .doc files cannot be read" in listing

    path = f"/knowledge/documents/{documents_of(app, business)['guide.md'].id}"
    assert "Alder Street" in text_of(owner.get(path))
    download = owner.get(f"{path}/download")
    assert (download.data, download.headers["Content-Disposition"][:10]) == (PARKING, "attachment")
    assert "Quoted" in tried(owner, worker, "Is there parking?")
    owner.post(f"{path}/delete")
    assert "Alder Street" not in tried(owner, worker, "Is there parking?")


@pytest.mark.on_both_databases
def test_trying_a_question_shows_the_reply_and_leaves_no_chat(app, business, owner, worker):
    assert "Cleaning: $90.00" in tried(owner, worker, "How much is a cleaning?")
    assert "No answer found" in tried(owner, worker, "Do you sell gift cards?")
    assert "Emergency" in tried(owner, worker, "I can't breathe")
    assert "Have a whole conversation" in tried(owner, worker, "Book a cleaning tomorrow at 3pm")
    assert "Have a whole conversation" in tried(owner, worker, "Cancel my appointment")
    with app.read() as session:
        assert session.scalar(select(func.count(Chat.id))) == 0


def test_a_written_document_replaces_no_other_and_no_newer_edit(app, business, owner):
    save(owner, "/knowledge/write", title="Rules: 1/2", text="No smoking.")
    assert OpenForm(owner, "/knowledge/write").send(title="Rules: 1/2", text="Mine").values["text"] == "Mine"

    path = f"/knowledge/documents/{documents_of(app, business)['Rules- 1-2.md'].id}"
    left_open = OpenForm(owner, f"{path}/edit")
    save(owner, f"{path}/edit", text="No dogs.")
    asked = left_open.send(text="No cats.")
    assert (asked.values["text"], owner.get(f"{path}/download").data) == ("No cats.", b"No dogs.")
    assert asked.send() is None
    assert owner.get(f"{path}/download").data == b"No cats."


def test_an_uploaded_faqs_entries_are_edited_one_at_a_time(app, business, owner):
    faq = "Pergunta;Resposta\nTem café?;Sim, grátis.\nTem wifi?;Não.\nAceita pix?;Sim.\n"
    upload(owner, "faq.csv", faq.encode("cp1252"))
    path = f"/knowledge/documents/{documents_of(app, business)['faq.csv'].id}/answer"
    left_open = OpenForm(owner, f"{path}?id=aceita-pix")
    save(owner, f"{path}?id=tem-wifi", questions="Tem wifi?\r\nTem internet?", answer="Agora sim.")
    owner.post(f"{path}/delete?id=aceita-pix")
    kept = [(("Tem café?",), "Sim, grátis."), (("Tem wifi?", "Tem internet?"), "Agora sim.")]
    assert answers_of(app, business) == kept
    assert "Tem café?" not in text_of(owner.get("/knowledge/answers?q=internet"))

    assert left_open.send(answer="Sim, na recepção.").send() is None
    assert (("Aceita pix?",), "Sim, na recepção.") in answers_of(app, business)


def test_a_table_with_columns_of_its_own_is_never_rewritten(app, business, owner):
    table = b"question,answer,checked by\nDo you have wifi?,Yes.,Ana\n"
    upload(owner, "answers.csv", table)
    save(owner, "/knowledge/answers/new", questions="Dogs?", answer="No.")
    documents = documents_of(app, business)
    assert owner.get(f"/knowledge/documents/{documents['answers.csv'].id}/download").data == table
    assert answers_of(app, business) == [(("Dogs?",), "No.")]


def test_an_answer_is_kept_as_it_was_typed(app, business, owner):
    texts = ["=1+1", '"Quoted", with; commas', "- one\n- two\n\nThree", "1,250", "answer", "🙂", "a\\b|c"]
    for number, text in enumerate(texts):
        save(owner, "/knowledge/answers/new", questions=f"+{number} for me", answer=text)
    assert answers_of(app, business) == [((f"+{n} for me",), text) for n, text in enumerate(texts)]


def test_a_question_gets_one_answer(app, business, owner):
    for _twice in range(2):
        save(owner, "/knowledge/answers/new", questions="Do you have wifi?", answer="Yes.")
    refused = OpenForm(owner, "/knowledge/answers/new").send(questions="do you have WIFI", answer="No.")
    assert (refused.values["answer"], answers_of(app, business)) == (
        "No.",
        [(("Do you have wifi?",), "Yes.")],
    )


def test_websites_are_added_for_a_worker_to_read_and_removed_at_once(app, business, owner):
    url = "https://aurora.example"
    refused = owner.post("/knowledge/websites/add", data={"url": "my site"})
    assert (refused.status_code, 'value="my site"' in refused.text) == (422, True)
    owner.post("/knowledge/websites/add", data={"url": "aurora.example"})
    assert stored(app, business).settings.knowledge.websites == [url]
    assert list(app.queue.jobs) == [Job("refresh_websites", business.id)]

    upload(owner, "guide.md", PARKING)
    with app.transaction() as tx:
        page = {"name": f"{url}/about", "origin": "website", "status": "ready", "website": url}
        tx.session.add(Document(business_id=business.id, updated_at=tx.now, **page))
        tx.session.add(Website(business_id=business.id, url=url, crawled_at=tx.now, error="It is down."))
    assert "It is down." in text_of(owner.get("/knowledge/websites"))
    owner.post("/knowledge/websites/refresh", data={"url": url})
    assert "Being read" in text_of(owner.get("/knowledge/websites"))
    owner.post("/knowledge/websites/remove", data={"url": url})
    assert list(documents_of(app, business)) == ["guide.md"]


def test_why_a_file_was_refused_is_said_in_the_owners_language(owner, worker):
    refused = {
        ("prices.doc", b"old"): "Esse tipo de arquivo não pode ser lido.",
        ("leaflet.pdf", b"%PDF-1.4 junk"): "O arquivo está danificado",
        ("blank.txt", b" "): "Não contém texto.",
        ("faq.csv", b"question,answer\nParking?,Yes\nDogs?,\n"): "Há algo a corrigir na tabela.",
    }
    for file in refused:
        upload(owner, *file)
    run_jobs(worker)
    listing = text_of(owner.get("/knowledge", headers={"Accept-Language": "pt"}))
    assert [name for (name, _), why in refused.items() if f"{name} {why}" not in listing] == []


def test_changing_a_price_that_a_document_also_gives_is_pointed_out(app, business, owner, worker):
    upload(owner, "prices.csv", b"service,price\nCleaning,$90.00\n")
    run_jobs(worker)
    assert "disagree" not in text_of(owner.get("/knowledge"))
    save(owner, entry_path(app, business, "service", "cleaning"), price="95")
    assert "A document gives another price" in text_of(owner.get("/settings/services"))
    assert "Cleaning · Settings: $95.00 · prices.csv: $90.00" in text_of(owner.get("/knowledge"))
