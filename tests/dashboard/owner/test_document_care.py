"""What customers get from a document is the owner's choice, and no upload or load loses anything."""

from io import BytesIO

import pytest
from lxml import html
from PIL import Image
from sqlalchemy import func, select, update

from bot.admin.dump import write_folder
from bot.admin.setup.business_folder import load_business
from bot.documents.folders import load_folder
from bot.documents.store import embed_passages, replace_passages
from bot.documents.uploads import watch_documents
from bot.documents.warnings import warnings_about
from bot.documents.websites import refresh_websites
from business.documents import Document, DocumentVersion, Scan, digest_of
from knowledge.passages import Passage
from knowledge.readers import ocr
from tests.dashboard.owner.support import OpenForm, documents_of, save, upload
from tests.dashboard.support import text_of
from tests.knowledge.readers.files import encoded, pdf, photo, saved, scanned, workbook
from tests.standins.server import HttpResponse, Standin
from tests.support import add_business, run_jobs

PRICES = b"Item,Price,Our cost,Brand\nRetainer,$200,$47,Essix\nMouthguard,$120,$31,Opro\n"
PHOTO = photo(("Item", "Price", "Our cost"), ("Retainer", "$200", "$47"), ("Mouthguard", "$120", "$31"))


@pytest.fixture
def small_pages(monkeypatch):
    """Recognising a PDF's page at full size takes seconds, so only one test does."""
    monkeypatch.setattr("knowledge.readers.pictures.LONGEST_SIDE", 1000)


@pytest.fixture
def known(worker, business):
    """All that the search gives to a reply, a button or a prompt."""

    def known(question="How much is a retainer?", business=business):
        hits = worker.library.search(business, question).hits
        return "\n".join(f"{hit.passage.heading} {hit.passage.text}" for hit in hits)

    return known


@pytest.fixture
def path(app, business):
    return lambda name: f"/knowledge/documents/{documents_of(app, business)[name].id}"


@pytest.fixture
def press(owner, worker):
    """Press the first button of this label on a page, and let the worker finish."""

    def press(page, label):
        tree = html.fromstring(owner.get(page).text)
        form = tree.xpath(f"//form[button[normalize-space() = '{label}']]")[0]
        assert owner.post(form.action, data=dict(form.form_values())).status_code == 303
        run_jobs(worker)

    return press


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "shop" / "knowledge").mkdir(parents=True)
    return tmp_path / "shop"


def share(owner, page, *columns):
    form = OpenForm(owner, page)
    ticked = [field for field in form.values.getlist("shown") if field.partition("/")[2] in columns]
    assert form.send(shared=ticked) is None


def replace(owner, page, name, data):
    assert owner.post(f"{page}/replace", data={"file": (BytesIO(data), name)}).status_code == 303


@pytest.mark.on_both_databases
def test_the_owner_chooses_the_columns_and_the_choice_outlives_the_file(owner, worker, path, known):
    upload(owner, "prices.csv", PRICES)
    run_jobs(worker)
    assert ("Essix" in known(), "$47" in known()) == (True, False)
    assert "Withheld from customers: Our cost" in text_of(owner.get("/knowledge"))

    share(owner, path("prices.csv"), "item", "price", "our cost")
    assert ("Essix" in known(), "$47" in known()) == (False, True)  # though no job has run

    rows = ["BRAND", "Item", "Price", "Our cost", "Margin"], ["Essix", "Retainer", "$210", "$48", "77%"]
    replace(owner, path("prices.csv"), "new.xlsx", saved(workbook(["Prices for 2028"], *rows)))
    assert "$200" in known()
    run_jobs(worker)
    assert known() == "Prices for 2028 > Retainer Item: Retainer\nPrice: $210\nOur cost: $48"

    upload(owner, "copy.csv", PRICES)
    run_jobs(worker)
    assert "Essix" not in known()


