"""What the tests of a customer's turn share."""

import time
from contextlib import contextmanager
from types import SimpleNamespace

import pytest

from bot.llm.anthropic import AnthropicModel
from bot.web import create_app
from tests.chatting import Customer
from tests.dashboard.support import add_login, signed_in_client, text_of
from tests.standins.model import text_in

WORDED = "Yes, parking is free behind the building."
"""A true answer in the model's own words, which the guided responder would never give."""


def another(customer):
    """A new customer of the same business. Cases that book nothing can so share one set-up."""
    return Customer(customer.worker, customer.business)


def standing(customer):
    """Like [("Cleaning", "Tue 15:00")]."""
    return [(service, start) for service, _, start, status in customer.appointments if status == "booked"]


def told(model):
    """The last message of the last request."""
    return text_in(model.requests[-1]["messages"][-1])


def offered(request):
    return {tool["name"] for tool in request.get("tools", [])}


def owners_page(app, business, path="/"):
    owner = add_login(app, business, "owner@example.com", "owner")
    return text_of(signed_in_client(create_app(app), owner).get(path, follow_redirects=True))


class Killed(BaseException):
    pass


@contextmanager
def killed_at(function):
    """The block must reach the function of this dotted name, and the worker dies there."""

    def die(*_, **__):
        raise Killed

    with pytest.MonkeyPatch.context() as patch, pytest.raises(Killed):
        patch.setattr(function, die)
        yield


def shorten_hangs(monkeypatch, will_hang):
    """A call that hangs uses up all its time on the turn's clock, and only a moment on the real one.

    `will_hang(name)` says which calls to Claude those are. Returns the list of the models called.
    """
    called, real = [], AnthropicModel.complete

    def complete(model, request, timeout, on_text):
        called.append(model.name)
        if will_hang(model.name):
            clock.now, timeout = clock.now + timeout, 0.2
        return real(model, request, timeout, on_text)

    clock = SimpleNamespace(now=int(time.monotonic()), monotonic=lambda: clock.now, sleep=time.sleep)
    monkeypatch.setattr("bot.agent.model.caller.time", clock)
    monkeypatch.setattr(AnthropicModel, "complete", complete)
    return called
