"""Detecting a request for a person, and how upset the customer is."""

from dataclasses import dataclass
from typing import Literal

from bot.language.detectors.features import cues, group
from bot.language.detectors.weights import Detector, detector
from business.text import sentences

Mood = Literal["calm", "frustrated", "angry"]

WANTS_PERSON = 0.4
ANGRY = 0.2  # low, because it applies only where a grievance is named
FRUSTRATED = 0.5
# Far from the examples the embedding guesses, so alone it must be surer.
ANGRY_WITHOUT_A_CUE = 0.8
FRUSTRATED_WITHOUT_A_CUE = 0.7
SHORT_MESSAGE = 12
LONG_MESSAGE = 50  # words; beyond it, one furious sentence drowns in the embedding of the whole


@dataclass(frozen=True)
class Signals:
    wants_person: bool
    person_score: float
    mood: Mood
    """Anger hands off at once, frustration when it repeats."""
    anger_score: float


def read_signals(text: str) -> Signals:
    if not text.strip():
        return Signals(False, 0.0, "calm", 0.0)
    person = _person_score(text)
    # A burst arrives as lines, and each was a message of its own.
    parts = sentences(text) if len(text.split()) > LONG_MESSAGE else text.splitlines()
    anger = _best(detector("angry"), text, parts, ANGRY)
    upset = _best(detector("upset"), text, parts, FRUSTRATED)
    return Signals(person >= WANTS_PERSON, person, _mood(cues(text, "mood"), anger, upset), anger)


def _mood(found: frozenset[str], anger: float, upset: float) -> Mood:
    if "asks" in found and found <= group("just_asking"):
        return "calm"
    if anger >= (ANGRY if found & group("grievance") else ANGRY_WITHOUT_A_CUE):
        return "angry"
    least = FRUSTRATED if found & (group("grievance") | group("weariness")) else FRUSTRATED_WITHOUT_A_CUE
    return "frustrated" if max(upset, anger) >= least else "calm"


def _person_score(text: str) -> float:
    lines = [line.strip() for line in text.splitlines()]
    asking: list[str] = []
    for sentence in sentences(text):
        found = cues(sentence, "person")
        if "declines" in found and asking:  # "Call me. Actually, no need to call."
            text, asking = sentence, []
        # "Customer service!" asks for nothing at the end of a complaint, but does on a line of its own.
        aside = "only_who" in found and sentence not in lines and len(text.split()) > SHORT_MESSAGE
        if found & group("asking") and not aside:
            asking.append(sentence)
    return _best(detector("person"), text, asking, WANTS_PERSON)


def _best(reader: Detector, text: str, parts: list[str], enough: float) -> float:
    """The score of the whole or of its likeliest part, which is embedded only if its words promise much."""
    score = reader.score(text)
    if score >= enough or not parts:
        return score
    part = max(parts, key=reader.word_score)
    return max(score, reader.score(part)) if reader.word_score(part) > 1 else score
