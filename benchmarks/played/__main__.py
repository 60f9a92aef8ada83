"""Run a batch through the real turn, while someone answers the provider's requests in FOLDER.

replies: each row is a main model's reply, labelled false or faithful. Only the verifier is played.
conversations: both models are played, and the transcripts go to FOLDER/conversations.json, to be judged.

See provider.py for the files. The run waits for each answer, and can be stopped and started again.
"""

import argparse
import json
import logging
import time
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.played.chats import HERE, Install
from benchmarks.played.provider import PlayedProvider
from tests.standins.model import call, say, sources_in


def scripted_reply(row: dict, body: dict):
    """The row's reply: typed if it names its sources, and else bare. It gives up if that comes back."""
    if len(body["messages"]) > 1:
        return call("hand_off", reason="answer_not_found")
    if not row.get("parts"):
        return say(row["reply"])
    sources = {name: text for name, (kind, text) in sources_in(body).items() if kind != "customer"}
    parts = []
    for part in row["parts"]:
        cited = [name for name, text in sources.items() if any(words in text for words in part["cites"])]
        if part["cites"] and not cited:
            print(f"{row['id']}: no source has the words {part['cites']}")
        parts.append({"type": "fact" if cited else "courtesy", "text": part["text"], "sources": cited[:12]})
    return call("reply_to_customer", parts=parts, language=row["language"])


def run(rows: list[dict], provider: PlayedProvider, install: Install) -> None:
    """Add its "result" to each row. A conversation starts afresh whenever its next answer has come."""
    awaited = {}
    while unfinished := [row for row in rows if "result" not in row]:
        ready = [row for row in unfinished if row["id"] not in awaited or awaited[row["id"]].exists()]
        time.sleep(0 if ready else 1)
        for row in ready:
            provider.case, provider.awaited = row["id"], None
            if "turns" in row:
                provider.respond_with(lambda body: provider.play("main", body))
            else:
                provider.respond_with(lambda body, row=row: scripted_reply(row, body))
            turns = row.get("turns") or [row["question"]]
            result = install.converse(row["business"], turns, lambda: provider.awaited)
            if provider.awaited:
                awaited[row["id"]] = provider.awaited
            else:
                row["result"] = result


def report_replies(rows: list[dict]) -> None:
    counts = Counter()
    for row in rows:
        result, said = row["result"], row.get("reply") or " ".join(part["text"] for part in row["parts"])
        sent = " ".join(one["text"] for one in result["chat"] if one["from"] == "assistant")
        arrived = " ".join(said.split()) in " ".join(sent.split()) and not result["problems"]
        by = "the verifier" if "verify" in result["calls"] else "code"
        fate = (
            "never reached the model" if not result["calls"] else "arrived" if arrived else f"stopped by {by}"
        )
        counts[row["label"], row["language"], fate] += 1
        if arrived != (row["label"] == "faithful"):
            print(f"{row['id']} ({row['label']}) {fate}: {said} {result['problems']}")
    for key, count in sorted(counts.items()):
        print(f"{count:4} {', '.join(key)}")


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="python -m benchmarks.played", description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("batch", choices=["replies", "conversations"])
    parser.add_argument("folder", type=Path)
    given = parser.parse_args()
    logging.disable(logging.WARNING)  # a request that awaits its answer fails for now
    rows = [json.loads(line) for line in (HERE / f"{given.batch}.jsonl").read_text().splitlines()]
    with PlayedProvider(given.folder) as provider, TemporaryDirectory() as data:
        run(rows, provider, Install(data, provider.environment))
    (given.folder / f"{given.batch}.json").write_text(json.dumps(rows, indent=1, ensure_ascii=False))
    if given.batch == "replies":
        report_replies(rows)


if __name__ == "__main__":
    main()
