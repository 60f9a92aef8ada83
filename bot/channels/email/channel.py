"""The email channel. A reply goes only to the From address, never to a Reply-To, as either can be forged."""

import hashlib
import threading
from collections.abc import Callable
from datetime import timedelta
from email.headerregistry import Address
from email.message import EmailMessage
from email.policy import SMTP
from email.utils import format_datetime, make_msgid

from sqlalchemy import select
from sqlalchemy.orm import Session

from bot.channels.base import Channel, ChannelError, Finding, Piece, SendPlan, Sent
from bot.channels.email import servers
from bot.channels.email.headers import ADDRESS
from bot.channels.email.ids import mail_id
from bot.channels.email.intake import take_in
from bot.channels.email.mailbox import Mailbox
from bot.channels.state import read_fact, save_fact
from bot.channels.text import numbered
from bot.conversations.files import UNKNOWN_TYPE, read_file
from bot.conversations.messages import Message
from bot.conversations.outbox import translator_for

POLL_SECONDS = 5.0
# Providers limit sign-ins, and lock an account after too many that fail. The poller notices an outage.
CHECK_LASTS = {"ok": timedelta(hours=12), "fault": timedelta(minutes=30)}
_CHECKED = "email:signed_in"
_SEVEN_BIT = SMTP.clone(cte_type="7bit", refold_source="none")  # which every server takes


class Email(Channel):
    name = "email"
    title = "Email"
    required = ("EMAIL_ADDRESS", "EMAIL_PASSWORD", "EMAIL_IMAP_URL", "EMAIL_SMTP_URL")
    max_file_bytes = 18 * 2**20  # encoded, that is the 25 MB that most servers take

    @property
    def address(self) -> str:
        return self.variables["EMAIL_ADDRESS"].lower()

    @property
    def folder(self) -> str:
        return self.variables["EMAIL_FOLDER"] or "INBOX"

    def _server(self, protocol: str) -> servers.Server:
        url, username = self.variables[f"EMAIL_{protocol.upper()}_URL"], self.variables["EMAIL_USERNAME"]
        return servers.server_at(protocol, url, username or self.address, self.variables["EMAIL_PASSWORD"])

    def plan(self, session: Session, message: Message) -> SendPlan:
        translator = translator_for(message.chat)
        text = numbered(message.text, message.choices)
        if message.choices:
            text += "\n\n" + translator.say("channels.mail_choose")
        headers = {"Subject": translator.say("channels.mail_subject")}
        asked = select(Message.details).filter_by(chat_id=message.chat_id, direction="in")
        parent = session.scalar(asked.where(Message.id < message.id).order_by(Message.id.desc()).limit(1))
        if parent and message.kind == "reply":
            headers["Subject"] = f"Re: {parent.get('subject', '')}".strip()
            headers["In-Reply-To"] = parent.get("message_id", "")
            headers["References"] = " ".join([*parent.get("references", []), headers["In-Reply-To"]]).strip()
        if message.author != "staff":
            headers["Auto-Submitted"] = "auto-replied" if message.kind == "reply" else "auto-generated"
        return SendPlan([Piece("mail", text, files=message.attachments[:], extras=headers)])

    def send(self, message: Message, piece: Piece) -> Sent:
        to = message.chat.address.address
        own_id = mail_id(self.app, message, to, self.address)
        # Some servers replace the Message-ID. Most replies then still carry ours, among the references.
        references = piece.extras.get("References", "").split()
        references.insert(max(len(references) - 1, 0), own_id)
        headers = piece.extras | {"Message-ID": own_id, "References": " ".join(references)}
        mail = self._compose(to, piece.text, headers)
        for file in piece.files:
            is_container = file.content_type.startswith(("multipart/", "message/"))
            maintype, subtype = (UNKNOWN_TYPE if is_container else file.content_type).split("/")
            mail.add_attachment(read_file(self.app, file.id), maintype, subtype, filename=file.name)
        return Sent(servers.submit(self._server("smtp"), mail, self.address, to) or own_id)

    def send_alert(self, to: str, subject: str, text: str) -> str:
        """Send one mail to a member of the team. Replies to it are not tracked, so it returns no key."""
        own_id = make_msgid(domain=self.address.partition("@")[2])
        headers = {"Subject": subject, "Message-ID": own_id, "Auto-Submitted": "auto-generated"}
        servers.submit(self._server("smtp"), self._compose(to, text, headers), self.address, to)
        return ""

    def _compose(self, to: str, text: str, headers: dict[str, str]) -> EmailMessage:
        mail = EmailMessage(_SEVEN_BIT)
        name = " ".join(self.business.settings.name.split())
        for header, shown, address in (("From", name, self.address), ("To", "", to)):
            if not ADDRESS.fullmatch(address):
                raise ChannelError("permanent", "bad_address", f'"{address}" is not an email address.')
            mail[header] = Address(shown, *address.split("@"))
        mail["Date"] = format_datetime(self.app.clock())
        mail["X-Auto-Response-Suppress"] = "All"
        for header, value in headers.items():
            if not (words := value.split()):
                continue
            if header in ("In-Reply-To", "References"):
                # The library would encode an id that is longer than a line, as Outlook's are.
                mail.set_raw(header, "\n ".join(words))
            else:  # it would decode "=?...?=" in a customer's subject, line breaks and all
                mail[header] = " ".join(words).replace("=?", "= ?")
        mail.set_content(text)
        return mail

    @property
    def polled_as(self) -> str:
        return f"email:{self.address}:{self.folder}"

    def poll(self, stopping: threading.Event, working: Callable[[], None]) -> None:
        with servers.inbox(self._server("imap"), self.folder) as client:
            mailbox = Mailbox(self.app, self.business.id, self.polled_as, client)
            while not stopping.is_set():
                for fetched in mailbox.new_mail():
                    take_in(self.app, self.business, self.address, fetched)
                working()
                stopping.wait(POLL_SECONDS)

    def connect(self, *, replace: bool = False) -> str:
        """Check both servers and mark the mailbox's position, so that mail from now on is answered."""
        self.check()
        with servers.inbox(self._server("imap"), self.folder) as client:
            Mailbox(self.app, self.business.id, self.polled_as, client)
        return f"new mail to {self.address} will be answered. What is there already is left alone."

    def check(self) -> list[Finding]:
        if not ADDRESS.fullmatch(self.address):
            reason = "EMAIL_ADDRESS must be a bare address, like desk@example.com."
            raise ChannelError("permanent", "bad_address", reason)
        where = (self.app, self.business.id, _CHECKED)
        try:
            with (
                servers.inbox(self._server("imap"), self.folder),
                servers.outgoing(self._server("smtp"), self.address),
            ):
                finding = Finding("ok", f"{self.address} can read and send mail.")
        except ChannelError as error:
            save_fact(*where, setup=self._setup, level="fault", text=error.reason)
            raise
        save_fact(*where, setup=self._setup, level=finding.level, text=finding.text)
        return [finding]

    def routine_check(self) -> list[Finding]:
        last = read_fact(self.app, self.business.id, _CHECKED)
        if last and last.value["setup"] == self._setup:
            level, text = last.value["level"], last.value["text"]
            if self.app.clock() - last.at < CHECK_LASTS[level]:
                return [Finding(level, text)]
        return self.check()

    @property
    def _setup(self) -> str:
        """A fingerprint of the variables, too short to give the password away."""
        values = [self.variables[name] for name in (*self.required, "EMAIL_USERNAME", "EMAIL_FOLDER")]
        return hashlib.sha256(ascii(values).encode()).hexdigest()[:3]
