import pytest

from bot.channels.alerts.preferences import AlertPreferences
from bot.conversations.chats import lock_chat
from bot.conversations.handoffs import hand_off
from bot.routines.tables import ReportCopy
from tests.bot.routines.practice import link_telegram
from tests.standins.mail import DOVECOT, Dovecot, MailStandin


def outcomes(practice):
    return [copy.reason or copy.outcome for copy in practice.rows(ReportCopy)]


@pytest.mark.on_both_databases
def test_each_of_the_team_gets_the_day_in_their_own_language(practice, telegram, app):
    first, second = link_telegram(practice, telegram)
    practice.update(practice.partner, language="pt")
    practice.update(practice.book("03-02 15:00", customer=practice.writer("Maria")), confirmed_at=app.clock())
    practice.cancel(practice.book("03-02 16:00", customer=practice.writer("Gone")), by_staff=True)
    practice.book("03-03 15:00", customer=practice.writer("Tomorrow"))
    practice.away_during(practice.book("03-02 17:00", customer=practice.writer("Let Down")))
    chat_id = practice.chat(practice.writer("Waiting")).id
    with app.transaction() as tx:
        hand_off(tx, lock_chat(tx.session, chat_id), "paused", summary="", evidence={}, quiet=False)
    practice.routine("digest", "07:30")
    practice.tick("03-02 07:30")
    assert telegram.texts(first) == [
        "Morning digest\n\nAurora Dental, Tuesday, March 2\n\n"
        "Waiting for a reply (1):\n• Mon Mar 1, 9:00 AM · Waiting\n\n"
        "Today's appointments (1):\n• 3:00 PM · Maria · Cleaning · Ana · confirmed\n\n"
        "Cannot go ahead today, as their person is away (1):\n• 5:00 PM · Let Down · Cleaning · Ana"
    ]
    assert "Agendamentos de hoje (1):\n• 15:00 · Maria" in telegram.texts(second)[0]


@pytest.mark.skipif(not DOVECOT, reason="Dovecot is not installed (Debian: dovecot-imapd)")
def test_it_goes_by_email_with_a_link_to_its_run(practice, environment, clock):
    with Dovecot() as dovecot, MailStandin(dovecot, clock) as mail:
        environment.update(mail.environment, PUBLIC_URL="https://desk.example.com")
        practice.routine("digest", audience="granter")
        practice.tick("03-01 10:00")
        [seen] = mail.seen
    assert seen.to == practice.owner.email and "There are no appointments today." in seen.text
    assert f"https://desk.example.com/routines/runs/{practice.runs[0].id}" in seen.text


def test_names_stay_out_of_it_where_they_stay_out_of_alerts(practice, telegram):
    practice.configure(handoff={"quote_in_alerts": False})
    first, _ = link_telegram(practice, telegram)
    practice.book("03-01 15:00", customer=practice.writer("Maria"))
    practice.routine("digest")
    practice.tick("03-01 10:00")
    assert "3:00 PM · Customer 1 · Cleaning" in telegram.texts(first)[0]


def test_it_keeps_to_its_audience_and_its_number_of_messages(practice, telegram):
    first, *_ = link_telegram(practice, telegram, 4)
    practice.routine("digest", audience="owners", most_messages=1)
    practice.tick("03-01 10:00")
    assert ([seen.to for seen in telegram.seen], outcomes(practice)) == ([first], ["sent", "over_limit"])


def test_a_busy_provider_is_tried_again_and_one_that_refuses_is_not(practice, telegram):
    first, _ = link_telegram(practice, telegram)
    telegram.failures.extend([(429, "Too Many Requests", 5), (403, "Forbidden: bot was blocked by the user")])
    practice.routine("digest")
    practice.tick("03-01 10:00")
    practice.tick("03-01 10:02")
    assert ([seen.to for seen in telegram.seen], outcomes(practice)) == ([first], ["sent", "refused"])
    assert practice.runs[0].status == "done"


def test_whoever_has_blocked_the_bot_is_unlinked(practice, telegram):
    first, second = link_telegram(practice, telegram)
    telegram.blocked.add(second)
    practice.routine("digest")
    practice.tick("03-01 10:00")
    assert [one.telegram_id for one in practice.rows(AlertPreferences)] == [first, None]


def test_a_digest_whose_owner_is_removed_halfway_goes_no_further(practice, telegram):
    link_telegram(practice, telegram, 3)
    routine, handle = practice.routine("digest"), telegram.handle

    def handle_and_remove(request):
        practice.end("owner_removed", routine)
        return handle(request)

    telegram.handle = handle_and_remove
    practice.tick("03-01 10:00")
    assert (len(telegram.seen), outcomes(practice)) == (1, ["sent", "owner_removed", "owner_removed"])


def test_it_warns_of_a_routine_that_has_lost_its_permission(practice, telegram):
    first, _ = link_telegram(practice, telegram)
    practice.end("expired", practice.routine("recall"))
    practice.routine("digest")
    practice.tick("03-01 10:00")
    assert "has ended or soon will (1):\n• Recall · Mon Mar 1" in telegram.texts(first)[0]
