"""Booking from chat, with no model. It is Monday 1 March 2027, 09:00 in New York."""

from datetime import datetime, timedelta

import pytest

from bot.conversations.messages import Message
from bot.handlers import sweep
from business.calendar import blocks
from business.calendar.tables import Appointment, WaitlistEntry
from tests.chatting import PARKING, Customer
from tests.support import CLINIC, NEW_YORK

ONLY_ANA = [{"name": "Ana"}]
TUESDAY_AT_3 = ("Cleaning", "Ana", "Tue 15:00", "booked")


@pytest.mark.on_both_databases
def test_everything_at_once_gives_a_card_and_only_a_yes_books(customer):
    card = customer.say("book a cleaning tomorrow at 3pm with Ana")
    for detail in ("Cleaning", "Tuesday, March 2 at 3:00 PM", "Ana", "$90.00", "Nothing is booked yet"):
        assert detail in card
    assert customer.appointments == []
    assert "You're booked" in customer.say("yes")
    assert customer.appointments == [TUESDAY_AT_3]


@pytest.mark.parametrize(
    ("turns", "booked"),
    [
        (["I'd like an appointment", "cleaning", "tomorrow", "3pm", "yes"], "Tue 15:00"),
        (["I want to book", "1", "wednesday", "10", "Confirm"], "Wed 10:00"),
        (["cleaning at 4 please", "friday", "1"], "Fri 16:00"),
        (["book a clening tuesday after 3 with ana", "the first one", "👍"], "Tue 15:00"),
        (["book a cleaning tomorrow at 3", "yes, but at 5", "yes"], "Tue 17:00"),
        (["book a cleaning tomorrow at 3", "yes 4pm", "yes"], "Tue 16:00"),
        (["book a cleaning tomorrow at 3", "no, thursday", "yes"], "Thu 15:00"),
        (["book a cleaning tomorrow at 3", "no", "half past four", "ok"], "Tue 16:30"),
        (["book a cleaning tomorrow at 3", "no", "friday", "yes"], "Fri 15:00"),
        (["book a cleaning tomorrow at 3", "no, it's under Jones", "yes"], "Tue 15:00"),
        (
            ["book a cleaning tomorrow at 3", "No, that will be too late. Please book 9:45", "yes"],
            "Tue 09:45",
        ),
        (["book a cleaning tomorrow after 4", "yes", "yes"], "Tue 16:00"),
        (["book a cleaning tomorrow at 3", "yes, 3pm is perfect"], "Tue 15:00"),
        (["book a cleaning tomorrow at 3", "yes", "oh sorry, make it 4", "yes"], "Tue 16:00"),
        (["I need a cleaning, the earliest you have", "yes"], "Mon 10:00"),
        (["how much is a cleaning?", "can I come on friday at 10?", "yes"], "Fri 10:00"),
        (["quero marcar uma limpeza sexta de manhã", "às 10", "pode ser"], "Fri 10:00"),
        (["quiero una limpieza el martes a las 5 y media", "sí"], "Tue 17:30"),
    ],
)
def test_conversations_end_in_one_cleaning(customer, turns, booked):
    customer.say(*turns)
    assert customer.appointments == [("Cleaning", "Ana", booked, "booked")]
    assert customer.reasons == []


@pytest.mark.parametrize("doubt", ["is that correct?", "yes if it's with Bruno", "hmm", "thanks"])
def test_doubt_is_not_a_yes(customer, doubt):
    assert "Nothing is booked yet" in customer.say("book a cleaning tomorrow at 3pm with Ana", doubt)
    assert customer.appointments == []


def test_a_side_question_is_answered_and_the_booking_goes_on(customer):
    reply = customer.say("book a cleaning tomorrow", "is there parking on saturday?")
    assert PARKING in reply and "What time on Tuesday" in reply
    assert PARKING in customer.say("3pm", "yes. Do you have parking?")
    assert customer.appointments == [TUESDAY_AT_3]


def test_a_customer_who_keeps_saying_yes_to_an_open_question_is_never_ignored(customer):
    customer.say("book a cleaning")
    assert all("When would suit you?" in customer.say("yes") for _ in range(5))


def test_giving_up_frees_the_held_time(customer_of, worker):
    first = customer_of(staff=ONLY_ANA)
    second = Customer(worker, first.business)
    first.say("book a cleaning tomorrow at 3pm")
    assert "taken" in second.say("book a cleaning tomorrow at 3pm")
    assert "haven't booked anything" in first.say("never mind")
    first.say("yes")
    second.say("3pm", "yes")
    assert (first.appointments, second.appointments) == ([], [TUESDAY_AT_3])


