"""Who gets a follow-up or a recall."""

import json

import pytest

from bot.admin.privacy import erase_customer, export_customer
from bot.admin.retention import apply_retention
from bot.channels.whatsapp.templates import templates_in
from bot.conversations.chats import lock_chat
from bot.conversations.consent import RecallConsent, note_opt_in, note_opt_out
from bot.conversations.ownership import claim
from bot.language.translator import Translator
from bot.routines import manage
from bot.routines.customers import OUTREACH, Letter, rehearse
from bot.routines.tables import Routine, RoutineContact, RunLine
from business.calendar.tables import Appointment
from business.customers import Address
from business.settings.schema import Settings
from business.text.languages import LANGUAGES
from tests.support import CLINIC, MONDAY, everything_of


def in_chat(practice, customer_id, action, *arguments):
    chat_id = practice.chat(customer_id).id
    with practice.app.transaction() as tx:
        action(tx, lock_chat(tx.session, chat_id), *arguments)


@pytest.mark.on_both_databases
def test_a_follow_up_goes_only_after_a_real_recent_visit_to_someone_who_is_free(practice, clock):
    names = ["came", "cancelled", "no_show", "long_ago", "just_left", "opted_out", "with_staff", "talking"]
    who = {name: practice.writer(name, "pt") for name in names} | {"walk_in": practice.customer("Walk-in")}
    for name in ("came", "came", "opted_out", "with_staff", "talking", "walk_in"):
        practice.visited(who[name])
    practice.visited(who["cancelled"], "cancelled")
    practice.visited(who["no_show"], "no_show")
    practice.visited(who["long_ago"], days=20)
    practice.visited(who["just_left"], minutes=10)
    in_chat(practice, who["opted_out"], note_opt_out)
    in_chat(practice, who["with_staff"], claim, practice.owner)
    practice.update(practice.chat(who["talking"]), last_inbound_at=practice.at("03-01 09:55"))
    practice.routine("follow_up")
    practice.tick("03-01 10:00")

    assert practice.outcomes() == {
        who["came"]: "messaged",
        who["opted_out"]: "opted_out",
        who["with_staff"]: "with_staff",
        who["talking"]: "in_conversation",
        who["walk_in"]: "no_address",
    }
    assert practice.runs[0].passed_over == {"cancelled": 1, "no_show": 1}
    [question] = practice.delivered
    assert "Se você veio, como foi o atendimento?" in question.text
    assert [choice.label for choice in question.choices] == ["Ótimo", "Mais ou menos", "Não foi bom"]

    practice.tick("03-02 10:00")
    assert {name for name in names if practice.sent(who[name])} == {"came", "just_left", "talking"}
    assert len(practice.delivered) == 3


def test_a_follow_up_does_not_come_between_a_reminder_and_its_answer(practice):
    [maria] = practice.visitors(1)
    practice.book("03-03 09:30", customer=maria)
    practice.sweep("03-02 09:30")
    practice.routine("follow_up")
    practice.tick("03-02 10:00")
    assert (len(practice.sent(maria)), practice.outcomes()) == (1, {maria: "in_conversation"})
    practice.tick("03-03 10:00")
    assert practice.outcomes() == {maria: "messaged"}


def test_a_follow_up_does_not_revive_a_booking_that_was_given_up_days_ago(practice):
    [maria] = practice.visitors(1)
    practice.update(practice.chat(maria), memory={"booking": {"asking": "day"}})
    practice.routine("follow_up")
    practice.tick("03-03 10:00")
    assert (len(practice.delivered), practice.chat(maria).memory) == (1, {})


def test_one_visit_is_asked_about_once_whatever_happens_to_the_routines(practice):
    [maria] = practice.visitors(1)
    first = practice.routine("follow_up")
    practice.routine("follow_up")
    practice.tick("03-01 10:00")
    practice.manage(manage.delete, first)
    practice.tick("03-02 10:00")
    assert len(practice.sent(maria)) == 1


def test_someone_who_comes_every_day_is_asked_once_a_week(practice, clock):
    maria = practice.writer()
    practice.routine("follow_up")
    for day in (1, 2, 7, 8):
        clock.now = practice.at(f"03-0{day} 10:00")
        practice.visited(maria, hours=20)
        practice.tick()
    assert [message.at.day for message in practice.sent(maria)] == [1, 8]


def test_after_weeks_of_downtime_old_visits_are_not_asked_about(practice):
    practice.visitors(2)
    practice.routine("follow_up")
    practice.tick("03-22 12:00")
    assert [run.status for run in practice.runs] == ["done"]
    assert practice.delivered == []


@pytest.mark.on_both_databases
def test_a_recall_goes_once_for_each_absence_to_those_who_agreed(practice, clock):
    due, booked, withdrew = practice.lapsed(), practice.lapsed(), practice.lapsed()
    for answer in (None, "asked", "declined"):
        practice.lapsed(answer=answer)
    recent, missed = practice.lapsed(days=170), practice.lapsed()
    practice.visited(missed, "no_show", days=10)
    practice.consent(withdrew, "withdrawn")
    practice.book("03-05 10:00", customer=booked)
    practice.routine("recall", months=6)
    practice.tick("03-01 10:00")
    assert practice.outcomes() == {due: "messaged", missed: "messaged", booked: "has_appointment"}
    assert practice.runs[0].passed_over == {"no_consent": 4}
    assert [choice.action for choice in practice.sent(due)[0].choices] == ["book", "recall_consent"]

    practice.tick("05-01 10:00")
    assert practice.outcomes() == {recent: "messaged"}
    practice.visited(due)
    practice.tick("12-01 10:00")
    assert practice.outcomes() == {due: "messaged", booked: "messaged"}