def test_a_column_is_withheld_by_what_its_name_or_its_notes_mean(owner, worker, known):
    table = "Item,Price,Comprado de,Team memo,Downtime,Remarks,Misc\n"
    table += "Retainer,$200,Acme,Slow,None,We lose money on these,Never give Bob a discount"
    upload(owner, "a.csv", table.encode())
    upload(
        owner,
        "b.csv",
        b"Item,Price,Who we get it from,Notes\nRetainer case,$9,Acme,Includes a cleaning cloth",
    )
    run_jobs(worker)
    assert sorted(known().splitlines()) == [
        "Downtime: None",
        "Notes: Includes a cleaning cloth",
        "Price: $200",
        "Price: $9",
        "Retainer Item: Retainer",
        "Retainer case Item: Retainer case",
    ]


def test_an_faqs_other_columns_are_sent_only_by_choice(owner, worker, path, known):
    upload(owner, "faq.csv", b"question,answer,floor\nDo you have wifi?,Yes.,Second\n")
    run_jobs(worker)
    assert known("wifi?").strip() == "Yes."
    share(owner, path("faq.csv"), "floor")
    assert known("wifi?").strip() == "Yes.\nfloor: Second"


def test_decisions_survive_a_load_and_a_dump_into_another_business(
    app, business, owner, worker, path, known, folder
):
    (folder / "knowledge" / "prices.csv").write_bytes(PRICES)
    (folder / "knowledge" / "door.png").write_bytes(encoded(photo(["Parking is free"]), "PNG"))
    load_folder(app, business.id, folder)
    run_jobs(worker)
    share(owner, path("prices.csv"), "item", "price")
    save(owner, f"{path('door.png')}/text")
    run_jobs(worker)
    (folder / "knowledge" / "prices.csv").write_bytes(PRICES.replace(b"200", b"205"))
    report = load_folder(app, business.id, folder)
    assert (report.changed, report.unchanged) == (["prices.csv"], ["door.png"])

    with app.read() as session:
        write_folder(session, business, copy := folder.parent / "copy")
    settings = copy / "business.toml"
    settings.write_text(settings.read_text().replace(f'"{business.slug}"', '"other"'))
    for each in (business, load_business(app, copy)[0]):
        assert ("$205" in known(business=each), "Essix" in known(business=each)) == (True, False)
        assert "Parking is free" in known("parking?", each)


@pytest.mark.parametrize("name", ["prices.csv", "https://aurora.example/prices"])
def test_passages_stored_by_an_earlier_version_lose_their_internal_columns(app, business, known, name):
    row = "Supplier: Acme\nItem: Retainer\nPrice: $200\nOur cost: $47\nInternal notes: Slow\nreally slow"
    old = embed_passages(app, business.id, [Passage(f"{name}#1", name, row, heading="Acme")])
    source = (
        {"website": "https://aurora.example"}
        if "://" in name
        else {"data": PRICES, "digest": digest_of(PRICES)}
    )
    with app.transaction() as tx:
        about = {"name": name, "origin": "folder", "status": "ready", "updated_at": tx.now}
        replace_passages(tx, Document(business_id=business.id, outdated=True, **about, **source), old)
    assert "Price: $200" in known()
    assert [word for word in ("Acme", "$47", "slow") if word in known()] == []


@pytest.mark.parametrize("name", ["answers.csv", "Answers.CSV"])
def test_an_upload_named_like_the_taught_answers_is_kept_beside_them(
    app, business, owner, worker, known, name
):
    save(owner, "/knowledge/answers/new", questions="Can I bring my dog?", answer="Guide dogs only.")
    for _twice in range(2):
        upload(owner, name, b"question,answer\nDo you have wifi?,Ask for the code.\n")
    run_jobs(worker)
    assert len(documents_of(app, business)) == 2
    assert "Guide dogs only." in known("dog?")
    assert "Ask for the code." in known("wifi?")


def test_a_folders_own_answers_file_is_kept_beside_the_taught_ones(
    app, business, owner, worker, known, folder
):
    save(owner, "/knowledge/answers/new", questions="Can I bring my dog?", answer="Guide dogs only.")
    run_jobs(worker)
    (folder / "knowledge" / "answers.csv").write_text(
        "question,answer\nDo you have wifi?,Ask for the code.\n"
    )
    assert load_folder(app, business.id, folder).added == ["answers.csv"]
    load_folder(app, business.id, folder, force=True)
    assert "Guide dogs only." in known("dog?")
    assert "Ask for the code." in known("wifi?")


