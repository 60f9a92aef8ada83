import re
from types import SimpleNamespace

import pytest
from sqlalchemy import select

from bot.channels.alerts.waiting_chats import send_alerts
from bot.channels.alerts.warnings import MODEL_WARNING_LASTS, warn_owners
from bot.channels.email.intake import take_in
from bot.channels.email.mailbox import FetchedMail
from bot.channels.sending import deliver
from bot.channels.state import save_fact
from bot.conversations.chats import Chat
from bot.conversations.overdue import chase_staff
from bot.handlers import HANDLERS, NOTICE_RULES
from tests.dashboard.chats import customer_says, pass_on, sent_to, stored_chat, waiting_chat
from tests.dashboard.support import text_of
from tests.standins.mail import DOVECOT, Dovecot, MailStandin
from tests.standins.telegram import TelegramStandin
from tests.support import add_business

SAM, OLIVIA = 6_000_000_001, 6_000_000_002


@pytest.fixture
def telegram(flask_app, environment, clock):
    with TelegramStandin(clock) as standin:
        environment.update(standin.environment)
        yield standin.point_at(flask_app)


@pytest.fixture
def linked(telegram, owner, staff):
    for client, who in ((staff, SAM), (owner, OLIVIA)):
        telegram.say(f"/start {link_code(client)}", who)
        assert f"Linked to {client.user.name}" in telegram.next_message(who).text
    return telegram


def link_code(client):
    return re.search(r"t\.me/aurora_standin_bot\?start=([\w-]+)", client.post("/account/telegram").text)[1]


def run_alerts(app, name="alert_staff"):
    for job in [job for job in app.queue.jobs if job.name == name]:
        app.queue.jobs.remove(job)
        HANDLERS[job.name](SimpleNamespace(app=app), job.subject)


def alert_for(app, telegram, who):
    run_alerts(app)
    return telegram.next_message(who)


def answering(alert):
    return {"reply_to_message": {"message_id": int(alert.id)}}


@pytest.mark.on_both_databases
def test_replying_to_an_alert_answers_the_customer_once(app, business, staff, linked):
    chat_id = waiting_chat(app, business, "Ada Byron", "I was charged twice")
    alert = alert_for(app, linked, SAM)
    assert "Ada Byron asked for a person" in alert.text
    assert "I was charged twice" in alert.text

    update = linked.inbound("Refunded now.", SAM, **answering(alert))
    linked.post(update)
    linked.post(update)
    assert linked.next_message(SAM).text == "On its way to Ada Byron."
    linked.edit(update, "Refunded tomorrow.")
    assert "does not see edits" in linked.next_message(SAM).text
    linked.say("Hello?", OLIVIA, **answering(linked.next_message(OLIVIA)))
    assert "Sam Staff has already taken" in linked.next_message(OLIVIA).text
    assert [(each.text, each.user_id) for each in sent_to(app, chat_id)] == [("Refunded now.", staff.user.id)]
    assert "Sam Rivera" not in text_of(staff.get("/?view=all"))


def test_once_a_chat_is_taken_only_its_owner_hears_of_it(app, business, staff, linked, clock):
    chat_id = waiting_chat(app, business, "Ada")
    staff.post(f"/chats/{chat_id}/claim")
    run_alerts(app)
    staff.post(f"/chats/{chat_id}/reply", data={"text": "Hello"})
    clock.advance(minutes=1)
    customer_says(app, business, "Ada", "One more thing")
    alert = alert_for(app, linked, SAM)
    assert ("One more thing" in alert.text, "want a person" in alert.text) == (True, False)
    assert (len(linked.inbox(SAM)), len(linked.inbox(OLIVIA))) == (2, 1)


def test_being_assigned_a_waiting_chat_is_an_alert(app, business, owner, staff, linked):
    owner.post(f"/chats/{waiting_chat(app, business, 'Ada')}/assign", data={"user": staff.user.id})
    assert "Ada is waiting for your reply" in alert_for(app, linked, SAM).text


def test_a_repeated_job_is_silent_but_an_unclaimed_handoff_alerts_again(app, business, linked, clock):
    chat_id = waiting_chat(app, business, "Ada")
    alert_for(app, linked, SAM)
    send_alerts(app, chat_id)
    assert len(linked.inbox(SAM)) == 2
    clock.advance(minutes=16)
    chase_staff(app, business)
    assert "Waiting for 16 min" in alert_for(app, linked, SAM).text


def test_one_failure_holds_up_nobody_else_and_is_tried_again(app, business, linked):
    linked.failures.append((502, "Bad Gateway"))
    waiting_chat(app, business, "Ada")
    run_alerts(app)
    assert len(linked.seen) == 3
    run_alerts(app)
    assert (len(linked.inbox(SAM)), len(linked.inbox(OLIVIA))) == (2, 2)


