"""Deleting a business removes the webhooks that lead to it, and no others."""

import pytest

from bot.admin.businesses import delete_business
from tests.bot.channels.office import PUBLIC_URL
from tests.dashboard.connections.support import BOT, CLOUD_API, SENDER, send
from tests.standins.meta.graph import APP_ID, NUMBER_ID
from tests.standins.stripe import KEY, StripeStandin

ELSEWHERE = "https://other.example.com/hook"


@pytest.mark.parametrize("has_moved", [False, True])
def test_a_webhook_is_removed_unless_it_leads_elsewhere(owner, app, business, telegram, twilio, has_moved):
    send(owner, "telegram", BOT)
    send(owner, "twilio", SENDER)
    assert telegram.webhook["url"].startswith(PUBLIC_URL) and twilio.webhook.startswith(PUBLIC_URL)
    if has_moved:
        telegram.webhook["url"] = twilio.webhook = ELSEWHERE
    assert delete_business(app, business, "") == []
    assert telegram.webhook["url"] == twilio.webhook == (ELSEWHERE if has_moved else "")


def test_stripe_s_endpoint_is_removed(owner, app, business, environment, clock):
    with StripeStandin(clock) as stripe:
        environment |= {"STRIPE_BASE_URL": stripe.url, "PUBLIC_URL": PUBLIC_URL}
        send(owner, "stripe", {"STRIPE_SECRET_KEY": KEY})
        assert stripe.endpoints
        assert delete_business(app, business, "") == [] and not stripe.endpoints


def test_meta_s_app_is_unsubscribed_from_an_account_with_no_other_number(owner, app, business, meta):
    meta.numbers = [NUMBER_ID]
    send(owner, "meta", CLOUD_API)
    assert APP_ID in meta.subscribed_apps
    assert delete_business(app, business, "") == [] and APP_ID not in meta.subscribed_apps


def test_a_business_that_shares_meta_s_app_and_account_keeps_its_messages(owner, app, business, meta):
    meta.set_webhook(theirs := f"{PUBLIC_URL}/webhooks/meta/bakery")
    send(owner, "meta", CLOUD_API)
    assert meta.number_webhook
    assert delete_business(app, business, "") == []
    assert (meta.number_webhook, meta.app_webhook, meta.subscribed_apps) == ("", theirs, [APP_ID])


def test_a_webhook_that_must_stay_is_named_and_the_rest_goes(owner, meta, telegram, frontdesk):
    send(owner, "meta", CLOUD_API)
    send(owner, "telegram", BOT)
    result = frontdesk("business", "delete", "aurora", "--confirm", "aurora")
    assert result.code == 0 and "remove them at the provider: WhatsApp." in result.err
    assert telegram.webhook["url"] == "" and APP_ID in meta.subscribed_apps
