"""The chaos run, short. `python -m benchmarks.chaos` is the same at full size."""

import sys

import pytest

from benchmarks.chaos import checks, payments, sabotage
from benchmarks.chaos.run import Plan, Run
from tests.end_to_end.servers import postgres_programs

SHORT = {"chats": 12, "web_kills": 1, "timeout_seconds": 3, "fault_rate": 0.08}
PLANS = [
    pytest.param(
        Plan("sqlite", messages=84, worker_kills=2, deploys=0, outage_seconds=4, **SHORT),
        marks=pytest.mark.skipif(sys.platform != "linux", reason="Only Linux can limit a running process"),
        id="sqlite",
    ),
    pytest.param(
        Plan("postgresql", messages=108, worker_kills=1, deploys=0, outage_seconds=16, **SHORT),
        marks=pytest.mark.skipif(not postgres_programs(), reason="PostgreSQL is not installed"),
        id="postgresql",
    ),
]


@pytest.mark.soak
@pytest.mark.parametrize("plan", PLANS)
def test_nothing_is_lost_or_doubled_through_kills_outages_and_failing_providers(plan, tmp_path):
    run = Run(plan, tmp_path)
    evidence = run.perform()
    assert checks.violations(evidence) == []

    assert run.interrupted["jobs"] and evidence.takeovers
    # On PostgreSQL they share no disk, so only its lease shows that a worker has died.
    assert (len(list(tmp_path.glob("*/workers"))) > 1) == (plan.database == "postgresql")
    assert run.calendars.done["moved or deleted on a phone"]
    assert 503 in {each.status for each in checks.webhooks_in_outages(evidence)}
    assert set(run.payments.ways) == set(payments.WAYS)
    assert sabotage.unnoticed_faults(evidence) == []
