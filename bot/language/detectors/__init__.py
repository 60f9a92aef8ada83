"""What triage reads in a message, locally and before any model call. See docs/detectors.md."""

from bot.language.detectors.emergency import Emergency, clinic_phrases, find_emergency
from bot.language.detectors.repeats import is_repeat
from bot.language.detectors.signals import Mood, Signals, read_signals

__all__ = [
    "Emergency",
    "Mood",
    "Signals",
    "clinic_phrases",
    "find_emergency",
    "is_repeat",
    "read_signals",
    "warm_up",
]


def warm_up() -> None:
    """Load the embedder, the weights and the clinic phrases, so that no customer waits for them."""
    read_signals("Good morning")
    find_emergency("Good morning", clinic_phrases())
