"""Real mail servers on loopback: Dovecot for IMAP and aiosmtpd for SMTP."""

import email
import email.policy
import getpass
import grp
import imaplib
import os
import re
import shutil
import socket
import subprocess
import tempfile
import uuid
from base64 import b64decode
from contextlib import ExitStack, contextmanager
from email.message import EmailMessage
from email.utils import format_datetime, make_msgid
from pathlib import Path

from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult

from tests.standins.messaging import LOST_ANSWER, LOST_REQUEST, Messenger, Seen
from tests.waiting import PATIENCE, wait_until

DOVECOT = shutil.which("dovecot", path=f"{os.environ.get('PATH', '')}:/usr/sbin")
PASSWORD = "stand-in-mail-password"

# Its processes all run as one unprivileged user, so that the tests need no root and no system accounts.
_CONFIG = """
base_dir = {folder}/run
state_dir = {folder}/state
log_path = {folder}/log
protocols = imap
listen = 127.0.0.1
ssl = no
auth_failure_delay = 0
default_internal_user = {user}
default_internal_group = {group}
default_login_user = {user}
first_valid_uid = 1
mail_uid = {user}
mail_gid = {group}
service anvil {{
  chroot =
  unix_listener anvil-auth-penalty {{
    mode = 0
  }}
}}
service imap-login {{
  chroot =
  inet_listener imap {{
    port = {port}
  }}
}}
mail_location = maildir:{folder}/mail/%u
passdb {{
  driver = static
  mechanisms = plain
  args = password={password}
}}
"""
_OAUTH_CONFIG = """
auth_mechanisms = plain xoauth2
passdb {{
  driver = oauth2
  mechanisms = xoauth2
  args = {folder}/oauth2.conf
}}
"""
_INTROSPECTION = """
introspection_url = {url}/introspect
introspection_mode = post
active_attribute = active
active_value = true
"""


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


class Dovecot:
    """Any name can log in with PASSWORD, and gets a mailbox of its own.

    Given an OAuthStandin, it offers XOAUTH2, and asks that which mailbox a token opens.
    """

    def __init__(self, oauth=None):
        self.oauth = oauth

    def __enter__(self):
        self.folder, self.port = Path(tempfile.mkdtemp(prefix="dovecot")), free_port()
        user, group = getpass.getuser(), grp.getgrgid(os.getgid()).gr_name
        if os.getuid() == 0:  # Dovecot will not read mail as root
            user, group = "nobody", "nogroup"
            shutil.chown(self.folder, user, group)
        config, text = self.folder / "dovecot.conf", _CONFIG
        if self.oauth:
            text += _OAUTH_CONFIG
            (self.folder / "oauth2.conf").write_text(_INTROSPECTION.format(url=self.oauth.url))
        config.write_text(
            text.format(folder=self.folder, port=self.port, user=user, group=group, password=PASSWORD)
        )
        self._process = subprocess.Popen([DOVECOT, "-F", "-c", config])
        wait_until(lambda: self._is_listening() or self._process.poll() is not None)
        if self._process.poll() is not None:
            self.__exit__()
            raise AssertionError("Dovecot did not start.")
        return self

    def _is_listening(self):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0

    def __exit__(self, *_):
        self._process.kill()  # asked to stop, it takes a second; its other processes follow it either way
        self._process.wait(PATIENCE)
        shutil.rmtree(self.folder, ignore_errors=True)


