from typing import get_args

import pytest
from sqlalchemy import update

from bot.conversations.consent import RecallConsent
from bot.conversations.messages import Message
from bot.dashboard.routines import labels
from bot.routines.tables import Permission, Reason, Routine
from bot.staff.registry import TOOLS
from business.audit import AuditEntry
from tests.bot.routines.practice import Practice
from tests.bot.routines.test_instruction import write_to
from tests.dashboard.support import PHONE, text_of

RECALL = {"at": "11:00", "days": ["tue"], "months": 6, "most_messages": 30, "last_day": "2027-12-31"}


@pytest.fixture
def practice(app, business):
    return Practice(app)


def actions(practice):
    return [entry.action for entry in practice.rows(AuditEntry)]


def test_every_reason_and_tool_has_its_words():
    assert labels.REASONS.keys() == set(get_args(Reason))
    assert labels.TOOLS.keys() >= TOOLS.keys()


def test_an_owner_tries_a_recall_allows_it_reads_its_run_and_revokes_it(practice, owner, open_page):
    practice.lapsed("Maria Agreed")
    practice.lapsed("Jo Unasked", answer=None)
    page = open_page(owner, "/routines", PHONE)
    page.on("dialog", lambda dialog: dialog.accept())
    page.get_by_role("link", name="Recall").click()
    page.get_by_role("button", name="Dry run").click()
    tried = " ".join(page.locator("#tried").inner_text().split())
    assert "Maria Agreed Test chat It has been a while" in tried
    assert "They have not agreed to recalls. Jo Unasked" in tried
    assert practice.rows(Routine) == []

    page.get_by_role("button", name="Allow and save").click()
    page.get_by_text("Tue Mar 2, 11:00 AM").wait_for()
    practice.tick("03-02 11:00")
    page.reload()
    page.get_by_role("link", name="Messages: 1 · Skipped: 1").click()
    assert page.locator("li", has_text="Maria Agreed").inner_text().split()[-1] == "Sent"
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
    page.go_back()
    page.get_by_role("button", name="Revoke").click()
    page.get_by_role("link", name="Allow again").wait_for()
    assert actions(practice) == ["Gave a routine permission", "Revoked a routine"]


def test_a_bad_form_names_the_cause_and_keeps_what_was_typed(practice, owner):
    for typed, cause in (
        ({"at": "noon"}, "Give the time of day"),
        ({"at": "22:00"}, "quiet hours"),
        ({"most_messages": "9" * 30}, "from 1 to 1,000"),
        ({"months": "six"}, "from 1 to 60"),
        ({"last_day": "9999-12-31"}, "two years ahead"),
        ({"last_day": ""}, "two years ahead"),
    ):
        response = owner.post("/routines/new?kind=recall", data=RECALL | {"name": "Half-year"} | typed)
        assert cause in text_of(response) and 'value="Half-year"' in response.text, typed
    assert practice.rows(Routine) == []


def test_an_edit_is_granted_in_the_editors_name_and_a_bad_one_changes_nothing(practice, owner):
    path = f"/routines/{practice.routine('recall').id}/edit"
    owner.post(path, data=RECALL | {"months": 0})
    assert [one.ending for one in practice.rows(Permission)] == [None]
    owner.post(path, data=RECALL)
    assert [(one.granted_by_id, one.ending) for one in practice.rows(Permission)] == [
        (practice.owner.id, "replaced"),
        (owner.user.id, None),
    ]


def test_staff_read_a_digest_in_its_history_and_can_pause_it(practice, staff):
    practice.book("03-01 15:00")
    routine = practice.routine("digest")
    practice.tick("03-01 10:00")
    page = text_of(staff.get(f"/routines/runs/{practice.runs[0].id}", headers={"Accept-Language": "es"}))
    assert "Citas de hoy (1): • 15:00 · Maria" in page and "No recibe alertas" in page
    staff.post(f"/routines/{routine.id}/pause")
    assert practice.rows(Routine)[0].paused


def test_a_run_shows_a_providers_reason_as_text(practice, app, staff):
    practice.lapsed("Maria Agreed")
    practice.routine("recall")
    practice.tick("03-02 10:00")
    reason = "<b>100%</b> of the quota is used"
    with app.transaction() as tx:
        tx.session.execute(update(Message).values(status="failed", failure_reason=reason))
    assert reason in text_of(staff.get(f"/routines/runs/{practice.runs[0].id}"))


def test_staff_record_and_withdraw_a_consent(practice, staff):
    path = f"/customers/{practice.writer()}"
    staff.post(f"{path}/recalls/agree")
    assert "Say how they agreed" in text_of(staff.get(path)) and practice.rows(RecallConsent) == []
    staff.post(f"{path}/recalls/agree", data={"how": "By phone"})
    assert "Agreed · Mon Mar 1, 9:00 AM · noted by Sam Staff · By phone" in text_of(staff.get(path))
    staff.post(f"{path}/recalls/withdraw")
    assert "No consent" in text_of(staff.get(path))
    assert actions(practice) == ["Recorded a consent to recalls", "Withdrew a consent to recalls"]


INSTRUCTION = RECALL | {"instruction": "Greet Maria.", "tools": ["message_customer"]}


def test_an_instruction_needs_a_model(practice, owner):
    assert "needs a language model" in text_of(owner.post("/routines/new?kind=instruction", data=INSTRUCTION))
    assert practice.rows(Routine) == []


def test_an_instruction_is_tried_paused_then_run_and_only_owners_read_it(
    practice, owner, staff, model, worker
):
    practice.worker = worker
    model.script(*[write_to(practice.writer())] * 2)
    tried = owner.post("/routines/new?kind=instruction", data=INSTRUCTION | {"dry": "on"}).location
    assert owner.get(tried).headers["Refresh"]
    practice.tick()
    [routine] = practice.rows(Routine)
    page = text_of(owner.get(tried))
    assert routine.paused and "It would propose" in page and "See you soon." in page

    practice.app.clock.advance(minutes=1)
    owner.post(f"/routines/{routine.id}/resume")
    run = owner.post(f"/routines/{routine.id}/run").location
    practice.tick()
    assert "Nothing changes until you approve it." in text_of(owner.get(run))
    assert staff.get(run).status_code == 403
