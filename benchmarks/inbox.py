"""How fast the inbox loads with a long history, and what open dashboards cost the webhooks.

    python -m benchmarks.inbox [--chats 100000] [--dashboards 50] [--database-url EMPTY_DATABASE]

Both go over HTTP to gunicorn, started as the Procfile starts it. The conversations are generated.
"""

import argparse
import os
import random
import secrets
import socket
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from pathlib import Path
from statistics import median, quantiles

import httpx
from sqlalchemy import insert, text

from bot.conversations.chats import Chat
from bot.conversations.handoffs import CUSTOMER_REASONS, Handoff
from bot.conversations.messages import Message
from bot.core.app import App
from bot.core.config import Config
from bot.startup import open_app
from bot.web import create_app
from business.customers import Address, Customer
from tests.dashboard.support import add_login, session_cookie
from tests.standins.telegram import TelegramStandin
from tests.support import add_business

SMALL = 100
MOST_OPEN = 300
POLL_SECONDS = 3  # as in static/live.js
WEBHOOKS_A_SECOND = 5
FIRST_ADDRESS = 5_000_000_000
NO_REUSE = httpx.Limits(max_keepalive_connections=0)  # or a poll races with gunicorn closing its connection
LINES = [
    ("in", "customer", "Hello, do you have anything free on Tuesday afternoon?"),
    ("out", "assistant", "There are free times at 2:00 PM, 3:30 PM and 4:15 PM. Which suits you?"),
    ("in", "customer", "The first one please. Is there parking nearby?"),
    ("out", "assistant", "Parking is free in the lot behind the building."),
]
PAGES = {
    "The queue": "/",
    "The queue and a chat": "/chats/2",
    "All conversations": "/?view=all",
    "Resolved, on one channel": "/?state=resolved&channel=email",
    "Search: a common word": "/?q=parking",
    "Search: one name": "/?q=customer+77x",
}


def add_chats(app: App, numbers: range) -> None:
    """Each number is the id of a customer, their address and their chat. The first even ones are open."""
    now, ours = app.clock(), {"business_id": 1}
    customers, addresses, chats, messages, handoffs = [], [], [], [], []
    for number in numbers:
        at, is_open = now - timedelta(minutes=5 * number), number % 2 == 0 and number <= 2 * MOST_OPEN
        channel, reason = (
            ("telegram", "whatsapp", "telegram", "email")[number % 4],
            CUSTOMER_REASONS[number % 3],
        )
        name = f"Customer {number}x"
        customers.append(ours | {"name": name, "folded_name": name.lower(), "created_at": at})
        addresses.append(
            ours | {"customer_id": number, "channel": channel, "address": str(FIRST_ADDRESS + number)}
        )
        chat = ours | {"address_id": number, "language": "en", "reason": None, "waiting_since": None}
        chat |= dict.fromkeys(("last_inbound_at", "last_message_at", "updated_at", "created_at"), at)
        chat["state"] = "assistant" if number % 5 else "resolved"
        if is_open:
            chat |= {"state": "waiting", "reason": reason, "waiting_since": at}
            handoff = {"chat_id": number, "reason": reason, "evidence": {}, "summary": "Needs a person."}
            handoffs.append(ours | handoff | {"opened_at": at})
        chats.append(chat)
        for direction, author, said in LINES:
            kind, status = ("text", "handled") if direction == "in" else ("reply", "delivered")
            line = {"direction": direction, "author": author, "text": said, "kind": kind, "status": status}
            messages.append(ours | line | {"chat_id": number, "at": at})
    tables = {Customer: customers, Address: addresses, Chat: chats, Message: messages, Handoff: handoffs}
    with app.transaction() as tx:
        for table, rows in tables.items():
            if rows:
                tx.session.execute(insert(table.__table__), rows)


@contextmanager
def web_server(variables: dict[str, str]) -> Iterator[str]:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        command = [sys.executable, "-m", "gunicorn", "--bind", f"fd://{listener.fileno()}", "--threads", "16"]
        command += ["--log-level", "warning", "bot.web:create_app()"]
        server = subprocess.Popen(command, env=os.environ | variables, pass_fds=[listener.fileno()])
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        finally:
            server.terminate()
            server.wait()


def timed(client: httpx.Client, method: str, path: str, **options) -> float:
    started = time.perf_counter()
    client.request(method, path, **options).raise_for_status()
    return (time.perf_counter() - started) * 1000


