"""Deposits paid by a Stripe link, through the real SDK."""

from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal

import pytest
from sqlalchemy import delete

from bot.admin.businesses import delete_business
from bot.admin.privacy import erase_customer, export_customer
from bot.conversations.ownership import resolve
from bot.payments.settle import settle_payment
from business.audit import AuditEntry
from business.calendar.tables import Payment
from business.errors import UserError
from tests.paying import PIX, RULE, WISH, Shop, open_handoffs, statuses
from tests.standins.stripe import KEY
from tests.support import run_jobs


@pytest.fixture
def shop(stripe, worker):
    return Shop(worker, stripe)


@pytest.mark.on_both_databases
def test_a_yes_holds_the_time_and_only_a_payment_books_it(shop, stripe):
    customer = shop.customer(WISH)
    assert "Deposit, to pay now: $40.00" in customer.reply and RULE in customer.reply

    reply = customer.say("yes")
    checkout = stripe.checkout_in(reply)
    assert "isn't booked until" in reply and "9:30 AM" in reply and PIX not in reply
    assert (checkout["amount_total"], checkout["currency"]) == (4000, "usd")
    assert "taken" in shop.customer(WISH).reply
    assert "not booked until its deposit" in customer.say("is my appointment still on?")
    assert "don't see your payment yet" in customer.say("I've paid")
    assert checkout["url"] in customer.say("can you send the link again?")
    assert statuses(customer) == ["awaiting_payment"]

    stripe.pay(checkout)
    [event] = stripe.events
    assert {shop.post(event), shop.post(event)} == {200}
    receipt = customer.wait()
    assert receipt.count("You're booked!") == 1 and "Deposit paid: $40.00" in receipt
    assert statuses(customer) == ["booked"] and not customer.handoffs
    assert "$40.00 has arrived" in customer.say("did you get my payment?")


def test_an_event_counts_only_if_stripe_signed_it_and_says_the_same_when_asked(shop, stripe):
    customer = shop.holding()
    claimed = {"data": {"object": customer.checkout | {"status": "complete", "payment_status": "paid"}}}
    assert shop.post(claimed, secret="whsec_other") == shop.post(claimed, age=400) == 403
    assert shop.web.post("/webhooks/stripe/aurora", json=claimed).status_code == 403
    assert shop.post(claimed) == 200
    another_sale = {"object": "checkout.session", "id": "cs_shop", "payment_status": "paid", "metadata": {}}
    assert shop.post({"data": {"object": another_sale}}) == 200
    assert "Gracias" in shop.web.get("/paid/es").text

    assert customer.wait() == "" and statuses(customer) == ["awaiting_payment"] and len(shop.payments) == 1


def test_a_payment_is_found_without_its_webhook(shop, stripe):
    customer = shop.holding()
    stripe.pay(customer.checkout)
    shop.later(minutes=1)
    assert statuses(customer) == ["booked"]


def test_an_unpaid_hold_lapses_with_its_link_closed_and_gets_no_reminder(stripe, worker):
    shop = Shop(worker, stripe, booking={"reminder_hours": 77.75})  # which would fall due at 9:15
    customer = shop.holding()
    shop.later(minutes=29)
    assert customer.wait() == ""
    shop.later(minutes=1)
    assert "no longer held" in customer.wait() and statuses(customer) == ["cancelled"]
    assert not stripe.pay(customer.checkout)
    shop.deliver_events()
    assert customer.wait() == "" and shop.payments[0].check_at is None
    assert "Shall I book it?" in shop.customer(WISH).reply


def test_a_payment_at_the_instant_of_closing_books(shop, stripe):
    customer, stripe.before_expiring = shop.holding(), stripe.pay
    shop.later(minutes=30)
    assert customer.wait().startswith("You're booked!")


@pytest.mark.on_both_databases
@pytest.mark.parametrize("is_taken", [False, True])
def test_a_late_payment_books_a_free_time_and_otherwise_goes_to_staff(shop, stripe, is_taken):
    customer = shop.holding()
    stripe.pay(customer.checkout, slowly=True)
    shop.deliver_events()
    shop.later(minutes=30)
    assert "no longer held" in customer.wait()
    other = shop.holding() if is_taken else None

    stripe.settle(customer.checkout)
    shop.deliver_events()
    if not other:
        assert "You're booked!" in customer.wait() and statuses(customer) == ["booked"]
        assert "taken" in shop.customer(WISH).reply
        return
    assert "no longer free" in customer.wait() and "Refund it or keep it" in open_handoffs(customer)[0]
    assert statuses(customer) + statuses(other) == ["cancelled", "awaiting_payment"]
    shop.decide(0).refund(Decimal(40))
    assert "is refunding $40.00" in customer.wait() and not open_handoffs(customer)


