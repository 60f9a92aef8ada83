"""Connecting to the business's mail servers, always encrypted unless they are on this machine."""

import imaplib
import smtplib
import ssl
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from email.message import EmailMessage
from functools import cache
from urllib.parse import urlsplit

from bot.channels.base import ChannelError

TIMEOUT_SECONDS = 30.0
_PORTS = {"imaps": 993, "imap": 143, "smtps": 465, "smtp": 587}
_THIS_MACHINE = ("localhost", "127.0.0.1", "::1")
_OUR_NAME = "[127.0.0.1]"  # left out, it is looked up for every mail and shown to every recipient
_BAD_LOGIN = "refused the login. Check EMAIL_USERNAME and EMAIL_PASSWORD; Gmail needs an app password."


@dataclass(frozen=True)
class Server:
    protocol: str
    host: str
    port: int
    tls_from_start: bool
    username: str
    password: str = field(repr=False)

    @property
    def needs_starttls(self) -> bool:
        return not self.tls_from_start and self.host not in _THIS_MACHINE


def server_at(protocol: str, url: str, username: str, password: str) -> Server:
    """From "imaps://host", "smtp://host:587", or a bare host, whose port then tells how to encrypt."""
    with suppress(ValueError):
        address = urlsplit(url if "://" in url else f"//{url}")
        scheme = address.scheme or (protocol if address.port in (25, 143, 587) else f"{protocol}s")
        if address.hostname and scheme in (protocol, f"{protocol}s"):
            port = address.port or _PORTS[scheme]
            return Server(protocol.upper(), address.hostname, port, scheme != protocol, username, password)
    reason = f"EMAIL_{protocol.upper()}_URL must look like {protocol}s://{protocol}.example.com."
    raise ChannelError("permanent", "bad_address", reason)


@cache
def _tls() -> ssl.SSLContext:
    """Unlike the mail libraries' own default, it checks the server's certificate."""
    return ssl.create_default_context()


def _unencrypted(server: Server) -> ChannelError:
    fix = f"Try {server.protocol.lower()}s:// in EMAIL_{server.protocol}_URL."
    return ChannelError(
        "permanent", "no_tls", f"The {server.protocol} server offers no encryption there. {fix}"
    )


def _unreachable(server: Server, error: Exception) -> ChannelError:
    where = f"The {server.protocol} server {server.host}:{server.port}"
    if isinstance(error, ssl.SSLError):
        reason = f"{where} has no valid certificate for that name, or does not start with TLS on that port."
        return ChannelError("temporary", "bad_tls", reason)
    return ChannelError("temporary", "unreachable", f"{where} could not be reached, or broke off.")


@contextmanager
def inbox(server: Server, folder: str) -> Iterator[imaplib.IMAP4]:
    """Opened read-only: people may go on using the mailbox."""
    context = _tls()
    client: imaplib.IMAP4 | None = None
    try:
        if server.tls_from_start:
            client = imaplib.IMAP4_SSL(server.host, server.port, ssl_context=context, timeout=TIMEOUT_SECONDS)
        else:
            client = imaplib.IMAP4(server.host, server.port, timeout=TIMEOUT_SECONDS)
        if server.needs_starttls:
            if "STARTTLS" not in client.capabilities:
                raise _unencrypted(server)
            client.starttls(context)
        _log_in(client, server)
        if not folder.isascii() or client.select(f'"{folder}"', readonly=True)[0] != "OK":
            raise ChannelError(
                "permanent", "no_folder", f'There is no folder "{folder}". Check EMAIL_FOLDER.'
            )
        yield client
    except (OSError, UnicodeError, imaplib.IMAP4.error) as error:
        raise _unreachable(server, error) from None
    finally:
        if client:
            with suppress(OSError, imaplib.IMAP4.error):
                client.logout()


def _log_in(client: imaplib.IMAP4, server: Server) -> None:
    try:
        if "AUTH=PLAIN" in client.capabilities:  # unlike LOGIN, it takes any password
            client.authenticate("PLAIN", lambda _: f"\0{server.username}\0{server.password}".encode())
        else:
            client.login(server.username, server.password)
    except imaplib.IMAP4.abort:
        raise
    except (imaplib.IMAP4.error, UnicodeError):
        # Providers lock an account that is tried too often.
        raise ChannelError(
            "permanent", "bad_login", f"The IMAP server {_BAD_LOGIN}", retry_after=120
        ) from None


@contextmanager
def outgoing(server: Server) -> Iterator[smtplib.SMTP]:
    context = _tls()
    client: smtplib.SMTP | None = None
    try:
        if server.tls_from_start:
            client = smtplib.SMTP_SSL(
                server.host, server.port, _OUR_NAME, context=context, timeout=TIMEOUT_SECONDS
            )
        else:
            client = smtplib.SMTP(server.host, server.port, _OUR_NAME, timeout=TIMEOUT_SECONDS)
        if server.needs_starttls:
            client.starttls(context=context)
        client.ehlo()
        if client.has_extn("auth"):
            client.login(server.username, server.password)
        yield client
    except (smtplib.SMTPAuthenticationError, UnicodeError) as error:
        is_passing = isinstance(error, smtplib.SMTPAuthenticationError) and error.smtp_code < 500
        reason = f"The SMTP server {_BAD_LOGIN}"
        raise ChannelError("temporary" if is_passing else "permanent", "bad_login", reason) from None
    except smtplib.SMTPNotSupportedError:
        raise _unencrypted(server) from None
    except OSError as error:
        raise _unreachable(server, error) from None
    finally:
        if client:
            with suppress(OSError):
                client.quit()
            client.close()


def submit(server: Server, mail: EmailMessage, sender: str, recipient: str) -> None:
    with outgoing(server) as client:
        try:
            client.send_message(mail, sender, [recipient])
        except smtplib.SMTPRecipientsRefused as error:
            raise _refusal(*next(iter(error.recipients.values()))) from None
        except smtplib.SMTPResponseException as error:
            raise _refusal(error.smtp_code, error.smtp_error) from None
        except smtplib.SMTPNotSupportedError:
            raise _refusal(553, "It takes only addresses in ASCII") from None
        except OSError:
            raise ChannelError("unknown", "no_answer", "The SMTP server did not answer in time.") from None


def _refusal(code: int, said: bytes | str) -> ChannelError:
    words = " ".join((said.decode(errors="replace") if isinstance(said, bytes) else said).split())[:200]
    reason = f"The SMTP server refused it: {code} {words.rstrip('.')}."
    return ChannelError("permanent" if code >= 500 else "temporary", str(code), reason)