def time_pages(client: httpx.Client) -> dict[str, list[float]]:
    """The first load of each, which compiles its templates, is not counted."""
    return {name: [timed(client, "GET", path) for _ in range(21)][1:] for name, path in PAGES.items()}


def watch(client: httpx.Client, chat_id: int, stopping: threading.Event, polls: list[bool]) -> None:
    """One dashboard, with the queue and a chat open."""
    stamps: dict[str, str] = {}
    pause = random.Random(chat_id).uniform(0, POLL_SECONDS)
    while not stopping.wait(pause):
        response = client.get(f"/live/chats/{chat_id}", params=stamps, headers={"X-Requested-With": "fetch"})
        regions = response.raise_for_status().json()["regions"]
        stamps |= {name: region["stamp"] for name, region in regions.items()}
        polls.append(bool(regions))
        pause = POLL_SECONDS


def time_webhooks(
    client: httpx.Client, telegram: TelegramStandin, chats: int, dashboards: int, polls: list[bool]
) -> list[float]:
    """Every fiftieth message is from a customer at the top of the queue, so each dashboard redraws for it."""
    stopping, times = threading.Event(), []
    watchers = [
        threading.Thread(target=watch, args=(client, 2 * n + 2, stopping, polls)) for n in range(dashboards)
    ]
    for watcher in watchers:
        watcher.start()
    time.sleep(POLL_SECONDS + 1)
    signed = {"X-Telegram-Bot-Api-Secret-Token": telegram.secret}
    for count in range(100):
        number = min(2 * MOST_OPEN, chats) if count % 50 == 0 else 2 * random.randrange(1, chats // 2)
        update = telegram.inbound("Are you open on Saturday?", FIRST_ADDRESS + number)
        times.append(timed(client, "POST", "/webhooks/telegram/aurora", json=update, headers=signed))
        time.sleep(random.expovariate(WEBHOOKS_A_SECOND))
    stopping.set()
    for watcher in watchers:
        watcher.join()
    return times


def spread(times: list[float]) -> str:
    return f"{median(times):6.0f} /{quantiles(times, n=20, method='inclusive')[-1]:5.0f}"


def measure(variables: dict[str, str], telegram: TelegramStandin, chats: int, dashboards: int) -> None:
    app = open_app(Config(variables), migrating=True)
    user = add_login(app, add_business(app), "staff@example.com")
    cookies = {"frontdesk": session_cookie(create_app(app), user)}
    add_chats(app, range(1, SMALL + 1))
    with (
        web_server(variables) as address,
        httpx.Client(base_url=address, cookies=cookies, timeout=120, limits=NO_REUSE) as client,
    ):
        small = time_pages(client)
        for start in range(SMALL + 1, chats + 1, 10_000):
            add_chats(app, range(start, min(start + 10_000, chats + 1)))
        if app.engine.dialect.name == "postgresql":  # as autovacuum would have, over the years
            with app.transaction() as tx:
                tx.session.execute(text("ANALYZE"))
        large = time_pages(client)
        print(f"{app.engine.dialect.name}, {os.cpu_count()} cores, load {os.getloadavg()[0]:.1f}")
        print(f"{'Milliseconds, median / 95th':30}{f'{SMALL} chats':>13}{f'{chats:,} chats':>16}")
        for name in PAGES:
            print(f"{name:30}{spread(small[name])}   {spread(large[name])}", flush=True)

        times: dict[int, list[float]] = {0: [], dashboards: []}
        polls: list[bool] = []
        for count in (0, dashboards, dashboards, 0):  # in this order, so that drift falls on both alike
            times[count] += time_webhooks(client, telegram, chats, count, polls)
        for count, taken in times.items():
            print(f"{f'A webhook, {count} dashboards':46}{spread(taken)}")
        print(f"{len(polls)} polls, of which {sum(polls)} redrew something")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--chats", type=int, default=100_000)
    parser.add_argument("--dashboards", type=int, default=50)
    parser.add_argument("--database-url", default="", help="A new, empty database. Left out, SQLite.")
    options = parser.parse_args()
    random.seed(1)
    with tempfile.TemporaryDirectory() as folder, TelegramStandin() as telegram:
        variables = telegram.environment | {
            "FRONTDESK_DATA": folder,
            "DATABASE_URL": options.database_url or f"sqlite:///{Path(folder) / 'frontdesk.db'}",
            "SECRET_KEY": secrets.token_hex(),
            "PUBLIC_URL": "",
        }
        measure(variables, telegram, options.chats, options.dashboards)


if __name__ == "__main__":
    main()
