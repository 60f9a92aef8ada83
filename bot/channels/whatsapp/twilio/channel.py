"""Sending through Twilio, and checking the set-up there."""

import json
import logging
import re
from collections.abc import Collection, Mapping
from datetime import timedelta
from typing import Any
from urllib.parse import urlsplit

from sqlalchemy.orm import Session

from bot.channels.base import ChannelError, Finding, Piece, SendPlan, Sent, keep_pace
from bot.channels.state import delete_facts, read_fact, recent_fact, save_fact
from bot.channels.whatsapp.channel import WINDOW, WhatsApp
from bot.channels.whatsapp.customers import recipient
from bot.channels.whatsapp.templates import States, Template
from bot.channels.whatsapp.twilio import account, api, templates
from bot.channels.whatsapp.twilio.account import RETRY_FRAGMENT
from bot.channels.whatsapp.twilio.buttons import Content, as_buttons
from bot.channels.whatsapp.twilio.catch_up import MISSED, fetch_missed, start_cursor
from bot.channels.whatsapp.twilio.media import media_path
from bot.conversations.messages import Message
from bot.conversations.outbox import translator_for
from bot.core.translatable import Translatable
from business.text.languages import SOURCE_LANGUAGE

log = logging.getLogger(__name__)

SANDBOX = "whatsapp:+14155238886"
BUTTONS_REST = timedelta(minutes=10)  # after the Content API fails, replies do not wait on it for a while
WRONG_ADDRESS = "whatsapp:wrong_address"