def test_a_business_can_keep_customers_words_and_names_out(app, linked, environment):
    environment["PUBLIC_URL"] = "https://desk.example.com"
    business = add_business(app, handoff={"quote_in_alerts": False})
    chat_id = waiting_chat(app, business, "Ada Byron", "my secret ailment")
    text = alert_for(app, linked, SAM).text
    assert not re.search("Ada|secret", text)
    assert f"https://desk.example.com/chats/{chat_id}" in text


def test_the_longest_messages_still_fit_an_alert(app, business, linked, clock):
    waiting_chat(app, business, "😀" * 100, "😀" * 5000, address="one")
    for _ in range(5):
        clock.advance(seconds=1)
        customer_says(app, business, "", "😀" * 5000, address="one")
    assert "Reply to this message" in alert_for(app, linked, SAM).text


def test_preferences_and_language_are_each_persons_own(app, business, owner, staff, linked):
    staff.post("/account/alerts", data={"sound": "on"})
    owner.post("/account/profile", data={"language": "es"})
    waiting_chat(app, business, "Ada")
    assert "pidió hablar con una persona" in alert_for(app, linked, OLIVIA).text
    assert len(linked.inbox(SAM)) == 1


def test_a_code_works_once_and_not_for_long(staff, telegram, clock):
    used = link_code(staff)
    telegram.say(used.upper(), SAM)
    assert "Linked" in telegram.next_message(SAM).text
    telegram.say(used, OLIVIA)
    old = link_code(staff)
    clock.advance(minutes=16)
    telegram.say(old, OLIVIA)
    assert all("expired or has been used" in telegram.next_message(OLIVIA).text for _ in range(2))


def test_only_the_person_alerted_can_answer_and_only_while_on_the_team(app, business, owner, staff, linked):
    chat_id = waiting_chat(app, business, "Ada")
    alert = alert_for(app, linked, SAM)
    linked.say("From a stranger", **answering(alert))
    owner.post(f"/team/{staff.user.id}/remove")
    linked.say("From someone who left", SAM, **answering(alert))
    assert (sent_to(app, chat_id), stored_chat(app, chat_id).state) == ([], "waiting")


def test_staff_can_try_the_bot_as_a_customer_but_not_by_mistake(app, business, staff, linked, clock):
    waiting_chat(app, business, "Ada")
    alert_for(app, linked, SAM)
    linked.say("Sorry Ada, refunded.", SAM)
    assert "Not sent to anyone" in linked.next_message(SAM).text
    clock.advance(hours=1)
    linked.say("Do you have parking?", SAM)
    page = text_of(staff.get("/?view=all"))
    assert ("Do you have parking?" in page, "refunded" in page) == (True, False)


def test_blocking_the_bot_unlinks_it(app, business, staff, linked):
    linked.blocked.add(str(SAM))
    waiting_chat(app, business, "Ada")
    run_alerts(app)
    assert "Link your Telegram first" in text_of(staff.get("/account"))


def test_email_goes_to_those_who_want_it_and_not_for_each_line_of_a_live_chat(
    app, business, owner, staff, mail, clock
):
    owner.post("/account/alerts", data={"sound": "on"})
    chat_id = waiting_chat(app, business, "Ada\r\nBcc: thief@example.com", "I was charged twice")
    run_alerts(app)
    staff.post(f"/chats/{chat_id}/reply", data={"text": "Hello"})
    clock.advance(minutes=1)
    customer_says(app, business, "Ada\r\nBcc: thief@example.com", "Thanks")
    run_alerts(app)
    assert [each.to for each in mail.seen] == ["staff@example.com"]
    assert "I was charged twice" in mail.seen[0].text


@pytest.fixture
def ada(app, business, flask_app, whatsapp, linked):
    """The chat of a WhatsApp customer who waits for a person."""
    whatsapp.point_at(flask_app).say("I want a person", ProfileName="Ada")
    with app.read() as session:
        chat_id = session.scalar(select(Chat.id))
    return pass_on(app, chat_id)


@pytest.mark.parametrize("reported", ["at once", "later"])
def test_a_reply_from_telegram_that_fails_is_reported_there_once(app, whatsapp, linked, ada, clock, reported):
    alert = alert_for(app, linked, SAM)
    clock.advance(minutes=1)
    if reported == "at once":
        whatsapp.failures.append((400, 63024))
    linked.say("Refunded now.", SAM, **answering(alert))
    assert linked.next_message(SAM).text == "On its way to Ada."
    deliver(app, ada, NOTICE_RULES)
    if reported == "later":
        whatsapp.report(whatsapp.seen.pop().id, "undelivered", 63024)
    linked.failures.append((502, "Bad Gateway"))
    linked.failures.append((502, "Bad Gateway"))
    run_alerts(app)
    report = alert_for(app, linked, SAM)
    assert all(part in report.text for part in ("did not reach Ada", "“Refunded now.”", "not on WhatsApp"))
    send_alerts(app, ada)
    assert linked.inbox(SAM)[-1] is report

    linked.say_rich({"type": "paragraph", "text": "Second try."}, who=SAM, **answering(report))
    deliver(app, ada, NOTICE_RULES)
    assert whatsapp.texts() == ["Second try."]


