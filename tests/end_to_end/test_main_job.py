"""The main job, in the real processes: ask, book, survive a restart, and reach a person, on both channels."""

import io
import json
import os
import re
import signal
from datetime import datetime, timedelta

import pytest
from playwright.sync_api import expect

from bot.admin.export import write_export
from bot.admin.setup.business_folder import load_business
from tests.chatting import FAQ, PARKING
from tests.dashboard.support import PASSWORD, add_login
from tests.end_to_end.asking import ask, hand_over
from tests.end_to_end.cluster import Cluster
from tests.end_to_end.dashboard import Dashboard
from tests.end_to_end.install import FRONTDESK, free_port, status_of
from tests.end_to_end.try_demo import try_demo
from tests.forks import GENEROUS_LIMITS
from tests.standins.anthropic import AnthropicStandin
from tests.standins.model import call, hang, say
from tests.standins.telegram import TelegramStandin
from tests.standins.twilio import TwilioStandin
from tests.support import NEW_YORK
from tests.waiting import PATIENCE, wait_until

EMAIL = "desk@example.com"
SETTINGS = """
slug = "aurora"
name = "Aurora Dental"
timezone = "America/New_York"
hours = { mon = "0-24", tue = "0-24", wed = "0-24", thu = "0-24", fri = "0-24", sat = "0-24", sun = "0-24" }
services = [{ name = "Cleaning", minutes = 30, price = "90.00" }]
staff = [{ name = "Ana" }]
assistant = { burst_seconds = 0 }
budget = { seconds_per_turn = 600 }
"""
HANDOFFS = {
    "customer_request": "I want to talk to a person",
    "negative_sentiment": "This is absolutely ridiculous, you people are useless!!",
    "answer_not_found": "do you sell electric scooters?",
}
DAY = (datetime.now(NEW_YORK) + timedelta(days=5)).date()


def scripted_receptionist(request):
    """It can answer about parking only if the passage was really put in front of it."""
    latest = json.dumps(request["messages"][-1])
    asked = latest.rpartition("<customer_message>")[2]
    if wish := re.search(r"book a cleaning on ([\d :at-]+)", asked):
        return call("book_appointment", services=["Cleaning"], when=wish[1])
    if "park" in asked and PARKING in latest:
        return say(f"Yes! {PARKING}")
    return call("hand_off", reason="answer_not_found")


@pytest.fixture
def providers():
    with TwilioStandin() as twilio, TelegramStandin() as telegram, AnthropicStandin() as anthropic:
        yield twilio, telegram, anthropic.respond_with(scripted_receptionist)
    assert not anthropic.refused


@pytest.fixture
def business(tmp_path, app):
    (tmp_path / "aurora" / "knowledge").mkdir(parents=True)
    (tmp_path / "aurora" / "business.toml").write_text(SETTINGS)
    (tmp_path / "aurora" / "knowledge" / "faq.csv").write_text(FAQ)
    business, _ = load_business(app, tmp_path / "aurora")
    add_login(app, business, EMAIL, "owner", "Olivia Owner")
    return business


@pytest.fixture
def cluster(tmp_path, environment, business, providers):
    twilio, telegram, _ = providers
    variables = environment | twilio.environment | telegram.environment
    with Cluster(tmp_path, variables, GENEROUS_LIMITS) as cluster:
        yield cluster


@pytest.fixture
def export(app, business):
    def export(table):
        with app.read() as session:
            write_export(session, business, table, lines := io.StringIO(), as_csv=False)
        return [json.loads(line) for line in lines.getvalue().splitlines()]

    return export


def customers_of(channel, count):
    if isinstance(channel, TwilioStandin):
        return [f"whatsapp:+1555000200{number}" for number in range(count)]
    return [6_000_000_000 + number for number in range(count)]


