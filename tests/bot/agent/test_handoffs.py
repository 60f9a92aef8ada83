"""Who owns a chat, and when it changes hands."""

from datetime import datetime

import pytest

from bot.agent import guided
from bot.agent.run import run_turns
from bot.conversations import drafts
from bot.conversations.ownership import claim, hand_back, resolve, staff_reply
from bot.handlers import sweep
from business.businesses import Business
from business.calendar.tables import Appointment
from tests.bot.agent.support import another
from tests.chatting import INSURANCE, PARKING
from tests.support import NEW_YORK

ANGRY = "This is absolutely ridiculous, you people are useless!!"
UNKNOWN = "do you sell electric scooters?"


@pytest.mark.on_both_databases
def test_a_handoff_logs_its_reason_evidence_and_summary(customer):
    cases = [
        ("I want to talk to a person", "customer_request"),
        (ANGRY, "negative_sentiment"),
        (UNKNOWN, "answer_not_found"),
    ]
    for text, reason in cases:
        customer = another(customer)
        assert "our team" in customer.say(text), text
        [handoff] = customer.handoffs
        assert (handoff.reason, handoff.evidence["message"]) == (reason, text)
        assert {"score", "passages"} <= handoff.evidence.keys(), text
        assert text in handoff.summary
        assert (customer.chat.state, customer.chat.reason) == ("waiting", reason)


def test_the_summary_says_what_the_customer_was_doing(customer):
    customer.say("book a whitening", "can I speak to someone")
    assert "Was booking an appointment (Whitening)" in customer.handoffs[0].summary


def test_after_asking_for_a_person_there_is_no_menu_and_no_second_handoff(customer):
    customer.say("I want a person")
    assert [customer.say(text) for text in ("hello?", "I want a person", "do you have parking?")] == [
        "",
        "",
        "",
    ]
    assert customer.reasons == ["customer_request"]


def test_the_customer_can_go_back_to_the_assistant_and_the_handoff_stays_open(customer):
    assert '"assistant"' in customer.say("I want a person")
    assert customer.say("assistant", "do you have parking?") == PARKING
    assert customer.chat.state == "waiting" and not customer.handoffs[0].resolved_at


def test_after_an_unanswered_question_it_goes_on_helping(customer):
    assert customer.say(UNKNOWN, "do you have parking?") == PARKING
    customer.say("get me a human")
    assert customer.reasons == ["answer_not_found", "customer_request"]
    assert customer.chat.reason == "customer_request"


def test_out_of_hours_it_says_when_a_person_is_back_and_still_helps(customer, clock):
    clock.now = datetime(2027, 3, 6, 23, 0, tzinfo=NEW_YORK)
    assert "Monday, March 8 at 9:00 AM" in customer.say("I want a person")
    assert customer.say("hello?") == ""
    assert customer.say("do you have parking?") == PARKING
    customer.say("book a cleaning on tuesday at 10", "yes")
    assert len(customer.appointments) == 1
    assert customer.reasons == ["customer_request"]


def test_a_handoff_in_the_lunch_break_says_today(customer_of, clock):
    customer = customer_of(hours={"mon": ["08:00-08:30", "16:00-18:00"]})
    assert "back today at 4:00 PM" in customer.say("/human")


def test_mild_frustration_hands_off_only_when_it_repeats(customer):
    customer.say("do you have parking?", "that's not what I asked")
    assert "negative_sentiment" not in customer.reasons
    customer.say("you still don't understand me")
    assert "negative_sentiment" in customer.reasons


def test_a_customer_going_round_in_circles_gets_a_person(customer):
    customer.say("do you accept insurance?", "do you accept insurance??")
    assert customer.reasons == []
    customer.say("Do you accept insurance")
    assert customer.reasons == ["negative_sentiment"]


def test_while_staff_own_the_chat_the_assistant_says_nothing_and_a_reply_is_owed(customer):
    customer.say("hi")
    customer.staff(staff_reply, "Hello, this is the desk.")
    assert customer.wait() == "Hello, this is the desk." and not customer.chat.waiting_since
    assert customer.say("do you have parking?") == ""
    assert customer.chat.waiting_since


def test_a_message_that_staff_leave_unanswered_returns_to_the_queue(customer, app, clock):
    customer.say("I want a person")
    customer.staff(claim)
    clock.advance(minutes=16)
    sweep(app)
    assert (customer.chat.state, customer.chat.owner_id, customer.chat.alerted_at) == (
        "waiting",
        None,
        clock(),
    )


def test_old_anger_does_not_follow_the_customer_into_next_week(customer, clock):
    customer.say(ANGRY)
    customer.staff(resolve)
    clock.advance(days=7)
    assert "9:00 AM" in customer.say("what time do you open?")
    [handoff] = customer.handoffs
    assert handoff.resolved_at and customer.chat.state == "assistant"


def test_a_chat_that_staff_forgot_to_resolve_is_answered_next_week(customer, clock):
    customer.say("I want a person")
    customer.staff(staff_reply, "How can I help?")
    customer.wait()
    clock.advance(days=7)
    assert customer.say("do you have parking?") == PARKING


