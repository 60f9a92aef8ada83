"""Langfuse scores for an answer: what the fact check found, and how the customer took it."""

from typing import Any

import httpx

from bot.agent.trace import Traced, TurnRecord
from bot.telemetry.receivers import NotTaken, Receiver

Score = dict[str, Any]


def check_scores(record: Traced) -> list[Score]:
    checks = [step for step in record.steps if step.kind == "check"]
    if not checks:  # retention has removed them
        return []
    kinds = sorted({problem["kind"] for step in checks for problem in step.detail.get("problems", ())})
    failures = sum(step.failed for step in checks)
    return [
        _score(record, "check_passed", "BOOLEAN", int(not failures), ", ".join(kinds)),
        _score(record, "replies_blocked", "NUMERIC", failures),
    ]


def feedback_scores(record: Traced) -> list[Score]:
    assert isinstance(record, TurnRecord)
    return [
        _score(record, "customer_satisfied", "BOOLEAN", int(record.feedback == "thanked")),
        _score(record, "customer_feedback", "CATEGORICAL", record.feedback),
    ]


def send_scores(receiver: Receiver, scores: list[Score], environment: str) -> None:
    """Post each score to Langfuse. Raises NotTaken."""
    try:
        with httpx.Client(headers=receiver.headers, timeout=receiver.timeout) as client:
            for score in scores:
                client.post(receiver.url, json=score | {"environment": environment}).raise_for_status()
    except httpx.HTTPStatusError as error:
        raise NotTaken(f"Langfuse answered {error.response.status_code}.") from None
    except httpx.HTTPError as error:
        raise NotTaken(f"Langfuse could not be reached ({type(error).__name__}).") from None


def _score(record: Traced, name: str, data_type: str, value: object, comment: str = "") -> Score:
    # Langfuse keeps one score for an id, so sending it again counts nothing twice.
    score = {"id": f"{record.trace_id}-{name}", "traceId": record.trace_id, "name": name}
    return score | {"dataType": data_type, "value": value} | ({"comment": comment} if comment else {})
