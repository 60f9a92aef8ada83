import csv
import io
import json
import os
import re
import socket
import subprocess
import sys

import pytest

from tests.support import add_business


@pytest.fixture
def shop(frontdesk, tmp_path):
    assert frontdesk("init", "shop").code == 0
    (tmp_path / "shop" / "knowledge" / "faq.csv").write_text(
        "question,answer\nIs there parking?,Yes: out back.\n"
    )
    assert frontdesk("load", "shop").code == 0
    return tmp_path / "shop"


@pytest.mark.on_both_databases
def test_a_starter_folder_loads_and_its_assistant_answers_books_and_is_exported(frontdesk, shop):
    loaded = frontdesk("load", shop)
    assert "2 unchanged" in loaded.out and "Booking is on, in America/New_York time and USD" in loaded.err
    assert "about.md still says" in loaded.err and "faq.csv" not in loaded.err
    talk = frontdesk(
        "chat", "shop", stdin="=1+1 is there parking?\nbook the earliest you have\nyes\nget me a person\n"
    )
    assert "Yes: out back." in talk.out and "1. Confirm" in talk.out and "You're booked" in talk.out

    def exported(table):
        return [json.loads(line) for line in frontdesk("export", "shop", table).out.splitlines()]

    messages = exported("messages")
    assert [row["direction"] for row in messages] == ["in", "out"] * 4
    assert messages[0]["text"] == "=1+1 is there parking?" and messages[0]["at"][-6:] in ("-05:00", "-04:00")
    assert [(row["channel"], row["reason"]) for row in exported("handoffs")] == [("web", "customer_request")]
    assert [(row["service"], row["status"]) for row in exported("appointments")] == [
        ("Consultation", "booked")
    ]
    as_csv = list(csv.DictReader(io.StringIO(frontdesk("export", "shop", "messages", "--format", "csv").out)))
    assert as_csv[0]["text"] == "'=1+1 is there parking?" and len(as_csv) == 8


def test_no_customer_is_sent_the_starters_own_texts(frontdesk, tmp_path):
    frontdesk("init", "ours")
    with (tmp_path / "ours" / "knowledge" / "faq.csv").open("a") as faq:
        faq.write("filter,What if my filter is dirty?,Replace this with a new one.\n")
    assert frontdesk("load", "ours").code == 0
    talk = frontdesk("chat", "ours", stdin="Is there parking?\nWhat if my filter is dirty?\n").out
    assert talk.count("Replace this with") == 1 and "Replace this with a new one." in talk


@pytest.mark.parametrize("trade", ["clinic", "vet", "salon", "studio", "workshop"])
def test_a_trades_starter_loads_and_is_called_an_example(frontdesk, trade):
    assert frontdesk("init", "ours", "--trade", trade).code == 0
    loaded = frontdesk("load", "ours")
    assert loaded.code == 0 and "These are still examples" in loaded.err and "Booking is on" in loaded.err


def test_no_customer_is_told_a_made_up_price_or_an_examples_description(frontdesk, tmp_path):
    frontdesk("init", "ours", "--trade", "salon")
    (tmp_path / "ours" / "knowledge" / "prices.csv").write_text("Service,Price\nBeard trim,$22\n")
    frontdesk("load", "ours")
    talk = frontdesk("chat", "ours", stdin="how much is a haircut?\nhow much is a beard trim?\n").out
    assert re.findall(r"\$\d+", talk) == ["$22"] and "Replace this" not in talk


def test_an_unknown_trade_lists_the_known_ones(frontdesk, tmp_path):
    refused = frontdesk("init", "ours", "--trade", "florist")
    assert (refused.code, "salon, studio" in refused.err, (tmp_path / "ours").exists()) == (2, True, False)


