"""Connecting a Telegram bot."""

from bot.channels.state import read_fact
from bot.channels.telegram import api
from bot.channels.telegram.channel import Telegram
from bot.connections.base import Action, Field
from bot.connections.channel import ChannelConnection
from bot.core.translatable import Translatable


class TelegramConnection(ChannelConnection):
    name = "telegram"
    heading = title = "Telegram"
    summary = Translatable("Free, and the quickest to set up.")
    kind = Telegram
    channel: Telegram
    steps = (
        Translatable("In Telegram, open a chat with @BotFather, and send /newbot."),
        Translatable("Give it your business's name, and then a username that ends in “bot”."),
        Translatable("Copy the token that it sends you, and paste it here."),
    )
    fields = (
        Field(
            "TELEGRAM_BOT_TOKEN",
            Translatable("Bot token"),
            example="123456789:AAE…",
            pattern=r"\d+:[\w-]+",
        ),
    )

    @property
    def identity(self) -> str:
        return api.bot_id(self.channel.bot)

    def stop(self) -> None:
        self.channel.remove_webhook()

    def actions(self) -> list[Action]:
        if self.channel.webhook_url or self.state != "fault":
            return super().actions()
        return [Action("take-over", Translatable("Get its messages here instead"), self._take_over)]

    def _take_over(self) -> str:
        self.channel.connect(replace=True)
        self.forget()
        self.check()
        return Translatable("Its messages now come here.")

    def customer_link(self) -> str:
        known = read_fact(self.app, self.business.id, self.channel.username_fact)
        return f"https://t.me/{known.value['username']}" if known else ""