def test_a_written_document_is_replaced_by_its_namesake_only_when_asked(
    app, business, owner, worker, known, press
):
    save(owner, "/knowledge/write", title="parking", text="Parking is free.")
    upload(owner, "parking.md", b"Parking costs $5.")
    run_jobs(worker)
    assert "free" in known("parking?")
    press("/knowledge", "Replace parking.md")
    assert (known("parking?").strip(), list(documents_of(app, business))) == (
        "Parking costs $5.",
        ["parking.md"],
    )


def test_two_files_of_one_name_in_one_upload_are_both_kept(app, business, owner):
    files = [(BytesIO(text), "scan.txt") for text in (b"Page one.", b"Page two.")]
    owner.post("/knowledge/upload", data={"files": files})
    assert list(documents_of(app, business)) == ["scan (2).txt", "scan.txt"]


@pytest.mark.on_both_databases
def test_a_replaced_or_deleted_document_can_be_brought_back(app, business, owner, worker, path, known, press):
    for price in (b"$200", b"$300"):
        upload(owner, "prices.csv", PRICES.replace(b"$200", price))
        run_jobs(worker)
    assert "$300" in known()
    press(path("prices.csv"), "Bring back")
    assert ("$200" in known(), "$300" in known()) == (True, False)

    replace(owner, path("prices.csv"), "list.md", b"A retainer is $400.")
    run_jobs(worker)
    assert list(documents_of(app, business)) == ["prices.md"]
    press(path("prices.md"), "Bring back")
    assert (list(documents_of(app, business)), "$200" in known()) == (["prices.csv"], True)

    press(path("prices.csv"), "Delete")
    assert known() == ""
    press("/knowledge", "Bring back")
    assert "$200" in known()
    press(path("prices.csv"), "Delete")
    press("/knowledge", "Delete for good")
    with app.read() as session:
        assert session.scalar(select(func.count(DocumentVersion.id))) == 0


def test_an_upload_that_was_never_read_and_what_a_load_overwrites_or_drops_are_kept(
    app, business, owner, path, known, press, folder
):
    upload(owner, "parking.txt", b"Parking is free.")
    upload(owner, "parking.txt", b"Parking costs $5.")
    (file := folder / "knowledge" / "parking.txt").write_text("Parking is closed.")
    load_folder(app, business.id, folder, force=True)
    file.unlink()
    assert load_folder(app, business.id, folder).removed == ["parking.txt"]
    press("/knowledge", "Bring back")
    assert "closed" in known("parking?")
    links = html.fromstring(owner.get(path("parking.txt")).text).xpath(
        "//a[contains(@href, 'earlier')]/@href"
    )
    assert [owner.get(link).data for link in links] == [b"Parking costs $5.", b"Parking is free."]


@pytest.mark.on_both_databases
def test_a_photo_is_quoted_only_once_the_owner_has_corrected_and_confirmed_it(owner, worker, path, known):
    upload(owner, "prices.csv", PRICES.replace(b"$200", b"$180"))
    run_jobs(worker)
    replace(owner, path("prices.csv"), "IMG_1.JPG", encoded(PHOTO))
    run_jobs(worker)
    assert ("$180" in known(), "$200" in known()) == (True, False)
    assert "Check the text" in text_of(owner.get("/knowledge"))
    assert owner.get(f"{path('prices.JPG')}/picture?page=1").mimetype == "image/jpeg"

    form = OpenForm(owner, f"{path('prices.JPG')}/text")
    assert "Retainer | $200 | $47" in form.values["page-1"]
    assert form.send({"page-1": form.values["page-1"].replace("$200", "$208")}) is None
    run_jobs(worker)
    assert [price for price in ("$180", "$200", "$208", "$47") if price in known()] == ["$208"]


