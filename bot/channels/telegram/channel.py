"""Sending on Telegram, and polling it. Text goes with no parse mode, so that it arrives as written."""

import re
import threading
import time
from collections.abc import Callable
from concurrent.futures import wait
from datetime import timedelta
from typing import Any

from sqlalchemy.orm import Session
from telegram import Bot, InlineKeyboardButton, InlineKeyboardMarkup, LinkPreviewOptions

from bot.channels.base import Channel, ChannelError, Finding, Piece, SendPlan, Sent, keep_pace, with_retries
from bot.channels.state import read_fact, save_fact
from bot.channels.telegram import api
from bot.channels.telegram.inbound import COMMANDS, accept_update
from bot.channels.telegram.updates import WANTED
from bot.channels.text import numbered, shorten, split, width
from bot.conversations.files import Attachment, read_file
from bot.conversations.messages import Message
from bot.core.secrets import generated_secret
from bot.core.translatable import Translatable
from bot.language.translator import Translator
from business.errors import UserError

MAX_TEXT = 4096
MAX_LABEL = 48  # a phone cuts a longer one short
SIDE_BY_SIDE = 18
BURST = 3  # Telegram allows a chat about one message a second, and short bursts
POLL_SECONDS = 25
DOWNLOAD_WAITS = (0.3, 2.0)
_CONNECT_AGAIN = Translatable("Connect it again.")


