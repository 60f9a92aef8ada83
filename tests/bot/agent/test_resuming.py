"""The second turn, in which a model does what is left once a yes has been carried out."""

from tests.chatting import PARKING
from tests.standins.model import call, calls, fact, reply

BOOK = call("book_appointment", services=["Cleaning"], when="tomorrow at 3pm")


def test_a_yes_and_a_question_sent_apart_are_resumed_together(customer, model):
    model.script(BOOK, reply(fact("Yes, parking is free.", PARKING)))
    customer.say("a cleaning tomorrow at 3pm")
    customer.send("yes")
    customer.send("Do you have parking?")
    said = customer.wait()
    assert said.startswith("You're booked!") and said.endswith("Yes, parking is free.")
    assert len(model.requests) == 2


def test_work_that_waited_on_a_declined_cancellation_is_not_resumed(customer, model):
    model.script(BOOK)
    customer.say("a cleaning tomorrow at 3pm", "yes")
    model.script(calls(call("cancel_appointment", appointment_id=1), reply(after_confirmation="Book Tom.")))
    customer.say("cancel it, and book Tom in my place")
    card = customer.last
    customer.tap(card.choices[1].label)
    asked = len(model.requests)
    customer.say("/book")
    customer.tap("Cleaning")
    customer.tap(customer.last.choices[0].label)
    assert customer.tap("Confirm").startswith("You're booked!")
    assert len(model.requests) == asked
