"""Connecting a mailbox with a password, and the guard on the servers that an owner names."""

import ssl
from dataclasses import replace

import pytest
from aiosmtpd.controller import Controller
from aiosmtpd.handlers import Sink

from bot.channels.base import ChannelError
from bot.channels.email import servers
from tests.bot.channels.conftest import dovecot  # noqa: F401
from tests.dashboard.connections.support import send
from tests.dashboard.support import text_of
from tests.standins.certificates import self_signed
from tests.standins.mail import MailStandin, free_port

ALLOWED = "FRONTDESK_ALLOW_PRIVATE_URLS"


@pytest.fixture
def mail(dovecot, clock, environment):  # noqa: F811
    environment[ALLOWED] = "1"
    with MailStandin(dovecot, clock) as standin:
        yield standin


def test_a_mailbox_is_connected_and_answers(owner, office, mail):
    page = send(owner, "email", mail.environment | {"EMAIL_FOLDER": "Desk"})
    assert 'There is no folder "Desk". Check “Folder”.' in text_of(page)
    page = send(owner, "email", mail.environment | {"EMAIL_PASSWORD": "wrong"})
    assert "The IMAP server refused the login. Check “Username” and “Password”" in text_of(page)
    assert f"mailto:{mail.address}" in send(owner, "email", mail.environment).text
    mail.say("hello")
    office.poll_once("email")
    assert office.reply("Hello!").status == "sent"


@pytest.mark.parametrize(("hours", "taken_in"), [(1, 2), (48, 1)])
def test_mail_from_a_long_disconnection_is_left_alone(owner, office, mail, clock, hours, taken_in):
    send(owner, "email", mail.environment)
    send(owner, "email/disconnect")
    mail.say("can I come tomorrow?")
    clock.advance(hours=hours)
    send(owner, "email", mail.environment)
    mail.say("do you have parking?")
    office.poll_once("email")
    assert len(office.inbound) == taken_in and "parking" in office.inbound[-1].text


def test_a_private_address_is_refused_when_typed_and_whenever_it_is_used(owner, office, mail, environment):
    del environment[ALLOWED]
    assert "127.0.0.1 is a private address" in text_of(send(owner, "email", mail.environment))
    assert mail.sign_ins == 0
    environment[ALLOWED] = "1"
    send(owner, "email", mail.environment)
    mail.say("hello")
    office.poll_once("email")
    del environment[ALLOWED]
    with pytest.raises(ChannelError, match="private address"):
        office.poll_once("email")
    assert "private address" in office.reply("Hello!").failure_reason and not mail.mails


def test_another_server_needs_the_password_again(owner, mail):
    send(owner, "email", mail.environment)
    kept = mail.environment | {"EMAIL_PASSWORD": ""}
    assert "Saved." in send(owner, "email", kept).text
    other = kept["EMAIL_IMAP_URL"].partition("://")[2]
    page = send(owner, "email", kept | {"EMAIL_SMTP_URL": f"smtp://{other}"})
    assert "type “Password” again" in text_of(page)
    page = send(owner, "email", kept | {"EMAIL_SMTP_URL": f"smtp://desk:secret@{other}"})
    assert "an address alone" in text_of(page)


def test_the_operator_s_password_goes_to_no_server_that_an_owner_types(owner, mail, environment):
    environment["EMAIL_PASSWORD"] = mail.environment["EMAIL_PASSWORD"]
    page = send(owner, "email", mail.environment)
    assert page.text.count("Locked, as EMAIL_PASSWORD is set") == 3
    assert (page.status_code, mail.sign_ins) == (422, 0)


@pytest.mark.parametrize(("scheme", "option"), [("smtps", "ssl_context"), ("smtp", "tls_context")])
def test_a_checked_address_must_still_have_its_name_s_certificate(scheme, option, tmp_path, monkeypatch):
    def greet(host):
        server = servers.server_at("smtp", f"{scheme}://{host}:{smtp.port}", "desk", "secret")
        with servers.outgoing(replace(server, may_be_private=False), "desk@example.com") as client:
            return client.sock.version()

    tls = self_signed("mail.example.test", pem := tmp_path / "mail.pem")
    monkeypatch.setattr("bot.channels.email.sockets._tls", lambda: ssl.create_default_context(cafile=pem))
    monkeypatch.setattr("bot.core.addresses.resolve_host", lambda *_: ["127.0.0.1"])
    monkeypatch.setattr("bot.core.addresses.is_public", lambda _: True)
    smtp = Controller(Sink(), "127.0.0.1", free_port(), auth_callback=lambda *_: True, **{option: tls})
    smtp.start()
    try:
        assert greet("mail.example.test").startswith("TLS")
        with pytest.raises(ChannelError, match="no valid certificate"):
            greet("other.example.test")
    finally:
        smtp.stop()
