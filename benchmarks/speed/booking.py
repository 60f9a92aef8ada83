"""How many model calls a whole booking takes, with a scripted model that does as the prompt asks."""

from datetime import date, timedelta

from benchmarks.speed.outside import Customer, outside_world
from benchmarks.speed.systems import frontdesk
from benchmarks.speed.tables import print_heading, print_row
from tests.standins.model import call, say

TUESDAY = date.today() + timedelta(days=8 - date.today().weekday())


def _book(time: str):
    return call("book_appointment", services=["Cleaning"], when=f"{TUESDAY} {time}", staff="Ana")


# What the customer writes, and the model's steps in answer to it.
DIALOGUES = {
    "They name a free time": [(f"Can I book a cleaning with Ana on {TUESDAY} at 10?", [_book("10:00")])],
    "They name a time that is taken": [
        (
            f"I'd like a cleaning with Ana on {TUESDAY} at 10",
            [_book("10:00"), say("That time is taken. 9:30 and 10:30 are free. Which suits you?")],
        ),
        ("10:30 please", [_book("10:30")]),
    ],
    "They ask what is free": [
        (
            f"What does Ana have free for a cleaning on {TUESDAY} in the afternoon?",
            [
                call("find_free_times", services=["Cleaning"], when=f"{TUESDAY} afternoon", staff="Ana"),
                say("Ana has 13:00, 14:00 and 15:00 free. Which suits you?"),
            ],
        ),
        ("2pm", [_book("14:00")]),
    ],
}


def measure() -> None:
    print_heading("A whole booking", "", "Messages, with the yes", "Model calls")
    with outside_world(0) as outside, frontdesk(outside, burst_seconds=0) as system:
        system.start()
        for number, (name, dialogue) in enumerate(DIALOGUES.items()):
            customer, before = Customer(outside.telegram, number), len(outside.model.input_tokens)
            for text, steps in dialogue:
                outside.model.script(*steps)
                customer.ask(text)
            receipt = customer.ask("yes").reply.text
            assert len(system.export("appointments")) == number + 1, receipt
            print_row([name, len(dialogue) + 1, len(outside.model.input_tokens) - before])
