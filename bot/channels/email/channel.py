"""Answering mail. A From line proves nothing, so a reply goes to that address alone, never to a Reply-To."""

import hashlib
import hmac
import logging
import re
import threading
from collections.abc import Callable
from email.headerregistry import Address
from email.message import EmailMessage
from email.policy import SMTP
from email.utils import format_datetime, make_msgid

from sqlalchemy import select
from sqlalchemy.orm import Session

from bot.channels.base import Channel, ChannelError, Finding, Piece, Plan, Sent
from bot.channels.email import servers
from bot.channels.email.mailbox import Mailbox
from bot.channels.email.reading import ADDRESS, Mail, read_mail
from bot.channels.text import numbered
from bot.conversations.files import MAX_FILE_BYTES, UNKNOWN_TYPE, read_file
from bot.conversations.messages import NOT_SEEN, Message
from bot.conversations.outbox import voice_for
from bot.conversations.parts import record_report
from bot.conversations.receive import Incoming, IncomingFile, receive
from bot.secrets import generated_secret

log = logging.getLogger(__name__)

POLL_SECONDS = 5.0
_OUR_ID = re.compile(r"<(\d{1,9})\.[0-9a-f]{32}@")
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

    def plan(self, session: Session, message: Message) -> Plan:
        voice = voice_for(message.chat)
        text = numbered(message.text, message.choices)
        if message.choices:
            text += "\n\n" + voice.say("channels.mail_choose")
        headers = {"Subject": voice.say("channels.mail_subject")}
        asked = select(Message.details).filter_by(chat_id=message.chat_id, direction="in")
        parent = session.scalar(asked.where(Message.id < message.id).order_by(Message.id.desc()).limit(1))
        if parent and message.kind == "reply":
            headers["Subject"] = f"Re: {parent.get('subject', '')}".strip()
            headers["In-Reply-To"] = parent.get("message_id", "")
            headers["References"] = " ".join([*parent.get("references", []), headers["In-Reply-To"]]).strip()
        if message.author != "staff":
            headers["Auto-Submitted"] = "auto-replied" if message.kind == "reply" else "auto-generated"
        return Plan([Piece("mail", text, files=message.attachments[:], extras=headers)])

    def send(self, message: Message, piece: Piece) -> Sent:
        to = message.chat.address.address
        mail_id = self._mail_id(message.id, to)  # the same on every try, so mail programs drop a duplicate
        mail = self._compose(to, piece.text, piece.extras | {"Message-ID": mail_id})
        for file in piece.files:
            is_container = file.content_type.startswith(("multipart/", "message/"))
            maintype, subtype = (UNKNOWN_TYPE if is_container else file.content_type).split("/")
            mail.add_attachment(read_file(self.desk, file.id), maintype, subtype, filename=file.name)
        servers.submit(self._server("smtp"), mail, self.address, to)
        return Sent(mail_id)

    def send_plain(self, to: str, subject: str, text: str) -> None:
        """One mail to anyone, now, outside any chat. Raises ChannelError."""
        mail_id = make_msgid(domain=self.address.partition("@")[2])
        mail = self._compose(
            to, text, {"Subject": subject, "Message-ID": mail_id, "Auto-Submitted": "auto-generated"}
        )
        servers.submit(self._server("smtp"), mail, self.address, to)

    def _compose(self, to: str, text: str, headers: dict[str, str]) -> EmailMessage:
        mail = EmailMessage(_SEVEN_BIT)
        name = " ".join(self.business.settings.name.split())
        for header, shown, address in (("From", name, self.address), ("To", "", to)):
            if not ADDRESS.fullmatch(address):
                raise ChannelError("permanent", "bad_address", f'"{address}" is not an email address.')
            mail[header] = Address(shown, *address.split("@"))
        mail["Date"] = format_datetime(self.desk.clock())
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

    def _mail_id(self, message_id: int, to: str) -> str:
        """Unguessable, so whoever quotes it has read mail sent to that address."""
        key = generated_secret(self.desk, "mail-ids").encode()
        proof = hmac.new(key, f"{message_id}:{to}".encode(), "sha256").hexdigest()[:32]
        return f"<{message_id}.{proof}@{self.address.partition('@')[2]}>"

    @property
    def polled_as(self) -> str:
        return f"email:{self.address}:{self.folder}"

    def poll(self, stopping: threading.Event, working: Callable[[], None]) -> None:
        with servers.inbox(self._server("imap"), self.folder) as client:
            mailbox = Mailbox(self.desk, self.business.id, self.polled_as, client)
            while not stopping.is_set():
                for raw, whole in mailbox.new_mail():
                    self.accept(raw, whole=whole)
                working()
                stopping.wait(POLL_SECONDS)

    def connect(self, *, replace: bool = False) -> str:
        """Mail that arrives from now on is answered, even if no worker is running yet."""
        self.check()
        with servers.inbox(self._server("imap"), self.folder) as client:
            Mailbox(self.desk, self.business.id, self.polled_as, client)
        return f"new mail to {self.address} will be answered. What is there already is left alone."

    def accept(self, raw: bytes, *, whole: bool = True) -> None:
        """Raises only if the database does, as a mail that is refused blocks the ones behind it."""
        try:
            mail = read_mail(raw)
        except Exception as error:
            log.error("Left a mail in the mailbox, as reading it raised %s", type(error).__name__)
            return
        for mail_id in filter(_OUR_ID.match, mail.bounced[:5]):
            bounce = ChannelError("permanent", "bounced", "The mail bounced. The report is in the mailbox.")
            record_report(self.desk, self.business.id, mail_id[:250], "failed", bounce)
        if mail.automatic or mail.sender in ("", self.address):
            return
        files = mail.files if whole else [IncomingFile(UNKNOWN_TYPE, size=MAX_FILE_BYTES + 1)]
        details = {"subject": mail.subject, "message_id": mail.message_id, "references": mail.ancestors}
        incoming = Incoming(
            "email",
            mail.sender,
            # With the sender, so that nobody can hide another's mail by using its id first.
            f"{mail.sender}:{mail.message_id or hashlib.sha256(raw).hexdigest()}",
            text=mail.text,
            kind="media" if files else "text" if mail.text else "unsupported",
            name=mail.name,
            details=details | self._standing(mail),
            files=files,
        )
        receive(self.desk, self.business.id, incoming)

    def _standing(self, mail: Mail) -> dict[str, object]:
        """Only a reply to our own mail confirms anything, and not if we have since asked something else."""
        ours = [
            int(found[1])
            for each in mail.ancestors
            if (found := _OUR_ID.match(each))
            and hmac.compare_digest(each, self._mail_id(int(found[1]), mail.sender))
        ]
        with self.desk.read() as session:
            answered = session.get(Message, max(ours)) if ours else None
            if not answered or answered.business_id != self.business.id:
                return {"unverified": True}
            later = select(Message).filter_by(chat_id=answered.chat_id, direction="out")
            later = later.where(Message.id > answered.id, Message.status.not_in(NOT_SEEN))
            overtaken = any(choice.means for each in session.scalars(later) for choice in each.choices)
        return {"reply_to": answered.id} | ({"unverified": True} if overtaken else {})

    def check(self) -> list[Finding]:
        if not ADDRESS.fullmatch(self.address):
            reason = "EMAIL_ADDRESS must be a bare address, like desk@example.com."
            raise ChannelError("permanent", "bad_address", reason)
        with servers.inbox(self._server("imap"), self.folder), servers.outgoing(self._server("smtp")):
            return [Finding("ok", f"{self.address} can read and send mail.")]
