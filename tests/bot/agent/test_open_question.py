"""Which question a typed answer belongs to, and the card that still waits for a yes."""

from datetime import timedelta

import pytest

from bot.agent.model.chat_facts import waiting_card
from bot.agent.pending import Accept
from bot.agent.triage import triage
from bot.agent.turn import Turn
from bot.appointments.absences.offers import carry_out_absence
from bot.appointments.absences.plan import plan_absence
from bot.conversations.chats import Chat
from bot.conversations.consent import RecallConsent
from bot.conversations.messages import unanswered
from bot.routines.tables import RoutineContact
from tests.bot.routines.practice import Practice
from tests.chatting import open_clinic
from tests.standins.model import call


@pytest.fixture
def practice(app):
    return Practice(app)


@pytest.fixture
def clinic(practice):
    """Opened after the practice, whose settings it replaces."""
    return open_clinic(practice.app)


def turn_for(customer, text):
    customer.send(text)
    with customer.app.read() as session:
        chat = session.get_one(Chat, customer.chat_id)
        return Turn(customer.worker, session, chat, unanswered(session, chat.id))


def offer_another_time(customer, practice):
    customer.say("book a cleaning on Wednesday at 10am with Ana", "yes")
    with customer.app.transaction() as tx:
        day = practice.at("03-03 00:00"), practice.at("03-04 00:00")
        plan = plan_absence(customer.app, tx.session, customer.business, "Ana", *day)
        carry_out_absence(customer.app, tx, customer.business, plan, None)
    customer.wait()
    return customer.last


def assert_can_be_shown_again_and_accepted(customer):
    card = customer.last
    turn = turn_for(customer, "yes")
    shown = waiting_card(turn)
    assert card.text.endswith(shown.text) and list(shown.choices) == card.choices
    assert any(isinstance(move, Accept) for move in triage(turn))
    customer.wait()
    customer.send("and this?", details={"quotes": card.id})
    assert waiting_card(turn_for(customer, "well?")) is None


@pytest.mark.parametrize(
    "wish", ["book a cleaning on Friday at 3pm", "move it to Friday at 3pm", "cancel it"]
)
def test_an_appointments_card_can_be_shown_again_until_it_is_accepted(customer, wish):
    customer.say("book a cleaning on Thursday at 10am", "yes", wish)
    assert_can_be_shown_again_and_accepted(customer)


def test_so_can_an_offer(customer, practice):
    offer_another_time(customer, practice)
    assert_can_be_shown_again_and_accepted(customer)


def test_so_can_an_integrations_card(customer_of, model):
    tool = {"name": "deliver", "description": "A tool.", "risk": "confirm", "parameters": {"ticket": ""}}
    customer = customer_of(tools=[tool | {"url": "https://shop.example/deliveries", "approval": True}])
    model.script(call("deliver", ticket="R-1042"))
    customer.say("deliver R-1042")
    assert_can_be_shown_again_and_accepted(customer)


def test_a_card_whose_time_has_passed_is_not_shown_again(customer):
    customer.say("book a cleaning today at 3pm")
    assert customer.last.choices[0].action == "confirm"
    customer.app.clock.advance(hours=7)
    assert waiting_card(turn_for(customer, "do you have parking?")) is None


def test_a_yes_that_quotes_another_message_is_no_consent_to_recalls(customer, practice):
    practice.routine("recall")
    customer.say("do you have parking?")
    answer = customer.last
    assert "may Aurora Dental message you" in customer.say("book a cleaning on Friday at 3pm", "yes")
    question = customer.last
    customer.say("yes", details={"quotes": answer.id})
    assert [one.answer for one in customer.rows(RecallConsent)] == ["asked"]
    customer.say("yes", details={"quotes": question.id})
    assert [one.answer for one in customer.rows(RecallConsent)] == ["asked", "given"]


def test_a_bare_great_rates_a_visit_only_as_an_answer_to_the_follow_up(customer, practice):
    customer.say("do you have parking?")
    answer = customer.last
    practice.visited(customer.chat.customer.id)
    customer.app.clock.advance(minutes=40)
    practice.routine("follow_up")
    practice.tick("03-01 10:00")
    assert "If you came, how was your visit?" in customer.wait()
    question = customer.last
    customer.say("great", details={"quotes": answer.id})
    assert [one.rating for one in customer.rows(RoutineContact)] == [None]
    customer.say("great", details={"quotes": question.id})
    assert [one.rating for one in customer.rows(RoutineContact)] == ["happy"]


def test_a_booking_asked_for_before_an_offer_arrived_does_not_move_the_appointment(customer, practice):
    offer = offer_another_time(customer, practice)
    practice.update(offer, tried_at=customer.app.clock() + timedelta(seconds=5))
    assert "Shall I book it?" in customer.say("book a cleaning on Friday at 3pm")
