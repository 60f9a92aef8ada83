"""A question that nobody has answered is answered, or stays with staff."""

import pytest

from bot.conversations.drafts import Draft
from bot.conversations.ownership import claim, hand_back, release_chats, settle_pause, staff_reply
from business.businesses import Business
from tests.chatting import INSURANCE, PARKING


def set_paused(customer, paused):
    with customer.app.transaction() as tx:
        tx.session.get_one(Business, customer.business.id).paused = paused
    if not paused:
        settle_pause(customer.app, customer.business.id)


def still_open(customer):
    return [handoff.reason for handoff in customer.handoffs if not handoff.resolved_at]


@pytest.mark.on_both_databases
def test_what_was_asked_during_a_pause_is_answered_when_it_ends(customer):
    set_paused(customer, True)
    customer.say("Do you have parking?", "Do you accept insurance?")
    set_paused(customer, False)
    reply = customer.wait()
    assert PARKING in reply and INSURANCE in reply
    assert (customer.chat.state, still_open(customer)) == ("assistant", [])


def test_a_complaint_made_during_a_pause_stays_with_staff(customer):
    set_paused(customer, True)
    customer.say("this is ridiculous, you are useless")
    set_paused(customer, False)
    customer.wait()
    assert (customer.chat.state, still_open(customer)) == ("waiting", ["negative_sentiment"])


def test_what_was_asked_on_an_earlier_day_of_a_pause_stays_with_staff(customer, clock):
    set_paused(customer, True)
    customer.say("Can I come tomorrow at 3?")
    clock.advance(days=1)
    set_paused(customer, False)
    assert customer.wait() == ""
    assert (customer.chat.state, still_open(customer)) == ("waiting", ["paused"])


@pytest.mark.parametrize(
    ("text", "reason"),
    [("Do you sell kayaks?", "answer_not_found"), ("you are useless idiots", "negative_sentiment")],
)
def test_hand_back_without_a_reply_leaves_the_matter_in_the_queue(customer, text, reason):
    customer.say(text)
    customer.staff(claim)
    customer.staff(hand_back)
    assert (customer.chat.state, customer.chat.reason) == ("waiting", reason)
    assert PARKING in customer.say("Do you have parking?")
    assert still_open(customer) == [reason] and customer.chat.waiting_since


def test_hand_back_answers_what_was_written_since_staff_last_replied(customer):
    customer.say("Can I talk to a person?")
    customer.staff(staff_reply, "Hello, this is the desk.")
    customer.wait()
    assert customer.say("Do you have parking?") == ""
    customer.staff(hand_back)
    reply = customer.wait()
    assert "automated assistant" in reply and reply.endswith(PARKING)
    assert (customer.chat.state, still_open(customer)) == ("assistant", [])


def test_hand_back_keeps_a_booking_that_waits_for_approval(customer_of):
    customer = customer_of(services=[{"name": "Cleaning", "minutes": 30, "access": "request"}])
    customer.say("Book a cleaning tomorrow at 3pm", "yes")
    customer.staff(staff_reply, "I'll check with Ana.")
    customer.staff(hand_back)
    assert still_open(customer) == ["approval"] and customer.chat.waiting_since


def test_a_leaving_colleagues_open_complaint_goes_back_to_the_queue(customer):
    customer.say("you are useless idiots")
    customer.staff(staff_reply, "I'm looking into it.")
    customer.staff(lambda tx, _, user: release_chats(tx, user))
    assert (customer.chat.state, still_open(customer)) == ("waiting", ["negative_sentiment"])
    assert customer.chat.waiting_since and not customer.chat.owner_id


def test_a_draft_keeps_its_answer_when_a_second_question_comes(customer_of):
    customer = customer_of(assistant={"mode": "drafts", "burst_seconds": 0})
    customer.say("Do you have parking?", "Book a cleaning tomorrow at 3pm", "Do you accept insurance?")
    (draft,) = customer.rows(Draft)
    assert draft.text.index(PARKING) < draft.text.index(INSURANCE)
    assert draft.text.count("automated") == 1
    assert len(draft.sources) == 2 and still_open(customer) == ["approval"]


def test_a_draft_keeps_its_answer_over_a_weekend(customer_of, clock):
    customer = customer_of(assistant={"mode": "drafts", "burst_seconds": 0})
    customer.say("Do you have parking?")
    clock.advance(days=2)
    customer.say("Do you accept insurance?")
    (draft,) = customer.rows(Draft)
    assert PARKING in draft.text and INSURANCE in draft.text


def test_hand_back_does_not_replay_a_start_over_a_later_stop(customer):
    customer.say("hello")
    customer.staff(staff_reply, "Hello, this is the desk.")
    customer.say("START", "STOP")
    customer.staff(hand_back)
    customer.wait()
    assert customer.chat.address.opted_out_at


def test_a_request_beside_an_opt_out_during_a_pause_stays_with_staff(customer):
    set_paused(customer, True)
    customer.say("Please cancel my appointment, and stop sending me messages", "thanks")
    set_paused(customer, False)
    customer.wait()
    assert (customer.chat.state, still_open(customer)) == ("waiting", ["paused"])


def test_hand_back_does_not_replay_a_wish_that_was_overtaken(customer):
    customer.say("Can I talk to a person?", "Book a cleaning tomorrow at 10am", "assistant")
    customer.say("Book a cleaning tomorrow at 4pm", "yes")
    customer.staff(hand_back)
    assert "10:00" not in customer.wait()


def test_out_of_hours_a_second_handoff_does_not_repeat_the_first(customer, clock):
    clock.advance(hours=12)
    customer.say("This is outrageous, you people are useless!!")
    assert customer.say("Can I talk to a person?") == "I've passed that on to our team as well."
