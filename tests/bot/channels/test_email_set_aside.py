"""Every mail is kept. Its marks decide only whether it is answered or listed for staff."""

import json

import pytest
from sqlalchemy import select

from bot.admin.privacy import erase_customer, export_customer
from bot.admin.retention import apply_retention
from bot.channels.alerts.warnings import alert_of_mail
from bot.channels.email.intake import move_to_chat
from bot.channels.email.tables import ReceivedMail
from business.customers import add_address
from tests.dashboard.support import add_login
from tests.support import run_jobs

FORM = {"From": "Website <no-reply@forms.example>", "Subject": "New enquiry"}
RULE = {
    "Auto_Submitted": "auto-generated",
    "X_MS_Exchange_Inbox_Rules_Loop": "info@office.example",
    "X_Auto_Response_Suppress": "All",
}
GROUP = {
    "To": "info@office.example",
    "List_Id": "<info.office.example>",
    "Precedence": "list",
    "X_Original_Sender": "sam@example.org",
}
FOOTER = "\n\n-- \nTo unsubscribe from this group, send an email to info+unsubscribe@office.example."
WRAPPED = "____________________\nFrom: Sam Rivera <sam@example.org>\nSent: Monday\nSubject: Question\n\n"


def kept(office):
    return office.rows(select(ReceivedMail).order_by(ReceivedMail.id))


def dmarc(result):
    return {"Authentication_Results": f"mx.aurora.example; spf=fail; dmarc={result} header.from=example.org"}


@pytest.mark.parametrize(
    ("body", "headers"),
    [
        ("{}", RULE),
        (WRAPPED + "{}", RULE | {"From": "info@office.example", "Subject": "FW: Question"}),
        ("{}" + FOOTER, GROUP),
        ("{}" + FOOTER, GROUP | {"From": "'Sam Rivera' via Info <info@office.example>"}),
        ("{}", {"List_Id": "<info.aurora.example>", "Precedence": "list"}),
        ("{}", {"X_Auto_Response_Suppress": "DR, OOF, AutoReply"}),
        ("{}", dmarc("fail (p=NONE sp=NONE dis=NONE)")),
        ("{}", dmarc("fail action=none")),
        ("{}", dmarc("fail (p=REJECT sp=REJECT dis=NONE arc=pass)")),
    ],
)
def test_ordinary_forwarded_mail_is_answered_to_its_writer(office, mail, body, headers):
    mail.say(body.format("Is there parking?"), **headers)
    assert (office.inbound[0].text, len(office.jobs("turn"))) == ("Is there parking?", 1)
    office.reply("Yes.")
    assert [each.to for each in mail.seen] == ["sam@example.org"]
    assert office.chat.address.customer.name == "Sam Rivera" and kept(office)[0].settled_at


def test_a_person_who_is_out_of_office_is_answered(office, mail):
    mail.say("Sorry!", who="bruno.reply@example.org", Subject="Out of office - need to cancel Friday")
    assert office.inbound[0].text == "Out of office - need to cancel Friday\nSorry!"


def test_what_is_not_answered_is_listed_with_its_reason(office, mail):
    cases = [
        ("auto_reply", {"Auto_Submitted": "auto-replied"}),
        ("auto_reply", {"X_Autoreply": "yes"}),
        ("auto_reply", RULE | {"Subject": "Automatic reply: Your appointment"}),
        ("automatic", RULE | {"X_MS_Exchange_Inbox_Rules_Loop": "sam@example.org"}),
        ("automatic", {"Auto_Submitted": "auto-generated"}),
        ("automatic", {"Return_Path": "<>"}),
        ("list", {"Precedence": "Bulk"}),
        ("list", {"List_Id": "<news.example.org>"}),
        ("list", GROUP | {"From": "info@office.example", "X_Original_Sender": ""}),
        ("no_reply", FORM),
        ("no_reply", GROUP | {"From": "notifications-noreply@example.org"}),
        ("no_reply", {"From": mail.address}),
        ("no_sender", {"From": "undisclosed"}),
        ("report", {"From": "mailer-daemon@example.org"}),
        ("spam", {"X_Spam_Flag": "YES"}),
        ("forged", dmarc("fail (p=REJECT sp=NONE dis=NONE)")),
        ("forged", dmarc("fail")),
    ]
    for _, headers in cases:
        mail.say("Please ring me.", **headers)
    assert not office.inbound
    listed = [(each.reason, each.text, each.settled_at) for each in kept(office)]
    assert listed == [(reason, "Please ring me.", None) for reason, _ in cases]


def test_staff_are_alerted_once_to_mail_that_may_be_a_persons_and_the_alert_starts_no_loop(office, mail):
    add_login(office.app, office.business, mail.address)
    mail.say("I am away.", Auto_Submitted="auto-replied")
    assert not office.jobs("alert_of_mail")
    for _ in range(3):
        mail.say("Please ring me.", **FORM)
    (job,) = office.jobs("alert_of_mail")
    alert_of_mail(office.app, job.subject)
    assert "may be from a customer" in mail.texts(mail.address)[0]
    mail.post(mail.mails[0])
    assert kept(office)[-1].reason == "own" and kept(office)[-1].settled_at


@pytest.mark.on_both_databases
def test_a_customers_mail_is_exported_and_erased_wherever_it_was_put(office, mail):
    mail.say("Hello")
    customer = office.chat.address.customer
    with office.app.transaction() as tx:
        where = (tx.session, office.business, "whatsapp", "whatsapp:+12125550123")
        add_address(*where, name="", phone="+12125550123", now=tx.now).customer_id = customer.id
    mail.say("I am away.", Auto_Submitted="auto-replied")
    mail.say("Email: Sam@example.org", **FORM)
    mail.say("Please ring.", Reply_To="sam@example.org", **FORM)
    mail.say("Phone: (212) 555-0123", **FORM)
    mail.say("Email: notsam@example.org", **FORM)
    with office.app.read() as session:
        originals = json.loads(export_customer(session, customer.id))["received_mails"]
    assert len(originals) == 5 and "I am away." in originals[1]["original"]
    erase_customer(office.app, office.business, customer.id)
    assert [each.text for each in kept(office)] == ["Email: notsam@example.org"]


def test_originals_go_with_files_and_dismissed_mail_after_a_month_but_not_what_waits(office, mail, clock):
    def left_after(days):
        clock.advance(days=days)
        apply_retention(office.app, office.business)
        return [each.subject for each in kept(office)]

    office.change_settings(retention={"files_days": 60})
    mail.say("Hello", Subject="answered")
    for subject in ("dismissed", "waiting"):
        mail.say("Hello", **FORM | {"Subject": subject})
    with office.app.transaction() as tx:
        tx.session.get_one(ReceivedMail, kept(office)[1].id).settled_at = tx.now
    assert left_after(29) == ["answered", "dismissed", "waiting"]
    assert left_after(2) == ["answered", "waiting"]
    assert left_after(30) == ["waiting"]


def test_a_form_becomes_a_booking_through_a_server_that_replaces_ids(office, mail, worker):
    mail.replaces_ids = True
    mail.say("I would like to book a cleaning tomorrow at 3pm", From=FORM["From"])
    for _ in range(2):
        move_to_chat(office.app, office.business, kept(office)[0].id, "Sam@example.org", None)
    run_jobs(worker)
    assert "Shall I book it?" in mail.texts()[-1]
    mail.answer("Yes\n\nKind regards,\nSam Rivera\nOffice Manager | 555 010 0123")
    run_jobs(worker)
    assert "You're booked" in mail.texts()[-1]