def test_init_writes_the_examples_in_a_language_that_it_has(frontdesk, tmp_path):
    assert "en, pt, es" in frontdesk("init", "ours", "--language", "xx").err
    assert frontdesk("init", "ours", "--trade", "salon", "--language", "pt").code == 0
    written = (tmp_path / "ours" / "business.toml").read_text(encoding="utf-8")
    assert 'name = "Coloração"' in written and 'languages = ["pt", "en", "es"]' in written


def test_init_overwrites_nothing(frontdesk, shop):
    assert "frontdesk load 'my shop'" in frontdesk("init", "my shop").err
    assert "Name the folder" in frontdesk("load", shop / "business.toml").err
    again = frontdesk("init", shop)
    assert again.code == 2 and "is there already" in again.err
    assert "out back" in (shop / "knowledge" / "faq.csv").read_text()


def test_a_mistake_in_the_settings_names_the_key_and_changes_nothing(frontdesk, shop):
    settings = shop / "business.toml"
    settings.write_text(settings.read_text().replace("# price = ", "price = "))
    assert frontdesk("load", shop).code == 0
    settings.write_text(settings.read_text().replace("minutes = 30", "minuts = 30").replace("50.00", "75.00"))
    failed = frontdesk("load", shop)
    assert failed.code == 2 and "minuts" in failed.err and '"minutes"' in failed.err
    assert "$50.00" in frontdesk("chat", "shop", stdin="how much is a consultation?\n").out


def test_a_document_that_fails_exits_1_and_the_rest_load(frontdesk, shop):
    (shop / "knowledge" / "leaflet.pdf").write_bytes(b"not a PDF")
    (shop / "knowledge" / "dogs.md").write_text("# Can I bring my dog?\n\nDogs are welcome.\n")
    loaded = frontdesk("load", shop)
    assert loaded.code == 1 and "leaflet.pdf" in loaded.err and "1 added" in loaded.out


@pytest.mark.parametrize(
    ("arguments", "stdin", "cause"),
    [
        (["load", "nowhere"], "", "nowhere is not a folder"),
        (["export", "nobody", "messages"], "", 'no business "nobody"'),
        (
            ["user", "add", "shop", "not-an-address", "--password-stdin"],
            "long enough\n",
            "not an email address",
        ),
        (["user", "add", "shop", "a@example.com", "--password-stdin"], "short\n", "at least 8"),
        (["replay", "shop", "missing.jsonl"], "", "missing.jsonl cannot be read"),
    ],
)
def test_a_users_mistake_exits_2_and_names_the_cause(frontdesk, app, arguments, stdin, cause):
    add_business(app, slug="shop")
    failed = frontdesk(*arguments, stdin=stdin)
    assert (failed.code, failed.out) == (2, "") and cause in failed.err


def test_a_taken_port_is_a_clear_error(frontdesk):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        failed = frontdesk("serve", "--port", taken.getsockname()[1])
    assert failed.code == 2 and "Cannot listen" in failed.err


def test_a_dot_env_file_is_read_beneath_the_environment(frontdesk, tmp_path):
    (tmp_path / ".env").write_text("DATABASE_URL=mysql://nowhere\nFRONTDESK_DATA=elsewhere\n")
    assert "DATABASE_URL must start with" in frontdesk("migrate").err
    assert not (tmp_path / "elsewhere").exists()


@pytest.mark.skipif(sys.platform != "linux", reason="NumPy may not use OpenBLAS here")
def test_the_command_keeps_numpy_from_starting_threads():
    script = """
import atexit, sys, threadpoolctl
from bot.cli import main
atexit.register(lambda: __import__("numpy") and print(threadpoolctl.threadpool_info(), file=sys.stderr))
main()
"""
    variables = {name: value for name, value in os.environ.items() if not name.endswith("_NUM_THREADS")}
    done = subprocess.run(
        [sys.executable, "-c", script, "--help"], env=variables, capture_output=True, text=True
    )
    assert set(re.findall(r"'num_threads': (\d+)", done.stderr)) == {"1"}
