from io import BytesIO
from zipfile import ZipFile

import pytest

from bot.admin.dump import write_folder
from bot.admin.setup.business_folder import load_business
from business.documents import Document
from business.errors import UserError
from tests.dashboard.owner.support import documents_of, entry_path, save, stored, upload
from tests.support import run_jobs

SETTINGS = (
    'slug = "aurora"\nname = "Aurora"\ntimezone = "UTC"\n[[services]]\nname = "Cleaning"\nminutes = 30\n'
)


def files_in(folder):
    return {
        path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()
    }


def dump(app, business, folder):
    with app.read() as session:
        return write_folder(session, stored(app, business), folder)


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "shop/knowledge").mkdir(parents=True)
    (tmp_path / "shop/business.toml").write_text(SETTINGS)
    (tmp_path / "shop/knowledge/rules.md").write_text("No smoking in the clinic.")
    (tmp_path / "shop/knowledge/old.md").write_text("We close at noon.")
    return tmp_path / "shop"


def test_a_load_spares_dashboard_edits_and_a_dump_loads_back_equal(app, owner, worker, folder, tmp_path):
    business, _ = load_business(app, folder)
    ids = {name: document.id for name, document in documents_of(app, business).items()}
    save(owner, entry_path(app, business, "service", "cleaning"), name='Deep "clean"', price="99,50")
    save(owner, "/settings/staff/new", name="Zoë", schedule="own")
    save(owner, "/settings/emergencies", {"phrase_set": "off", "emergency.reply.pt": "Ligue.\nJá."})
    save(owner, f"/knowledge/documents/{ids['rules.md']}/edit", text="No dogs in the clinic.")
    owner.post(f"/knowledge/documents/{ids['old.md']}/delete")
    save(owner, "/knowledge/answers/new", questions="Is there wifi?", answer="Yes.")
    run_jobs(worker)
    edited = stored(app, business).settings

    with pytest.raises(UserError, match=r"services in .*staff in .*emergency in .*old\.md, rules\.md"):
        load_business(app, folder)
    assert dump(app, business, tmp_path / "out") == []
    _, report = load_business(app, tmp_path / "out")
    assert (report.unchanged, report.added, report.changed) == (["answers.csv", "rules.md"], [], [])
    assert stored(app, business).settings == edited

    archive = ZipFile(BytesIO(owner.post("/settings/download").data))
    zipped = {name.removeprefix("aurora/"): archive.read(name) for name in archive.namelist()}
    assert zipped == files_in(tmp_path / "out")


def test_edits_to_a_business_that_was_never_loaded_are_spared_too(app, owner, folder):
    save(owner, "/settings", phone="555")
    with pytest.raises(UserError, match="phone in"):
        load_business(app, folder)


def test_an_unreadable_upload_does_not_cost_the_version_that_answers(app, owner, worker, folder, tmp_path):
    business, _ = load_business(app, folder)
    upload(owner, "rules.md", b"")
    run_jobs(worker)
    assert "still answers" in dump(app, business, tmp_path / "out")[0]
    assert files_in(tmp_path / "out")["earlier-versions/rules.md"] == b"No smoking in the clinic."


def test_every_document_lands_inside_the_folder_whatever_its_name(app, business, owner, tmp_path):
    names = ["../../up.md", "up.md", f"{tmp_path}/absolute.md", "..\\back.md", "a.md", "a.md/b.md", ".."]
    with app.transaction() as tx:
        for name in names:
            common = {"business_id": business.id, "origin": "folder", "status": "ready"}
            tx.session.add(Document(name=name, data=name.encode(), updated_at=tx.now, **common))
    assert len(dump(app, business, tmp_path / "deep/out")) == 5
    assert sorted(files_in(tmp_path / "deep/out/knowledge").values()) == sorted(map(str.encode, names))
    zipped = ZipFile(BytesIO(owner.post("/settings/download").data)).namelist()
    assert not [name for name in zipped if ".." in name.split("/") or "\\" in name]


def test_the_command_writes_a_new_folder_and_refuses_a_used_one(frontdesk, business, tmp_path):
    assert frontdesk("dump", "aurora", "out").code == 0
    (tmp_path / "out/business.toml").write_text("mine")
    again = frontdesk("dump", "aurora", "out")
    assert (again.code, "not an empty folder" in again.err) == (2, True)
    assert files_in(tmp_path / "out") == {"business.toml": b"mine"}
