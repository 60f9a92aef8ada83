"""What a customer can do once told that their person is away."""

import json
from datetime import timedelta

import pytest

from bot.appointments.absences.offers import carry_out_absence
from bot.appointments.absences.plan import plan_absence
from bot.appointments.absences.progress import standings
from bot.appointments.reminders import send_reminders
from bot.appointments.staff import StaffActions
from business.calendar.tables import Absence
from tests.standins.model import call
from tests.support import MONDAY

TUESDAY = MONDAY + timedelta(hours=15)


@pytest.fixture
def customer(customer_of):
    """With Ana tomorrow at ten, inside the time in which only staff can change it."""
    customer = customer_of(booking={"cancel_cutoff_hours": 48})
    customer.say("/help")
    book(customer, "Cleaning", 10)
    return customer


def book(customer, service, hour):
    staff = StaffActions(customer.app, customer.business, None, tell=False)
    staff.create(customer.chat.customer.id, [service], TUESDAY + timedelta(hours=hour), person="Ana")


def ana_is_away(customer, **options):
    app, span = customer.app, (TUESDAY, TUESDAY + timedelta(days=1))
    with app.read() as session:
        plan = plan_absence(app, session, customer.business, "Ana", *span, **options)
    with app.transaction() as tx:
        carry_out_absence(app, tx, customer.business, plan, None)
    app.clock.advance(seconds=5)
    return customer.wait()


def states(customer):
    with customer.app.read() as session:
        return [one.state for one in standings(session, session.get(Absence, customer.rows(Absence)[0].id))]


@pytest.mark.on_both_databases
def test_nothing_moves_until_a_yes_which_outlasts_a_side_question_and_counts_once(customer):
    assert "With Bruno" in ana_is_away(customer)
    offer = customer.last
    customer.say("do you have parking?")
    assert (customer.appointments, states(customer)) == (
        [("Cleaning", "Ana", "Tue 10:00", "booked")],
        ["replied"],
    )
    assert "has been moved" in customer.say("yes please")
    assert "Nothing more has changed" in customer.tap("Yes, that works", offer)
    assert (customer.appointments, states(customer)) == (
        [("Cleaning", "Bruno", "Tue 10:00", "booked")],
        ["accepted"],
    )
    assert "only our team" in customer.say("cancel my appointment")


@pytest.mark.parametrize(
    ("words", "left", "state"),
    [
        (["no", "Wed Mar 3, 10:00 AM"], ("Ana", "Wed 10:00", "booked"), "moved"),
        (["yes but at 11"], ("Bruno", "Tue 11:00", "booked"), "moved"),
        (["pode ser sexta às 15h?"], ("Ana", "Fri 15:00", "booked"), "moved"),
        (["Bruno is fine"], ("Bruno", "Tue 10:00", "booked"), "accepted"),
        (["oh no, hope she is ok", "hello?"], ("Bruno", "Tue 10:00", "booked"), "accepted"),
        (["cancel it"], ("Ana", "Tue 10:00", "cancelled"), "cancelled"),
    ],
)
def test_they_can_answer_in_their_own_words_and_no_cut_off_refuses_them(customer, words, left, state):
    ana_is_away(customer)
    customer.say(*words, "yes")
    assert (customer.appointments, states(customer)) == ([("Cleaning", *left)], [state])


def test_each_of_several_appointments_gets_its_own_yes(customer):
    book(customer, "Whitening", 15)
    ana_is_away(customer)
    assert "still needs your answer" in customer.say("yes")
    assert states(customer) == ["replied", "accepted"]
    customer.say("yes")
    assert [one[1:3] for one in customer.appointments] == [("Bruno", "Tue 10:00"), ("Ana", "Wed 15:00")]


def test_a_yes_after_the_time_has_passed_still_leads_to_a_new_one(customer):
    ana_is_away(customer)
    customer.app.clock.now = TUESDAY + timedelta(hours=14)
    assert "has just gone" in customer.tap("Yes, that works")
    customer.say("Wed Mar 3, 10:00 AM", "yes")
    assert customer.appointments == [("Cleaning", "Ana", "Wed 10:00", "booked")]


def test_an_offer_whose_person_is_blocked_too_gives_way_to_other_times(customer):
    ana_is_away(customer)
    StaffActions(customer.app, customer.business, None).block(TUESDAY, TUESDAY + timedelta(1), person="Bruno")
    assert "has just gone" in customer.say("yes")
    assert customer.choices[0] == "Wed Mar 3, 10:00 AM"
    assert customer.appointments == [("Cleaning", "Ana", "Tue 10:00", "booked")]


def test_an_earlier_reminder_can_no_longer_be_confirmed(customer):
    customer.app.clock.advance(hours=1)
    send_reminders(customer.app, customer.business)
    customer.wait()
    reminder = customer.last
    ana_is_away(customer)
    assert "can't keep your appointment" in customer.tap("Confirm", reminder)
    assert "can't go ahead" in customer.say("what are my appointments?")


def test_a_model_is_told_and_its_move_is_not_refused_as_late(customer, model):
    ana_is_away(customer)
    model.script(call("reschedule_appointment", appointment_id=1, when="Friday at 3pm"))
    customer.say("could I come on Friday at 3pm?", "yes")
    assert "give no reason" in json.dumps(model.requests[0]["messages"][-1])
    assert customer.appointments == [("Cleaning", "Ana", "Fri 15:00", "booked")]
