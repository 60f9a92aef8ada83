"""A scripted model shows what code enforces, not what a model does."""

import pytest

from bot.routines import instruction, manage
from bot.routines.tables import ReportCopy, RunLine
from bot.staff import approvals
from bot.staff.assistant.history import conversation
from bot.staff.tables import Approval
from tests.bot.routines.practice import link_telegram
from tests.standins.model import call, calls, say

SCHEDULE = call("get_schedule", days="today")


@pytest.fixture
def routine(practice, worker):
    practice.worker = worker
    terms = {"tools": ["get_schedule", "message_customer"], "audience": "granter", "most_messages": 3}
    return practice.routine("instruction", instruction="Look after today's people.", name="Today", **terms)


def write_to(*customers):
    return calls(*(call("message_customer", customer_id=one, text="See you soon.") for one in customers))


def approve(practice, card):
    done = approvals.approve(practice.app, practice.business, practice.partner, card.id)
    return done.status_at(practice.app.clock())


def test_it_has_only_the_granted_tools_and_reports_to_its_owner(practice, routine, model, telegram):
    first, _ = link_telegram(practice, telegram)
    booked = practice.book("03-01 15:00")
    model.script(
        calls(SCHEDULE, call("cancel_appointment", appointment_id=booked.id)), say("Maria at 15:00.")
    )
    practice.tick("03-01 10:00")
    assert [tool["name"] for tool in model.requests[0]["tools"]] == ["get_schedule", "message_customer"]
    assert "Look after today's people." in str(model.requests[0]["messages"])
    assert [(seen.to, seen.text) for seen in telegram.seen] == [(first, "Today\n\nMaria at 15:00.")]
    assert (practice.runs[0].status, practice.rows(Approval)) == ("done", [])
    with practice.app.read() as session:
        assert conversation(session, practice.owner.id, 1) == []  # it is not in their panel


@pytest.mark.on_both_databases
def test_what_it_would_send_waits_as_cards_within_its_number_of_messages(practice, routine, model, telegram):
    link_telegram(practice, telegram)
    model.script(write_to(*practice.visitors(3)))
    practice.tick("03-01 10:00")
    first, _ = practice.rows(Approval)  # the report is the third message
    assert (first.origin, first.via, practice.delivered) == ("routine", "Today", [])
    assert "approval in the dashboard: 2\n\nProposals that got no card: 1" in telegram.seen[0].text
    assert approve(practice, first) == "done"
    practice.work("deliver")
    assert [message.text for message in practice.delivered] == ["See you soon."]


@pytest.mark.parametrize(
    ("how", "swept", "status"),
    [
        ("revoked", False, "expired"),
        ("paused", False, "expired"),
        ("expired", True, "expired"),
        ("owner_demoted", False, "refused"),
    ],
)
def test_its_cards_end_with_its_permission(practice, routine, model, how, swept, status):
    model.script(write_to(practice.writer()))
    practice.tick("03-01 10:00")
    practice.end(how, routine)
    if swept:
        practice.tick()
    assert approve(practice, practice.rows(Approval)[0]) == status


@pytest.mark.parametrize(("database", "how"), [("sqlite", "revoked"), ("postgresql", "owner_removed")])
def test_losing_the_permission_while_the_model_thinks_ends_it(practice, routine, model, telegram, how):
    link_telegram(practice, telegram)
    maria = practice.writer()

    def end_and_propose(_request):
        practice.end(how, routine)
        return write_to(maria)

    model.script(SCHEDULE, end_and_propose).respond_with(lambda _: say("Done."))
    practice.tick("03-01 10:00")
    assert (practice.runs[0].reason, practice.rows(Approval), telegram.seen) == (how, [], [])
    assert len(model.requests) == 2


def test_a_run_that_breaks_after_the_answer_neither_pays_nor_proposes_again(
    practice, routine, model, monkeypatch
):
    model.script(write_to(practice.writer()))
    carry_out = instruction.carry_out
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(instruction, "carry_out", lambda *given: (carry_out(*given), 1 / 0))
        practice.tick("03-01 10:00")
    practice.tick("03-01 10:02")
    assert (practice.runs[0].status, len(model.requests), len(practice.rows(Approval))) == ("done", 1, 1)


def test_a_dry_run_shows_its_proposals_and_makes_no_card(practice, routine, model, telegram):
    link_telegram(practice, telegram)
    maria = practice.writer()
    model.script(write_to(maria))
    practice.end("paused", routine)
    practice.manage(lambda *given: manage.run_now(*given, dry=True), routine)
    practice.tick()
    [line] = practice.rows(RunLine)
    assert (line.customer_id, line.details["sending"]["text"]) == (maria, "See you soon.")
    assert practice.rows(Approval) == practice.rows(ReportCopy) == practice.sent(maria) == telegram.seen == []


def test_without_a_model_the_run_says_so(practice, routine):
    practice.tick("03-01 10:00")
    assert [(run.status, run.reason) for run in practice.runs] == [("stopped", "no_model")]