class MailStandin(Messenger):
    """One business's mailbox and SMTP server. `failures` takes SMTP replies, LOST_REQUEST or LOST_ANSWER."""

    customer = "sam@example.org"

    def __init__(self, dovecot, clock=None):
        super().__init__(clock)
        self.dovecot = dovecot
        self.address = f"desk-{uuid.uuid4().hex[:8]}@aurora.example"
        self.mails = []  # as sent by the business
        self.on_arrival = lambda: None
        self.replaces_ids = False  # as Amazon SES does
        self.sign_ins = 0  # to the SMTP server
        self.login_refusal = None  # the SMTP server's reply to any password

    def start(self):
        def authenticate(_server, _session, _envelope, _mechanism, login):
            self.sign_ins += 1
            if self.login_refusal:
                return AuthResult(success=False, handled=False, message=self.login_refusal)
            return AuthResult(success=login.password.decode() == PASSWORD, handled=False)

        options = {"authenticator": authenticate, "auth_require_tls": False, "ready_timeout": PATIENCE}
        options["auth_exclude_mechanism"] = ["PLAIN", "LOGIN"] if self.dovecot.oauth else ["XOAUTH2"]
        self._smtp = Controller(self, "127.0.0.1", free_port(), server_hostname="localhost", **options)
        self._smtp.start()
        self.start_imap()
        return self

    def start_imap(self):
        self.imap = imaplib.IMAP4("127.0.0.1", self.dovecot.port)
        self.imap.socket().setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)  # or a mail takes 40 ms
        self.imap.login(self.address, PASSWORD)

    def close(self):
        self.imap.logout()
        self._smtp.stop()

    @property
    def environment(self):
        return {
            "EMAIL_ADDRESS": self.address,
            "EMAIL_PASSWORD": PASSWORD,
            "EMAIL_IMAP_URL": f"imap://127.0.0.1:{self.dovecot.port}",
            "EMAIL_SMTP_URL": f"smtp://127.0.0.1:{self._smtp.port}",
        }

    @property
    def oauth_environment(self):
        """Where the stand-ins are, which is all that a sign-in on the Connections page needs."""
        addresses = {name: value for name, value in self.environment.items() if name.endswith("_URL")}
        return addresses | {"EMAIL_OAUTH_BASE_URL": self.dovecot.oauth.url}

    def say(self, text, who=None, **headers):
        self.post(self.inbound(text, who, **headers))

    @contextmanager
    def busy(self):
        """Other programs hold all the connections that Dovecot allows, so it refuses a right password."""
        with ExitStack() as others:
            for _ in range(9):  # with the stand-in's own, ten
                others.enter_context(imaplib.IMAP4("127.0.0.1", self.dovecot.port)).login(
                    self.address, PASSWORD
                )
            yield

    def answer(self, text, mail=None, who=None, **headers):
        """Reply to a mail of the business, by default its last, quoting it and naming it as iOS Mail does."""
        mail = mail or self.mails[-1]
        quoted = "".join(f"> {line}\n" for line in mail.get_body().get_content().splitlines())
        body = f"{text}\n\nOn Mon, Mar 1, 2027 at 9:00 AM {mail['From']} wrote:\n{quoted}"
        self.say(body, who, **{"Subject": mail["Subject"], "In_Reply_To": mail["Message-ID"]} | headers)

    def send_file(self, data, content_type, caption="", who=None):
        mail = self.inbound(caption, who, Subject="")
        mail.add_attachment(data, *content_type.split("/"), filename="scan")
        self.post(mail)

    def inbound(self, text, who=None, **headers):
        mail = EmailMessage(email.policy.SMTP)
        usual = {"From": f"Sam Rivera <{who or self.customer}>", "To": self.address, "Subject": "Question"}
        usual |= {"Date": format_datetime(self.clock()), "Message-ID": make_msgid(domain="example.org")}
        for name, value in (
            usual | {name.replace("_", "-"): value for name, value in headers.items()}
        ).items():
            mail[name] = value
        mail.set_content(text)
        return mail

    def post(self, mail):
        assert self.imap.append("INBOX", None, self.clock(), bytes(mail))[0] == "OK"
        self.on_arrival()

    async def auth_XOAUTH2(self, server, arguments):
        """Only the token's own account may sign in, also to send from a shared mailbox."""
        self.sign_ins += 1
        oauth = self.dovecot.oauth
        given = re.fullmatch("user=([^\1]+)\1auth=Bearer ([^\1]+)\1\1", b64decode(arguments[1]).decode())
        access = given and oauth.access(given[2])
        may_send = access and any(re.search(r"mail\.google|SMTP|\.default", one) for one in access.scopes)
        if may_send and given[1] == (access.account or self.address) and not self.login_refusal:
            return AuthResult(success=True)
        refusal = self.login_refusal or "535 5.7.3 Authentication unsuccessful"
        if oauth.provider == "google" and await server.challenge_auth('{"status":"400"}') != b"":
            refusal = "421 4.5.2 The challenge must be answered with nothing"
        return AuthResult(success=False, handled=False, message=refusal)

    async def handle_EHLO(self, server, session, envelope, hostname, responses):
        """As Google Workspace's relay, which wants to be greeted with the sender's domain."""
        if hostname != self.address.partition("@")[2]:
            return ["421 4.7.0 Try again later, closing connection. (EHLO)"]
        session.host_name = hostname
        return responses

    async def handle_DATA(self, server, session, envelope):
        accepted = "250 OK"
        failure = self.failures.popleft() if self.failures else None
        if not session.authenticated:
            return "530 5.7.0 Authentication required"
        if failure in (None, LOST_ANSWER):
            mail = email.message_from_bytes(envelope.content, policy=email.policy.default)
            # This parser decodes ids that were wrongly encoded. Mail programs do not, and lose the thread.
            if any("=?" in ids for name, ids in mail.raw_items() if name in ("In-Reply-To", "References")):
                return "550 5.6.0 A message id may not be an encoded word"
            text = mail.get_body().get_content().replace("\r\n", "\n").strip()
            files = [part.get_payload(decode=True) for part in mail.iter_attachments()]
            if self.replaces_ids:
                assigned = f"0100019a2b3c4d5e-{uuid.uuid4()}-000000"
                mail.replace_header("Message-ID", f"<{assigned}@email.amazonses.com>")
                accepted = f"250 Ok {assigned}"
            self.mails.append(mail)
            self.seen += [Seen(mail["Message-ID"], to, text, files=files) for to in envelope.rcpt_tos]
        if failure in (LOST_REQUEST, LOST_ANSWER):
            server.transport.abort()
        return failure or accepted
