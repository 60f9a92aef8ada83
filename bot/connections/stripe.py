"""Connecting Stripe, which takes deposits."""

from functools import cached_property

from bot.channels.base import Finding
from bot.connections.base import Action, Connection, Field
from bot.core.translatable import Translatable
from bot.payments import health
from bot.payments.stripe_account import StripeAccount


class StripeConnection(Connection):
    name = "stripe"
    heading = Translatable("Deposits")
    title = "Stripe"
    summary = Translatable("Customers pay their deposit by a link, and are booked at once.")
    steps = (
        Translatable("At dashboard.stripe.com, open Developers, and then API keys."),
        Translatable("Copy the secret key, and paste it here. A test key lets you try it without money."),
        Translatable("Under Settings, Services, give a deposit to each service that needs one."),
    )
    fields = (
        Field("STRIPE_SECRET_KEY", Translatable("Secret key"), example="sk_live_…", pattern=r"[sr]k_\w+"),
        Field("STRIPE_WEBHOOK_SECRET", Translatable("Webhook secret"), required=False, hidden=True),
    )

    @cached_property
    def account(self) -> StripeAccount:
        return StripeAccount(self.app, self.business, self.variables)

    @property
    def _makes_its_webhook(self) -> bool:
        """Not without an address, nor where the environment has the secret of one that was made by hand."""
        return bool(self.account.webhook_url) and not self.variables.from_environment("STRIPE_WEBHOOK_SECRET")

    def test(self) -> None:
        self.account.is_live()

    def start(self) -> None:
        """A new endpoint takes the place of any earlier one, whose secret cannot be read again."""
        if self._makes_its_webhook:
            earlier = self.account.webhooks()
            self.variables.save({"STRIPE_WEBHOOK_SECRET": self.account.add_webhook()})
            for endpoint_id in earlier:
                self.account.remove_webhook(endpoint_id)

    def stop(self) -> None:
        if self._makes_its_webhook:
            self.account.remove_webhooks()

    def check(self) -> None:
        health.check(self.app, self.account)

    def forget(self) -> None:
        health.forget(self.app, self.business)

    def findings(self) -> list[Finding]:
        if why := self.variables.unreadable("STRIPE_SECRET_KEY"):
            return [Finding("fault", why)]
        if self.is_set_up:
            return health.findings(self.app, self.business)
        return [Finding("fault", why)] if (why := health.no_way_to_pay(self.account)) else []

    def actions(self) -> list[Action]:
        lacks_webhook = any(one.text == health.NO_WEBHOOK for one in self.findings())
        action = Action("webhook", Translatable("Register the webhook"), self._register)
        return [action] if lacks_webhook and self._makes_its_webhook else []

    def _register(self) -> str:
        self.start()
        self.check()
        return Translatable("The webhook is registered.")
