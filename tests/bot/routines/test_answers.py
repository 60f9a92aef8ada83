"""What customers say to a follow-up, to a recall, and to the question about recalls."""

import pytest

from bot.appointments.absences.offers import carry_out_absence
from bot.appointments.absences.plan import plan_absence
from bot.conversations.consent import RecallConsent
from bot.conversations.ownership import claim
from bot.language.opinions import read_opinion, remarks_in, requests_in
from bot.routines.tables import RoutineContact
from tests.chatting import PARKING, Customer, open_clinic
from tests.support import run_jobs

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
        "great, though traffic was bad",
        "It was lovely but the weather was awful",
        "All good, shame about the rain",
        "Despite the traffic it went well",
        "Great, but I was a bit late",
        "Foi ótimo, mas o trânsito estava horrível",
        "Muy bien, aunque el tráfico estaba fatal",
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
        "Great, but traffic was bad and the dentist was rough",
        "Good, but you left me outside in the rain",
        "Great, but I was late because you gave me the wrong address",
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
        "Traffic was bad",
        "thanks",
        "I'm running late",
        "book a cleaning for my son as well",
    ],
}


def test_typed_opinions():
    expected = {text: rating for rating, texts in OPINIONS.items() for text in texts}
    assert {text: read_opinion(text) for text in expected} == expected


def test_what_is_said_beside_the_praise():
    for text, requests, remarks in (
        ("Great. The filling fell out this morning.", [], ["The filling fell out this morning"]),
        ("Foi ótimo. Esqueci meu casaco aí", [], ["Esqueci meu casaco aí"]),
        ("Great, see you next time. Please send me the invoice", ["Please send me the invoice"], []),
        ("It was great. If I drive there, is there parking?", ["is there parking?"], []),
        ("Oi, tudo bem? Foi ótimo, obrigada", [], []),
        ("Great service, I recommend you to everyone. Thanks, Maria Silva", [], []),
        *((text, [], []) for text in OPINIONS["happy"] + OPINIONS["neutral"] if not requests_in(text)),
    ):
        assert (requests_in(text), remarks_in(text)) == (requests, remarks), text


@pytest.fixture
def greeted(worker, practice):
    """Makes customers of one clinic, as opening it is most of what a test here costs."""
    clinic = open_clinic(worker.app)

    def greeted(count):
        customers = [Customer(worker, clinic) for _ in range(count)]
        for customer in customers:
            customer.send("hello", answered=True)
        return customers

    return greeted


def ask(practice, customers):
    for customer in customers:
        customer.visit = practice.visited(customer.chat.customer.id)
    practice.routine("follow_up")
    practice.tick("03-01 10:00")
    assert all("If you came, how was your visit?" in customer.wait() for customer in customers)
    return customers


def rating(customer):
    return customer.rows(RoutineContact, customer_id=customer.chat.customer.id)[0].rating


def consents(customer):
    return [one.answer for one in customer.rows(RecallConsent, customer_id=customer.chat.customer.id)]


def test_an_unhappy_answer_opens_a_handoff_with_its_evidence(greeted, practice):
    taps, types = greeted(2)
    types.say("book a cleaning")  # and gives up, which must not swallow the answer
    ask(practice, [taps, types])
    for customer, said in ((taps, "Not good"), (types, "It was rushed, and my tooth still hurts")):
        reply = customer.tap(said) if customer is taps else customer.say(said)
        assert "I'm sorry that it didn't go well" in reply
        [handoff] = customer.handoffs
        assert (handoff.reason, handoff.summary) == (
            "negative_sentiment",
            f'Unhappy with their visit: "{said}"',
        )
        assert (handoff.evidence["message"], handoff.evidence["appointment"]) == (said, customer.visit.id)
        assert rating(customer) == "unhappy"


