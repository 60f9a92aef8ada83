"""The rest of a fixture's Monday: routines, an absence, cards, tokens and what is remembered.

Each part leaves something unfinished, and returns the facts by which a test takes it up.
"""

from contextlib import contextmanager
from datetime import date, time
from unittest.mock import patch

from sqlalchemy import select

from bot.conversations.consent import record_consent
from bot.routines import manage
from bot.routines.tables import Routine
from bot.staff import approvals
from bot.staff.assistant import history
from bot.staff.mcp.holders import holder_of
from bot.staff.registry import staff_host
from bot.staff.tables import Approval
from business.hours import WEEKDAYS
from business.tokens import add_token, revoke_tokens
from business.users import add_user
from tests.chatting import Customer
from tests.formats.front_desk import PASSWORD
from tests.standins.anthropic import AnthropicStandin
from tests.standins.model import call, say
from tests.support import run_jobs


def book_todays_visits(worker, business):
    """By the afternoon, only the first is long enough ago for a follow-up."""
    early, late = Customer(worker, business, "Noor"), Customer(worker, business, "Tomás")
    assert "You're booked" in early.say("book a cleaning today at 11am", "yes")
    assert "You're booked" in late.say("book a cleaning today at 2pm", "yes")
    return early, late


def work(worker, business, owner, visitors, variables):
    with _model(variables) as model:
        _instruct(worker, owner, visitors[0], model)
    return (
        _run_routines(worker, owner, *visitors)
        | _report_absence(worker, business, owner, variables)
        | _propose_with_a_token(worker.app, business)
        | _remember(worker, business)
    )


@contextmanager
def _model(variables):
    with AnthropicStandin() as model:
        variables |= model.environment
        yield model
        for name in model.environment:
            del variables[name]
    assert not model.refused


def _routine(worker, owner, kind, at, days=WEEKDAYS[:5], **terms):
    """Granted, and run once."""
    with worker.app.transaction() as tx:
        terms = manage.Terms(kind, at, days, most_messages=20, last_day=date(2027, 12, 31), **terms)
        routine = manage.create(tx, owner, terms)
        manage.run_now(tx, owner, routine)
    run_jobs(worker)
    return routine


def _instruct(worker, owner, customer, model):
    text = "Your receipt is ready at the desk."
    model.script(call("message_customer", customer_id=customer.chat.customer.id, text=text))
    terms = {"name": "Receipts", "instruction": "Tell Noor of the receipt.", "tools": ["message_customer"]}
    _routine(worker, owner, "instruction", time(16), ["fri"], audience="granter", **terms)
    (card,) = customer.rows(Approval)
    approvals.reject(worker.app, customer.business, owner, card.id)


def _run_routines(worker, owner, early, late):
    _routine(worker, owner, "follow_up", time(10))
    assert "If you came, how was your visit?" in early.wait()
    early.tap("Great")
    _routine(worker, owner, "digest", time(9, 30), name="Morning")
    recall = _routine(worker, owner, "recall", time(10), months=9)
    with worker.app.transaction() as tx:
        record_consent(tx, late.chat.customer, "given", user=owner, note="Said so at the desk.")
        manage.revoke(tx, owner, tx.session.get_one(Routine, recall.id))
    return {"asked": early.address, "unasked": late.address}


def _report_absence(worker, business, owner, variables):
    app, offered = worker.app, Customer(worker, business, "Ravi")
    assert "You're booked" in offered.say("book a cleaning on friday at 2pm with Ana", "yes")
    with _model(variables) as model:
        model.script(
            call("get_schedule", days="friday"),
            say("On Friday Ravi has a cleaning with Ana."),
            call("report_absence", staff="Ana", days="friday"),
        )
        for question in ("Who is coming on Friday?", "Ana is off on Friday, move her people"):
            with app.transaction() as tx:
                history.ask(tx, owner, question, history.Screen())
            run_jobs(worker)
    with app.read() as session:
        card = session.scalars(select(Approval).filter_by(kind="absence")).one()
    assert approvals.approve(app, business, owner, card.id).status == "done"
    assert "With Bruno" in offered.wait()
    return {"offered": offered.address}


def _made_up_token(tx, user, name):
    """Its secret is kept in the fixture, so it must not look like a real one."""
    with patch("secrets.token_urlsafe", return_value=f"made-up-{name.lower()}"):
        return add_token(tx.session, user, tx.now, name=name)[1]


def _propose_with_a_token(app, business):
    with app.transaction() as tx:
        user = add_user(tx.session, business, "desk@aurora.example", PASSWORD, "staff", tx.now)
        revoked = _made_up_token(tx, user, "Tablet")
        revoke_tokens(tx.session, user)
        secret = _made_up_token(tx, user, "Laptop")
    token = holder_of(app, secret).token
    # It sends no message: a card is rightly refused once a later version would word its message otherwise.
    wanted = {"services": ["Cleaning"], "when": "tomorrow at 11am", "new_customer_name": "Rui Lopes"}
    plan = staff_host(app, business, token.user).call("book_appointment", wanted)
    card = approvals.propose(app, business, token.user, plan, "mcp", via=token.label)
    return {"token": secret, "revoked_token": revoked, "card": card.id}


def _remember(worker, business):
    regular, private = Customer(worker, business, "Lena"), Customer(worker, business, "Omar")
    assert "Usual person: Bruno" in regular.say("I always see Bruno", "I prefer afternoons", "/memory")
    assert "won't remember" in private.say("don't remember anything about me", "I prefer mornings")
    return {"regular": regular.address, "private": private.address}
