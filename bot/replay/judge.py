"""Comparing what happened with what a test expects.

Completion is whether the conversation got to its end: replies came, a person was called only if one
should be, and the calendar changed as often as it should. Correctness is whether the details were right.
"""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from bot.replay.files import ExpectedAppointment, Scenario, Wording
from business.text import fold


@dataclass(frozen=True)
class Verdict:
    unfinished: list[str]
    wrong: list[str]

    @property
    def passed(self) -> bool:
        return not self.unfinished and not self.wrong


def judge(scenario: Scenario, result: dict[str, Any]) -> Verdict:
    return Verdict(list(_unfinished(scenario, result)), list(_wrong(scenario, result)))


def _unfinished(scenario: Scenario, result: dict[str, Any]) -> Iterator[str]:
    for number, (expected, turn) in enumerate(zip(scenario.turns, result["turns"], strict=True), start=1):
        if not turn["reply"] and not expected.silent:
            yield f"turn {number} got no reply"
    if scenario.handoff != "any" and bool(result["handoff"]) != (scenario.handoff != "none"):
        yield f"handoff: expected {scenario.handoff}, got {result['handoff'] or 'none'}"
    wanted = Counter(appointment.status for appointment in scenario.appointments)
    for status, missing in (wanted - Counter(one["status"] for one in result["appointments"])).items():
        yield f"{missing} more {status} appointment(s) expected"


def _wrong(scenario: Scenario, result: dict[str, Any]) -> Iterator[str]:
    for number, (expected, turn) in enumerate(zip(scenario.turns, result["turns"], strict=True), start=1):
        yield from _wording(expected, _shown(turn), f"turn {number}")
        if expected.silent and turn["reply"]:
            yield f"turn {number} should have got no reply"
        if expected.source and expected.source not in turn["sources"]:
            used = ", ".join(turn["sources"]) or "nothing"
            yield f"turn {number} should come from {expected.source}, not {used}"
    yield from _wording(scenario, "\n".join(map(_shown, result["turns"])), "the conversation")
    if result["handoff"] and scenario.handoff not in ("none", "any", result["handoff"]):
        yield f"handoff: expected {scenario.handoff}, got {result['handoff']}"
    # The most exact expectations choose first, so that a vague one does not take their appointment.
    left = sorted(scenario.appointments, key=lambda expected: -len(expected.model_fields_set))
    for made in result["appointments"]:
        if match := next((expected for expected in left if _fits(expected, made)), None):
            left.remove(match)
        else:
            yield f"unexpected appointment: {', '.join(map(str, filter(None, made.values())))}"


def _wording(expected: Wording, said: str, where: str) -> Iterator[str]:
    def is_said(phrase: str) -> bool:
        return any(_plain(option) in _plain(said) for option in phrase.split("|") if option.strip())

    yield from (f'{where} should say "{phrase}"' for phrase in expected.says if not is_said(phrase))
    yield from (f'{where} should not say "{phrase}"' for phrase in expected.never_says if is_said(phrase))


def _fits(expected: ExpectedAppointment, made: dict[str, Any]) -> bool:
    return (
        made["status"] == expected.status
        and fold(expected.service) in ("", fold(made["service"]))
        and fold(expected.staff) in ("", fold(made["staff"] or ""))
        and (not expected.start or made["start"].startswith(f"{expected.start:%Y-%m-%dT%H:%M}"))
    )


def _shown(turn: dict[str, Any]) -> str:
    return "\n".join([turn["reply"], *turn["choices"]])


def _plain(text: str) -> str:
    return " ".join(fold(text).split())
