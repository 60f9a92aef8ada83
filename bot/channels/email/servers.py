"""Connecting to the business's mail servers, always encrypted unless they are on this machine."""

import imaplib
import re
import smtplib
import socket
import ssl
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from email.message import EmailMessage
from email.policy import SMTPUTF8
from functools import partial
from urllib.parse import urlsplit

from bot.channels.base import BAD_LOGIN, ChannelError
from bot.channels.email import xoauth2
from bot.channels.email.sockets import connected, tls_for
from bot.core.translatable import Translatable

TIMEOUT_SECONDS = 30.0
_PORTS = {"imaps": 993, "imap": 143, "smtps": 465, "smtp": 587}
_THIS_MACHINE = ("localhost", "127.0.0.1", "::1")
# IMAP's response codes (RFC 5530), and the words of servers that give none.
_WRONG_LOGIN = re.compile(r"\[(AUTHENTICATIONFAILED|AUTHORIZATIONFAILED|EXPIRED)\]", re.IGNORECASE)
_PASSING = re.compile(
    r"\[(UNAVAILABLE|INUSE|LIMIT|SERVERBUG|THROTTLED|OVERQUOTA)\]|temporar|too many|try again", re.IGNORECASE
)
_ASSIGNED_ID = re.compile(r"Ok ([\w-]{32,200})", re.ASCII)  # Amazon SES; shorter ids could be guessed


@dataclass(frozen=True)
class Server:
    protocol: str
    host: str
    port: int
    tls_from_start: bool
    username: str
    password: str = field(repr=False)
    is_token: bool = False
    """Whether the password is an OAuth access token."""
    may_be_private: bool = True

    @property
    def needs_starttls(self) -> bool:
        return not self.tls_from_start and self.host not in _THIS_MACHINE


def server_at(protocol: str, url: str, username: str, password: str) -> Server:
    """Parse "imaps://host", "smtp://host:587", or a bare host, whose port then tells how to encrypt."""
    with suppress(ValueError):
        address = urlsplit(url if "://" in url else f"//{url}")
        scheme = address.scheme or (protocol if address.port in (25, 143, 587) else f"{protocol}s")
        if address.hostname and scheme in (protocol, f"{protocol}s"):
            port = address.port or _PORTS[scheme]
            return Server(protocol.upper(), address.hostname, port, scheme != protocol, username, password)
    name, example = f"EMAIL_{protocol.upper()}_URL", f"{protocol}s://{protocol}.example.com"
    reason = Translatable("{name} must look like {example}.", name=name, example=example)
    raise ChannelError("permanent", "bad_address", reason)


def _unencrypted(server: Server) -> ChannelError:
    reason = Translatable(
        "The {protocol} server offers no encryption there. Try {scheme} in EMAIL_{protocol}_URL.",
        protocol=server.protocol,
        scheme=server.protocol.lower() + "s://",
    )
    return ChannelError("permanent", "no_tls", reason)


def _unreachable(server: Server, error: Exception) -> ChannelError:
    where = {"protocol": server.protocol, "host": f"{server.host}:{server.port}"}
    if isinstance(error, ssl.SSLError):
        reason = Translatable(
            "The {protocol} server {host} has no valid certificate for that name, "
            "or does not start with TLS on that port.",
            **where,
        )
        return ChannelError("temporary", "bad_tls", reason)
    reason = Translatable("The {protocol} server {host} could not be reached, or broke off.", **where)
    return ChannelError("temporary", "unreachable", reason)


def _bad_login(server: Server) -> str:
    return Translatable(
        "The {protocol} server refused the login. Check EMAIL_USERNAME and EMAIL_PASSWORD; "
        "Gmail needs an app password.",
        protocol=server.protocol,
    )


@contextmanager
def inbox(server: Server, folder: str) -> Iterator[imaplib.IMAP4]:
    """Log in to IMAP and open the folder read-only, so that people may go on using the mailbox."""
    context = tls_for(server.host)
    connect = partial(imaplib.IMAP4_SSL, ssl_context=context) if server.tls_from_start else imaplib.IMAP4
    client: imaplib.IMAP4 | None = None
    try:
        client = connected(
            server.host,
            server.port,
            lambda address: connect(address, server.port, timeout=TIMEOUT_SECONDS),
            may_be_private=server.may_be_private,
        )
        # imaplib writes a login in two parts, and the second would wait for the first's acknowledgement.
        client.socket().setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
        if server.needs_starttls:
            if "STARTTLS" not in client.capabilities:
                raise _unencrypted(server)
            client.starttls(context)
        _log_in(client, server)
        _select(client, server, folder)
        yield client
    except (OSError, UnicodeError, imaplib.IMAP4.error) as error:
        if server.is_token and xoauth2.NO_ACCESS in str(error):
            raise xoauth2.refused_token("IMAP", server.username, _quoted(server, str(error))) from None
        raise _unreachable(server, error) from None
    finally:
        if client:
            with suppress(OSError, imaplib.IMAP4.error):
                client.logout()