def test_handing_back_tells_a_customer_who_was_waiting(customer):
    customer.say("I want a person")
    customer.staff(hand_back)
    assert "back with the automated assistant" in customer.wait()
    assert customer.say("do you accept insurance?") == INSURANCE


@pytest.mark.parametrize("owned_by_staff", [False, True])
def test_an_emergency_gets_the_owners_words_first_in_every_state(customer_of, owned_by_staff):
    customer = customer_of(emergency={"phrases": ["I smell gas"], "reply": "Leave the building now."})
    if owned_by_staff:
        customer.say("hi")
        customer.staff(claim)
    assert customer.say("there's a strong smell of gas here, get me a person").startswith(
        "Leave the building now."
    )
    assert customer.reasons == ["emergency"]


def test_the_clinic_phrases_apply_unless_the_owner_empties_the_list(customer_of):
    assert "emergency number" in customer_of().say("I can't breathe")
    assert "emergency number" not in customer_of(emergency={"phrases": []}).say("I can't breathe")


def test_stop_and_start_work_while_staff_own_the_chat(customer):
    customer.say("hi")
    customer.staff(claim)
    assert "won't send you reminders" in customer.say("STOP")
    assert customer.chat.address.opted_out_at
    customer.say("START")
    assert not customer.chat.address.opted_out_at


def test_a_reminders_buttons_work_while_staff_own_the_chat(customer, app, clock):
    customer.say("book a cleaning on thursday at 3pm", "yes")
    clock.advance(days=2, hours=7)
    sweep(app)
    customer.wait()
    reminder = customer.last
    customer.staff(claim)
    customer.tap(reminder.choices[2].label, reminder)
    customer.tap("Yes, cancel it")
    assert customer.rows(Appointment)[0].status == "cancelled"


def test_pausing_sends_chats_to_staff_and_confirms_nothing(customer, app):
    customer.say("book a cleaning tomorrow at 3pm")
    with app.transaction() as tx:
        tx.session.get(Business, customer.business.id).paused = True
    assert "A person on our team will reply" in customer.say("yes")
    assert customer.say("do you have parking?") == ""
    assert (customer.appointments, customer.reasons) == ([], ["paused"])


def test_a_question_beside_a_reminders_yes_reaches_staff_during_a_pause(customer, app, clock):
    customer.say("book a cleaning on thursday at 3pm", "yes")
    clock.advance(days=2, hours=7)
    sweep(app)
    customer.wait()
    with app.transaction() as tx:
        tx.session.get(Business, customer.business.id).paused = True
    reply = customer.say("yes, and do you have parking?")
    assert (customer.chat.state, customer.reasons) == ("waiting", ["paused"])
    assert customer.rows(Appointment)[0].confirmed_at and "A person on our team will reply" in reply


def test_in_drafts_mode_nothing_leaves_until_staff_approve_it(customer_of):
    customer = customer_of(assistant={"mode": "drafts", "burst_seconds": 0})
    assert customer.say("book a cleaning tomorrow at 3pm") == ""
    assert customer.chat.state == "waiting"
    [draft] = customer.rows(drafts.Draft)
    customer.staff(lambda tx, chat, user: drafts.send_draft(tx, chat, draft, user, draft.text))
    assert "Nothing is booked yet" in customer.wait()
    assert customer.chat.state == "assistant"
    assert "You're booked" in customer.say("yes")


def test_the_copilot_drafts_from_the_open_question_and_sends_nothing(customer):
    customer.say("I want a person", "do you have parking?", "hello?")
    customer.staff(lambda tx, chat, _user: drafts.request_draft(tx, chat))
    assert customer.wait() == ""
    [draft] = customer.rows(drafts.Draft)
    assert (draft.text, [source["name"] for source in draft.sources]) == (PARKING, ["parking"])


def test_a_message_that_crashes_its_turn_goes_to_a_person_and_blocks_nothing(customer, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(guided, "respond", lambda _turn: 1 / 0)
        assert "something went wrong" in customer.say("do you accept insurance?")
    assert customer.reasons == ["assistant_error"]
    assert customer.say("do you have parking?") == PARKING


def test_the_watchdog_finds_a_message_whose_job_was_lost(customer, app, clock):
    customer.send("do you have parking?")
    app.queue.jobs.clear()
    clock.advance(minutes=2)
    sweep(app)
    assert PARKING in customer.wait()


def test_fragments_get_one_reply(customer_of, clock):
    customer = customer_of(assistant={"burst_seconds": 1.5})
    for fragment in ("hi", "quick question", "do you open saturdays"):
        customer.send(fragment)
        clock.advance(seconds=0.9)
    assert "Saturday, March 6 we're open 9:00 AM to 1:00 PM" in customer.wait()
    assert len(customer.received) == 1


def test_a_customer_who_never_pauses_is_answered_at_the_ceiling(customer_of, worker, clock):
    customer = customer_of(assistant={"burst_seconds": 1.5})
    answered = []
    for _ in range(12):
        customer.send("hello")
        run_turns(worker, customer.chat_id)
        answered.append(bool(customer.received))
        clock.advance(seconds=1)
    assert answered.index(True) == 10
