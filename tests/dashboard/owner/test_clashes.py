"""The owner is shown where a document contradicts the settings, and settles it with one click."""

import pytest
from lxml import html

from bot.documents.clashes.checks import watch_clashes
from bot.documents.edit import text_of as source_of
from business.documents import find_document
from tests.dashboard.owner.support import entry_path, save, stored, upload
from tests.dashboard.support import text_of
from tests.support import add_business, run_jobs

NOTICE = "A document gives another price or other opening hours"
LIST = b"Treatment,Price\nFloss,$200\nTeeth bleaching,$200\nKids cleaning,$45\n"


@pytest.fixture
def load(app, business, owner, worker):
    def load(name, data):
        upload(owner, name, data)
        run_jobs(worker)
        watch_clashes(app, stored(app, business))
        run_jobs(worker)

    return load


@pytest.fixture
def quoted(worker, business):
    return lambda question: " ".join(
        hit.passage.text for hit in worker.library.search(business, question).hits
    )


def press(owner, label):
    (form,) = html.fromstring(owner.get("/knowledge/clashes").text).xpath(f'//form[button = "{label}"]')
    return text_of(owner.post(form.action, data=dict(form.form_values()), follow_redirects=True))


@pytest.mark.on_both_databases
def test_using_the_settings_price_corrects_that_row_of_the_file(app, business, owner, worker, load):
    load("prices.csv", LIST)
    assert "Whitening · Settings: $250.00 · prices.csv: $200.00" in text_of(owner.get("/knowledge"))
    assert "The price in prices.csv was corrected." in press(owner, "Use the settings' price")
    run_jobs(worker)
    with app.read() as session:
        source = source_of(find_document(session, business.id, "prices.csv"))
    assert source == LIST.decode().replace("bleaching,$200", "bleaching,$250")
    assert NOTICE not in text_of(owner.get("/knowledge"))


def test_a_file_that_cannot_be_edited_goes_on_being_corrected(owner, load, quoted):
    load("prices.html", b"<p>Teeth bleaching costs $200.</p>")
    assert "The document itself was not changed." in press(owner, "Use the settings' price")
    assert NOTICE not in text_of(owner.get("/knowledge"))
    assert quoted("bleaching") == "Teeth bleaching costs $250.00."
    load("prices.html", b"<p>Teeth bleaching costs $220.</p>")
    assert NOTICE in text_of(owner.get("/knowledge"))


def test_the_documents_price_can_go_into_the_settings(app, business, owner, load):
    load("prices.csv", LIST)
    assert "No clashes found" in press(owner, "Change the settings to $200.00")
    assert stored(app, business).settings.service("Whitening").price == 200


@pytest.mark.parametrize(
    ("text", "own"),
    [
        ("Teeth bleaching costs $200.", "$200"),
        ("A cleaning takes 50 minutes.", "50"),
        ("We're open 8am to 4pm on weekdays.", "4pm"),
    ],
)
def test_different_things_are_quoted_as_written_until_that_is_undone(owner, load, quoted, text, own):
    load("about.md", text.encode())
    assert own not in quoted(text)
    assert "No clashes found" in press(owner, "These are different things")
    assert own in quoted(text)
    assert "No clashes found" not in press(owner, "Ask me again")
    assert own not in quoted(text)


def test_a_decision_covers_no_other_price_of_that_name(owner, load, quoted):
    load("about.md", b"Whitening costs $200.")
    press(owner, "These are different things")
    load("prices.csv", b"Treatment,Price\nWhitening,$210\n")
    assert "Price: $250.00" in quoted("whitening")


def test_a_name_that_only_the_model_matches_is_withheld_until_the_owner_decides(app, owner, load, quoted):
    add_business(app, services=[{"name": "Carpet shampoo", "minutes": 60, "price": "110"}], staff=[])
    load("prices.html", b"<p>Rug shampoo costs $95.</p>")
    assert "Is “Rug shampoo” the same as Carpet shampoo?" in text_of(owner.get("/knowledge/clashes"))
    assert quoted("how much is a rug shampoo?") == ""
    press(owner, "Use the settings' price")
    assert quoted("how much is a rug shampoo?") == "Rug shampoo costs $110.00."


def test_a_change_of_settings_shows_its_clash_before_any_worker_has_looked(app, business, owner, load):
    load("about.md", b"A scale and polish is $90. On Saturdays we are open from 9 to 1.")
    assert NOTICE not in text_of(owner.get("/settings/services"))
    save(owner, entry_path(app, business, "service", "cleaning"), price="95")
    assert NOTICE in text_of(owner.get("/settings/services"))
    add_business(app, hours={"mon-fri": "09:00-18:00"})
    assert "Opening hours · about.md: On Saturdays" in text_of(owner.get("/settings/hours"))


@pytest.mark.parametrize("name", ["The Hollywood", "The works (small mouths)", "Buff & shine"])
def test_a_price_under_an_unrecognised_name_can_be_tied_to_its_service(owner, load, quoted, name):
    load("prices.csv", f"Treatment,Price 2024\n{name},$200\nCleaning,$90\nFloss,$5\n".encode())

    def listed():
        return html.fromstring(owner.get("/knowledge/clashes").text).xpath('//input[@name = "name"]/@value')

    assert listed() == [name, "Floss"] and "$200" in quoted(name)
    owner.post("/knowledge/clashes/alias", data={"name": name, "service": "whitening"})
    assert listed() == ["Floss"]
    assert "$250.00" in quoted(name) and "$200" not in quoted(name)


def test_an_old_address_and_number_give_way_to_the_settings(owner, load, quoted):
    save(owner, "/settings", address="12 Bark Lane, Albany", phone="518 555 0142")
    old = "Find us at 99 Old Mill Road, Troy. Call 518 555 0999."
    load("about.md", f"# Where\n{old}".encode())
    assert "Find us at 12 Bark Lane, Albany. Call 518 555 0142." in quoted(old)
    assert "Street address · about.md: 99 Old Mill Road, Troy" in text_of(owner.get("/knowledge"))
    page = html.fromstring(owner.get("/knowledge/clashes").text)
    for label, at in (("These are different things", 1), ("Use the settings", 0)):
        form = page.xpath(f'//form[button = "{label}"]')[at]
        shown = text_of(owner.post(form.action, data=dict(form.form_values()), follow_redirects=True))
    assert "No clashes found" in shown and "“518 555 0999” is something other than Phone." in shown
    assert "Find us at 12 Bark Lane, Albany. Call 518 555 0999." in quoted(old)