def _log_in(client: imaplib.IMAP4, server: Server) -> None:
    try:
        if server.is_token:
            respond = xoauth2.responses(server.username, server.password)
            client.authenticate("XOAUTH2", lambda challenge: respond(challenge).encode())
        elif "AUTH=PLAIN" in client.capabilities:  # unlike LOGIN, it takes any password
            client.authenticate("PLAIN", lambda _: f"\0{server.username}\0{server.password}".encode())
        else:
            client.login(server.username, server.password)
    except imaplib.IMAP4.abort:
        raise
    except (imaplib.IMAP4.error, UnicodeError) as error:
        said = _quoted(server, error.args[0]) if isinstance(error, imaplib.IMAP4.error) else ""
        is_wrong = not said or _WRONG_LOGIN.search(said)
        if not is_wrong and _PASSING.search(said):
            raise _busy(server, said) from None
        if server.is_token:
            raise xoauth2.refused_token("IMAP", server.username, said) from None
        unclear = Translatable(
            'The IMAP server said "{said}" to the login. '
            "If that lasts, check EMAIL_USERNAME and EMAIL_PASSWORD.",
            said=said,
        )
        reason = _bad_login(server) if is_wrong else unclear
        # Providers lock an account that is tried too often.
        raise ChannelError("permanent", BAD_LOGIN, reason, retry_after=600 if is_wrong else 120) from None


def _select(client: imaplib.IMAP4, server: Server, folder: str) -> None:
    status, answer = client.select(f'"{folder}"', readonly=True) if folder.isascii() else ("NO", [b""])
    if status == "OK":
        return
    if _PASSING.search(said := _quoted(server, answer[-1] or "")):
        raise _busy(server, said)
    reason = Translatable('There is no folder "{folder}". Check EMAIL_FOLDER.', folder=folder)
    raise ChannelError("permanent", "no_folder", reason)


def _busy(server: Server, said: str) -> ChannelError:
    reason = Translatable(
        'The {protocol} server turns Frontdesk away for now, and will be tried again: "{said}".',
        protocol=server.protocol,
        said=said,
    )
    return ChannelError("temporary", "busy", reason, retry_after=30)


def _quoted(server: Server, said: bytes | str) -> str:
    """A server's own words, fit to show to staff."""
    text = said.decode(errors="replace") if isinstance(said, bytes) else said
    return " ".join(text.replace(server.password, "…").split())[:200].rstrip(".")


@contextmanager
def outgoing(server: Server, sender: str) -> Iterator[smtplib.SMTP]:
    context = tls_for(server.host)
    connect = partial(smtplib.SMTP_SSL, context=context) if server.tls_from_start else smtplib.SMTP
    client: smtplib.SMTP | None = None
    try:
        # Google Workspace's relay hangs up on a greeting that does not name the sender's domain.
        name = sender.partition("@")[2].encode("idna").decode()
        client = connected(
            server.host,
            server.port,
            lambda address: connect(address, server.port, name, timeout=TIMEOUT_SECONDS),
            may_be_private=server.may_be_private,
        )
        if server.needs_starttls:
            client.starttls(context=context)
        if (greeted := client.ehlo())[0] != 250:
            raise smtplib.SMTPHeloError(*greeted)
        if server.is_token:
            client.auth("XOAUTH2", xoauth2.responses(server.username, server.password))
        elif client.has_extn("auth"):
            client.login(server.username, server.password)
        yield client
    except (smtplib.SMTPResponseException, UnicodeError) as error:
        raise _turned_away(server, error) from None
    except smtplib.SMTPNotSupportedError:
        raise _unencrypted(server) from None
    except OSError as error:
        raise _unreachable(server, error) from None
    finally:
        if client:
            with suppress(OSError):
                client.quit()
            client.close()


def _turned_away(server: Server, error: smtplib.SMTPResponseException | UnicodeError) -> ChannelError:
    if isinstance(error, smtplib.SMTPResponseException):
        if error.smtp_code < 500:
            return _busy(server, f"{error.smtp_code} {_quoted(server, error.smtp_error)}")
        if not isinstance(error, smtplib.SMTPAuthenticationError):
            return _refusal(server, error.smtp_code, error.smtp_error)
        if server.is_token:
            return xoauth2.refused_token("SMTP", server.username, _quoted(server, error.smtp_error))
    return ChannelError("permanent", BAD_LOGIN, _bad_login(server))


def submit(server: Server, mail: EmailMessage, sender: str, recipient: str) -> str:
    """Send a mail. Return the id with which the server replaced our Message-ID, if it names one."""
    is_ascii = (sender + recipient).isascii()
    data = mail.as_bytes(policy=None if is_ascii else SMTPUTF8.clone(refold_source="none"))
    with outgoing(server, sender) as client:
        # Step by step, as `send_message` does not give the server's last reply.
        try:
            code, said = client.mail(sender, [] if is_ascii else ["SMTPUTF8", "BODY=8BITMIME"])
            if code == 250:
                code, said = client.rcpt(recipient)
            if code in (250, 251):
                code, said = client.data(data)
        except smtplib.SMTPResponseException as error:
            code, said = error.smtp_code, _quoted(server, error.smtp_error).encode()
        except smtplib.SMTPNotSupportedError:
            code, said = 553, b"It takes only addresses in ASCII"
        except OSError:
            raise ChannelError("unknown", "no_answer", "The SMTP server did not answer in time.") from None
    if code != 250:
        raise _refusal(server, code, said)
    assigned = _ASSIGNED_ID.fullmatch(said.decode(errors="replace").strip())
    return assigned[1] if assigned else ""


def _refusal(server: Server, code: int, said: bytes | str) -> ChannelError:
    answer = f"{code} {_quoted(server, said)}"
    reason = Translatable("The SMTP server refused it: {said}.", said=answer)
    return ChannelError("permanent" if code >= 500 else "temporary", str(code), reason)
