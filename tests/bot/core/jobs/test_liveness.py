import time
from types import SimpleNamespace

from bot.core.jobs import liveness
from bot.core.leases import WORKER_PREFIX, hold_lease


def test_after_an_outage_the_others_get_time_to_renew_before_they_are_taken_for_dead(app, clock, monkeypatch):
    def pass_time(seconds):
        now.seconds += seconds
        clock.advance(seconds=seconds)

    def beat():
        for _one_may_be_under_way in range(2):
            heartbeat.wait_for_database()

    now = SimpleNamespace(seconds=time.monotonic())
    monkeypatch.setattr(liveness, "time", SimpleNamespace(monotonic=lambda: now.seconds))
    monkeypatch.setattr(liveness, "HEARTBEAT_SECONDS", 0.05)
    heartbeat = liveness.Heartbeat(app, "me")
    heartbeat.start()
    for other in ("alive", "dead"):
        hold_lease(app, WORKER_PREFIX + other, other, liveness.DEAD_AFTER_SECONDS)

    pass_time(60)
    assert heartbeat.dead_workers() == []
    beat()
    assert heartbeat.dead_workers() == []
    hold_lease(app, WORKER_PREFIX + "alive", "alive", liveness.DEAD_AFTER_SECONDS)
    pass_time(liveness.GRACE_SECONDS + 0.5)
    beat()
    assert heartbeat.dead_workers() == ["dead"]
    heartbeat.stop()