def test_stop_withdraws_the_consent_and_start_does_not_give_it_back(practice):
    maria = practice.lapsed()
    in_chat(practice, maria, note_opt_out)
    in_chat(practice, maria, note_opt_in)
    practice.routine("recall")
    practice.tick("03-01 10:00")
    assert practice.delivered == []
    assert [(one.answer, one.source) for one in practice.rows(RecallConsent)] == [
        ("given", "staff"),
        ("withdrawn", "web"),
    ]


def test_a_run_stops_at_its_number_of_messages_and_the_next_goes_on(practice):
    practice.visitors(5)
    practice.routine("follow_up", most_messages=3)
    practice.tick("03-01 10:00")
    assert (len(practice.delivered), practice.runs[0].passed_over) == (3, {"over_limit": 2})
    practice.tick("03-02 10:00")
    assert len({message.chat_id for message in practice.delivered}) == len(practice.delivered) == 5


def test_a_dry_run_changes_nothing_and_foretells_the_run(practice, app):
    customers = [practice.lapsed(days=200 + number) for number in range(4)] + [practice.lapsed(answer=None)]
    practice.update(practice.rows(Address, customer_id=customers[0])[0], opted_out_at=app.clock())
    routine = practice.routine("recall", most_messages=2)
    before = everything_of(app, practice.business)
    with app.read() as session:
        foretold = dict(rehearse(app, session, practice.business, session.get(Routine, routine.id)))
    assert (everything_of(app, practice.business), list(app.queue.jobs)) == (before, [])
    assert [foretold[customers[n]] for n in (0, 3, 4)] == ["opted_out", "over_limit", "no_consent"]

    practice.tick("03-01 10:00")
    letters = {who: [one.notice.text] for who, one in foretold.items() if isinstance(one, Letter)}
    assert letters == {who: [one.text for one in practice.sent(who)] for who in customers[1:3]}


@pytest.mark.on_both_databases
def test_export_and_erase_cover_consents_contacts_and_digests(practice, app):
    maria, other = practice.lapsed("Maria Quintela"), practice.lapsed("Other")
    practice.routine("recall")
    practice.routine("digest", "11:00")
    practice.tick("03-01 10:00")
    practice.book("03-01 15:00", customer=maria)
    practice.tick("03-01 11:00")
    with app.read() as session:
        exported = json.loads(export_customer(session, maria))
    assert {"recall_consents", "routine_contacts"} <= exported.keys()
    assert exported["staff_notes"]["routine_lines"]
    erase_customer(app, practice.business, maria)
    assert "Quintela" not in repr(everything_of(app, practice.business))
    assert [row.customer_id for table in (RoutineContact, RecallConsent) for row in practice.rows(table)] == [
        other
    ] * 2


def test_retention_takes_the_history_but_nobody_is_recalled_again(practice, app):
    practice.configure(retention={"messages_days": 2})
    maria, _ = practice.lapsed(), practice.visitors(1)
    practice.book("03-01 15:00")
    for kind in ("recall", "follow_up", "digest"):
        practice.routine(kind)
    practice.tick("03-01 10:00")
    assert practice.rows(RunLine)
    app.clock.now = practice.at("04-01 09:00")
    apply_retention(app, practice.business)
    assert practice.runs == practice.rows(RunLine) == []
    assert [contact.customer_id for contact in practice.rows(RoutineContact)] == [maria]
    practice.tick("04-01 10:00")
    assert practice.delivered == []


@pytest.mark.parametrize("language", LANGUAGES)
def test_the_templates_say_what_the_messages_say_and_a_recall_is_marketing(language):
    settings, visit = Settings.model_validate(CLINIC), Appointment(id=1, starts_at=MONDAY)
    templates = {template.purpose: template for template in templates_in([language])}
    for kind, category in (("follow_up", "UTILITY"), ("recall", "MARKETING")):
        notice, template = OUTREACH[kind].notice(Translator(settings, language), visit), templates[kind]
        assert template.text.format(business=settings.name, **notice.variables) == notice.text
        assert list(template.buttons) == [choice.label for choice in notice.choices]
        assert max(map(len, template.buttons)) <= 20
        assert template.category == category


@pytest.mark.on_both_databases
def test_an_appointment_whose_person_was_away_is_no_visit(practice):
    came, let_down, never_came = practice.lapsed(), practice.lapsed(), practice.writer()
    practice.consent(never_came, "given")
    practice.visited(came, days=2)
    practice.away_during(practice.visited(let_down))
    practice.away_during(practice.visited(never_came, days=300))
    practice.routine("follow_up")
    practice.routine("recall")
    practice.tick("03-01 10:00")
    assert [practice.outcomes(run) for run in practice.runs] == [{came: "messaged"}, {let_down: "messaged"}]