def test_a_late_payment_pays_for_the_same_time_held_again(shop, stripe):
    customer = shop.holding()
    stripe.pay(customer.checkout, slowly=True)
    shop.later(minutes=30)
    second = stripe.checkout_in(customer.say(WISH, "yes"))
    stripe.settle(customer.checkout)
    shop.deliver_events()
    shop.later(seconds=15)
    assert customer.wait().startswith("You're booked!") and statuses(customer) == ["cancelled", "booked"]
    assert second["status"] == "expired" and not customer.handoffs


def test_a_late_payment_for_a_time_that_they_have_paid_for_again_does_not_call_it_unbooked(shop, stripe):
    customer = shop.holding()
    stripe.pay(customer.checkout, slowly=True)
    shop.later(minutes=30)
    stripe.pay(stripe.checkout_in(customer.say(WISH, "yes")))
    shop.deliver_events()
    stripe.settle(customer.checkout)
    shop.deliver_events()
    said = customer.wait()
    assert "no booking needs" in said and "not booked" not in said and open_handoffs(customer)


@pytest.mark.on_both_databases
def test_workers_and_staff_at_once_book_once_and_refund_once(shop, stripe):
    customer = shop.holding()
    stripe.pay(customer.checkout)

    def refund(decision):
        try:
            decision.refund(Decimal(15))
        except UserError:
            return False
        return True

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(settle_payment, [shop.app] * 4, [shop.payments[0].id] * 4))
        assert sum(pool.map(refund, [shop.decide()] * 4)) == 1
        list(pool.map(settle_payment, [shop.app] * 4, [shop.payments[0].id] * 4))
    said = customer.wait()
    assert (said.count("You're booked!"), said.count("is refunding $15.00")) == (1, 1)
    assert [one["amount"] for one in stripe.refunds.values()] == [1500] and not customer.handoffs
    [entry] = customer.rows(AuditEntry, action="Refunded a deposit")
    assert (entry.user_id, entry.details["amount"]) == (shop.user.id, "15 USD")


def test_a_refund_whose_answers_are_lost_is_made_once_and_one_that_fails_returns_to_staff(shop, stripe):
    customer = shop.paid()
    for wrong in ("0", "40.01", "0.001"):
        with pytest.raises(UserError, match=r"up to \$40"):
            shop.decide().refund(Decimal(wrong))
    stripe.answers_to_lose = 2
    shop.decide().refund(Decimal(40))
    assert customer.wait() == ""
    shop.later(minutes=1)
    [refund] = stripe.refunds.values()
    assert "is refunding $40.00" in customer.wait()

    stripe.fail_refund(refund)
    shop.deliver_events()
    assert "has not gone through" in open_handoffs(customer)[0] and shop.payments[0].refundable == 40


def test_a_refund_that_stripe_will_not_hear_of_goes_back_to_staff_once(shop, stripe):
    customer = shop.paid()
    stripe.key = "sk_live_rolled"
    shop.decide().refund(Decimal(40))
    assert customer.wait() == "" and "has not gone through" in open_handoffs(customer)[0]
    customer.staff(resolve)
    shop.later(hours=1)
    assert not open_handoffs(customer)
    stripe.key = KEY
    shop.later(hours=1)
    assert not stripe.refunds
    shop.decide().refund(Decimal(40))
    assert "is refunding $40.00" in customer.wait() and not shop.payments[0].for_staff


def test_a_refund_that_was_made_just_before_the_key_changed_is_not_made_again(shop, stripe):
    customer = shop.paid()
    stripe.answers_to_lose = 2
    shop.decide().refund(Decimal(10))
    customer.wait()
    stripe.key = "sk_live_rolled"
    shop.later(minutes=1)
    stripe.key = KEY
    shop.decide().refund(Decimal(10))
    assert "is refunding $10.00" in customer.wait() and len(stripe.refunds) == 1
    shop.decide().refund(Decimal(5))
    customer.wait()
    stripe.fail_refund(next(iter(stripe.refunds.values())))
    shop.deliver_events()
    assert (shop.payments[0].refunded, shop.payments[0].for_staff) == (5, "refund_failed")


def test_a_refund_made_at_stripe_is_not_made_again(shop, stripe):
    shop.paid()
    stripe.refund(shop.payments[0].intent_id, 1000)
    shop.decide().refund(Decimal(10))
    run_jobs(shop.worker)
    assert len(stripe.refunds) == 1 and shop.payments[0].refunded == 10


@pytest.mark.parametrize("instructions", [PIX, ""])
def test_without_a_link_the_customer_gets_the_instructions_or_staff(stripe, worker, instructions):
    shop, stripe.is_down = Shop(worker, stripe, instructions), True
    customer = shop.holding()
    assert "link follows" in customer.reply
    shop.later(minutes=1)
    said = customer.wait()
    assert "couldn't make your payment link" in said and (instructions or "Our team will tell you") in said
    shop.later(hours=1)
    assert statuses(customer) == ["cancelled" if instructions else "awaiting_payment"]
    assert len(open_handoffs(customer)) == (not instructions)