def test_a_taken_time_brings_the_nearest_and_the_same_time_with_a_colleague(customer, worker):
    Customer(worker, customer.business).say("book a cleaning tomorrow at 3pm with Ana", "yes")
    assert "taken" in customer.say("book a cleaning tomorrow at 3pm with Ana")
    assert customer.choices[0] == "3:00 PM with Bruno" and "Tue Mar 2, 3:30 PM" in customer.choices
    customer.tap("3:00 PM with Bruno")
    customer.tap("Confirm")
    assert customer.appointments == [("Cleaning", "Bruno", "Tue 15:00", "booked")]


@pytest.mark.parametrize(
    ("wish", "why"),
    [
        ("a cleaning on sunday at 10", "closed on Sunday, March 7"),
        ("a cleaning tomorrow at 11pm", "opening hours"),
        ("a cleaning today at 9:15", "60 minutes' notice"),
        ("a cleaning on December 6 at 10am", "90 days"),
        ("whitening with Bruno tomorrow at 10", "Bruno doesn't do Whitening"),
    ],
)
def test_a_refusal_gives_the_reason_and_times_that_can_be_booked(customer, wish, why):
    assert why in customer.say(f"book {wish}")
    customer.say("1", "yes")
    assert len(customer.appointments) == 1


def test_one_refusal_behind_another_is_explained_too(customer_of):
    customer = customer_of(booking={"max_open": 1})
    customer.say("book a cleaning tomorrow at 3pm", "yes")
    assert "the most I can book" in customer.say("book whitening with Bruno on friday at 10")


def test_a_date_that_does_not_exist_is_not_turned_into_another(customer):
    assert "February 30" in customer.say("book a cleaning on February 30 at 10")
    assert customer.choices == []


def test_asking_for_other_times_gets_other_times(customer):
    customer.say("book a cleaning tomorrow")
    first = customer.choices
    customer.say("none of those")
    assert customer.choices and not set(first) & set(customer.choices)
    customer.say("another day?")
    assert customer.choices[0].startswith("Wed")


def test_tomorrow_is_the_businesss_tomorrow_late_at_night(customer_of, clock):
    clock.now = datetime(2027, 3, 1, 23, 30, tzinfo=NEW_YORK)  # already Tuesday in UTC
    customer = customer_of(services=CLINIC["services"][:1], staff=ONLY_ANA)
    assert "Tuesday, March 2" in customer.say("Anything free tomorrow?")


@pytest.mark.parametrize("meanwhile", ["filled", "blocked"])
def test_a_yes_to_a_time_that_has_gone_says_so_and_offers_others(customer_of, worker, app, clock, meanwhile):
    customer = customer_of(staff=ONLY_ANA)
    customer.say("book a cleaning tomorrow at 3pm")
    if meanwhile == "filled":
        clock.advance(minutes=11)
        Customer(worker, customer.business).say("book a cleaning tomorrow at 3pm", "yes")
    else:
        with app.transaction() as tx:
            day = (datetime(2027, 3, 2, tzinfo=NEW_YORK), datetime(2027, 3, 3, tzinfo=NEW_YORK))
            blocks.block_time(tx.session, customer.business, *day)
    assert "just gone" in customer.say("y")
    assert customer.appointments == []
    customer.say("1", "yes")
    assert len(customer.appointments) == 1


def test_a_yes_an_hour_late_books_if_the_time_is_still_free(customer, clock):
    customer.say("book a cleaning tomorrow at 3pm")
    clock.advance(hours=1)
    customer.say("yes")
    assert customer.appointments == [TUESDAY_AT_3]


def test_the_price_on_the_card_holds_though_the_owner_changes_it_before_the_yes(customer, customer_of):
    customer.say("book a cleaning tomorrow at 3pm")
    customer_of(services=[CLINIC["services"][0] | {"price": "120.00"}], staff=ONLY_ANA)
    assert "Price: $90.00" in customer.say("yes")


def test_yes_then_thanks_books_once_and_the_receipt_arrives(customer):
    customer.say("book a cleaning tomorrow at 3pm")
    customer.send("yes")
    customer.send("thanks")
    assert "You're booked" in customer.wait()
    assert customer.appointments == [TUESDAY_AT_3]


