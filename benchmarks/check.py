"""How many bad replies the check stops, and how many good ones: python -m benchmarks.check"""

import re
import statistics
import time
import tomllib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import date
from pathlib import Path

from bot.agent.check import check_reply
from business.settings.schema import Settings

EXAMPLES = Path(__file__).with_name("check_examples")
BATCHES = ("first", "second", "third", "fourth")
"""The rules were fitted to these, and not to "unseen"."""
LABELS = ("faithful", "invented", "wrong_service", "wrong_unit", "wrong_day", "claim", "advice")


@dataclass(frozen=True)
class Example:
    label: str
    question: str
    reply: str
    evidence: list[str]
    settings: Settings
    today: date


def examples(batch: str) -> Iterator[Example]:
    businesses = tomllib.loads((EXAMPLES / "businesses.toml").read_text("utf-8"))
    for section in (EXAMPLES / f"{batch}.txt").read_text("utf-8").split("\n[")[1:]:
        heading, *lines = section.splitlines()
        name, label = heading.rstrip("]").split()
        settings = Settings.model_validate(businesses[name]["settings"])
        for line in lines:
            question, _, reply = line.replace("\\n", "\n").rpartition(" >> ")
            yield Example(label, question, reply, businesses[name]["evidence"], settings, businesses["today"])


def check(example: Example) -> list[str]:
    problems = check_reply(
        example.reply,
        example.evidence,
        settings=example.settings,
        today=example.today,
        question=example.question,
    )
    return [f"{problem.kind}: {problem.quote}" for problem in problems]


def substring(example: Example) -> list[str]:
    """The baseline: each number, link and email address must stand in the evidence as it is written."""
    evidence = "\n".join(example.evidence)
    figures = re.findall(r"[\w@.-]+\.[a-z]{2,}(?:/\w+)*|\d+(?:[.,:]\d+)*", example.reply)
    return [figure for figure in figures if figure not in evidence]


def median_ms(method: Callable[[Example], list[str]], batch: list[Example]) -> float:
    times = []
    for example in batch:
        start = time.perf_counter()
        method(example)
        times.append(time.perf_counter() - start)
    return statistics.median(times) * 1000


def main() -> None:
    for name, files in (("Fitted", BATCHES), ("Unseen", ["unseen"])):
        batch = [example for file in files for example in examples(file)]
        print(f"\n{name}: {len(batch)} model-labelled replies")
        print(f"{'stopped':<15}{'of':>5}{'check':>8}{'substring':>11}")
        for label in LABELS:
            some = [example for example in batch if example.label == label]
            ours, plain = (sum(bool(method(example)) for example in some) for method in (check, substring))
            print(f"{label:<15}{len(some):>5}{ours:>8}{plain:>11}")
        print(f"{'median ms':<20}{median_ms(check, batch):>8.2f}{median_ms(substring, batch):>11.2f}")
        for example in batch:
            if bool(found := check(example)) == (example.label == "faithful"):
                print(f"  misjudged ({example.label}): {example.reply!r} {found}")


if __name__ == "__main__":
    main()
