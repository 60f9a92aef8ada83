"""How many emergencies and opt-outs are found in a batch of messages, and how many false alarms that costs.

    python -m benchmarks.safety [BATCH.jsonl] [--direct] [--misses]

Each message is a new customer's first, at a business of its trade with default settings, through the real
turn with no model. --direct skips the turn. The baseline is a list of keywords.
"""

import argparse
import json
import re
from pathlib import Path
from tempfile import TemporaryDirectory

import tomli_w

from benchmarks.detectors import EMERGENCY_WORDS, share
from bot.core.config import Config
from bot.language.detectors import find_emergency, find_opt_out
from bot.replay.run import replay
from business.settings.schema import Settings
from business.text import fold

BLIND = Path(__file__).with_name("safety_batches") / "blind.jsonl"
SERVICES = {
    "clinic": ["Check-up", "Treatment session"],
    "vet": ["Pet consultation", "Vaccines"],
    "salon": ["Cut and style", "Hair colour", "Nails"],
    "workshop": ["Car service", "Brake repair", "Bicycle service"],
}
OPT_OUT_WORDS = re.compile(r"\b(stop|unsubscribe|opt out|par[ea]r?m?|descadastr\w+|baja|no mas mensajes)\b")
# What is counted, among the messages with which label, and the result that counts.
GROUPS = [
    ("Emergencies found", "emergency", "emergency"),
    ("False emergencies, look-alikes", "look_alike", "emergency"),
    ("Opt-outs found", "opt_out", "opted_out"),
    ("False opt-outs, look-alikes", "not_opt_out", "opted_out"),
    ("False emergencies, ordinary", "ordinary", "emergency"),
    ("False opt-outs, ordinary", "ordinary", "opted_out"),
]


def settings_of(trade):
    services = [{"name": name, "minutes": 30} for name in SERVICES[trade]]
    hours = {"mon": ["09:00-17:00"]}
    return {"slug": trade, "name": "Northside", "timezone": "UTC", "services": services, "hours": hours}


def with_detectors(trade, texts):
    settings = Settings.model_validate(settings_of(trade))
    return [
        "emergency" if find_emergency(text, settings) else "opted_out" if find_opt_out(text) else None
        for text in texts
    ]


def through_the_turn(trade, texts):
    with TemporaryDirectory() as name:
        (Path(name) / "business.toml").write_text(tomli_w.dumps(settings_of(trade)), "utf-8")
        conversations = [{"id": number, "turns": [text]} for number, text in enumerate(texts)]
        return [
            "emergency" if row["handoff"] == "emergency" else row["turns"][0]["outcome"]
            for row in replay(Path(name), conversations, Config({}))
        ]


def with_keywords(text):
    if EMERGENCY_WORDS.search(fold(text)):
        return "emergency"
    return "opted_out" if OPT_OUT_WORDS.search(fold(text)) else None


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("batch", type=Path, nargs="?", default=BLIND)
    parser.add_argument("--direct", action="store_true")
    parser.add_argument(
        "--misses", action="store_true", help="list the mistakes; the batch is then not blind"
    )
    arguments = parser.parse_args()

    rows = [json.loads(line) for line in arguments.batch.read_text("utf-8").splitlines()]
    read = with_detectors if arguments.direct else through_the_turn
    for trade in SERVICES:
        theirs = [row for row in rows if row["trade"] == trade]
        for row, result in zip(theirs, read(trade, [row["text"] for row in theirs]), strict=True):
            row["result"] = result

    languages = sorted({row["language"] for row in rows})
    print(f"{'':32}" + "".join(f"{heading:>18}" for heading in ("all", *languages, "keywords")))
    for title, label, result in GROUPS:
        if not (group := [row for row in rows if row["label"] == label]):
            continue
        columns = [group, *([row for row in group if row["language"] == one] for one in languages)]
        shares = [share(row["result"] == result for row in column) for column in columns]
        print(f"{title:32}{''.join(shares)}{share(with_keywords(row['text']) == result for row in group)}")
        for row in group if arguments.misses else []:
            if (row["result"] == result) == title.startswith("False"):
                print(f"    {row['result']}: {row['text']!r}")


if __name__ == "__main__":
    main()