class Telegram(Channel):
    name = "telegram"
    title = "Telegram"
    required = ("TELEGRAM_BOT_TOKEN",)

    @property
    def bot(self) -> Bot:
        return api.bot_for(self.variables["TELEGRAM_BOT_TOKEN"], self.variables["TELEGRAM_BASE_URL"])

    @property
    def secret(self) -> str:
        given = self.variables["TELEGRAM_WEBHOOK_SECRET"]
        return given or generated_secret(self.app, "telegram-webhook", self.business.id)

    @property
    def webhook_url(self) -> str:
        """The address that Telegram should call, or "" if the bot is polled."""
        public_url = self.app.config.public_url(self.business.slug)
        return public_url and f"{public_url}/webhooks/telegram/{self.business.slug}"

    def plan(self, session: Session, message: Message) -> SendPlan:
        spelled_out = _has_long_labels(message) or not message.text.strip()
        texts = split(numbered(message.text, message.choices) if spelled_out else message.text, MAX_TEXT)
        files = [Piece(f"file{file.id}", files=[file]) for file in message.attachments]
        pieces = [Piece(f"text{n}", text, n == len(texts)) for n, text in enumerate(texts, 1)]
        return SendPlan([*files, *pieces])

    def wait_to_send(self, in_a_row: int) -> None:
        if in_a_row >= BURST:
            time.sleep(1)
        keep_pace(f"telegram:{api.bot_id(self.bot)}", 30)

    def send(self, message: Message, piece: Piece) -> Sent:
        to = message.chat.address.address
        if piece.files:
            message_id = self._send_file(to, piece.files[0])
        else:
            message_id = self.send_text(to, piece.text, _keyboard(message) if piece.buttons else None)
        return Sent(f"telegram:{api.message_key(self.bot, to, message_id)}")

    def send_text(self, chat_id: str | int, text: str, keyboard: InlineKeyboardMarkup | None = None) -> int:
        """Send one message of up to MAX_TEXT and return its id. Raises ChannelError."""
        no_preview = LinkPreviewOptions(is_disabled=True)
        sending = self.bot.send_message(chat_id, text, reply_markup=keyboard, link_preview_options=no_preview)
        return api.call(sending).message_id

    def send_alert(self, to: str, _subject: str, text: str) -> str:
        """Send one message to a member of the team. Return the key by which a reply to it is recognized."""
        return api.message_key(self.bot, to, self.send_text(to, text))

    def _send_file(self, chat_id: str, file: Attachment) -> int:
        data = read_file(self.app, file.id)
        if file.content_type in ("image/jpeg", "image/png"):
            try:
                return api.call(self.bot.send_photo(chat_id, data, filename=file.name)).message_id
            except ChannelError as error:
                if error.code not in ("refused", "too_large"):  # too big or too narrow for a photo
                    raise
        return api.call(self.bot.send_document(chat_id, data, filename=file.name)).message_id

    def download(self, source: str) -> bytes:
        return with_retries(lambda: api.call(api.download(self.bot, source)), DOWNLOAD_WAITS)

    def show_typing(self, address: str, inbound: Message) -> None:
        api.call(self.bot.send_chat_action(address, "typing"))

    @property
    def polled_as(self) -> str:
        return "" if self.webhook_url else f"telegram:{api.bot_id(self.bot)}"

    def poll(self, stopping: threading.Event, working: Callable[[], None]) -> None:
        offset, seconds = None, 0  # the first round does not wait, so that its health is known at once
        while not stopping.is_set():
            # Raw, because the library's own parser gives up on the whole batch over one odd update.
            asking = {"offset": offset, "timeout": seconds, "allowed_updates": WANTED}
            patience = POLL_SECONDS + api.TIMEOUT_SECONDS
            request = api.start(self.bot.do_api_request("getUpdates", asking, read_timeout=patience))
            while not wait([request], timeout=0.2).done:
                if stopping.is_set():
                    request.cancel()
                    return
            updates: list[Any] = request.result() or []
            for update in updates:
                accept_update(self.app, self.business, self.bot, update)
            # Asking past an update confirms it. The offset is not kept, as ids restart after a quiet week.
            offset = updates[-1]["update_id"] + 1 if updates else None
            working()
            if seconds and not updates:
                stopping.wait(0.1)
            seconds = POLL_SECONDS

    def connect(self, *, replace: bool = False) -> str:
        """Set the command menu, and the webhook if there is a public address."""
        if not re.fullmatch(r"[\w-]{1,256}", self.secret, re.ASCII):
            raise UserError(
                "TELEGRAM_WEBHOOK_SECRET may hold only letters, digits, _ and -. Or leave it unset."
            )
        username = self._fetch_username()
        present = api.call(self.bot.get_webhook_info()).url
        if self.webhook_url:
            self._set_webhook()
        elif present and replace:
            api.call(self.bot.delete_webhook())
        elif present:  # polling needs the webhook gone, but it may be this same bot's live install
            raise UserError(self._misdirected(f"@{username}", present).text)
        settings = self.business.settings
        for language in settings.languages:
            translator = Translator(settings, language)
            is_on = {"book": settings.takes_bookings, "memory": settings.memory.enabled}
            offered = [name for name in COMMANDS[:-1] if is_on.get(name, True)]
            menu = [(name, translator.say(f"channels.command_{name}")) for name in offered]
            code = None if language == settings.languages[0] else language
            api.call(self.bot.set_my_commands(menu, language_code=code))
        if self.webhook_url:
            return f"@{username} now sends its messages to {self.webhook_url}"
        return f"@{username} is polled while Frontdesk runs, as PUBLIC_URL is not set."

    def _set_webhook(self) -> None:
        try:
            api.call(self.bot.set_webhook(self.webhook_url, secret_token=self.secret, allowed_updates=WANTED))
        except ChannelError as error:
            if error.code != "refused":
                raise
            raise UserError(
                Translatable(
                    "{fault} Whoever runs this server must set PUBLIC_URL to a public https address, "
                    "or leave it unset.",
                    fault=error.reason,
                )
            ) from None

    def remove_webhook(self) -> None:
        if self.webhook_url and api.call(self.bot.get_webhook_info()).url == self.webhook_url:
            api.call(self.bot.delete_webhook())

    @property
    def username_fact(self) -> str:
        return f"telegram:{api.bot_id(self.bot)}:username"

    def _fetch_username(self) -> str:
        """Ask for the bot's username, and keep it for the link that customers are given."""
        where = (self.app, self.business.id, self.username_fact)
        username = api.call(self.bot.get_me()).username
        if not (known := read_fact(*where)) or known.value["username"] != username:
            save_fact(*where, username=username)
        return username or ""

    def check(self) -> list[Finding]:
        name, hook = f"@{self._fetch_username()}", api.call(self.bot.get_webhook_info())
        if hook.url != self.webhook_url:
            return [self._misdirected(name, hook.url)]
        recent = hook.last_error_date and self.app.clock() - hook.last_error_date < timedelta(minutes=10)
        if hook.url and recent and hook.pending_update_count:
            said = hook.last_error_message or ""
            command = f"frontdesk connect {self.business.slug}" if "403" in said else ""
            fix = _CONNECT_AGAIN if command else Translatable("Check PUBLIC_URL.")
            text = Translatable(
                "Telegram cannot deliver to {url}: {said}. {fix}", url=hook.url, said=said, fix=fix
            )
            return [Finding("fault", text, command)]
        if hook.url:
            return [Finding("ok", Translatable("{bot} is connected by webhook.", bot=name))]
        return [Finding("ok", Translatable("{bot} is connected by long polling.", bot=name))]

    def _misdirected(self, name: str, url: str) -> Finding:
        command, fix = f"frontdesk connect {self.business.slug}", _CONNECT_AGAIN
        if not self.webhook_url:
            command, fix = f"{command} --replace", Translatable("Another install may be answering them.")
        if not url:
            return Finding("fault", Translatable("{bot} has no webhook. {fix}", bot=name, fix=fix), command)
        text = Translatable(
            "{bot} sends its messages to {url}. {fix}", bot=name, url=_without_secrets(url), fix=fix
        )
        return Finding("fault", text, command)


def _without_secrets(url: str) -> str:
    """Hide the bot's token, which other programs put in their webhook's address."""
    return re.sub(r"\d+(:|%3A)[\w-]{20,}", "…", url.partition("?")[0])


def _has_long_labels(message: Message) -> bool:
    return any(width(choice.label) > MAX_LABEL for choice in message.choices)


def _keyboard(message: Message) -> InlineKeyboardMarkup | None:
    labels = [choice.label for choice in message.choices]
    if _has_long_labels(message):
        labels = [shorten(f"{number}. {label}", MAX_LABEL) for number, label in enumerate(labels, 1)]
    buttons = [
        InlineKeyboardButton(label, callback_data=message.payload(n)) for n, label in enumerate(labels)
    ]
    across = 2 if all(width(label) <= SIDE_BY_SIDE for label in labels) else 1
    rows = [buttons[start : start + across] for start in range(0, len(buttons), across)]
    return InlineKeyboardMarkup(rows) if rows else None
