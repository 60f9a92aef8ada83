import imaplib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sqlalchemy import select

from bot.channels.base import ChannelError
from bot.channels.email import mailbox, servers
from bot.channels.email.intake import take_in
from bot.channels.email.mailbox import FetchedMail
from bot.channels.email.new_words import new_words
from bot.channels.email.parse import read_mail
from bot.channels.email.tables import ReceivedMail
from bot.channels.health import check_channels
from bot.conversations.messages import Choice
from tests.bot.channels.office import PAYLOADS, choices
from tests.standins.mail import MailStandin
from tests.support import run_jobs

CARD = [Choice("Yes", "confirm", means="yes"), Choice("No", "decline", means="no")]


def waiting(office):
    return [each.reason for each in office.rows(select(ReceivedMail).filter_by(settled_at=None))]


def payload(name):
    return (PAYLOADS / "email" / f"{name}.eml").read_bytes()


@pytest.mark.parametrize("line_end", [b"\n", b"\r\n"])
@pytest.mark.parametrize(
    ("name", "sender", "text", "files"),
    [
        ("gmail_reply", "Sam Rivera sam@example.org", "On Friday at 3, please.", []),
        ("outlook_html_only", "João Araújo joao@example.org", "Vocês aceitam cartão de crédito & Pix?", []),
        (
            "iphone_attachment",
            "Rivera, Sam sam@example.org",
            "Do you accept this insurance?\nThe card is attached.",
            [b"%PDF-1.7"],
        ),
        (
            "thunderbird_inline",
            "Lucía Gómez lucia@example.org",
            "El martes, si todavía queda algún hueco por la tarde.\nCon Ana.",
            [],
        ),
    ],
)
def test_only_the_new_words_of_a_mail_are_kept(name, sender, text, files, line_end):
    mail = read_mail(payload(name).replace(b"\n", line_end))
    assert (f"{mail.name} {mail.sender}", new_words(mail), [each.data for each in mail.files]) == (
        sender,
        text,
        files,
    )


@pytest.mark.parametrize(
    "body",
    [
        "I am free\nFrom: 3pm\nTo: 5pm\nDate: Friday",
        "Hi,\nThanks\nTuesday at 3 works",
        "Hi,\nThanks!\nFriday please",
        "On the form my dentist wrote:\nneeds a crown",
        "Is there parking?\nThanks,\nSam\nPS: and a ramp",
        "The name for the booking is\nSam Rivera",
        "Thanks",
        "See below\n--- Forwarded message ---\nFrom: Lab <lab@example.org>\nDate: Monday\nIt is ready",
    ],
)
def test_words_that_only_resemble_a_quote_or_a_signature_stay(body):
    assert new_words(read_mail(f"From: Sam Rivera <sam@example.org>\n\n{body}".encode())) == body


@pytest.mark.parametrize(
    ("content_type", "body", "text"),
    [
        ("text/html", "<p>One<p>Two<div class=gmail_signature><p>Sam</div>", "One\nTwo"),
        ("text/html", "", ""),
        ("text/html", "Hello" + "<a " * 100_000, "Hello"),
        ("text/plain" + ';"' * 200_000, "Hello", "Hello"),
        ("text/plain; charset=us-ascii", "Olá,\xa0bom dia", "Olá, bom dia"),
    ],
    ids=["unclosed tags", "empty", "endless tag", "endless header", "wrong charset"],
)
def test_odd_bodies_are_read(content_type, body, text):
    assert (
        new_words(read_mail(f"From: sam@example.org\nContent-Type: {content_type}\n\n{body}".encode()))
        == text
    )


def test_an_attachment_gets_a_safe_name_and_its_real_type(office, mail):
    mail.post(payload("iphone_attachment"))
    (file,) = office.inbound[0].attachments
    assert (file.name, file.content_type) == ("cartão.pdf", "application/pdf")


def test_a_reply_stays_in_the_thread_and_ignores_reply_to(office, mail):
    headers = {
        "Message_ID": "<b@example.org>",
        "References": "<a@example.org>",
        "Reply_To": "other@example.org",
    }
    mail.say("When is my appointment?", Subject="RE: Re: Limpeza de março", **headers)
    office.reply("Which one?", choices("Cleaning", "Whitening"))
    (sent,) = mail.mails
    assert [each.to for each in mail.seen] == [sent["To"]] == ["sam@example.org"]
    assert (sent["Subject"], sent["In-Reply-To"]) == ("Re: Limpeza de março", "<b@example.org>")
    assert sent["References"].split() == ["<a@example.org>", sent["Message-ID"], "<b@example.org>"]
    assert sent["Auto-Submitted"] == "auto-replied"
    assert "1. Cleaning\n2. Whitening" in mail.texts()[0]


def test_a_subject_cannot_add_headers_to_the_reply(office, mail):
    mail.post(b"From: sam@example.org\nSubject: =?utf-8?q?Hi=0D=0ABcc:_other@example.org?=\n\nHello")
    assert office.reply("Hello!").status == "sent"
    assert "Bcc" not in mail.mails[0] and len(mail.seen) == 1


