"""What a short message asks for, read by rules in English, Portuguese and Spanish."""

from bot.language.intents.courtesies import without_courtesies
from bot.language.intents.habits import read_habits
from bot.language.intents.intent import APPOINTMENT_ACTIONS, FACT_QUESTIONS, Intent
from bot.language.intents.match import has_cue, opting, read_intents, respelled
from bot.language.intents.people import booked_for, own_name, party_of, without_companions
from bot.language.intents.questions import is_follow_up, is_question, split_requests

__all__ = [
    "APPOINTMENT_ACTIONS",
    "FACT_QUESTIONS",
    "Intent",
    "booked_for",
    "has_cue",
    "is_follow_up",
    "is_question",
    "opting",
    "own_name",
    "party_of",
    "read_intents",
    "respelled",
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
        for read in (read_intents, is_question, is_follow_up, own_name, read_habits):
            read(text)
