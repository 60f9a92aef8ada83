"""A business's Stripe account. Only this module imports Stripe's SDK, and only when a request is made."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime, timedelta
from decimal import Decimal
from typing import TYPE_CHECKING, Any, Self

from bot.core.app import App
from bot.core.translatable import Translatable
from bot.core.variables import Variables
from business.businesses import Business
from business.calendar.tables import Payment
from business.errors import UserError

if TYPE_CHECKING:
    from stripe import StripeClient

TIMEOUT_SECONDS = 8
SHORTEST_LINK, LONGEST_LINK = timedelta(minutes=35), timedelta(hours=23, minutes=55)
"""Stripe takes 30 minutes to 24 hours. The margin is for slow requests and a clock that is a little off."""
EVENTS: Any = [
    "checkout.session.completed",
    "checkout.session.async_payment_succeeded",
    "checkout.session.async_payment_failed",
    "checkout.session.expired",
    "refund.created",
    "refund.updated",
    "refund.failed",
]
# Stripe's own lists, which differ from ISO 4217: it counts ISK and UGX in hundredths.
_DECIMALS = {
    **dict.fromkeys(("BIF", "CLP", "DJF", "GNF", "JPY", "KMF", "KRW", "MGA"), 0),
    **dict.fromkeys(("PYG", "RWF", "VND", "VUV", "XAF", "XOF", "XPF"), 0),
    **dict.fromkeys(("BHD", "JOD", "KWD", "OMR", "TND"), 3),
}


def to_minor_units(amount: Decimal, currency: str) -> int:
    return int(amount.scaleb(_DECIMALS.get(currency, 2)))


def from_minor_units(count: int, currency: str) -> Decimal:
    return Decimal(count).scaleb(-_DECIMALS.get(currency, 2))


class StripeRefused(UserError):
    """Stripe did not do it, and would say the same again."""


class StripeAway(UserError):
    """No clear answer came, so it may have been done."""


@dataclass(frozen=True)
class Checkout:
    is_expired: bool
    intent_id: str | None
    """Set only once it is paid."""


@dataclass(frozen=True)
class Refund:
    key: str
    """Empty for one that was made in Stripe's own dashboard."""
    amount: Decimal
    status: str

    @property
    def has_failed(self) -> bool:
        return self.status in ("failed", "canceled")