@pytest.mark.parametrize("replaces_ids", [False, True])
def test_only_a_reply_to_our_latest_card_from_its_recipient_is_verified(office, mail, replaces_ids):
    mail.replaces_ids = replaces_ids

    def verified():
        return not office.inbound[-1].details.get("unverified")

    mail.say("Book a cleaning")
    assert not verified()
    office.reply("Book Tuesday?", CARD)
    card = mail.mails[-1]
    mail.answer("yes")
    assert verified() and office.inbound[-1].text == "yes"

    office.reply("Cancel Friday?", CARD)
    mail.answer("yes", card)
    assert not verified()
    mail.say("yes", In_Reply_To=f"<{office.outbound[-1].id}.{'0' * 32}@aurora.example>")
    assert not verified()
    mail.say("yes", In_Reply_To=f"<0100019a2b3c4d5e-{'0' * 36}-000000@email.amazonses.com>")
    assert not verified()
    mail.answer("yes", who="other@example.org")
    assert not verified()
    mail.say("yes", In_Reply_To="<unknown@relay.example>", References=mail.mails[-1]["References"])
    assert verified()


@pytest.mark.parametrize("replaces_ids", [False, True])
def test_a_bounce_marks_the_mail_as_failed(office, mail, replaces_ids):
    mail.replaces_ids = replaces_ids
    mail.say("hello")
    office.reply("Hello!")
    mail.post(payload("bounce").replace(b"<original>", mail.seen[0].id.encode()))
    assert (office.outbound[0].failure_code, len(office.inbound), len(office.handoffs)) == ("bounced", 1, 1)
    assert not waiting(office)


@pytest.mark.parametrize("same_thread", [False, True])
def test_an_exchange_with_an_unmarked_autoresponder_stops_after_a_few_mails(
    office, mail, worker, same_thread
):
    mail.say("hello")
    run_jobs(worker)
    answered = 0
    while answered < len(mail.mails) < 10:
        answered += 1
        if same_thread:
            mail.answer("Thank you for writing. I am away until Monday.")
        else:
            mail.say(f"We have opened ticket {answered} for you.", Subject="Out of office")
        run_jobs(worker)
    assert len(mail.mails) <= 5 and office.chat.waiting_since


@pytest.mark.parametrize("subject", ["Unsubscribe", "Re: STOP"])
def test_a_subject_opts_out(office, mail, worker, subject):
    mail.say("hello")
    run_jobs(worker)
    mail.answer("Thank you\nSam", Subject=subject)
    run_jobs(worker)
    assert office.chat.address.opted_out_at


def test_old_mail_is_left_alone_and_nothing_is_marked_as_read(office, environment, dovecot, clock):
    with MailStandin(dovecot, clock) as mail:
        environment.update(mail.environment)
        mail.say("From last year")
        office.channel("email").connect()
        mail.say("From today")
        for _ in range(2):
            office.poll_once("email")
        assert [each.text for each in office.inbound] == ["From today"]
        mail.imap.select(readonly=True)
        assert mail.imap.search(None, "UNSEEN")[1] == [b"1 2"]


def test_a_renumbered_mailbox_loses_nothing_and_repeats_nothing(office, mail, environment, clock):
    def make_folder(*mails):
        mail.imap.delete("Desk")
        mail.imap.create("Desk")
        for each in mails:
            mail.imap.append("Desk", None, each["Date"].datetime, bytes(each))
        office.poll_once("email")

    environment["EMAIL_FOLDER"] = "Desk"
    clock.now = clock.now.replace(year=2024)  # Dovecot takes no arrival date in the future
    old = mail.inbound("old")
    clock.advance(hours=1)
    make_folder(old)
    first, second = mail.inbound("first"), mail.inbound("second")
    make_folder(old, first)
    make_folder(first, second)
    assert [each.text for each in office.inbound] == ["first", "second"]


def test_a_mail_over_the_limit_keeps_its_words(office, mail, monkeypatch):
    monkeypatch.setattr(mailbox, "MAX_MAIL_BYTES", 1000)
    mail.send_file(bytes(600_000), "video/mp4", "Here is the noise")
    message = office.prepare()
    assert (message.text, message.details["unreadable"]) == ("Here is the noise", "too_large")
    assert waiting(office) == ["too_large"]


DAMAGE = st.binary(max_size=12) | st.sampled_from(
    [
        b"\0",
        b"\n\n",
        b"=?x?b?====?=",
        b"=?utf-16?q?=00=D8?=",
        b"; charset=idna",
        b"; name*=nothing''%FF",
        b"(" * 3000,
        b"<![bad",
        b"\xed\xa0\x80",
        b"\nContent-Transfer-Encoding: base64\n",
        b"\nContent-Type: message/rfc822\n\n" * 1200,
    ]
)


