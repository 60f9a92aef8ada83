"""Webhooks go first. Providers give up on a slow one, while nobody notices a poll that is a little late."""

from threading import Condition

from flask import Flask, g, request

LONGEST_YIELD_SECONDS = 0.25


def give_webhooks_right_of_way(flask_app: Flask) -> None:
    changed = Condition()
    in_flight = 0

    @flask_app.before_request
    def arrive() -> None:
        nonlocal in_flight
        with changed:
            if request.path.startswith("/webhooks/"):
                in_flight, g.is_webhook = in_flight + 1, True
            elif request.path.startswith("/live"):
                changed.wait_for(lambda: not in_flight, LONGEST_YIELD_SECONDS)

    @flask_app.teardown_request
    def leave(_error: BaseException | None) -> None:
        nonlocal in_flight
        if g.pop("is_webhook", False):
            with changed:
                in_flight -= 1
                changed.notify_all()
