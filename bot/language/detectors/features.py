"""What the fitted weights look at besides the embedding: cues, manner of writing, and words."""

import math
import re
from functools import cache, lru_cache
from itertools import pairwise
from pathlib import Path
from typing import Literal

from bot.language.detectors.spelling import plain
from business.text.languages import expand, read_lists

Topic = Literal["person", "mood"]
Features = dict[str, float]

STEM = 6  # letters kept of a word, which folds most inflections together
CUE_SIZE = 0.6  # beside the embedding and the words, which each have length 1

_CUES = read_lists(Path(__file__).with_name("cues.toml"))
_YOU = re.compile(r"\b(?:you|your|youre|youve|voces?|seus?|suas?|usted|ustedes|sus?|vosotros)\b")
_MANNER = {
    "furious_emoji": re.compile("[😡🤬😠👿🖕💢🤮💩👎]|>:\\("),
    "weary_emoji": re.compile("[🙄😤😒😑😩😫🤦]"),
    "glad_emoji": re.compile("[😊🙂😀😁😃😄😍🥰❤👍🙏😂🤣🎉😉]|[:;]-?[)D]"),
    "exclaims": re.compile("!"),
    "many_marks": re.compile(r"[!?]{2}"),
    "asks": re.compile(
        r"(?i)\?|^(?:what(?:'?s| is| are)|how (?:much|long|do|can)|where (?:is|are)|[qc]u[aá](?:l|nto))\b"
    ),
}


def features(text: str, topic: Topic) -> Features:
    return {f"cue:{name}": CUE_SIZE for name in cues(text, topic)} | _words(plain(text))


@lru_cache(maxsize=256)
def cues(text: str, topic: Topic) -> frozenset[str]:
    """The names of the topic's patterns that are in the text."""
    spelled = plain(text)
    found = {name for name, pattern in _patterns(topic).items() if pattern.search(spelled)}
    if topic == "mood":
        found |= {name for name, pattern in _MANNER.items() if pattern.search(text)}
        found |= {"shouts"} if _shouts(text) else set()
        found |= {"blames_you"} if found & group("hostile") and _YOU.search(spelled) else set()
    return frozenset(found)


def group(name: str) -> set[str]:
    """The cues that cues.toml lists under this name in [groups]."""
    return set(_CUES[f"groups.{name}"])


def _words(spelled: str) -> Features:
    """Words and pairs of words, scaled so that a long message weighs no more than a short one."""
    stems = [word[:STEM] for word in spelled.split() if word[0].isalpha()]
    names = {*stems, *(" ".join(pair) for pair in pairwise(stems))}
    return {name: 1 / math.sqrt(len(names)) for name in names}


def as_embedded(text: str) -> str:
    """Put shouting in lower case, as the embedder reads capitals as other, angrier words."""
    return text.lower() if _shouts(text) else text


def _shouts(text: str) -> bool:
    letters = [letter for letter in text if letter.isalpha()]
    return len(letters) >= 8 and sum(map(str.isupper, letters)) > 0.6 * len(letters)


@cache
def _patterns(topic: Topic) -> dict[str, re.Pattern[str]]:
    return {
        key.removeprefix(f"{topic}."): re.compile(
            expand(rf"(?<!\S)<{key}>(?!\S)", _CUES).replace("~", r"(?: \w+){0,3} ")
        )
        for key in _CUES
        if key.startswith(f"{topic}.")
    }