def test_nothing_that_is_said_beside_the_praise_or_in_its_place_is_swallowed(greeted, practice):
    asks, requests, remarks, books, unrelated = ask(practice, greeted(5))
    reply = asks.say("It was great, though traffic was bad. Do you have parking?")
    assert "good to hear" in reply and PARKING in reply
    assert (asks.handoffs, rating(asks)) == ([], "happy")
    asks.say("actually it was quite painful")
    assert (asks.reasons, rating(asks)) == (["negative_sentiment"], "unhappy")

    assert "good to hear" in requests.say("Great, see you next time. Please send me the invoice")
    assert [one.evidence["message"] for one in requests.handoffs] == ["Please send me the invoice"]

    said = "It was great. The filling came out this morning."
    assert "passed your message on" in remarks.say(said)
    assert [one.summary for one in remarks.handoffs] == [f'Said about their visit: "{said}"']

    reply = books.say("It was great! Can I book a cleaning on Friday at 3pm?")
    assert "good to hear" in reply and "Shall I book it?" in reply

    assert PARKING in unrelated.say("Good morning, do you have parking?")
    assert "good to hear" not in unrelated.say("great")
    assert (unrelated.handoffs, rating(unrelated)) == ([], None)


def test_a_happy_customer_is_asked_about_recalls_once_and_can_change_their_mind(greeted, practice):
    [asked] = ask(practice, greeted(1))
    practice.routine("recall")
    question = asked.last
    assert "may Aurora Dental message you" in asked.tap("Great")
    assert "Noted" in asked.tap("Yes, remind me")
    assert "may Aurora Dental" not in asked.tap("Great", question)
    asked.staff(claim)
    assert "we won't invite you" in asked.say("Please stop reminding me to book")
    assert consents(asked) == ["asked", "given", "withdrawn"]


def test_a_booking_is_followed_by_the_question_and_only_a_plain_yes_to_it_agrees(greeted, practice, worker):
    early, agrees, declines, nods, repeats = greeted(5)
    assert "may Aurora" not in early.say("book a cleaning tomorrow at 3pm", "yes")
    practice.routine("recall")
    for hour, customer, said, answers in (
        (2, agrees, "yes please", ["asked", "given"]),
        (3, declines, "no", ["asked", "declined"]),
        (4, nods, "ok", ["asked"]),
    ):
        receipt = customer.say(f"book a cleaning on Friday at {hour}pm", "yes")
        assert receipt.startswith("You're booked!") and "may Aurora Dental message you" in receipt
        customer.say(said)
        assert (consents(customer), [status for *_, status in customer.appointments]) == (answers, ["booked"])

    repeats.say("book a cleaning on Friday at 5pm")
    repeats.send("yes")
    run_jobs(worker, ["turns"])
    repeats.send("yes")
    worker.app.clock.advance(seconds=5)  # the receipt is slow, so they have not seen its question
    practice.update(repeats.last, status="sent", tried_at=worker.app.clock())
    repeats.wait()
    assert consents(repeats) == ["asked"]


def test_an_answer_to_an_absences_offer_is_not_taken_for_another(greeted, practice, app):
    books, cancels = greeted(2)
    for hour, customer in ((10, books), (11, cancels)):
        customer.say(f"book a cleaning on Wednesday at {hour}am with Ana", "yes")
    cancels.say("cancel my appointment")
    assert cancels.last.choices[0].action == "confirm"
    with app.transaction() as tx:
        day = practice.at("03-03 00:00"), practice.at("03-04 00:00")
        plan = plan_absence(app, tx.session, books.business, "Ana", *day)
        carry_out_absence(app, tx, books.business, plan, None)
    books.wait()
    cancels.say("cancel it")
    assert cancels.appointments == [("Cleaning", "Ana", "Wed 11:00", "booked")]

    practice.routine("recall")
    books.say("/book", "whitening", "Friday at 3pm")
    assert "still needs your answer" in books.say("yes")
    books.say("yes")
    assert (books.appointments[0], consents(books)) == (("Cleaning", "Bruno", "Wed 10:00", "booked"), [])


def test_a_recalls_buttons_book_and_withdraw(greeted, practice):
    [customer] = greeted(1)
    practice.visited(customer.chat.customer.id, days=200)
    practice.routine("recall")
    assert "Noted" in customer.say("Remind me when I'm due for another visit")
    practice.tick("03-01 10:00")
    assert "It has been a while since your last appointment" in customer.wait()
    recall = customer.last
    assert "Which service" in customer.tap("Book an appointment")
    customer.tap("Don't remind me", recall)
    answers = [(one.answer, one.source) for one in customer.rows(RecallConsent)]
    assert answers == [("given", "web"), ("withdrawn", "web")]