@pytest.mark.parametrize("closes", ["before the reply", "while it is queued"])
def test_a_reply_from_telegram_that_is_held_is_reported_there_once(app, linked, ada, clock, closes):
    alert = alert_for(app, linked, SAM)
    clock.advance(hours=25 if closes == "before the reply" else 23)
    linked.say("Refunded now.", SAM, **answering(alert))
    assert ("On its way" in linked.next_message(SAM).text) == (closes == "while it is queued")
    clock.advance(hours=2)
    deliver(app, ada, NOTICE_RULES)
    run_alerts(app)
    assert sum("WhatsApp holds your reply" in text for text in linked.texts(SAM)) == 1


def test_the_alert_about_a_failed_reply_from_the_dashboard_says_that_it_failed(
    app, staff, whatsapp, linked, ada, clock
):
    alert_for(app, linked, SAM)
    clock.advance(minutes=1)
    whatsapp.failures.append((400, 63024))
    staff.post(f"/chats/{ada}/reply", data={"text": "Refunded now."})
    clock.advance(seconds=1)
    deliver(app, ada, NOTICE_RULES)
    text = alert_for(app, linked, SAM).text
    assert "A message did not reach Ada" in text and "not on WhatsApp" in text


@pytest.fixture
def mail(environment, clock):
    if not DOVECOT:
        pytest.skip("Dovecot is not installed (Debian: dovecot-imapd)")
    with Dovecot() as dovecot, MailStandin(dovecot, clock) as standin:
        environment.update(standin.environment)
        yield standin


@pytest.mark.parametrize(("failure", "on_telegram"), [((502, "Bad Gateway"), 1), ((403, "Forbidden"), 0)])
def test_a_telegram_failure_does_not_lose_the_owner_s_warning_email(
    app, business, linked, mail, clock, failure, on_telegram
):
    linked.failures.append(failure)
    warn_owners(app, business.id, "model_down")
    run_alerts(app, "warn_of_model_down")
    assert [each.to for each in mail.seen] == ["owner@example.com"]
    run_alerts(app, "warn_of_model_down")
    assert (len(mail.seen), len(linked.inbox(OLIVIA)) - 1) == (1, on_telegram)

    clock.advance(hours=2)
    warn_owners(app, business.id, "model_down")
    run_alerts(app, "warn_of_model_down")
    assert len(mail.seen) == 2


def test_in_a_live_chat_the_email_goes_if_telegram_fails(app, business, staff, linked, mail, clock):
    chat_id = waiting_chat(app, business, "Ada")
    staff.post(f"/chats/{chat_id}/reply", data={"text": "Hello"})
    clock.advance(minutes=1)
    customer_says(app, business, "Ada", "One more thing")
    linked.failures.append((400, "Bad Request: chat not found"))
    run_alerts(app)
    assert [each.to for each in mail.seen] == ["staff@example.com"]


def test_a_warning_that_an_earlier_version_had_half_sent_goes_on_from_there(
    app, business, owner, linked, mail
):
    warn_owners(app, business.id, "model_down")
    until = app.clock() + MODEL_WARNING_LASTS
    progress = {
        "until": until.isoformat(),
        "since": app.clock().isoformat(),
        "told": [[owner.user.id, "email"]],
    }
    save_fact(app, business.id, "warning:model_down", **progress)
    run_alerts(app, "warn_of_model_down")
    assert (len(mail.seen), len(linked.inbox(OLIVIA))) == (0, 2)


def test_an_alert_is_given_up_after_half_an_hour(app, business, linked, clock):
    waiting_chat(app, business, "Ada")
    linked.failures.extend([(502, "Bad Gateway")] * 4)
    for minutes, is_retried in ((29, True), (2, False)):
        clock.advance(minutes=minutes)
        run_alerts(app)
        assert any(job.name == "alert_staff" for job in app.queue.jobs) == is_retried


def test_the_alert_about_a_mail_set_aside_is_tried_again_only_where_it_failed(app, business, linked, clock):
    def set_aside(subject):
        raw = f"From: no-reply@forms.example\r\nSubject: {subject}\r\n\r\nPlease ring me.".encode()
        take_in(app, business, "desk@example.com", FetchedMail(raw))
        run_alerts(app, "alert_of_mail")
        return sorted(len(linked.inbox(who)) - 1 for who in (SAM, OLIVIA))

    linked.failures.append((502, "Bad Gateway"))
    assert set_aside("First") == [0, 1]
    clock.advance(minutes=1)
    assert set_aside("Second") == [1, 1]
    clock.advance(hours=2)
    assert set_aside("Third") == [2, 2]