def test_a_yes_typed_before_the_card_was_sent_confirms_nothing(customer):
    customer.send("book a cleaning tomorrow at 3pm")
    customer.send("yes")
    assert "Nothing is booked yet" in customer.wait()
    assert customer.appointments == []


def test_a_yes_that_released_a_held_card_does_not_confirm_it(customer, app, clock):
    customer.say("book a cleaning tomorrow at 3pm")
    customer.send("ok")
    with app.transaction() as tx:
        tx.session.get(Message, customer.last.id).tried_at = tx.now + timedelta(seconds=1)
    customer.wait()
    assert customer.appointments == []


def test_naming_something_to_cancel_is_no_yes_to_the_open_card(customer):
    customer.say("book a cleaning tomorrow at 3pm", "yes", "cancel", "cancel appointment 2")
    assert customer.appointments == [TUESDAY_AT_3]


def test_a_sender_who_may_be_anyone_confirms_nothing(customer):
    customer.say("book a cleaning tomorrow at 3pm")
    assert "Nothing is booked yet" in customer.say("yes", details={"unverified": True})
    assert customer.appointments == []


def test_old_buttons_change_nothing_and_say_how_things_stand(customer):
    customer.say("book a cleaning tomorrow at 2pm")
    replaced = customer.last
    customer.say("actually make it 3")
    card = customer.last
    assert "haven't changed anything" in customer.tap("Confirm", replaced)
    customer.tap("Confirm", card)
    assert "Your appointment is: Cleaning, Tuesday" in customer.tap("Confirm", card)
    assert customer.appointments == [TUESDAY_AT_3]


def test_another_customers_button_does_nothing(customer, worker):
    customer.say("book a cleaning tomorrow at 3pm")
    other = Customer(worker, customer.business)
    assert "expired" in other.tap("Confirm", customer.last)
    assert customer.rows(Appointment) == []


def test_asking_for_the_time_already_held_is_told_that_it_is_theirs(customer):
    customer.say("book a cleaning tomorrow at 3pm", "yes")
    assert "already yours" in customer.say("book a cleaning tomorrow at 3pm")


def test_two_services_back_to_back_for_someone_else(customer):
    card = customer.say("book a cleaning and a whitening for my daughter Mia on wednesday at 2")
    assert "Cleaning + Whitening" in card and "For: Mia" in card and "$340.00" in card
    customer.say("yes")
    assert [one[:3] for one in customer.appointments] == [
        ("Cleaning", "Ana", "Wed 14:00"),
        ("Whitening", "Ana", "Wed 14:30"),
    ]


def test_a_services_questions_approval_and_from_price(customer_of):
    braces = {"name": "Braces", "minutes": 30, "price": "60", "price_from": True, "access": "request"}
    customer = customer_of(
        services=[braces | {"questions": ["Date of birth"], "preparation": "Bring X-rays."}], staff=[]
    )
    assert "Date of birth?" in customer.say("book braces tomorrow at 10")
    card = customer.say("3 May 2015")
    assert "Date of birth: 3 May 2015" in card and "from $60.00" in card and "approve" in card
    receipt = customer.say("yes")
    assert "request" in receipt and "booked" not in receipt and "Bring X-rays." in receipt
    assert [one[2:] for one in customer.appointments] == [("Tue 10:00", "requested")]
    assert customer.reasons == ["approval"]


def test_a_service_that_only_staff_book_offers_a_person(customer_of):
    customer = customer_of(services=[{"name": "Surgery", "minutes": 60, "access": "staff"}], staff=[])
    assert "arranged with our team" in customer.say("book surgery tomorrow at 10")
    customer.say("yes")
    assert (customer.appointments, customer.reasons) == ([], ["customer_request"])


@pytest.mark.on_both_databases
def test_moving_keeps_the_old_time_until_the_yes(customer):
    customer.say("book a cleaning tomorrow at 3pm", "yes")
    assert "Nothing has changed yet" in customer.say("can you move my appointment to 3:15?")
    assert customer.appointments == [TUESDAY_AT_3]
    customer.say("yes")
    assert customer.appointments == [("Cleaning", "Ana", "Tue 15:15", "booked")]


def test_cancel_alone_is_about_the_appointment_and_is_no_opt_out(customer):
    customer.say("book a cleaning tomorrow at 3pm", "yes")
    assert "Shall I cancel it?" in customer.say("cancel")
    assert "nothing has changed" in customer.say("no")
    assert "now cancelled" in customer.say("CANCEL", "yes, cancel it")
    assert customer.appointments == [("Cleaning", "Ana", "Tue 15:00", "cancelled")]
    assert not customer.chat.address.opted_out_at