@pytest.mark.usefixtures("small_pages")
def test_a_mixed_pdf_answers_from_its_text_while_its_scanned_page_waits(
    app, business, owner, worker, path, known
):
    drawing = scanned(Image.new("RGB", (90, 90), "green"))
    upload(owner, "guide.pdf", pdf([(60, 300, "Parking is free.")], scanned(PHOTO), drawing))
    run_jobs(worker)
    assert ("free" in known("parking?"), "$200" in known()) == (True, False)
    with app.read() as session:
        assert "guide.pdf: page 2 holds a picture" in warnings_about(session, business)[0]
    save(owner, f"{path('guide.pdf')}/text")
    assert "$200" in known()
    with app.read() as session:
        assert warnings_about(session, business) == []


def test_text_checked_against_a_replaced_picture_is_not_confirmed(app, owner, worker, path):
    upload(owner, "a.png", encoded(Image.new("L", (40, 40)), "PNG"))
    run_jobs(worker)
    left_open = OpenForm(owner, f"{path('a.png')}/text")
    assert "No text was recognised" in text_of(owner.get(left_open.path))
    replace(owner, path("a.png"), "a.png", encoded(Image.new("L", (50, 50)), "PNG"))
    run_jobs(worker)
    assert left_open.send({"page-1": "Typed"}).values["page-1"].strip() == "Typed"
    with app.read() as session:
        assert "confirmed" not in session.scalars(select(Scan.state)).all()


def test_without_the_extra_the_owner_is_told_and_the_page_is_read_once_it_is_there(
    app, business, owner, worker, path, monkeypatch
):
    with monkeypatch.context() as patch:
        patch.setattr(ocr, "find_spec", lambda _name: None)
        upload(owner, "prices.jpg", encoded(PHOTO))
        run_jobs(worker)
        assert "pip install '.[ocr]'" in text_of(owner.get(f"{path('prices.jpg')}/text"))
        with app.read() as session:
            assert "not installed" in warnings_about(session, business)[0]
        watch_documents(app, business)
        assert not app.queue.jobs
    watch_documents(app, business)
    run_jobs(worker)
    assert "Retainer" in OpenForm(owner, f"{path('prices.jpg')}/text").values["page-1"]


def test_a_scan_that_an_earlier_version_refused_is_read_now(app, business, owner, worker, path):
    upload(owner, "a.pdf", pdf(scanned(PHOTO)))
    app.queue.jobs.clear()
    with app.transaction() as tx:
        refused = "a.pdf: it is scanned: its pages are pictures, with no text to read."
        tx.session.execute(update(Document).values(status="failed", error=refused))
    watch_documents(app, business)
    run_jobs(worker)
    assert "Retainer" in OpenForm(owner, f"{path('a.pdf')}/text").values["page-1"]


class Site(Standin):
    table = "<table><tr><th>Item<th>Price<th>Brand<th>Margin<tr><td>Floss<td>$3<td>Glide<td>60%</table>"
    files = {"/scan.pdf": pdf(scanned(PHOTO)), "/cut.pdf": b"%PDF-1.4 cut short"}

    def handle(self, request):
        if request.path != "/":
            return (
                HttpResponse(body=self.files[request.path])
                if request.path in self.files
                else HttpResponse(404)
            )
        links = "".join(f"<a href='{address}'>List</a>" for address in self.files)
        return HttpResponse(body=f"<nav>{links}</nav>{self.table}".encode(), content_type="text/html")


@pytest.mark.usefixtures("small_pages")
def test_a_websites_tables_scans_and_unreadable_files_come_before_the_owner(
    app, environment, clock, owner, worker, path, known
):
    environment["FRONTDESK_ALLOW_PRIVATE_URLS"] = "1"
    with Site() as site:
        business = add_business(app, knowledge={"websites": [site.url]})
        refresh_websites(app, business.id)
        run_jobs(worker)
        listing = text_of(owner.get("/knowledge"))
        assert [
            words for words in ("customers: Margin", "Check the text", "damaged") if words not in listing
        ] == []
        assert "$200" not in known()
        save(owner, f"{path(f'{site.url}/scan.pdf')}/text")
        share(owner, path(f"{site.url}/"), "item", "price")

        site.table = site.table.replace("$3", "$4")
        clock.advance(days=1)
        refresh_websites(app, business.id)
    assert "$200" in known()
    assert [word for word in ("$4", "Glide", "60%") if word in known("floss?").split()] == ["$4"]
