"""Whole booking dialogues through the real turn, with no model: python -m benchmarks.booking DATA

The baseline books the last day and the last time that dateparser finds in the customer's turns.
"""

import argparse
import json
import re
from collections import Counter
from datetime import datetime
from pathlib import Path
from tempfile import TemporaryDirectory

from dateparser.search import search_dates

from bot.core.config import Config
from bot.replay.run import replay
from business.hours import WEEKDAYS

HOURS = "\n".join(f'{day} = ["07:00-22:00"]' for day in WEEKDAYS)
BUSINESS = f"""
slug = "studio"
name = "Studio"
timezone = "America/Los_Angeles"
[hours]
{HOURS}
[[services]]
name = "Appointment"
minutes = 30
[[staff]]
name = "Ana"
"""


def verdict(starts, dialogue):
    expected = f"{dialogue['expected']['date']}T{dialogue['expected']['time']}"
    return "not booked" if not starts else "right" if starts == [expected] else "wrong time"


def with_dateparser(dialogue):
    now = datetime.fromisoformat(dialogue["now"]).replace(hour=0)
    day = time = None
    for turn in dialogue["user_turns"]:
        options = {"RELATIVE_BASE": now, "PREFER_DATES_FROM": "future"}
        for words, found in search_dates(turn, languages=["en"], settings=options) or []:
            day = found.date() if found.date() != now.date() or re.search("today", words) else day
            time = found.time() if found.hour else time
    return [f"{day}T{time:%H:%M}"] if day and time else []


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--misses", action="store_true", help="print the dialogues that went wrong")
    arguments = parser.parse_args()
    lines = (arguments.data / "booking_sgd" / "dialogues.jsonl").read_text().splitlines()
    dialogues = [json.loads(line) for line in lines]
    scripts = [
        {"now": one["now"], "turns": ["I'd like to book an appointment", *one["user_turns"], "yes"]}
        for one in dialogues
    ]
    scores = {"Frontdesk": Counter(), "dateparser, last mention": Counter()}
    with TemporaryDirectory() as folder:
        Path(folder, "business.toml").write_text(BUSINESS)
        for dialogue, script, result in zip(
            dialogues, scripts, replay(Path(folder), scripts, Config({})), strict=True
        ):
            starts = [one["start"][:16] for one in result["appointments"] if one["status"] == "booked"]
            scores["Frontdesk"][ours := verdict(starts, dialogue)] += 1
            scores["dateparser, last mention"][verdict(with_dateparser(dialogue), dialogue)] += 1
            if arguments.misses and ours != "right":
                print(f"\n{ours}: expected {dialogue['expected']}, got {starts}")
                for said, turn in zip(script["turns"][1:], result["turns"][1:], strict=True):
                    print(f"  > {said}\n    [{turn['outcome']}] {' '.join(turn['reply'].split())[:110]}")
    print(f"\nbooking_sgd, {len(dialogues)} dialogues")
    for name, counts in scores.items():
        shares = (
            f"{kind} {counts[kind] / len(dialogues):.1%}" for kind in ("right", "wrong time", "not booked")
        )
        print(f"{name:26} {', '.join(shares)}")


if __name__ == "__main__":
    main()
