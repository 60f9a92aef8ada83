"""Does the customer want a person, and how upset are they?"""

import re
from dataclasses import dataclass
from typing import Literal

from business.text import fold

Mood = Literal["calm", "frustrated", "angry"]


@dataclass(frozen=True)
class Signals:
    wants_person: bool
    person_score: float
    mood: Mood
    anger_score: float


_WHO = r"(human[oa]?|person|persona|pessoa|agente?|atendente|asesor|someone|alguem|alguien|manager|gerente)"
_PERSON = re.compile(
    rf"^\W*{_WHO}\W*$|\b(talk|speak|falar|hablar|want an?|need an?)\b.{{0,20}}\b{_WHO}\b|call me"
)
_ANGRY = re.compile(
    r"fuck|useless|ridicul|worst|furious|unacceptable|absurd|pessim|pesim|merda|mierda|vergonha"
)
_FRUSTRATED = re.compile(r"frustrat|annoy|not helping|already (said|told)|ja (disse|falei)|ya te dije|\bugh")


def read_signals(text: str) -> Signals:
    folded = fold(text)
    person = bool(_PERSON.search(folded))
    mood: Mood = "angry" if _ANGRY.search(folded) else "frustrated" if _FRUSTRATED.search(folded) else "calm"
    return Signals(person, float(person), mood, {"angry": 1.0, "frustrated": 0.5, "calm": 0.0}[mood])