@pytest.mark.parametrize(("responder", "database"), [("agent loop", "postgresql"), ("guided", "sqlite")])
def test_a_customer_asks_books_and_reaches_a_person(responder, cluster, providers, export):
    *channels, anthropic = providers
    with_model = responder == "agent loop"
    port = free_port()
    url = cluster.variables["PUBLIC_URL"] = f"http://127.0.0.1:{port}"
    cluster.variables |= anthropic.environment if with_model else {}
    killed = cluster.serve(port).wait_until_ready()
    wait_until(lambda: status_of(f"{url}/readyz") == 200)
    for channel, hour in zip(channels, (10, 15), strict=True):
        channel.point_at(url)
        calls_before = len(anthropic.requests)
        assert PARKING in ask(channel, "do you have parking?")
        assert len(anthropic.requests) - calls_before == with_model
        assert "Nothing is booked yet" in ask(channel, f"book a cleaning on {DAY} at {hour}:00")

    # Killed in the middle of both bookings and, with a model, in the middle of a call as well.
    twilio, telegram = channels
    interrupted = "whatsapp:US.1234567890123456789"
    # Not in the middle of a send, though, which on Telegram is rightly made again.
    wait_until(lambda: all(row["status"] != "sending" for row in export("messages")))
    calls_before = len(anthropic.requests)
    anthropic.script(*[hang(3600)] * with_model)
    if with_model:
        hand_over(twilio, twilio.inbound("can I park there?", interrupted))
        anthropic.wait_for(lambda: len(anthropic.requests) > calls_before)
    killed.kill()
    wait_until(lambda: status_of(f"{url}/healthz") is None)
    server = cluster.serve(port).wait_until_ready()
    if with_model:
        assert PARKING in twilio.next_message(interrupted).text

    calls_before = len(anthropic.requests)
    assert "You're booked" in ask(twilio, "yes")
    card, payload = telegram.button("Confirm")
    hand_over(telegram, telegram.callback(payload, None, int(card.id)))
    assert "You're booked" in telegram.next_message().text
    assert len(anthropic.requests) == calls_before
    booked = [(row["channel"], row["start"][:16], row["status"]) for row in export("appointments")]
    assert booked == [("whatsapp", f"{DAY}T10:00", "booked"), ("telegram", f"{DAY}T15:00", "booked")]

    for channel in channels:
        for who, text in zip(customers_of(channel, 3), HANDOFFS.values(), strict=True):
            assert "our team" in ask(channel, text, who)
    logged = [(row["channel"], row["reason"]) for row in export("handoffs")]
    assert logged == [(channel, reason) for channel in ("whatsapp", "telegram") for reason in HANDOFFS]

    dashboard = Dashboard(url, EMAIL, PASSWORD)
    waiting = {
        re.match(r"/chats/\d+", link)[0]
        for link in dashboard.page("/").xpath("//a[starts-with(@href, '/chats/')]/@href")
    }
    assert len(waiting) == 6
    for chat in waiting:
        dashboard.post(f"{chat}/reply", page=chat, text="Hello from the desk")
    for channel in channels:
        for who in customers_of(channel, 3):
            assert channel.next_message(who).text == "Hello from the desk"

    server.terminate()
    assert server.wait() == 0
    assert status_of(f"{url}/healthz") is None
    unwanted = ("Traceback", "scooters", cluster.variables["TELEGRAM_BOT_TOKEN"])
    assert [each for each in unwanted if each in killed.output + server.output] == []


def test_a_bot_on_a_laptop_long_polls_and_staff_answer_in_a_browser(cluster, providers, browser):
    _, telegram, _ = providers
    server = cluster.serve(free_port()).wait_until_ready()
    telegram.say(HANDOFFS["customer_request"])
    assert "our team" in telegram.next_message().text

    page = browser.new_page(locale="en-US")
    page.set_default_timeout(PATIENCE * 1000)
    page.goto(server.url)
    page.get_by_label("Email").fill(EMAIL)
    page.get_by_label("Password").fill(PASSWORD)
    page.get_by_role("button", name="Sign in").click()
    page.locator("a[href^='/chats/']").first.click()
    page.locator("textarea[name=text]").first.fill("Hello from the desk")
    page.get_by_role("button", name="Send", exact=True).click()
    assert telegram.next_message().text == "Hello from the desk"
    telegram.say("thanks, one more thing")
    expect(page.get_by_text("thanks, one more thing").last).to_be_visible()
    page.get_by_role("button", name="Hand back").click()
    assert "automated assistant" in telegram.next_message().text
    telegram.say("do you have parking?")
    assert PARKING in telegram.next_message().text

    # The worker alone: its web process must not live on, holding the port.
    os.kill(server.pid, signal.SIGKILL)
    wait_until(lambda: status_of(f"{server.url}/healthz") is None)


def test_the_demo_needs_nothing_else(tmp_path):
    try_demo(FRONTDESK, tmp_path)
    assert [path.name for path in tmp_path.iterdir() if path.is_dir()] == ["frontdesk-demo"]