class Twilio(WhatsApp):
    provider = "Twilio"
    required = ("TWILIO_ACCOUNT_SID", "TWILIO_AUTH_TOKEN", "TWILIO_WHATSAPP_FROM")
    max_text = 1600
    resubmitting = "delete it in Twilio's Content Template Builder and submit again"

    @property
    def account(self) -> str:
        return self.variables["TWILIO_ACCOUNT_SID"]

    @property
    def number(self) -> str:
        """The sender's number in Twilio's format."""
        return "whatsapp:+" + re.sub(r"\D", "", self.variables["TWILIO_WHATSAPP_FROM"])

    @property
    def shown_number(self) -> str:
        return self.number.removeprefix("whatsapp:")

    @property
    def credentials(self) -> tuple[str, str]:
        return self.account, self.variables["TWILIO_AUTH_TOKEN"]

    @property
    def base_url(self) -> str:
        return self.variables["TWILIO_BASE_URL"].rstrip("/")

    @property
    def client(self) -> Any:
        return api.client_for(*self.credentials, self.base_url)

    def plan(self, session: Session, message: Message) -> SendPlan:
        plan = super().plan(session, message)
        if any(piece.files for piece in plan.pieces) and not self.public_url:
            raise ChannelError("permanent", "no_public_url", "Sending files on WhatsApp needs PUBLIC_URL.")
        return plan

    def wait_to_send(self, in_a_row: int) -> None:
        in_sandbox = self.number == SANDBOX and not self.base_url
        keep_pace(self.number, 1 / 3 if in_sandbox else 80)

    def send(self, message: Message, piece: Piece) -> Sent:
        if piece.buttons and (sent := self._send_buttons(message)):
            return sent
        media = [self.public_url + media_path(self.app, file) for file in piece.files]
        fields: dict[str, Any] = dict(piece.extras) or {"body": piece.text, "media_url": media}
        return Sent(self._create(message, **{name: value for name, value in fields.items() if value}))

    def _create(self, message: Message, **fields: Any) -> str:
        # Twilio refuses the whole message if it dislikes the callback's host.
        if self.public_url and "_" not in urlsplit(self.public_url).netloc:
            fields["status_callback"] = f"{self.webhook_url}/status{RETRY_FRAGMENT}"
        to = recipient(message.chat.address)
        try:
            with api.readable_answer():
                sent = self.client.messages.create(to=to, from_=self.number, **fields)
        except ChannelError as error:
            if error.code == api.TRIAL_REFUSAL:
                save_fact(self.app, self.business.id, self._fact("trial_refusal"))
            raise
        return str(sent.sid or "")

    def _send_buttons(self, message: Message) -> Sent | None:
        """Send the message with buttons. None if it must go with numbered choices instead."""
        content = as_buttons(message, translator_for(message.chat))
        if not (content and (sid := self._shape_sid(content))):
            return None
        try:
            variables = json.dumps(content.variables)
            return Sent(self._create(message, content_sid=sid, content_variables=variables), as_buttons=True)
        except ChannelError as error:
            if error.kind != "permanent" or api.is_about_the_chat(error.code):
                raise
            log.warning("Twilio refused buttons (%s), so the choices go as numbers", error.code)
            delete_facts(self.app, self.business.id, self._fact(content.shape))  # it may have been deleted
            return None

    def _shape_sid(self, content: Content) -> str:
        where = (self.app, self.business.id)
        if known := read_fact(*where, self._fact(content.shape)):
            return str(known.value["sid"])
        if recent_fact(*where, self._fact("no_buttons"), BUTTONS_REST):
            return ""
        try:
            name, samples = f"frontdesk_choices_{content.shape}", {each: each for each in content.variables}
            sid = templates.create_content(self.client, name, SOURCE_LANGUAGE, content.types, samples)
        except ChannelError as error:
            log.warning("Twilio's Content API failed (%s), so choices go as numbers", error.code)
            save_fact(*where, self._fact("no_buttons"))
            return ""
        save_fact(*where, self._fact(content.shape), sid=sid)
        return sid

    def find(self, message: Message, piece: Piece, known: Collection[str]) -> Sent | None:
        since = (message.tried_at or message.at) - timedelta(minutes=1)  # Twilio's clock is not ours
        bodies = {piece.text, message.text.strip(), ""} if piece.buttons else {piece.text}
        any_body = bool(piece.extras) or message.kind == "notice"  # it may have gone in a template's words
        if message.details.get("urgent"):  # it overtakes others in doubt, and must not be taken for them
            bodies, any_body = (bodies | {piece.reads}) - {""}, False
        with api.readable_answer("permanent"):  # a reply must not wait on a list that makes no sense
            # Not filtered by date, as a message in Twilio's queue has none yet.
            to = recipient(message.chat.address)
            for listed in self.client.messages.list(to=to, from_=self.number, limit=20):
                body = (listed.body or "").strip()
                is_new = listed.sid not in known and listed.date_created >= since
                has_failed = listed.status in ("failed", "undelivered")
                if is_new and not has_failed and (any_body or body in bodies):
                    return Sent(listed.sid, as_buttons=piece.buttons and body != piece.text)
        return None

    def download(self, source: str) -> bytes:
        return api.download(source, self.credentials, self.base_url)

    def show_typing(self, address: str, inbound: Message) -> None:
        sid = (inbound.inbound_key or "").removeprefix("whatsapp:")
        with api.readable_answer():
            self.client.messaging.v2.typing_indicator.create(channel="whatsapp", message_id=sid)

    def connect(self, *, replace: bool = False) -> str:
        """Check the account, start the catch-up cursor, and register the webhook or say what to paste."""
        self.require_public_url()
        self.check()
        start_cursor(self.app, self.business.id, self.number)
        then = self._after_connecting
        if self.number != SANDBOX and account.register_webhook(
            self.client, self.number, self.webhook_url, replace=replace
        ):
            save_fact(self.app, self.business.id, self._fact("webhook"), to=[self.number, self.webhook_url])
            return f"Twilio now sends its messages to {self.webhook_url}{RETRY_FRAGMENT}\n{then}"
        return (
            "in Twilio's console, open the sender (or the sandbox's settings) and paste, as POST:\n"
            f"  Webhook for incoming messages  {self.webhook_url}{RETRY_FRAGMENT}\n"
            f"  Status callback                {self.webhook_url}/status{RETRY_FRAGMENT}\n"
            "  Keep the part after #: without it, Twilio does not retry a webhook that fails.\n"
            f"{then}"
        )

    def remove_webhook(self) -> None:
        if self.number == SANDBOX:
            raise ChannelError("permanent", "sandbox", "The sandbox's webhook is set in Twilio's console.")
        account.remove_webhook(self.client, self.number, self.webhook_url)

    @property
    def has_registered(self) -> bool:
        """Whether `connect` could set the webhook, so that there is nothing to paste."""
        done = read_fact(self.app, self.business.id, self._fact("webhook"))
        return done is not None and done.value["to"] == [self.number, self.webhook_url]

    def catch_up(self) -> None:
        fetch_missed(self.app, self.business.id, self.client, self.number)
        super().catch_up()

    def template_request(
        self, template: Template, state: Mapping[str, str], variables: dict[str, str]
    ) -> dict[str, str]:
        return {"content_sid": state["sid"], "content_variables": json.dumps(variables)}

    def fetch_templates(self) -> States:
        return templates.fetch_states(self.client, self.business.settings.languages)

    def submit_templates(self) -> None:
        templates.submit(self.client, self.business.settings.languages, self.business.settings.name)

    def check(self) -> list[Finding]:
        with api.readable_answer():
            self.client.messages.list(from_=self.number, limit=1)
        kind = account.account_type(self.client)
        if kind == "Full":
            delete_facts(self.app, self.business.id, self._fact("trial_refusal"))
        findings = [account.TRIAL] if kind == "Trial" else []
        if self.number != SANDBOX:
            findings += account.check_sender(self.client, self.number, self.public_url and self.webhook_url)
        return self._with_good_news(findings)

    def observations(self) -> list[Finding]:
        where, slug, findings = (self.app, self.business.id), self.business.slug, []
        if not self.public_url:
            text = Translatable("PUBLIC_URL is not set, so no delivery reports come back.")
            findings.append(Finding("warning", text))
        wrong = read_fact(*where, WRONG_ADDRESS)
        if wrong and wrong.value["origin"] != self.public_url:
            text = Translatable(
                "Twilio's signatures fail, because it calls {url}. Set PUBLIC_URL to that.",
                url=wrong.value["origin"],
            )
            findings.append(Finding("fault", text))
        if recent_fact(*where, self._fact("trial_refusal"), WINDOW):
            findings.append(Finding("fault", api.error_for(api.TRIAL_REFUSAL, "permanent").reason))
        if recent_fact(*where, MISSED, WINDOW):
            text = Translatable(
                "Messages are fetched late, as they do not come by webhook. Connect it again."
            )
            findings.append(Finding("warning", text, f"frontdesk connect {slug}"))
        return findings + super().observations()