@pytest.mark.on_both_databases
def test_no_mail_raises_or_blocks_the_next(office, mail, caplog):
    samples = st.sampled_from(sorted(path.read_bytes() for path in (PAYLOADS / "email").iterdir()))
    count = iter(range(1000))

    @settings(max_examples=40)
    @given(samples, st.lists(st.tuples(st.floats(0, 1), DAMAGE), max_size=4))
    def accepted(raw, damage):
        raw = raw.replace(b"@example.org>", b"%d@example.org>" % next(count))
        for where, insert in damage:
            raw = raw[: int(len(raw) * where)] + insert + raw[int(len(raw) * where) :]
        take_in(office.app, office.business, mail.address, FetchedMail(raw))
        if office.inbound:
            office.queue("Thank you.")

    accepted()
    office.deliver()
    assert "raised" not in caplog.text
    mail.say("Still there?")
    assert office.reply("Yes.").status == "sent"


def test_an_address_with_accents_is_answered(office, mail):
    mail.post("From: joão@example.org\n\nHello".encode())
    assert office.reply("Olá!").status == "sent"
    assert mail.texts("joão@example.org") == ["Olá!"]


def test_a_plain_mail_can_be_sent_outside_any_chat(office, mail):
    office.channel("email").send_alert("ana@example.org", "A customer is waiting", "Open the inbox.")
    assert mail.texts("ana@example.org") == ["Open the inbox."]


def test_the_password_goes_unencrypted_to_no_other_machine(office, mail, monkeypatch):
    monkeypatch.setattr(servers, "_THIS_MACHINE", ())
    with pytest.raises(ChannelError, match="offers no encryption"):
        office.channel("email").send_alert("ana@example.org", "Hello", "Hello")
    with pytest.raises(ChannelError, match="offers no encryption"):
        office.poll_once("email")


def test_a_reply_to_an_id_longer_than_a_line_stays_in_the_thread(office, mail):
    long_id = f"<{'AM6PR05MB5544' * 4}@AM6PR05MB5544.eurprd05.prod.example.org>"
    mail.post(f"From: sam@example.org\nMessage-ID: {long_id}\nReferences: <a@b>\n\nHello".encode())
    assert office.reply("Hello!", file=("map.pdf", "application/pdf", b"%PDF")).status == "sent"
    assert mail.mails[0]["In-Reply-To"] == mail.mails[0]["References"].split()[-1] == long_id


@pytest.mark.parametrize(("lasts", "read"), [(False, ["First", "Second"]), (True, ["Second"])])
def test_a_mail_that_the_server_refuses_is_asked_for_again_and_blocks_no_other_for_long(
    office, mail, clock, monkeypatch, lasts, read
):
    def refuse_the_first(client, *words):
        return ("NO", [b"System Error"]) if words[1:] == ("1", "(BODY.PEEK[])") else ask(client, *words)

    ask = imaplib.IMAP4.uid
    monkeypatch.setattr(imaplib.IMAP4, "uid", refuse_the_first)
    for text in ("First", "Second"):
        with pytest.raises(ChannelError):
            mail.say(text)
    if not lasts:
        monkeypatch.setattr(imaplib.IMAP4, "uid", ask)
    clock.advance(minutes=11)
    office.poll_once("email")
    assert [each.text for each in office.inbound] == read
    listed = office.rows(select(ReceivedMail).filter_by(settled_at=None))
    assert [(each.reason, each.sender) for each in listed] == [("refused", "sam@example.org")] * lasts


def test_a_mail_that_cannot_be_read_is_answered_and_listed(office, mail):
    mail.post(b"From: sam@example.org" + b"\nContent-Type: message/rfc822\n" * 1200)
    assert (len(office.jobs("turn")), waiting(office)) == (1, ["unreadable"])


def test_mails_that_share_an_id_are_one_only_if_they_say_the_same(office, mail):
    for text in ("First", "First", "Second"):
        mail.say(text, Message_ID="<always@example.org>")
    assert [each.text for each in office.inbound] == ["First", "Second"]


def test_the_routine_check_signs_in_seldom_but_notices_new_variables(office, mail, clock, environment):
    for _ in range(30):
        check_channels(office.app, office.business.id)
        clock.advance(minutes=2)
    assert mail.sign_ins == 1 and "can read and send" in office.health("email")

    environment["EMAIL_USERNAME"], mail.login_refusal = "another", "535 5.7.8 Bad credentials"
    check_channels(office.app, office.business.id)
    failed_tries = mail.sign_ins
    clock.advance(minutes=10)
    check_channels(office.app, office.business.id)
    assert mail.sign_ins == failed_tries and "Check EMAIL_USERNAME" in office.health("email")
    mail.login_refusal = None
    clock.advance(minutes=21)
    check_channels(office.app, office.business.id)
    assert "can read and send" in office.health("email")


def test_a_server_that_refuses_for_now_is_not_said_to_refuse_the_password(office, mail, environment):
    def refusal():
        with pytest.raises(ChannelError) as caught:
            office.channel("email").check()
        return caught.value.kind, "EMAIL_PASSWORD" in caught.value.reason

    mail.login_refusal = "454 4.7.0 Too many login attempts, please try again later"
    assert refusal() == ("temporary", False)
    mail.login_refusal = None
    with mail.busy():
        assert refusal() == ("temporary", False)
    environment["EMAIL_PASSWORD"] = "wrong"
    assert refusal() == ("permanent", True)