def test_a_payment_during_an_outage_is_waited_for_and_never_lost(shop, stripe):
    customer = shop.holding()
    stripe.pay(customer.checkout)
    stripe.is_down = True
    shop.later(minutes=31)
    assert statuses(customer) == ["awaiting_payment"]
    shop.later(minutes=15)
    assert "If you have paid" in customer.wait()
    stripe.is_down = False
    shop.later(minutes=1)
    assert statuses(customer) == ["booked"]


def test_cancelling_while_unpaid_closes_the_link_and_a_payment_that_beat_it_books_nothing(shop, stripe):
    first = shop.holding()
    assert "now cancelled" in first.say("cancel my appointment", "yes")
    second = shop.holding()
    stripe.pay(second.checkout)
    second.say("cancel my appointment", "yes")
    shop.later(seconds=15)
    assert first.wait() == "" and first.checkout["status"] == "expired"
    assert "no booking needs" in second.wait() and statuses(second) == ["cancelled"] and open_handoffs(second)


def test_cash_at_the_desk_and_the_link_are_two_payments(shop, stripe):
    customer = shop.holding()
    shop.decide().confirm()
    stripe.pay(customer.checkout)
    shop.deliver_events()
    assert statuses(customer) == ["booked"]
    assert [(one.status, one.for_staff) for one in shop.payments] == [("paid", "unused"), ("paid", None)]


def test_money_that_staff_see_before_stripes_webhook_comes_counts_once(shop, stripe):
    customer = shop.holding()
    stripe.pay(customer.checkout)
    with pytest.raises(UserError, match="changed meanwhile"):
        shop.decide().confirm()
    run_jobs(shop.worker)
    assert statuses(customer) == ["booked"]
    shop.deliver_events()
    assert [(one.status, one.by_stripe, one.for_staff) for one in shop.payments] == [("paid", True, None)]


def test_erasing_a_customer_keeps_the_money_on_record_and_closes_their_links(shop, stripe):
    paid, unpaid = shop.paid(), shop.holding("book whitening on Friday at 3pm")
    with shop.app.read() as session:
        assert '"amount": "40.00"' in export_customer(session, paid.chat.customer.id)
    for customer in (paid, unpaid):
        erase_customer(shop.app, shop.business, customer.chat.customer.id)
    shop.later(seconds=15)
    assert unpaid.checkout["status"] == "expired"
    found = [(one.customer_id, one.status, one.for_staff) for one in shop.payments]
    assert found == [(None, "paid", "unused"), (None, "closed", None)]
    shop.decide(0).refund(Decimal(40))
    run_jobs(shop.worker)
    assert stripe.refunded(paid.checkout["payment_intent"]) == 4000


def test_deleting_the_business_closes_its_links(shop):
    customer = shop.holding()
    delete_business(shop.app, shop.business, "")
    assert customer.checkout["status"] == "expired"


def test_proof_from_someone_who_is_then_erased_can_still_be_confirmed_and_refunded(shop, stripe):
    customer = shop.holding()
    stripe.pay(customer.checkout, slowly=True)
    shop.later(minutes=30)
    customer.say("I've paid")
    erase_customer(shop.app, shop.business, customer.chat.customer.id)
    shop.decide().confirm()
    assert [(one.refundable, one.for_staff) for one in shop.payments] == [(0, None), (40, "unused")]


def test_a_payment_that_a_restored_backup_lacks_goes_to_staff(shop, stripe):
    customer = shop.holding()
    shop.app.execute(delete(Payment))
    stripe.pay(customer.checkout)
    stripe.events *= 2
    shop.deliver_events()
    assert [(one.amount, one.status, one.for_staff) for one in shop.payments] == [(40, "paid", "unused")]


@pytest.mark.parametrize(
    ("currency", "deposit", "shown", "units"),
    [
        ("JPY", "1500", "¥1,500", 1500),
        ("ISK", "1500", "ISK 1,500", 150000),
        ("KWD", "2.25", "KWD 2.250", 2250),
        ("BRL", "19,99", "R$19.99", 1999),
    ],
)
def test_amounts_are_right_in_each_kind_of_currency(stripe, worker, currency, deposit, shown, units):
    services = [{"name": "Whitening", "minutes": 60, "deposit": deposit}]
    shop = Shop(worker, stripe, currency=currency, services=services)
    customer = shop.paid()
    assert f"Deposit paid: {shown}" in customer.reply and customer.checkout["amount_total"] == units
    shop.decide().refund(shop.payments[0].amount)
    assert shown in customer.wait() and stripe.refunded(customer.checkout["payment_intent"]) == units
