"""Deposits beside the calendar's other rules."""

from decimal import Decimal

import pytest
from pydantic import ValidationError
from sqlalchemy import event

from bot.appointments.absences.offers import carry_out_absence
from bot.appointments.absences.outcomes import call_off
from bot.appointments.absences.plan import plan_absence
from bot.appointments.staff import StaffActions
from bot.core.config import Config
from bot.replay.run import replay
from business.calendar import waitlist
from business.calendar.tables import Appointment
from business.calendar.visits import Visit, wanted_parts
from business.settings.schema import Settings
from business.settings.write import write_settings
from business.when import When
from tests.paying import RULE, SERVICES, WISH, Shop, open_handoffs, statuses
from tests.standins.model import call, fact, reply, source_id, text_in
from tests.studio import STUDIO, march
from tests.support import CLINIC

GROOM = {
    "name": "Groom",
    "minutes": 60,
    "price": "50.00",
    "deposit": "15.00",
    "variants": [
        {"name": "Puppy", "deposit": 0},
        {"name": "Small dog"},
        {"name": "Large dog", "deposit": 25},
    ],
    "exceptions": [{"days": "fri", "price": "10.00"}],
}
CLASSES = [STUDIO["classes"][0] | {"deposit": "5.00"}]


def staff(shop):
    return StaffActions(shop.app, shop.business, shop.user)


@pytest.mark.parametrize(
    ("wish", "amounts"),
    [
        ("a groom for a small dog on Thursday at 3pm", [15]),
        ("a groom for a large dog on Thursday at 3pm", [25]),
        ("a groom for a large dog on Friday at 3pm", [10]),
        ("a groom for a puppy on Thursday at 3pm", []),
        ("a groom for a small dog every Thursday at 3pm for 3 weeks", [45]),
    ],
)
def test_the_amount_follows_the_variant_and_the_dates_and_never_passes_the_price(worker, wish, amounts):
    shop = Shop(worker, services=[GROOM])
    customer = shop.holding(f"book {wish}")
    assert [one.amount for one in shop.payments] == amounts
    if amounts:
        shop.decide().confirm()
    assert set(statuses(customer)) == {"booked"}


@pytest.mark.parametrize(("access", "status"), [("open", "booked"), ("request", "requested")])
def test_a_date_that_needs_no_deposit_is_not_said_to_wait_for_one(worker, access, status):
    free_fridays = SERVICES[1] | {"access": access, "exceptions": [{"days": "fri", "price": 0}]}
    customer = Shop(worker, services=[free_fridays]).holding("book whitening on Thursday and Friday at 3pm")
    settled, held = customer.reply.split("I'm holding this")
    assert "Friday" in settled and "Thursday" in held and "Friday" not in held
    assert statuses(customer) == ["awaiting_payment", status]
    assert bool(open_handoffs(customer)) == (status == "requested")


def test_places_in_a_class_share_one_link_which_is_replaced_when_one_is_cancelled(stripe, worker):
    shop = Shop(worker, stripe, classes=CLASSES)
    customer = shop.holding("book Reformer on Wednesday at 5pm for me and my daughter Mia")
    assert customer.checkout["amount_total"] == 1000
    staff(shop).cancel(customer.rows(Appointment)[1].id)
    shop.later(seconds=15)
    new = stripe.checkout_in(customer.wait())
    assert (customer.checkout["status"], new["amount_total"]) == ("expired", 500)

    stripe.pay(new, slowly=True)
    shop.later(minutes=30)
    stripe.settle(new)
    shop.deliver_events()
    assert statuses(customer) == ["booked", "cancelled"] and not open_handoffs(customer)

    staff(shop).call_off_class("reformer", march(3, 17))
    shop.later(seconds=15)
    assert "$5.00" in open_handoffs(customer)[0]


def test_a_move_keeps_the_deposit_and_pays_none(stripe, worker):
    shop = Shop(worker, stripe)
    customer = shop.holding()
    assert "not yet received: $40.00" in customer.say("move it to Friday at 10am", "yes")
    staff(shop).move(customer.rows(Appointment)[0].id, march(5, 11))
    assert "not yet received" in customer.wait() and statuses(customer) == ["awaiting_payment"]
    stripe.pay(customer.checkout)
    shop.deliver_events()
    for message in ("move my appointment to Friday at 2pm", "yes"):
        assert "Deposit paid: $40.00" in customer.say(message)
    assert customer.appointments == [("Whitening", "Ana", "Fri 14:00", "booked")] and len(shop.payments) == 1


def test_a_change_of_service_does_not_get_round_the_deposit(worker):
    customer = Shop(worker).holding("book a cleaning on Thursday at 3pm")
    assert "needs a deposit" in customer.say("swap it for whitening")
    assert customer.appointments[0][0] == "Cleaning"


