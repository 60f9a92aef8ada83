from concurrent.futures import ThreadPoolExecutor

import pytest

from bot.admin.privacy import erase_customer, export_customer
from bot.appointments.staff import StaffActions
from bot.staff import approvals
from bot.staff.registry import staff_host
from bot.staff.tables import Approval, ApprovalLine
from business.audit import AuditEntry
from business.customers import Customer
from business.errors import UserError
from business.users import User, remove_user
from tests.bot.staff.office import at
from tests.dashboard.support import add_login
from tests.support import CLINIC, add_business


def booking(office, **changes):
    wish = {"customer_id": office.maria, "services": ["Cleaning"], "when": "tomorrow at 10", "staff": "Ana"}
    return office.card("book_appointment", **wish | changes)


def remove(office, user):
    with office.app.transaction() as tx:
        remove_user(tx.session, tx.session.get(User, user.id), tx.now)


@pytest.mark.on_both_databases
def test_a_card_changes_nothing_and_approval_sends_exactly_its_preview(office, app):
    app.queue.jobs.clear()
    card = booking(office)
    assert office.appointments() == office.sent() == list(app.queue.jobs) == office.rows(AuditEntry) == []
    booked, message = card.preview
    assert (booked.action, booked.facts[0].text) == ("Book an appointment", "Maria Silva")

    assert office.approve(card, office.owner).outcome_at(app.clock()).startswith("Olivia approved it")
    assert office.appointments() == [(at(2, 10), "Ana", "booked")]
    assert office.sent() == [message.sending.text]
    assert [job.name for job in app.queue.jobs] == ["deliver"]


@pytest.mark.on_both_databases
def test_people_who_approve_at_once_do_it_once(office):
    card = booking(office, staff="")
    with ThreadPoolExecutor(4) as pool:
        decided = list(pool.map(lambda user: office.approve(card, user), [office.staff, office.owner] * 2))
    assert len({(one.status, one.decided_by.id) for one in decided}) == 1
    assert (len(office.appointments()), len(office.sent())) == (1, 1)


def test_the_rules_are_checked_again_and_the_refusal_is_the_outcome(office):
    card = booking(office)
    office.book(at(2, 10), office.customer("Rui")[1])
    refused = office.approve(card)
    assert (refused.status, refused.reason) == ("refused", "That time is taken.")
    assert (len(office.appointments()), office.sent()) == (1, [])


@pytest.mark.on_both_databases
def test_a_card_that_would_now_do_something_else_does_nothing(office, app):
    appointment = office.book(at(3, 10))
    cancelling, priced = office.card("cancel_appointment", appointment_id=appointment), booking(office)
    StaffActions(app, office.business, office.owner, tell=False).move(appointment, at(4, 15))
    add_business(app, services=[CLINIC["services"][0] | {"price": "120.00"}])
    app.queue.jobs.clear()
    for card in (cancelling, priced):
        assert office.approve(card).reason.startswith("Something has changed")
    assert (office.appointments(), office.sent(), list(app.queue.jobs)) == (
        [(at(4, 15), "Ana", "booked")],
        [],
        [],
    )


def test_a_rejected_or_expired_card_cannot_be_approved(office, app, clock):
    rejected, late = booking(office), booking(office, when="Friday at 10")
    approvals.reject(app, office.business, office.staff, rejected.id)
    assert office.approve(rejected).status == "rejected"
    clock.advance(hours=24)
    assert office.approve(late).status_at(clock()) == "expired"
    assert office.appointments() == []


def test_asking_twice_makes_one_card(office):
    assert booking(office).id == booking(office).id != booking(office, when="tomorrow at 11").id


@pytest.mark.on_both_databases
def test_asking_twice_at_once_makes_one_card(office, app):
    plan = office.call("block_time", days="Friday")
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda _: approvals.propose(app, office.business, office.staff, plan, "mcp"), range(4)))
    assert len(office.rows(Approval)) == 1


def test_a_removed_login_can_neither_call_nor_approve_and_its_cards_are_refused(office, app):
    host, card = staff_host(app, office.business, office.staff), booking(office)
    remove(office, office.staff)
    assert "has been removed" in host.call("get_schedule", {}).text
    with pytest.raises(UserError, match="has been removed"):
        office.approve(card)
    assert office.approve(card, office.owner).status == "refused"
    assert office.appointments() == []


def test_another_business_cannot_decide_a_card(office, app):
    card, other = booking(office), add_business(app, slug="other")
    outsider = add_login(app, other, "outsider@example.com", "owner")
    for business in (other, office.business):
        with pytest.raises(UserError):
            approvals.approve(app, business, outsider, card.id)
    assert office.rows(Approval)[0].status == "pending"


@pytest.mark.on_both_databases
def test_a_new_customer_exists_only_once_approved_and_the_card_is_erased_with_them(office, app):
    card = booking(office, customer_id=None, new_customer_name="Rui Lopes", new_customer_phone="212 555 0188")
    assert (len(office.rows(Customer)), card.preview[-1].untold) == (1, "not_connected")
    rui = office.approve(card).customer_id
    with app.read() as session:
        assert "Add a customer" in export_customer(session, rui)
    erase_customer(app, office.business, rui)
    assert office.rows(Approval) == office.rows(ApprovalLine) == []


@pytest.mark.on_both_databases
def test_erasing_reaches_the_cards_that_would_have_added_the_customer(office, app):
    wishes = [("Rui Lopes", "212 555 0188"), ("R.", "+1 212-555-0188"), ("rui lopes", ""), ("Rui Dias", "")]
    approved, *_, another = [
        booking(office, customer_id=None, new_customer_name=name, new_customer_phone=phone)
        for name, phone in wishes
    ]
    erase_customer(app, office.business, office.approve(approved).customer_id)
    assert [card.id for card in office.rows(Approval)] == [another.id]


@pytest.mark.on_both_databases
def test_a_card_about_several_customers_gives_and_loses_only_each_ones_part(office, app):
    office.book(at(2, 10))
    office.book(at(2, 11), office.customer("Rui")[1])
    office.card("block_time", days="tomorrow", staff="Ana")
    with app.read() as session:
        exported = export_customer(session, office.maria)
    assert "stays booked" in exported and "Rui" not in exported
    erase_customer(app, office.business, office.maria)
    left = str(office.rows(Approval)[0].preview)
    assert "Rui" in left and "Maria" not in left
