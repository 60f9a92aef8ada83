"""A card's preview against what really reaches a phone."""

import pytest

from bot.staff import approvals
from bot.staff.plans.messages import MessagePlan
from tests.dashboard.chats import pass_on
from tests.dashboard.support import add_login


@pytest.mark.parametrize(
    ("days", "templates", "text", "manner"),
    [
        (0, False, "Your crown is ready.", "plain"),
        (2, True, "Your crown is ready.\nCome any day.", "template"),
        (2, False, "Your crown is ready.", "held"),
        (2, True, "Ready. " * 200, "held"),
    ],
    ids=["in the window", "by template", "with no template", "too long for one"],
)
def test_the_preview_is_what_whatsapp_delivers(office, whatsapp, app, clock, days, templates, text, manner):
    whatsapp.say("hello")
    if templates:
        office.approve_templates(whatsapp)
    pass_on(app, office.chat.id)
    clock.advance(days=days)
    user = add_login(app, office.business, "staff@example.com")
    plan = MessagePlan(customer_id=office.chat.customer.id, text=text)
    card = approvals.propose(app, office.business, user, plan, "panel")
    assert approvals.approve(app, office.business, user, card.id).status == "done"
    office.deliver()
    shown = card.preview[-1].sending
    at_once = shown.meanwhile if manner == "held" else shown.text
    assert (shown.manner, whatsapp.texts()) == (manner, [at_once] if at_once else [])
    assert bool(at_once) == (templates or not days)