def test_an_unpaid_hold_that_changes_to_a_service_with_no_deposit_is_booked(stripe, worker):
    shop = Shop(worker, stripe)
    customer = shop.holding()
    assert "Deposit" not in customer.say("swap it for a cleaning", "yes")
    shop.later(minutes=30)
    assert customer.appointments == [("Cleaning", "Ana", "Thu 15:00", "booked")]
    assert customer.checkout["status"] == "expired" and customer.wait() == ""


def test_an_unpaid_hold_that_changes_to_a_smaller_deposit_asks_for_that(worker):
    shop = Shop(worker, services=[GROOM])
    customer = shop.holding("book a groom for a large dog on Thursday at 3pm")
    staff(shop).move(customer.rows(Appointment)[0].id, march(4, 15), variants=["Small dog"])
    shop.later(seconds=15)
    assert "pay the deposit of $15.00" in customer.wait()


def test_a_request_is_paid_for_first_and_a_declined_one_goes_back_to_staff(stripe, worker):
    shop = Shop(worker, stripe, services=[SERVICES[1] | {"access": "request"}])
    customer = shop.paid()
    assert "sent your request" in customer.reply and statuses(customer) == ["requested"]
    assert open_handoffs(customer)[0].startswith("Needs approval")
    staff(shop).cancel(customer.rows(Appointment)[0].id)
    shop.later(seconds=15)
    [handoff] = open_handoffs(customer)
    assert "Refund it or keep it" in handoff


def test_staff_book_without_a_deposit_and_a_waitlist_offer_asks_for_one(worker):
    shop = Shop(worker)
    customer = shop.customer("hello")
    customer_id = customer.chat.customer.id
    assert (
        staff(shop).create(customer_id, ["Whitening"], march(2, 10), for_name="Mia").appointment.status
        == "booked"
    )
    with shop.app.transaction() as tx:
        visit = Visit(wanted_parts(shop.business.settings, ["Whitening"]), customer_id)
        waitlist.join(tx.session, shop.business, visit, When(march(4, 9).date()), tx.now)
    shop.later(seconds=15)
    assert RULE in customer.wait() and "$40.00" in customer.last.details["note"]
    customer.say("yes")
    assert statuses(customer) == ["booked", "awaiting_payment"]


def test_paying_for_a_time_whose_person_is_away_promises_nothing_and_keeps_the_offer(worker):
    shop = Shop(worker)
    customer = shop.holding()
    with shop.app.transaction() as tx:
        plan = plan_absence(shop.app, tx.session, shop.business, "Ana", march(4, 0), march(5, 0))
        carry_out_absence(shop.app, tx, shop.business, plan, None)
    customer.wait()
    offer = customer.last
    shop.later(minutes=1)
    shop.decide().confirm()
    shop.later(minutes=1)
    assert "booked" not in customer.wait()
    assert "Deposit paid: $40.00" in customer.tap("Yes, that works", offer)
    assert customer.appointments == [("Whitening", "Ana", "Fri 15:00", "booked")]


def test_an_absence_that_is_called_off_does_not_call_an_unpaid_hold_booked(worker):
    shop = Shop(worker)
    customer = shop.holding()
    with shop.app.transaction() as tx:
        plan = plan_absence(shop.app, tx.session, shop.business, "Ana", march(4, 0), march(5, 0))
        absence = carry_out_absence(shop.app, tx, shop.business, plan, None)
    customer.wait()
    call_off(shop.app, shop.business, absence.id, None)
    assert "not booked until" in customer.wait()
    details = customer.last.details
    assert (details["template"], details["variables"]) == ("appointment_note", {"note": customer.last.text})


def test_news_after_whatsapp_s_window_has_a_template_and_an_opt_out_does_not_stop_it(worker):
    shop = Shop(worker)
    first, second = shop.holding(), shop.holding("book whitening on Friday at 3pm")
    second.say("STOP")
    shop.later(days=1)
    assert "no longer held" in second.wait()
    assert first.last.details["template"] == "appointment_cancelled"
    shop.decide(0).confirm()
    assert first.last.details["template"] == "appointment_booked"


def test_replay_shows_the_deposit_and_never_calls_stripe(stripe, environment, tmp_path):
    settings = Settings.model_validate(CLINIC | {"services": SERVICES})
    (tmp_path / "business.toml").write_text(write_settings(settings))
    script = {"id": "deposit", "now": "2027-03-01T09:00:00", "turns": [WISH, "yes"]}
    [result] = replay(tmp_path, [script], Config(environment))
    assert result["appointments"][0].items() >= {"status": "awaiting_payment", "deposit": "40.00"}.items()
    assert result["turns"][1]["outcome"] == "awaiting_payment" and not (result["handoff"] or stripe.received)


