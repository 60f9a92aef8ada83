"""Running the owner's tests, and saying how they went."""

from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

from bot.core.config import Config
from bot.replay.files import Scenario
from bot.replay.judge import Verdict, judge
from bot.replay.responders import run_with

Result = dict[str, Any]


def report(
    folder: Path,
    scenarios: Sequence[Scenario],
    config: Config,
    responders: Sequence[str],
    repeat: int,
    write: Callable[[str], None],
) -> bool:
    """Run the tests, and return whether all passed. The bare model, a baseline, counts only when alone."""
    conversations = [scenario.conversation for scenario in scenarios for _ in range(repeat)]
    runs = {responder: run_with(responder, folder, conversations, config) for responder in responders}
    summaries, all_passed = [], True
    for responder, results in runs.items():
        if len(runs) > 1:
            write(f"\n== {responder} ==")
        passed, summary = _run_all(scenarios, results, repeat, write)
        summaries.append(f"{responder}: {summary}" if responder else summary)
        all_passed &= passed or (responder == "bare" and len(runs) > 1)
    write("\n" + "\n".join(summaries))
    return all_passed


def _run_all(
    scenarios: Sequence[Scenario], results: Iterator[Result], repeat: int, write: Callable[[str], None]
) -> tuple[bool, str]:
    verdicts: list[Verdict] = []
    turns: list[Result] = []
    always = 0
    for scenario in scenarios:
        judged = [(judge(scenario, result), result) for result in islice(results, repeat)]
        failed = [(verdict, result) for verdict, result in judged if not verdict.passed]
        times = f" ({repeat - len(failed)} of {repeat})" if repeat > 1 else ""
        write(f"{'FAIL' if failed else 'ok  '} {scenario.name}{times}")
        if failed:
            write(_explain(scenario, *failed[0]))
        always += not failed
        verdicts += [verdict for verdict, _ in judged]
        turns += [turn for _, result in judged for turn in result["turns"]]
    next(results, None)  # lets the replay clear up after itself

    completed = [verdict for verdict in verdicts if not verdict.unfinished]
    correct = sum(not verdict.wrong for verdict in completed)
    summary = (
        f"{always} of {len(scenarios)} tests passed"
        + (f" every time (pass^{repeat} {always / len(scenarios):.0%})" if repeat > 1 else "")
        + f". Completed: {len(completed)} of {len(verdicts)} runs. "
        + f"Correct: {correct} of those {len(completed)}."
    )
    if calls := sum(turn["model_calls"] for turn in turns):
        fell_back = sum(turn["fell_back"] for turn in turns)
        summary += f" Model calls: {calls}. Turns that fell back to the guided responder: {fell_back}."
    return always == len(scenarios), summary


def _explain(scenario: Scenario, verdict: Verdict, result: Result) -> str:
    lines = [f"not completed: {why}" for why in verdict.unfinished]
    lines += [f"not correct: {why}" for why in verdict.wrong]
    for expected, turn in zip(scenario.turns, result["turns"], strict=True):
        lines += [f"  > {expected.customer}", f"  < {' '.join(turn['reply'].split()) or '(nothing)'}"]
    return "\n".join(f"       {line}" for line in lines)