def test_with_two_appointments_it_works_out_or_asks_which(customer):
    customer.say("book a cleaning tomorrow at 3pm", "yes", "book a whitening on friday at 10", "yes")
    customer.say("move my tuesday appointment to thursday at 2", "yes")
    assert "Which appointment" in customer.say("I need to cancel")
    customer.say("the whitening", "yes")
    assert [one[2:] for one in customer.appointments] == [("Thu 14:00", "booked"), ("Fri 10:00", "cancelled")]


def test_past_the_cut_off_it_offers_a_person(customer_of):
    customer = customer_of(booking={"cancel_cutoff_hours": 48})
    customer.say("book a cleaning tomorrow at 3pm", "yes")
    assert "only our team" in customer.say("cancel my appointment")
    assert customer.choices == ["Talk to a person"]
    assert customer.appointments == [TUESDAY_AT_3]


def test_a_customer_sees_only_their_own_appointments(customer, worker):
    customer.say("book a cleaning tomorrow at 3pm", "yes")
    other = Customer(worker, customer.business)
    for request in ("what appointments do I have?", "cancel the cleaning tomorrow at 3pm"):
        assert "can't see any upcoming" in other.say(request)
    assert "Tuesday, March 2 at 3:00 PM" in customer.say("when is my appointment?")


def test_running_late_reaches_staff_with_todays_appointment(customer, clock):
    customer.say("book a cleaning today at 3pm", "yes")
    clock.advance(hours=6, minutes=2)
    assert "told the team" in customer.say("I'm 10 minutes late, sorry")
    [handoff] = customer.handoffs
    assert "Cleaning, Monday, March 1 at 3:00 PM" in handoff.summary and "10 minutes late" in handoff.summary
    assert PARKING in customer.say("do you have parking?")


def test_a_full_day_offers_the_waitlist_and_a_freed_time_can_be_taken(customer_of, worker, clock):
    first = customer_of(hours={"tue": ["09:00-09:30"], "wed": ["09:00-09:30"]}, staff=ONLY_ANA)
    first.say("book a cleaning tomorrow at 9", "yes")
    second = Customer(worker, first.business)
    second.say("book a cleaning tomorrow")
    assert "on the waitlist" in second.tap("Join the waitlist")
    first.say("cancel", "yes")
    clock.advance(minutes=20)
    sweep(worker.app)
    assert "Tuesday, March 2" in second.wait()
    second.say("yes")
    assert second.appointments == [("Cleaning", "Ana", "Tue 09:00", "booked")]


@pytest.mark.parametrize(
    "text", ["take me off the waitlist", "quero sair da lista de espera", "sácame de la lista de espera"]
)
def test_a_customer_can_leave_the_waitlist(customer, text):
    customer.say("book a cleaning tomorrow", "put me on the waitlist")
    assert customer.rows(WaitlistEntry)
    customer.say(text)
    assert (customer.rows(WaitlistEntry), customer.reasons) == ([], [])


def test_a_customer_is_told_when_they_can_wait_for_no_more_and_loses_no_entry(customer, monkeypatch):
    monkeypatch.setattr("business.calendar.waitlist.MAX_ENTRIES", 1)
    customer.say("book a cleaning tomorrow", "put me on the waitlist")
    [first] = customer.rows(WaitlistEntry)
    assert "Those entries stay" in customer.say("book a cleaning on thursday", "put me on the waitlist")
    assert [one.first_day for one in customer.rows(WaitlistEntry)] == [first.first_day]


def test_a_typed_yes_answers_a_reminder_even_after_a_side_question(customer, app, clock):
    customer.say("book a cleaning on thursday at 3pm", "yes")
    clock.advance(days=2, hours=7)
    sweep(app)
    assert "Thursday" in customer.wait()
    assert "Thanks for confirming" in customer.say("do you have parking?", "yes")
    assert customer.rows(Appointment)[0].confirmed_at


def test_a_business_that_only_answers_books_nothing(customer_of):
    customer = customer_of(assistant={"mode": "answers", "burst_seconds": 0})
    customer.say("book a cleaning tomorrow at 3pm", "yes")
    assert customer.appointments == []
    assert customer.handoffs


def test_not_being_sure_is_no_yes_and_nor_is_the_ok_that_follows(customer):
    assert "Nothing has changed yet" in customer.say("book a cleaning tomorrow at 3pm", "not sure")
    customer.say("ok")
    assert customer.appointments == []