def test_questions_about_deposits_are_answered_from_the_settings(worker):
    customer = Shop(worker).customer("is the deposit refundable?")
    assert "Whitening: $40.00" in customer.reply and RULE in customer.reply
    assert "No deposit is needed for Cleaning" in customer.say("do I need a deposit for a cleaning?")


def test_a_question_about_their_own_deposit_is_answered_about_that_one(worker):
    shop = Shop(worker, services=[*SERVICES, GROOM])
    customer = shop.holding()
    shop.decide().confirm()
    customer.wait()
    said = customer.say("is my deposit refundable?")
    assert "Deposit paid: $40.00" in said and RULE in said and "Groom" not in said
    assert "Groom (Large dog): $25.00" in customer.say("which services need a deposit?")
    card = customer.say("please cancel my appointment. Do I get my deposit back?")
    assert card.count(RULE) == card.count("Deposit paid") == 1 and "Shall I cancel it?" in card
    customer.say("yes")
    shop.decide().refund(Decimal(40))
    customer.wait()
    assert "has refunded $40.00" in customer.say("is my deposit refundable?")


def test_a_model_knows_the_terms_and_cannot_set_the_amount(model, worker):
    shop = Shop(worker)
    model.script(
        call("book_appointment", services=["Whitening"], when="Thursday at 3pm", deposit="1.00"),
        call("book_appointment", services=["Whitening"], when="Thursday at 3pm"),
        lambda body: reply(fact("It is not booked yet.", source_id(body, "NOT booked until"))),
    )
    customer = shop.holding()
    assert [one.amount for one in shop.payments] == [40] and RULE in text_in(model.received[0].json())
    assert customer.say("is my appointment still on?") == "It is not booked yet."


def test_a_model_is_not_told_that_the_customer_cancelled_a_hold_that_lapsed(model, worker):
    shop = Shop(worker)
    model.script(
        call("book_appointment", services=["Whitening"], when="Thursday at 3pm"),
        lambda body: reply(fact("Its hold ran out.", source_id(body, "did not come in time"))),
    )
    customer = shop.holding()
    shop.later(minutes=30)
    customer.wait()
    assert customer.say("what happened to my appointment?") == "Its hold ran out."
    assert not any("confirmed, it was cancelled" in text_in(one.json()) for one in model.received)


def test_a_turn_at_a_business_without_deposits_reads_no_payment(worker):
    shop, statements = Shop(worker, services=SERVICES[:1]), []
    event.listen(shop.app.engine, "before_cursor_execute", lambda *given: statements.append(given[2]))
    customer = shop.holding("book a cleaning on Thursday at 3pm")
    customer.say("I've paid", "cancel my appointment", "yes")
    assert statuses(customer) == ["cancelled"] and not [one for one in statements if "FROM payments" in one]


@pytest.mark.parametrize(
    ("language", "wish", "yes", "paid", "receipt"),
    [
        ("es", "quiero reservar whitening el jueves a las 15:00", "sí", "ya hice el pago", "Anticipo pagado"),
        ("pt", "quero marcar whitening na quinta às 15h", "sim", "já fiz o pix", "Sinal pago"),
        ("fr", "je voudrais réserver whitening jeudi à 15h", "oui", "c'est payé", "Acompte réglé"),
        (
            "de",
            "ich möchte Whitening am Donnerstag um 15 Uhr buchen",
            "ja",
            "ist bezahlt",
            "Anzahlung bezahlt",
        ),
    ],
)
def test_in_each_language(worker, language, wish, yes, paid, receipt):
    shop = Shop(worker, languages=[language])
    customer = shop.customer(wish, yes, paid)
    assert shop.payments[0].for_staff == "proof"
    shop.decide().confirm()
    assert receipt in customer.wait()


@pytest.mark.parametrize(
    ("changes", "fault"),
    [
        ({"services": [GROOM | {"deposit": "60"}]}, "Groom.*60 is more than the price"),
        ({"services": [GROOM | {"variants": [{"name": "Pup", "price": 9}]}]}, r"Groom \(Pup\).*more than"),
        ({"services": [GROOM | {"deposit": "15.50"}], "currency": "JPY"}, "JPY is paid in steps of 1"),
        ({"services": [GROOM | {"deposit": 1.255}], "currency": "KWD"}, "KWD is paid in steps of 0.01"),
        ({"services": [GROOM | {"deposit": "30%"}]}, "deposit"),
    ],
)
def test_a_senseless_deposit_is_named(changes, fault):
    with pytest.raises(ValidationError, match=fault):
        Settings.model_validate(CLINIC | {"staff": []} | changes)
