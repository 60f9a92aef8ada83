"""Sending through Meta's Cloud API, and checking the set-up there."""

import json
import logging
from collections.abc import Collection, Mapping
from datetime import timedelta

from bot.channels.base import BAD_LOGIN, ChannelError, Finding, Piece, Sent, keep_pace
from bot.channels.delivery.parts import reported_as
from bot.channels.state import delete_facts, read_fact, recent_fact, save_fact
from bot.channels.whatsapp.buttons import Layout, lay_out
from bot.channels.whatsapp.channel import WINDOW, WhatsApp
from bot.channels.whatsapp.meta import account, errors, outbound, templates
from bot.channels.whatsapp.meta.api import Graph, unreadable_answer
from bot.channels.whatsapp.meta.fields import Json, objects_at, text_at
from bot.channels.whatsapp.templates import States, Template
from bot.conversations.files import read_file
from bot.conversations.messages import Message
from bot.conversations.outbox import translator_for
from bot.core.jobs.job import Job
from bot.core.translatable import Translatable, from_stored, to_stored
from business.errors import UserError

log = logging.getLogger(__name__)

REPORT_WAIT = timedelta(seconds=20)  # for the report that would show that an unanswered send went


class Meta(WhatsApp):
    provider = "Meta"
    required = ("META_ACCESS_TOKEN", "META_APP_SECRET", "META_PHONE_NUMBER_ID", "META_WABA_ID")
    max_text = 4096
    resubmitting = "delete it in WhatsApp Manager and submit again"

    @property
    def key(self) -> str:
        return "whatsapp:meta"

    @property
    def account(self) -> str:
        return self.variables["META_WABA_ID"]

    @property
    def number_id(self) -> str:
        return self.variables["META_PHONE_NUMBER_ID"]

    @property
    def graph(self) -> Graph:
        token, secret = self.variables["META_ACCESS_TOKEN"], self.variables["META_APP_SECRET"]
        return Graph(token, secret, self.variables["META_BASE_URL"].rstrip("/"))

    @property
    def verify_token(self) -> str:
        """What Meta must quote when it first calls. Unless one is set, it comes from the app's secret."""
        return (
            self.variables["META_VERIFY_TOKEN"]
            or self.graph.sign(f"verify {self.business.slug}".encode())[:32]
        )

    @property
    def shown_number(self) -> str:
        """The phone number, once a check has learned it."""
        fact = read_fact(self.app, self.business.id, self._fact(self.number_id))
        return str(fact.value["shown"]) if fact else ""

    def wait_to_send(self, in_a_row: int) -> None:
        keep_pace(f"meta:{self.number_id}", 20)  # the limit for a number that is in the Business app too

    def send(self, message: Message, piece: Piece) -> Sent:
        if layout := self._layout(message, piece):
            try:
                return Sent(self._create(message, piece, outbound.as_interactive(layout)), as_buttons=True)
            except ChannelError as error:
                if error.kind != "permanent" or errors.is_about_the_chat(error.code):
                    raise
                log.warning("Meta refused buttons (%s), so the choices go as numbers", error.code)
        if piece.extras:
            content = json.loads(piece.extras["message"])
        elif piece.files:
            file = piece.files[0]
            content = outbound.as_media(
                self.graph, self.number_id, file, read_file(self.app, file.id), piece.text
            )
        else:
            content = outbound.as_text(piece.text)
        return Sent(self._create(message, piece, content))

    def _layout(self, message: Message, piece: Piece) -> Layout | None:
        return lay_out(message, translator_for(message.chat)) if piece.buttons else None

    def _create(self, message: Message, piece: Piece, content: Json) -> str:
        request = content | outbound.addressed_to(message.chat.address)
        request["biz_opaque_callback_data"] = outbound.callback_data(message, piece.key)
        try:
            sent = objects_at(self._post_message(request), "messages")
        except ChannelError as error:
            self.note_failure(error)
            raise
        if not (sent and (provider_id := text_at(sent[0], "id"))):
            raise unreadable_answer()
        return provider_id

    def _post_message(self, request: Json) -> Json:
        return self.graph.post(self.number_id, "messages", json={"messaging_product": "whatsapp"} | request)

    def find(self, message: Message, piece: Piece, known: Collection[str]) -> Sent | None:
        """Meta lists no messages, so only its report on the piece can show that it went."""
        if provider_id := reported_as(self.app, self.business.id, outbound.callback_data(message, piece.key)):
            return Sent(provider_id, as_buttons=bool(self._layout(message, piece)))
        may_come = (
            message.doubt == "unknown" and self.app.clock() - (message.tried_at or message.at) < REPORT_WAIT
        )
        reason = Translatable("{provider} did not answer in time.", provider=self.provider)
        raise ChannelError("temporary" if may_come else "permanent", "no_answer", reason)

    def note_failure(self, error: ChannelError) -> None:
        """Act on what one message's failure says about the rest."""
        if error.code in (BAD_LOGIN, *errors.ABOUT_THE_ACCOUNT):
            save_fact(self.app, self.business.id, self._refusal, reason=to_stored(error.reason))
        elif error.code in errors.ABOUT_A_TEMPLATE:
            self.templates_changed()

    @property
    def _refusal(self) -> str:
        """The fact that Meta takes no messages. It says nothing of another token or secret."""
        return self._fact(f"refusal:{self.graph.sign(ascii(self.graph.token).encode())[:8]}")

    def forget_refusal(self) -> None:
        delete_facts(self.app, self.business.id, self._refusal)

    def download(self, source: str) -> bytes:
        return self.graph.download(source)

    def show_typing(self, address: str, inbound: Message) -> None:
        message_id = (inbound.inbound_key or ":").split(":")[1]  # an edit's key goes on with its own id
        self._post_message({"status": "read", "message_id": message_id, "typing_indicator": {"type": "text"}})

    def template_request(
        self, template: Template, state: Mapping[str, str], variables: dict[str, str]
    ) -> dict[str, str]:
        return {"message": json.dumps(templates.filled_in(template, variables))}

    def fetch_templates(self) -> States:
        return templates.fetch_states(self.graph, self.account, self.business.settings.languages)

    def submit_templates(self) -> None:
        templates.submit(
            self.graph, self.account, self.business.settings.languages, self.business.settings.name
        )

    def templates_changed(self) -> None:
        """Have a worker read their state again. Meta's own news comes in any order, so is not used."""
        save_fact(self.app, self.business.id, self._fact("templates_changed"))
        self.app.enqueue(Job("check_channels", self.business.id))

    def catch_up(self) -> None:
        where = (self.app, self.business.id, self._fact("templates_changed"))
        if read_fact(*where):
            delete_facts(*where)
            self.refresh_templates()
        super().catch_up()

    def connect(self, *, replace: bool = False) -> str:
        self.require_public_url()
        number = account.fetch_number(self.graph, self.number_id, self.account)
        if number.webhook and not number.webhook.startswith(f"{self.public_url}/webhooks/") and not replace:
            raise UserError(
                f"Meta sends this number's messages to {number.webhook}. To get them here, add --replace."
            )
        if number.status == "PENDING" and (pin := self.variables["META_PIN_SECRET"]):
            self.graph.post(self.number_id, "register", json={"messaging_product": "whatsapp", "pin": pin})
        account.subscribe(self.graph, self.number_id, self.account, self.webhook_url, self.verify_token)
        self.forget_refusal()
        return (
            f"Meta now sends the messages for {number.shown} to {self.webhook_url}\n{self._after_connecting}"
        )

    def remove_webhook(self) -> None:
        account.unsubscribe(self.graph, self.number_id, self.account, self.webhook_url)

    def check(self) -> list[Finding]:
        number = account.fetch_number(self.graph, self.number_id, self.account)
        if number.shown != self.shown_number:
            save_fact(self.app, self.business.id, self._fact(self.number_id), shown=number.shown)
        webhook_url = self.public_url and self.webhook_url
        findings = account.findings(self.graph, number, self.account, webhook_url, self.business.slug)
        return self._with_good_news(findings)

    def observations(self) -> list[Finding]:
        findings = [] if self.public_url else [Finding("warning", self._needs_address)]
        if refusal := recent_fact(self.app, self.business.id, self._refusal, WINDOW):
            findings.append(Finding("fault", from_stored(refusal.value["reason"])))
        return findings + super().observations()
