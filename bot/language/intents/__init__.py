"""What a short message asks for, read by rules in English, Portuguese and Spanish."""

from bot.language.intents.courtesies import without_courtesies
from bot.language.intents.intent import APPOINTMENT_ACTIONS, Intent
from bot.language.intents.people import booked_for, own_name, without_companions
from bot.language.intents.questions import is_follow_up, is_question, split_requests
from bot.language.intents.reading import opting, read_intents

__all__ = [
    "APPOINTMENT_ACTIONS",
    "Intent",
    "booked_for",
    "is_follow_up",
    "is_question",
    "opting",
    "own_name",
    "read_intents",
    "split_requests",
    "without_companions",
    "without_courtesies",
]


def warm_up() -> None:
    """Compile the phrases, which takes seconds, so that no customer waits for it."""
    for text in (
        "Hi, I am Sam. Can I move it, and what does it cost?",
        "And on Saturday? Thanks",
    ):
        for read in (read_intents, is_question, is_follow_up, own_name):
            read(text)