class StripeAccount:
    """Creating one makes no request. Each method that does raises StripeRefused or StripeAway."""

    def __init__(self, app: App, business: Business, variables: Variables | None = None) -> None:
        self.business, self.variables = business, variables or Variables(app, business)
        self.public_url = app.config.public_url(business.slug)

    @classmethod
    def open(cls, app: App, business: Business) -> Self | None:
        account = cls(app, business)
        return account if account.variables["STRIPE_SECRET_KEY"] else None

    @property
    def webhook_url(self) -> str:
        return self.public_url and f"{self.public_url}/webhooks/stripe/{self.business.slug}"

    def is_live(self) -> bool:
        """Try the key, and say whether it takes real money."""
        with self._client() as client:
            client.v1.checkout.sessions.list({"limit": 1})
        return "_live_" in self.variables["STRIPE_SECRET_KEY"]

    def create_link(
        self, payment: Payment, title: str, language: str, until: datetime, now: datetime
    ) -> tuple[str, str]:
        """Return a new Checkout's id and address. One whose answer is lost harms nobody: none can open it."""
        # A restored backup has the same `index_key`, and so knows its own payments among an account's.
        marks = {"frontdesk": self.business.index_key, "payment": payment.key}
        price = {
            "currency": payment.currency.lower(),
            "unit_amount": to_minor_units(payment.amount, payment.currency),
            "product_data": {"name": title},
        }
        fields: Any = {
            "mode": "payment",
            "line_items": [{"quantity": 1, "price_data": price}],
            "client_reference_id": payment.key,
            "metadata": marks,
            "payment_intent_data": {"metadata": marks, "description": title},
            "expires_at": int(max(until, now + SHORTEST_LINK).timestamp()),
            # Stripe makes no link without a page to go on to, and this server may have no public address.
            "success_url": f"{self.public_url}/paid/{language}" if self.public_url else "https://stripe.com",
        }
        if payment.currency == "BRL":  # a Pix code would otherwise outlive the hold by a day
            seconds = int((until - now).total_seconds())
            fields["payment_method_options"] = {"pix": {"expires_after_seconds": seconds}}
        with self._client() as client:
            checkout = client.v1.checkout.sessions.create(fields)
        assert checkout.url
        return checkout.id, checkout.url

    def checkout(self, checkout_id: str, *, close: bool) -> Checkout:
        """How a Checkout stands. With `close`, one that is still open is expired first."""
        with self._client() as client:
            found = client.v1.checkout.sessions.retrieve(checkout_id)
        if close and found.status == "open":
            try:
                with self._client() as client:
                    found = client.v1.checkout.sessions.expire(checkout_id)
            except StripeRefused:  # they may have paid this instant
                return self.checkout(checkout_id, close=False)
        is_paid = found.payment_status == "paid"
        return Checkout(found.status == "expired", str(found.payment_intent) if is_paid else None)

    def refunds(self, payment: Payment) -> list[Refund]:
        assert payment.intent_id
        with self._client() as client:
            found = client.v1.refunds.list({"payment_intent": payment.intent_id, "limit": 100})
            return [_refund(one.to_dict(), payment) for one in found.auto_paging_iter()]

    def refund(self, payment: Payment) -> Refund:
        assert payment.intent_id and payment.refunding and payment.refund_key
        with self._client() as client:
            made = client.v1.refunds.create(
                {
                    "payment_intent": payment.intent_id,
                    "amount": to_minor_units(payment.refunding, payment.currency),
                    "metadata": {"refund": payment.refund_key},
                },
                {"idempotency_key": payment.refund_key},
            )
        return _refund(made.to_dict(), payment)

    def webhooks(self) -> dict[str, bool]:
        """By id, the endpoints that lead here, each with whether it is enabled."""
        with self._client() as client:
            every = client.v1.webhook_endpoints.list({"limit": 100}).auto_paging_iter()
            return {one.id: one.status == "enabled" for one in every if one.url == self.webhook_url}

    def add_webhook(self) -> str:
        """Return the new endpoint's secret, which Stripe shows only this once."""
        with self._client() as client:
            made = client.v1.webhook_endpoints.create(
                {"url": self.webhook_url, "enabled_events": EVENTS, "description": "Frontdesk deposits"}
            )
        assert made.secret
        return made.secret

    def remove_webhook(self, endpoint_id: str) -> None:
        with self._client() as client:
            client.v1.webhook_endpoints.delete(endpoint_id)

    def remove_webhooks(self) -> None:
        """Remove every endpoint that leads here."""
        for endpoint_id in self.webhooks():
            self.remove_webhook(endpoint_id)

    def verified_object(self, body: bytes, signature: str) -> dict[str, Any] | None:
        """What an event is about, or None unless Stripe signed it in the last five minutes."""
        import stripe

        secret, tolerance = self.variables["STRIPE_WEBHOOK_SECRET"], stripe.Webhook.DEFAULT_TOLERANCE
        try:
            stripe.WebhookSignature.verify_header(body, signature, secret, tolerance)
            about: dict[str, Any] = json.loads(body).get("data", {}).get("object", {})
        except (stripe.SignatureVerificationError, ValueError):
            return None
        return about

    @contextmanager
    def _client(self) -> Iterator["StripeClient"]:
        import stripe

        if not (key := self.variables["STRIPE_SECRET_KEY"]):
            raise StripeRefused(Translatable("Stripe is not connected."))
        stripe.enable_telemetry = False
        http = stripe.RequestsClient(timeout=TIMEOUT_SECONDS)
        origin = self.variables.from_environment("STRIPE_BASE_URL").rstrip("/") or stripe.DEFAULT_API_BASE
        try:
            yield stripe.StripeClient(
                key, base_addresses={"api": origin}, http_client=http, max_network_retries=1
            )
        except stripe.AuthenticationError:
            text = Translatable("Stripe refused STRIPE_SECRET_KEY. Copy it again from Stripe's API keys.")
            raise StripeRefused(text) from None
        except stripe.StripeError as error:
            if error.http_status in (400, 402, 403, 404) and not isinstance(error, stripe.RateLimitError):
                raise StripeRefused(Translatable("Stripe said: {why}", why=error.user_message)) from None
            raise StripeAway(Translatable("Stripe did not answer. Try again in a minute.")) from None
        finally:
            http.close()  # type: ignore[no-untyped-call]


def _refund(found: dict[str, Any], payment: Payment) -> Refund:
    key = (found.get("metadata") or {}).get("refund", "")
    return Refund(key, from_minor_units(found["amount"], payment.currency), found["status"])
