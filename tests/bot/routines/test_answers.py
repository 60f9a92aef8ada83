"""What customers say to a follow-up, to a recall, and to the question about recalls."""

import pytest

from bot.conversations.consent import RecallConsent
from bot.conversations.ownership import claim
from bot.routines.opinions import read_opinion
from bot.routines.records import Contact
from tests.chatting import PARKING, Customer, open_clinic

OPINIONS = {
    "happy": [
        "Great, thanks!",
        "all very good",
        "It went really well, Ana was lovely",
        "no complaints",
        "it didn't hurt at all, great job",
        "Ana was great",
        "no it was great",
        "Nothing to complain about",
        "Great, but I need to move my next visit",
        "10/10",
        "👍",
        "Foi ótimo, obrigada",
        "adorei",
        "Todo muy bien, gracias",
        "It was great. Is it bad to eat now?",
    ],
    "neutral": ["it was ok", "not bad", "mais ou menos", "más o menos", "3/5"],
    "unhappy": [
        "not good",
        "It wasn't great",
        "Ana was lovely but I waited an hour",
        "my tooth still hurts",
        "the receptionist was rude",
        "Great, but the filling fell out",
        "Bruno was rough with me",
        "2 stars",
        "👎",
        "Não gostei",
        "péssimo atendimento",
        "No me gustó",
        "muy mal",
    ],
    None: [
        "Good morning",
        "Bom dia, vocês têm estacionamento?",
        "Is it bad to eat after a whitening?",
        "Friday is no good for me",
        "I need a good time next week",
        "can I come on 3/10?",
        "Well, I need to reschedule",
        "I'd like a good time for my next visit",
        "Sorry I was late",
        "thanks",
        "I'm running late",
        "book a cleaning for my son as well",
    ],
}


def test_typed_opinions():
    expected = {text: rating for rating, texts in OPINIONS.items() for text in texts}
    assert {text: read_opinion(text) for text in expected} == expected


@pytest.fixture
def customer(bench, practice):
    customer = Customer(bench, open_clinic(bench.desk))
    customer.send("hello", answered=True)
    return customer


@pytest.fixture
def asked(customer, practice):
    customer.visit = practice.visited(customer.chat.customer.id)
    practice.routine("follow_up")
    practice.tick("03-01 10:00")
    assert "How was your visit?" in customer.wait()
    return customer


def consents(customer):
    return [(one.answer, one.source) for one in customer.rows(RecallConsent)]


@pytest.mark.parametrize("said", ["Not good", "It was rushed, and my tooth still hurts"])
def test_an_unhappy_answer_opens_a_handoff_with_its_evidence(asked, said):
    reply = asked.tap(said) if said == "Not good" else asked.say(said)
    assert "I'm sorry that it didn't go well" in reply
    [handoff] = asked.handoffs
    assert (handoff.reason, handoff.summary) == ("negative_sentiment", f'Unhappy with their visit: "{said}"')
    assert (handoff.evidence["message"], handoff.evidence["appointment"]) == (said, asked.visit.id)
    assert asked.rows(Contact)[0].rating == "unhappy"


def test_a_happy_answer_is_thanked_and_its_question_answered_but_a_later_complaint_counts(asked):
    reply = asked.say("It was great, thanks! Do you have parking?")
    assert "good to hear" in reply and PARKING in reply
    assert (asked.handoffs, asked.rows(Contact)[0].rating) == ([], "happy")
    asked.say("actually it was quite painful")
    assert (asked.reasons, asked.rows(Contact)[0].rating) == (["negative_sentiment"], "unhappy")


def test_a_request_beside_the_praise_is_not_swallowed(asked):
    assert "good to hear" in asked.say("Great, see you next time. Please send me the invoice")
    assert [one.evidence["message"] for one in asked.handoffs] == ["Please send me the invoice"]


def test_an_unrelated_message_is_an_ordinary_one(asked):
    assert PARKING in asked.say("Good morning, do you have parking?")
    assert "good to hear" not in asked.say("great")
    assert (asked.handoffs, asked.rows(Contact)[0].rating) == ([], None)


def test_praise_with_a_booking_goes_on_to_book(asked):
    reply = asked.say("It was great! Can I book a cleaning on Friday at 3pm?")
    assert "good to hear" in reply and "Shall I book it?" in reply


def test_a_happy_customer_is_asked_about_recalls_once_and_can_change_their_mind(asked, practice):
    practice.routine("recall")
    question = asked.last
    assert "may Aurora Dental message you" in asked.tap("Great")
    assert "Noted" in asked.tap("Yes, remind me")
    assert "may Aurora Dental" not in asked.tap("Great", question)
    asked.staff(claim)
    assert "we won't invite you" in asked.say("Please stop reminding me to book")
    assert consents(asked) == [("asked", "web"), ("given", "web"), ("withdrawn", "web")]


@pytest.mark.parametrize(("said", "answers"), [("yes please", ["given"]), ("no", ["declined"]), ("ok", [])])
def test_a_booking_is_followed_by_the_question_and_only_a_plain_yes_agrees(customer, practice, said, answers):
    assert "may Aurora" not in customer.say("book a cleaning tomorrow at 3pm", "yes")
    practice.routine("recall")
    practice.desk.clock.advance(minutes=5)
    receipt = customer.say("book a whitening on Friday at 3pm", "yes")
    assert receipt.startswith("You're booked!") and "may Aurora Dental message you" in receipt
    customer.say(said)
    assert [answer for answer, _ in consents(customer)] == ["asked", *answers]
    assert [status for *_, status in customer.appointments] == ["booked", "booked"]


def test_a_recalls_buttons_book_and_withdraw(customer, practice):
    practice.visited(customer.chat.customer.id, days=200)
    practice.routine("recall")
    assert "Noted" in customer.say("Remind me when I'm due for another visit")
    practice.tick("03-01 10:00")
    assert "It has been a while" in customer.wait()
    recall = customer.last
    assert "Which service" in customer.tap("Book an appointment")
    customer.tap("Don't remind me", recall)
    assert consents(customer) == [("given", "web"), ("withdrawn", "web")]
