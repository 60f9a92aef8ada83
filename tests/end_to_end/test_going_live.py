"""From an empty install to a booking on each chat provider, in a browser, with no command and no restart."""

import re
from datetime import UTC, datetime, timedelta

import pytest
from playwright.sync_api import expect

from tests.bot.channels.office import PUBLIC_URL
from tests.dashboard.connections.support import CLOUD_API, SENDER
from tests.dashboard.support import PASSWORD, PHONE
from tests.end_to_end.asking import ask
from tests.end_to_end.install import Install
from tests.standins.meta import MetaStandin
from tests.standins.telegram import TOKEN, TelegramStandin
from tests.standins.twilio import TwilioStandin
from tests.waiting import PATIENCE, wait_until

TODAY = datetime.now(UTC).date()
WEDNESDAY = TODAY + timedelta(days=9 - TODAY.weekday())


@pytest.fixture
def providers():
    with TelegramStandin() as telegram, TwilioStandin() as twilio, MetaStandin() as meta:
        yield telegram, twilio, meta


@pytest.fixture
def install(tmp_path, providers):
    telegram, twilio, meta = providers
    addresses = {"TELEGRAM_BASE_URL": telegram.url, "TWILIO_BASE_URL": twilio.url, "META_BASE_URL": meta.url}
    install = Install(tmp_path, PUBLIC_URL=PUBLIC_URL, **addresses)
    twilio.public_url = PUBLIC_URL
    for provider in providers:
        provider.point_at(install.url, "salon-luz")
    try:
        install.start()
        yield install
    finally:
        install.kill()


def open_the_salon(page, link):
    page.goto(link)
    page.get_by_label("Business name").fill("Salon Luz")
    page.get_by_label("Your name").fill("Luz")
    page.get_by_label("Email").fill("luz@example.com")
    page.get_by_label("Password").fill(PASSWORD)
    page.keyboard.press("Enter")
    page.get_by_role("link", name="Set your opening hours").click()
    page.wait_for_load_state()
    page.get_by_role("group", name="Wednesday").get_by_role("button", name="Add").click()
    page.get_by_role("button", name="Save", exact=True).click()
    expect(page.get_by_text("Saved.")).to_be_visible()
    page.goto("/start")
    page.get_by_role("link", name="Add your services").click()
    page.get_by_role("link", name="Add a service").click()
    page.get_by_label("Name", exact=True).fill("Haircut")
    page.get_by_role("button", name="Save", exact=True).click()
    expect(page.get_by_role("link", name="Haircut")).to_be_visible()


def connect(page, title, fields, *, expecting="It is in use from now on"):
    page.goto("/start")
    page.get_by_role("link", name="Connect a channel").click()
    page.get_by_role("link", name=title).click()
    for name, value in fields.items():
        page.locator(f"[name={name}]").fill(value)
    page.get_by_role("button", name="Test and connect").click()
    expect(page.locator("#flashes")).to_contain_text(expecting)
    assert page.evaluate("main.scrollWidth <= main.clientWidth")


def book(page, provider, link, hour):
    expect(page.get_by_label("Link for customers")).to_have_value(link)
    expect(page.get_by_alt_text("QR code")).not_to_have_js_property("naturalWidth", 0)
    who = f"whatsapp:+155500020{hour}" if "wa.me" in link else None
    assert "Nothing is booked yet" in ask(provider, f"book a haircut on {WEDNESDAY} at {hour}:00", who)
    assert "You're booked" in ask(provider, "yes", who)


def test_an_owner_goes_live_on_telegram_twilio_and_meta(install, providers, browser, monkeypatch):
    telegram, twilio, meta = providers
    page = browser.new_page(base_url=install.url, viewport=PHONE, locale="en-US", timezone_id="UTC")
    page.set_default_timeout(PATIENCE * 1000)
    open_the_salon(page, re.search(r"/setup/\S+", install.log.read_text())[0])

    connect(page, "Telegram", {"TELEGRAM_BOT_TOKEN": "1:wrong"}, expecting="Telegram refused the token")
    connect(page, "Telegram", {"TELEGRAM_BOT_TOKEN": TOKEN})
    assert telegram.webhook["url"] == f"{PUBLIC_URL}/webhooks/telegram/salon-luz"
    book(page, telegram, "https://t.me/aurora_standin_bot", 10)

    # The token is revoked while a customer is writing.
    monkeypatch.setattr("tests.standins.telegram.TOKEN", renewed := f"{TOKEN}1")
    telegram.say("when are you open?", late := 6_000_000_001)
    telegram.wait_for(lambda: any(str(late).encode() in request.body for request in telegram.received))
    wait_until(lambda: page.reload() and page.get_by_text("while it was not working: 1").count())
    page.get_by_role("button", name="Test it now").click()
    expect(page.locator("#findings")).to_contain_text("has been revoked")
    connect(page, "Telegram", {"TELEGRAM_BOT_TOKEN": renewed})
    page.get_by_role("button", name="Send them now").click()
    assert "Wed" in telegram.next_message(late).text

    connect(page, "WhatsApp through Twilio", SENDER)
    assert twilio.webhook.startswith(f"{PUBLIC_URL}/webhooks/twilio/salon-luz#")
    book(page, twilio, "https://wa.me/15550100200", 12)

    connect(page, "WhatsApp through Meta", CLOUD_API)
    assert meta.app_webhook == f"{PUBLIC_URL}/webhooks/meta/salon-luz"
    book(page, meta, "https://wa.me/15550100300", 14)

    page.goto("/start")
    expect(page.get_by_role("link", name="Done: Connect a channel")).to_be_visible()
    page.goto("/customers")
    expect(page.get_by_title("Next appointment")).to_have_count(3)
    assert install.stop() == 0
    log = install.log.read_text()
    secrets = (
        TOKEN,
        SENDER["TWILIO_AUTH_TOKEN"],
        CLOUD_API["META_ACCESS_TOKEN"],
        CLOUD_API["META_APP_SECRET"],
    )
    assert [each for each in ("Traceback", *secrets) if each in log] == []
