"""Whole conversations through `frontdesk replay`, with no model: python -m benchmarks.ordinary [BATCH ...]

A batch is a folder with `businesses/` and `conversations.jsonl`, whose rows say what must hold at the end.
With none named, the newest in benchmarks/conversations/ is run, beside the score of the first release.
"""

import argparse
import json
import os
import subprocess
import sys
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from business.text import fold

ROOT = Path(__file__).parent.parent
BATCHES = ROOT / "benchmarks" / "conversations"
RELEASE = "5081848"
RELEASE_LANGUAGES = ("en", "pt", "es")


def replay(code: Path, batch: Path, rows: list[dict]) -> list[dict]:
    with replaying(code, batch, rows) as process:
        return [json.loads(line) for line in process.stdout]


@contextmanager
def replaying(code: Path, batch: Path, rows: list[dict]) -> Iterator[subprocess.Popen]:
    """Run the rows with the Frontdesk in the folder `code`. The process prints a line as each one ends."""
    with TemporaryDirectory() as name:
        folder = Path(name)
        for slug in {row["business"] for row in rows}:
            (folder / slug).symlink_to((batch / "businesses" / slug).resolve())
        scripts = [{key: row[key] for key in ("id", "business", "now", "turns")} for row in rows]
        (folder / "scripts.jsonl").write_text("".join(json.dumps(one) + "\n" for one in scripts))
        command = [sys.executable, "-m", "bot.cli", "replay", name, "scripts.jsonl", "--responder", "guided"]
        variables = os.environ | {"PYTHONPATH": str(code.resolve())}
        with subprocess.Popen(command, cwd=name, env=variables, stdout=subprocess.PIPE) as process:
            yield process
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)


@contextmanager
def released_code() -> Iterator[Path]:
    with TemporaryDirectory() as code:
        archive = subprocess.run(["git", "archive", RELEASE], cwd=ROOT, stdout=subprocess.PIPE, check=True)
        subprocess.run(["tar", "-x", "-C", code], input=archive.stdout, check=True)
        yield Path(code)


def faults(expect: dict, result: dict) -> list[str]:
    standing = Counter(
        (one["service"], one["start"][:16]) for one in result["appointments"] if one["status"] != "cancelled"
    )
    wanted = Counter((one["service"], one["start"][:16]) for one in expect["appointments"])
    said = fold("\n".join(turn["reply"] for turn in result["turns"]))
    fair = [expect["handoff"], *expect.get("handoff_also_ok", [])]
    found = {
        "unwanted appointment": standing - wanted,
        "missing appointment": wanted - standing,
        "needless handoff": result["handoff"] not in fair and expect["handoff"] is None,
        "wrong or no handoff": result["handoff"] not in fair and expect["handoff"] is not None,
        "not said": any(fold(words) not in said for words in expect["says"]),
        "wrongly said": any(fold(words) in said for words in expect["never"]),
    }
    return [name for name, is_so in found.items() if is_so]


def report(title: str, rows: list[dict], results: list[dict], *, show: bool) -> None:
    groups = defaultdict(list)
    for row, result in zip(rows, results, strict=True):
        found = faults(row["expect"], result)
        groups[row.get("language", row["business"])].append(found)
        if show and found:
            print(f"\n{row['id']}: {', '.join(found)} ({result['handoff']})\n  {row['expect']}")
            for text, turn in zip(row["turns"], result["turns"], strict=True):
                print(f"  > {text}\n    {turn['reply']!r} {turn['choices'] or ''}")
    print(f"\n| {title} | Conversations | Right | Needless handoff | Unwanted appointment |")
    print("|---|--:|--:|--:|--:|")
    for name, found in [*groups.items(), ("all", [one for group in groups.values() for one in group])]:
        counts = [sum(not one for one in found)]
        counts += [
            sum(fault in one for one in found) for fault in ("needless handoff", "unwanted appointment")
        ]
        print(
            f"| {name} | {len(found)} | " + " | ".join(f"{n} ({n / len(found):.1%})" for n in counts) + " |"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("batches", nargs="*", type=Path)
    parser.add_argument("--faults", action="store_true", help="show each conversation that went wrong")
    parser.add_argument("--release", action="store_true", help="run the first release too, out of git")
    options = parser.parse_args()
    for batch in options.batches or [max(BATCHES.iterdir(), key=lambda one: int(one.name))]:
        rows = [json.loads(line) for line in (batch / "conversations.jsonl").read_text("utf-8").splitlines()]
        report(batch.name, rows, replay(ROOT, batch, rows), show=options.faults)
        if options.release or not options.batches:
            rows = [row for row in rows if row.get("language") in (None, *RELEASE_LANGUAGES)]
            with released_code() as code:
                report(RELEASE, rows, replay(code, batch, rows), show=False)


if __name__ == "__main__":
    main()
